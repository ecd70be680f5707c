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
import io.merapi.api.queuetree.QueueTree;
import java.util.List;
import java.util.Optional;

/** Defaults and validates spec.queue of a Job or PodGroup. */
public final class QueueReferenceRules {
    private static final FieldPath QUEUE = FieldPath.SPEC.at("queue");

    private QueueReferenceRules() {}

    /**
     * Whether the namespace's default queue would apply. Call this first, as it saves most requests a namespace lookup.
     */
    public static boolean usesNamespaceDefault(AdmissionRequest request) {
        return leavesQueueOpen(request.object())
                && annotatedQueue(request.object()).isEmpty();
    }

    /** The queue for an object whose spec names none: that in its own annotation, or else its namespace's. */
    public static Optional<String> defaultFor(AdmissionRequest request, Optional<String> namespaceQueue) {
        return annotatedQueue(request.object()).or(() -> namespaceQueue).filter(_ -> leavesQueueOpen(request.object()));
    }

    private static boolean leavesQueueOpen(JsonNode object) {
        return queueNameOf(object).equals(Keys.DEFAULT_QUEUE) && !new FieldOwnership(object).inManifest(QUEUE);
    }

    private static Optional<String> annotatedQueue(JsonNode object) {
        return Optional.of(FieldPath.ANNOTATIONS
                        .key(Keys.QUEUE_CHOICE)
                        .valueIn(object)
                        .asText(""))
                .filter(name -> !name.isEmpty());
    }

    /** On update this only restores the default that the object already had. It never changes the queue. */
    public static void applyDefault(
            AdmissionRequest request,
            Optional<String> namespaceQueue,
            JsonPatchBuilder patch,
            ValidationResult result) {
        String queue = defaultFor(request, namespaceQueue)
                .filter(name -> !request.isUpdate() || name.equals(queueNameOf(request.oldObject())))
                .orElse(queueNameOf(request.object()));
        patch.set(QUEUE, queue);
        // The CRD schema defaults the field to "default", so an update may have left it out, or may be meant as a move.
        if (request.isUpdate()
                && usesNamespaceDefault(request)
                && !queue.equals(queueNameOf(request.object()))
                && !new FieldOwnership(request.object()).knowsManifest()) {
            result.warn(
                    QUEUE,
                    "stays %s, the namespace's choice; to insist on \"default\", add the annotation %s: default"
                            .formatted(MessageText.quote(queue), Keys.QUEUE_CHOICE));
        }
    }

    /**
     * Warns if the manifest of a CronJob or JobTemplate states "default", and its job gets another queue. The job is
     * created without a manifest, so that name counts as none.
     */
    public static void warnIfStatedDefaultIsReplaced(JsonNode owner, JsonNode defaultedJob, ValidationResult result) {
        String queue = queueNameOf(defaultedJob);
        for (FieldPath field :
                List.of(QUEUE, FieldPath.SPEC.at("jobTemplate").at("spec").at("queue"))) {
            if (!queue.equals(Keys.DEFAULT_QUEUE)
                    && field.valueIn(owner).asText().equals(Keys.DEFAULT_QUEUE)
                    && new FieldOwnership(owner).inManifest(field)) {
                result.warn(
                        field,
                        ("\"default\" counts as no queue here, so the jobs go to %s; to insist, give the CronJob or"
                                        + " JobFlow the annotation %s: default")
                                .formatted(MessageText.quote(queue), Keys.QUEUE_CHOICE));
            }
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
        if (!queues.tree().isLeaf(name)) {
            List<String> leaves = queues.names(queue -> acceptsJobs(queue, queues)
                    && (QueueTree.isRoot(name)
                            || queues.tree().lineage(queue).stream()
                                    .anyMatch(above -> above.name().equals(name))));
            return Optional.of(subject + " is a parent, and only leaf queues take work"
                    + (leaves.isEmpty() ? "" : "; choose from " + MessageText.list(leaves)));
        }
        Optional<QueueValidationFacts> queue = queues.tree().find(name);
        // The scheduler creates "default" when it starts, so a job may be submitted before it exists.
        if (queue.isEmpty() && !name.equals(Keys.DEFAULT_QUEUE)) {
            return Optional.of(QueueSnapshot.notFoundMessage(name, usableQueues(queues)));
        }
        return queue.filter(found -> !found.isOpen())
                .map(found -> subject + " is " + found.state() + "; only an Open queue takes new work");
    }

    private static boolean acceptsJobs(QueueValidationFacts queue, QueueSnapshot queues) {
        return queue.isOpen() && queues.tree().isLeaf(queue.name()) && queues.maySuggest(queue.name());
    }

    /** The open leaf queues. See {@link QueueSnapshot#forNamespace}. */
    public static List<String> usableQueues(QueueSnapshot queues) {
        return queues.names(queue -> acceptsJobs(queue, queues));
    }

    /** Warns of a label or annotation that names another queue than spec.queue, and so has no effect. */
    public static void warnOfLookalikes(FieldPath metadata, JsonNode object, ValidationResult result) {
        for (String map : List.of("labels", "annotations")) {
            for (String key : List.of(Keys.QUEUE_NAME, Keys.QUEUE_CHOICE)) {
                FieldPath field = metadata.at(map).key(key);
                String value = field.valueIn(object).asText("");
                if (!value.isEmpty() && !value.equals(queueNameOf(object))) {
                    result.warn(
                            field,
                            "%s does not choose the queue; spec.queue does, and is %s"
                                    .formatted(MessageText.quote(value), MessageText.quote(queueNameOf(object))));
                }
            }
        }
    }
}
