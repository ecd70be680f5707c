package io.merapi.controller.core.job.plugins;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobVolume;
import java.util.HashMap;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/** Mounts the claims of a job's spec.volumes in its pods, and declares those that the controller must create. */
public final class JobVolumesPlugin implements ConfiguredJobPlugin {
    private static final int SUFFIX_LENGTH = 12;
    private static final int MAX_PREFIX = 63 - SUFFIX_LENGTH - 1;

    private final ObjectRef job;
    private final List<JobVolume> volumes;

    JobVolumesPlugin(ObjectRef job, List<JobVolume> volumes) {
        this.job = job;
        this.volumes = volumes;
    }

    /** A generated name is derived from the job's UID, so that a retry after a crash cannot create a second claim. */
    public static String claimName(ObjectRef job, List<JobVolume> volumes, int position) {
        return WireValues.textOr(volumes.get(position).volumeClaimName(), job.name() + "-pvc-" + suffix(job, position));
    }

    private static String suffix(ObjectRef job, int position) {
        String hex = UUID.nameUUIDFromBytes((job.uid() + "/" + position).getBytes(UTF_8))
                .toString();
        return hex.substring(hex.length() - SUFFIX_LENGTH);
    }

    @Override
    public void editPod(PodEditor pod) {
        // A volume's name must be a DNS label, while a job's name may be longer and have dots.
        String prefix = job.name()
                .substring(0, Math.min(job.name().length(), MAX_PREFIX))
                .replace('.', '-');
        var volumeOfClaim = new HashMap<String, String>();
        for (int position = 0; position < volumes.size(); position++) {
            String fresh = prefix + "-" + suffix(job, position);
            String volume = volumeOfClaim.computeIfAbsent(claimName(job, volumes, position), claim -> {
                pod.addVolume(fresh, "persistentVolumeClaim").put("claimName", claim);
                return fresh;
            });
            String path = WireValues.textOr(volumes.get(position).mountPath(), "");
            pod.containers().forEach(container -> container.mount(volume, path));
        }
    }

    @Override
    public List<DependentResource> dependents() {
        return IntStream.range(0, volumes.size())
                .filter(position -> volumes.get(position).volumeClaim() != null)
                .mapToObj(position -> DependentResource.withSpec(
                        DependentResource.Kind.CLAIM,
                        claimName(job, volumes, position),
                        Json.MAPPER.valueToTree(volumes.get(position).volumeClaim())))
                .toList();
    }
}
