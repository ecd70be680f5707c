package io.merapi.admission.core.webhook;

import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What is logged for one admission review, as in {@code Job ml/train: CREATE denied at /jobs/validate: spec.queue:
 * ...}. The length is bounded here, and the logger escapes control characters.
 *
 * @param request null if the request could not be parsed
 */
public record ReviewLogEntry(Webhook webhook, @Nullable AdmissionRequest request, ValidationResult result) {
    private static final int MAX_ERRORS_LOGGED = 3;
    private static final int MAX_REASON_LENGTH = 1_000;

    /**
     * The mutating webhooks run before the API server has validated a name, so it can be any text. Other names are
     * quoted.
     */
    private static final Pattern PLAIN_NAME = Pattern.compile("[a-zA-Z0-9.-]{0,253}");

    /** Dry runs and allowed updates belong at debug level: they change nothing, or come many times for each object. */
    public boolean isRoutine() {
        return request != null && (request.dryRun() || (request.isUpdate() && result.allowed()));
    }

    /**
     * The API server generates a name only after the mutating webhooks, so their lines show generateName and a star.
     */
    public ObjectRef object() {
        if (request == null) {
            return new ObjectRef("", "?", "");
        }
        String prefix =
                FieldPath.METADATA.at("generateName").valueIn(request.object()).asText("");
        String name = request.name().isEmpty() ? plainOrQuoted(prefix) + "*" : plainOrQuoted(request.name());
        return new ObjectRef(plainOrQuoted(request.namespace()), name, "");
    }

    public String text() {
        String operation =
                request == null ? "unreadable request" : (request.dryRun() ? "dry-run " : "") + request.operation();
        return result.allowed()
                ? operation + " allowed at " + webhook.path
                : operation + " denied at " + webhook.path + ": " + reason();
    }

    private String reason() {
        String shown = result.errors().stream().limit(MAX_ERRORS_LOGGED).collect(Collectors.joining(" | "));
        int more = result.errorCount() - MAX_ERRORS_LOGGED;
        return WireValues.truncate(shown, MAX_REASON_LENGTH) + (more > 0 ? " | and " + more + " more" : "");
    }

    private static String plainOrQuoted(String name) {
        return PLAIN_NAME.matcher(name).matches() ? name : WireValues.quote(name);
    }
}
