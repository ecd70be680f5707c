package io.merapi.admission.core.review;

import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProtocolTest {
    private static final ObjectNode REVIEW = yaml("""
            apiVersion: admission.k8s.io/v1, kind: AdmissionReview,
            request: {uid: u, kind: {kind: Job}, operation: CREATE, namespace: ns, object: {spec: {}}, options: {fieldValidation: Strict}}""");

    @Test
    void aReviewIsRead() throws MalformedReviewException {
        assertThat(AdmissionRequest.parse(Json.bytes(REVIEW), "Job"))
                .isEqualTo(new AdmissionRequest(
                        "u", Operation.CREATE, "ns", yaml("spec: {}"), Json.object(), Json.MAPPER.missingNode(), true));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /apiVersion        | v1     | apiVersion is "v1"; expected admission.k8s.io/v1
            /request           | null   | request.uid is missing
            /request/kind/kind | Queue  | request.kind.kind is "Queue"; expected Job
            /request/operation | PATCH  | request.operation is "PATCH"
            /request/operation | UPDATE | request.oldObject is missing
            /request/object    | []     | request.object is missing or is not an object
            """)
    void aMalformedReviewSaysWhatIsWrong(String pointer, String value, String message) {
        assertThatThrownBy(() -> AdmissionRequest.parse(Json.bytes(with(REVIEW, pointer, value)), "Job"))
                .isInstanceOf(MalformedReviewException.class)
                .hasMessageStartingWith(message);
    }

    @Test
    void aPatchIsSentInBase64WithEscapedKeys() {
        var patch = new JsonPatchBuilder(yaml("metadata: {annotations: {}}"));
        patch.set(FieldPath.ANNOTATIONS.key("a/b"), "c");

        JsonNode response = new AdmissionResponse(new ValidationResult(), patch.operations())
                .toAdmissionReview("u")
                .get("response");

        assertThat(response.get("patchType").asText()).isEqualTo("JSONPatch");
        assertThat(Base64.getDecoder().decode(response.get("patch").asText()))
                .asString(StandardCharsets.UTF_8)
                .isEqualTo("[{\"op\":\"add\",\"path\":\"/metadata/annotations/a~1b\",\"value\":\"c\"}]");
    }

    @Test
    void aFloodOfErrorsIsCountedNotSpeltOut() {
        var result = new ValidationResult();
        IntStream.range(0, 1_000).forEach(i -> result.deny(FieldPath.SPEC.at(i), "bad"));

        assertThat(new AdmissionResponse(result)
                        .toAdmissionReview("u")
                        .at("/response/status/message")
                        .asText()
                        .lines())
                .hasSize(102)
                .startsWith("1000 faults:", "* spec[0]: bad")
                .endsWith("* and 900 more");
    }

    @Test
    void aWarningIsOneShortLine() {
        var result = new ValidationResult();
        result.warn("a\nb" + "c".repeat(1_000));

        assertThat(new AdmissionResponse(result)
                        .toAdmissionReview("u")
                        .at("/response/warnings/0")
                        .asText())
                .startsWith("a b")
                .hasSizeLessThan(256);
    }
}
