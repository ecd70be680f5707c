package io.merapi.scheduler.facts.volumes;

import io.merapi.api.WireValues;
import io.merapi.api.labels.Requirement;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The volume plugins that were once part of Kubernetes, and whose disks a CSI driver now attaches. */
public enum InTreeVolumePlugin {
    AWS("kubernetes.io/aws-ebs", "ebs.csi.aws.com", "topology.ebs.csi.aws.com/zone"),
    GCE("kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "topology.gke.io/zone"),
    CINDER("kubernetes.io/cinder", "cinder.csi.openstack.org", "topology.cinder.csi.openstack.org/zone"),
    AZURE("kubernetes.io/azure-disk", "disk.csi.azure.com", null),
    PORTWORX("kubernetes.io/portworx-volume", "pxd.portworx.com", null);

    private final String plugin;
    private final String driver;
    private final @Nullable String driverZone;

    InTreeVolumePlugin(String plugin, String driver, @Nullable String driverZone) {
        this.plugin = plugin;
        this.driver = driver;
        this.driverZone = driverZone;
    }

    static @Nullable InTreeVolumePlugin named(String plugin) {
        for (InTreeVolumePlugin known : values()) {
            if (known.plugin.equals(plugin)) {
                return known;
            }
        }
        return null;
    }

    CsiVolumeId csiVolumeId(@Nullable String id) {
        return new CsiVolumeId(driver, WireValues.textOr(id, ""), this);
    }

    /**
     * The volume's node affinity on a node where the plugin is migrated. The CSI driver labels zones with its own key.
     */
    public VolumeNodeSelector migratedAffinity(VolumeNodeSelector affinity, Map<String, String> volumeLabels) {
        if (driverZone == null) {
            return affinity;
        }
        boolean beta = !affinity.usesKey(VolumeZones.ZONE)
                && (affinity.usesKey(VolumeZones.BETA_ZONE)
                        || (!volumeLabels.containsKey(VolumeZones.ZONE)
                                && volumeLabels.containsKey(VolumeZones.BETA_ZONE)));
        String zone = beta ? VolumeZones.BETA_ZONE : VolumeZones.ZONE;
        VolumeNodeSelector regional =
                beta ? affinity.withKeyRenamed(VolumeZones.BETA_REGION, VolumeZones.REGION) : affinity;
        if (affinity.usesKey(zone)) {
            return regional.withKeyRenamed(zone, driverZone);
        }
        List<String> labelled = VolumeZones.splitLabel(volumeLabels.getOrDefault(zone, "")).stream()
                .filter(name -> !name.isEmpty())
                .toList();
        return labelled.isEmpty() ? regional : regional.and(new Requirement(driverZone, "In", labelled));
    }
}
