package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.MalformedReviewException;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.webhook.ClusterReader;
import io.merapi.admission.core.webhook.Webhook;
import io.merapi.admission.core.webhook.WebhookDispatcher;
import io.merapi.api.BoundedYaml;
import io.merapi.api.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Builds AdmissionReview requests, and runs them through admission from the request's bytes to the response's. */
final class AdmissionReviews {
    static final Map<String, ObjectNode> OBJECTS = SeedFiles.read("objects").stream()
            .map(AdmissionReviews::yaml)
            .collect(Collectors.toMap(object -> object.get("kind").asText(), object -> object));

    private static final AdmissionSettings SETTINGS = new AdmissionSettings(List.of("volcano"), 5, true, true);
    private static final StubClusterReader CLUSTER =
            new StubClusterReader(Map.of("a", OBJECTS.get("Job").get("spec")));
    private static final int MAX_DENIAL_LENGTH = 110_000;

    private AdmissionReviews() {}

    static ObjectNode objectFor(Webhook webhook) {
        return OBJECTS.get(
                switch (webhook) {
                    case MUTATE_GPU_POD -> "GpuPod";
                    case PROTECT_USER, RECORD_USER -> "CronJob";
                    default -> webhook.kind;
                });
    }

    static ObjectNode yaml(String text) {
        return Json.MAPPER.valueToTree(BoundedYaml.load(text, 0));
    }

    static byte[] createRequest(Object object) {
        return body(Operation.CREATE, object, null);
    }

    static byte[] body(Operation operation, Object object, Object old) {
        return """
                {"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u","operation":"%s",\
                "namespace":"ns","options":{"fieldValidation":"Strict"},"userInfo":{"username":"ann","groups":["g"]},\
                "object":%s,"oldObject":%s}}""".formatted(operation, object, old).getBytes(UTF_8);
    }

    static JsonNode response(Webhook webhook, byte[] body) throws MalformedReviewException {
        return response(webhook, body, CLUSTER);
    }

    /**
     * Returns the response, after checking that the API server could use it: its uid, the sizes of its texts, and its
     * patch.
     */
    static JsonNode response(Webhook webhook, byte[] body, ClusterReader cluster) throws MalformedReviewException {
        AdmissionRequest request = AdmissionRequest.parse(body, webhook.kind);
        AdmissionResponse answer = new WebhookDispatcher(SETTINGS, cluster).respond(webhook, request);
        JsonNode response =
                parse(Json.bytes(answer.toAdmissionReview(request.uid()))).get("response");
        assertThat(response.get("uid").asText()).hasSameSizeAs(request.uid());
        assertThat(response.path("warnings"))
                .hasSizeLessThanOrEqualTo(16)
                .allSatisfy(line -> assertThat(line.asText())
                        .isNotBlank()
                        .hasSizeLessThan(256)
                        .doesNotContain("\n"));
        if (!response.get("allowed").booleanValue()) {
            assertThat(response.at("/status/message").asText()).isNotBlank().hasSizeLessThan(MAX_DENIAL_LENGTH);
            assertThat(response.has("patch")).isFalse();
        } else if (response.has("patch")) {
            applyPatch(parse(Base64.getDecoder().decode(response.get("patch").asText())), request.object());
        }
        return response;
    }

    private static void applyPatch(JsonNode patch, ObjectNode object) {
        for (JsonNode operation : patch) {
            JsonPointer path = JsonPointer.compile(operation.get("path").asText());
            assertThat(object.at(path.head()).isObject())
                    .as("%s has a parent", path)
                    .isTrue();
            if (operation.get("op").asText().equals("remove")) {
                assertThat(object.withObject(path.head()).remove(path.last().getMatchingProperty()))
                        .as("%s exists", path)
                        .isNotNull();
            } else {
                object.withObject(path.head()).set(path.last().getMatchingProperty(), operation.get("value"));
            }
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
