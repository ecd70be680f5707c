package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.dra.DraFacts;
import io.merapi.scheduler.facts.pod.PodNodeRequirements;
import io.merapi.scheduler.facts.volumes.StorageFacts;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Something that the scheduler learns, from a watch, from its configuration, or as the outcome of a write. */
public sealed interface Change
        permits NodeFacts,
                PodFacts,
                PodGroupFacts,
                QueueFacts,
                DisruptionBudgetFacts,
                ResourceQuotaFacts,
                HyperNodeFacts,
                GpuKindFacts,
                Change.GpuKindDeleted,
                Change.GpuKindStatusWriteFailed,
                Change.NodeDeleted,
                Change.PodDeleted,
                Change.PodAwaitingReplacement,
                Change.PodRejectedByKubelet,
                Change.PodGroupDeleted,
                Change.QueueDeleted,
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

    record PodDeleted(String uid) implements Change {}

    /** As good as gone: its kubelet rejected it, and its owner will replace it. */
    record PodAwaitingReplacement(String uid) implements Change {}

    /** A kubelet rejected one of our pods because of the state of its node. {@code outcome} is what that means for the pod itself. */
    record PodRejectedByKubelet(
            ObjectRef pod, String node, PodNodeRequirements requirements, String reason, Change outcome)
            implements Change {}

    record PodGroupDeleted(ObjectRef group) implements Change {}

    record QueueDeleted(String name) implements Change {}

    record DisruptionBudgetDeleted(ObjectRef budget) implements Change {}

    record ResourceQuotaDeleted(ObjectRef quota) implements Change {}

    record HyperNodeDeleted(String name) implements Change {}

    record GpuKindDeleted(String name) implements Change {}

    /** A namespace that is gone has no labels. */
    record NamespaceLabelled(String name, Map<String, String> labels) implements Change {}

    record StorageChanged(StorageFacts fact) implements Change {}

    record DevicesChanged(DraFacts fact) implements Change {}

    record NodeLoadsMeasured(Map<String, NodeLoad> byNode) implements Change {}

    record PriorityClassSet(String name, int value, boolean globalDefault) implements Change {}

    record PriorityClassDeleted(String name) implements Change {}

    record ConfigLoaded(SchedulerConfig config) implements Change {}

    /** The answer to a fresh read. The terms are null if it failed. */
    record PodGroupRead(ObjectRef group, long podsSeen, PodGroupFacts.@Nullable Spec spec) implements Change {}

    /** The pod is known not to be bound. */
    record BindFailed(String podUid, String cause) implements Change {}

    /** A write for one of the pod's volumes or devices failed, and not for being out of date. */
    record ClaimWriteFailed(String podUid, String cause) implements Change {}

    record EvictionFailed(String podUid) implements Change {}

    record PodConditionWriteFailed(String podUid) implements Change {}

    record PodGroupStatusWriteFailed(ObjectRef group) implements Change {}

    record QueueStatusWriteFailed(String name) implements Change {}

    record GpuKindStatusWriteFailed(String name) implements Change {}
}
