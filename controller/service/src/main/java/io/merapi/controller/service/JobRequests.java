package io.merapi.controller.service;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.ApiPath;
import io.merapi.client.Lane;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.controller.core.Outcome;
import io.merapi.controller.core.job.JobAction;
import io.merapi.controller.core.job.JobAction.ConfirmJob;
import io.merapi.controller.core.job.JobAction.CreateCompanion;
import io.merapi.controller.core.job.JobAction.CreateGroup;
import io.merapi.controller.core.job.JobAction.CreatePod;
import io.merapi.controller.core.job.JobAction.DeleteCommand;
import io.merapi.controller.core.job.JobAction.DeleteCompanion;
import io.merapi.controller.core.job.JobAction.DeleteGroup;
import io.merapi.controller.core.job.JobAction.DeleteJob;
import io.merapi.controller.core.job.JobAction.DeletePod;
import io.merapi.controller.core.job.JobAction.ForceDeletePod;
import io.merapi.controller.core.job.JobAction.MarkForwarded;
import io.merapi.controller.core.job.JobAction.NameClaims;
import io.merapi.controller.core.job.JobAction.UpdateCompanion;
import io.merapi.controller.core.job.JobAction.UpdateGroup;
import io.merapi.controller.core.job.JobAction.WriteStatus;
import io.merapi.controller.core.job.PodFact;
import io.merapi.controller.core.plugins.Companion;
import io.merapi.controller.core.plugins.CompanionFact;
import io.merapi.controller.core.plugins.SshKeys;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.interfaces.RSAPrivateCrtKey;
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
            case ForceDeletePod pod -> Request.forceDelete(ApiPath.of(Pod.class, namespace, pod.name()), pod.uid());
            case CreateGroup(PodGroup group) -> Request.post(ApiPath.of(PodGroup.class, namespace), group);
            case UpdateGroup(ObjectRef group, ObjectNode patch) ->
                Request.mergePatch(ObjectRequests.path(PodGroup.class, group), patch);
            case DeleteGroup(ObjectRef group) -> ObjectRequests.delete(PodGroup.class, group);
            case ConfirmJob _ -> Request.get(ObjectRequests.path(Job.class, job));
            case MarkForwarded _ -> ObjectRequests.annotate(Job.class, job, Keys.JOB_FORWARDING, "true");
            case WriteStatus write -> ObjectRequests.patchStatus(Job.class, job, write.version(), write.patch());
            case CreateCompanion(Job owner, Companion companion) ->
                Request.post(
                        ApiPath.of(companion.kind().type(), namespace),
                        companion.manifest(owner, JobRequests::newKeys));
            case UpdateCompanion(CompanionFact stored, Companion companion) ->
                Request.mergePatch(
                        ObjectRequests.path(stored.kind().type(), stored.ref()),
                        companion.patch(stored.ref().uid()));
            case DeleteCompanion(CompanionFact stored) ->
                ObjectRequests.delete(stored.kind().type(), stored.ref());
            case NameClaims(Map<Integer, String> names) ->
                Request.jsonPatch(ObjectRequests.path(Job.class, job), naming(job, names));
            case DeleteCommand(ObjectRef command) -> ObjectRequests.delete(Command.class, command);
            case DeleteJob(String version) -> Request.deleteInForeground(ObjectRequests.path(Job.class, job), version);
        };
    }

    /** Whether building its request takes too long for a thread that others need. */
    static boolean isSlow(JobAction action) {
        return action instanceof CreateCompanion create && create.companion().kind() == Companion.Kind.SECRET;
    }

    private static SshKeys newKeys() {
        try {
            var generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(SshKeys.BITS);
            return SshKeys.of((RSAPrivateCrtKey) generator.generateKeyPair().getPrivate());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("cannot make an RSA key", e);
        }
    }

    private static ArrayNode naming(ObjectRef job, Map<Integer, String> names) {
        ArrayNode patch = Json.MAPPER.createArrayNode();
        patch.addObject().put("op", "test").put("path", "/metadata/uid").put("value", job.uid());
        names.forEach((position, name) -> patch.addObject()
                .put("op", "add")
                .put("path", "/spec/volumes/" + position + "/volumeClaimName")
                .put("value", name));
        return patch;
    }

    static Outcome outcome(ObjectRef job, JobAction action, Reply reply) {
        return switch (action) {
            case CreatePod _, CreateGroup _, CreateCompanion _ -> Outcomes.ofCreation(reply);
            case DeletePod _,
                    ForceDeletePod _,
                    UpdateGroup _,
                    DeleteGroup _,
                    MarkForwarded _,
                    UpdateCompanion _,
                    DeleteCompanion _,
                    NameClaims _,
                    DeleteCommand _,
                    DeleteJob _ -> Outcomes.ofChange(reply);
            case ConfirmJob _ -> Outcomes.ofConfirmation(reply, job.uid());
            case WriteStatus write -> Outcomes.ofPatch(reply, write.version());
        };
    }

    /** The reason of the event that tells of a failing action, unless the job's status tells of it. */
    static Optional<String> troubleEvent(JobAction action) {
        return switch (action) {
            case CreatePod _, CreateGroup _, UpdateGroup _, CreateCompanion _, UpdateCompanion _ -> Optional.empty();
            case DeletePod _, ForceDeletePod _, DeleteCommand _, DeleteJob _ -> Optional.of("FailedDelete");
            case DeleteCompanion _ -> Optional.of("PluginError");
            case NameClaims _ -> Optional.of("PVCError");
            case DeleteGroup _ -> Optional.of("PodGroupError");
            case ConfirmJob _, MarkForwarded _, WriteStatus _ -> Optional.of("JobStatusError");
        };
    }
}
