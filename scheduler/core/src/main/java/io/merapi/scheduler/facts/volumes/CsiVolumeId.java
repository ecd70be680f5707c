package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.PersistentVolumeSpec;
import io.fabric8.kubernetes.api.model.Volume;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import org.jspecify.annotations.Nullable;

/**
 * One volume, as its CSI driver knows it.
 *
 * @param plugin the in-tree plugin that the driver stands in for, if the volume is written in that plugin's terms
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
        return volume.getCinder() == null
                ? of(inline)
                : InTreeVolumePlugin.CINDER.csiVolumeId(volume.getCinder().getVolumeID());
    }

    static @Nullable CsiVolumeId of(Volume volume) {
        if (volume.getAwsElasticBlockStore() != null) {
            // Written either bare or as aws://zone/id.
            String id = WireValues.textOr(volume.getAwsElasticBlockStore().getVolumeID(), "");
            return InTreeVolumePlugin.AWS.csiVolumeId(id.substring(id.lastIndexOf('/') + 1));
        }
        if (volume.getGcePersistentDisk() != null) {
            return InTreeVolumePlugin.GCE.csiVolumeId(
                    volume.getGcePersistentDisk().getPdName());
        }
        if (volume.getAzureDisk() != null) {
            return InTreeVolumePlugin.AZURE.csiVolumeId(volume.getAzureDisk().getDiskURI());
        }
        if (volume.getCinder() != null) {
            return InTreeVolumePlugin.CINDER.csiVolumeId(volume.getCinder().getVolumeID());
        }
        return volume.getPortworxVolume() == null
                ? null
                : InTreeVolumePlugin.PORTWORX.csiVolumeId(
                        volume.getPortworxVolume().getVolumeID());
    }

    /** Stands in for the volume that a claim will get. */
    public static CsiVolumeId placeholder(String provisioner, ObjectRef claim) {
        String id = "\0" + claim.key();
        InTreeVolumePlugin plugin = InTreeVolumePlugin.named(provisioner);
        return plugin == null ? new CsiVolumeId(provisioner, id, null) : plugin.csiVolumeId(id);
    }
}
