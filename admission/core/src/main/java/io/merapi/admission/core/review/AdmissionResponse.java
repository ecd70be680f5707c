package io.merapi.admission.core.review;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;

/** The response to an admission request: the errors and warnings, and the JSON Patch of a mutating webhook. */
public record AdmissionResponse(ValidationResult result, ArrayNode patch) {
    private static final int MAX_WARNINGS_SHOWN = 15;
    /** The API server may cut a longer warning. */
    private static final int MAX_WARNING_LENGTH = 250;

    public AdmissionResponse(ValidationResult result) {
        this(result, Json.MAPPER.createArrayNode());
    }

    public static AdmissionResponse denied(String reason) {
        var result = new ValidationResult();
        result.deny(reason);
        return new AdmissionResponse(result);
    }

    public ObjectNode toAdmissionReview(String uid) {
        ObjectNode envelope =
                Json.object().put("apiVersion", AdmissionRequest.API_VERSION).put("kind", AdmissionRequest.KIND);
        ObjectNode response = envelope.putObject("response").put("uid", uid).put("allowed", result.allowed());
        if (!result.allowed()) {
            response.putObject("status").put("code", 400).put("message", message());
        } else if (!patch.isEmpty()) {
            response.put("patchType", "JSONPatch")
                    .put("patch", Base64.getEncoder().encodeToString(Json.bytes(patch)));
        }
        List<String> warnings = result.warnings();
        for (String warning : sanitizedLines(warnings, warnings.size(), MAX_WARNINGS_SHOWN, MAX_WARNING_LENGTH)) {
            response.withArrayProperty("warnings").add(warning);
        }
        return envelope;
    }

    private String message() {
        int count = result.errorCount();
        List<String> lines = sanitizedLines(
                result.errors(), count, ValidationResult.MAX_ERRORS_SHOWN, ValidationResult.MAX_LINE_LENGTH);
        return count == 1 ? lines.getFirst() : count + " faults:\n* " + String.join("\n* ", lines);
    }

    /** Replaces control characters: the API server drops a warning that has one, and a terminal would interpret it. */
    private static List<String> sanitizedLines(List<String> kept, int count, int most, int longest) {
        int hidden = count - Math.min(most, kept.size());
        Stream<String> shown = kept.stream()
                .limit(most)
                .map(line -> WireValues.truncate(line, longest).replaceAll("\\p{Cc}", " "));
        return (hidden > 0 ? Stream.concat(shown, Stream.of("and " + hidden + " more")) : shown).toList();
    }
}
