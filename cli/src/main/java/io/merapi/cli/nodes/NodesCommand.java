package io.merapi.cli.nodes;

import io.merapi.api.WireValues;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.cli.output.Terminal;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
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
        List<NodeSummary.NodeGroupSummary> pools = NodeSummary.pools(listing.snapshot());
        if (pools.isEmpty() && !listing.isComplete()) {
            throw new CommandException("there are no nodes to show. " + String.join(" ", listing.notes()));
        }
        format.print(
                terminal,
                Map.of("pools", pools),
                () -> terminal.table(
                        "",
                        "POOL ARCH GPU-KIND " + (format.isWide() ? "NODE" : "IN-SERVICE") + " CPU MEMORY GPU QUEUES",
                        pools.stream()
                                .flatMap(group -> format.isWide()
                                        ? group.nodes().stream()
                                                .map(node -> row(
                                                        group,
                                                        node.name() + (node.inService() ? "" : " (out of service)"),
                                                        node.gauges(),
                                                        List.of(node)))
                                        : Stream.of(row(
                                                group,
                                                group.nodes().stream()
                                                                .filter(NodeSummary::inService)
                                                                .count() + "/"
                                                        + group.nodes().size(),
                                                group.gauges(),
                                                group.nodes())))
                                .toList()));
        if (!listing.isComplete()) {
            listing.notes().forEach(terminal::errorLine);
        }
    }

    private static List<String> row(
            NodeSummary.NodeGroupSummary group,
            String nodeColumn,
            List<ResourceUtilization> gauges,
            List<NodeSummary> nodes) {
        String queues = nodes.stream()
                .flatMap(node -> node.tenants().keySet().stream())
                .filter(queue -> !queue.isEmpty())
                .distinct()
                .sorted()
                .collect(Collectors.joining(","));
        return Stream.of(
                        Stream.of(group.pool(), group.arch(), group.gpuKinds(), nodeColumn),
                        gauges.stream().map(ResourceUtilization::bar),
                        Stream.of(queues))
                .flatMap(cells -> cells)
                .map(cell -> WireValues.textOr(cell, "-"))
                .toList();
    }
}
