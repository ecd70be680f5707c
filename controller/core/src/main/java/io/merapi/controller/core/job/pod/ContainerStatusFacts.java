package io.merapi.controller.core.job.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.merapi.api.WireValues;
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

    static ContainerStatusFacts of(Pod pod) {
        PodStatus status = pod.getStatus();
        if (status == null) {
            return UNSTARTED;
        }
        List<ContainerStatus> all = Stream.concat(
                        status.getInitContainerStatuses().stream(), status.getContainerStatuses().stream())
                .toList();
        boolean ready = status.getConditions().stream()
                .anyMatch(condition ->
                        "ContainersReady".equals(condition.getType()) && "True".equals(condition.getStatus()));
        if (all.isEmpty() && !ready) {
            return UNSTARTED;
        }
        List<ContainerStateTerminated> exits = PodPhase.of(pod).finished()
                ? all.stream()
                        .flatMap(container -> Stream.ofNullable(container.getState()))
                        .flatMap(state -> Stream.ofNullable(state.getTerminated()))
                        .toList()
                : List.of();
        return new ContainerStatusFacts(
                ready,
                all.stream()
                        .mapToInt(container -> requireNonNullElse(container.getRestartCount(), 0))
                        .sum(),
                exits.stream()
                        .map(exit -> requireNonNullElse(exit.getExitCode(), 0))
                        .filter(code -> code != 0)
                        .distinct()
                        .toList(),
                exits.stream()
                        .map(exit -> WireValues.timeOrEpoch(exit.getFinishedAt()))
                        .max(Comparator.naturalOrder())
                        .orElse(Instant.EPOCH),
                all.stream()
                        .flatMap(container -> startFailure(container).stream())
                        .findFirst()
                        .orElse(null));
    }

    /** The kubelet alternates between a failed pull and its back-off, in different words. Ours stay the same. */
    private static Optional<StartFailure> startFailure(ContainerStatus container) {
        ContainerStateWaiting waiting =
                container.getState() == null ? null : container.getState().getWaiting();
        if (waiting == null) {
            return Optional.empty();
        }
        return switch (WireValues.textOr(waiting.getReason(), "")) {
            case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable" ->
                Optional.of(new StartFailure(
                        "ImagePullFailed",
                        "cannot pull the image \"" + WireValues.textOr(container.getImage(), "") + "\""));
            case "CreateContainerConfigError" ->
                Optional.of(new StartFailure(
                        "ContainerConfigError",
                        "cannot set up a container: " + WireValues.textOr(waiting.getMessage(), "")));
            default -> Optional.empty();
        };
    }
}
