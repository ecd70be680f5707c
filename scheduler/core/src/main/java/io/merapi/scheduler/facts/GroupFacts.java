package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.placement.Architectures;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.TaskShapes;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A PodGroup: its terms, which decisions depend on, and its status as last seen. */
public record GroupFacts(ObjectRef ref, Instant created, Terms terms, GroupReport report) implements Change {
    private static final String REQUESTS = "requests.";
    private static final Set<String> OF_VOLUMES = Set.of("storage", "requests.storage", "persistentvolumeclaims");

    /**
     * What the group asks for.
     *
     * @param quotaUse minResources with all of its keys, as a ResourceQuota counts them
     * @param tasks the pods that the job controller will create, if it made this group
     * @param fault why the group cannot be understood
     */
    public record Terms(
            String queue,
            String priorityClass,
            int minMember,
            Map<String, Integer> minTaskMember,
            Map<String, Long> minResources,
            Map<String, Long> quotaUse,
            List<PlannedTask> tasks,
            Arrangement arrangement,
            Conduct conduct,
            Architectures architectures,
            boolean mixesGpuKinds,
            @Nullable String fault) {
        /** Those of the group and of its tasks. */
        public Stream<String> priorityClasses() {
            return Stream.concat(Stream.of(priorityClass), tasks.stream().map(PlannedTask::priorityClass));
        }
    }

    /** A priority that is given outranks the class. */
    public record PlannedTask(
            String role,
            int replicas,
            String priorityClass,
            @Nullable Integer priority,
            PodNeeds needs,
            QuotaTraits quota,
            List<String> images,
            @Nullable GpuRequest gpu) {}

    public static GroupFacts of(PodGroup group) {
        ObjectMeta metadata = group.getMetadata();
        PodGroupSpec spec = requireNonNullElse(
                group.getSpec(), new PodGroupSpec(0, Map.of(), Map.of(), null, null, null, List.of(), Map.of()));
        Map<String, Long> quotaUse = Map.of();
        String fault = null;
        try {
            quotaUse = Measures.saturated(spec.minResources());
        } catch (IllegalArgumentException e) {
            fault = "spec.minResources: " + e.getMessage();
        }
        var terms = new Terms(
                spec.queueOrDefault(),
                Wire.text(spec.priorityClassName(), ""),
                spec.minMember(),
                spec.minTaskMember(),
                requests(quotaUse),
                quotaUse,
                tasks(metadata),
                Arrangement.of(metadata, spec),
                Conduct.of(metadata),
                Architectures.of(Wire.map(metadata.getAnnotations())::get),
                "true".equals(Wire.map(metadata.getAnnotations()).get(Keys.MIX_GPU_KINDS)),
                fault);
        return new GroupFacts(
                ObjectRef.of(metadata),
                Wire.instant(metadata.getCreationTimestamp()),
                terms,
                GroupReport.of(group.getStatus(), Wire.map(metadata.getAnnotations())));
    }

    /** minResources is written with ResourceQuota's keys, of which only requests take room. */
    private static Map<String, Long> requests(Map<String, Long> quotaKeys) {
        var requests = new HashMap<String, Long>();
        quotaKeys.forEach((key, amount) -> {
            if (!key.startsWith("limits.") && !key.startsWith("count/") && !isOfVolumes(key)) {
                requests.merge(key.startsWith(REQUESTS) ? key.substring(REQUESTS.length()) : key, amount, Math::max);
            }
        });
        return Map.copyOf(requests);
    }

    private static boolean isOfVolumes(String key) {
        return OF_VOLUMES.contains(key) || key.contains(".storageclass.storage.k8s.io/");
    }

    private static List<PlannedTask> tasks(ObjectMeta metadata) {
        return TaskShapes.fromAnnotation(Wire.map(metadata.getAnnotations()).get(Keys.TASK_SHAPES)).stream()
                .flatMap(summary -> summary.tasks().stream())
                .filter(task -> task.replicas() > 0
                        && (task.gpu() == null || task.gpu().count() > 0)
                        && !task.alternatives().isEmpty())
                .map(task -> new PlannedTask(
                        task.name(),
                        task.replicas(),
                        Wire.text(task.priorityClassName(), ""),
                        task.priority(),
                        PodNeeds.of(task.alternatives().getFirst()).ofKind(Wire.text(task.gpuKind(), "")),
                        QuotaTraits.of(task.alternatives().getFirst()),
                        task.images(),
                        task.gpu()))
                .toList();
    }
}
