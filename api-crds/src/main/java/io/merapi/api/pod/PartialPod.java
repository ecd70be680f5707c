package io.merapi.api.pod;

import static java.util.Objects.requireNonNullElseGet;

import com.fasterxml.jackson.annotation.JsonCreator;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.merapi.api.ObjectRef;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A pod with only the fields that the scheduler and the controller read.
 *
 * @param volumeAccess null unless the pod is being deleted. Only then does it matter, so other pods' mounts are not
 *     decoded
 */
public record PartialPod(
        PartialPodMetadata metadata,
        PartialPodSpec spec,
        PartialPodStatus status,
        @Nullable PodVolumeWrites volumeAccess) {

    /** Gives the same result as decoding the pod from protobuf. Jackson calls it to read a pod's JSON. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public static PartialPod of(Pod pod) {
        var metadata = PartialPodMetadata.of(requireNonNullElseGet(pod.getMetadata(), ObjectMeta::new));
        PodSpec spec = requireNonNullElseGet(pod.getSpec(), PodSpec::new);
        return new PartialPod(
                metadata,
                PartialPodSpec.of(spec),
                PartialPodStatus.of(requireNonNullElseGet(pod.getStatus(), PodStatus::new)),
                metadata.deletionTimestamp() == null ? null : PodVolumeWrites.of(spec));
    }

    public ObjectRef ref() {
        return new ObjectRef(metadata.namespace(), metadata.name(), metadata.uid());
    }

    public boolean isBound() {
        return !spec.nodeName().isEmpty();
    }

    public boolean isMarkedForDeletion() {
        return metadata.deletionTimestamp() != null;
    }

    /** Whether it belongs to a Deployment, StatefulSet or DaemonSet. */
    public boolean isService() {
        return "Always".equals(spec().restartPolicy())
                && metadata()
                        .controller()
                        .filter(owner -> "apps/v1".equals(owner.getApiVersion()))
                        .map(OwnerReference::getKind)
                        .filter(Set.of("ReplicaSet", "StatefulSet", "DaemonSet")::contains)
                        .isPresent();
    }
}
