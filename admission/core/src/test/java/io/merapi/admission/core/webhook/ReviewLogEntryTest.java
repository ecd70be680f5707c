package io.merapi.admission.core.webhook;

import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.MalformedReviewException;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReviewLogEntryTest {
    private static final ObjectNode JOB = object("train", "");

    private static ReviewLogEntry entry(AdmissionRequest request, String... errors) {
        var result = new ValidationResult();
        Stream.of(errors).forEach(result::deny);
        return new ReviewLogEntry(Webhook.VALIDATE_JOB, request, result);
    }

    @Test
    void aCreationIsLoggedWithItsNamespaceAndName() {
        ReviewLogEntry entry = entry(creating(JOB));

        assertThat(entry.isRoutine()).isFalse();
        assertThat(entry.message()).isEqualTo("Allowed CREATE of Job ns/train at /jobs/validate");
    }

    @Test
    void anUpdateIsRoutineUnlessItIsDenied() {
        ReviewLogEntry denied = entry(updating(JOB, JOB), "a", "b", "c", "d", "e");

        assertThat(entry(updating(JOB, JOB)).isRoutine()).isTrue();
        assertThat(denied.isRoutine()).isFalse();
        assertThat(denied.message())
                .isEqualTo("Denied UPDATE of Job ns/train at /jobs/validate: a | b | c | and 2 more");
    }

    @Test
    void aDryRunIsRoutineEvenIfItIsDenied() throws MalformedReviewException {
        ObjectNode review = yaml("""
                apiVersion: admission.k8s.io/v1, kind: AdmissionReview,
                request: {uid: u, operation: CREATE, dryRun: true, namespace: ns, object: {metadata: {generateName: run-}}}""");

        ReviewLogEntry entry = entry(AdmissionRequest.parse(Json.bytes(review), "Job"), "why");

        assertThat(entry.isRoutine()).isTrue();
        assertThat(entry.message()).isEqualTo("Denied dry-run CREATE of Job ns/run-* at /jobs/validate: why");
    }

    @Test
    void aReviewThatCannotBeParsedIsLoggedWithoutAName() {
        ReviewLogEntry entry = entry(null, "too deep");

        assertThat(entry.isRoutine()).isFalse();
        assertThat(entry.message()).isEqualTo("Denied an unreadable review of a Job at /jobs/validate: too deep");
    }

    @ParameterizedTest
    @ValueSource(ints = {'\n', '\r', 0x1b, 0x85, 0x2028, 0x2029, 0x202e})
    void aUsersTextCannotStartOrHideALine(int character) {
        String forged = "x" + Character.toString(character) + "Allowed CREATE of Job other/job" + "y".repeat(10_000);
        ObjectNode job = JOB.deepCopy();
        job.withObjectProperty("metadata").put("name", forged);

        assertThat(entry(creating(job), forged).message())
                .startsWith("Denied CREATE of Job ns/\"x")
                .matches("[ -~]{1,1200}");
    }
}
