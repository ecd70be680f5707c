package io.merapi.scheduler.facts.volumes;

import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialVolume;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The volumes of a pod that bear on where it may go.
 *
 * @param disks those named in the pod that another pod on the node could conflict with
 * @param csiVolumes those named in the pod that a CSI driver attaches
 */
public record PodVolumes(List<ClaimReference> claims, List<InlineDisk> disks, List<CsiVolumeId> csiVolumes) {
    public static final PodVolumes NONE = new PodVolumes(List.of(), List.of(), List.of());

    /** {@code owner} is the pod's UID if the claim is that of a generic ephemeral volume. */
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
