package io.merapi.cli.dashboard;

import io.merapi.cli.nodes.NodeSummary.NodeGroupSummary;
import io.merapi.cli.output.ResourceUtilization;
import java.util.List;
import java.util.stream.Stream;

/**
 * What all pods use of what all nodes can allocate, for the row of the root queue.
 *
 * @param outOfService how many of the nodes are cordoned or not ready
 * @param gauges CPU, memory, GPUs and DRA devices. It is empty if no node is known
 */
public record ClusterCapacity(long nodes, long outOfService, List<ResourceUtilization> gauges) {
    static ClusterCapacity of(List<NodeGroupSummary> pools) {
        var nodes = pools.stream().flatMap(pool -> pool.nodes().stream()).toList();
        return new ClusterCapacity(
                nodes.size(),
                nodes.stream().filter(node -> !node.inService()).count(),
                ResourceUtilization.sums(pools.stream()
                        .flatMap(pool -> Stream.concat(pool.gauges().stream(), pool.devices().stream()))));
    }
}
