package io.merapi.scheduler.facts.volumes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectReference;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A PersistentVolume.
 *
 * @param claim its claimRef, of which the UID may be empty
 * @param csiVolumeId how a CSI driver knows it, if one does
 */
public record PersistentVolumeFacts(
        ObjectRef ref,
        String version,
        VolumeSpec spec,
        Map<String, String> labels,
        VolumeNodeSelector nodeAffinity,
        @Nullable ObjectRef claim,
        boolean available,
        boolean terminating,
        @Nullable CsiVolumeId csiVolumeId)
        implements StorageFacts {
    public static PersistentVolumeFacts of(PersistentVolume volume) {
        ObjectMeta metadata = volume.getMetadata();
        PersistentVolumeSpec spec = requireNonNullElse(volume.getSpec(), new PersistentVolumeSpec());
        ObjectReference claim = spec.getClaimRef();
        return new PersistentVolumeFacts(
                ObjectRef.of(metadata),
                WireValues.textOr(metadata.getResourceVersion(), ""),
                VolumeSpec.of(metadata, spec),
                WireValues.mapOrEmpty(metadata.getLabels()),
                VolumeNodeSelector.of(spec.getNodeAffinity()),
                claim == null
                        ? null
                        : new ObjectRef(
                                WireValues.textOr(claim.getNamespace(), ""),
                                WireValues.textOr(claim.getName(), ""),
                                WireValues.textOr(claim.getUid(), "")),
                volume.getStatus() != null
                        && "Available".equals(volume.getStatus().getPhase()),
                metadata.getDeletionTimestamp() != null,
                CsiVolumeId.of(spec));
    }

    public PersistentVolumeFacts withVersion(String otherVersion) {
        return new PersistentVolumeFacts(
                ref, otherVersion, spec, labels, nodeAffinity, claim, available, terminating, csiVolumeId);
    }

    public boolean isFree() {
        return claim == null && available && !terminating && spec.size() != null;
    }

    public boolean isReservedFor(ObjectRef other) {
        return claim != null
                && claim.key().equals(other.key())
                && (claim.uid().isEmpty() || claim.uid().equals(other.uid()));
    }

    String displayName() {
        return displayName(ref.name());
    }

    public static String displayName(String name) {
        return "volume \"" + name + "\"";
    }
}
