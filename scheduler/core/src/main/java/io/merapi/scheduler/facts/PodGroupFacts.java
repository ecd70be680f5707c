package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PodResourceClaim;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Users;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuVendorRule;
import io.merapi.api.history.WorkloadEnd;
import io.merapi.api.placement.Architectures;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.api.vgpu.VgpuTemplate;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.facts.parsing.QuantityParser;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.podgroup.GangTopology;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the scheduler keeps of a PodGroup. Decisions depend on the spec. The status is kept so that it is written only
 * when it changes.
 *
 * @param created when it was created, or for the group of an edited vcjob, when the group that it replaces was
 * @param workloadEnd what its batch Job says of its own end or suspension, if anything
 */
public record PodGroupFacts(
        ObjectRef ref, Instant created, Spec spec, @Nullable WorkloadEnd workloadEnd, PodGroupStatusFacts status)
        implements Change {
    private static final String REQUESTS = "requests.";
    private static final Set<String> STORAGE_KEYS = Set.of("storage", "requests.storage", "persistentvolumeclaims");

    /**
     * The group's spec, with the annotations that belong to it.
     *
     * @param user its submitter, or {@code namespace/NAME}
     * @param revision the {@link Keys#SPEC_REVISION} of its vcjob, or empty
     * @param minResources only the requests of spec.minResources, by resource name
     * @param quotaUsage all of spec.minResources, by the keys of a ResourceQuota
     * @param tasks the pods that the job controller will create, if the group belongs to a vcjob
     * @param laterTasks the tasks that wait for others, if all must have GPUs of one vendor
     * @param parseError why the spec cannot be read, or null
     */
    public record Spec(
            String queue,
            String user,
            GangOwner owner,
            String revision,
            String priorityClass,
            int minMember,
            Map<String, Integer> minTaskMember,
            Map<String, Long> minResources,
            Map<String, Long> quotaUsage,
            List<TaskTemplate> tasks,
            List<TaskTemplate> laterTasks,
            GangTopology topology,
            TimingAndEvictionAnnotations timingAndEviction,
            Architectures architectures,
            boolean mixesGpuKinds,
            boolean mixesGpuVendors,
            CardRequest.Sharing cardSharing,
            @Nullable String parseError) {
        /** The priority classes of the group and of its tasks. */
        public Stream<String> priorityClasses() {
            return Stream.concat(Stream.of(priorityClass), tasks.stream().map(TaskTemplate::priorityClass));
        }
    }

    /**
     * One task of a vcjob, known before its pods exist. A {@code priority} that is set overrides {@code priorityClass}.
     */
    public record TaskTemplate(
            String role,
            int replicas,
            String priorityClass,
            @Nullable Integer priority,
            PodNodeRequirements requirements,
            PodQuotaAttributes quotaAttributes,
            List<String> images,
            @Nullable GpuRequest gpu,
            VgpuTemplate vgpu,
            List<PodResourceClaim> resourceClaims) {}

    public static PodGroupFacts of(PodGroup group) {
        ObjectMeta metadata = group.getMetadata();
        PodGroupSpec spec = requireNonNullElse(
                group.getSpec(), new PodGroupSpec(0, Map.of(), Map.of(), null, null, null, List.of(), Map.of()));
        Map<String, Long> quotaUsage = Map.of();
        String parseError = null;
        try {
            quotaUsage = QuantityParser.parseSaturating(spec.minResources());
        } catch (IllegalArgumentException e) {
            parseError = "spec.minResources: " + e.getMessage();
        }
        Map<String, String> annotations = WireValues.mapOrEmpty(metadata.getAnnotations());
        TaskShapes shapes = TaskShapes.fromAnnotation(annotations.get(Keys.TASK_SHAPES))
                .orElseGet(() -> new TaskShapes(List.of(), List.of()));
        var parsed = new Spec(
                spec.queueOrDefault(),
                Users.of(metadata).intern(),
                GangOwner.of(metadata),
                annotations.getOrDefault(Keys.SPEC_REVISION, ""),
                WireValues.textOr(spec.priorityClassName(), ""),
                spec.minMember(),
                spec.minTaskMember(),
                requests(quotaUsage),
                quotaUsage,
                templates(shapes.tasks()),
                templates(shapes.later()),
                GangTopology.of(metadata, spec),
                TimingAndEvictionAnnotations.of(metadata),
                Architectures.of(annotations::get),
                "true".equals(annotations.get(Keys.MIX_GPU_KINDS)),
                mixesGpuVendors(annotations),
                CardRequest.Sharing.of(annotations.get(Keys.SHARE_GPU_CARDS)),
                parseError);
        return new PodGroupFacts(
                ObjectRef.of(metadata),
                group.queuedAt(),
                parsed,
                Optional.ofNullable(annotations.get(Keys.WORKLOAD_END))
                        .flatMap(WorkloadEnd::parse)
                        .orElse(null),
                PodGroupStatusFacts.of(group.getStatus(), annotations));
    }

    public PodGroupFacts withStatus(PodGroupStatusFacts other) {
        return new PodGroupFacts(ref, created, spec, workloadEnd, other);
    }

    /** The job controller writes "false" where a vcjob keeps to one vendor. Any other group does so by default. */
    private static boolean mixesGpuVendors(Map<String, String> annotations) {
        return annotations.containsKey(Keys.TASK_SHAPES)
                ? !"false".equals(annotations.get(Keys.MIX_GPU_VENDORS))
                : GpuVendorRule.allowsMix(annotations::get);
    }

    /** minResources uses the keys of a ResourceQuota. Only the requests among them take capacity on a node. */
    private static Map<String, Long> requests(Map<String, Long> quotaKeys) {
        var requests = new HashMap<String, Long>();
        quotaKeys.forEach((key, amount) -> {
            if (!key.startsWith("limits.") && !key.startsWith("count/") && !isStorageKey(key)) {
                requests.merge(key.startsWith(REQUESTS) ? key.substring(REQUESTS.length()) : key, amount, Math::max);
            }
        });
        return Map.copyOf(requests);
    }

    private static boolean isStorageKey(String key) {
        return STORAGE_KEYS.contains(key) || key.contains(".storageclass.storage.k8s.io/");
    }

    private static List<TaskTemplate> templates(List<TaskShapes.TaskShape> tasks) {
        return tasks.stream()
                .filter(task -> task.replicas() > 0
                        && (task.gpu() == null || task.gpu().count() > 0)
                        && !task.alternatives().isEmpty())
                .map(task -> new TaskTemplate(
                        task.name(),
                        task.replicas(),
                        WireValues.textOr(task.priorityClassName(), ""),
                        task.priority(),
                        PodNodeRequirements.of(task.alternatives().getFirst())
                                .withGpuKind(WireValues.textOr(task.gpuKind(), "")),
                        PodQuotaAttributes.of(task.alternatives().getFirst()),
                        task.images(),
                        task.gpu(),
                        requireNonNullElse(task.alternatives().getFirst().vgpu(), VgpuTemplate.NONE),
                        task.alternatives().getFirst().resourceClaims()))
                .toList();
    }
}
