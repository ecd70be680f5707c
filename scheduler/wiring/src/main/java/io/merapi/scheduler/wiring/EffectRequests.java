package io.merapi.scheduler.wiring;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.EffectPatches;
import java.time.Instant;

/** Builds the HTTP request for each effect. */
final class EffectRequests {
    private EffectRequests() {}

    static String podPath(ObjectRef pod) {
        return ApiPath.of(Pod.class, pod.namespace(), pod.name());
    }

    static Request bind(Effect.Bind bind) {
        ObjectNode binding = EffectPatches.boundAnnotations(bind.pod(), bind.queue(), bind.group(), bind.user())
                .put("apiVersion", "v1")
                .put("kind", "Binding");
        binding.withObjectProperty("metadata").put("name", bind.pod().name());
        if (bind.runTime() != null) {
            binding.withObject("/metadata/annotations").put(Keys.RUN_TIME, bind.runTime());
        }
        if (bind.vgpus() != null) {
            bind.vgpus()
                    .ledger()
                    .bindingAnnotations(bind.node(), bind.vgpus().assignedAt())
                    .forEach(binding.withObject("/metadata/annotations")::put);
        }
        binding.putObject("target").put("kind", "Node").put("name", bind.node());
        return Request.post(podPath(bind.pod()) + "/binding", binding);
    }

    /**
     * Writes through the status subresource, which also accepts annotations. The chart's admission policy lets nobody
     * change these two annotations through the pod itself.
     */
    static Request annotateBoundPod(Effect.AnnotateBoundPod effect) {
        return Request.strategicPatch(
                podPath(effect.pod()) + "/status",
                EffectPatches.boundAnnotations(effect.pod(), effect.queue(), effect.group(), effect.user()));
    }

    static Request withdrawVgpus(Effect.WithdrawVgpus effect) {
        return Request.strategicPatch(podPath(effect.pod()) + "/status", EffectPatches.of(effect));
    }

    static Request markUnschedulable(Effect.MarkPodUnschedulable effect, Instant now) {
        ObjectNode patch = EffectPatches.podCondition(
                effect.pod(),
                "PodScheduled",
                "False",
                effect.condition().reason(),
                effect.condition().message(),
                now);
        patch.withObjectProperty("metadata").put("resourceVersion", effect.resourceVersion());
        return Request.strategicPatch(podPath(effect.pod()) + "/status", patch);
    }

    static Request disruptionTarget(ObjectRef pod, String message, Instant now) {
        return Request.strategicPatch(podPath(pod) + "/status", EffectPatches.disruptionTarget(pod, message, now));
    }

    static Request clearDisruptionTarget(ObjectRef pod, Instant now) {
        return Request.strategicPatch(
                podPath(pod) + "/status",
                EffectPatches.podCondition(
                        pod,
                        "DisruptionTarget",
                        "False",
                        "EvictionCalledOff",
                        "not all of its gang could be evicted",
                        now));
    }

    static Request patchClaim(ClaimWrite write) {
        ObjectRef object = write.object();
        return Request.mergePatch(
                ApiPath.of(write.kind(), object.namespace().isEmpty() ? null : object.namespace(), object.name())
                        + (write.status() ? "/status" : ""),
                write.patch());
    }

    static Request podGroupStatus(Effect.UpdatePodGroupStatus effect) {
        return Request.mergePatch(
                ApiPath.of(
                        PodGroup.class,
                        effect.group().namespace(),
                        effect.group().name()),
                EffectPatches.of(effect));
    }

    static Request gpuReplacement(Effect.ReplacePods effect) {
        return Request.mergePatch(
                ApiPath.of(
                        PodGroup.class,
                        effect.group().namespace(),
                        effect.group().name()),
                EffectPatches.of(effect));
    }

    static Request queueStatus(Effect.UpdateQueueStatus effect) {
        return Request.mergePatch(
                ApiPath.of(Queue.class, null, effect.queue().name()) + "/status", EffectPatches.of(effect));
    }

    static Request nodeReservationStatus(Effect.UpdateNodeReservationStatus effect) {
        return Request.mergePatch(
                ApiPath.of(NodeReservation.class, null, effect.reservation().name()) + "/status",
                EffectPatches.of(effect));
    }

    static Request gpuKindStatus(Effect.UpdateGpuKindStatus effect) {
        return Request.mergePatch(
                ApiPath.of(GpuKind.class, null, effect.kind().name()) + "/status", EffectPatches.of(effect));
    }
}
