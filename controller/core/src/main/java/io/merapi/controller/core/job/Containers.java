package io.merapi.controller.core.job;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.merapi.api.Wire;
import io.merapi.controller.core.PodPhase;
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
 * @param obstacle what keeps one of them from being started
 */
public record Containers(
        boolean ready,
        int restarts,
        List<Integer> exitCodes,
        Instant endedAt,
        @Nullable Obstacle obstacle) {
    private static final Containers UNSTARTED = new Containers(false, 0, List.of(), Instant.EPOCH, null);

    public record Obstacle(String reason, String message) {}

    static Containers of(Pod pod) {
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
        return new Containers(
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
                        .map(exit -> Wire.instant(exit.getFinishedAt()))
                        .max(Comparator.naturalOrder())
                        .orElse(Instant.EPOCH),
                all.stream()
                        .flatMap(container -> obstacle(container).stream())
                        .findFirst()
                        .orElse(null));
    }

    /** The kubelet alternates between a failed pull and its back-off, in different words. Ours stay the same. */
    private static Optional<Obstacle> obstacle(ContainerStatus container) {
        ContainerStateWaiting waiting =
                container.getState() == null ? null : container.getState().getWaiting();
        if (waiting == null) {
            return Optional.empty();
        }
        return switch (Wire.text(waiting.getReason(), "")) {
            case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable" ->
                Optional.of(new Obstacle(
                        "ImagePullFailed", "cannot pull the image \"" + Wire.text(container.getImage(), "") + "\""));
            case "CreateContainerConfigError" ->
                Optional.of(new Obstacle(
                        "ContainerConfigError", "cannot set up a container: " + Wire.text(waiting.getMessage(), "")));
            default -> Optional.empty();
        };
    }
}
