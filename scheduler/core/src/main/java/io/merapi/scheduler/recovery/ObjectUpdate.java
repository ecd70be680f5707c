package io.merapi.scheduler.recovery;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.HyperNodeFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.NodeReservationFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QueuePolicyFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.UsageRecordFacts;
import io.merapi.scheduler.facts.dra.DraFacts;
import io.merapi.scheduler.facts.volumes.StorageFacts;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A {@link Change} reduced to the new facts of one object, which are null if the object was deleted. */
record ObjectUpdate(ObjectIdentity key, @Nullable Change facts) {
    /**
     * Returns null for the outcome of a write, which a rebuilt cache does not need. The switch has no default, so that
     * a new type of change does not compile until it is handled here.
     */
    static @Nullable ObjectUpdate of(Change change) {
        return switch (change) {
            case PodFacts pod -> updated(pod.ref().uid(), pod);
            case Change.PodDeleted pod -> deleted(PodFacts.class, pod.uid());
            case Change.PodAwaitingReplacement pod -> deleted(PodFacts.class, pod.uid());
            case Change.PodRejectedByKubelet rejection -> of(rejection.outcome());
            case Change.PodDroppedWithVgpusPending dropped -> of(dropped.outcome());
            case PodGroupFacts group -> updated(group.ref().key(), group);
            case Change.PodGroupDeleted group ->
                deleted(PodGroupFacts.class, group.group().key());
            case NodeReservationFacts reservation -> updated(reservation.ref().name(), reservation);
            case Change.NodeReservationDeleted reservation -> deleted(NodeReservationFacts.class, reservation.name());
            case NodeFacts node -> updated(node.name(), node);
            case Change.NodeDeleted node -> deleted(NodeFacts.class, node.name());
            case QueueFacts queue -> updated(queue.ref().name(), queue);
            case Change.QueueDeleted queue -> deleted(QueueFacts.class, queue.name());
            case QueuePolicyFacts policy -> updated(policy.ref().name(), policy);
            case Change.QueuePolicyDeleted policy -> deleted(QueuePolicyFacts.class, policy.name());
            case DisruptionBudgetFacts budget -> updated(budget.ref().key(), budget);
            case Change.DisruptionBudgetDeleted budget ->
                deleted(DisruptionBudgetFacts.class, budget.budget().key());
            case ResourceQuotaFacts quota -> updated(quota.ref().key(), quota);
            case Change.ResourceQuotaDeleted quota ->
                deleted(ResourceQuotaFacts.class, quota.quota().key());
            case HyperNodeFacts hyperNode -> updated(hyperNode.name(), hyperNode);
            case Change.HyperNodeDeleted hyperNode -> deleted(HyperNodeFacts.class, hyperNode.name());
            case GpuKindFacts kind -> updated(kind.ref().name(), kind);
            case Change.GpuKindDeleted kind -> deleted(GpuKindFacts.class, kind.name());
            case UsageRecordFacts usage -> updated(usage.ref().name(), usage);
            case Change.UsageRecordDeleted usage -> deleted(UsageRecordFacts.class, usage.name());
            case Change.PriorityClassSet priority -> updated(priority.name(), priority);
            case Change.PriorityClassDeleted priority -> deleted(Change.PriorityClassSet.class, priority.name());
            case Change.NamespaceLabelled namespace ->
                namespace.labels().isEmpty()
                        ? deleted(Change.NamespaceLabelled.class, namespace.name())
                        : updated(namespace.name(), namespace);
            case Change.StorageChanged(StorageFacts.Deleted fact) ->
                deleted(fact.kind(), fact.ref().key());
            case Change.StorageChanged(StorageFacts fact) ->
                new ObjectUpdate(new ObjectIdentity(fact.getClass(), fact.ref().key()), change);
            case Change.DevicesChanged(DraFacts fact) ->
                new ObjectUpdate(
                        new ObjectIdentity(
                                DraFacts.class,
                                fact.ref().key() + " " + fact.ref().uid()),
                        fact.isDeletion() ? null : change);
            case Change.NodeLoadsMeasured _, Change.ConfigLoaded _, Change.UsageRecordsServed _ -> updated("", change);
            case Change.PodGroupRead _,
                    Change.BindFailed _,
                    Change.ClaimWriteFailed _,
                    Change.EvictionFailed _,
                    Change.PodConditionWriteFailed _,
                    Change.PodGroupStatusWriteFailed _,
                    Change.QueueStatusWriteFailed _,
                    Change.NodeReservationStatusWriteFailed _,
                    Change.GpuKindStatusWriteFailed _ -> null;
        };
    }

    private static ObjectUpdate updated(String name, Change facts) {
        return new ObjectUpdate(new ObjectIdentity(facts.getClass(), name), facts);
    }

    private static ObjectUpdate deleted(Class<?> kind, String name) {
        return new ObjectUpdate(new ObjectIdentity(kind, name), null);
    }

    void applyTo(Map<ObjectIdentity, Change> objects) {
        objects.compute(key, (_, _) -> facts);
    }

    static void applyAll(Iterable<? extends Change> changes, Map<ObjectIdentity, Change> objects) {
        for (Change change : changes) {
            ObjectUpdate update = of(change);
            if (update != null) {
                update.applyTo(objects);
            }
        }
    }
}
