package io.merapi.admission.core.jobflow;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.job.JobOwnerValidationResult;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.SpecReader;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.DependencyGraphRules;
import io.merapi.api.Json;
import io.merapi.api.Names;
import io.merapi.api.flow.FlowStep;
import io.merapi.api.flow.JobFlowSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Validates a JobFlow or a JobTemplate. */
public final class JobFlowRules {
    private static final FieldPath STEPS = FieldPath.SPEC.at("flows");
    private static final int MAX_STEPS = 1_000;

    private JobFlowRules() {}

    public static JobOwnerValidationResult checkTemplate(AdmissionRequest request) {
        // A job is named FLOW-TEMPLATE, so this is the shortest name that it could have.
        String job = "f-" + request.name();
        return new JobOwnerValidationResult(
                new ValidationResult(),
                request.changes(FieldPath.SPEC)
                        ? List.of(JobOwnerValidationResult.ChildJob.of(
                                job, Json.object(), FieldPath.SPEC.valueIn(request.object()), line -> line))
                        : List.of());
    }

    /**
     * {@code templates} has the specs of the namespace's JobTemplates by name, and is empty if they could not be
     * listed.
     */
    public static JobOwnerValidationResult check(AdmissionRequest request, Optional<Map<String, JsonNode>> templates) {
        var result = new ValidationResult();
        var jobs = new ArrayList<JobOwnerValidationResult.ChildJob>();
        List<FlowStep> steps = !request.changes(STEPS)
                ? List.of()
                : SpecReader.read(request.object(), JobFlowSpec.class, result)
                        .map(JobFlowSpec::flows)
                        .orElse(List.of());
        if (steps.size() > MAX_STEPS) {
            result.deny(STEPS, steps.size() + " steps are more than the limit of " + MAX_STEPS);
            return new JobOwnerValidationResult(result, jobs);
        }
        checkOrder(steps, result);
        // A duplicate step is already denied. Validating it again would only cost another copy of its template.
        var validatedSteps = new HashSet<String>();
        for (int i = 0; i < steps.size(); i++) {
            FlowStep step = steps.get(i);
            FieldPath field = STEPS.at(i);
            JsonNode template =
                    templates.map(known -> known.get(step.nameOrEmpty())).orElse(null);
            if (step.dependsOn() != null && step.dependsOn().probe() != null) {
                result.warn(
                        field.at("dependsOn").at("probe"),
                        "is accepted, but not carried out; a step waits for its targets to complete");
            }
            if (template == null) {
                warnOfTemplate(field.at("name"), step.nameOrEmpty(), templates, result);
            } else if (validatedSteps.add(step.nameOrEmpty()) && request.changes(field)) {
                String job = step.jobName(request.name());
                jobs.add(JobOwnerValidationResult.ChildJob.of(
                                job,
                                Json.object(),
                                step.jobSpec(template),
                                line -> field + ", as job " + MessageText.quote(job) + ": " + line)
                        .withQueueChoiceOf(request.object()));
            }
        }
        return new JobOwnerValidationResult(result, jobs);
    }

    private static void checkOrder(List<FlowStep> steps, ValidationResult result) {
        var entries = new ArrayList<DependencyGraphRules.Vertex>();
        var firstUse = new HashMap<String, FieldPath>();
        for (int i = 0; i < steps.size(); i++) {
            String name = steps.get(i).nameOrEmpty();
            FieldPath field = STEPS.at(i);
            FieldPath first = firstUse.putIfAbsent(name, field);
            if (first != null) {
                result.deny(
                        field.at("name"),
                        MessageText.quote(name) + " is already the name of " + first + "; step names must differ");
            } else if (!Names.isSubdomain(name)) {
                result.deny(
                        field.at("name"),
                        MessageText.quote(name)
                                + " cannot be the name of a JobTemplate, which is lower-case letters, digits, '-' and '.'");
            }
            entries.add(new DependencyGraphRules.Vertex(
                    name, field.at("dependsOn").at("targets"), steps.get(i).targets()));
        }
        DependencyGraphRules.check("step", entries, result);
    }

    /** A missing template is only a warning, because a JobFlow may be applied before its JobTemplates. */
    private static void warnOfTemplate(
            FieldPath field, String name, Optional<Map<String, JsonNode>> templates, ValidationResult result) {
        result.warn(
                field,
                templates
                        .map(known -> "there is no JobTemplate " + MessageText.quote(name)
                                + " yet, so the step will wait for it" + Names.didYouMean(name, known.keySet()))
                        .orElse("not checked, as the JobTemplates could not be read"));
    }
}
