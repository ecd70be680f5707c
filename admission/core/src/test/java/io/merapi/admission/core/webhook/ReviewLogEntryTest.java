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
        assertThat(line(entry)).isEqualTo("ns/train: CREATE allowed at /jobs/validate");
    }

    @Test
    void anUpdateIsRoutineUnlessItIsDenied() {
        ReviewLogEntry denied = entry(updating(JOB, JOB), "a", "b", "c", "d", "e");

        assertThat(entry(updating(JOB, JOB)).isRoutine()).isTrue();
        assertThat(denied.isRoutine()).isFalse();
        assertThat(line(denied)).isEqualTo("ns/train: UPDATE denied at /jobs/validate: a | b | c | and 2 more");
    }

    @Test
    void aDryRunIsRoutineEvenIfItIsDenied() throws MalformedReviewException {
        ObjectNode review = yaml("""
                apiVersion: admission.k8s.io/v1, kind: AdmissionReview,
                request: {uid: u, operation: CREATE, dryRun: true, namespace: ns, object: {metadata: {generateName: run-}}}""");

        ReviewLogEntry entry = entry(AdmissionRequest.parse(Json.bytes(review), "Job"), "why");

        assertThat(entry.isRoutine()).isTrue();
        assertThat(line(entry)).isEqualTo("ns/run-*: dry-run CREATE denied at /jobs/validate: why");
    }

    @Test
    void aReviewThatCannotBeParsedIsLoggedWithoutAName() {
        ReviewLogEntry entry = entry(null, "too deep");

        assertThat(entry.isRoutine()).isFalse();
        assertThat(line(entry)).isEqualTo("?: unreadable request denied at /jobs/validate: too deep");
    }

    @Test
    void aNameThatImitatesAnotherLineIsQuotedAndLongTextIsTruncated() {
        String imitation = "other: CREATE allowed" + "y".repeat(10_000);
        ObjectNode job = JOB.deepCopy();
        job.withObjectProperty("metadata").put("name", imitation);

        assertThat(line(entry(creating(job), imitation)))
                .startsWith("ns/\"other: CREATE allowed")
                .hasSizeLessThan(1_200);
    }

    private static String line(ReviewLogEntry entry) {
        return entry.object().key() + ": " + entry.text();
    }
}
