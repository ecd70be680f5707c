package io.merapi.api.pod;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStateWaiting;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Times;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a container's status that Merapi reads.
 *
 * @param waiting its {@code state.waiting}
 * @param terminated its {@code state.terminated}
 * @param lastTerminated its {@code lastState.terminated}, which is from before its last restart
 * @param startedAt when the container that is running or has terminated started; null if the kubelet does not say
 * @param resources what the running container has, which differs from its spec during a resize; null if not reported
 */
public record PartialContainerStatus(
        String name,
        String image,
        int restartCount,
        @Nullable WaitingState waiting,
        @Nullable TerminatedState terminated,
        @Nullable TerminatedState lastTerminated,
        @Nullable Instant startedAt,
        Map<String, Quantity> allocatedResources,
        @Nullable RequestsAndLimits resources) {

    /** Why a container has not started. */
    public record WaitingState(String reason, String message) {}

    /** How a container ended. {@code finishedAt} is the epoch if the kubelet does not say. */
    public record TerminatedState(int exitCode, String reason, Instant finishedAt) {
        private static @Nullable TerminatedState of(@Nullable ContainerState state) {
            ContainerStateTerminated exit = state == null ? null : state.getTerminated();
            return exit == null
                    ? null
                    : new TerminatedState(
                            requireNonNullElse(exit.getExitCode(), 0),
                            NullToEmpty.string(exit.getReason()),
                            WireValues.timeOrEpoch(exit.getFinishedAt()));
        }
    }

    static PartialContainerStatus of(ContainerStatus status) {
        ContainerState state = requireNonNullElseGet(status.getState(), ContainerState::new);
        ContainerStateWaiting waiting = state.getWaiting();
        ContainerStateTerminated terminated = state.getTerminated();
        String startedAt = state.getRunning() != null
                ? state.getRunning().getStartedAt()
                : terminated == null ? null : terminated.getStartedAt();
        return new PartialContainerStatus(
                NullToEmpty.string(status.getName()),
                NullToEmpty.string(status.getImage()),
                requireNonNullElse(status.getRestartCount(), 0),
                waiting == null
                        ? null
                        : new WaitingState(
                                NullToEmpty.string(waiting.getReason()), NullToEmpty.string(waiting.getMessage())),
                TerminatedState.of(state),
                TerminatedState.of(status.getLastState()),
                Times.parse(startedAt),
                NullToEmpty.map(status.getAllocatedResources()),
                status.getResources() == null ? null : RequestsAndLimits.of(status.getResources()));
    }
}
