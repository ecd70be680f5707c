package io.merapi.admission.service.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.gpupod.GpuPodReader;
import io.merapi.admission.core.job.PodTemplateDryRunResult;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.webhook.ClusterReader;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/** Creates the {@link ClusterReader} for each review, backed by the caches and the API server. */
@Singleton
public final class ClusterReaderFactory {
    private final QueueSnapshotCache queues;
    private final NamespaceCache namespaces;
    private final PodTemplateDryRunner dryRunner;
    private final UncachedLookups lookups;
    private final NodeInventoryCache nodes;
    private final QueuePodCountReader pods;
    private final GpuPodReaderFactory gpuPods;
    private final PriorityClassCache priorityClasses;

    ClusterReaderFactory(
            QueueSnapshotCache queues,
            NamespaceCache namespaces,
            PodTemplateDryRunner dryRunner,
            UncachedLookups lookups,
            NodeInventoryCache nodes,
            QueuePodCountReader pods,
            GpuPodReaderFactory gpuPods,
            PriorityClassCache priorityClasses) {
        this.priorityClasses = priorityClasses;
        this.gpuPods = gpuPods;
        this.pods = pods;
        this.queues = queues;
        this.namespaces = namespaces;
        this.dryRunner = dryRunner;
        this.lookups = lookups;
        this.nodes = nodes;
    }

    /** All of the reader's API calls share the deadline. */
    public ClusterReader create(ReviewDeadline deadline) {
        return new ClusterReader() {
            @Override
            public Instant now() {
                return Instant.now();
            }

            @Override
            public Optional<String> namespaceDefaultQueue(AdmissionRequest request) {
                return namespaces.queueFor(request, deadline);
            }

            @Override
            public Optional<Map<String, String>> namespaceLabels(String namespace, boolean fresh) {
                return namespaces.labelsOf(namespace, fresh, deadline);
            }

            @Override
            public String defaultPriorityClass() {
                return priorityClasses.defaultName();
            }

            @Override
            public Set<String> priorityClasses(Set<String> expected) {
                Set<String> watched = priorityClasses.names();
                return watched.containsAll(expected)
                        ? watched
                        : lookups.priorityClasses(deadline).orElse(watched);
            }

            @Override
            public Optional<List<JsonNode>> boundPods(String namespace, String labelSelector) {
                return lookups.boundPods(namespace, labelSelector, deadline);
            }

            @Override
            public ValidationResult validateWithQueues(Function<QueueSnapshot, ValidationResult> rules) {
                return queues.validate(rules, deadline);
            }

            @Override
            public QueueSnapshot cachedQueues() {
                return queues.cached();
            }

            @Override
            public OptionalInt countRunningPods(String queue) {
                return pods.countIn(queue, deadline);
            }

            @Override
            public ValidationResult validateWithNodes(Function<NodeInventory, ValidationResult> rules) {
                return nodes.validate(rules, deadline);
            }

            @Override
            public GpuPodReader gpuPods() {
                return gpuPods.create(deadline);
            }

            @Override
            public Map<ObjectNode, PodTemplateDryRunResult> dryRunPodTemplates(Set<ObjectNode> podTemplates) {
                return dryRunner.dryRunAll(podTemplates, deadline);
            }

            @Override
            public Optional<Map<String, JsonNode>> jobTemplates(String namespace) {
                return lookups.jobTemplates(namespace, deadline);
            }

            @Override
            public Optional<JsonNode> reviewAccess(ObjectNode accessReview) {
                return lookups.reviewAccess(accessReview, deadline);
            }
        };
    }
}
