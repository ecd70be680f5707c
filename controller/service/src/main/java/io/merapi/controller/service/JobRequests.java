package io.merapi.controller.service;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.ApiPath;
import io.merapi.client.Lane;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.controller.core.Outcome;
import io.merapi.controller.core.job.JobAction;
import io.merapi.controller.core.job.JobAction.ConfirmJob;
import io.merapi.controller.core.job.JobAction.CreateGroup;
import io.merapi.controller.core.job.JobAction.CreatePod;
import io.merapi.controller.core.job.JobAction.DeleteGroup;
import io.merapi.controller.core.job.JobAction.DeletePod;
import io.merapi.controller.core.job.JobAction.MarkForwarded;
import io.merapi.controller.core.job.JobAction.UpdateGroup;
import io.merapi.controller.core.job.JobAction.WriteStatus;
import io.merapi.controller.core.job.PodFact;
import java.util.Map;
import java.util.Optional;

/** A job's actions as calls to the API server. */
final class JobRequests {
    private JobRequests() {}

    static Lane lane(JobAction action) {
        if (action instanceof WriteStatus write) {
            return write.routine() ? Lane.PROGRESS : Lane.STATUS;
        }
        return Lane.DECISIONS;
    }

    static Request request(ObjectRef job, JobAction action) {
        String namespace = job.namespace();
        return switch (action) {
            case CreatePod pod ->
                Request.postJson(ApiPath.of(Pod.class, namespace), pod.mould().manifest(pod.index()));
            case DeletePod(PodFact pod) -> Request.delete(ApiPath.of(Pod.class, namespace, pod.name()), pod.uid());
            case CreateGroup(PodGroup group) -> Request.post(ApiPath.of(PodGroup.class, namespace), group);
            case UpdateGroup(ObjectRef group, ObjectNode patch) ->
                Request.mergePatch(ObjectRequests.path(PodGroup.class, group), patch);
            case DeleteGroup(ObjectRef group) -> ObjectRequests.delete(PodGroup.class, group);
            case ConfirmJob _ -> Request.get(ObjectRequests.path(Job.class, job));
            case MarkForwarded _ -> ObjectRequests.annotate(Job.class, job, Keys.JOB_FORWARDING, "true");
            case WriteStatus write ->
                Request.mergePatch(
                        ObjectRequests.path(Job.class, job) + "/status",
                        Map.of("metadata", Map.of("resourceVersion", write.version()), "status", write.patch()));
        };
    }

    static Outcome outcome(ObjectRef job, JobAction action, Reply reply) {
        return switch (action) {
            case CreatePod _, CreateGroup _ -> Outcomes.ofCreation(reply);
            case DeletePod _, UpdateGroup _, DeleteGroup _, MarkForwarded _ -> Outcomes.ofChange(reply);
            case ConfirmJob _ -> Outcomes.ofConfirmation(reply, job.uid());
            case WriteStatus write -> Outcomes.ofPatch(reply, write.version());
        };
    }

    /** The reason of the event that tells of a failing action, unless the job's status tells of it. */
    static Optional<String> troubleEvent(JobAction action) {
        return switch (action) {
            case CreatePod _, CreateGroup _, UpdateGroup _ -> Optional.empty();
            case DeletePod _ -> Optional.of("FailedDelete");
            case DeleteGroup _ -> Optional.of("PodGroupError");
            case ConfirmJob _, MarkForwarded _, WriteStatus _ -> Optional.of("JobStatusError");
        };
    }
}
