package io.merapi.scheduler.facts.volumes;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimSpec;
import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.math.BigDecimal;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The fields that a claim's request and a volume's spec have in common. The size is null if it cannot be parsed. */
public record VolumeSpec(
        String storageClass,
        @Nullable BigDecimal size,
        Set<String> accessModes,
        String volumeMode,
        String attributesClass) {
    private static final String CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";

    static VolumeSpec of(PersistentVolumeClaim claim) {
        PersistentVolumeClaimSpec spec = requireNonNullElse(claim.getSpec(), new PersistentVolumeClaimSpec());
        return new VolumeSpec(
                storageClass(claim.getMetadata(), spec.getStorageClassName()),
                spec.getResources() == null
                        ? null
                        : size(WireValues.mapOrEmpty(spec.getResources().getRequests())
                                .get("storage")),
                Set.copyOf(WireValues.listOrEmpty(spec.getAccessModes())),
                WireValues.textOr(spec.getVolumeMode(), "Filesystem"),
                WireValues.textOr(spec.getVolumeAttributesClassName(), ""));
    }

    static VolumeSpec of(ObjectMeta metadata, PersistentVolumeSpec spec) {
        return new VolumeSpec(
                storageClass(metadata, spec.getStorageClassName()),
                size(WireValues.mapOrEmpty(spec.getCapacity()).get("storage")),
                Set.copyOf(WireValues.listOrEmpty(spec.getAccessModes())),
                WireValues.textOr(spec.getVolumeMode(), "Filesystem"),
                WireValues.textOr(spec.getVolumeAttributesClassName(), ""));
    }

    private static String storageClass(ObjectMeta metadata, @Nullable String field) {
        return WireValues.mapOrEmpty(metadata.getAnnotations())
                .getOrDefault(CLASS_ANNOTATION, WireValues.textOr(field, ""));
    }

    static @Nullable BigDecimal size(@Nullable Quantity quantity) {
        try {
            return quantity == null ? null : Quantities.parse(quantity);
        } catch (IllegalArgumentException unreadable) {
            return null;
        }
    }

    public boolean fitsIn(@Nullable BigDecimal capacity) {
        return size != null && capacity != null && size.compareTo(capacity) <= 0;
    }

    /** Does not compare access modes, because they are ignored for a volume that is reserved for the claim. */
    boolean isMetBy(VolumeSpec offer) {
        return fitsIn(offer.size)
                && storageClass.equals(offer.storageClass)
                && volumeMode.equals(offer.volumeMode)
                && attributesClass.equals(offer.attributesClass);
    }

    public boolean allowsManyNodes() {
        return accessModes.contains("ReadWriteMany") || accessModes.contains("ReadOnlyMany");
    }

    public boolean isReadWriteOncePod() {
        return accessModes.contains("ReadWriteOncePod");
    }
}
