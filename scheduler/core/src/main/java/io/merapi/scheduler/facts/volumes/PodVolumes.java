package io.merapi.scheduler.facts.volumes;

import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialVolume;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The volumes of a pod that affect which nodes it can use.
 *
 * @param disks the inline volumes that can conflict with those of another pod on the node
 * @param csiVolumes the inline volumes that a CSI driver attaches
 */
public record PodVolumes(List<ClaimReference> claims, List<InlineDisk> disks, List<CsiVolumeId> csiVolumes) {
    public static final PodVolumes NONE = new PodVolumes(List.of(), List.of(), List.of());

    /**
     * A pod's reference to a PersistentVolumeClaim. {@code owner} is the pod's UID for a generic ephemeral volume, and
     * otherwise null.
     */
    public record ClaimReference(
            String key, String name, @Nullable String owner) {
        public boolean isEphemeral() {
            return owner != null;
        }
    }

    public static PodVolumes of(PartialPod pod) {
        List<PartialVolume> volumes = pod.spec().schedulingVolumes();
        return volumes.isEmpty() ? NONE : of(pod.ref(), volumes);
    }

    private static PodVolumes of(ObjectRef pod, List<PartialVolume> volumes) {
        var claims = new LinkedHashMap<String, ClaimReference>();
        for (PartialVolume volume : volumes) {
            if (volume instanceof PartialVolume.EphemeralVolume ephemeral) {
                String name = pod.name() + "-" + ephemeral.volumeName();
                claims.put(name, claimReference(pod, name, pod.uid()));
            } else if (volume instanceof PartialVolume.PvcVolume(String name)) {

                claims.putIfAbsent(name, claimReference(pod, name, null));
            }
        }
        return new PodVolumes(
                List.copyOf(claims.values()),
                volumes.stream()
                        .map(InlineDisk::of)
                        .filter(Objects::nonNull)
                        .distinct()
                        .toList(),
                volumes.stream()
                        .map(CsiVolumeId::of)
                        .filter(Objects::nonNull)
                        .distinct()
                        .toList());
    }

    private static ClaimReference claimReference(ObjectRef pod, String name, @Nullable String owner) {
        return new ClaimReference(new ObjectRef(pod.namespace(), name, "").key(), name, owner);
    }
}
