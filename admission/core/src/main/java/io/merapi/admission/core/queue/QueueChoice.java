package io.merapi.admission.core.queue;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.Authorship;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Patch;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import java.util.List;
import java.util.Optional;

/** The queue that a job or a pod group names: its default, and whether it takes work. */
public final class QueueChoice {
    private static final Field QUEUE = Field.SPEC.at("queue");

    private QueueChoice() {}

    /** Whether the namespace has a say. Ask this first: it spares most requests the look-up. */
    public static boolean isLeftToNamespace(Review review) {
        JsonNode object = review.object();
        return named(object).equals(Keys.DEFAULT_QUEUE)
                && !Field.ANNOTATIONS.key(Keys.QUEUE_CHOICE).in(object).asText().equals(Keys.DEFAULT_QUEUE)
                && !new Authorship(object).inManifest(QUEUE);
    }

    /** On update this only keeps an earlier choice of the namespace from being lost; it never moves the object. */
    public static void applyDefault(Review review, Optional<String> ofNamespace, Patch patch, Findings findings) {
        String queue = ofNamespace
                .filter(name -> isLeftToNamespace(review))
                .filter(name -> !review.isUpdate() || name.equals(named(review.oldObject())))
                .orElse(named(review.object()));
        patch.set(QUEUE, queue);
        // The schema's default has already filled the field, so without a manifest the user may have meant it.
        if (!queue.equals(named(review.object())) && !new Authorship(review.object()).knowsManifest()) {
            findings.warn(
                    QUEUE,
                    "set to %s, the namespace's choice; to insist on \"default\", add the annotation %s: default"
                            .formatted(Words.quote(queue), Keys.QUEUE_CHOICE));
        }
    }

    public static String named(JsonNode object) {
        return Wire.text(QUEUE.in(object).asText(""), Keys.DEFAULT_QUEUE);
    }

    public static void check(String name, QueueTree tree, Findings findings) {
        obstacle(name, tree).ifPresent(obstacle -> {
            findings.requireFreshQueues();
            findings.refuse(QUEUE, obstacle);
        });
    }

    private static Optional<String> obstacle(String name, QueueTree tree) {
        String subject = "queue " + Words.quote(name);
        if (name.equals(Keys.ROOT_QUEUE) || !tree.children(name).isEmpty()) {
            List<String> leaves = tree.names(queue -> takesWork(queue, tree)
                    && (name.equals(Keys.ROOT_QUEUE)
                            || tree.lineage(queue).stream()
                                    .anyMatch(above -> above.name().equals(name))));
            return Optional.of(subject + " is a parent, and only leaf queues take work"
                    + (leaves.isEmpty() ? "" : "; choose from " + Words.list(leaves)));
        }
        Optional<QueueFacts> queue = tree.find(name);
        // The scheduler creates "default" when it starts, so work may wait for it.
        if (queue.isEmpty() && !name.equals(Keys.DEFAULT_QUEUE)) {
            return Optional.of(QueueTree.absent(name, tree.names(other -> takesWork(other, tree))));
        }
        return queue.filter(found -> !found.isOpen())
                .map(found -> subject + " is " + found.state() + "; only an Open queue takes new work");
    }

    private static boolean takesWork(QueueFacts queue, QueueTree tree) {
        return !queue.isRoot() && queue.isOpen() && tree.children(queue.name()).isEmpty();
    }

    /** Warns of labels and annotations that seem to choose another queue than the one that will be used. */
    public static void warnOfLookalikes(Field metadata, JsonNode object, Findings findings) {
        for (String map : List.of("labels", "annotations")) {
            for (String key : List.of(Keys.QUEUE_NAME, Keys.QUEUE_CHOICE)) {
                Field field = metadata.at(map).key(key);
                String value = field.in(object).asText("");
                if (!value.isEmpty() && !value.equals(named(object))) {
                    findings.warn(
                            field,
                            "%s does not choose the queue; spec.queue does, and is %s"
                                    .formatted(Words.quote(value), Words.quote(named(object))));
                }
            }
        }
    }
}
