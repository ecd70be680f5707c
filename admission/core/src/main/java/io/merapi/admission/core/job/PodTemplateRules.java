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

/** Selects the pod templates that the API server must validate in a dry run, and reports its errors as the job's. */
public final class PodTemplateRules {
    private PodTemplateRules() {}

    /** Returns each distinct template once. An update has none: one that edits a template is also checked as a new job. */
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

    /**
     * Removes merapi.io/gpu, which no real pod requests, and fills in an image that the template leaves to the GpuKind.
     */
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

    /** A template that is missing from {@code dryRuns} timed out, and gets a warning. */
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
            FieldPath task, PodTemplateDryRunResult.FieldError fieldError, boolean isError, ValidationResult result) {
        FieldPath field = task.at(fieldError.path());
        if (isError) {
            result.deny(field, fieldError.message());
        } else {
            result.warn(field, fieldError.message());
        }
    }
}
