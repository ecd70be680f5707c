package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.devices.DeviceFact;
import io.merapi.scheduler.storage.StorageFact;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Something that the scheduler learns, from a watch, from its configuration, or as the outcome of a write. */
public sealed interface Change
        permits NodeFacts,
                PodFacts,
                GroupFacts,
                QueueFacts,
                BudgetFacts,
                QuotaFacts,
                HyperNodeFacts,
                GpuKindFacts,
                Change.GpuKindGone,
                Change.GpuKindReportFailed,
                Change.NodeGone,
                Change.PodGone,
                Change.PodTurnedAway,
                Change.PodRejected,
                Change.GroupGone,
                Change.QueueGone,
                Change.BudgetGone,
                Change.QuotaGone,
                Change.HyperNodeGone,
                Change.NamespaceLabelled,
                Change.OfStorage,
                Change.OfDevices,
                Change.LoadsMeasured,
                Change.PriorityClassSet,
                Change.PriorityClassGone,
                Change.Configured,
                Change.GroupRead,
                Change.BindRefused,
                Change.ClaimRefused,
                Change.EvictionFailed,
                Change.PodReportFailed,
                Change.GroupReportFailed,
                Change.QueueReportFailed {
    record NodeGone(String name) implements Change {}

    record PodGone(String uid) implements Change {}

    /** As good as gone: its kubelet rejected it, and its owner will replace it. */
    record PodTurnedAway(String uid) implements Change {}

    /** A kubelet rejected one of our pods because of the state of its node. {@code outcome} is what that means for the pod itself. */
    record PodRejected(ObjectRef pod, String node, PodNeeds needs, String reason, Change outcome) implements Change {}

    record GroupGone(ObjectRef group) implements Change {}

    record QueueGone(String name) implements Change {}

    record BudgetGone(ObjectRef budget) implements Change {}

    record QuotaGone(ObjectRef quota) implements Change {}

    record HyperNodeGone(String name) implements Change {}

    record GpuKindGone(String name) implements Change {}

    /** A namespace that is gone has no labels. */
    record NamespaceLabelled(String name, Map<String, String> labels) implements Change {}

    record OfStorage(StorageFact fact) implements Change {}

    record OfDevices(DeviceFact fact) implements Change {}

    record LoadsMeasured(Map<String, NodeLoad> byNode) implements Change {}

    record PriorityClassSet(String name, int value, boolean globalDefault) implements Change {}

    record PriorityClassGone(String name) implements Change {}

    record Configured(SchedulerConfig config) implements Change {}

    /** The answer to a fresh read. The terms are null if it failed. */
    record GroupRead(ObjectRef group, long arrivals, GroupFacts.@Nullable Terms terms) implements Change {}

    /** The pod is known not to be bound. */
    record BindRefused(String podUid, String cause) implements Change {}

    /** A write for one of the pod's volumes or devices failed, and not for being out of date. */
    record ClaimRefused(String podUid, String cause) implements Change {}

    record EvictionFailed(String podUid) implements Change {}

    record PodReportFailed(String podUid) implements Change {}

    record GroupReportFailed(ObjectRef group) implements Change {}

    record QueueReportFailed(String name) implements Change {}

    record GpuKindReportFailed(String name) implements Change {}
}
