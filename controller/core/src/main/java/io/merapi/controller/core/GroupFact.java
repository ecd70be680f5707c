package io.merapi.controller.core;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.Wire;
import io.merapi.api.gpu.GpuChoice;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.PodGroupStatus;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of a PodGroup.
 *
 * @param job the vcjob that controls it
 * @param followed its values of {@link #FOLLOWED}
 * @param marks the labels and annotations of a group that no vcjob controls, less {@link #SCHEDULERS_OWN}
 * @param waiting the scheduler's reason, while the group waits
 */
public record GroupFact(
        ObjectRef ref,
        @Nullable ObjectRef job,
        PodGroupSpec spec,
        Map<String, String> followed,
        SchedulingHints marks,
        PodGroupPhase phase,
        @Nullable Wait waiting,
        GpuChoice gpuChoice,
        boolean terminating) {
    /** The annotations that the controller keeps up to date on a job's group. */
    public static final List<String> FOLLOWED = List.of(
            Keys.TASK_SHAPES,
            Keys.RUNNING_ESTIMATE,
            Keys.SINGLE_NODE,
            Keys.MIX_GPU_KINDS,
            Keys.ARCHITECTURES,
            Keys.SINGLE_ARCHITECTURE);

    /** The annotations that only the scheduler writes. */
    public static final List<String> SCHEDULERS_OWN =
            List.of(Keys.HOLD, Keys.ESTIMATED_START, Keys.STARTED_WITH, Keys.GPU_CHOICE);

    private static final PodGroupSpec NO_SPEC =
            new PodGroupSpec(0, Map.of(), Map.of(), null, null, null, List.of(), Map.of());

    public record Wait(String reason, String message) {
        /** That a gang is short of pods is never the root cause: the controller makes them, and knows what is in the way. */
        public boolean isForPods() {
            return reason.equals("NotEnoughTasks") || reason.equals("NotEnoughPodsOfTask");
        }
    }

    public static GroupFact of(PodGroup group) {
        ObjectMeta metadata = group.getMetadata();
        Optional<PodGroupStatus> status = Optional.ofNullable(group.getStatus());
        Wait waiting = status.stream()
                .flatMap(known -> known.conditions().stream())
                .filter(condition -> condition.holds(PodGroupCondition.UNSCHEDULABLE))
                .findFirst()
                .map(condition -> new Wait(
                        Wire.text(condition.reason(), PodGroupCondition.UNSCHEDULABLE),
                        Wire.text(condition.message(), "the scheduler cannot place the gang")))
                .orElse(null);
        ObjectRef job = Owners.jobOf(metadata).orElse(null);
        var annotations = new TreeMap<>(Wire.map(metadata.getAnnotations()));
        SCHEDULERS_OWN.forEach(annotations::remove);
        return new GroupFact(
                ObjectRef.of(metadata),
                job,
                requireNonNullElse(group.getSpec(), NO_SPEC),
                SchedulingHints.pick(annotations, FOLLOWED),
                job == null
                        ? new SchedulingHints(Wire.map(metadata.getLabels()), Wire.map(annotations))
                        : SchedulingHints.NONE,
                status.flatMap(known -> PodGroupPhase.of(known.phase())).orElse(PodGroupPhase.PENDING),
                waiting,
                GpuChoice.fromAnnotation(Wire.map(metadata.getAnnotations()).get(Keys.GPU_CHOICE)),
                group.isMarkedForDeletion());
    }

    /** Whether a ResourceQuota has too little left for its minimum. A group that was made anew may have pods before it is admitted. */
    public boolean waitsForQuota() {
        return !terminating && waiting != null && waiting.reason().equals("ResourceQuotaSpent");
    }

    public boolean admitted() {
        return phase != PodGroupPhase.PENDING && !terminating;
    }
}
