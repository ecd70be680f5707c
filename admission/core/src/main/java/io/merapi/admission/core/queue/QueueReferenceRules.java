package io.merapi.admission.core.queue;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldOwnership;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.JsonPatchBuilder;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Optional;

/** The queue that a job or a pod group names: its default, and whether it takes work. */
public final class QueueReferenceRules {
    private static final FieldPath QUEUE = FieldPath.SPEC.at("queue");

    private QueueReferenceRules() {}

    /** Whether the namespace has a say. Ask this first: it spares most requests the look-up. */
    public static boolean usesNamespaceDefault(AdmissionRequest request) {
        JsonNode object = request.object();
        return queueNameOf(object).equals(Keys.DEFAULT_QUEUE)
                && !FieldPath.ANNOTATIONS
                        .key(Keys.QUEUE_CHOICE)
                        .valueIn(object)
                        .asText()
                        .equals(Keys.DEFAULT_QUEUE)
                && !new FieldOwnership(object).inManifest(QUEUE);
    }

    /** On update this only keeps an earlier choice of the namespace from being lost; it never moves the object. */
    public static void applyDefault(
            AdmissionRequest request,
            Optional<String> ofNamespace,
            JsonPatchBuilder jsonPatchBuilder,
            ValidationResult result) {
        String queue = ofNamespace
                .filter(name -> usesNamespaceDefault(request))
                .filter(name -> !request.isUpdate() || name.equals(queueNameOf(request.oldObject())))
                .orElse(queueNameOf(request.object()));
        jsonPatchBuilder.set(QUEUE, queue);
        // The schema's default has already filled the field, so without a manifest the user may have meant it.
        if (!queue.equals(queueNameOf(request.object())) && !new FieldOwnership(request.object()).knowsManifest()) {
            result.warn(
                    QUEUE,
                    "set to %s, the namespace's choice; to insist on \"default\", add the annotation %s: default"
                            .formatted(MessageText.quote(queue), Keys.QUEUE_CHOICE));
        }
    }

    public static String queueNameOf(JsonNode object) {
        return WireValues.textOr(QUEUE.valueIn(object).asText(""), Keys.DEFAULT_QUEUE);
    }

    public static void check(String name, QueueSnapshot queues, ValidationResult result) {
        whyUnusable(name, queues).ifPresent(reason -> {
            result.requireFreshQueues();
            result.deny(QUEUE, reason);
        });
    }

    private static Optional<String> whyUnusable(String name, QueueSnapshot queues) {
        String subject = "queue " + MessageText.quote(name);
        if (name.equals(Keys.ROOT_QUEUE) || !queues.children(name).isEmpty()) {
            List<String> leaves = queues.names(queue -> acceptsJobs(queue, queues)
                    && (name.equals(Keys.ROOT_QUEUE)
                            || queues.lineage(queue).stream()
                                    .anyMatch(above -> above.name().equals(name))));
            return Optional.of(subject + " is a parent, and only leaf queues take work"
                    + (leaves.isEmpty() ? "" : "; choose from " + MessageText.list(leaves)));
        }
        Optional<QueueValidationFacts> queue = queues.find(name);
        // The scheduler creates "default" when it starts, so work may wait for it.
        if (queue.isEmpty() && !name.equals(Keys.DEFAULT_QUEUE)) {
            return Optional.of(QueueSnapshot.notFoundMessage(name, queues.names(other -> acceptsJobs(other, queues))));
        }
        return queue.filter(found -> !found.isOpen())
                .map(found -> subject + " is " + found.state() + "; only an Open queue takes new work");
    }

    private static boolean acceptsJobs(QueueValidationFacts queue, QueueSnapshot queues) {
        return !queue.isRoot()
                && queue.isOpen()
                && queues.children(queue.name()).isEmpty();
    }

    /** Warns of labels and annotations that seem to choose another queue than the one that will be used. */
    public static void warnOfLookalikes(FieldPath metadata, JsonNode object, ValidationResult result) {
        for (String map : List.of("labels", "annotations")) {
            for (String key : List.of(Keys.QUEUE_NAME, Keys.QUEUE_CHOICE)) {
                FieldPath fieldPath = metadata.at(map).key(key);
                String value = fieldPath.valueIn(object).asText("");
                if (!value.isEmpty() && !value.equals(queueNameOf(object))) {
                    result.warn(
                            fieldPath,
                            "%s does not choose the queue; spec.queue does, and is %s"
                                    .formatted(MessageText.quote(value), MessageText.quote(queueNameOf(object))));
                }
            }
        }
    }
}
