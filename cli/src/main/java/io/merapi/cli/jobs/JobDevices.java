package io.merapi.cli.jobs;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.resources.DeviceResources;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.status.UsageSnapshot;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The GPUs and DRA devices that jobs have on nodes, as the scheduler charges them to their queues. */
public final class JobDevices {
    private JobDevices() {}

    /**
     * By {@link JobSummary#id}, and then by resource: merapi.io/gpu, or deviceclass/CLASS. Amounts are in the scheduler's
     * units. A job that has none is left out.
     */
    static Map<String, Map<String, Long>> of(ClusterSnapshot cluster, UsageSnapshot usage) {
        Map<String, Map<String, Long>> byJob = new TreeMap<>();
        usage.groups()
                .forEach((key, used) -> cluster.find(PodGroup.class, key)
                        .ifPresent(group -> used.forEach((resource, amount) -> {
                            if (resource.equals(Keys.ANY_GPU) || DeviceResources.isCount(resource)) {
                                byJob.computeIfAbsent(JobSummary.idOf(group), _ -> new TreeMap<>())
                                        .put(resource, amount);
                            }
                        })));
        return byJob;
    }

    /** Such as "0.63 GPU", by {@link JobSummary#id}. */
    public static Map<String, String> descriptions(ClusterSnapshot cluster, UsageSnapshot usage) {
        Map<String, String> descriptions = new TreeMap<>();
        of(cluster, usage)
                .forEach((job, used) -> descriptions.put(
                        job, used.containsKey(Keys.ANY_GPU) ? gpus(used) + " GPU" : deviceClasses(used)));
        return descriptions;
    }

    /** Whether a pod or a vcjob has a ResourceClaim, or asks for a resource that a device plugin may offer. */
    public static boolean mayHaveAny(StoredObject podOrJob) {
        return podOrJob.spec().findValue("resourceClaims") != null
                || podOrJob.spec().findValues("limits").stream()
                        .flatMap(JsonNode::propertyStream)
                        .anyMatch(limit -> limit.getKey().contains("/"));
    }

    /** Such as 0.63, or "-". */
    static String gpus(Map<String, Long> used) {
        Long gpus = used.get(Keys.ANY_GPU);
        return gpus == null ? "-" : ResourceUtilization.rounded(Keys.ANY_GPU, gpus);
    }

    /** Such as gpu.example.com=2, or "-". */
    static String deviceClasses(Map<String, Long> used) {
        return WireValues.textOr(
                used.entrySet().stream()
                        .filter(entry -> DeviceResources.isCount(entry.getKey()))
                        .map(entry -> DeviceResources.classOf(entry.getKey()) + "="
                                + Quantities.format(entry.getKey(), entry.getValue()))
                        .collect(Collectors.joining(",")),
                "-");
    }
}
