package io.merapi.admission.core.command;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.CommandTargetKind;
import io.merapi.api.scheduling.Queue;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Validates a Command. The controller executes it under its own service account, so the Command's author must be
 * authorized to update the target.
 */
public final class CommandRules {
    private static final FieldPath ACTION = FieldPath.ROOT.at("action");
    private static final FieldPath TARGET = FieldPath.ROOT.at("target");

    private CommandRules() {}

    /** {@code authorizer} sends a SubjectAccessReview and returns its status, or nothing if the call failed. */
    public static ValidationResult check(
            AdmissionRequest request, Function<ObjectNode, Optional<JsonNode>> authorizer) {
        var result = new ValidationResult();
        if (!request.changes(ACTION) && !request.changes(TARGET)) {
            return result;
        }
        JsonNode target = TARGET.valueIn(request.object());
        CommandTargetKind kind = CommandTargetKind.of(
                        target.path("apiVersion").textValue(),
                        target.path("kind").textValue())
                .orElse(null);
        String name = target.path("name").asText("");
        if (kind == null) {
            result.deny(
                    TARGET,
                    "must be a Job of %s or a Queue of %s, and is %s"
                            .formatted(
                                    HasMetadata.getApiVersion(Job.class),
                                    HasMetadata.getApiVersion(Queue.class),
                                    MessageText.describe(target)));
            return result;
        }
        String action = ACTION.valueIn(request.object()).asText("");
        List<String> actions = kind.actions().stream().map(Action::wire).toList();
        if (!actions.contains(action)) {
            result.denyUnsupportedValue(ACTION, action, actions);
        } else if (action.equals(Action.CLOSE_QUEUE.wire()) && name.equals(Keys.ROOT_QUEUE)) {
            result.deny(TARGET.at("name"), "the queue \"root\" cannot be closed");
        }
        if (name.isEmpty()) {
            result.deny(TARGET.at("name"), "is required");
        } else {
            String denial = "user %s may not update %s %s"
                    .formatted(
                            MessageText.quote(request.user().path("username").asText()),
                            kind.type().getSimpleName(),
                            MessageText.quote(name));
            authorizer
                    .apply(subjectAccessReview(request, kind, name))
                    .ifPresentOrElse(
                            status -> {
                                if (!status.path("allowed").booleanValue()) {
                                    result.deny(TARGET, denial + ", and so may not command it");
                                }
                            },
                            () -> result.deny(
                                    TARGET,
                                    "the API server did not say in time whether the author may update it; try again"));
        }
        return result;
    }

    private static ObjectNode subjectAccessReview(AdmissionRequest request, CommandTargetKind kind, String name) {
        ObjectNode accessReview =
                Json.object().put("apiVersion", "authorization.k8s.io/v1").put("kind", "SubjectAccessReview");
        ObjectNode spec = accessReview
                .putObject("spec")
                .put("user", request.user().path("username").asText());
        for (String field : List.of("uid", "groups", "extra")) {
            if (request.user().has(field)) {
                spec.set(field, request.user().get(field));
            }
        }
        spec.putObject("resourceAttributes")
                .put("verb", "update")
                .put("group", HasMetadata.getGroup(kind.type()))
                .put("version", HasMetadata.getVersion(kind.type()))
                .put("resource", HasMetadata.getPlural(kind.type()))
                .put("namespace", kind == CommandTargetKind.JOB ? request.namespace() : "")
                .put("name", name);
        return accessReview;
    }
}
