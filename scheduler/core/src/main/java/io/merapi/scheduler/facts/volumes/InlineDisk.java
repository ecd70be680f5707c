package io.merapi.scheduler.facts.volumes;

import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialVolume;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A disk that a pod names directly in its spec. Two pods on one node can use the same disk only if both mount it as
 * shareable.
 *
 * @param servers the Ceph monitors of an RBD image. Two images with the same name are the same only if they have a
 * monitor in common, or have none.
 */
public record InlineDisk(String kind, String name, List<String> servers, boolean shareable) {
    static @Nullable InlineDisk of(PartialVolume volume) {
        return switch (volume) {
            case PartialVolume.GcePersistentDisk disk ->
                new InlineDisk("GCE disk", disk.pdName(), List.of(), disk.readOnly());
            case PartialVolume.AwsEbsVolume disk -> new InlineDisk("EBS volume", disk.volumeId(), List.of(), false);
            case PartialVolume.IscsiVolume disk ->
                new InlineDisk("iSCSI target", disk.iqn(), List.of(), disk.readOnly());
            case PartialVolume.RbdVolume disk ->
                new InlineDisk(
                        "RBD image",
                        WireValues.textOr(disk.pool(), "rbd") + "/" + disk.image(),
                        List.copyOf(disk.monitors()),
                        disk.readOnly());
            default -> null;
        };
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
