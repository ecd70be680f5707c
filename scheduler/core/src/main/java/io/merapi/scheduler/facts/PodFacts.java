package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.nodefailure.KubeletRejections;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.scheduler.facts.pod.PackedLabels;
import io.merapi.scheduler.facts.pod.PodConstraints;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.pod.PodPreemptionFacts;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.facts.quota.PodQuotaAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A pod that is ours to place, that takes room on a node, or that names a group.
 *
 * @param otherScheduler the scheduler that it names, or empty if that is this one
 * @param group the name of its PodGroup, or empty. Once it is bound, that is the group that it was bound in
 * @param boundQueue the queue that it was bound in, or empty if the pod does not say
 * @param node where it is bound, or empty
 * @param groupRefusal why the controller cannot give it a group, for as long as it is unbound
 * @param images those of its containers, for as long as it is unbound
 * @param quotaAttributes likewise
 * @param resourceVersion its resourceVersion, for as long as it is unbound
 */
public record PodFacts(
        ObjectRef ref,
        String otherScheduler,
        String group,
        String boundQueue,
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
        PodPreemptionFacts preemption)
        implements Change {

    public enum Status {
        GATED,
        PENDING,
        RUNNING,
        TERMINATING,
        SUCCEEDED,
        FAILED
    }

    public static Change of(Pod pod, Set<String> schedulerNames) {
        Change change = read(pod, schedulerNames);
        PodSpec spec = pod.getSpec();
        if (!KubeletRejections.isNodeAtFault(pod)
                || !schedulerNames.contains(WireValues.textOr(spec.getSchedulerName(), ""))) {
            return change;
        }
        return new Change.PodRejectedByKubelet(
                ObjectRef.of(pod.getMetadata()),
                WireValues.textOr(spec.getNodeName(), ""),
                PodNodeRequirements.ofUnbound(
                        spec,
                        WireValues.mapOrEmpty(pod.getMetadata().getLabels()).getOrDefault(Keys.GPU_KIND, "")),
                pod.getStatus().getReason(),
                change);
    }

    /** A pod that is of no concern reads as gone. So does one that ends by being deleted: that is not the end of its work. */
    private static Change read(Pod pod, Set<String> schedulerNames) {
        ObjectMeta metadata = pod.getMetadata();
        PodSpec spec = pod.getSpec();
        PodStatus reported = requireNonNullElse(pod.getStatus(), new PodStatus());
        Map<String, String> annotations = WireValues.mapOrEmpty(metadata.getAnnotations());
        String scheduler = WireValues.textOr(spec.getSchedulerName(), "default-scheduler");
        boolean ours = schedulerNames.contains(scheduler);
        String node = WireValues.textOr(spec.getNodeName(), "");
        // Until our Binding overwrites them, these two annotations are whatever the pod's author wrote.
        String boundQueue = ours && !node.isEmpty() ? annotations.getOrDefault(Keys.BOUND_QUEUE, "") : "";
        String named = annotations.getOrDefault(Keys.GROUP_NAME, "");
        String group = boundQueue.isEmpty() ? named : annotations.getOrDefault(Keys.BOUND_GROUP, named);
        Status status = status(pod, reported);
        boolean finished = status == Status.SUCCEEDED || status == Status.FAILED;
        if (KubeletRejections.isRetriableElsewhere(pod)) {
            return new Change.PodAwaitingReplacement(metadata.getUid());
        }
        boolean toPlace = ours && node.isEmpty();
        if ((!ours && node.isEmpty() && group.isEmpty())
                || (finished && (group.isEmpty() || metadata.getDeletionTimestamp() != null))) {
            return new Change.PodDeleted(metadata.getUid());
        }
        return new PodFacts(
                ObjectRef.of(metadata),
                ours ? "" : scheduler.intern(),
                group,
                boundQueue.intern(),
                annotations.getOrDefault(
                        Keys.TASK_SPEC,
                        WireValues.mapOrEmpty(metadata.getLabels()).getOrDefault(Keys.TASK_SPEC, "")),
                requireNonNullElse(
                        Keys.taskPriority(annotations.get(Keys.TASK_PRIORITY)),
                        requireNonNullElse(spec.getPriority(), 0)),
                WireValues.textOr(spec.getPriorityClassName(), ""),
                WireValues.timeOrEpoch(metadata.getCreationTimestamp()),
                toPlace
                        ? PodNodeRequirements.ofUnbound(
                                spec,
                                WireValues.mapOrEmpty(metadata.getLabels()).getOrDefault(Keys.GPU_KIND, ""))
                        : PodNodeRequirements.ofBound(
                                pod,
                                ours
                                        && !group.isEmpty()
                                        && !WireValues.mapOrEmpty(metadata.getLabels())
                                                .containsKey(Keys.JOB_NAME)),
                node,
                status,
                node.isEmpty() ? WireValues.textOr(metadata.getResourceVersion(), "") : "",
                unschedulableCondition(reported),
                toPlace && annotations.containsKey(PodGroupRefusal.ANNOTATION)
                        ? PodGroupRefusal.of(annotations.getOrDefault(PodGroupRefusal.ANNOTATION, ""))
                        : null,
                PackedLabels.of(WireValues.mapOrEmpty(metadata.getLabels())),
                finished || (!ours && node.isEmpty()) ? PodConstraints.NONE : PodConstraints.of(pod, !node.isEmpty()),
                toPlace ? images(spec) : List.of(),
                toPlace ? PodQuotaAttributes.of(spec) : PodQuotaAttributes.NONE,
                PodPreemptionFacts.of(pod, reported));
    }

    /** The same, with equal needs and ties that other pods already hold in memory. */
    public PodFacts withInterned(PodNodeRequirements shared, PodConstraints sharedTies) {
        return new PodFacts(
                ref,
                otherScheduler,
                group,
                boundQueue,
                role,
                priority,
                priorityClass,
                created,
                shared,
                node,
                status,
                resourceVersion,
                unschedulableCondition,
                groupRefusal,
                labels,
                sharedTies,
                images,
                quotaAttributes,
                preemption);
    }

    public boolean ours() {
        return otherScheduler.isEmpty();
    }

    public boolean isFinished() {
        return status == Status.SUCCEEDED || status == Status.FAILED;
    }

    private static Status status(Pod pod, PodStatus reported) {
        String phase = WireValues.textOr(reported.getPhase(), "");
        if (phase.equals("Succeeded") || phase.equals("Failed")) {
            return phase.equals("Succeeded") ? Status.SUCCEEDED : Status.FAILED;
        }
        if (pod.getMetadata().getDeletionTimestamp() != null) {
            return Status.TERMINATING;
        }
        if (!WireValues.listOrEmpty(pod.getSpec().getSchedulingGates()).isEmpty()) {
            return Status.GATED;
        }
        return phase.equals("Running") ? Status.RUNNING : Status.PENDING;
    }

    private static @Nullable UnschedulableCondition unschedulableCondition(PodStatus status) {
        for (PodCondition condition : WireValues.listOrEmpty(status.getConditions())) {
            if ("PodScheduled".equals(condition.getType()) && "False".equals(condition.getStatus())) {
                return new UnschedulableCondition(
                        WireValues.textOr(condition.getReason(), ""), WireValues.textOr(condition.getMessage(), ""));
            }
        }
        return null;
    }

    private static List<String> images(PodSpec spec) {
        List<String> images = new ArrayList<>(2);
        WireValues.listOrEmpty(spec.getInitContainers())
                .forEach(container -> images.add(WireValues.textOr(container.getImage(), "")));
        WireValues.listOrEmpty(spec.getContainers())
                .forEach(container -> images.add(WireValues.textOr(container.getImage(), "")));
        return List.copyOf(images);
    }
}
