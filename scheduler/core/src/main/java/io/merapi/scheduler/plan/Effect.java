package io.merapi.scheduler.plan;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKindStatus;
import io.merapi.api.gpu.GpuReplacementAnnotation;
import io.merapi.api.nodereservation.NodeReservationStatus;
import io.merapi.api.vgpu.VgpuLedger;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One request to the API server that a cycle has decided on. {@code gang} is the key of the gang that it is for: gangs
 * take turns in the write lanes, so a large one does not delay a small one.
 */
public sealed interface Effect {
    /**
     * Binds a pod. The pod stays charged to {@code queue} and {@code user}, and stays in {@code group}, whatever
     * changes later, so all three are written on it as annotations.
     *
     * @param runTime the value for the annotation merapi.io/run-time, or null to write none
     */
    record Bind(
            ObjectRef pod,
            String gang,
            String node,
            String queue,
            String group,
            String user,
            Instant podCreated,
            @Nullable VgpuBinding vgpus,
            @Nullable String runTime)
            implements Effect {}

    /**
     * The vGPU cards that a {@link Bind} gives the pod.
     *
     * @param locksNode whether the node's lock must be taken first
     */
    record VgpuBinding(VgpuLedger ledger, Instant assignedAt, boolean locksNode) {}

    /**
     * Marks this version of a pod as done with, so that no vGPU device plugin gives its cards to another pod.
     *
     * @param failure if not null, the pod is also failed with this message, as if its kubelet had rejected it
     */
    record WithdrawVgpus(
            ObjectRef pod,
            String gang,
            String resourceVersion,
            @Nullable String failure) implements Effect {}

    /** Writes the annotations of {@link Bind} on a pod that got its node in another way. */
    record AnnotateBoundPod(ObjectRef pod, String gang, String queue, String group, String user) implements Effect {}

    /**
     * Gives each of the pods the DisruptionTarget condition, and only then deletes them. After a crash in between, the
     * new scheduler sees the condition and finishes the eviction, so no gang is left half evicted.
     *
     * @param preemptor the key of the gang that gets the freed capacity, if any does
     */
    record Evict(
            List<ObjectRef> pods,
            String gang,
            @Nullable ObjectRef group,
            String message,
            @Nullable String preemptor) implements Effect {
        public boolean preemption() {
            return preemptor != null;
        }
    }

    /** Shortens the grace period of a terminating pod, so that its kubelet kills it now. */
    record EndGracePeriod(ObjectRef pod, String gang) implements Effect {}

    /** Writes the annotation on the PodGroup, and then deletes those of the pods that still have no node. */
    record ReplacePods(
            List<ObjectRef> pods, String gang, ObjectRef group, GpuReplacementAnnotation annotation, String message)
            implements Effect {}

    /**
     * Reads a PodGroup from the API server, in case its watch is behind the pod watch. {@code podsSeen} is returned in
     * the answer.
     */
    record ReadPodGroup(ObjectRef group, String gang, long podsSeen) implements Effect {}

    /**
     * Writes to a volume or a claim before a pod is bound. A failure is reported for the pod with {@code podUid}, which
     * is empty for a write that undoes an earlier one.
     */
    record WriteClaim(ClaimWrite write, String gang, String podUid) implements Effect {}

    /**
     * Replaces a PodGroup's status, and the annotations that the scheduler owns.
     *
     * @param urgent whether something waits for this write. The controller creates pods only once the group has left
     *     Pending and has its GPU kinds, and evictions start only once the hold is recorded
     * @param conditionChanged whether to record an event too
     * @param waited how long the gang waited, if this write says that it has started
     */
    record UpdatePodGroupStatus(
            ObjectRef group,
            String gang,
            PodGroupStatusFacts status,
            boolean urgent,
            boolean conditionChanged,
            @Nullable Duration waited)
            implements Effect {}

    /**
     * Sets the condition {@code PodScheduled=False}. It applies only to this resourceVersion, so it never lands on a
     * pod that has been bound since.
     */
    record MarkPodUnschedulable(ObjectRef pod, String gang, String resourceVersion, UnschedulableCondition condition)
            implements Effect {}

    /** Sets a queue's status.allocated, and removes the {@code dropped} resources from it. */
    record UpdateQueueStatus(ObjectRef queue, Map<String, Long> allocated, Set<String> dropped) implements Effect {}

    record UpdateGpuKindStatus(ObjectRef kind, GpuKindStatus status) implements Effect {}

    record UpdateNodeReservationStatus(ObjectRef reservation, NodeReservationStatus status) implements Effect {}

    record RecordNodeReservationWarning(ObjectRef reservation, String reason, String message) implements Effect {}

    record RecordPodWarning(ObjectRef pod, String reason, String message) implements Effect {}

    record RecordPodGroupWarning(ObjectRef group, String reason, String message) implements Effect {}

    record RecordQueueWarning(ObjectRef queue, String reason, String message) implements Effect {}

    /**
     * Reports that a cycle threw an exception. {@code target} is the object that was quarantined for it, or null if
     * none was or it cannot have events.
     */
    record ReportFailure(@Nullable InvolvedObject target, String message, Throwable cause) implements Effect {
        public record InvolvedObject(Class<? extends HasMetadata> kind, ObjectRef ref) {}
    }
}
