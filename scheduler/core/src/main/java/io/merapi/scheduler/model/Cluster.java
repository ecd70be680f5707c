package io.merapi.scheduler.model;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.PluginSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The whole model, and the one way in for changes. */
public final class Cluster {
    private final ResourceIndex resources = new ResourceIndex();
    private final Nodes nodes = new Nodes(resources);
    private final Queues queues = new Queues(resources);
    private final Gangs gangs = new Gangs(resources, nodes, queues);
    private final PriorityClasses priorities = new PriorityClasses();
    private SchedulerConfig config = SchedulerConfig.builtIn();
    private boolean newRules;

    public ResourceIndex resources() {
        return resources;
    }

    public Nodes nodes() {
        return nodes;
    }

    public Queues queues() {
        return queues;
    }

    public Gangs gangs() {
        return gangs;
    }

    public PriorityClasses priorities() {
        return priorities;
    }

    public SchedulerConfig config() {
        return config;
    }

    /** Whether the rules changed: the configuration, a priority class or a queue's terms. If so, every gang is touched. */
    public boolean apply(List<? extends Change> changes, Instant now) {
        newRules = false;
        changes.forEach(change -> apply(change, now));
        if (newRules) {
            gangs.ganged = config.plugins().stream()
                    .anyMatch(plugin -> plugin.settings() instanceof PluginSettings.Gang
                            && plugin.switches().contains(SchedulerConfig.Switch.JOB_READY));
            queues.relink();
            gangs.all().forEach(gangs::applyTerms);
        }
        return newRules;
    }

    private void apply(Change change, Instant now) {
        switch (change) {
            case PodFacts pod -> gangs.update(pod, now);
            case Change.PodGone(String uid) -> gangs.removePod(uid);
            case GroupFacts group -> gangs.update(group, now);
            case Change.GroupGone(ObjectRef group) -> gangs.remove(group);
            case NodeFacts node -> updateNode(node.name(), node);
            case Change.NodeGone(String name) -> updateNode(name, null);
            case QueueFacts queue -> newRules |= queues.update(queue);
            case Change.QueueGone(String name) -> {
                queues.remove(name);
                newRules = true;
            }
            case Change.PriorityClassSet priority -> newRules |= priorities.update(priority.name(), priority);
            case Change.PriorityClassGone(String name) -> newRules |= priorities.update(name, null);
            case Change.Configured(SchedulerConfig newConfig) -> {
                config = newConfig;
                newRules = true;
            }
            case Change.BindRefused(String uid, String cause) -> gangs.bindRefused(uid, cause, now);
            case Change.EvictionFailed(String uid) -> gangs.evictionFailed(uid, now);
            case Change.PodReportFailed(String uid) -> gangs.podReportFailed(uid, now);
            case Change.GroupReportFailed(ObjectRef group) -> gangs.groupReportFailed(group, now);
            case Change.QueueReportFailed(String name) ->
                Optional.ofNullable(queues.named(name)).ifPresent(queue -> {
                    queue.reported().failed(now);
                    queues.touched.add(queue);
                });
        }
    }

    private void updateNode(String name, @Nullable NodeFacts facts) {
        for (Gang holder : nodes.update(name, facts)) {
            holder.hold().release();
            gangs.touch(holder);
        }
    }
}
