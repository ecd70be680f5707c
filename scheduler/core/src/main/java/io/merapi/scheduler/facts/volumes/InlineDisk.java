package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.Volume;
import io.merapi.api.WireValues;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A disk named in a pod, which two pods on one node can have only if both may share it.
 *
 * @param servers disks of one name are the same only if they have one of these in common, or neither has any
 */
public record InlineDisk(String kind, String name, List<String> servers, boolean shareable) {
    static @Nullable InlineDisk of(Volume volume) {
        if (volume.getGcePersistentDisk() != null) {
            var disk = volume.getGcePersistentDisk();
            return new InlineDisk(
                    "GCE disk",
                    WireValues.textOr(disk.getPdName(), ""),
                    List.of(),
                    Boolean.TRUE.equals(disk.getReadOnly()));
        }
        if (volume.getAwsElasticBlockStore() != null) {
            return new InlineDisk(
                    "EBS volume",
                    WireValues.textOr(volume.getAwsElasticBlockStore().getVolumeID(), ""),
                    List.of(),
                    false);
        }
        if (volume.getIscsi() != null) {
            var disk = volume.getIscsi();
            return new InlineDisk(
                    "iSCSI target",
                    WireValues.textOr(disk.getIqn(), ""),
                    List.of(),
                    Boolean.TRUE.equals(disk.getReadOnly()));
        }
        if (volume.getRbd() != null) {
            var disk = volume.getRbd();
            return new InlineDisk(
                    "RBD image",
                    WireValues.textOr(disk.getPool(), "rbd") + "/" + WireValues.textOr(disk.getImage(), ""),
                    WireValues.listOrEmpty(disk.getMonitors()),
                    Boolean.TRUE.equals(disk.getReadOnly()));
        }
        return null;
    }

    public boolean conflictsWith(InlineDisk other) {
        return kind.equals(other.kind)
                && name.equals(other.name)
                && !(shareable && other.shareable)
                && (servers.isEmpty() || !Collections.disjoint(servers, other.servers));
    }

    public String displayName() {
        return kind + " " + WireValues.quote(name);
    }
}
