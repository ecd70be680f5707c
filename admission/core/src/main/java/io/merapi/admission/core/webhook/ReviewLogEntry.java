package io.merapi.admission.core.webhook;

import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.WireValues;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The line that is logged for one admission review, such as {@code Denied CREATE of Job team-a/train at /jobs/validate:
 * spec.queue: ...}.
 *
 * @param request null if the request could not be parsed
 */
public record ReviewLogEntry(Webhook webhook, @Nullable AdmissionRequest request, ValidationResult result) {
    private static final int MAX_ERRORS_LOGGED = 3;
    private static final int MAX_REASON_LENGTH = 1_000;

    /** The mutating webhooks run before the API server has validated the name, so it can be any text. */
    private static final Pattern PLAIN_NAME = Pattern.compile("[a-zA-Z0-9.-]{0,253}");

    /** Control characters, line separators and invisible formatting, with which a user could forge or hide a line. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    /** Dry runs and allowed updates belong at debug level: they change nothing, or come many times for each object. */
    public boolean isRoutine() {
        return request != null && (request.dryRun() || (request.isUpdate() && result.allowed()));
    }

    public String message() {
        String subject = request == null
                ? "an unreadable review of a " + webhook.kind
                : (request.dryRun() ? "dry-run " : "") + request.operation() + " of " + webhook.kind + " "
                        + objectName(request);
        String line = (result.allowed() ? "Allowed " : "Denied ") + subject + " at " + webhook.path;
        return result.allowed() ? line : line + ": " + reason();
    }

    /** The API server generates a name only after the mutating webhooks, so their lines show the prefix and a star. */
    private static String objectName(AdmissionRequest request) {
        String prefix =
                FieldPath.METADATA.at("generateName").valueIn(request.object()).asText("");
        String name = request.name().isEmpty() ? plainOrQuoted(prefix) + "*" : plainOrQuoted(request.name());
        return request.namespace().isEmpty() ? name : plainOrQuoted(request.namespace()) + "/" + name;
    }

    private String reason() {
        String shown = result.errors().stream().limit(MAX_ERRORS_LOGGED).collect(Collectors.joining(" | "));
        int more = result.errorCount() - MAX_ERRORS_LOGGED;
        return printable(WireValues.truncate(shown, MAX_REASON_LENGTH)) + (more > 0 ? " | and " + more + " more" : "");
    }

    private static String plainOrQuoted(String name) {
        return PLAIN_NAME.matcher(name).matches() ? name : printable(WireValues.quote(name));
    }

    private static String printable(String text) {
        return UNPRINTABLE.matcher(text).replaceAll(" ");
    }
}
