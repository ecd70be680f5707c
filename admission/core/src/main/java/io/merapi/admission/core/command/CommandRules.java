package io.merapi.admission.core.command;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Action;
import io.merapi.api.bus.TargetKind;
import io.merapi.api.scheduling.Queue;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Judges a Command. The controller carries it out with its own rights, so the author must have the right to update its target. */
public final class CommandRules {
    private static final Field ACTION = Field.ROOT.at("action");
    private static final Field TARGET = Field.ROOT.at("target");

    private CommandRules() {}

    /** The {@code authorizer} answers a SubjectAccessReview with its status, or with nothing if the call failed. */
    public static Findings check(Review review, Function<ObjectNode, Optional<JsonNode>> authorizer) {
        var findings = new Findings();
        if (!review.sets(ACTION) && !review.sets(TARGET)) {
            return findings;
        }
        JsonNode target = TARGET.in(review.object());
        TargetKind kind = TargetKind.of(
                        target.path("apiVersion").textValue(),
                        target.path("kind").textValue())
                .orElse(null);
        String name = target.path("name").asText("");
        if (kind == null) {
            findings.refuse(
                    TARGET,
                    "must be a Job of %s or a Queue of %s, and is %s"
                            .formatted(
                                    HasMetadata.getApiVersion(Job.class),
                                    HasMetadata.getApiVersion(Queue.class),
                                    Words.show(target)));
            return findings;
        }
        String action = ACTION.in(review.object()).asText("");
        List<String> actions = kind.actions().stream().map(Action::wire).toList();
        if (!actions.contains(action)) {
            findings.refuseUnlisted(ACTION, action, actions);
        } else if (action.equals(Action.CLOSE_QUEUE.wire()) && name.equals(Keys.ROOT_QUEUE)) {
            findings.refuse(TARGET.at("name"), "the queue \"root\" cannot be closed");
        }
        if (name.isEmpty()) {
            findings.refuse(TARGET.at("name"), "is required");
        } else {
            String deed = "user %s may not update %s %s"
                    .formatted(
                            Words.quote(review.user().path("username").asText()),
                            kind.type().getSimpleName(),
                            Words.quote(name));
            authorizer
                    .apply(question(review, kind, name))
                    .ifPresentOrElse(
                            status -> {
                                if (!status.path("allowed").booleanValue()) {
                                    findings.refuse(TARGET, deed + ", and so may not command it");
                                }
                            },
                            () -> findings.refuse(
                                    TARGET,
                                    "the API server did not say in time whether the author may update it; try again"));
        }
        return findings;
    }

    private static ObjectNode question(Review review, TargetKind kind, String name) {
        ObjectNode question =
                Json.object().put("apiVersion", "authorization.k8s.io/v1").put("kind", "SubjectAccessReview");
        ObjectNode spec = question.putObject("spec")
                .put("user", review.user().path("username").asText());
        for (String field : List.of("uid", "groups", "extra")) {
            if (review.user().has(field)) {
                spec.set(field, review.user().get(field));
            }
        }
        spec.putObject("resourceAttributes")
                .put("verb", "update")
                .put("group", HasMetadata.getGroup(kind.type()))
                .put("version", HasMetadata.getVersion(kind.type()))
                .put("resource", HasMetadata.getPlural(kind.type()))
                .put("namespace", kind == TargetKind.JOB ? review.namespace() : "")
                .put("name", name);
        return question;
    }
}
