package io.merapi.controller.wiring.job;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobAction.ConfirmJobExists;
import io.merapi.controller.core.job.plan.JobAction.CreateDependent;
import io.merapi.controller.core.job.plan.JobAction.CreatePod;
import io.merapi.controller.core.job.plan.JobAction.CreatePodGroup;
import io.merapi.controller.core.job.plan.JobAction.DeleteCommand;
import io.merapi.controller.core.job.plan.JobAction.DeleteDependent;
import io.merapi.controller.core.job.plan.JobAction.DeleteJob;
import io.merapi.controller.core.job.plan.JobAction.DeletePod;
import io.merapi.controller.core.job.plan.JobAction.DeletePodGroup;
import io.merapi.controller.core.job.plan.JobAction.ForceDeletePod;
import io.merapi.controller.core.job.plan.JobAction.MarkForwarded;
import io.merapi.controller.core.job.plan.JobAction.UpdateDependent;
import io.merapi.controller.core.job.plan.JobAction.UpdatePodGroup;
import io.merapi.controller.core.job.plan.JobAction.WriteClaimNames;
import io.merapi.controller.core.job.plan.JobAction.WriteStatus;
import io.merapi.controller.core.job.plugins.DependentResource;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.write.WriteOutcome;
import io.merapi.controller.wiring.write.ObjectRequests;
import io.merapi.controller.wiring.write.WriteOutcomes;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** Translates each {@link JobAction} into its request to the API server, and the reply into an outcome. */
final class JobRequests {
    private JobRequests() {}

    static Lane lane(JobAction action) {
        if (action instanceof WriteStatus write) {
            return write.routine() ? Lane.PROGRESS : Lane.STATUS;
        }
        return Lane.DECISIONS;
    }

    static Request request(ObjectRef job, JobAction action, Supplier<SshKeyPair> sshKeys) {
        String namespace = job.namespace();
        return switch (action) {
            case CreatePod pod ->
                Request.postJson(ApiPath.of(Pod.class, namespace), pod.factory().manifest(pod.index()));
            case DeletePod(JobPodFacts pod) -> Request.delete(ApiPath.of(Pod.class, namespace, pod.name()), pod.uid());
            case ForceDeletePod pod -> Request.forceDelete(ApiPath.of(Pod.class, namespace, pod.name()), pod.uid());
            case CreatePodGroup(PodGroup group) -> Request.post(ApiPath.of(PodGroup.class, namespace), group);
            case UpdatePodGroup(ObjectRef group, ObjectNode patch) ->
                Request.mergePatch(ObjectRequests.path(PodGroup.class, group), patch);
            case DeletePodGroup(ObjectRef group) -> ObjectRequests.delete(PodGroup.class, group);
            case ConfirmJobExists _ -> Request.get(ObjectRequests.path(Job.class, job));
            case MarkForwarded _ -> ObjectRequests.annotate(Job.class, job, Keys.JOB_FORWARDING, "true");
            case WriteStatus write -> ObjectRequests.patchStatus(Job.class, job, write.version(), write.patch());
            case CreateDependent(Job owner, DependentResource dependent) ->
                Request.post(ApiPath.of(dependent.kind().type(), namespace), dependent.manifest(owner, sshKeys));
            case UpdateDependent(DependentResourceFacts stored, DependentResource dependent) ->
                Request.mergePatch(
                        ObjectRequests.path(stored.kind().type(), stored.ref()),
                        dependent.patch(stored.ref().uid()));
            case DeleteDependent(DependentResourceFacts stored) ->
                ObjectRequests.delete(stored.kind().type(), stored.ref());
            case WriteClaimNames(Map<Integer, String> names) ->
                Request.jsonPatch(ObjectRequests.path(Job.class, job), claimNamesPatch(job, names));
            case DeleteCommand(ObjectRef command) -> ObjectRequests.delete(Command.class, command);
            case DeleteJob(String version) -> Request.deleteInForeground(ObjectRequests.path(Job.class, job), version);
        };
    }

    /** A Secret may need a new RSA key, which takes too long to generate on a thread that other writes need. */
    static boolean isSlowToBuild(JobAction action) {
        return action instanceof CreateDependent create && create.dependent().kind() == DependentResource.Kind.SECRET;
    }

    private static ArrayNode claimNamesPatch(ObjectRef job, Map<Integer, String> names) {
        ArrayNode patch = Json.MAPPER.createArrayNode();
        patch.addObject().put("op", "test").put("path", "/metadata/uid").put("value", job.uid());
        names.forEach((position, name) -> patch.addObject()
                .put("op", "add")
                .put("path", "/spec/volumes/" + position + "/volumeClaimName")
                .put("value", name));
        return patch;
    }

    static WriteOutcome outcome(ObjectRef job, JobAction action, Reply reply) {
        return switch (action) {
            case CreatePod _, CreatePodGroup _, CreateDependent _ -> WriteOutcomes.ofCreation(reply);
            case DeletePod _,
                    ForceDeletePod _,
                    UpdatePodGroup _,
                    DeletePodGroup _,
                    MarkForwarded _,
                    UpdateDependent _,
                    DeleteDependent _,
                    WriteClaimNames _,
                    DeleteCommand _,
                    DeleteJob _ -> WriteOutcomes.ofChange(reply);
            case ConfirmJobExists _ -> WriteOutcomes.ofConfirmation(reply, job.uid());
            case WriteStatus write -> WriteOutcomes.ofPatch(reply, write.version());
        };
    }

    /**
     * The reason of the Warning event for an action that keeps failing. It is empty where the job's status reports the
     * failure.
     */
    static Optional<String> failureEventReason(JobAction action) {
        return switch (action) {
            case CreatePod _, CreatePodGroup _, UpdatePodGroup _, CreateDependent _, UpdateDependent _ ->
                Optional.empty();
            case DeletePod _, ForceDeletePod _, DeleteCommand _, DeleteJob _ -> Optional.of("FailedDelete");
            case DeleteDependent _ -> Optional.of("PluginError");
            case WriteClaimNames _ -> Optional.of("PVCError");
            case DeletePodGroup _ -> Optional.of("PodGroupError");
            case ConfirmJobExists _, MarkForwarded _, WriteStatus _ -> Optional.of("JobStatusError");
        };
    }
}
