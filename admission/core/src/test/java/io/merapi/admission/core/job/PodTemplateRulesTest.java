package io.merapi.admission.core.job;

import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodTemplateRulesTest {
    private static final ObjectNode JOB = job("tasks: [{template: {spec: {}}}, {template: {spec: {}}}]");
    private static final String UNREADABLE = "PodTemplate in version \"v1\" cannot be handled as a PodTemplate: ";

    private static ValidationResult report(AdmissionRequest request, PodTemplateDryRunResult dryRun) {
        var result = new ValidationResult();
        PodTemplateRules.report(request, Map.of(yaml("spec: {}"), dryRun), result);
        return result;
    }

    private static PodTemplateDryRunResult failure(int status, String message) {
        return PodTemplateDryRunResult.parseResponse(status, Json.text(Map.of("message", message)));
    }

    private static PodTemplateDryRunResult invalid(String field, String message) {
        return PodTemplateDryRunResult.parseResponse(
                422,
                Json.text(Map.of(
                        "message",
                        "PodTemplate \"merapi-template-check\" is invalid",
                        "details",
                        Map.of("causes", List.of(Map.of("field", field, "message", message))))));
    }

    @Test
    void equalTemplatesAreValidatedOnce() {
        assertThat(PodTemplateRules.templatesToDryRun(creating(JOB))).containsExactly(yaml("spec: {}"));
    }

    @Test
    void nothingIsValidatedOnUpdateOrBeyondTheLimits() {
        assertThat(PodTemplateRules.templatesToDryRun(updating(JOB, JOB))).isEmpty();
        assertThat(PodTemplateRules.templatesToDryRun(creating(with(JOB, "/spec/tasks/0/replicas", "100001"))))
                .isEmpty();
    }

    @Test
    void anErrorIsReportedForEachTaskThatHasIt() {
        assertThat(report(creating(JOB), invalid("template.labels", "Invalid value"))
                        .errors())
                .containsExactly(
                        "spec.tasks[0].template.metadata.labels: Invalid value",
                        "spec.tasks[1].template.metadata.labels: Invalid value");
    }

    @Test
    void onlyShortAndFinalResultsAreCached() {
        assertThat(invalid("template.spec", "Required value").isCacheable()).isTrue();
        assertThat(invalid("template.spec", "x".repeat(5_000)).isCacheable()).isFalse();
        assertThat(failure(500, "etcd is down").isCacheable()).isFalse();
    }

    @Test
    void aTaskNeedsATemplate() {
        assertOnly(
                report(creating(job("tasks: [{}]")), failure(201, "")).errors(), "spec.tasks[0].template: is required");
    }

    @Test
    void aBanOnPrivilegedContainersIsOnlyAWarning() {
        ValidationResult result = report(
                creating(JOB),
                invalid(
                        "template.spec.containers[0].securityContext.privileged",
                        "Forbidden: disallowed by cluster policy"));

        assertThat(result.errors()).isEmpty();
        assertThat(result.warnings()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({
        "0, no answer",
        "403, exceeded quota",
        "429, too many requests",
        "500, etcd is down",
        "400, admission webhook denied the request",
        "422, podtemplates is forbidden: ValidatingAdmissionPolicy denied request"
    })
    void anyOtherFailureIsOneWarning(int status, String message) {
        ValidationResult result = report(creating(JOB), failure(status, message));

        assertThat(result.errors()).isEmpty();
        assertThat(result.warnings()).containsExactly("spec.tasks[0].template and 1 more: not checked: " + message);
    }

    @Test
    void aTemplateWhoseDryRunTimedOutIsAWarning() {
        var result = new ValidationResult();
        PodTemplateRules.report(creating(JOB), Map.of(), result);

        assertThat(result.errors()).isEmpty();
        assertOnly(result.warnings(), "spec.tasks[0].template and 1 more: not checked: time ran out");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            template.spec.containers[1].resources.limit | unknown field; did you mean "limits"?
            template.metadata.Labels                    | unknown field; did you mean "labels"?
            template.spec.resourceClaims                | unknown field in this version of Kubernetes
            template.spec.example.com/flavour           | unknown field
            """)
    void anUnknownFieldComesWithTheNearestKnownOne(String path, String message) {
        assertThat(failure(400, UNREADABLE + "strict decoding error: unknown field \"" + path + "\"")
                        .unknownFields())
                .containsExactly(new PodTemplateDryRunResult.FieldError(path, message));
    }

    @Test
    void anUnknownFieldIsAWarningToALenientClient() {
        PodTemplateDryRunResult dryRun = failure(
                        400, UNREADABLE + "strict decoding error: unknown field \"template.zzz\"")
                .withLenientResult(failure(201, ""));

        ValidationResult result = report(
                new AdmissionRequest("uid", Operation.CREATE, "ns", JOB, Json.object(), Json.object(), false), dryRun);

        assertThat(result.errors()).isEmpty();
        assertOnly(result.warnings(), "spec.tasks[0].template.zzz and 1 more: unknown field");
        assertThat(report(creating(JOB), dryRun).errors()).hasSize(2);
    }
}
