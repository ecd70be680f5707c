package io.merapi.cli.nodes;

import io.merapi.api.WireValues;
import io.merapi.cli.nodes.NodeSummary.NodeGroupSummary;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.cli.output.Terminal;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints the tables of kubectl merapi nodes. With {@code wide}, each has a row for each node and not for each group. */
public record NodeTables(Terminal terminal, boolean wide) {
    /** What the tables show of one group, or of one of its nodes. */
    private record Row(
            NodeGroupSummary group,
            String nodeColumn,
            List<ResourceUtilization> gauges,
            List<GpuSummary> gpus,
            List<ResourceUtilization> devices,
            List<NodeSummary> nodes) {}

    public void print(List<NodeGroupSummary> pools) {
        List<Row> rows = pools.stream().flatMap(this::rows).toList();
        terminal.table(
                "",
                "POOL ARCH GPU-KIND " + (wide ? "NODE" : "IN-SERVICE") + " CPU MEMORY GPU QUEUES",
                rows.stream().map(NodeTables::usageCells).toList());
        String where = wide ? "NODE" : "POOL";
        terminal.section(
                "GPUs:",
                where + " KIND FORM SIZE CARDS BOOKED-MEMORY PODS",
                rows.stream()
                        .flatMap(row -> row.gpus().stream().map(gpu -> gpuCells(where(row), gpu)))
                        .toList());
        terminal.section(
                "Devices:",
                where + " RESOURCE USED",
                rows.stream()
                        .flatMap(row -> row.devices().stream()
                                .map(device -> List.of(where(row), device.resource(), device.bar())))
                        .toList());
    }

    public void printReservations(List<NodeReservationSummary> reservations) {
        terminal.section(
                "NodeReservations:",
                "NAME PHASE START END FOR NODES",
                reservations.stream().map(this::reservationCells).toList());
    }

    private List<String> reservationCells(NodeReservationSummary reservation) {
        return Stream.of(
                        reservation.name(),
                        reservation.phase(),
                        reservation.start(),
                        reservation.end(),
                        reservation.start().isEmpty()
                                ? ""
                                : WireValues.textOr(String.join(",", reservation.queues()), "maintenance"),
                        reservation.nodeNames(",", wide ? Integer.MAX_VALUE : NodeReservationSummary.FEW_NODES))
                .map(cell -> WireValues.textOr(cell, "-"))
                .toList();
    }

    private Stream<Row> rows(NodeGroupSummary group) {
        if (wide) {
            return group.nodes().stream()
                    .map(node -> new Row(
                            group,
                            node.name() + (node.inService() ? "" : " (out of service)"),
                            node.gauges(),
                            node.gpus(),
                            node.devices(),
                            List.of(node)));
        }
        String inService = group.nodes().stream().filter(NodeSummary::inService).count() + "/"
                + group.nodes().size();
        return Stream.of(new Row(group, inService, group.gauges(), group.gpus(), group.devices(), group.nodes()));
    }

    private String where(Row row) {
        return wide
                ? row.nodes().getFirst().name()
                : WireValues.textOr(row.group().pool(), "-");
    }

    private static List<String> usageCells(Row row) {
        String queues = row.nodes().stream()
                .flatMap(node -> node.tenants().keySet().stream())
                .filter(queue -> !queue.isEmpty())
                .distinct()
                .sorted()
                .collect(Collectors.joining(","));
        return Stream.of(
                        Stream.of(
                                row.group().pool(),
                                row.group().arch(),
                                row.group().gpuKinds(),
                                row.nodeColumn()),
                        row.gauges().stream().map(ResourceUtilization::bar),
                        Stream.of(queues))
                .flatMap(cells -> cells)
                .map(cell -> WireValues.textOr(cell, "-"))
                .toList();
    }

    private static List<String> gpuCells(String where, GpuSummary gpu) {
        return List.of(
                where,
                gpu.kind(),
                gpu.form() + (gpu.card() == null ? "" : ", card " + gpu.card()),
                WireValues.textOr(gpu.deviceMemory(), "-"),
                gpu.cards().bar(),
                gpu.memory() == null ? "-" : gpu.memory().bar(),
                gpu.slots() == null ? "-" : gpu.slots().text());
    }
}
