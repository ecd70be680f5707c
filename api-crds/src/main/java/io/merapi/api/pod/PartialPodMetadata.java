package io.merapi.api.pod;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The fields of a pod's metadata that Merapi reads.
 *
 * @param creationTimestamp the epoch if the pod has none
 */
public record PartialPodMetadata(
        String name,
        String namespace,
        String uid,
        String resourceVersion,
        Instant creationTimestamp,
        @Nullable Instant deletionTimestamp,
        @Nullable Long deletionGracePeriodSeconds,
        Map<String, String> labels,
        Map<String, String> annotations,
        List<OwnerReference> ownerReferences,
        List<String> finalizers) {

    static PartialPodMetadata of(ObjectMeta metadata) {
        String deletion = NullToEmpty.string(metadata.getDeletionTimestamp());
        return new PartialPodMetadata(
                NullToEmpty.string(metadata.getName()),
                NullToEmpty.string(metadata.getNamespace()),
                NullToEmpty.string(metadata.getUid()),
                NullToEmpty.string(metadata.getResourceVersion()),
                WireValues.timeOrEpoch(metadata.getCreationTimestamp()),
                deletion.isEmpty() ? null : WireValues.timeOrEpoch(deletion),
                metadata.getDeletionGracePeriodSeconds(),
                NullToEmpty.map(metadata.getLabels()),
                NullToEmpty.map(metadata.getAnnotations()),
                NullToEmpty.list(metadata.getOwnerReferences()),
                NullToEmpty.list(metadata.getFinalizers()));
    }

    /** The owner that is marked as the pod's controller. */
    public Optional<OwnerReference> controller() {
        return Owners.controllerAmong(ownerReferences);
    }

    /** The vcjob that controls the pod. */
    public Optional<ObjectRef> controllingJob() {
        return Owners.jobAmong(ownerReferences, namespace);
    }
}
