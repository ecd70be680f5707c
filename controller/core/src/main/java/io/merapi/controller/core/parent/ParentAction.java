package io.merapi.controller.core.parent;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.VolcanoResource;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.Change;
import io.merapi.controller.core.Notice;
import java.util.List;
import java.util.Optional;

/** The writes of an object that makes jobs. */
public sealed interface ParentAction extends Change {
    /** The events to record once it is accepted. */
    List<Notice> notices();

    /** The name is fixed, so a repeat makes no second job. */
    record CreateJob(String key, String name, ObjectNode manifest, List<Notice> notices) implements ParentAction {
        static CreateJob of(
                String key, HasMetadata parent, String name, ObjectMeta metadata, Object spec, String reason) {
            metadata.setName(name);
            metadata.setOwnerReferences(List.of(Owners.controlledBy(parent)));
            ObjectNode job = Json.object()
                    .put("apiVersion", HasMetadata.getApiVersion(Job.class))
                    .put("kind", "Job");
            job.set("metadata", Json.MAPPER.valueToTree(metadata));
            job.set("spec", Json.MAPPER.valueToTree(spec));
            return new CreateJob(key, name, job, List.of(Notice.normal(reason, "created job " + name)));
        }
    }

    record DeleteJob(ObjectRef job, List<Notice> notices) implements ParentAction {
        @Override
        public String key() {
            return job.uid();
        }

        @Override
        public String subject() {
            return "deletions";
        }
    }

    /** Applies only to the version that it was planned from. */
    record WriteStatus(String version, ObjectNode patch, List<Notice> notices) implements ParentAction {
        static Optional<ParentAction> of(VolcanoResource<?, ?> parent, Object status, List<Notice> notices) {
            ObjectNode patch = MergePatch.between(parent.getStatus(), status);
            return patch.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new WriteStatus(parent.getMetadata().getResourceVersion(), patch, notices));
        }

        @Override
        public String key() {
            return "status";
        }
    }
}
