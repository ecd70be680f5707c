package io.merapi.cli.nodes;

import io.fabric8.kubernetes.api.model.Node;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.estimate.EstimatedCluster;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.Terminal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** kubectl merapi nodes: prints the resource usage of the nodes, grouped or one by one. */
@Command(
        name = "nodes",
        description = "Show the usage of the nodes, by node group, architecture and kind of GPU. With -o wide, show"
                + " each node.")
public final class NodesCommand implements Runnable {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Mixin
    final OutputFormat format = new OutputFormat();

    public NodesCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        ClusterLister listing = clusterOptions.listCluster(SchedulingKinds.FOR_USAGE);
        listing.require(Node.class);
        ClusterSnapshot cluster = listing.snapshot();
        boolean estimated = listing.showsGroupsWithoutPods();
        List<NodeSummary.NodeGroupSummary> pools = NodeSummary.pools(
                estimated ? EstimatedCluster.of(cluster, listing::showsPodsOf).snapshot() : cluster);
        List<NodeReservationSummary> reservations = NodeReservationSummary.allIn(cluster);
        format.print(terminal, new TreeMap<>(Map.of("pools", pools, "nodeReservations", reservations)), () -> {
            var tables = new NodeTables(terminal, format.isWide());
            tables.print(pools);
            tables.printReservations(reservations);
        });
        if (estimated) {
            terminal.errorLine(EstimatedCluster.NOTE_ON_NODES);
        } else if (!listing.listings().stream().allMatch(ClusterLister.KindListing::complete)) {
            listing.notes().forEach(terminal::errorLine);
        }
    }
}
