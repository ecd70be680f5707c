package io.merapi.cli.simulate;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.KubeObject;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Records when and where each job's pods start and end, the evictions, and the utilisation, for the {@link
 * SimulationResult}.
 */
final class ResultRecorder {
    private static final class JobHistory {
        final Map<String, String> nodeOfPod = new TreeMap<>();

        @Nullable
        Instant started;

        @Nullable
        Instant ended;
    }

    private final Store store;
    private final Instant start;
    private final Map<String, JobHistory> histories = new HashMap<>();
    private final List<SimulationResult.JobEviction> evictions = new ArrayList<>();
    private final Map<String, Double> used = new HashMap<>();
    private final Map<String, Double> usedSeconds = new HashMap<>();
    private Instant lastChange;

    ResultRecorder(Store store) {
        this.store = store;
        this.start = store.now();
        this.lastChange = start;
    }

    Instant lastChange() {
        return lastChange;
    }

    void countRunningPods(ClusterSnapshot cluster) {
        cluster.all(Pod.class).stream().filter(KubeObject::occupiesNode).forEach(pod -> countUsage(pod, 1));
    }

    void onChange(Store.Event event) {
        KubeObject pod = event.latest();
        KubeObject before = event.before();
        boolean had = before != null && before.occupiesNode();
        boolean has = event.after() != null && pod.occupiesNode();
        if (pod.kind() != Pod.class || had == has) {
            return;
        }
        countUsage(has ? pod : requireNonNull(before), has ? 1 : -1);
        JobHistory history = histories.computeIfAbsent(JobSummary.idOf(pod), _ -> new JobHistory());
        if (has) {
            history.nodeOfPod.put(pod.name(), pod.textAt("/spec/nodeName"));
            history.started = requireNonNullElse(history.started, store.now());
        } else {
            history.ended = store.now();
        }
    }

    private void countUsage(KubeObject pod, int sign) {
        double seconds = Duration.between(lastChange, store.now()).toMillis() / 1000.0;
        used.forEach((resource, amount) -> usedSeconds.merge(resource, amount * seconds, Double::sum));
        lastChange = store.now();
        if (store.fact(pod).orElse(null) instanceof PodFacts facts) {
            facts.requirements()
                    .requests()
                    .forEach((resource, amount) -> used.merge(resource, (double) amount * sign, Double::sum));
        }
    }

    void recordEviction(List<KubeObject> pods, String cause) {
        if (!pods.isEmpty()) {
            String[] id = JobSummary.idOf(pods.getFirst()).split(" ", 2);
            evictions.add(new SimulationResult.JobEviction(
                    id[0],
                    id[1],
                    seconds(start, store.now()),
                    pods.stream().map(KubeObject::name).toList(),
                    cause));
        }
    }

    List<SimulationResult.JobEviction> evictions() {
        return List.copyOf(evictions);
    }

    /** How many pods of the job with this {@link JobSummary#id} have been bound in this simulation. */
    int boundPodCount(String work) {
        JobHistory history = histories.get(work);
        return history == null ? 0 : history.nodeOfPod.size();
    }

    SimulationResult result() {
        ClusterSnapshot end = store.snapshot();
        List<SimulationResult.JobOutcome> runs = JobSummary.allIn(end).stream()
                .filter(jobSummary -> jobSummary.waiting() || histories.containsKey(jobSummary.id()))
                .map(this::outcome)
                .toList();
        return new SimulationResult(
                WireValues.formatTime(start),
                seconds(start, lastChange),
                runs,
                evictions(),
                SimulationResult.QueueWaitTimes.byQueue(runs),
                utilisation(end));
    }

    private SimulationResult.JobOutcome outcome(JobSummary jobSummary) {
        JobHistory history = histories.getOrDefault(jobSummary.id(), new JobHistory());
        var nodes = new TreeMap<String, Integer>();
        history.nodeOfPod.values().forEach(node -> nodes.merge(node, 1, Integer::sum));
        Instant started = history.started;
        Instant ended = jobSummary.ended().isEmpty() ? null : history.ended;
        // A job that was running at the start has no wait time: it has only gained pods, or replaced lost ones.
        boolean fresh = jobSummary.started().isEmpty()
                || !WireValues.timeOrEpoch(jobSummary.started()).isBefore(start);
        return new SimulationResult.JobOutcome(
                jobSummary.namespace(),
                jobSummary.kindAndName(),
                jobSummary.queue(),
                jobSummary.phase(),
                started == null ? null : seconds(start, started),
                started == null || !fresh ? null : seconds(WireValues.timeOrEpoch(jobSummary.created()), started),
                ended == null ? null : seconds(start, ended),
                nodes,
                jobSummary.waiting() ? jobSummary.reason() : "",
                jobSummary.waiting() ? jobSummary.message() : "");
    }

    /** The mean utilisation up to the last start or end of a pod. If no time has passed, the current utilisation. */
    private Map<String, Double> utilisation(ClusterSnapshot end) {
        Map<String, Double> capacity = new TreeMap<>();
        end.facts(Node.class, NodeFacts.class)
                .forEach(node -> node.allocatable()
                        .forEach((resource, amount) -> capacity.merge(resource, (double) amount, Double::sum)));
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
