package io.merapi.scheduler.plan;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKindStatus;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.api.pod.EvictionMessage;
import io.merapi.api.resources.Quantities;
import io.merapi.api.vgpu.VgpuKeys;
import io.merapi.scheduler.facts.pod.PendingVgpuAllocation;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Builds the patches that effects send. Each includes the object's UID, so it cannot change a new object of the same
 * name.
 */
public final class EffectPatches {
    private EffectPatches() {}

    /**
     * Patches only the status and the scheduler's own annotations, because the group's owner may be changing its spec
     * at the same time.
     */
    public static ObjectNode of(Effect.UpdatePodGroupStatus effect) {
        PodGroupStatusFacts desired = effect.status();
        ObjectNode patch = patchOf(effect.group());
        patch.withObjectProperty("metadata")
                .putObject("annotations")
                .put(Keys.GPU_CHOICE, desired.gpus().toAnnotation())
                .put(
                        Keys.STARTED_WITH,
                        desired.startedWith() == null
                                ? null
                                : desired.startedWith().toAnnotation())
                .put(
                        Keys.RUN_TIME,
                        desired.runTime() == null ? null : desired.runTime().toAnnotation())
                .put(Keys.HISTORY, desired.history())
                .put(Keys.HOLD, desired.hold() == null ? null : desired.hold().toAnnotation())
                .put(
                        Keys.RECLAIM_AFTER,
                        desired.reclaimAfter() == null ? null : WireValues.formatTime(desired.reclaimAfter()))
                .put(
                        Keys.ESTIMATED_START,
                        desired.expectedStart() == null ? null : WireValues.formatTime(desired.expectedStart()));
        ObjectNode status = patch.putObject("status")
                .put("phase", requireNonNull(desired.phase()).wire())
                .put("running", orAbsent(desired.running()))
                .put("succeeded", orAbsent(desired.succeeded()))
                .put("failed", orAbsent(desired.failed()))
                .putNull("conditions");
        for (PodGroupStatusFacts.Condition condition : desired.conditions()) {
            status.withArrayProperty("conditions")
                    .addObject()
                    .put("type", condition.type())
                    .put("status", "True")
                    .put("reason", condition.reason())
                    .put("message", condition.message())
                    .put("lastTransitionTime", WireValues.formatTime(condition.since()))
                    .put(
                            "transitionID",
                            UUID.nameUUIDFromBytes((effect.group().uid() + condition).getBytes(StandardCharsets.UTF_8))
                                    .toString());
        }
        return patch;
    }

    public static ObjectNode of(Effect.ReplacePods effect) {
        ObjectNode patch = patchOf(effect.group());
        patch.withObject("/metadata/annotations")
                .put(Keys.GPU_REPLACEMENT, effect.annotation().toAnnotation());
        return patch;
    }

    public static ObjectNode of(Effect.UpdateQueueStatus effect) {
        ObjectNode patch = patchOf(effect.queue());
        ObjectNode allocated = patch.putObject("status").putObject("allocated");
        effect.dropped().forEach(allocated::putNull);
        effect.allocated().forEach((resource, amount) -> allocated.put(resource, Quantities.format(resource, amount)));
        return patch;
    }

    public static ObjectNode of(Effect.UpdateNodeReservationStatus effect) {
        NodeReservationStatus status = effect.status();
        ObjectNode patch = patchOf(effect.reservation());
        patch.putObject("status")
                .put("phase", status.phase())
                .put("end", status.end())
                .put("nodes", status.nodes())
                .put("remainingPods", status.remainingPods())
                .put("message", status.message());
        return patch;
    }

    public static ObjectNode of(Effect.UpdateGpuKindStatus effect) {
        GpuKindStatus status = effect.status();
        ObjectNode patch = patchOf(effect.kind());
        patch.putObject("status")
                .put("nodes", status.nodes())
                .put("gpus", status.gpus())
                .put("memory", status.memory())
                .put("sharedBy", status.sharedBy());
        return patch;
    }

    /**
     * The annotations that record a bound pod's queue, group and user. They can be sent in the Binding, whose annotations the
     * API server copies to the pod.
     */
    public static ObjectNode boundAnnotations(ObjectRef pod, String queue, String group, String user) {
        ObjectNode patch = patchOf(pod);
        patch.withObjectProperty("metadata")
                .putObject("annotations")
                .put(Keys.BOUND_QUEUE, queue)
                .put(Keys.BOUND_GROUP, group)
                .put(Keys.BOUND_USER, user);
        return patch;
    }

    /** The annotations are those that the device plugin writes when it fails, and it finds no card left in them. */
    public static ObjectNode of(Effect.WithdrawVgpus effect) {
        ObjectNode patch = patchOf(effect.pod());
        patch.withObjectProperty("metadata")
                .put("resourceVersion", effect.resourceVersion())
                .putObject("annotations")
                .put(VgpuKeys.TO_ALLOCATE, "")
                .put(VgpuKeys.BIND_PHASE, VgpuKeys.FAILED)
                .put(VgpuKeys.ASSIGNED_TIME, PendingVgpuAllocation.DONE_TIME);
        if (effect.failure() != null) {
            patch.putObject("status")
                    .put("phase", "Failed")
                    .put("reason", "UnexpectedAdmissionError")
                    .put("message", effect.failure());
        }
        return patch;
    }

    public static ObjectNode disruptionTarget(ObjectRef pod, String message, Instant now) {
        return podCondition(
                pod,
                "DisruptionTarget",
                "True",
                "PreemptionByScheduler",
                new EvictionMessage(message).conditionMessage(),
                now);
    }

    public static ObjectNode podCondition(
            ObjectRef pod, String type, String status, String reason, String message, Instant now) {
        ObjectNode patch = patchOf(pod);
        patch.putObject("status")
                .putArray("conditions")
                .addObject()
                .put("type", type)
                .put("status", status)
                .put("reason", reason)
                .put("message", message)
                .put("lastTransitionTime", WireValues.formatTime(now));
        return patch;
    }

    private static ObjectNode patchOf(ObjectRef object) {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").put("uid", object.uid());
        return patch;
    }

    private static @Nullable Integer orAbsent(int count) {
        return count == 0 ? null : count;
    }
}
