package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.RecordedObjects;

/** Several actors set different fields of one queue's policy, so each must keep what the others have set. */
final class QueuePolicies {
    private QueuePolicies() {}

    static void createOrPatch(RecordedObjects store, String queue, ObjectNode patch) {
        store.find(QueuePolicy.class, queue)
                .ifPresentOrElse(
                        policy -> store.patch(Author.USER, policy, patch),
                        () -> store.create(
                                Author.USER,
                                QueuePolicy.class,
                                ManifestFactory.named(queue).setAll(patch)));
    }
}
