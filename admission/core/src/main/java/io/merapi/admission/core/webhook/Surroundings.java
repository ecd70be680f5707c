package io.merapi.admission.core.webhook;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.hardware.Fleet;
import io.merapi.admission.core.job.TemplateVerdict;
import io.merapi.admission.core.queue.QueueTree;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Review;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/** What one review may ask of the cluster. A question that is not answered in time gives nothing; none throws. */
public interface Surroundings {
    Instant now();

    /** The queue that the object's namespace chooses, if it has a say. */
    Optional<String> namespaceQueue(Review review);

    /** Runs the rules on the queues, and again on fresh ones if their findings ask for that. */
    Findings withQueues(Function<QueueTree, Findings> rules);

    QueueTree queuesLastSeen();

    /** How many pods run in the queue now. It costs a list of the cluster's pods. */
    OptionalInt podsIn(String queue);

    /** Runs the rules on the nodes and the kinds of GPU, and again on fresh kinds before a refusal. */
    Findings withFleet(Function<Fleet, Findings> rules);

    Map<ObjectNode, TemplateVerdict> verdicts(Set<ObjectNode> podTemplates);

    /** The spec of each, by its name. */
    Optional<Map<String, JsonNode>> jobTemplates(String namespace);

    /** The status of a SubjectAccessReview. */
    Optional<JsonNode> access(ObjectNode question);
}
