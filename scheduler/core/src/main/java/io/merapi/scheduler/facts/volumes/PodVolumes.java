package io.merapi.scheduler.facts.volumes;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Volume;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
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

    public static PodVolumes of(Pod pod) {
        List<Volume> volumes = pod.getSpec() == null ? null : pod.getSpec().getVolumes();
        if (volumes != null) {
            for (int i = 0; i < volumes.size(); i++) {
                if (affectsScheduling(volumes.get(i))) {
                    return of(ObjectRef.of(pod.getMetadata()), volumes);
                }
            }
        }
        return NONE;
    }

    private static boolean affectsScheduling(Volume volume) {
        return volume.getPersistentVolumeClaim() != null
                || volume.getEphemeral() != null
                || InlineDisk.of(volume) != null
                || CsiVolumeId.of(volume) != null;
    }

    private static PodVolumes of(ObjectRef pod, List<Volume> volumes) {
        var claims = new LinkedHashMap<String, ClaimReference>();
        for (Volume volume : volumes) {
            if (volume.getEphemeral() != null) {
                String name = pod.name() + "-" + volume.getName();
                claims.put(name, claimReference(pod, name, pod.uid()));
            } else if (volume.getPersistentVolumeClaim() != null) {
                String name =
                        WireValues.textOr(volume.getPersistentVolumeClaim().getClaimName(), "");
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
