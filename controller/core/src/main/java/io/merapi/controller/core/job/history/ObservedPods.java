package io.merapi.controller.core.job.history;

import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.PodCauses;
import io.merapi.api.history.StoppedPod;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.pod.PodStop;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.TaskPods;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a job's pods show at one moment. It is a copy, because a restart discards the results in {@link JobPods}. */
final class ObservedPods {
    /** A time that is further ahead than this comes from a wrong clock, and is ignored. */
    private static final Duration MAX_CLOCK_SKEW = Duration.ofMinutes(1);

    private final JobSnapshot snapshot;
    private final Instant now;

    /** Sorted by time. */
    final List<Interruption> interruptions = new ArrayList<>();

    /** The pods whose results the stored status does not have yet, in the order in which they ended. */
    final List<JobPodFacts> newResults = new ArrayList<>();

    final List<JobPodFacts> running;
    final int finished;

    /** Whether a pod without a result is gone, or lost. */
    final boolean anyGone;

    ObservedPods(JobSnapshot snapshot, JobPods jobPods, Instant now) {
        this.snapshot = snapshot;
        this.now = now;
        var seen = new HashSet<String>();
        for (JobPodFacts pod : snapshot.deletedPods()) {
            seen.add(pod.uid());
            addInterruption(jobPods, pod, true);
        }
        String jobUid = snapshot.ref().uid();
        for (JobPodFacts pod : snapshot.pods().values()) {
            if (pod.stop() != null && pod.jobUid().equals(jobUid) && !seen.contains(pod.uid())) {
                addInterruption(jobPods, pod, false);
            }
        }
        interruptions.sort(Comparator.comparing((Interruption each) -> each.atOr(now))
                .thenComparing(each -> each.pod().name()));
        jobPods.tasks().forEach(task -> newResults.addAll(task.withNewResults()));
        newResults.sort(byEnd());
        this.running = runningIn(jobPods);
        this.finished = jobPods.finished();
        this.anyGone = jobPods.tasks().stream()
                .anyMatch(task -> task.evicted().findAny().isPresent());
    }

    private void addInterruption(JobPods jobPods, JobPodFacts pod, boolean deleted) {
        TaskPods task = jobPods.task(pod.task()).orElse(null);
        PodStop stop = pod.stop();
        if (task == null
                || pod.index() >= task.task().replicas()
                || task.isMarkedForRemoval(pod.index())
                || task.hasFinished(pod.index())) {
            return;
        }
        if (stop == null && !pod.runningOnNode().isEmpty()) {
            // The pod was force-deleted, and never seen to terminate.
            stop = new PodStop(PodCauses.deletion(pod.name(), pod.runningOnNode()), null);
        }
        if (stop != null && stop.cause().kind() != CauseKind.FAILED) {
            Instant at = stop.at();
            StoppedPod stopped = stop.cause().pod();
            interruptions.add(new Interruption(
                    pod,
                    stop.cause(),
                    stopped != null && isUnreachable(stopped.node()),
                    at == null || at.isAfter(now.plus(MAX_CLOCK_SKEW)) ? null : at,
                    deleted || pod.terminating() || pod.phase().finished()));
        }
    }

    boolean isUnreachable(String node) {
        return !node.isEmpty() && snapshot.cluster().nodes().apply(node) == NodeReachability.UNREACHABLE;
    }

    /**
     * The pods that run and will go on running. The scheduler marks all victims before it deletes the first, so from then
     * on the marked ones do not count.
     */
    List<JobPodFacts> runningIn(JobPods jobPods) {
        boolean evicting = interruptions.stream().anyMatch(Interruption::begun);
        var pods = new ArrayList<JobPodFacts>();
        for (TaskPods task : jobPods.tasks()) {
            for (JobPodFacts pod : task.active()) {
                if (pod.phase() != PodPhase.PENDING && !(evicting && pod.disrupted())) {
                    pods.add(pod);
                }
            }
        }
        return pods;
    }

    /** Of these interruptions, the one that best explains why the job stopped: a disruption, and else the latest. */
    static Optional<Interruption> foremost(Stream<Interruption> interruptions) {
        return interruptions
                .filter(Interruption::begun)
                .reduce((earlier, later) -> earlier.key().equals(later.key())
                                || (earlier.cause().kind().isDisruption()
                                        && !later.cause().kind().isDisruption())
                        ? earlier
                        : later);
    }

    /** The job's pods that have failed and are still known, in the order in which they ended. */
    Stream<JobPodFacts> failed() {
        String jobUid = snapshot.ref().uid();
        return Stream.concat(newResults.stream(), snapshot.pods().values().stream())
                .filter(pod -> pod.jobUid().equals(jobUid) && pod.hasResult() && pod.phase() == PodPhase.FAILED)
                .sorted(byEnd());
    }

    static @Nullable Cause causeOf(JobPodFacts pod) {
        return pod.stop() == null ? null : pod.stop().cause();
    }

    /** For a pod that has finished. Nodes have clocks of their own, so the time is kept between its creation and now. */
    Instant endOf(JobPodFacts pod) {
        return plausible(pod, pod.containers().endedAt());
    }

    Instant startOf(JobPodFacts pod) {
        return plausible(pod, pod.containers().startedAt());
    }

    private Instant plausible(JobPodFacts pod, Instant time) {
        Instant known = time.equals(Instant.EPOCH) ? now : time.isBefore(pod.created()) ? pod.created() : time;
        return known.isAfter(now) ? now : known;
    }

    private Comparator<JobPodFacts> byEnd() {
        return Comparator.comparing(this::endOf)
                .thenComparing(JobPodFacts::task)
                .thenComparingInt(JobPodFacts::index);
    }
}
