package io.merapi.admission.core.job;

import static io.merapi.admission.core.Reviews.assertOnly;
import static io.merapi.admission.core.Reviews.creating;
import static io.merapi.admission.core.Reviews.job;
import static io.merapi.admission.core.Reviews.updating;
import static io.merapi.admission.core.Reviews.with;
import static io.merapi.admission.core.Reviews.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.Review;
import io.merapi.api.Json;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TemplateRulesTest {
    private static final ObjectNode JOB = job("tasks: [{template: {spec: {}}}, {template: {spec: {}}}]");
    private static final String UNREADABLE = "PodTemplate in version \"v1\" cannot be handled as a PodTemplate: ";

    private static Findings report(Review review, TemplateVerdict verdict) {
        var findings = new Findings();
        TemplateRules.report(review, Map.of(yaml("spec: {}"), verdict), findings);
        return findings;
    }

    private static TemplateVerdict failure(int status, String message) {
        return TemplateVerdict.read(status, Json.text(Map.of("message", message)));
    }

    private static TemplateVerdict invalid(String field, String message) {
        return TemplateVerdict.read(
                422,
                Json.text(Map.of(
                        "message",
                        "PodTemplate \"merapi-template-check\" is invalid",
                        "details",
                        Map.of("causes", List.of(Map.of("field", field, "message", message))))));
    }

    @Test
    void equalTemplatesAreJudgedOnce() {
        assertThat(TemplateRules.toJudge(creating(JOB))).containsExactly(yaml("spec: {}"));
    }

    @Test
    void nothingIsJudgedOnUpdateOrBeyondTheLimits() {
        assertThat(TemplateRules.toJudge(updating(JOB, JOB))).isEmpty();
        assertThat(TemplateRules.toJudge(creating(with(JOB, "/spec/tasks/0/replicas", "100001"))))
                .isEmpty();
    }

    @Test
    void aFaultIsReportedForEachTaskThatHasIt() {
        assertThat(report(creating(JOB), invalid("template.labels", "Invalid value"))
                        .faults())
                .containsExactly(
                        "spec.tasks[0].template.metadata.labels: Invalid value",
                        "spec.tasks[1].template.metadata.labels: Invalid value");
    }

    @Test
    void onlyShortAndFinalVerdictsAreKept() {
        assertThat(invalid("template.spec", "Required value").isWorthKeeping()).isTrue();
        assertThat(invalid("template.spec", "x".repeat(5_000)).isWorthKeeping()).isFalse();
        assertThat(failure(500, "etcd is down").isWorthKeeping()).isFalse();
    }

    @Test
    void aTaskNeedsATemplate() {
        assertOnly(
                report(creating(job("tasks: [{}]")), failure(201, "")).faults(), "spec.tasks[0].template: is required");
    }

    @Test
    void aBanOnPrivilegedContainersIsOnlyAWarning() {
        Findings findings = report(
                creating(JOB),
                invalid(
                        "template.spec.containers[0].securityContext.privileged",
                        "Forbidden: disallowed by cluster policy"));

        assertThat(findings.faults()).isEmpty();
        assertThat(findings.warnings()).hasSize(1);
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
        Findings findings = report(creating(JOB), failure(status, message));

        assertThat(findings.faults()).isEmpty();
        assertThat(findings.warnings()).containsExactly("spec.tasks[0].template and 1 more: not checked: " + message);
    }

    @Test
    void aTemplateWithoutAVerdictIsAWarning() {
        var findings = new Findings();
        TemplateRules.report(creating(JOB), Map.of(), findings);

        assertThat(findings.faults()).isEmpty();
        assertOnly(findings.warnings(), "spec.tasks[0].template and 1 more: not checked: time ran out");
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
                .containsExactly(new TemplateVerdict.Note(path, message));
    }

    @Test
    void anUnknownFieldIsAWarningToALenientClient() {
        TemplateVerdict verdict = failure(400, UNREADABLE + "strict decoding error: unknown field \"template.zzz\"")
                .then(failure(201, ""));

        Findings findings =
                report(new Review("uid", Operation.CREATE, "ns", JOB, Json.object(), Json.object(), false), verdict);

        assertThat(findings.faults()).isEmpty();
        assertOnly(findings.warnings(), "spec.tasks[0].template.zzz and 1 more: unknown field");
        assertThat(report(creating(JOB), verdict).faults()).hasSize(2);
    }
}
