package io.merapi.scheduler;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.topology.HyperNode;
import io.merapi.api.usage.UsageRecord;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.DisruptionBudgetFacts;
import io.merapi.scheduler.facts.GpuKindFacts;
import io.merapi.scheduler.facts.HyperNodeFacts;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.NodeReservationFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.facts.QueuePolicyFacts;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.UsageRecordFacts;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.prebind.dra.DeviceLedger;
import io.merapi.scheduler.prebind.volumes.VolumeLedger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The kinds that the scheduler watches besides pods, each with the function that reduces it to a {@link Change}. */
public final class WatchedKinds {
    public static final WatchedKind<PodGroup, Change> GROUPS =
            new WatchedKind<>(PodGroup.class, PodGroupFacts::of, Change.PodGroupDeleted::new);

    public static final WatchedKind<Namespace, Change> NAMESPACES = new WatchedKind<>(
            Namespace.class,
            WatchedKinds::labelled,
            namespace -> new Change.NamespaceLabelled(namespace.name(), Map.of()));

    public static final List<WatchedKind<?, Change>> REQUIRED = List.of(
            new WatchedKind<Node, Change>(Node.class, NodeFacts::of, node -> new Change.NodeDeleted(node.name())),
            new WatchedKind<Queue, Change>(Queue.class, QueueFacts::of, queue -> new Change.QueueDeleted(queue.name())),
            new WatchedKind<PriorityClass, Change>(
                    PriorityClass.class,
                    priority -> new Change.PriorityClassSet(
                            priority.getMetadata().getName(),
                            requireNonNullElse(priority.getValue(), 0),
                            Boolean.TRUE.equals(priority.getGlobalDefault())),
                    priority -> new Change.PriorityClassDeleted(priority.name())),
            new WatchedKind<PodDisruptionBudget, Change>(
                    PodDisruptionBudget.class, DisruptionBudgetFacts::of, Change.DisruptionBudgetDeleted::new),
            new WatchedKind<ResourceQuota, Change>(
                    ResourceQuota.class, ResourceQuotaFacts::of, Change.ResourceQuotaDeleted::new));

    /** The kinds that an API server may not serve. */
    public static final List<WatchedKind<?, Change>> OPTIONAL = optional();

    private WatchedKinds() {}

    public static Stream<WatchedKind<?, Change>> all() {
        return Stream.of(List.<WatchedKind<?, Change>>of(GROUPS, NAMESPACES), REQUIRED, OPTIONAL)
                .flatMap(List::stream);
    }

    /** Only a namespace's labels matter, so its metadata is enough. */
    public static Change labelled(HasMetadata namespace) {
        return new Change.NamespaceLabelled(
                namespace.getMetadata().getName(),
                Map.copyOf(WireValues.mapOrEmpty(namespace.getMetadata().getLabels())));
    }

    private static List<WatchedKind<?, Change>> optional() {
        var kinds = new ArrayList<WatchedKind<?, Change>>();
        kinds.add(new WatchedKind<QueuePolicy, Change>(
                QueuePolicy.class, QueuePolicyFacts::of, policy -> new Change.QueuePolicyDeleted(policy.name())));
        kinds.add(new WatchedKind<HyperNode, Change>(
                HyperNode.class, HyperNodeFacts::of, hyperNode -> new Change.HyperNodeDeleted(hyperNode.name())));
        kinds.add(new WatchedKind<GpuKind, Change>(
                GpuKind.class, GpuKindFacts::of, kind -> new Change.GpuKindDeleted(kind.name())));
        kinds.add(new WatchedKind<UsageRecord, Change>(
                UsageRecord.class, UsageRecordFacts::of, usage -> new Change.UsageRecordDeleted(usage.name())));
        VolumeLedger.WATCHED_KINDS.forEach(watchedKind -> kinds.add(watchedKind.map(Change.StorageChanged::new)));
        kinds.add(new WatchedKind<NodeReservation, Change>(
                NodeReservation.class,
                NodeReservationFacts::of,
                reservation -> new Change.NodeReservationDeleted(reservation.name())));
        DeviceLedger.WATCHED_KINDS.forEach(watchedKind -> kinds.add(watchedKind.map(Change.DevicesChanged::new)));
        return List.copyOf(kinds);
    }
}
