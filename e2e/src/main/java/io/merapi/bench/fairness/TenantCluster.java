package io.merapi.bench.fairness;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.Queue;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.clock.VirtualClock;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.kubelet.KubeletPolicy;
import io.merapi.inmemory.replica.ControllerReplicaOptions;
import io.merapi.inmemory.replica.SchedulerObserver;
import io.merapi.inmemory.replica.SchedulerReplica;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * An in-memory cluster of GPU nodes, with the real scheduler and job controller, to which tenants submit vcjobs. It takes
 * every figure from the pods, and none from the scheduler.
 */
final class TenantCluster {
    static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
    static final int GPUS_PER_NODE = 8;
    static final String GPU = "nvidia.com/gpu";
    static final String NAMESPACE = "bench";

    private static final Set<String> SCHEDULER_NAMES = Set.of(Keys.SCHEDULER_NAME);

    /** Not a divisor of a day, so that the kills fall at all times of day. */
    private static final Duration KILL_INTERVAL = Duration.ofMinutes(431);

    /** The time until a standby has the Lease of a leader that was killed. */
    private static final Duration FAILOVER_TIME = Duration.ofSeconds(15);

    private final InMemoryCluster cluster = new InMemoryCluster(START, FaultHooks.NONE, List.of());
    private final SchedulerConfig config;
    private final Map<String, SubmittedJob> jobs = new LinkedHashMap<>();
    private Consumer<SubmittedJob> onStart = _ -> {};
    private int kills;

    TenantCluster(int gpus, Map<String, Integer> queueWeights, SchedulerConfig config) {
        this.config = config;
        create(Namespace.class, named(NAMESPACE));
        for (int first = 0; first < gpus; first += GPUS_PER_NODE) {
            create(Node.class, node("node-" + first / GPUS_PER_NODE, Math.min(GPUS_PER_NODE, gpus - first)));
        }
        queueWeights.forEach((name, weight) -> {
            ObjectNode queue = named(name);
            queue.putObject("spec").put("weight", weight);
            queue.putObject("status").put("state", "Open");
            create(Queue.class, queue);
        });
        store().observe(this::observe);
        cluster.startGarbageCollector();
        cluster.startKubelet(new KubeletPolicy() {
            @Override
            public Optional<Duration> runTime(StoredObject pod) {
                return Optional.of(jobOf(pod).runTime);
            }
        });
        cluster.newController(new ControllerReplicaOptions(SCHEDULER_NAMES)
                        .reconciling(Set.of(Job.class))
                        .withoutSweeps())
                .lead();
        leadUntilKilled(newScheduler());
    }

    VirtualClock clock() {
        return cluster.clock();
    }

    ObjectStore store() {
        return cluster.store();
    }

    Collection<SubmittedJob> jobs() {
        return jobs.values();
    }

    boolean hasUnfinishedJobs() {
        return store().stream(Job.class).findAny().isPresent();
    }

    int kills() {
        return kills;
    }

    /** The listener is called once the whole of a gang is bound. */
    void onStart(Consumer<SubmittedJob> listener) {
        onStart = listener;
    }

    SubmittedJob submit(SubmittedJob.Owner owner, int gpus, Duration runTime) {
        var job = new SubmittedJob("job-%06d".formatted(jobs.size()), owner, gpus, runTime, clock().instant());
        jobs.put(job.name, job);
        create(Job.class, job.manifest());
        return job;
    }

    double gpuHours(Instant from, Instant to) {
        return jobs().stream().mapToDouble(job -> job.gpuHours(from, to)).sum();
    }

    /** Every run has failovers, so that its results also show that past use is kept across them. */
    private void leadUntilKilled(SchedulerReplica scheduler) {
        scheduler.startRecordingUsage();
        scheduler.lead();
        clock().after(KILL_INTERVAL, () -> {
            scheduler.crash();
            kills++;
            SchedulerReplica standby = newScheduler();
            clock().after(FAILOVER_TIME, () -> leadUntilKilled(standby));
        });
    }

    private SchedulerReplica newScheduler() {
        return cluster.newScheduler(SCHEDULER_NAMES, config, new SchedulerObserver() {
            @Override
            public void planned(List<Change> changes, Plan plan, Instant now) {
                for (Effect effect : plan.effects()) {
                    if (effect instanceof Effect.ReportFailure failure) {
                        throw new IllegalStateException(failure.message(), failure.cause());
                    }
                }
            }
        });
    }

    private void observe(StoreEvent event) {
        StoredObject object = event.object();
        StoredObject before = event.before();
        if (before == null) {
            return;
        }
        if (object.kind() == Pod.class) {
            observePod(before, object, event.deleted());
        } else if (object.kind() == Job.class && isCompleted(object) && !isCompleted(before)) {
            clock().after(Duration.ZERO, () -> store().remove(Author.USER, object));
        }
    }

    private void observePod(StoredObject before, StoredObject pod, boolean deleted) {
        SubmittedJob job = jobOf(pod);
        if (pod.occupiesNode() && (deleted || pod.isTerminating())) {
            throw new IllegalStateException(pod.name() + " was evicted, which this configuration must not do");
        }
        if (before.nodeName().isEmpty() && !pod.nodeName().isEmpty() && job.podBound(clock().instant())) {
            clock().after(Duration.ZERO, () -> onStart.accept(job));
        }
    }

    private static boolean isCompleted(StoredObject job) {
        return job.text("/status/state/phase").equals("Completed");
    }

    private SubmittedJob jobOf(StoredObject pod) {
        return requireNonNull(jobs.get(pod.label(Keys.JOB_NAME)));
    }

    private void create(Class<? extends HasMetadata> kind, ObjectNode object) {
        store().create(Author.USER, kind, object);
    }

    private static ObjectNode named(String name) {
        ObjectNode object = Json.object();
        object.putObject("metadata").put("name", name);
        return object;
    }

    private static ObjectNode node(String name, int gpus) {
        ObjectNode node = named(name);
        ObjectNode status = node.putObject("status");
        status.putObject("allocatable")
                .put("cpu", "64")
                .put("memory", "512Gi")
                .put("pods", "110")
                .put(GPU, Integer.toString(gpus));
        status.putArray("conditions").addObject().put("type", "Ready").put("status", "True");
        return node;
    }
}
