package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.Volume;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialVolume;
import org.jspecify.annotations.Nullable;

/**
 * Identifies a volume by its CSI driver and volume handle.
 *
 * @param plugin the in-tree plugin that the volume is written for, or null if it is a plain CSI volume
 */
public record CsiVolumeId(
        String driver, String id, @Nullable InTreeVolumePlugin plugin) {
    static @Nullable CsiVolumeId of(PersistentVolumeSpec volume) {
        if (volume.getCsi() != null) {
            return new CsiVolumeId(
                    WireValues.textOr(volume.getCsi().getDriver(), ""),
                    WireValues.textOr(volume.getCsi().getVolumeHandle(), ""),
                    null);
        }
        var inline = new Volume();
        inline.setAwsElasticBlockStore(volume.getAwsElasticBlockStore());
        inline.setGcePersistentDisk(volume.getGcePersistentDisk());
        inline.setAzureDisk(volume.getAzureDisk());
        inline.setPortworxVolume(volume.getPortworxVolume());
        PartialVolume disk = volume.getCinder() == null
                ? PartialVolume.of(inline)
                : new PartialVolume.CinderVolume(
                        WireValues.textOr(volume.getCinder().getVolumeID(), ""));
        return disk == null ? null : of(disk);
    }

    static @Nullable CsiVolumeId of(PartialVolume volume) {
        return switch (volume) {
            // The ID is written either bare or as aws://zone/id.
            case PartialVolume.AwsEbsVolume(String id) ->
                InTreeVolumePlugin.AWS.csiVolumeId(id.substring(id.lastIndexOf('/') + 1));
            case PartialVolume.GcePersistentDisk disk -> InTreeVolumePlugin.GCE.csiVolumeId(disk.pdName());
            case PartialVolume.AzureDisk disk -> InTreeVolumePlugin.AZURE.csiVolumeId(disk.diskUri());
            case PartialVolume.CinderVolume disk -> InTreeVolumePlugin.CINDER.csiVolumeId(disk.volumeId());
            case PartialVolume.PortworxVolume disk -> InTreeVolumePlugin.PORTWORX.csiVolumeId(disk.volumeId());
            default -> null;
        };
    }

    /** An ID for the volume that a claim has yet to get, so that it counts toward attach limits. */
    public static CsiVolumeId placeholder(String provisioner, ObjectRef claim) {
        String id = "\0" + claim.key();
        InTreeVolumePlugin plugin = InTreeVolumePlugin.named(provisioner);
        return plugin == null ? new CsiVolumeId(provisioner, id, null) : plugin.csiVolumeId(id);
    }
}
