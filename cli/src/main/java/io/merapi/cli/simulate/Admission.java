package io.merapi.cli.simulate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.admission.core.config.AdmissionSettings;
import io.merapi.admission.core.job.JobDefaults;
import io.merapi.admission.core.job.JobRules;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.queue.QueueValidationFacts;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.Operation;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.KubeObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The defaults and rules that an object meets on its way into the store. A refusal is a {@link CommandException}. */
record Admission(Store store) {
    KubeObject create(Class<? extends HasMetadata> kind, ObjectNode manifest) {
        var kubeObject = new KubeObject(kind, manifest);
        Optional<String> queue = store.find(Namespace.class, kubeObject.namespace())
                .map(namespace -> namespace.annotation(Keys.QUEUE_CHOICE))
                .filter(name -> !name.isEmpty());
        if (kind == Job.class) {
            ObjectNode job =
                    JobDefaults.defaultedNewJob(review(Operation.CREATE, kubeObject, Json.object()), queue, settings());
            judge(review(Operation.CREATE, new KubeObject(kind, job), Json.object()));
            return store.create(kind, job);
        }
        if (kind == PodGroup.class
                && Set.of("", Keys.DEFAULT_QUEUE).contains(kubeObject.textAt("/spec/queue"))
                && kubeObject.annotation(Keys.QUEUE_CHOICE).isEmpty()) {
            manifest.withObjectProperty("spec").put("queue", queue.orElse(Keys.DEFAULT_QUEUE));
        }
        return store.create(kind, manifest);
    }

    KubeObject patch(KubeObject kubeObject, JsonNode patch) {
        if (kubeObject.kind() == Job.class) {
            judge(review(Operation.UPDATE, kubeObject.patched(patch), kubeObject.json()));
        }
        return store.patch(kubeObject, patch);
    }

    private void judge(AdmissionRequest admissionRequest) {
        var queues = new QueueSnapshot(store.all(Queue.class).stream()
                .map(queue -> QueueValidationFacts.of(queue.json()))
                .toList());
        List<String> faults =
                JobRules.check(admissionRequest, queues, settings()).errors();
        if (!faults.isEmpty()) {
            throw new CommandException(String.join("; ", faults));
        }
    }

    private static AdmissionRequest review(Operation operation, KubeObject kubeObject, ObjectNode before) {
        return new AdmissionRequest(
                "", operation, kubeObject.namespace(), kubeObject.json(), before, Json.object(), true);
    }

    private AdmissionSettings settings() {
        return new AdmissionSettings(store.setup().schedulerNames(), Integer.MAX_VALUE, true, true);
    }
}
