package io.merapi.controller.core.job.desired;

import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.pod.NodeReachability;
import io.merapi.controller.core.job.state.StatusReason;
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
 * Decides which lost pods to force-delete and which to wait for. A pod is lost when its grace period has passed and its
 * node cannot confirm that it has stopped. Pods of a deleted job of the same name are included, because they occupy the
 * names that the new job needs. A pod that no Volcano Job owns is left alone.
 */
public final class LostPodPlanner {
    /** Caps the requeue delay. A grace period may be centuries long, which would overflow a timer. */
    private static final Duration MAX_REQUEUE_DELAY = Duration.ofDays(1);

    /** A lost pod that may not be force-deleted, so the job waits for it. */
    private record AwaitedLostPod(String pod, TerminatingPod termination, boolean nodeExists) {}

    private final List<JobAction.ForceDeletePod> deletions = new ArrayList<>();
    private final List<AwaitedLostPod> waiting = new ArrayList<>();
    private @Nullable Instant requeueAt;

    public LostPodPlanner(
            Collection<JobPodFacts> pods, Function<String, NodeReachability> nodes, boolean jobOptsIn, Instant now) {
        for (JobPodFacts pod : pods) {
            TerminatingPod termination = pod.termination();
            if (termination == null || pod.jobUid().isEmpty()) {
                continue;
            }
            NodeReachability node = nodes.apply(termination.node());
            if (!pod.isLost(nodes, now)) {
                if (node != NodeReachability.REACHABLE) {
                    requeueBy(termination.deadline(), now);
                }
            } else if (node == NodeReachability.UNREACHABLE && termination.mayBeForceDeleted(jobOptsIn)) {
                deletions.add(new JobAction.ForceDeletePod(pod.name(), pod.uid(), termination.node()));
            } else {
                waiting.add(new AwaitedLostPod(pod.name(), termination, node != NodeReachability.MISSING));
            }
        }
        deletions.sort(Comparator.comparing(JobAction.ForceDeletePod::name));
    }

    private void requeueBy(Instant deadline, Instant now) {
        Instant limit = requeueAt == null ? now.plus(MAX_REQUEUE_DELAY) : requeueAt;
        requeueAt = deadline.isBefore(limit) ? deadline : limit;
    }

    public List<JobAction.ForceDeletePod> deletions() {
        return deletions;
    }

    /** When the next pod will be lost, unless its node comes back. */
    public Optional<Instant> requeueAt() {
        return Optional.ofNullable(requeueAt);
    }

    /** Names a lost pod that the controller may not remove, its node and the remedy. */
    public Optional<StatusReason> problem() {
        int others = waiting.size() - 1;
        return waiting.stream()
                .min(Comparator.comparing(AwaitedLostPod::pod))
                .map(first -> StatusReason.withWarning(
                        TerminatingPod.LOST,
                        first.termination().explain(first.pod(), first.nodeExists(), true)
                                + (others == 0
                                        ? ""
                                        : ". The job waits for " + StatusReason.podCountText(others) + " more")));
    }
}
