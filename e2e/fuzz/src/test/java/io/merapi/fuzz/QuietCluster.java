package io.merapi.fuzz;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.admission.core.hardware.Fleet;
import io.merapi.admission.core.hardware.Machine;
import io.merapi.admission.core.job.TemplateVerdict;
import io.merapi.admission.core.queue.QueueChoice;
import io.merapi.admission.core.queue.QueueFacts;
import io.merapi.admission.core.queue.QueueTree;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Review;
import io.merapi.admission.core.webhook.Surroundings;
import io.merapi.api.Json;
import io.merapi.api.gpu.GpuKindSpec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A few queues, a node and a kind of GPU, and an API server that objects to nothing. */
record QuietCluster(Map<String, JsonNode> templates) implements Surroundings {
    private static final QueueTree QUEUES = new QueueTree(Stream.of(
                    "{metadata: {name: default}}",
                    "{metadata: {name: org}, spec: {capability: {cpu: 8}, deserved: {cpu: 4}}}",
                    "{metadata: {name: team}, spec: {parent: org, deserved: {cpu: 1}}}",
                    "{metadata: {name: below}, spec: {parent: j, capability: {cpu: 1}}}")
            .map(queue -> QueueFacts.of(Reviews.yaml(queue)))
            .toList());

    private static final Fleet FLEET = new Fleet(
            List.of(new Machine(
                    Map.of("rack", "a"),
                    List.of(),
                    Map.of("cpu", 8_000L, "memory", 1L << 36, "pods", 110L, "amd.com/gpu", 4L))),
            Map.of(
                    "radeon",
                    new GpuKindSpec(
                            "amd.com/gpu", Map.of("rack", "a"), new Quantity("8Gi"), true, null, List.of(), "rocm")));

    @Override
    public Instant now() {
        return Instant.parse("2026-01-01T00:00:00Z");
    }

    @Override
    public Optional<String> namespaceQueue(Review review) {
        return Optional.of("team").filter(_ -> QueueChoice.isLeftToNamespace(review));
    }

    @Override
    public Findings withQueues(Function<QueueTree, Findings> rules) {
        return rules.apply(QUEUES);
    }

    @Override
    public QueueTree queuesLastSeen() {
        return QUEUES;
    }

    @Override
    public Findings withFleet(Function<Fleet, Findings> rules) {
        return rules.apply(FLEET);
    }

    @Override
    public Map<ObjectNode, TemplateVerdict> verdicts(Set<ObjectNode> podTemplates) {
        return podTemplates.stream()
                .collect(Collectors.toMap(template -> template, _ -> TemplateVerdict.read(201, "")));
    }

    @Override
    public Optional<Map<String, JsonNode>> jobTemplates(String namespace) {
        return Optional.of(templates);
    }

    @Override
    public Optional<JsonNode> access(ObjectNode question) {
        return Optional.of(Json.object().put("allowed", true));
    }

    @Override
    public OptionalInt podsIn(String queue) {
        return OptionalInt.of(0);
    }
}
