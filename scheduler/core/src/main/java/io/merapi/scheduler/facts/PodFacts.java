package io.merapi.scheduler.facts;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.api.placement.Kubelet;
import io.merapi.api.scheduling.GroupRefusal;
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
 * @param quota likewise
 * @param version its resourceVersion, for as long as it is unbound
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
        PodNeeds needs,
        String node,
        Status status,
        String version,
        @Nullable PodReport report,
        @Nullable GroupRefusal groupRefusal,
        Labels labels,
        Ties ties,
        List<String> images,
        QuotaTraits quota,
        Tenure tenure)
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
        if (!Kubelet.isNodeAtFault(pod) || !schedulerNames.contains(Wire.text(spec.getSchedulerName(), ""))) {
            return change;
        }
        return new Change.PodRejected(
                ObjectRef.of(pod.getMetadata()),
                Wire.text(spec.getNodeName(), ""),
                PodNeeds.ofUnbound(spec, Wire.map(pod.getMetadata().getLabels()).getOrDefault(Keys.GPU_KIND, "")),
                pod.getStatus().getReason(),
                change);
    }

    /** A pod that is of no concern reads as gone. So does one that ends by being deleted: that is not the end of its work. */
    private static Change read(Pod pod, Set<String> schedulerNames) {
        ObjectMeta metadata = pod.getMetadata();
        PodSpec spec = pod.getSpec();
        PodStatus reported = requireNonNullElse(pod.getStatus(), new PodStatus());
        Map<String, String> annotations = Wire.map(metadata.getAnnotations());
        String scheduler = Wire.text(spec.getSchedulerName(), "default-scheduler");
        boolean ours = schedulerNames.contains(scheduler);
        String node = Wire.text(spec.getNodeName(), "");
        // Until our Binding overwrites them, these two annotations are whatever the pod's author wrote.
        String boundQueue = ours && !node.isEmpty() ? annotations.getOrDefault(Keys.BOUND_QUEUE, "") : "";
        String named = annotations.getOrDefault(Keys.GROUP_NAME, "");
        String group = boundQueue.isEmpty() ? named : annotations.getOrDefault(Keys.BOUND_GROUP, named);
        Status status = status(pod, reported);
        boolean finished = status == Status.SUCCEEDED || status == Status.FAILED;
        if (Kubelet.turnedAway(pod)) {
            return new Change.PodTurnedAway(metadata.getUid());
        }
        boolean toPlace = ours && node.isEmpty();
        if ((!ours && node.isEmpty() && group.isEmpty())
                || (finished && (group.isEmpty() || metadata.getDeletionTimestamp() != null))) {
            return new Change.PodGone(metadata.getUid());
        }
        return new PodFacts(
                ObjectRef.of(metadata),
                ours ? "" : scheduler.intern(),
                group,
                boundQueue.intern(),
                annotations.getOrDefault(
                        Keys.TASK_SPEC, Wire.map(metadata.getLabels()).getOrDefault(Keys.TASK_SPEC, "")),
                requireNonNullElse(
                        Keys.taskPriority(annotations.get(Keys.TASK_PRIORITY)),
                        requireNonNullElse(spec.getPriority(), 0)),
                Wire.text(spec.getPriorityClassName(), ""),
                Wire.instant(metadata.getCreationTimestamp()),
                toPlace
                        ? PodNeeds.ofUnbound(
                                spec, Wire.map(metadata.getLabels()).getOrDefault(Keys.GPU_KIND, ""))
                        : PodNeeds.ofBound(
                                pod,
                                ours
                                        && !group.isEmpty()
                                        && !Wire.map(metadata.getLabels()).containsKey(Keys.JOB_NAME)),
                node,
                status,
                node.isEmpty() ? Wire.text(metadata.getResourceVersion(), "") : "",
                report(reported),
                toPlace && annotations.containsKey(GroupRefusal.ANNOTATION)
                        ? GroupRefusal.of(annotations.getOrDefault(GroupRefusal.ANNOTATION, ""))
                        : null,
                Labels.of(Wire.map(metadata.getLabels())),
                finished || (!ours && node.isEmpty()) ? Ties.NONE : Ties.of(pod, !node.isEmpty()),
                toPlace ? images(spec) : List.of(),
                toPlace ? QuotaTraits.of(spec) : QuotaTraits.NONE,
                Tenure.of(pod, reported));
    }

    /** The same, with equal needs and ties that other pods already hold in memory. */
    public PodFacts sharing(PodNeeds shared, Ties sharedTies) {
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
                version,
                report,
                groupRefusal,
                labels,
                sharedTies,
                images,
                quota,
                tenure);
    }

    public boolean ours() {
        return otherScheduler.isEmpty();
    }

    public boolean isFinished() {
        return status == Status.SUCCEEDED || status == Status.FAILED;
    }

    private static Status status(Pod pod, PodStatus reported) {
        String phase = Wire.text(reported.getPhase(), "");
        if (phase.equals("Succeeded") || phase.equals("Failed")) {
            return phase.equals("Succeeded") ? Status.SUCCEEDED : Status.FAILED;
        }
        if (pod.getMetadata().getDeletionTimestamp() != null) {
            return Status.TERMINATING;
        }
        if (!Wire.list(pod.getSpec().getSchedulingGates()).isEmpty()) {
            return Status.GATED;
        }
        return phase.equals("Running") ? Status.RUNNING : Status.PENDING;
    }

    private static @Nullable PodReport report(PodStatus status) {
        for (PodCondition condition : Wire.list(status.getConditions())) {
            if ("PodScheduled".equals(condition.getType()) && "False".equals(condition.getStatus())) {
                return new PodReport(Wire.text(condition.getReason(), ""), Wire.text(condition.getMessage(), ""));
            }
        }
        return null;
    }

    private static List<String> images(PodSpec spec) {
        List<String> images = new ArrayList<>(2);
        Wire.list(spec.getInitContainers()).forEach(container -> images.add(Wire.text(container.getImage(), "")));
        Wire.list(spec.getContainers()).forEach(container -> images.add(Wire.text(container.getImage(), "")));
        return List.copyOf(images);
    }
}
