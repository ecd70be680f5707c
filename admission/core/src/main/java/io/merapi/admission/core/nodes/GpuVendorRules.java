package io.merapi.admission.core.nodes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.job.JobSizeLimits;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.batch.FrameworkGpuDefaults;
import io.merapi.api.batch.JobSpec;
import io.merapi.api.gpu.GpuPodTemplate;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuVendorRule;
import io.merapi.api.gpu.ResolvedGpuKind;
import io.merapi.api.resources.PodResources;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;

/** Denies a job whose tasks must have GPUs of one vendor, if no vendor suits them all. */
final class GpuVendorRules {
    private GpuVendorRules() {}

    /** For a job whose GPU requests are each valid. */
    static void check(JsonNode job, JobSpec spec, List<ResolvedGpuKind> kinds, ValidationResult result) {
        if (!FrameworkGpuDefaults.keepsToOneVendor(
                spec, key -> FieldPath.ANNOTATIONS.key(key).valueIn(job).textValue())) {
            return;
        }
        GpuVendorRule rule = rule(spec, kinds, GpuVendorRules::meets);
        if (rule.possible().isEmpty() || !rule.suitableVendors().isEmpty()) {
            return;
        }
        // A GpuKind whose memory is unknown may turn out to have enough once a node of that kind joins.
        GpuVendorRule atBest = rule(
                spec, kinds, (request, kind) -> meets(request, kind) || (request.mayUse(kind) && kind.memory() == 0));
        if (atBest.suitableVendors().isEmpty()) {
            result.deny(JobSizeLimits.TASKS, rule.explainNoVendor());
        } else {
            result.warn(JobSizeLimits.TASKS, "the job will wait: " + rule.explainNoVendor());
        }
    }

    /** The kinds of each vendor that suits all the job's tasks. */
    static List<List<ResolvedGpuKind>> kindsByVendor(JobSpec spec, List<ResolvedGpuKind> kinds) {
        return rule(spec, kinds, GpuVendorRules::meets).suitableVendors().stream()
                .map(vendor -> kinds.stream()
                        .filter(kind -> kind.spec().vendor().equals(vendor))
                        .toList())
                .toList();
    }

    private static boolean meets(GpuRequest request, ResolvedGpuKind kind) {
        return !request.eligibleKinds(List.of(kind)).isEmpty();
    }

    private static GpuVendorRule rule(
            JobSpec spec, List<ResolvedGpuKind> kinds, BiPredicate<GpuRequest, ResolvedGpuKind> suits) {
        Map<String, Set<String>> possible = new LinkedHashMap<>();
        Map<String, Set<String>> named = new LinkedHashMap<>();
        for (int position = 0; position < spec.tasks().size(); position++) {
            String name = spec.taskName(position);
            ObjectNode template = spec.tasks().get(position).template();
            if (template == null || spec.tasks().get(position).replicas() <= 0) {
                continue;
            }
            GpuPodTemplate.of(template)
                    .ifPresentOrElse(
                            gpu -> possible.put(
                                    name,
                                    GpuVendorRule.vendorsOf(kinds.stream()
                                            .filter(kind -> suits.test(gpu.request(), kind))
                                            .toList())),
                            () -> named.put(name, vendorsNamed(template, kinds)));
        }
        return new GpuVendorRule(possible, named);
    }

    private static Set<String> vendorsNamed(JsonNode template, List<ResolvedGpuKind> kinds) {
        try {
            return GpuVendorRule.vendorsNamed(
                    PodResources.requests(TemplateDecoder.podSpecOf(template)),
                    template.at("/metadata/labels").path(Keys.GPU_KIND).asText(""),
                    kinds);
        } catch (IllegalArgumentException | UnsupportedOperationException malformed) {
            // The rules for pod templates report it.
            return Set.of();
        }
    }
}
