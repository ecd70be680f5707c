package io.merapi.controller.core.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.PodGroupStatus;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The fields that the controller needs of a PodGroup.
 *
 * @param job the Volcano Job that owns it, or null
 * @param queuedAt the time from which the scheduler counts its age
 * @param syncedAnnotations its values of {@link #SYNCED_ANNOTATIONS}
 * @param metadata if no Volcano Job owns it, its labels and annotations without {@link #SCHEDULER_ANNOTATIONS}
 * @param unschedulable the scheduler's reason, while the group waits
 * @param runTime the scheduler's record, once the group has started under a limit on running time
 */
public record PodGroupStateFacts(
        ObjectRef ref,
        @Nullable ObjectRef job,
        PodGroupSpec spec,
        Instant queuedAt,
        Map<String, String> syncedAnnotations,
        PropagatedMetadata metadata,
        PodGroupPhase phase,
        @Nullable UnschedulableCondition unschedulable,
        GpuChoiceAnnotation gpuChoice,
        @Nullable RunTimeRecord runTime,
        boolean terminating) {
    /** The annotations that the controller keeps up to date on a job's group. */
    public static final List<String> SYNCED_ANNOTATIONS = List.of(
            Keys.TASK_SHAPES,
            Keys.SPEC_REVISION,
            Keys.RUNNING_ESTIMATE,
            Keys.ACTIVE_DEADLINE,
            Keys.SINGLE_NODE,
            Keys.MIX_GPU_KINDS,
            Keys.MIX_GPU_VENDORS,
            Keys.SHARE_GPU_CARDS,
            Keys.ARCHITECTURES,
            Keys.SINGLE_ARCHITECTURE);

    /** The annotations that only the scheduler writes. */
    public static final List<String> SCHEDULER_ANNOTATIONS = List.of(
            Keys.HOLD,
            Keys.ESTIMATED_START,
            Keys.RECLAIM_AFTER,
            Keys.STARTED_WITH,
            Keys.GPU_CHOICE,
            Keys.RUN_TIME,
            Keys.HISTORY);

    private static final PodGroupSpec NO_SPEC =
            new PodGroupSpec(0, Map.of(), Map.of(), null, null, null, List.of(), Map.of());

    /** The reason and message of the PodGroup's Unschedulable condition. */
    public record UnschedulableCondition(String reason, String message) {
        /**
         * Missing pods are never the root cause for a job: the controller creates them, and knows better why they are
         * missing.
         */
        public boolean isForMissingPods() {
            return reason.equals("NotEnoughTasks") || reason.equals("NotEnoughPodsOfTask");
        }
    }

    public static PodGroupStateFacts of(PodGroup group) {
        ObjectMeta metadata = group.getMetadata();
        Optional<PodGroupStatus> status = Optional.ofNullable(group.getStatus());
        UnschedulableCondition unschedulable = status.stream()
                .flatMap(known -> known.conditions().stream())
                .filter(condition -> condition.isTrue(PodGroupCondition.UNSCHEDULABLE))
                .findFirst()
                .map(condition -> new UnschedulableCondition(
                        WireValues.textOr(condition.reason(), PodGroupCondition.UNSCHEDULABLE),
                        WireValues.textOr(condition.message(), "the scheduler cannot place the gang")))
                .orElse(null);
        ObjectRef job = Owners.jobOf(metadata).orElse(null);
        var annotations = new TreeMap<>(WireValues.mapOrEmpty(metadata.getAnnotations()));
        SCHEDULER_ANNOTATIONS.forEach(annotations::remove);
        return new PodGroupStateFacts(
                ObjectRef.of(metadata),
                job,
                requireNonNullElse(group.getSpec(), NO_SPEC),
                group.queuedAt(),
                PropagatedMetadata.pick(annotations, SYNCED_ANNOTATIONS),
                job == null
                        ? new PropagatedMetadata(
                                WireValues.mapOrEmpty(metadata.getLabels()), WireValues.mapOrEmpty(annotations))
                        : PropagatedMetadata.NONE,
                status.flatMap(known -> PodGroupPhase.of(known.phase())).orElse(PodGroupPhase.PENDING),
                unschedulable,
                GpuChoiceAnnotation.fromAnnotation(
                        WireValues.mapOrEmpty(metadata.getAnnotations()).get(Keys.GPU_CHOICE)),
                RunTimeRecord.fromAnnotation(
                        WireValues.mapOrEmpty(metadata.getAnnotations()).get(Keys.RUN_TIME)),
                group.isMarkedForDeletion());
    }

    /**
     * Whether the scheduler reports that a ResourceQuota has too little left for minMember pods. A PodGroup that was
     * recreated may already have pods in this state.
     */
    public boolean waitsForQuota() {
        return !terminating && unschedulable != null && unschedulable.reason().equals("ResourceQuotaSpent");
    }

    public boolean isEnqueued() {
        return phase != PodGroupPhase.PENDING && !terminating;
    }
}
