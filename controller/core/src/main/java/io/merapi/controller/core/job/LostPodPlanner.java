package io.merapi.controller.core.job;

import io.merapi.api.placement.TerminatingPod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Sorts the lost pods of one job name into those to force-delete and those to wait for. The pods of a deleted job of that name are
 * included, because they hold the names that its successor needs. A pod that no vcjob controls is left alone.
 */
final class LostPodPlanner {
    /** A grace period may be centuries long, which is more than a timer can be set for. */
    private static final Duration LONGEST_WAIT = Duration.ofDays(1);

    private record Waiting(String pod, TerminatingPod termination, boolean nodeExists) {}

    private final List<JobAction.ForceDeletePod> deletions = new ArrayList<>();
    private final List<Waiting> waiting = new ArrayList<>();
    private @Nullable Instant wakeAt;

    LostPodPlanner(Collection<PodFact> pods, Function<String, NodeState> nodes, boolean jobOptsIn, Instant now) {
        for (PodFact pod : pods) {
            TerminatingPod termination = pod.termination();
            if (termination == null || pod.jobUid().isEmpty()) {
                continue;
            }
            NodeState node = nodes.apply(termination.node());
            if (!pod.isLost(nodes, now)) {
                if (node != NodeState.REACHABLE) {
                    wakeBy(termination.deadline(), now);
                }
            } else if (node == NodeState.UNREACHABLE && termination.mayBeForceDeleted(jobOptsIn)) {
                deletions.add(new JobAction.ForceDeletePod(pod.name(), pod.uid(), termination.node()));
            } else {
                waiting.add(new Waiting(pod.name(), termination, node != NodeState.MISSING));
            }
        }
        deletions.sort(Comparator.comparing(JobAction.ForceDeletePod::name));
    }

    private void wakeBy(Instant deadline, Instant now) {
        Instant limit = wakeAt == null ? now.plus(LONGEST_WAIT) : wakeAt;
        wakeAt = deadline.isBefore(limit) ? deadline : limit;
    }

    List<JobAction.ForceDeletePod> deletions() {
        return deletions;
    }

    /** When the next pod will be lost, unless its node comes back. */
    Optional<Instant> wakeAt() {
        return Optional.ofNullable(wakeAt);
    }

    /** Names a lost pod that the controller may not remove, its node and the remedy. */
    Optional<Cause> trouble() {
        int others = waiting.size() - 1;
        return waiting.stream()
                .min(Comparator.comparing(Waiting::pod))
                .map(first -> Cause.trouble(
                        TerminatingPod.LOST,
                        first.termination().explain(first.pod(), first.nodeExists(), true)
                                + (others == 0 ? "" : ". The job waits for " + Cause.pods(others) + " more")));
    }
}
