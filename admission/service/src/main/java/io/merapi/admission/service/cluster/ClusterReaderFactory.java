package io.merapi.admission.service.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.job.PodTemplateDryRunResult;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.webhook.ClusterReader;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;

/** Answers the rules' questions from memory and from the API server. */
@Singleton
public final class ClusterReaderFactory {
    private final QueueSnapshotCache queueSnapshotCache;
    private final NamespaceDefaultQueueCache namespaceDefaultQueueCache;
    private final PodTemplateDryRunner podTemplateDryRunner;
    private final UncachedLookups uncachedLookups;
    private final NodeInventoryCache nodes;
    private final RunningPodLister pods;

    ClusterReaderFactory(
            QueueSnapshotCache queueSnapshotCache,
            NamespaceDefaultQueueCache namespaceDefaultQueueCache,
            PodTemplateDryRunner podTemplateDryRunner,
            UncachedLookups uncachedLookups,
            NodeInventoryCache nodes,
            RunningPodLister pods) {
        this.pods = pods;
        this.queueSnapshotCache = queueSnapshotCache;
        this.namespaceDefaultQueueCache = namespaceDefaultQueueCache;
        this.podTemplateDryRunner = podTemplateDryRunner;
        this.uncachedLookups = uncachedLookups;
        this.nodes = nodes;
    }

    /** For one review, all of whose calls share the deadline. */
    public ClusterReader create(ReviewDeadline reviewDeadline) {
        return new ClusterReader() {
            @Override
            public Instant now() {
                return Instant.now();
            }

            @Override
            public Optional<String> namespaceDefaultQueue(AdmissionRequest request) {
                return namespaceDefaultQueueCache.queueFor(request, reviewDeadline);
            }

            @Override
            public ValidationResult validateWithQueues(Function<QueueSnapshot, ValidationResult> rules) {
                return queueSnapshotCache.validate(rules, reviewDeadline);
            }

            @Override
            public QueueSnapshot cachedQueues() {
                return queueSnapshotCache.cached();
            }

            @Override
            public OptionalInt countRunningPods(String queue) {
                return pods.countIn(queue, reviewDeadline);
            }

            @Override
            public ValidationResult validateWithNodes(Function<NodeInventory, ValidationResult> rules) {
                return nodes.validate(rules, reviewDeadline);
            }

            @Override
            public Map<ObjectNode, PodTemplateDryRunResult> dryRunPodTemplates(Set<ObjectNode> podTemplates) {
                return podTemplateDryRunner.dryRunAll(podTemplates, reviewDeadline);
            }

            @Override
            public Optional<Map<String, JsonNode>> jobTemplates(String namespace) {
                return uncachedLookups.jobTemplates(namespace, reviewDeadline);
            }

            @Override
            public Optional<JsonNode> reviewAccess(ObjectNode accessReview) {
                return uncachedLookups.reviewAccess(accessReview, reviewDeadline);
            }
        };
    }
}
