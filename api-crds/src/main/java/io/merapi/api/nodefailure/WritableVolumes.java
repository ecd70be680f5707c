package io.merapi.api.nodefailure;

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

/**
 * Finds the volumes through which a pod can change data that outlives it. When in doubt a volume counts: a hostPath is often a network
 * file system that the node has mounted, and a kind that is not known here may be anything.
 */
public final class WritableVolumes {
    private final Set<String> mountedReadOnly = new HashSet<>();
    private final Set<String> mountedWritable = new HashSet<>();

    private WritableVolumes(PodSpec pod) {
        pod.getContainers().forEach(each -> recordMounts(each.getVolumeMounts(), each.getVolumeDevices()));
        pod.getInitContainers().forEach(each -> recordMounts(each.getVolumeMounts(), each.getVolumeDevices()));
        pod.getEphemeralContainers().forEach(each -> recordMounts(each.getVolumeMounts(), each.getVolumeDevices()));
    }

    /** The name of the first such volume. */
    public static Optional<String> first(PodSpec pod) {
        List<Volume> persistent =
                pod.getVolumes().stream().filter(volume -> !endsWithPod(volume)).toList();
        if (persistent.isEmpty()) {
            return Optional.empty();
        }
        var uses = new WritableVolumes(pod);
        return persistent.stream()
                .filter(volume -> !uses.isOnlyMountedReadOnly(volume) && !hasReadOnlySource(volume))
                .map(Volume::getName)
                .findFirst();
    }

    private void recordMounts(List<VolumeMount> mounts, List<VolumeDevice> devices) {
        for (VolumeMount mount : mounts) {
            (Boolean.TRUE.equals(mount.getReadOnly()) ? mountedReadOnly : mountedWritable).add(mount.getName());
        }
        devices.forEach(device -> mountedWritable.add(device.getName()));
    }

    /** A volume with no mount at all says nothing of how it is used, and the node still attaches it for writing. */
    private boolean isOnlyMountedReadOnly(Volume volume) {
        return mountedReadOnly.contains(volume.getName()) && !mountedWritable.contains(volume.getName());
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

    /** Every kind that can be read-only has a field of this name. */
    private static boolean hasReadOnlySource(Volume volume) {
        return volume.getAdditionalProperties().isEmpty()
                && Json.MAPPER
                        .<JsonNode>valueToTree(volume)
                        .valueStream()
                        .anyMatch(source -> source.path("readOnly").booleanValue());
    }
}
