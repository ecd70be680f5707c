package io.merapi.api.pod;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Volume;
import io.fabric8.kubernetes.api.model.VolumeDevice;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.merapi.api.Json;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether a pod can change data that outlives it. Each component holds names of the pod's volumes.
 *
 * <p>When in doubt a volume counts as writable: a hostPath is often a network file system that the node has mounted,
 * and a type of volume that is not known here may be anything.
 *
 * @param writableSources the volumes whose data outlives the pod, and whose source is not marked read-only
 * @param mountedWritable the volumes that any container mounts for writing, or uses as a block device
 */
public record PodVolumeWrites(List<String> writableSources, Set<String> mountedReadOnly, Set<String> mountedWritable) {

    static PodVolumeWrites of(PodSpec pod) {
        var access = new PodVolumeWrites(
                NullToEmpty.list(
                        pod.getVolumes(),
                        volume -> endsWithPod(volume) || hasReadOnlySource(volume)
                                ? null
                                : NullToEmpty.string(volume.getName())),
                new HashSet<>(),
                new HashSet<>());
        NullToEmpty.list(pod.getContainers())
                .forEach(each -> access.addMounts(each.getVolumeMounts(), each.getVolumeDevices()));
        NullToEmpty.list(pod.getInitContainers())
                .forEach(each -> access.addMounts(each.getVolumeMounts(), each.getVolumeDevices()));
        NullToEmpty.list(pod.getEphemeralContainers())
                .forEach(each -> access.addMounts(each.getVolumeMounts(), each.getVolumeDevices()));
        return access;
    }

    /** A volume that no container mounts counts as writable, because the node still attaches it for writing. */
    public Optional<String> firstWritableVolume() {
        return writableSources.stream()
                .filter(volume -> mountedWritable.contains(volume) || !mountedReadOnly.contains(volume))
                .findFirst();
    }

    private void addMounts(@Nullable List<VolumeMount> mounts, @Nullable List<VolumeDevice> devices) {
        for (VolumeMount mount : NullToEmpty.list(mounts)) {
            (Boolean.TRUE.equals(mount.getReadOnly()) ? mountedReadOnly : mountedWritable)
                    .add(NullToEmpty.string(mount.getName()));
        }
        NullToEmpty.list(devices).forEach(device -> mountedWritable.add(NullToEmpty.string(device.getName())));
    }

    private static boolean endsWithPod(Volume volume) {
        return volume.getProjected() != null
                || volume.getEmptyDir() != null
                || volume.getConfigMap() != null
                || volume.getSecret() != null
                || volume.getDownwardAPI() != null
                || volume.getImage() != null
                || volume.getGitRepo() != null;
    }

    /** Every type of volume that can be read-only says so in a field named {@code readOnly}. */
    private static boolean hasReadOnlySource(Volume volume) {
        return volume.getAdditionalProperties().isEmpty()
                && Json.MAPPER
                        .<JsonNode>valueToTree(volume)
                        .valueStream()
                        .anyMatch(source -> source.path("readOnly").booleanValue());
    }
}
