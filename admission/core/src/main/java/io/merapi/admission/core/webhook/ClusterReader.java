package io.merapi.admission.core.webhook;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.gpupod.GpuPodReader;
import io.merapi.admission.core.job.PodTemplateDryRunResult;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/**
 * What the rules can read from the cluster during one review. A read that fails or times out returns nothing, and never
 * throws.
 */
public interface ClusterReader {
    Instant now();

    /** The default queue of the object's namespace, if it has one and the object names no queue of its own. */
    Optional<String> namespaceDefaultQueue(AdmissionRequest request);

    /** The namespace's labels as watched, or with {@code fresh} as the API server has them now. */
    Optional<Map<String, String>> namespaceLabels(String namespace, boolean fresh);

    /** The name of the cluster's default PriorityClass, or an empty string. */
    String defaultPriorityClass();

    /** The names of the PriorityClasses as watched, or as the API server has them now if one of these is not among them. */
    Set<String> priorityClasses(Set<String> expected);

    /** The metadata of some of the namespace's pods that match the label selector and have a node, as of now. */
    Optional<List<JsonNode>> boundPods(String namespace, String labelSelector);

    /** Runs the rules on the cached queues, and again on freshly listed ones if the result asks for that. */
    ValidationResult validateWithQueues(Function<QueueSnapshot, ValidationResult> rules);

    QueueSnapshot cachedQueues();

    /** Counts the queue's running pods. This lists all running pods of the cluster. */
    OptionalInt countRunningPods(String queue);

    /** Runs the rules on the cached nodes and GpuKinds, and again with freshly listed GpuKinds before denying. */
    ValidationResult validateWithNodes(Function<NodeInventory, ValidationResult> rules);

    GpuPodReader gpuPods();

    Map<ObjectNode, PodTemplateDryRunResult> dryRunPodTemplates(Set<ObjectNode> podTemplates);

    /** The specs of the namespace's JobTemplates, by name. */
    Optional<Map<String, JsonNode>> jobTemplates(String namespace);

    /** Sends a SubjectAccessReview, and returns its status. */
    Optional<JsonNode> reviewAccess(ObjectNode accessReview);
}
