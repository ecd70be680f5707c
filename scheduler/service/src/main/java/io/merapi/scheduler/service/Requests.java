package io.merapi.scheduler.service;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.ApiPath;
import io.merapi.client.Request;
import io.merapi.scheduler.claims.ClaimWrite;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Patches;
import java.time.Instant;

/** Effects in the API server's terms. */
final class Requests {
    private Requests() {}

    static String path(ObjectRef pod) {
        return ApiPath.of(Pod.class, pod.namespace(), pod.name());
    }

    static Request bind(Effect.Bind bind) {
        ObjectNode binding = Patches.charge(bind.pod(), bind.queue(), bind.group())
                .put("apiVersion", "v1")
                .put("kind", "Binding");
        binding.withObjectProperty("metadata").put("name", bind.pod().name());
        binding.putObject("target").put("kind", "Node").put("name", bind.node());
        return Request.post(path(bind.pod()) + "/binding", binding);
    }

    /** Through the status subresource, which also takes annotations: the chart's policy lets nobody change these two through the pod itself. */
    static Request charge(Effect.RecordCharge effect) {
        return Request.strategicPatch(
                path(effect.pod()) + "/status", Patches.charge(effect.pod(), effect.queue(), effect.group()));
    }

    static Request podReport(Effect.ReportPod effect, Instant now) {
        ObjectNode patch = Patches.podCondition(
                effect.pod(),
                "PodScheduled",
                "False",
                effect.report().reason(),
                effect.report().message(),
                now);
        patch.withObjectProperty("metadata").put("resourceVersion", effect.version());
        return Request.strategicPatch(path(effect.pod()) + "/status", patch);
    }

    static Request disruptionTarget(ObjectRef pod, String message, Instant now) {
        return Request.strategicPatch(path(pod) + "/status", Patches.disruptionTarget(pod, message, now));
    }

    static Request reprieve(ObjectRef pod, Instant now) {
        return Request.strategicPatch(
                path(pod) + "/status",
                Patches.podCondition(
                        pod,
                        "DisruptionTarget",
                        "False",
                        "EvictionCalledOff",
                        "not all of its gang could be evicted",
                        now));
    }

    static Request claim(ClaimWrite write) {
        ObjectRef object = write.object();
        return Request.mergePatch(
                ApiPath.of(write.kind(), object.namespace().isEmpty() ? null : object.namespace(), object.name())
                        + (write.status() ? "/status" : ""),
                write.patch());
    }

    static Request groupReport(Effect.ReportGroup effect) {
        return Request.mergePatch(
                ApiPath.of(
                        PodGroup.class,
                        effect.group().namespace(),
                        effect.group().name()),
                Patches.of(effect));
    }

    static Request queueReport(Effect.ReportQueue effect) {
        return Request.mergePatch(ApiPath.of(Queue.class, null, effect.queue().name()) + "/status", Patches.of(effect));
    }

    static Request gpuKindReport(Effect.ReportGpuKind effect) {
        return Request.mergePatch(
                ApiPath.of(GpuKind.class, null, effect.kind().name()) + "/status", Patches.of(effect));
    }
}
