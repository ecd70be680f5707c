package io.merapi.api.history;

import io.merapi.api.pod.EvictionMessage;
import io.merapi.api.pod.PartialContainerStatus;
import io.merapi.api.pod.PartialContainerStatus.TerminatedState;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodStatus;
import io.merapi.api.pod.PartialPodStatus.PartialCondition;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads from a pod why it stopped. */
public final class PodCauses {
    private PodCauses() {}

    /**
     * Why the pod is being deleted or has failed. Empty for any other pod, even one with the DisruptionTarget condition,
     * since that eviction may yet be called off.
     */
    public static Optional<Cause> of(PartialPod pod) {
        boolean failed = pod.status().phase().equals("Failed");
        if (!failed && !pod.isMarkedForDeletion()) {
            return Optional.empty();
        }
        return disruption(pod)
                .or(() -> Optional.of(
                        pod.isMarkedForDeletion()
                                ? deletion(pod.metadata().name(), pod.spec().nodeName())
                                : failure(pod)));
    }

    /** For a pod that was deleted without an eviction. */
    public static Cause deletion(String pod, String node) {
        return new Cause(CauseKind.DELETED, StoppedPod.of(pod, node), "deleted before it ended");
    }

    /** What the pod's DisruptionTarget condition says, if it has one. */
    public static Optional<Cause> disruption(PartialPod pod) {
        return disruptionTarget(pod).map(condition -> {
            String message = condition.message();
            StoppedPod stopped = stopped(pod);
            Optional<EvictionMessage> ours = EvictionMessage.of(pod);
            if (ours.isPresent()) {
                return evicted(stopped, ours.get());
            }
            return switch (condition.reason()) {
                case "PreemptionByScheduler" -> new Cause(CauseKind.PREEMPTED, stopped, message);
                case "EvictionByEvictionAPI" ->
                    new Cause(CauseKind.EVICTED, stopped, "evicted through the Eviction API, as by a drain");
                case "DeletionByTaintManager" ->
                    new Cause(CauseKind.EVICTED, stopped, "evicted for a NoExecute taint on the node");
                case "DeletionByPodGC" -> new Cause(CauseKind.NODE_LOST, stopped, "the node is gone or out of service");
                default ->
                    new Cause(
                            message.contains("node shutdown") ? CauseKind.NODE_LOST : CauseKind.EVICTED,
                            stopped,
                            message.isEmpty() ? condition.reason() : message);
            };
        });
    }

    /** Kubernetes sets the condition to False if the deletion never comes. */
    public static Optional<PartialCondition> disruptionTarget(PartialPod pod) {
        for (PartialCondition condition : pod.status().conditions()) {
            if ("DisruptionTarget".equals(condition.type()) && !"False".equals(condition.status())) {
                return Optional.of(condition);
            }
        }
        return Optional.empty();
    }

    public static Cause evicted(StoppedPod pod, EvictionMessage eviction) {
        return new Cause(kindOfOurs(eviction.text()), pod, eviction.text());
    }

    private static CauseKind kindOfOurs(String message) {
        if (message.startsWith("preempted ")) {
            return CauseKind.PREEMPTED;
        }
        if (message.startsWith("reclaimed ")) {
            return CauseKind.RECLAIMED;
        }
        return message.startsWith("the job has run for its time limit")
                ? CauseKind.DEADLINE_EXCEEDED
                : CauseKind.EVICTED;
    }

    /** For a pod in the phase Failed. It names the container that failed first, since the kubelet then stops sidecars. */
    public static Cause failure(PartialPod pod) {
        PartialPodStatus status = pod.status();
        String container = "";
        TerminatedState first = null;
        for (PartialContainerStatus each : containers(status)) {
            TerminatedState exit = each.terminated();
            if (exit != null && exit.exitCode() != 0 && (first == null || isEarlier(exit, first))) {
                container = each.name();
                first = exit;
            }
        }
        // The reason Error says no more than the exit code does.
        String reason =
                !status.reason().isEmpty() || first == null || first.reason().equals("Error")
                        ? status.reason()
                        : first.reason();
        return new Cause(
                CauseKind.FAILED,
                new StoppedPod(
                        pod.metadata().name(),
                        pod.spec().nodeName(),
                        true,
                        container,
                        first == null ? null : first.exitCode(),
                        reason),
                status.message());
    }

    /** A clause on a container that the kubelet restarts after a failure, or "" if the pod has none. */
    public static String containerRestarts(PartialPod pod) {
        for (PartialContainerStatus container : containers(pod.status())) {
            TerminatedState exit = container.lastTerminated();
            if (exit != null && exit.exitCode() != 0) {
                return "its container " + container.name() + " had last failed with exit code " + exit.exitCode()
                        + (exit.reason().isEmpty() || exit.reason().equals("Error") ? "" : " (" + exit.reason() + ")");
            }
        }
        return "";
    }

    private static List<PartialContainerStatus> containers(PartialPodStatus status) {
        return Stream.concat(status.containerStatuses().stream(), status.initContainerStatuses().stream())
                .toList();
    }

    /** A container that never ran has no time. */
    private static boolean isEarlier(TerminatedState exit, TerminatedState other) {
        return exit.finishedAt().getEpochSecond() > 0
                && (other.finishedAt().getEpochSecond() <= 0
                        || exit.finishedAt().isBefore(other.finishedAt()));
    }

    private static StoppedPod stopped(PartialPod pod) {
        return StoppedPod.of(pod.metadata().name(), pod.spec().nodeName());
    }
}
