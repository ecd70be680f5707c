package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.gpu.GpuPodTemplate;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Says which pod templates the API server has to judge, and turns its verdicts into findings about the job. */
public final class PodTemplateRules {
    private PodTemplateRules() {}

    /** Each different template once. An update needs none, because templates cannot change. */
    public static Set<ObjectNode> templatesToDryRun(AdmissionRequest request) {
        var templates = new LinkedHashSet<ObjectNode>();
        for (JsonNode task : tasks(request)) {
            if (task.path("template") instanceof ObjectNode template
                    && PodTemplateQuantityRules.areValid(FieldPath.ROOT, template, new ValidationResult())) {
                templates.add(asSentInDryRun(template));
            }
        }
        return templates;
    }

    /** No pod is made with the request for a GPU of any kind, and the image may be left to the kind. */
    private static ObjectNode asSentInDryRun(ObjectNode template) {
        try {
            return GpuPodTemplate.of(template).map(GpuPodTemplate::withoutGpu).orElse(template);
        } catch (IllegalArgumentException reportedElsewhere) {
            return template;
        }
    }

    private static List<JsonNode> tasks(AdmissionRequest request) {
        return request.isUpdate() || !JobSizeLimits.isWithinLimits(request, new ValidationResult())
                ? List.of()
                : JobSizeLimits.TASKS.valueIn(request.object()).valueStream().toList();
    }

    /** A template that has no verdict was not judged in time. */
    public static void report(
            AdmissionRequest request, Map<ObjectNode, PodTemplateDryRunResult> dryRuns, ValidationResult result) {
        List<JsonNode> tasks = tasks(request);
        for (int i = 0; i < tasks.size(); i++) {
            FieldPath task = JobSizeLimits.TASKS.at(i);
            if (!(tasks.get(i).path("template") instanceof ObjectNode template)) {
                result.deny(task.at("template"), "is required");
                continue;
            }
            if (!PodTemplateQuantityRules.areValid(task.at("template"), template, result)) {
                continue;
            }
            PodTemplateDryRunResult dryRun =
                    dryRuns.getOrDefault(asSentInDryRun(template), PodTemplateDryRunResult.unchecked("time ran out"));
            dryRun.unknownFields().forEach(fieldError -> report(task, fieldError, request.strict(), result));
            dryRun.errors().forEach(fieldError -> report(task, fieldError, !fieldError.isClusterPolicy(), result));
            if (dryRun.failure() != null) {
                result.warn(task.at("template"), "not checked: " + dryRun.failure());
            }
        }
    }

    private static void report(
            FieldPath task, PodTemplateDryRunResult.FieldError fieldError, boolean fatal, ValidationResult result) {
        FieldPath fieldPath = task.at(fieldError.path());
        if (fatal) {
            result.deny(fieldPath, fieldError.message());
        } else {
            result.warn(fieldPath, fieldError.message());
        }
    }
}
