package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.dra.DraFacts;
import io.merapi.scheduler.facts.pod.PendingVgpuAllocation;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.volumes.StorageFacts;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One input of the scheduler: an object from a watch, a deletion, a new configuration, or the outcome of a write. A
 * {@code *Facts} record means that its object was added or updated.
 */
public sealed interface Change
        permits NodeFacts,
                PodFacts,
                PodGroupFacts,
                QueueFacts,
                QueuePolicyFacts,
                DisruptionBudgetFacts,
                ResourceQuotaFacts,
                HyperNodeFacts,
                GpuKindFacts,
                Change.GpuKindDeleted,
                Change.GpuKindStatusWriteFailed,
                UsageRecordFacts,
                Change.UsageRecordDeleted,
                Change.UsageRecordsServed,
                Change.NodeDeleted,
                NodeReservationFacts,
                Change.NodeReservationDeleted,
                Change.NodeReservationStatusWriteFailed,
                Change.PodDeleted,
                Change.PodAwaitingReplacement,
                Change.PodRejectedByKubelet,
                Change.PodDroppedWithVgpusPending,
                Change.PodGroupDeleted,
                Change.QueueDeleted,
                Change.QueuePolicyDeleted,
                Change.DisruptionBudgetDeleted,
                Change.ResourceQuotaDeleted,
                Change.HyperNodeDeleted,
                Change.NamespaceLabelled,
                Change.StorageChanged,
                Change.DevicesChanged,
                Change.NodeLoadsMeasured,
                Change.PriorityClassSet,
                Change.PriorityClassDeleted,
                Change.ConfigLoaded,
                Change.PodGroupRead,
                Change.BindFailed,
                Change.ClaimWriteFailed,
                Change.EvictionFailed,
                Change.PodConditionWriteFailed,
                Change.PodGroupStatusWriteFailed,
                Change.QueueStatusWriteFailed {
    record NodeDeleted(String name) implements Change {}

    record NodeReservationDeleted(String name) implements Change {}

    /** The pod was deleted, or the scheduler no longer needs to track it. */
    record PodDeleted(String uid) implements Change {}

    /**
     * A kubelet rejected the pod, and its owner will create a replacement. The scheduler treats the pod as deleted.
     */
    record PodAwaitingReplacement(String uid) implements Change {}

    /**
     * A kubelet rejected a pod that this scheduler bound, because of the state of the node. {@code outcome} is the
     * change to the pod itself.
     */
    record PodRejectedByKubelet(
            ObjectRef pod, String node, PodNodeRequirements requirements, String reason, Change outcome)
            implements Change {}

    /** The scheduler treats the pod as deleted, by {@code outcome}, but a vGPU device plugin would still find it. */
    record PodDroppedWithVgpusPending(PendingVgpuAllocation pending, Change outcome) implements Change {}

    record PodGroupDeleted(ObjectRef group) implements Change {}

    record QueueDeleted(String name) implements Change {}

    record QueuePolicyDeleted(String name) implements Change {}

    record DisruptionBudgetDeleted(ObjectRef budget) implements Change {}

    record ResourceQuotaDeleted(ObjectRef quota) implements Change {}

    record HyperNodeDeleted(String name) implements Change {}

    record GpuKindDeleted(String name) implements Change {}

    record UsageRecordDeleted(String name) implements Change {}

    /** Whether the API server has the kind UsageRecord. It is taken to, until this says otherwise. */
    record UsageRecordsServed(boolean served) implements Change {}

    /** The current labels of a namespace. A deleted namespace has none. */
    record NamespaceLabelled(String name, Map<String, String> labels) implements Change {}

    /** A volume, claim, storage class or CSI object was added, updated or deleted. */
    record StorageChanged(StorageFacts fact) implements Change {}

    /** A DRA object was added, updated or deleted. */
    record DevicesChanged(DraFacts fact) implements Change {}

    record NodeLoadsMeasured(Map<String, NodeLoad> byNode) implements Change {}

    record PriorityClassSet(String name, int value, boolean globalDefault) implements Change {}

    record PriorityClassDeleted(String name) implements Change {}

    record ConfigLoaded(SchedulerConfig config) implements Change {}

    /** The answer to an {@code Effect.ReadPodGroup}. {@code spec} is null if the read failed. */
    record PodGroupRead(ObjectRef group, long podsSeen, PodGroupFacts.@Nullable Spec spec) implements Change {}

    /** A Binding failed, and a read of the pod has shown that it is still unbound. */
    record BindFailed(String podUid, String cause) implements Change {}

    /** A write to one of the pod's volumes or claims failed, for a reason other than a conflict. */
    record ClaimWriteFailed(String podUid, String cause) implements Change {}

    record EvictionFailed(String podUid) implements Change {}

    record PodConditionWriteFailed(String podUid) implements Change {}

    record PodGroupStatusWriteFailed(ObjectRef group) implements Change {}

    record QueueStatusWriteFailed(String name) implements Change {}

    record GpuKindStatusWriteFailed(String name) implements Change {}

    record NodeReservationStatusWriteFailed(String name) implements Change {}
}
