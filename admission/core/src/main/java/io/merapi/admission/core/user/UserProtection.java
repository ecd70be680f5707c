package io.merapi.admission.core.user;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Users;

/**
 * Undoes whatever a client writes to the annotations that record a user: a new object gets none, and a stored one keeps
 * its own. It undoes and does not refuse, so that a manifest that lacks them, or was exported with them, still applies.
 *
 * <p>This webhook runs first and in every namespace. So where {@link UserDefaults} does not run, no user is recorded.
 */
public final class UserProtection {
    private UserProtection() {}

    public static AdmissionResponse apply(AdmissionRequest request, AdmissionSettings settings) {
        var result = new ValidationResult();
        var patch = JsonPatchBuilder.ofMetadata(request.object());
        if (request.isUpdate() || !settings.isController(request.username())) {
            for (String key : Users.ANNOTATIONS) {
                FieldPath field = FieldPath.ANNOTATIONS.key(key);
                JsonNode stored = field.valueIn(request.oldObject());
                JsonNode given = field.valueIn(request.object());
                if (stored.isTextual()) {
                    patch.set(field, stored);
                } else {
                    patch.remove(field);
                }
                boolean copyOfOwnWork = !request.isUpdate() && given.asText().equals(request.username());
                if (given.isTextual() && !given.equals(stored) && !copyOfOwnWork) {
                    result.warn(field, "the given value is ignored; only Merapi writes this annotation");
                }
            }
        }
        return new AdmissionResponse(result, patch.operations());
    }
}
