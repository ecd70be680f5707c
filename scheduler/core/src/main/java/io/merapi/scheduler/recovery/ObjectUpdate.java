package io.merapi.scheduler.recovery;

import io.merapi.scheduler.devices.DeviceFact;
import io.merapi.scheduler.facts.BudgetFacts;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.HyperNodeFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.storage.StorageFact;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a change says of one object: its facts now, or with null that it is gone. */
record ObjectUpdate(ObjectKey key, @Nullable Change facts) {
    /** Null for the outcome of a write, which a new model does not need to hear. */
    static @Nullable ObjectUpdate of(Change change) {
        return switch (change) {
            case PodFacts pod -> set(pod.ref().uid(), pod);
            case Change.PodGone pod -> gone(PodFacts.class, pod.uid());
            case Change.PodTurnedAway pod -> gone(PodFacts.class, pod.uid());
            case Change.PodRejected rejection -> of(rejection.outcome());
            case GroupFacts group -> set(group.ref().key(), group);
            case Change.GroupGone group -> gone(GroupFacts.class, group.group().key());
            case NodeFacts node -> set(node.name(), node);
            case Change.NodeGone node -> gone(NodeFacts.class, node.name());
            case QueueFacts queue -> set(queue.ref().name(), queue);
            case Change.QueueGone queue -> gone(QueueFacts.class, queue.name());
            case BudgetFacts budget -> set(budget.ref().key(), budget);
            case Change.BudgetGone budget ->
                gone(BudgetFacts.class, budget.budget().key());
            case QuotaFacts quota -> set(quota.ref().key(), quota);
            case Change.QuotaGone quota -> gone(QuotaFacts.class, quota.quota().key());
            case HyperNodeFacts hyperNode -> set(hyperNode.name(), hyperNode);
            case Change.HyperNodeGone hyperNode -> gone(HyperNodeFacts.class, hyperNode.name());
            case GpuKindFacts kind -> set(kind.ref().name(), kind);
            case Change.GpuKindGone kind -> gone(GpuKindFacts.class, kind.name());
            case Change.PriorityClassSet priority -> set(priority.name(), priority);
            case Change.PriorityClassGone priority -> gone(Change.PriorityClassSet.class, priority.name());
            case Change.NamespaceLabelled namespace ->
                namespace.labels().isEmpty()
                        ? gone(Change.NamespaceLabelled.class, namespace.name())
                        : set(namespace.name(), namespace);
            case Change.OfStorage(StorageFact.Gone fact) ->
                gone(fact.kind(), fact.ref().key());
            case Change.OfStorage(StorageFact fact) ->
                new ObjectUpdate(new ObjectKey(fact.getClass(), fact.ref().key()), change);
            case Change.OfDevices(DeviceFact fact) ->
                new ObjectUpdate(
                        new ObjectKey(
                                DeviceFact.class,
                                fact.ref().key() + " " + fact.ref().uid()),
                        fact.isRemoval() ? null : change);
            case Change.LoadsMeasured _, Change.Configured _ -> set("", change);
            case Change.GroupRead _,
                    Change.BindRefused _,
                    Change.ClaimRefused _,
                    Change.EvictionFailed _,
                    Change.PodReportFailed _,
                    Change.GroupReportFailed _,
                    Change.QueueReportFailed _,
                    Change.GpuKindReportFailed _ -> null;
        };
    }

    private static ObjectUpdate set(String name, Change facts) {
        return new ObjectUpdate(new ObjectKey(facts.getClass(), name), facts);
    }

    private static ObjectUpdate gone(Class<?> kind, String name) {
        return new ObjectUpdate(new ObjectKey(kind, name), null);
    }

    void applyTo(Map<ObjectKey, Change> objects) {
        objects.compute(key, (_, _) -> facts);
    }

    static void applyAll(Iterable<? extends Change> changes, Map<ObjectKey, Change> objects) {
        for (Change change : changes) {
            ObjectUpdate update = of(change);
            if (update != null) {
                update.applyTo(objects);
            }
        }
    }
}
