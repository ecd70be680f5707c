package io.merapi.controller.core.autogroup;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.scheduling.NetworkTopology;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.api.scheduling.TopologyMode;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.facts.PodResourceTotals;
import io.merapi.controller.core.facts.SchedulingMetadata;
import io.merapi.controller.core.write.EventContent;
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
 * @param ownedByWorkload whether that controller is a {@link WorkloadFacts}
 * @param foreignGroup the name of another scheduler's group that it may belong to, or empty
 * @param minMember what it says of its gang, which counts only where no workload can
 * @param owners those that an automatic group gets
 * @param queue empty when the pod chooses none
 * @param queueWarning a probable mistake in its choice of queue
 * @param refusal its annotation that says why its group is refused, or empty
 */
public record MemberPodFacts(
        ObjectRef ref,
        Instant created,
        String ownerUid,
        boolean ownedByWorkload,
        boolean joined,
        String foreignGroup,
        int minMember,
        List<OwnerReference> owners,
        SchedulingMetadata metadata,
        String queue,
        @Nullable EventContent queueWarning,
        @Nullable String priorityClassName,
        @Nullable NetworkTopology topology,
        PodResourceTotals resources,
        String refusal) {

    /** What is known of coscheduling's CRD. */
    public enum CoschedulingCrdState {
        UNKNOWN,
        NOT_SERVED,
        SERVED
    }

    /** Throws {@link IllegalArgumentException} when the pod's requests cannot be counted. */
    public static Optional<MemberPodFacts> of(PartialPod pod, Set<String> schedulerNames) {
        PartialPodMetadata metadata = pod.metadata();
        PartialPodSpec spec = pod.spec();
        if (!schedulerNames.contains(spec.schedulerName())
                || pod.isMarkedForDeletion()
                || PodPhase.of(pod).finished()) {
            return Optional.empty();
        }
        Optional<OwnerReference> controller = metadata.controller().filter(owner -> !isWorkflow(owner));
        String ownerUid = controller.map(OwnerReference::getUid).orElse(metadata.uid());
        Map<String, String> annotations = metadata.annotations();
        Map<String, String> labels = metadata.labels();
        String named = WireValues.textOr(annotations.get(Keys.GROUP_NAME), "");
        String foreignGroup = labels.getOrDefault(Keys.COSCHEDULING_GROUP, "");
        boolean joined = !named.isEmpty();
        // The name was removed from a pod that has its group. A vcjob would take an automatic group that it owns for
        // its own.
        if (!joined
                && (metadata.controllingJob().isPresent()
                        || (pod.isBound() && annotations.containsKey(Keys.BOUND_GROUP)))) {
            return Optional.empty();
        }
        if (joined) {
            boolean automatic = named.equals(AutoGroupPlanner.groupName(ownerUid));
            boolean foreign = named.equals(foreignGroup)
                    || (schedulerNames.contains(ForeignPodGroupKinds.KUBE_BATCH)
                            && metadata.controllingJob().isEmpty());
            if (pod.isBound() || !(automatic || foreign)) {
                return Optional.empty();
            }
            foreignGroup = automatic ? "" : named;
        }
        List<OwnerReference> owners = controller.isPresent()
                ? metadata.ownerReferences()
                : List.of(new OwnerReference("v1", true, true, "Pod", metadata.name(), metadata.uid()));
        String queue = WireValues.textOr(annotations.get(Keys.QUEUE_CHOICE), "");
        return Optional.of(new MemberPodFacts(
                pod.ref(),
                metadata.creationTimestamp(),
                ownerUid,
                controller.filter(WorkloadFacts::isWorkloadKind).isPresent(),
                joined,
                foreignGroup,
                controller.isEmpty()
                        ? 1
                        : WorkloadFacts.wholeNumber(annotations.get(Keys.GROUP_MIN_MEMBER))
                                .orElse(1),
                owners.stream().map(MemberPodFacts::withoutBlocking).toList(),
                SchedulingMetadata.forGroup(labels, annotations),
                queue,
                queue.isEmpty() ? queueLabelWarning(labels) : null,
                spec.priorityClassName().isEmpty() ? null : spec.priorityClassName(),
                topology(annotations),
                PodResourceTotals.of(spec),
                annotations.getOrDefault(PodGroupRefusal.ANNOTATION, "")));
    }

    static Optional<MemberPodFacts> newest(Stream<MemberPodFacts> members) {
        return members.max(Comparator.comparing(MemberPodFacts::created)
                .thenComparing(memberPodFacts -> memberPodFacts.ref().name()));
    }

    /** The name of the group that it is to be in. Empty while that cannot be told: a guess could start part of a gang. */
    public Optional<String> group(@Nullable WorkloadFacts workloadFacts, CoschedulingCrdState coschedulingCrdState) {
        String automatic = AutoGroupPlanner.groupName(ownerUid);
        if (foreignGroup.isEmpty() || joined) {
            return Optional.of(WireValues.textOr(foreignGroup, automatic));
        }
        return switch (coschedulingCrdState) {
            case UNKNOWN -> Optional.empty();
            case NOT_SERVED -> Optional.of(automatic);
            case SERVED ->
                ownedByWorkload && workloadFacts == null
                        ? Optional.empty()
                        : Optional.of(
                                workloadFacts == null || workloadFacts.sizedBy().isEmpty() ? foreignGroup : automatic);
        };
    }

    /** The steps of an Argo workflow differ in size and queue, and are no gang. */
    private static boolean isWorkflow(OwnerReference owner) {
        return "Workflow".equals(owner.getKind())
                && WireValues.textOr(owner.getApiVersion(), "").startsWith("argoproj.io/");
    }

    private static @Nullable EventContent queueLabelWarning(Map<String, String> labels) {
        return Stream.of(Keys.QUEUE_CHOICE, Keys.QUEUE_NAME)
                .filter(labels::containsKey)
                .findFirst()
                .map(key -> EventContent.warning(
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
        OptionalInt highest = WorkloadFacts.wholeNumber(tier);
        return new NetworkTopology(
                (TopologyMode.SOFT.wire().equalsIgnoreCase(mode) ? TopologyMode.SOFT : TopologyMode.HARD).wire(),
                highest.isPresent() ? Long.valueOf(highest.getAsInt()) : null,
                null,
                Map.of());
    }
}
