package io.merapi.fuzz;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.admission.core.gpupod.GpuPodCache;
import io.merapi.admission.core.gpupod.GpuPodReader;
import io.merapi.admission.core.job.PodTemplateDryRunResult;
import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.queue.QueueValidationFacts;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.webhook.ClusterReader;
import io.merapi.api.Json;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuepolicy.QueuePolicy;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The cluster that admission sees in these tests: four queues, one QueuePolicy, one node, one GpuKind, and an API server that accepts
 * every dry run.
 */
record StubClusterReader(Map<String, JsonNode> templates) implements ClusterReader, GpuPodReader {
    private static final QueueSnapshot QUEUES = new QueueSnapshot(
            Stream.of(
                            "{metadata: {name: default}}",
                            "{metadata: {name: org}, spec: {capability: {cpu: 8}, deserved: {cpu: 4}}}",
                            "{metadata: {name: team}, spec: {parent: org, deserved: {cpu: 1}}}",
                            "{metadata: {name: below}, spec: {parent: j, capability: {cpu: 1}}}")
                    .map(queue -> QueueValidationFacts.of(AdmissionReviews.yaml(queue)))
                    .toList(),
            List.of(PolicyRules.of(Json.MAPPER.convertValue(AdmissionReviews.yaml("""
            {metadata: {name: org}, spec: {namespaceSelector: {matchLabels: {team: a}},
              perUser: {capability: {cpu: 1000, merapi.io/gpu: 1000}}}}"""), QueuePolicy.class))));

    private static final NodeInventory NODES = new NodeInventory(
            List.of(new NodeCapacityFacts(
                    Map.of("rack", "a"),
                    List.of(),
                    Map.of("cpu", 8_000L, "memory", 1L << 36, "pods", 110L, "amd.com/gpu", 4L))),
            Map.of(
                    "radeon",
                    new GpuKindSpec(
                            "amd.com/gpu",
                            Map.of("rack", "a"),
                            new Quantity("8Gi"),
                            true,
                            null,
                            List.of(),
                            "rocm",
                            null)));

    /** A pod has a choice here, between two kinds that are derived from the node's labels. */
    private static final NodeInventory TWO_VENDORS = new NodeInventory(
            List.of(new NodeCapacityFacts(
                    Map.of("nvidia.com/gpu.memory", "8192", "nvidia.com/gpu.replicas", "4", "amd.com/gpu.vram", "16G"),
                    List.of(),
                    Map.of("cpu", 8_000L, "memory", 1L << 36, "pods", 110L, "amd.com/gpu", 1L, "nvidia.com/gpu", 4L))),
            Map.of());

    @Override
    public Instant now() {
        return Instant.parse("2026-01-01T00:00:00Z");
    }

    @Override
    public Optional<String> namespaceDefaultQueue(AdmissionRequest request) {
        return Optional.of("team").filter(_ -> QueueReferenceRules.usesNamespaceDefault(request));
    }

    @Override
    public Optional<Map<String, String>> namespaceLabels(String namespace, boolean fresh) {
        return Optional.of(Map.of("team", "a"));
    }

    @Override
    public String defaultPriorityClass() {
        return "";
    }

    @Override
    public Set<String> priorityClasses(Set<String> expected) {
        return Set.of("high");
    }

    @Override
    public Optional<List<JsonNode>> boundPods(String namespace, String labelSelector) {
        return Optional.of(List.of());
    }

    @Override
    public ValidationResult validateWithQueues(Function<QueueSnapshot, ValidationResult> rules) {
        return rules.apply(QUEUES);
    }

    @Override
    public QueueSnapshot cachedQueues() {
        return QUEUES;
    }

    @Override
    public ValidationResult validateWithNodes(Function<NodeInventory, ValidationResult> rules) {
        return rules.apply(NODES);
    }

    @Override
    public Map<ObjectNode, PodTemplateDryRunResult> dryRunPodTemplates(Set<ObjectNode> podTemplates) {
        return podTemplates.stream()
                .collect(Collectors.toMap(template -> template, _ -> PodTemplateDryRunResult.parseResponse(201, "")));
    }

    @Override
    public Optional<Map<String, JsonNode>> jobTemplates(String namespace) {
        return Optional.of(templates);
    }

    @Override
    public Optional<JsonNode> reviewAccess(ObjectNode accessReview) {
        return Optional.of(Json.object().put("allowed", true));
    }

    @Override
    public GpuPodReader gpuPods() {
        return this;
    }

    @Override
    public NodeInventory inventory() {
        return TWO_VENDORS;
    }

    @Override
    public NodeInventory freshInventory() {
        return TWO_VENDORS;
    }

    @Override
    public QueueSnapshot queues() {
        return QUEUES;
    }

    @Override
    public List<NodeReservationTerms> nodeReservations() {
        return List.of();
    }

    @Override
    public Optional<String> defaultQueueOf(String namespace) {
        return Optional.of("team");
    }

    @Override
    public Optional<JsonNode> get(Class<? extends HasMetadata> kind, String namespace, String name) {
        return Optional.empty();
    }

    @Override
    public List<JsonNode> resourceQuotas(String namespace) {
        return List.of();
    }

    @Override
    public GpuPodCache pods() {
        return new GpuPodCache(_ -> true);
    }

    @Override
    public String agreeOnVendor(String group, String proposal) {
        return proposal;
    }

    @Override
    public OptionalInt countRunningPods(String queue) {
        return OptionalInt.of(0);
    }
}
