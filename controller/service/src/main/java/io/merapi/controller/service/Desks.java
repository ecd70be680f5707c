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
import io.merapi.client.WatchListener;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.QueueFact;
import io.merapi.controller.core.job.JobView;
import io.merapi.controller.core.job.NodeState;
import io.merapi.controller.core.plugins.Companion;
import io.merapi.controller.core.plugins.CompanionFact;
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

    private final JobView.Surroundings surroundings;
    private final ControllerMetrics metrics;
    private final JobDesk jobs;
    private final QueueDesk queues;
    private final AutoGroups autoGroups;
    private final ClientWarnings clients;
    private final Commands commands;
    private final Map<String, NodeState> nodes = new ConcurrentHashMap<>();
    private final Map<String, GroupFact> groups = new HashMap<>();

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
        surroundings = new JobView.Surroundings(
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                new ConcurrentHashMap<>(),
                ConcurrentHashMap.newKeySet(),
                node -> nodes.getOrDefault(node, NodeState.MISSING),
                awaited,
                schedulerNames);
        metrics = new ControllerMetrics(registry);
        jobs = new JobDesk(outbox, metrics, surroundings, knownJobs);
        queues = new QueueDesk(outbox, surroundings.queues(), knownQueues);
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
                    GroupFact fact = GroupFact.of(group);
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
                queue -> queue(queue.getMetadata().getName(), QueueFact.of(queue)), ref -> queue(ref.name(), null));
    }

    public WatchListener<Node> nodeListener() {
        return WatchListener.of(
                node -> node(node.getMetadata().getName(), NodeState.of(node)), ref -> node(ref.name(), null));
    }

    public WatchListener<Command> commandListener() {
        return commands;
    }

    public WatchListener<PriorityClass> priorityListener() {
        return WatchListener.of(
                priority -> surroundings
                        .priorities()
                        .put(priority.getMetadata().getName(), requireNonNullElse(priority.getValue(), 0)),
                ref -> surroundings.priorities().remove(ref.name()));
    }

    public WatchListener<GpuKind> gpuKindListener() {
        return WatchListener.of(
                kind -> gpuKind(kind.getMetadata().getName(), kind.getSpec()), ref -> gpuKind(ref.name(), null));
    }

    /** Of these, the metadata will do. */
    public WatchListener<GenericKubernetesResource> companionListener(Companion.Kind kind) {
        return kind == Companion.Kind.CLAIM ? claims() : companions(kind);
    }

    private WatchListener<GenericKubernetesResource> claims() {
        BiConsumer<ObjectRef, Boolean> note = (claim, gone) -> {
            if ((gone
                            ? surroundings.claims().remove(claim.key())
                            : surroundings.claims().add(claim.key()))
                    && started) {
                jobs.claimChanged(claim, gone);
            }
        };
        return WatchListener.of(
                claim -> note.accept(ObjectRef.of(claim.getMetadata()), false), claim -> note.accept(claim, true));
    }

    /** Only the objects that jobs control are kept. */
    private WatchListener<GenericKubernetesResource> companions(Companion.Kind kind) {
        var known = new HashMap<String, CompanionFact>();
        BiConsumer<String, Optional<CompanionFact>> note = (uid, fact) -> {
            CompanionFact after = fact.orElse(null);
            CompanionFact before = after == null ? known.remove(uid) : known.put(uid, after);
            if (!Objects.equals(before, after)) {
                jobs.companionChanged(before, after);
            }
        };
        return WatchListener.of(
                object -> note.accept(object.getMetadata().getUid(), CompanionFact.of(kind, object.getMetadata())),
                ref -> note.accept(ref.uid(), Optional.empty()));
    }

    private void group(ObjectRef ref, @Nullable GroupFact group) {
        GroupFact before = group == null ? groups.remove(ref.uid()) : groups.put(ref.uid(), group);
        if (!Objects.equals(before, group)) {
            jobs.groupChanged(before, group);
            queues.groupChanged(before, group);
            autoGroups.groupChanged(ref, group);
        }
    }

    private void queue(String name, @Nullable QueueFact queue) {
        QueueFact before = queue == null
                ? surroundings.queues().remove(name)
                : surroundings.queues().put(name, queue);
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

    private void node(String name, @Nullable NodeState state) {
        NodeState before = state == null ? nodes.remove(name) : nodes.put(name, state);
        if (before != state && started) {
            jobs.nodeChanged(name);
        }
    }

    private void gpuKind(String name, @Nullable GpuKindSpec spec) {
        GpuKindSpec before = spec == null
                ? surroundings.gpuKinds().remove(name)
                : surroundings.gpuKinds().put(name, spec);
        if (!Objects.equals(before, spec) && started) {
            jobs.gpuKindChanged();
        }
    }
}
