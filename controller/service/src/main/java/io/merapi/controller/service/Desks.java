package io.merapi.controller.service;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.watch.WatchListener;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Those who look after jobs, queues and automatic groups, and the news that they share. Each watched object is reduced to its facts
 * at once, and those that changed are passed on. It has no thread or socket, so a simulation can run it as it is.
 */
public final class Desks {

    private final JobSnapshot.ClusterLookups clusterLookups;
    private final ControllerMetrics metrics;
    private final JobDesk jobs;
    private final QueueDesk queues;
    private final AutoGroups autoGroups;
    private final ClientWarnings clients;
    private final Commands commands;
    private final Map<String, NodeReachability> nodes = new ConcurrentHashMap<>();
    private final Map<String, PodGroupStateFacts> groups = new HashMap<>();

    /** Before that nothing has been planned, and a pass over every job for each listed object would be wasted. */
    private volatile boolean started;

    /** @param awaited whether a CronJob or JobFlow has yet to note that a job has ended */
    public Desks(
            Outbox outbox,
            MeterRegistry registry,
            Set<String> schedulerNames,
            Primaries<Job> knownJobs,
            Primaries<Queue> knownQueues,
            Predicate<Job> awaited) {
        clusterLookups = new JobSnapshot.ClusterLookups(
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                ConcurrentHashMap.newKeySet(),
                node -> nodes.getOrDefault(node, NodeReachability.MISSING),
                awaited,
                schedulerNames);
        metrics = new ControllerMetrics(registry);
        jobs = new JobDesk(outbox, metrics, clusterLookups, knownJobs);
        queues = new QueueDesk(outbox, clusterLookups.queues(), knownQueues);
        autoGroups = new AutoGroups(outbox, schedulerNames);
        clients = new ClientWarnings(outbox);
        commands = new Commands(outbox, jobs, queues);
    }

    /** To be called once every watch has its first list, and this process leads. */
    public void start() {
        started = true;
        autoGroups.start();
    }

    /** To be called now and then. Says whether any write was not shown by a watch in time. */
    public boolean sweep(Instant now) {
        commands.sweep(now);
        queues.sweep(now);
        boolean jobsOverdue = jobs.sweep(now);
        return autoGroups.sweep(now) || jobsOverdue;
    }

    public JobDesk jobs() {
        return jobs;
    }

    public QueueDesk queues() {
        return queues;
    }

    AutoGroups autoGroups() {
        return autoGroups;
    }

    public WatchListener<Pod> podListener() {
        return WatchListener.of(
                pod -> {
                    jobs.podChanged(pod);
                    autoGroups.podChanged(pod);
                },
                pod -> {
                    jobs.podDeleted(pod);
                    autoGroups.podDeleted(pod);
                });
    }

    public WatchListener<PodGroup> groupListener() {
        return WatchListener.of(
                group -> {
                    PodGroupStateFacts fact = PodGroupStateFacts.of(group);
                    group(fact.ref(), fact);
                    clients.groupChanged(group, fact);
                },
                ref -> {
                    group(ref, null);
                    clients.groupDeleted(ref);
                });
    }

    public WatchListener<Queue> queueListener() {
        return WatchListener.of(
                queue -> queue(queue.getMetadata().getName(), QueueStateFacts.of(queue)),
                ref -> queue(ref.name(), null));
    }

    public WatchListener<Node> nodeListener() {
        return WatchListener.of(
                node -> node(node.getMetadata().getName(), NodeReachability.of(node)), ref -> node(ref.name(), null));
    }

    public WatchListener<Command> commandListener() {
        return commands;
    }

    public WatchListener<PriorityClass> priorityListener() {
        return WatchListener.of(
                priority -> clusterLookups
                        .priorities()
                        .put(priority.getMetadata().getName(), requireNonNullElse(priority.getValue(), 0)),
                ref -> clusterLookups.priorities().remove(ref.name()));
    }

    public WatchListener<GpuKind> gpuKindListener() {
        return WatchListener.of(
                kind -> gpuKind(kind.getMetadata().getName(), kind.getSpec()), ref -> gpuKind(ref.name(), null));
    }

    /** Of these, the metadata will do. */
    public WatchListener<GenericKubernetesResource> companionListener(DependentResource.Kind kind) {
        return kind == DependentResource.Kind.CLAIM ? claims() : companions(kind);
    }

    private WatchListener<GenericKubernetesResource> claims() {
        BiConsumer<ObjectRef, Boolean> note = (claim, gone) -> {
            if ((gone
                            ? clusterLookups.claims().remove(claim.key())
                            : clusterLookups.claims().add(claim.key()))
                    && started) {
                jobs.claimChanged(claim, gone);
            }
        };
        return WatchListener.of(
                claim -> note.accept(ObjectRef.of(claim.getMetadata()), false), claim -> note.accept(claim, true));
    }

    /** Only the objects that jobs control are kept. */
    private WatchListener<GenericKubernetesResource> companions(DependentResource.Kind kind) {
        var known = new HashMap<String, DependentResourceFacts>();
        BiConsumer<String, Optional<DependentResourceFacts>> note = (uid, fact) -> {
            DependentResourceFacts after = fact.orElse(null);
            DependentResourceFacts before = after == null ? known.remove(uid) : known.put(uid, after);
            if (!Objects.equals(before, after)) {
                jobs.companionChanged(before, after);
            }
        };
        return WatchListener.of(
                object -> note.accept(
                        object.getMetadata().getUid(), DependentResourceFacts.of(kind, object.getMetadata())),
                ref -> note.accept(ref.uid(), Optional.empty()));
    }

    private void group(ObjectRef ref, @Nullable PodGroupStateFacts group) {
        PodGroupStateFacts before = group == null ? groups.remove(ref.uid()) : groups.put(ref.uid(), group);
        if (!Objects.equals(before, group)) {
            jobs.groupChanged(before, group);
            queues.groupChanged(before, group);
            autoGroups.groupChanged(ref, group);
        }
    }

    private void queue(String name, @Nullable QueueStateFacts queue) {
        QueueStateFacts before = queue == null
                ? clusterLookups.queues().remove(name)
                : clusterLookups.queues().put(name, queue);
        if (Objects.equals(before, queue)) {
            return;
        }
        if (queue == null) {
            metrics.queueDeleted(name);
        } else if (before == null) {
            metrics.queueAdded(name, phase -> queues.groupCount(name, phase));
        }
        queues.queueChanged(name);
        if (started) {
            jobs.queueChanged(name);
            autoGroups.queueChanged();
        }
    }

    private void node(String name, @Nullable NodeReachability state) {
        NodeReachability before = state == null ? nodes.remove(name) : nodes.put(name, state);
        if (before != state && started) {
            jobs.nodeChanged(name);
        }
    }

    private void gpuKind(String name, @Nullable GpuKindSpec spec) {
        GpuKindSpec before = spec == null
                ? clusterLookups.gpuKinds().remove(name)
                : clusterLookups.gpuKinds().put(name, spec);
        if (!Objects.equals(before, spec) && started) {
            jobs.gpuKindChanged();
        }
    }
}
