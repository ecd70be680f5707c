package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Users;
import io.merapi.api.WireValues;
import io.merapi.api.nodefailure.KubeletRejectionClassifier;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.pod.PartialPodStatus;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.scheduler.cards.CardRequest;
import io.merapi.scheduler.facts.pod.AnyGpuFacts;
import io.merapi.scheduler.facts.pod.PackedLabels;
import io.merapi.scheduler.facts.pod.PendingVgpuAllocation;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.pod.PodPreemptionFacts;
import io.merapi.scheduler.facts.pod.PodRunTimeFacts;
import io.merapi.scheduler.facts.pod.PodStopFacts;
import io.merapi.scheduler.facts.pod.PodVgpuFacts;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the scheduler keeps of a pod that it must schedule, that runs on a node, or that belongs to a PodGroup.
 *
 * <p>To save memory, {@code resourceVersion}, {@code groupRefusal}, {@code images} and {@code quotaAttributes} are
 * empty once the pod is bound.
 *
 * @param otherScheduler the pod's schedulerName, or empty if it names this scheduler
 * @param group the name of its PodGroup, or empty. For a bound pod, this is the group that it had when it was bound
 * @param boundQueue the queue that it was charged to when it was bound, or empty if it has no such annotation
 * @param boundUser the user that it counted under when it was bound, or empty if it has no such annotation
 * @param revision the {@link Keys#SPEC_REVISION} of the vcjob that it was made from. Empty once it is bound
 * @param role the name of its task
 * @param node its nodeName, or empty
 * @param groupRefusal why the controller cannot create a PodGroup for it
 * @param stop null unless it has ended or is being deleted
 * @param anyGpu null unless admission has chosen its kind of GPU
 */
public record PodFacts(
        ObjectRef ref,
        String otherScheduler,
        String group,
        String boundQueue,
        String boundUser,
        String revision,
        String role,
        int priority,
        String priorityClass,
        Instant created,
        PodNodeRequirements requirements,
        String node,
        Status status,
        String resourceVersion,
        @Nullable UnschedulableCondition unschedulableCondition,
        @Nullable PodGroupRefusal groupRefusal,
        PackedLabels labels,
        PodConstraints constraints,
        List<String> images,
        PodQuotaAttributes quotaAttributes,
        PodPreemptionFacts preemption,
        @Nullable PodStopFacts stop,
        PodRunTimeFacts runTime,
        PodVgpuFacts vgpu,
        @Nullable AnyGpuFacts anyGpu)
        implements Change {

    /** The pod's phase, with two more values: it has scheduling gates, or it is being deleted. */
    public enum Status {
        GATED,
        PENDING,
        RUNNING,
        TERMINATING,
        SUCCEEDED,
        FAILED
    }

    public static Change of(PartialPod pod, Set<String> schedulerNames) {
        Change change = read(pod, schedulerNames);
        PendingVgpuAllocation pending = change instanceof PodFacts ? null : PendingVgpuAllocation.of(pod);
        change = pending == null ? change : new Change.PodDroppedWithVgpusPending(pending, change);
        PartialPodSpec spec = pod.spec();
        if (!KubeletRejectionClassifier.isNodeAtFault(pod) || !schedulerNames.contains(spec.schedulerName())) {
            return change;
        }
        return new Change.PodRejectedByKubelet(
                pod.ref(),
                spec.nodeName(),
                PodNodeRequirements.ofUnbound(spec, pod.metadata().labels().getOrDefault(Keys.GPU_KIND, "")),
                pod.status().reason(),
                change);
    }

    /**
     * A pod that the scheduler need not track becomes a deletion. So does a pod that finished because it is being
     * deleted, since that is not a result of its work.
     */
    private static Change read(PartialPod pod, Set<String> schedulerNames) {
        PartialPodMetadata metadata = pod.metadata();
        PartialPodSpec spec = pod.spec();
        PartialPodStatus podStatus = pod.status();
        Map<String, String> annotations = metadata.annotations();
        String scheduler = WireValues.textOr(spec.schedulerName(), "default-scheduler");
        boolean ours = schedulerNames.contains(scheduler);
        String node = spec.nodeName();
        // Until our Binding overwrites them, the annotations of the bound queue and group are whatever the pod's author
        // wrote.
        String boundQueue = ours && !node.isEmpty() ? annotations.getOrDefault(Keys.BOUND_QUEUE, "") : "";
        String named = annotations.getOrDefault(Keys.GROUP_NAME, "");
        String group = boundQueue.isEmpty() ? named : annotations.getOrDefault(Keys.BOUND_GROUP, named);
        Status status = status(pod, podStatus);
        boolean finished = status == Status.SUCCEEDED || status == Status.FAILED;
        if (KubeletRejectionClassifier.isRetriableElsewhere(pod)) {
            return new Change.PodAwaitingReplacement(metadata.uid());
        }
        boolean toSchedule = ours && node.isEmpty();
        if ((!ours && node.isEmpty() && group.isEmpty())
                || (finished && (group.isEmpty() || metadata.deletionTimestamp() != null))) {
            return new Change.PodDeleted(metadata.uid());
        }
        PodPreemptionFacts preemption = PodPreemptionFacts.of(pod);
        return new PodFacts(
                pod.ref(),
                ours ? "" : scheduler.intern(),
                group,
                boundQueue.intern(),
                boundQueue.isEmpty() ? "" : Users.boundUser(annotations).intern(),
                toSchedule ? annotations.getOrDefault(Keys.SPEC_REVISION, "").intern() : "",
                annotations.getOrDefault(Keys.TASK_SPEC, metadata.labels().getOrDefault(Keys.TASK_SPEC, "")),
                requireNonNullElse(
                        Keys.taskPriority(annotations.get(Keys.TASK_PRIORITY)), requireNonNullElse(spec.priority(), 0)),
                spec.priorityClassName(),
                metadata.creationTimestamp(),
                toSchedule
                        ? PodNodeRequirements.ofUnbound(spec, metadata.labels().getOrDefault(Keys.GPU_KIND, ""))
                                .withCardSharing(CardRequest.Sharing.of(annotations.get(Keys.SHARE_GPU_CARDS)))
                        : PodNodeRequirements.ofBound(
                                pod,
                                ours && !group.isEmpty() && !metadata.labels().containsKey(Keys.JOB_NAME)),
                node,
                status,
                node.isEmpty() ? metadata.resourceVersion() : "",
                unschedulableCondition(podStatus),
                toSchedule && annotations.containsKey(PodGroupRefusal.ANNOTATION)
                        ? PodGroupRefusal.of(annotations.getOrDefault(PodGroupRefusal.ANNOTATION, ""))
                        : null,
                PackedLabels.of(metadata.labels()),
                finished || (!ours && node.isEmpty()) ? PodConstraints.NONE : PodConstraints.of(pod, !node.isEmpty()),
                toSchedule ? images(spec) : List.of(),
                toSchedule ? PodQuotaAttributes.of(spec) : PodQuotaAttributes.NONE,
                preemption,
                group.isEmpty() ? null : PodStopFacts.of(pod, preemption.finishedAt()),
                PodRunTimeFacts.of(pod),
                PodVgpuFacts.of(pod),
                ours ? AnyGpuFacts.of(metadata) : null);
    }

    /** Returns a copy that uses these instances, which equal its own, so that like pods share them in memory. */
    public PodFacts withInterned(PodNodeRequirements sharedRequirements, PodConstraints sharedConstraints) {
        return new PodFacts(
                ref,
                otherScheduler,
                group,
                boundQueue,
                boundUser,
                revision,
                role,
                priority,
                priorityClass,
                created,
                sharedRequirements,
                node,
                status,
                resourceVersion,
                unschedulableCondition,
                groupRefusal,
                labels,
                sharedConstraints,
                images,
                quotaAttributes,
                preemption,
                stop,
                runTime,
                vgpu,
                anyGpu);
    }

    public boolean ours() {
        return otherScheduler.isEmpty();
    }

    public boolean isFinished() {
        return status == Status.SUCCEEDED || status == Status.FAILED;
    }

    private static Status status(PartialPod pod, PartialPodStatus podStatus) {
        String phase = podStatus.phase();
        if (phase.equals("Succeeded") || phase.equals("Failed")) {
            return phase.equals("Succeeded") ? Status.SUCCEEDED : Status.FAILED;
        }
        if (pod.metadata().deletionTimestamp() != null) {
            return Status.TERMINATING;
        }
        if (!pod.spec().schedulingGates().isEmpty()) {
            return Status.GATED;
        }
        return phase.equals("Running") ? Status.RUNNING : Status.PENDING;
    }

    private static @Nullable UnschedulableCondition unschedulableCondition(PartialPodStatus status) {
        for (PartialPodStatus.PartialCondition condition : status.conditions()) {
            if ("PodScheduled".equals(condition.type()) && "False".equals(condition.status())) {
                return new UnschedulableCondition(condition.reason(), condition.message());
            }
        }
        return null;
    }

    private static List<String> images(PartialPodSpec spec) {
        List<String> images = new ArrayList<>(2);
        spec.initContainers().forEach(container -> images.add(container.image()));
        spec.containers().forEach(container -> images.add(container.image()));
        return List.copyOf(images);
    }
}
