package io.merapi.controller.core.workload;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.Wire;
import io.merapi.api.scheduling.GroupRefusal;
import io.merapi.api.scheduling.NetworkTopology;
import io.merapi.api.scheduling.TopologyMode;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.PodPhase;
import io.merapi.controller.core.SchedulingHints;
import io.merapi.controller.core.Usage;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A pod that still depends on the controller for its group: it has not joined it, or is not yet on a node.
 *
 * @param ownerUid that of its controller, or else its own
 * @param ofWorkload whether that controller is a {@link Workload}
 * @param foreignGroup the name of another scheduler's group that it may belong to, or empty
 * @param minMember what it says of its gang, which counts only where no workload can
 * @param owners those that an automatic group gets
 * @param queue empty when the pod chooses none
 * @param remark a probable mistake in its choice of queue
 * @param refusal its annotation that says why its group is refused, or empty
 */
public record Member(
        ObjectRef ref,
        Instant created,
        String ownerUid,
        boolean ofWorkload,
        boolean joined,
        String foreignGroup,
        int minMember,
        List<OwnerReference> owners,
        SchedulingHints hints,
        String queue,
        @Nullable Notice remark,
        @Nullable String priorityClassName,
        @Nullable NetworkTopology topology,
        Usage usage,
        String refusal) {

    /** What is known of coscheduling's CRD. */
    public enum Coscheduling {
        UNKNOWN,
        NOT_SERVED,
        SERVED
    }

    /** Throws {@link IllegalArgumentException} when the pod's requests cannot be counted. */
    public static Optional<Member> of(Pod pod, Set<String> schedulerNames) {
        ObjectMeta metadata = pod.getMetadata();
        PodSpec spec = pod.getSpec();
        if (!schedulerNames.contains(Wire.text(spec.getSchedulerName(), ""))
                || pod.isMarkedForDeletion()
                || PodPhase.of(pod).finished()) {
            return Optional.empty();
        }
        Optional<OwnerReference> controller = Owners.controllerOf(metadata).filter(owner -> !isWorkflow(owner));
        String ownerUid = controller.map(OwnerReference::getUid).orElse(metadata.getUid());
        Map<String, String> annotations = metadata.getAnnotations();
        Map<String, String> labels = Wire.map(metadata.getLabels());
        String named = Wire.text(annotations.get(Keys.GROUP_NAME), "");
        String foreignGroup = labels.getOrDefault(Keys.COSCHEDULING_GROUP, "");
        boolean joined = !named.isEmpty();
        // The name was removed from a pod that has its group. A vcjob would take an automatic group that it owns for
        // its own.
        if (!joined
                && (Owners.jobOf(metadata).isPresent()
                        || (spec.getNodeName() != null && annotations.containsKey(Keys.BOUND_GROUP)))) {
            return Optional.empty();
        }
        if (joined) {
            boolean automatic = named.equals(AutoGroupPlanner.groupName(ownerUid));
            boolean foreign = named.equals(foreignGroup)
                    || (schedulerNames.contains(ForeignKinds.KUBE_BATCH)
                            && Owners.jobOf(metadata).isEmpty());
            if (spec.getNodeName() != null || !(automatic || foreign)) {
                return Optional.empty();
            }
            foreignGroup = automatic ? "" : named;
        }
        List<OwnerReference> owners =
                controller.isPresent() ? metadata.getOwnerReferences() : List.of(Owners.controlledBy(pod));
        String queue = Wire.text(annotations.get(Keys.QUEUE_CHOICE), "");
        return Optional.of(new Member(
                ObjectRef.of(metadata),
                Wire.instant(metadata.getCreationTimestamp()),
                ownerUid,
                controller.filter(Workload::is).isPresent(),
                joined,
                foreignGroup,
                controller.isEmpty()
                        ? 1
                        : Workload.wholeNumber(annotations.get(Keys.GROUP_MIN_MEMBER))
                                .orElse(1),
                owners.stream().map(Member::withoutBlocking).toList(),
                SchedulingHints.forGroup(labels, annotations),
                queue,
                queue.isEmpty() ? queueByLabel(labels) : null,
                spec.getPriorityClassName(),
                topology(annotations),
                Usage.of(spec),
                annotations.getOrDefault(GroupRefusal.ANNOTATION, "")));
    }

    static Optional<Member> newest(Stream<Member> members) {
        return members.max(Comparator.comparing(Member::created)
                .thenComparing(member -> member.ref().name()));
    }

    /** The name of the group that it is to be in. Empty while that cannot be told: a guess could start part of a gang. */
    public Optional<String> group(@Nullable Workload workload, Coscheduling coscheduling) {
        String automatic = AutoGroupPlanner.groupName(ownerUid);
        if (foreignGroup.isEmpty() || joined) {
            return Optional.of(Wire.text(foreignGroup, automatic));
        }
        return switch (coscheduling) {
            case UNKNOWN -> Optional.empty();
            case NOT_SERVED -> Optional.of(automatic);
            case SERVED ->
                ofWorkload && workload == null
                        ? Optional.empty()
                        : Optional.of(workload == null || workload.sizedBy().isEmpty() ? foreignGroup : automatic);
        };
    }

    /** The steps of an Argo workflow differ in size and queue, and are no gang. */
    private static boolean isWorkflow(OwnerReference owner) {
        return "Workflow".equals(owner.getKind())
                && Wire.text(owner.getApiVersion(), "").startsWith("argoproj.io/");
    }

    private static @Nullable Notice queueByLabel(Map<String, String> labels) {
        return Stream.of(Keys.QUEUE_CHOICE, Keys.QUEUE_NAME)
                .filter(labels::containsKey)
                .findFirst()
                .map(key -> Notice.warning(
                        "QueueNotChosen",
                        "the label " + key + " does not choose a pod's queue; the annotation " + Keys.QUEUE_CHOICE
                                + " does"))
                .orElse(null);
    }

    /** To block an owner's deletion takes a right over that owner, which may be of any kind. */
    private static OwnerReference withoutBlocking(OwnerReference owner) {
        return owner.edit().withBlockOwnerDeletion(null).build();
    }

    private static @Nullable NetworkTopology topology(Map<String, String> annotations) {
        String mode = annotations.get(Keys.NETWORK_TOPOLOGY_MODE);
        String tier = annotations.get(Keys.NETWORK_TOPOLOGY_HIGHEST_TIER);
        if (mode == null && tier == null) {
            return null;
        }
        OptionalInt highest = Workload.wholeNumber(tier);
        return new NetworkTopology(
                (TopologyMode.SOFT.wire().equalsIgnoreCase(mode) ? TopologyMode.SOFT : TopologyMode.HARD).wire(),
                highest.isPresent() ? Long.valueOf(highest.getAsInt()) : null,
                null,
                Map.of());
    }
}
