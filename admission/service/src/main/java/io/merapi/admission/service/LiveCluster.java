package io.merapi.admission.service;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.hardware.Fleet;
import io.merapi.admission.core.job.TemplateVerdict;
import io.merapi.admission.core.queue.QueueTree;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.webhook.Surroundings;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/** Answers the rules' questions from memory and from the API server. */
@Singleton
final class LiveCluster {
    private final Queues queues;
    private final Namespaces namespaces;
    private final Templates templates;
    private final Lookups lookups;
    private final Hardware hardware;
    private final RunningPods pods;

    LiveCluster(
            Queues queues,
            Namespaces namespaces,
            Templates templates,
            Lookups lookups,
            Hardware hardware,
            RunningPods pods) {
        this.pods = pods;
        this.queues = queues;
        this.namespaces = namespaces;
        this.templates = templates;
        this.lookups = lookups;
        this.hardware = hardware;
    }

    /** For one review, all of whose calls share the deadline. */
    Surroundings until(Deadline deadline) {
        return new Surroundings() {
            @Override
            public Instant now() {
                return Instant.now();
            }

            @Override
            public Optional<String> namespaceQueue(Review review) {
                return namespaces.queueFor(review, deadline);
            }

            @Override
            public Findings withQueues(Function<QueueTree, Findings> rules) {
                return queues.judge(rules, deadline);
            }

            @Override
            public QueueTree queuesLastSeen() {
                return queues.lastSeen();
            }

            @Override
            public OptionalInt podsIn(String queue) {
                return pods.in(queue, deadline);
            }

            @Override
            public Findings withFleet(Function<Fleet, Findings> rules) {
                return hardware.judge(rules, deadline);
            }

            @Override
            public Map<ObjectNode, TemplateVerdict> verdicts(Set<ObjectNode> podTemplates) {
                return templates.judge(podTemplates, deadline);
            }

            @Override
            public Optional<Map<String, JsonNode>> jobTemplates(String namespace) {
                return lookups.jobTemplates(namespace, deadline);
            }

            @Override
            public Optional<JsonNode> access(ObjectNode question) {
                return lookups.access(question, deadline);
            }
        };
    }
}
