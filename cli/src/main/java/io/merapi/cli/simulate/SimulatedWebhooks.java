package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.fabric8.zjsonpatch.JsonPatch;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.job.JobEditRules;
import io.merapi.admission.core.job.JobRules;
import io.merapi.admission.core.podgroup.PodGroupDefaults;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.queuepolicy.QueuePolicyRules;
import io.merapi.admission.core.queuepolicy.WorkloadPolicyRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.Operation;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.nodereservation.ParsedNodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.QueuePolicies;
import io.merapi.inmemory.apiserver.AdmissionPlugin;
import io.merapi.inmemory.podadmission.StoreGpuPodReader;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the rules of Merapi's admission webhooks in a simulation: the defaults and validation of jobs, the validation of QueuePolicies, and the defaults
 * of PodGroups. A PodGroup is not validated, so one whose queue is missing or closed is stored, and reports that as the
 * reason why it waits.
 */
record SimulatedWebhooks(ObjectStore store, List<String> schedulerNames) implements AdmissionPlugin {

    @Override
    public Optional<String> refusal(
            Class<? extends HasMetadata> kind, ObjectNode object, @Nullable StoredObject before) {
        if (before == null) {
            applyDefaults(kind, object);
        }
        if (kind == NodeReservation.class) {
            ParsedNodeReservation parsed =
                    ParsedNodeReservation.ofSpec(object.at("/metadata/name").asText(), object.path("spec"));
            return parsed.faults().isEmpty() ? Optional.empty() : Optional.of(parsed.describeFaults());
        }
        List<String> errors = List.of();
        if (kind == Job.class) {
            errors = JobEditRules.check(request(object, before), this::checkJob, () -> Optional.of(boundPods(before)))
                    .errors();
        } else if (kind == QueuePolicy.class) {
            errors = QueuePolicyRules.check(request(object, before), queues()).errors();
        }
        return errors.isEmpty() ? Optional.empty() : Optional.of(String.join("; ", errors));
    }

    private List<JsonNode> boundPods(@Nullable StoredObject job) {
        return Stream.ofNullable(job)
                .flatMap(owner -> store.ownedBy(owner.uid()).stream())
                .filter(owned -> owned.kind() == Pod.class && !owned.nodeName().isEmpty())
                .<JsonNode>map(StoredObject::json)
                .toList();
    }

    private ValidationResult checkJob(AdmissionRequest request) {
        QueueSnapshot queues = queues();
        if (queues.policies().isEmpty()) {
            return JobRules.check(request, queues, settings());
        }
        Map<String, String> labels = store.find(Namespace.class, request.namespace())
                .map(QueuePolicies::labelsOf)
                .orElse(Map.of());
        ValidationResult result = JobRules.check(request, queues.forNamespace(labels), settings());
        var byPolicies = new WorkloadPolicyRules(
                request,
                queues,
                labels,
                QueuePolicies.defaultClass(store.stream(PriorityClass.class)),
                () -> StoreGpuPodReader.inventoryOf(store));
        result.merge(byPolicies.checkJob(settings()), UnaryOperator.identity());
        return result;
    }

    private QueueSnapshot queues() {
        return StoreGpuPodReader.queuesOf(store);
    }

    private void applyDefaults(Class<? extends HasMetadata> kind, ObjectNode object) {
        if (kind == Job.class) {
            replace(object, JobDefaults.defaultedNewJob(request(object, null), namespaceQueue(object), settings()));
        } else if (kind == Namespace.class) {
            // The API server adds this label, so that a selector can name the namespace.
            object.withObject("/metadata/labels")
                    .put(
                            "kubernetes.io/metadata.name",
                            object.at("/metadata/name").asText());
        } else if (kind == PodGroup.class) {
            JsonNode patch = PodGroupDefaults.apply(request(object, null), namespaceQueue(object))
                    .patch();
            if (!patch.isEmpty()) {
                replace(object, (ObjectNode) JsonPatch.apply(patch, object));
            }
        } else if (kind == Pod.class && object.at("/metadata/labels") instanceof ObjectNode labels) {
            // Coscheduling's PodGroups are not simulated, so the pod would wait for its group for ever.
            labels.remove(Keys.COSCHEDULING_GROUP);
        }
    }

    private static void replace(ObjectNode object, ObjectNode defaulted) {
        ObjectNode fields = Json.object().setAll(defaulted);
        object.removeAll().setAll(fields);
    }

    private Optional<String> namespaceQueue(ObjectNode object) {
        return store.find(Namespace.class, object.at("/metadata/namespace").asText())
                .map(namespace -> namespace.annotation(Keys.QUEUE_CHOICE))
                .filter(queue -> !queue.isEmpty());
    }

    private static AdmissionRequest request(ObjectNode object, @Nullable StoredObject before) {
        return new AdmissionRequest(
                "",
                before == null ? Operation.CREATE : Operation.UPDATE,
                object.at("/metadata/namespace").asText(),
                object,
                before == null ? Json.object() : before.json(),
                Json.object(),
                true);
    }

    private AdmissionSettings settings() {
        return new AdmissionSettings(schedulerNames, Integer.MAX_VALUE, true, true);
    }
}
