package io.merapi.cli.simulate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.resources.Quantities;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.objects.WorkloadNames;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.replica.SchedulerObserver;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Records when and where each job's pods start and end, the evictions, and the utilisation, for the {@link
 * SimulationResult}.
 */
final class ResultRecorder implements SchedulerObserver {
    /** Where one job's pods were bound, when the first was, and when the last ended. */
    private static final class JobHistory {
        final Map<String, String> nodeOfPod = new TreeMap<>();

        @Nullable
        Instant started;

        @Nullable
        Instant ended;
    }

    private final ClusterSnapshot initial;
    private final ObjectStore store;
    private final Supplier<Scheduler> scheduler;
    private final InstantSource clock;
    private final Instant start;

    /**
     * The jobs that the controller deleted when their ttlSecondsAfterFinished ran out. The result still lists them.
     */
    private final List<StoredObject> expiredJobs = new ArrayList<>();

    private final Map<String, JobHistory> histories = new HashMap<>();
    private final List<SimulationResult.JobEviction> evictions = new ArrayList<>();
    private final Map<String, Double> used = new HashMap<>();
    private final Map<String, Double> usedSeconds = new HashMap<>();

    /** The pods that have got a node, and whose GPUs the scheduler has not been asked for yet. */
    private final Set<String> uncounted = new HashSet<>();

    private final Map<String, Double> gpusByPod = new HashMap<>();
    private Instant lastChange;

    ResultRecorder(ClusterSnapshot initial, InMemoryCluster cluster, Supplier<Scheduler> scheduler) {
        this.scheduler = scheduler;
        this.initial = initial;
        this.store = cluster.store();
        this.clock = cluster.clock();
        this.start = initial.time();
        this.lastChange = start;
        initial.all(Pod.class).stream().filter(StoredObject::occupiesNode).forEach(pod -> countUsage(pod, 1));
        store.observe(this::onChange);
    }

    /** When a pod last started or ended. */
    Instant lastChange() {
        return lastChange;
    }

    @Override
    public void planned(List<Change> changes, Plan plan, Instant now) {
        countGpus();
        for (Effect effect : plan.effects()) {
            if (effect instanceof Effect.Evict evict) {
                recordEviction(
                        evict.pods().stream()
                                .flatMap(pod -> store.find(Pod.class, pod).stream())
                                .toList(),
                        evict.message());
            } else if (effect instanceof Effect.ReportFailure failure
                    && (failure.target() == null || failure.target().kind() != PodGroup.class)) {
                // A gang that caused an exception says so in its status. Any other exception would silently falsify the
                // result.
                throw new IllegalStateException(failure.message(), failure.cause());
            }
        }
    }

    private void onChange(StoreEvent event) {
        StoredObject object = event.object();
        if (object.kind() == Pod.class) {
            onPodChange(event);
        } else if (object.kind() == Job.class && event.deleted() && event.author() == Author.CONTROLLER) {
            expiredJobs.add(object);
        } else if (object.kind() == Job.class && isOverItsLimit(object) && !isOverItsLimit(event.before())) {
            // The job controller, and not the scheduler, deletes these pods.
            recordEviction(
                    store.ownedBy(object.uid()).stream()
                            .filter(owned -> owned.kind() == Pod.class && owned.occupiesNode())
                            .toList(),
                    object.text("/status/state/message"));
        }
    }

    private static boolean isOverItsLimit(@Nullable StoredObject job) {
        return job != null
                && job.text("/status/state/phase").equals(JobPhase.FAILED.wire())
                && job.text("/status/state/reason").equals(RunTimeRecord.Stage.EXCEEDED.wire());
    }

    private void onPodChange(StoreEvent event) {
        StoredObject pod = event.object();
        StoredObject before = event.before();
        boolean occupiedBefore = before != null && before.occupiesNode();
        boolean occupiesNow = !event.deleted() && pod.occupiesNode();
        if (occupiedBefore == occupiesNow) {
            return;
        }
        countUsage(occupiesNow ? pod : requireNonNull(before), occupiesNow ? 1 : -1);
        JobHistory history = histories.computeIfAbsent(JobSummary.idOf(pod), _ -> new JobHistory());
        if (occupiesNow) {
            history.nodeOfPod.put(pod.name(), pod.nodeName());
            history.started = requireNonNullElse(history.started, clock.instant());
        } else {
            history.ended = clock.instant();
        }
    }

    private void countUsage(StoredObject pod, int sign) {
        double seconds = Duration.between(lastChange, clock.instant()).toMillis() / 1000.0;
        used.forEach((resource, amount) -> usedSeconds.merge(resource, amount * seconds, Double::sum));
        lastChange = clock.instant();
        if (sign > 0) {
            uncounted.add(pod.uid());
        } else if (!uncounted.remove(pod.uid())) {
            Optional.ofNullable(gpusByPod.remove(pod.uid()))
                    .ifPresent(gpus -> used.merge(Keys.ANY_GPU, -gpus, Double::sum));
        }
        if (initial.factsOf(pod).orElse(null) instanceof PodFacts facts) {
            facts.requirements()
                    .requests()
                    .forEach((resource, amount) -> used.merge(resource, (double) amount * sign, Double::sum));
        }
    }

    /** Counts the GPUs of the pods that have got a node at this instant. A pod's requests do not say its part of a card. */
    private void countGpus() {
        for (String uid : uncounted) {
            double gpus = scheduler.get().gpusOf(uid);
            if (gpus > 0) {
                gpusByPod.put(uid, gpus);
                used.merge(Keys.ANY_GPU, gpus, Double::sum);
            }
        }
        uncounted.clear();
    }

    void recordEviction(List<StoredObject> pods, String cause) {
        if (!pods.isEmpty()) {
            String[] id = JobSummary.idOf(pods.getFirst()).split(" ", 2);
            evictions.add(new SimulationResult.JobEviction(
                    id[0],
                    id[1],
                    WorkloadNames.of(groupOrPod(pods.getFirst())),
                    seconds(start, clock.instant()),
                    pods.stream().map(StoredObject::name).toList(),
                    cause));
        }
    }

    /** A pod does not record its higher owners. */
    private StoredObject groupOrPod(StoredObject pod) {
        return store.find(PodGroup.class, StoredObject.key(pod.namespace(), pod.annotation(Keys.GROUP_NAME)))
                .orElse(pod);
    }

    List<SimulationResult.JobEviction> evictions() {
        return List.copyOf(evictions);
    }

    /** How many pods of the job with this {@link JobSummary#id} have been bound in this simulation. */
    int boundPodCount(String jobId) {
        JobHistory history = histories.get(jobId);
        return history == null ? 0 : history.nodeOfPod.size();
    }

    ClusterSnapshot snapshot() {
        return new ClusterSnapshot(
                clock.instant(),
                initial.schedulerSettings(),
                Stream.concat(expiredJobs.stream(), SchedulingKinds.ALL.stream().flatMap(store::stream))
                        .toList());
    }

    SimulationResult result() {
        ClusterSnapshot end = snapshot();
        List<SimulationResult.JobOutcome> outcomes = JobSummary.allIn(end).stream()
                .filter(job -> job.waiting() || histories.containsKey(job.id()))
                .map(this::outcome)
                .toList();
        return new SimulationResult(
                WireValues.formatTime(start),
                seconds(start, lastChange),
                outcomes,
                evictions(),
                SimulationResult.QueueWaitTimes.byQueue(outcomes),
                utilisation(end));
    }

    private SimulationResult.JobOutcome outcome(JobSummary job) {
        JobHistory history = histories.getOrDefault(job.id(), new JobHistory());
        var nodes = new TreeMap<String, Integer>();
        history.nodeOfPod.values().forEach(node -> nodes.merge(node, 1, Integer::sum));
        Instant started = history.started;
        Instant ended = job.ended().isEmpty() ? null : history.ended;
        // A job that was running at the start has no wait time: it has only gained pods, or replaced lost ones.
        boolean startedHere = job.started().isEmpty()
                || !WireValues.timeOrEpoch(job.started()).isBefore(start);
        return new SimulationResult.JobOutcome(
                job.namespace(),
                job.kindAndName(),
                job.workload(),
                job.queue(),
                job.phase(),
                started == null ? null : seconds(start, started),
                started == null || !startedHere ? null : seconds(WireValues.timeOrEpoch(job.created()), started),
                ended == null ? null : seconds(start, ended),
                nodes,
                job.waiting() ? job.reason() : "",
                job.waiting() ? job.message() : "");
    }

    /** The mean utilisation up to the last start or end of a pod. If no time has passed, the current utilisation. */
    private Map<String, Double> utilisation(ClusterSnapshot end) {
        Map<String, Double> capacity = new TreeMap<>();
        end.facts(Node.class, NodeFacts.class)
                .forEach(node -> node.allocatable()
                        .forEach((resource, amount) -> capacity.merge(resource, (double) amount, Double::sum)));
        scheduler
                .get()
                .usage()
                .nodes()
                .values()
                .forEach(node -> capacity.merge(
                        Keys.ANY_GPU, node.allocatable().getOrDefault(Keys.ANY_GPU, 0L) / 1000.0, Double::sum));
        capacity.entrySet()
                .removeIf(entry -> entry.getValue() <= 0
                        || !(Set.of(Quantities.CPU, Quantities.MEMORY).contains(entry.getKey())
                                || used.containsKey(entry.getKey())));
        double span = Duration.between(start, lastChange).toMillis() / 1000.0;
        capacity.replaceAll((resource, total) ->
                (span == 0 ? used.getOrDefault(resource, 0.0) : usedSeconds.getOrDefault(resource, 0.0) / span)
                        / total);
        return capacity;
    }

    private static long seconds(Instant from, Instant to) {
        return Duration.between(from, to).toSeconds();
    }
}
