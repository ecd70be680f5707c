package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.Settings;
import io.merapi.admission.core.review.Answer;
import io.merapi.admission.core.review.MalformedReview;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.webhook.Hook;
import io.merapi.admission.core.webhook.Reviewer;
import io.merapi.admission.core.webhook.Surroundings;
import io.merapi.api.BoundedYaml;
import io.merapi.api.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Reviews as bytes, and their way through admission to the bytes of a reply. */
final class Reviews {
    static final Map<String, ObjectNode> OBJECTS = Seeds.of("objects").stream()
            .map(Reviews::yaml)
            .collect(Collectors.toMap(object -> object.get("kind").asText(), object -> object));

    private static final Settings SETTINGS = new Settings(List.of("volcano"), 5, true, true);
    private static final QuietCluster CLUSTER =
            new QuietCluster(Map.of("a", OBJECTS.get("Job").get("spec")));
    private static final int LONGEST_REFUSAL = 110_000;

    private Reviews() {}

    static ObjectNode yaml(String text) {
        return Json.MAPPER.valueToTree(BoundedYaml.load(text, 0));
    }

    static byte[] creating(Object object) {
        return body(Operation.CREATE, object, null);
    }

    static byte[] body(Operation operation, Object object, Object old) {
        return """
                {"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u","operation":"%s",\
                "namespace":"ns","options":{"fieldValidation":"Strict"},"userInfo":{"username":"ann","groups":["g"]},\
                "object":%s,"oldObject":%s}}""".formatted(operation, object, old).getBytes(UTF_8);
    }

    static JsonNode response(Hook hook, byte[] body) throws MalformedReview {
        return response(hook, body, CLUSTER);
    }

    /** Fails unless it is one that the API server could act on. */
    static JsonNode response(Hook hook, byte[] body, Surroundings cluster) throws MalformedReview {
        Review review = Review.parse(body, hook.kind);
        Answer answer = new Reviewer(SETTINGS, cluster).answer(hook, review);
        JsonNode response = parse(Json.bytes(answer.toReview(review.uid()))).get("response");
        assertThat(response.get("uid").asText()).hasSameSizeAs(review.uid());
        assertThat(response.path("warnings"))
                .hasSizeLessThanOrEqualTo(16)
                .allSatisfy(line -> assertThat(line.asText())
                        .isNotBlank()
                        .hasSizeLessThan(256)
                        .doesNotContain("\n"));
        if (!response.get("allowed").booleanValue()) {
            assertThat(response.at("/status/message").asText()).isNotBlank().hasSizeLessThan(LONGEST_REFUSAL);
            assertThat(response.has("patch")).isFalse();
        } else if (response.has("patch")) {
            apply(parse(Base64.getDecoder().decode(response.get("patch").asText())), review.object());
        }
        return response;
    }

    private static void apply(JsonNode patch, ObjectNode object) {
        for (JsonNode operation : patch) {
            JsonPointer path = JsonPointer.compile(operation.get("path").asText());
            assertThat(object.at(path.head()).isObject())
                    .as("%s has a parent", path)
                    .isTrue();
            object.withObject(path.head()).set(path.last().getMatchingProperty(), operation.get("value"));
        }
    }

    static JsonNode parse(byte[] json) {
        try {
            return Json.MAPPER.readTree(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
