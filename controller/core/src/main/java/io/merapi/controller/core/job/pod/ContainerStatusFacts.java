package io.merapi.controller.core.job.pod;

import io.merapi.api.pod.PartialContainerStatus;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodStatus;
import io.merapi.controller.core.facts.PodPhase;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A summary of a pod's container statuses, including those of init containers.
 *
 * @param exitCodes the non-zero exit codes, once the pod has finished
 * @param startedAt when the first container other than an init container started; the epoch if no status says
 * @param endedAt when the last container exited; the epoch if the pod has not finished or no status says
 * @param startFailure why a container cannot be started, or null
 */
public record ContainerStatusFacts(
        boolean ready,
        int restarts,
        List<Integer> exitCodes,
        Instant startedAt,
        Instant endedAt,
        @Nullable StartFailure startFailure) {
    private static final ContainerStatusFacts UNSTARTED =
            new ContainerStatusFacts(false, 0, List.of(), Instant.EPOCH, Instant.EPOCH, null);

    /** Why a container cannot be started, such as a failed image pull. */
    public record StartFailure(String reason, String message) {}

    static ContainerStatusFacts of(PartialPod pod) {
        PartialPodStatus status = pod.status();

        List<PartialContainerStatus> all = Stream.concat(
                        status.initContainerStatuses().stream(), status.containerStatuses().stream())
                .toList();
        boolean ready = status.conditions().stream()
                .anyMatch(condition -> "ContainersReady".equals(condition.type()) && "True".equals(condition.status()));
        if (all.isEmpty() && !ready) {
            return UNSTARTED;
        }
        List<PartialContainerStatus.TerminatedState> exits = PodPhase.of(pod).finished()
                ? all.stream()
                        .flatMap(container -> Stream.ofNullable(container.terminated()))
                        .toList()
                : List.of();
        return new ContainerStatusFacts(
                ready,
                all.stream().mapToInt(container -> container.restartCount()).sum(),
                exits.stream()
                        .map(exit -> exit.exitCode())
                        .filter(code -> code != 0)
                        .distinct()
                        .toList(),
                status.containerStatuses().stream()
                        .flatMap(container -> Stream.ofNullable(container.startedAt()))
                        .filter(Instant.EPOCH::isBefore)
                        .min(Comparator.naturalOrder())
                        .orElse(Instant.EPOCH),
                exits.stream()
                        .map(exit -> exit.finishedAt())
                        .max(Comparator.naturalOrder())
                        .orElse(Instant.EPOCH),
                all.stream()
                        .flatMap(container -> startFailure(container).stream())
                        .findFirst()
                        .orElse(null));
    }

    /**
     * The kubelet alternates between ErrImagePull and ImagePullBackOff. Both get one message, so that the job's status
     * is not rewritten each time.
     */
    private static Optional<StartFailure> startFailure(PartialContainerStatus container) {
        PartialContainerStatus.WaitingState waiting = container.waiting();
        if (waiting == null) {
            return Optional.empty();
        }
        return switch (waiting.reason()) {
            case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable" ->
                Optional.of(new StartFailure("ImagePullFailed", "cannot pull the image \"" + container.image() + "\""));
            case "CreateContainerConfigError" ->
                Optional.of(
                        new StartFailure("ContainerConfigError", "cannot set up a container: " + waiting.message()));
            default -> Optional.empty();
        };
    }
}
