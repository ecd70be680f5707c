package io.merapi.controller.wiring;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.ObjectRef;
import io.merapi.api.bus.Command;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.wiring.autogroup.AutoGroupController;
import io.merapi.controller.wiring.command.CommandDispatcher;
import io.merapi.controller.wiring.integrations.OperatorPodGroupWarnings;
import io.merapi.controller.wiring.job.JobSecondaryEventHandler;
import io.merapi.controller.wiring.queue.QueueController;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The watches that feed the controllers of jobs, queues and automatic PodGroups. Each reduces its objects to facts at
 * once, and passes on only the facts that changed.
 */
final class SharedWatches {
    private final ClusterFactsCache cluster;
    private final JobSecondaryEventHandler jobs;
    private final QueueController queues;
    private final AutoGroupController autoGroups;
    private final OperatorPodGroupWarnings operatorWarnings;
    private final CommandDispatcher commands;
    private final ControllerObserver observer;
    private final Map<String, PodGroupStateFacts> podGroupsByUid = new HashMap<>();

    /**
     * False during the first lists. No job has been planned then, so a pass over all jobs for each listed object would
     * be wasted.
     */
    private volatile boolean notifyJobs;

    SharedWatches(
            ClusterFactsCache cluster,
            JobSecondaryEventHandler jobs,
            QueueController queues,
            AutoGroupController autoGroups,
            OperatorPodGroupWarnings operatorWarnings,
            CommandDispatcher commands,
            ControllerObserver observer) {
        this.cluster = cluster;
        this.jobs = jobs;
        this.queues = queues;
        this.autoGroups = autoGroups;
        this.operatorWarnings = operatorWarnings;
        this.commands = commands;
        this.observer = observer;
    }

    void startNotifyingJobs() {
        notifyJobs = true;
    }

    List<WatchSpec<?>> all() {
        var all = new ArrayList<WatchSpec<?>>(List.of(
                pods(),
                podGroups(),
                queues(),
                nodes(),
                WatchSpec.of(Command.class, commands),
                priorityClasses(),
                gpuKinds()));
        for (DependentResource.Kind kind : DependentResource.Kind.values()) {
            all.add(kind == DependentResource.Kind.CLAIM ? claims() : dependents(kind));
        }
        return all;
    }

    private WatchSpec<?> pods() {
        return WatchSpec.pods(WatchListener.of(
                pod -> {
                    jobs.podChanged(pod);
                    autoGroups.podChanged(pod);
                },
                pod -> {
                    jobs.podDeleted(pod);
                    autoGroups.podDeleted(pod);
                }));
    }

    private WatchSpec<?> podGroups() {
        return WatchSpec.of(
                PodGroup.class,
                WatchListener.of(
                        group -> {
                            PodGroupStateFacts facts = PodGroupStateFacts.of(group);
                            updatePodGroup(facts.ref(), facts);
                            operatorWarnings.podGroupChanged(group, facts);
                        },
                        ref -> {
                            updatePodGroup(ref, null);
                            operatorWarnings.podGroupDeleted(ref);
                        }));
    }

    private void updatePodGroup(ObjectRef ref, @Nullable PodGroupStateFacts group) {
        PodGroupStateFacts before = putOrRemove(podGroupsByUid, ref.uid(), group);
        if (!Objects.equals(before, group)) {
            jobs.podGroupChanged(before, group);
            queues.podGroupChanged(before, group);
            autoGroups.podGroupChanged(ref, group);
        }
    }

    private WatchSpec<?> queues() {
        return WatchSpec.of(
                Queue.class,
                WatchListener.of(
                        queue -> updateQueue(queue.getMetadata().getName(), QueueStateFacts.of(queue)),
                        ref -> updateQueue(ref.name(), null)));
    }

    private void updateQueue(String name, @Nullable QueueStateFacts queue) {
        QueueStateFacts before = putOrRemove(cluster.queues, name, queue);
        if (Objects.equals(before, queue)) {
            return;
        }
        if (queue == null) {
            observer.queueDeleted(name);
        } else if (before == null) {
            observer.queueAdded(name, phase -> queues.podGroupCount(name, phase));
        }
        queues.enqueueWithChildren(name);
        if (notifyJobs) {
            jobs.queueChanged(name);
            autoGroups.queueChanged();
        }
    }

    private WatchSpec<?> nodes() {
        return WatchSpec.of(
                Node.class,
                WatchListener.of(
                        node -> updateNode(node.getMetadata().getName(), node), ref -> updateNode(ref.name(), null)));
    }

    private void updateNode(String name, @Nullable Node node) {
        if (cluster.gpuKinds.updateNode(name, node) && notifyJobs) {
            jobs.gpuKindChanged();
        }
        NodeReachability reachability = node == null ? null : NodeReachability.of(node);
        if (putOrRemove(cluster.nodes, name, reachability) != reachability && notifyJobs) {
            jobs.nodeChanged(name);
        }
    }

    private WatchSpec<?> priorityClasses() {
        return WatchSpec.of(
                PriorityClass.class,
                WatchListener.of(
                        priority -> cluster.priorities.put(
                                priority.getMetadata().getName(), requireNonNullElse(priority.getValue(), 0)),
                        ref -> cluster.priorities.remove(ref.name())));
    }

    private WatchSpec<?> gpuKinds() {
        return WatchSpec.optional(
                GpuKind.class,
                WatchListener.of(
                        kind -> updateGpuKind(kind.getMetadata().getName(), kind.getSpec()),
                        ref -> updateGpuKind(ref.name(), null)));
    }

    private void updateGpuKind(String name, @Nullable GpuKindSpec spec) {
        if (cluster.gpuKinds.updateKind(name, spec) && notifyJobs) {
            jobs.gpuKindChanged();
        }
    }

    /** Every PersistentVolumeClaim counts, because a job may mount one that it does not own. */
    private WatchSpec<?> claims() {
        return WatchSpec.metadata(
                PersistentVolumeClaim.class,
                WatchListener.of(
                        claim -> updateClaim(ObjectRef.of(claim.getMetadata()), false),
                        claim -> updateClaim(claim, true)));
    }

    private void updateClaim(ObjectRef claim, boolean deleted) {
        boolean changed = deleted ? cluster.claims.remove(claim.key()) : cluster.claims.add(claim.key());
        if (changed && notifyJobs) {
            jobs.claimChanged(claim, deleted);
        }
    }

    /** Of Services, Secrets and the like, only those that a job owns are kept. */
    private WatchSpec<?> dependents(DependentResource.Kind kind) {
        var byUid = new HashMap<String, DependentResourceFacts>();
        return WatchSpec.metadata(
                kind.type(),
                WatchListener.of(
                        object -> updateDependent(
                                byUid,
                                object.getMetadata().getUid(),
                                DependentResourceFacts.of(kind, object.getMetadata())
                                        .orElse(null)),
                        ref -> updateDependent(byUid, ref.uid(), null)));
    }

    private void updateDependent(
            Map<String, DependentResourceFacts> byUid, String uid, @Nullable DependentResourceFacts after) {
        DependentResourceFacts before = putOrRemove(byUid, uid, after);
        if (!Objects.equals(before, after)) {
            jobs.dependentChanged(before, after);
        }
    }

    /** Removes the key if the value is null. Returns the previous value. */
    private static <V> @Nullable V putOrRemove(Map<String, V> map, String key, @Nullable V value) {
        return value == null ? map.remove(key) : map.put(key, value);
    }
}
