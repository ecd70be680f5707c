package io.merapi.controller.core.autogroup;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.pod.AutoGroups;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.scheduling.NetworkTopology;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.api.scheduling.TopologyMode;
import io.merapi.api.workload.OwnerChain;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.facts.PodResourceTotals;
import io.merapi.controller.core.facts.PropagatedMetadata;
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
 * A pod that needs an automatic or copied PodGroup. It is tracked until it has both the group's annotation and a node.
 *
 * @param ownerUid the UID of its controlling owner, or else its own
 * @param ownedByWorkload whether that owner is of a kind that has {@link WorkloadFacts}
 * @param joined whether it has the annotation that names its PodGroup
 * @param foreignGroup the name of another scheduler's PodGroup that it may belong to, or empty
 * @param minMember from its own annotation; used only if its owner is not a known workload
 * @param owners the owner references for its automatic PodGroup
 * @param queue empty if the pod names none
 * @param queueWarning a warning if it tries to choose its queue by a label, which has no effect
 * @param refusal the annotation that says why its PodGroup is refused, or empty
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
        PropagatedMetadata metadata,
        String queue,
        @Nullable EventContent queueWarning,
        @Nullable String priorityClassName,
        @Nullable NetworkTopology topology,
        PodResourceTotals resources,
        String refusal) {

    /** Whether the API server has the CRD of coscheduling's PodGroup. */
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
        Optional<OwnerReference> controller = AutoGroups.ownerOf(metadata);
        String ownerUid = controller.map(OwnerReference::getUid).orElse(metadata.uid());
        Map<String, String> annotations = metadata.annotations();
        Map<String, String> labels = metadata.labels();
        String named = WireValues.textOr(annotations.get(Keys.GROUP_NAME), "");
        String foreignGroup = labels.getOrDefault(Keys.COSCHEDULING_GROUP, "");
        boolean joined = !named.isEmpty();
        // Someone removed the group's annotation from a pod that already has a PodGroup. It gets no second one: a
        // Volcano Job would mistake an automatic PodGroup that it owns for its own.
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
                groupMetadata(pod),
                queue,
                queue.isEmpty() ? queueLabelWarning(labels) : null,
                spec.priorityClassName().isEmpty() ? null : spec.priorityClassName(),
                topology(annotations),
                withoutGpuKind(PodResourceTotals.of(spec), GpuRequestAnnotation.of(annotations)),
                annotations.getOrDefault(PodGroupRefusal.ANNOTATION, "")));
    }

    /** A pod that has a PodGroup to itself also passes on its deadline, and its owner if it is a Workflow's step. */
    private static PropagatedMetadata groupMetadata(PartialPod pod) {
        PartialPodMetadata metadata = pod.metadata();
        if (AutoGroups.ownerOf(metadata).isPresent()) {
            return PropagatedMetadata.forGroup(metadata.labels(), metadata.annotations());
        }
        PropagatedMetadata own = PropagatedMetadata.forGroup(
                metadata.labels(),
                PropagatedMetadata.withDeadline(
                        metadata.annotations(), pod.spec().activeDeadlineSeconds()));
        return metadata.controller()
                .flatMap(WorkloadRef::of)
                .map(owner -> new PropagatedMetadata(
                        own.labels(),
                        PropagatedMetadata.with(
                                own.annotations(), Keys.HIGHER_OWNERS, OwnerChain.format(List.of(owner)))))
                .orElse(own);
    }

    /** The pod with its workload's queue, unless it names one itself. */
    public MemberPodFacts withDefaultQueue(String ofWorkload) {
        return !queue.isEmpty() || ofWorkload.isEmpty()
                ? this
                : new MemberPodFacts(
                        ref,
                        created,
                        ownerUid,
                        ownedByWorkload,
                        joined,
                        foreignGroup,
                        minMember,
                        owners,
                        metadata,
                        ofWorkload,
                        null,
                        priorityClassName,
                        topology,
                        resources,
                        refusal);
    }

    /** As for a vcjob, minResources leave out what a kind of GPU adds, because the next pod may get another kind. */
    private static PodResourceTotals withoutGpuKind(PodResourceTotals pod, @Nullable GpuRequestAnnotation gpu) {
        return gpu == null
                ? pod
                : new PodResourceTotals(1, gpu.withoutKind(pod.requests()), gpu.withoutKind(pod.limits()));
    }

    static Optional<MemberPodFacts> newest(Stream<MemberPodFacts> members) {
        return members.max(Comparator.comparing(MemberPodFacts::created)
                .thenComparing(member -> member.ref().name()));
    }

    /**
     * The name of the PodGroup that the pod belongs in. It is empty while that is unknown, because a guess could start
     * part of a gang.
     */
    public Optional<String> group(@Nullable WorkloadFacts workload, CoschedulingCrdState coschedulingCrd) {
        String automatic = AutoGroupPlanner.groupName(ownerUid);
        if (foreignGroup.isEmpty() || joined) {
            return Optional.of(WireValues.textOr(foreignGroup, automatic));
        }
        return switch (coschedulingCrd) {
            case UNKNOWN -> Optional.empty();
            case NOT_SERVED -> Optional.of(automatic);
            case SERVED ->
                ownedByWorkload && workload == null
                        ? Optional.empty()
                        : Optional.of(workload == null || workload.sizedBy().isEmpty() ? foreignGroup : automatic);
        };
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

    /**
     * Setting blockOwnerDeletion needs RBAC permission on the owner's finalizers, and the owner may be of any kind.
     */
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
