package io.merapi.cli.dashboard;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.merapi.api.nodereservation.NodeReservationPhase;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.dashboard.NodeHolders.Owner;
import io.merapi.cli.nodes.GpuSummary;
import io.merapi.cli.nodes.NodeReservationSummary;
import io.merapi.cli.nodes.NodeSummary;
import io.merapi.cli.nodes.NodeSummary.NodeGroupSummary;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import io.merapi.scheduler.status.GpuUsage;
import io.merapi.scheduler.status.UsageSnapshot;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Builds the {@link NodePanels} of one view of the cluster. Only the nodes of the page that is asked for are described. */
final class NodePanelsBuilder {
    private static final int NODES_PER_PAGE = 24;
    private static final int GPUS_PER_PAGE = 12;
    private static final int MAX_QUEUES_NAMED = 12;

    /** In the order of {@link ResourceUtilization#RESOURCES}. */
    private static final List<String> LABELS = List.of("CPU", "Memory", "GPU");

    private record NodeGpus(NodeSummary node, GpuUsage gpus) {}

    private final ClusterSnapshot cluster;
    private final UsageSnapshot usage;
    /**
     * An estimate from PodGroups counts as hidden here. It knows neither the node nor the kind of GPU that a pod has, so it
     * would show busy ones as free.
     */
    private final boolean podsHidden;

    private final boolean devicesHidden;
    private final NodeHolders holders;
    private final List<NodeGroupSummary> pools;
    private final List<NodePanels.Group> groups;
    private final List<NodeReservationSummary> activeReservations;

    NodePanelsBuilder(ClusterView view) {
        this.cluster = view.snapshot();
        this.usage = view.usage();
        this.podsHidden = !view.listing().showsPodsOf("");
        this.devicesHidden = podsHidden || !Visibility.of(view.listing()).deviceUsage();
        this.holders = new NodeHolders(view);
        this.pools = view.pools();
        this.groups = pools.stream().map(this::group).toList();
        this.activeReservations = NodeReservationSummary.allIn(view.snapshot()).stream()
                .filter(reservation -> reservation.phase().equals(NodeReservationPhase.ACTIVE.wire()))
                .toList();
    }

    /** The parameter {@code node} is a part of a node's name or of its group's. */
    NodePanels build(Map<String, String> query) {
        OwnerFilter filter = OwnerFilter.of(query, cluster);
        String search = query.getOrDefault("node", "").strip().toLowerCase(Locale.ROOT);
        List<NodeSummary> nodes = pools.stream()
                .flatMap(pool -> pool.nodes().stream())
                .filter(node -> node.name().contains(search)
                        || groupName(node).toLowerCase(Locale.ROOT).contains(search))
                .filter(node -> filter.isEmpty()
                        || holders.podsOn(node.name()).stream()
                                .anyMatch(pod -> pod.owner().matches(filter)))
                .toList();
        List<NodeGpus> shared = nodes.stream()
                .flatMap(node -> requireNonNull(usage.nodes().get(node.name())).gpus().stream()
                        .filter(gpus -> gpus.slots().of() > 0)
                        .map(gpus -> new NodeGpus(node, gpus)))
                .filter(each -> filter.isEmpty()
                        || bookedMemory(each).keySet().stream().anyMatch(owner -> owner.matches(filter)))
                .toList();
        return new NodePanels(
                groups,
                Paged.of(nodes, NODES_PER_PAGE, query.get("nodesPage")).map(node -> card(node, filter)),
                Paged.of(shared, GPUS_PER_PAGE, query.get("gpusPage")).map(each -> sharedGpu(each, filter)));
    }

    private static String groupName(NodeSummary node) {
        return Stream.of(node.pool(), node.arch(), node.gpuKinds())
                .filter(part -> !part.isEmpty())
                .collect(joining(" \u00b7 "));
    }

    private NodePanels.Group group(NodeGroupSummary pool) {
        Map<Owner, List<Long>> byQueue = amountsBy(pool.nodes(), owner -> new Owner(null, "", "", owner.queue()));
        List<HeldAmounts> held = HeldAmounts.largestFirst(byQueue, OwnerFilter.NONE);
        return new NodePanels.Group(
                groupName(pool.nodes().getFirst()),
                pool.nodes().size(),
                pool.nodes().stream().filter(NodeSummary::inService).count(),
                gauges(pool.gauges(), pool.gpus(), held),
                held.stream().limit(MAX_QUEUES_NAMED).map(HeldAmounts::holder).toList(),
                Math.max(0, held.size() - MAX_QUEUES_NAMED),
                Stream.concat(
                                pool.gpus().stream().map(this::devices),
                                pool.devices().stream()
                                        .map(use -> new NodePanels.Devices(
                                                use.resource(),
                                                GpuUsage.DRA,
                                                "",
                                                List.of(Gauge.undivided("Used", use, devicesHidden)))))
                        .toList());
    }

    private NodePanels.Devices devices(GpuSummary gpus) {
        boolean hidden = isHidden(gpus);
        List<Gauge> gauges = new ArrayList<>(List.of(Gauge.undivided("Cards", gpus.cards(), hidden)));
        if (gpus.memory() != null) {
            gauges.add(Gauge.undivided("Memory", gpus.memory(), hidden));
        }
        if (gpus.slots() != null) {
            gauges.add(Gauge.undivided("Pods", gpus.slots(), hidden));
        }
        return new NodePanels.Devices(gpus.kind(), gpus.form(), gpus.deviceMemory(), gauges);
    }

    private boolean isHidden(GpuSummary gpus) {
        return gpus.form().equals(GpuUsage.DRA) ? devicesHidden : podsHidden;
    }

    private Map<Owner, List<Long>> amountsBy(List<NodeSummary> nodes, UnaryOperator<Owner> key) {
        Map<Owner, List<Long>> amounts = new HashMap<>();
        for (NodeSummary node : nodes) {
            holders.podsOn(node.name())
                    .forEach(pod -> amounts.merge(key.apply(pod.owner()), pod.amounts(), HeldAmounts::sum));
        }
        return amounts;
    }

    private NodePanels.NodeCard card(NodeSummary node, OwnerFilter filter) {
        List<HeldAmounts> held = HeldAmounts.largestFirst(amountsBy(List.of(node), owner -> owner), filter);
        List<Gauge> gauges = new ArrayList<>(gauges(node.gauges(), node.gpus(), held));
        // Shared cards have a panel of their own, and one kind of whole cards is what the gauge of GPUs shows.
        node.gpus().stream()
                .filter(gpus -> node.gpus().size() > 1 && gpus.slots() == null)
                .forEach(gpus ->
                        gauges.add(Gauge.undivided(gpus.kind() + ", " + gpus.form(), gpus.cards(), isHidden(gpus))));
        node.devices().forEach(use -> gauges.add(Gauge.undivided(use.resource(), use, devicesHidden)));
        return new NodePanels.NodeCard(
                node.name(),
                groupName(node),
                node.inService(),
                activeReservations.stream()
                        .filter(reservation -> reservation.nodes().contains(node.name()))
                        .map(NodeReservationSummary::name)
                        .toList(),
                gauges,
                held.stream().map(HeldAmounts::holder).toList());
    }

    private List<Gauge> gauges(List<ResourceUtilization> totals, List<GpuSummary> gpus, List<HeldAmounts> held) {
        boolean gpusHidden = podsHidden || gpus.stream().anyMatch(this::isHidden);
        return IntStream.range(0, totals.size())
                .filter(index -> totals.get(index).of() > 0)
                .mapToObj(index -> Gauge.of(
                        LABELS.get(index),
                        totals.get(index),
                        held.stream().map(each -> each.part(index)).toList(),
                        index == HeldAmounts.GPU ? gpusHidden : podsHidden))
                .toList();
    }

    private Map<Owner, Long> bookedMemory(NodeGpus shared) {
        Map<Owner, Long> byOwner = new HashMap<>();
        shared.gpus()
                .bookings()
                .forEach(booking -> holders.ownerOf(shared.node().name(), booking.pod())
                        .ifPresent(owner -> byOwner.merge(owner, booking.memory(), ResourceVector::sum)));
        return byOwner;
    }

    private NodePanels.SharedGpu sharedGpu(NodeGpus shared, OwnerFilter filter) {
        GpuUsage gpus = shared.gpus();
        Map<Owner, List<Long>> byOwner = new HashMap<>();
        bookedMemory(shared).forEach((owner, bytes) -> byOwner.put(owner, List.of(0L, bytes, 0L)));
        List<HeldAmounts> held = HeldAmounts.largestFirst(byOwner, filter);
        GpuUsage.Amount memory = gpus.memory();
        long cards = Math.ceilDiv(gpus.gpus().of(), ResourceIndex.ONE_GPU);
        return new NodePanels.SharedGpu(
                shared.node().name(),
                gpus.kind() + ", " + gpus.form()
                        + (gpus.card() != GpuUsage.ALL_CARDS
                                ? ", card " + gpus.card()
                                : cards > 1 ? ", " + cards + " cards" : ""),
                Gauge.of(
                        "Memory",
                        ResourceUtilization.of(Quantities.MEMORY, memory.used(), memory.of()),
                        held.stream().map(each -> each.part(HeldAmounts.MEMORY)).toList(),
                        podsHidden),
                podsHidden
                        ? ""
                        : ResourceUtilization.rounded(Quantities.MEMORY, Math.max(0, memory.of() - memory.used())),
                (podsHidden ? "hidden" : gpus.slots().used()) + "/"
                        + gpus.slots().of(),
                held.stream().map(HeldAmounts::holder).toList());
    }
}
