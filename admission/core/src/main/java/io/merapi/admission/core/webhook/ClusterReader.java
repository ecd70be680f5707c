package io.merapi.admission.core.webhook;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.job.PodTemplateDryRunResult;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/** What one review may ask of the cluster. A question that is not answered in time gives nothing; none throws. */
public interface ClusterReader {
    Instant now();

    /** The queue that the object's namespace chooses, if it has a say. */
    Optional<String> namespaceDefaultQueue(AdmissionRequest request);

    /** Runs the rules on the queues, and again on fresh ones if their findings ask for that. */
    ValidationResult validateWithQueues(Function<QueueSnapshot, ValidationResult> rules);

    QueueSnapshot cachedQueues();

    /** How many pods run in the queue now. It costs a list of the cluster's pods. */
    OptionalInt countRunningPods(String queue);

    /** Runs the rules on the nodes and the kinds of GPU, and again on fresh kinds before a refusal. */
    ValidationResult validateWithNodes(Function<NodeInventory, ValidationResult> rules);

    Map<ObjectNode, PodTemplateDryRunResult> dryRunPodTemplates(Set<ObjectNode> podTemplates);

    /** The spec of each, by its name. */
    Optional<Map<String, JsonNode>> jobTemplates(String namespace);

    /** The status of a SubjectAccessReview. */
    Optional<JsonNode> reviewAccess(ObjectNode accessReview);
}
