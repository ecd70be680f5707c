package io.merapi.api.pod;

import io.fabric8.kubernetes.api.model.Volume;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A pod's volume that limits which nodes the pod can run on: a PersistentVolumeClaim, or a disk that the pod names
 * inline.
 */
public sealed interface PartialVolume {
    record PvcVolume(String claimName) implements PartialVolume {}

    /** A generic ephemeral volume. Its claim is named after the pod and the volume. */
    record EphemeralVolume(String volumeName) implements PartialVolume {}

    record GcePersistentDisk(String pdName, boolean readOnly) implements PartialVolume {}

    record AwsEbsVolume(String volumeId) implements PartialVolume {}

    record IscsiVolume(String iqn, boolean readOnly) implements PartialVolume {}

    record RbdVolume(List<String> monitors, String pool, String image, boolean readOnly) implements PartialVolume {}

    record AzureDisk(String diskUri) implements PartialVolume {}

    record CinderVolume(String volumeId) implements PartialVolume {}

    record PortworxVolume(String volumeId) implements PartialVolume {}

    /** Returns null for any other type of volume. */
    static @Nullable PartialVolume of(Volume volume) {
        if (volume.getEphemeral() != null) {
            return new EphemeralVolume(NullToEmpty.string(volume.getName()));
        }
        if (volume.getPersistentVolumeClaim() != null) {
            return new PvcVolume(
                    NullToEmpty.string(volume.getPersistentVolumeClaim().getClaimName()));
        }
        if (volume.getAwsElasticBlockStore() != null) {
            return new AwsEbsVolume(
                    NullToEmpty.string(volume.getAwsElasticBlockStore().getVolumeID()));
        }
        if (volume.getGcePersistentDisk() != null) {
            var disk = volume.getGcePersistentDisk();
            return new GcePersistentDisk(NullToEmpty.string(disk.getPdName()), Boolean.TRUE.equals(disk.getReadOnly()));
        }
        if (volume.getIscsi() != null) {
            var disk = volume.getIscsi();
            return new IscsiVolume(NullToEmpty.string(disk.getIqn()), Boolean.TRUE.equals(disk.getReadOnly()));
        }
        if (volume.getRbd() != null) {
            var disk = volume.getRbd();
            return new RbdVolume(
                    NullToEmpty.list(disk.getMonitors()),
                    NullToEmpty.string(disk.getPool()),
                    NullToEmpty.string(disk.getImage()),
                    Boolean.TRUE.equals(disk.getReadOnly()));
        }
        if (volume.getAzureDisk() != null) {
            return new AzureDisk(NullToEmpty.string(volume.getAzureDisk().getDiskURI()));
        }
        if (volume.getCinder() != null) {
            return new CinderVolume(NullToEmpty.string(volume.getCinder().getVolumeID()));
        }
        return volume.getPortworxVolume() == null
                ? null
                : new PortworxVolume(
                        NullToEmpty.string(volume.getPortworxVolume().getVolumeID()));
    }
}
