package io.merapi.scheduler.model;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The whole model, and the one way in for changes. */
public final class Cluster {
    private final ResourceIndex resources = new ResourceIndex();
    private final Nodes nodes = new Nodes(resources);
    private final Queues queues = new Queues(resources);
    private final PriorityClasses priorities = new PriorityClasses();
    private final Gangs gangs = new Gangs(resources, nodes, queues, priorities);
    private final Set<String> editedQueues = new HashSet<>();
    private final Set<String> editedPriorities = new HashSet<>();
    private SchedulerConfig config = SchedulerConfig.builtIn();
    private boolean reconfigured;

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

    /** Rises whenever the nodes or the terms of a queue change, and with them what could ever fit. */
    public long layout() {
        return nodes.layout() + queues.layout();
    }

    /** Whether the configuration changed. If so, every gang is touched. */
    public boolean apply(List<? extends Change> changes, Instant now) {
        changes.forEach(change -> apply(change, now));
        if (!editedQueues.isEmpty()) {
            queues.relink();
        }
        boolean everything = reconfigured;
        if (everything || !editedQueues.isEmpty() || !editedPriorities.isEmpty()) {
            gangs.all().stream().filter(gang -> everything || isAffected(gang)).forEach(gangs::applyTerms);
        }
        reconfigured = false;
        editedQueues.clear();
        editedPriorities.clear();
        return everything;
    }

    private boolean isAffected(Gang gang) {
        GroupFacts.Terms terms = gang.facts == null ? null : gang.facts.terms();
        return terms != null
                && (editedQueues.contains(terms.queue())
                        || (gang.queue != null
                                && gang.queue.lineage().stream().anyMatch(queue -> editedQueues.contains(queue.name())))
                        || terms.priorityClasses()
                                .anyMatch(name -> editedPriorities.contains(name)
                                        || (editedPriorities.contains("") && !priorities.exists(name))));
    }

    private void apply(Change change, Instant now) {
        switch (change) {
            case PodFacts pod -> gangs.update(pod, now);
            case Change.PodGone(String uid) -> gangs.removePod(uid);
            case GroupFacts group -> gangs.update(group, now);
            case Change.GroupGone(ObjectRef group) -> gangs.remove(group);
            case NodeFacts node -> gangs.releaseHolds(nodes.update(node.name(), node));
            case Change.NodeGone(String name) -> gangs.releaseHolds(nodes.update(name, null));
            case QueueFacts queue -> {
                if (queues.update(queue)) {
                    editedQueues.add(queue.ref().name());
                }
            }
            case Change.QueueGone(String name) -> {
                queues.remove(name);
                editedQueues.add(name);
            }
            case Change.PriorityClassSet priority -> updatePriority(priority.name(), priority);
            case Change.PriorityClassGone(String name) -> updatePriority(name, null);
            case Change.Configured(SchedulerConfig newConfig) -> {
                config = newConfig;
                gangs.ganged = newConfig.bindsGangs();
                reconfigured = true;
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

    /** The empty name stands for the global default. */
    private void updatePriority(String name, Change.@Nullable PriorityClassSet priority) {
        int fallback = priorities.valueOf("");
        if (priorities.update(name, priority)) {
            editedPriorities.add(name);
        }
        if (priorities.valueOf("") != fallback) {
            editedPriorities.add("");
        }
    }
}
