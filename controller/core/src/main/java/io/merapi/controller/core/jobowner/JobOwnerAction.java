package io.merapi.controller.core.jobowner;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.Users;
import io.merapi.api.VolcanoResource;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.facts.PropagatedMetadata;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.PlannedWrite;
import java.util.List;
import java.util.Optional;

/** A write that the planner of a CronJob, JobFlow or JobTemplate asks for. */
public sealed interface JobOwnerAction extends PlannedWrite {
    /** The events to record once it is accepted. */
    List<EventContent> events();

    /** The job's name is deterministic, so a repeated request cannot create a second job. */
    record CreateJob(String key, String name, ObjectNode manifest, List<EventContent> events)
            implements JobOwnerAction {
        /** Admission believes the user that the controller gives, so none may come from a template's annotations. */
        public static CreateJob of(
                String key,
                HasMetadata owner,
                Optional<String> user,
                String name,
                ObjectMeta metadata,
                Object spec,
                String reason) {
            Users.ANNOTATIONS.forEach(metadata.getAnnotations()::remove);
            user.ifPresent(known -> metadata.getAnnotations().put(Keys.USER, known));
            PropagatedMetadata.pick(
                            WireValues.mapOrEmpty(owner.getMetadata().getAnnotations()), List.of(Keys.QUEUE_CHOICE))
                    .forEach(metadata.getAnnotations()::putIfAbsent);
            metadata.setName(name);
            metadata.setOwnerReferences(List.of(Owners.controlledBy(owner)));
            ObjectNode job = Json.object()
                    .put("apiVersion", HasMetadata.getApiVersion(Job.class))
                    .put("kind", "Job");
            job.set("metadata", Json.MAPPER.valueToTree(metadata));
            job.set("spec", Json.MAPPER.valueToTree(spec));
            return new CreateJob(key, name, job, List.of(EventContent.normal(reason, "created job " + name)));
        }
    }

    record DeleteJob(ObjectRef job, List<EventContent> events) implements JobOwnerAction {
        @Override
        public String key() {
            return job.uid();
        }

        @Override
        public String backoffKey() {
            return "deletions";
        }
    }

    /** Sets annotations of the owner or of one of its jobs, and removes those that are null, if it still has this version. */
    record Annotate(
            Class<? extends HasMetadata> kind,
            ObjectRef object,
            String version,
            ObjectNode annotations,
            List<EventContent> events)
            implements JobOwnerAction {
        @Override
        public String key() {
            return "annotations/" + object.uid();
        }
    }

    /** Has a resourceVersion precondition. */
    record WriteStatus(String version, ObjectNode patch, List<EventContent> events) implements JobOwnerAction {
        public static Optional<JobOwnerAction> of(
                VolcanoResource<?, ?> owner, Object status, List<EventContent> events) {
            ObjectNode patch = MergePatch.between(owner.getStatus(), status);
            return patch.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new WriteStatus(owner.getMetadata().getResourceVersion(), patch, events));
        }

        @Override
        public String key() {
            return "status";
        }
    }
}
