package io.merapi.api.pod;

import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodResourceClaimStatus;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.merapi.api.Times;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields of a pod's status that Merapi reads. */
public record PartialPodStatus(
        String phase,
        String reason,
        String message,
        List<PartialCondition> conditions,
        List<PartialContainerStatus> initContainerStatuses,
        List<PartialContainerStatus> containerStatuses,
        List<PodResourceClaimStatus> resourceClaimStatuses) {

    /** The fields of a pod condition that Merapi reads. */
    public record PartialCondition(
            String type,
            String status,
            String reason,
            String message,
            @Nullable Instant lastTransitionTime) {
        static PartialCondition of(PodCondition condition) {
            return new PartialCondition(
                    NullToEmpty.string(condition.getType()),
                    NullToEmpty.string(condition.getStatus()),
                    NullToEmpty.string(condition.getReason()),
                    NullToEmpty.string(condition.getMessage()),
                    Times.parse(condition.getLastTransitionTime()));
        }
    }

    static PartialPodStatus of(PodStatus status) {
        return new PartialPodStatus(
                NullToEmpty.string(status.getPhase()),
                NullToEmpty.string(status.getReason()),
                NullToEmpty.string(status.getMessage()),
                NullToEmpty.list(status.getConditions(), PartialCondition::of),
                NullToEmpty.list(status.getInitContainerStatuses(), PartialContainerStatus::of),
                NullToEmpty.list(status.getContainerStatuses(), PartialContainerStatus::of),
                NullToEmpty.list(status.getResourceClaimStatuses()));
    }
}
