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
 * What is kept of the state of a pod's containers, init containers included.
 *
 * @param exitCodes those other than 0, once the pod has failed
 * @param endedAt when the last of them exited, once the pod has finished; else, or if none says, the epoch
 * @param startFailure what keeps one of them from being started
 */
public record ContainerStatusFacts(
        boolean ready,
        int restarts,
        List<Integer> exitCodes,
        Instant endedAt,
        @Nullable StartFailure startFailure) {
    private static final ContainerStatusFacts UNSTARTED =
            new ContainerStatusFacts(false, 0, List.of(), Instant.EPOCH, null);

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
                exits.stream()
                        .map(exit -> exit.finishedAt())
                        .max(Comparator.naturalOrder())
                        .orElse(Instant.EPOCH),
                all.stream()
                        .flatMap(container -> startFailure(container).stream())
                        .findFirst()
                        .orElse(null));
    }

    /** The kubelet alternates between a failed pull and its back-off, in different words. Ours stay the same. */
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
