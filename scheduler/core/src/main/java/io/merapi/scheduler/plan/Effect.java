package io.merapi.scheduler.plan;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import io.merapi.api.gpu.GpuKindStatus;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One request that the scheduler wants made. {@code gang} says whose turn in the write lanes it takes. */
public sealed interface Effect {
    /** The pod stays charged to {@code queue} and stays in {@code group}, so both are written on it with the bind. */
    record Bind(ObjectRef pod, String gang, String node, String queue, String group, Instant podCreated)
            implements Effect {}

    /** Writes the same on a pod that got its node in another way. */
    record AnnotateBoundPod(ObjectRef pod, String gang, String queue, String group) implements Effect {}

    /**
     * Marks each of a gang's pods as a disruption target, and only then deletes them, so that a crash never leaves part of a gang
     * gone and no trace on the rest.
     *
     * @param preemption whether another gang gets the room
     */
    record Evict(
            List<ObjectRef> pods, String gang, @Nullable ObjectRef group, String message, boolean preemption)
            implements Effect {}

    /** Reads a group from the API server itself. {@code podsSeen} comes back with the answer. */
    record ReadPodGroup(ObjectRef group, String gang, long podsSeen) implements Effect {}

    /** {@code podUid} is whom a failure is held against, and is empty for a write that undoes another. */
    record WriteClaim(ClaimWrite write, String gang, String podUid) implements Effect {}

    /**
     * Replaces a group's status.
     *
     * @param urgent whether something waits for it: pods for the group to leave Pending or for its choice of GPUs, or evictions for its hold
     * @param conditionChanged whether its condition changed, which is worth an event
     * @param waited how long the group took to start, if this says that it has
     */
    record UpdatePodGroupStatus(
            ObjectRef group,
            String gang,
            PodGroupStatusFacts status,
            boolean urgent,
            boolean conditionChanged,
            @Nullable Duration waited)
            implements Effect {}

    /** Applies only to that version of the pod, so that it can never land on one that has been bound. */
    record MarkPodUnschedulable(ObjectRef pod, String gang, String resourceVersion, UnschedulableCondition condition)
            implements Effect {}

    /** Sets a queue's status.allocated, and removes the {@code dropped} resources from it. */
    record UpdateQueueStatus(ObjectRef queue, Map<String, Long> allocated, Set<String> dropped) implements Effect {}

    record UpdateGpuKindStatus(ObjectRef kind, GpuKindStatus status) implements Effect {}

    record RecordPodWarning(ObjectRef pod, String reason, String message) implements Effect {}

    record RecordPodGroupWarning(ObjectRef group, String reason, String message) implements Effect {}

    record RecordQueueWarning(ObjectRef queue, String reason, String message) implements Effect {}

    /** A decision threw. The target is what has been set aside for that, unless nothing was or it can have no event. */
    record ReportFailure(@Nullable InvolvedObject target, String message, Throwable cause) implements Effect {
        public record InvolvedObject(Class<? extends HasMetadata> kind, ObjectRef ref) {}
    }
}
