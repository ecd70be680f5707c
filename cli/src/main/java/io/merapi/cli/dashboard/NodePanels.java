package io.merapi.cli.dashboard;

import java.util.List;

/**
 * The JSON of the panels of nodes and of GPUs.
 *
 * @param groups all of them, whatever the filters, since they say what the cluster has
 * @param nodes those that match the filters, in the order of their groups
 * @param sharedGpus likewise
 */
public record NodePanels(List<Group> groups, Paged<NodeCard> nodes, Paged<SharedGpu> sharedGpus) {
    /**
     * The nodes with the same node group, architecture and kinds of GPU.
     *
     * @param queues those that use most of it
     * @param devices its GPUs by kind and form, and its other DRA devices
     */
    public record Group(
            String name,
            int nodes,
            long inService,
            List<Gauge> gauges,
            List<Holder> queues,
            int moreQueues,
            List<Devices> devices) {}

    /** {@code size} is that of one card or partition, or empty. */
    public record Devices(String kind, String form, String size, List<Gauge> gauges) {}

    /** {@code reservations} names the NodeReservations that are active on it. */
    public record NodeCard(
            String name,
            String group,
            boolean inService,
            List<String> reservations,
            List<Gauge> gauges,
            List<Holder> holders) {}

    /**
     * A vGPU card, or the cards of a node that are shared as replicas.
     *
     * @param memory it has a part for each holder
     * @param free the memory that is not booked, or empty if that is hidden
     * @param pods how many share it, of how many may
     */
    public record SharedGpu(
            String node, String description, Gauge memory, String free, String pods, List<Holder> holders) {}

    /**
     * A workload or a queue, and what it has of a node, a group of nodes or a card.
     *
     * @param job the id of its job, or empty if it has none
     * @param muted whether the filters exclude it
     */
    public record Holder(String job, String namespace, String workload, String queue, String amount, boolean muted) {}
}
