package io.merapi.simulation.placement;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.simulation.objects.AnyGpuRequest;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.GpuModel;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Which pods are on which nodes and in which queues, as one observer sees it in the raw objects. It finds out by brute
 * force whether a gang fits.
 */
public record PodPlacements(Map<String, ObjectView> nodes, Map<String, ObjectView> queues, List<PlacedPod> placed) {

    /**
     * A pod that occupies a node, or is assumed to.
     *
     * @param pod a pod or a pod template
     * @param queue the queue that it is charged to, or the empty string
     */
    public record PlacedPod(JsonNode pod, CpusAndGpus request, String node, String group, String queue) {
        public String uid() {
            return pod.path("metadata").path("uid").asText();
        }
    }

    /** A pod that needs a node, or the template of one. */
    public record UnplacedPod(JsonNode pod, CpusAndGpus request) {
        public UnplacedPod(JsonNode pod) {
            this(pod, CpusAndGpus.requestOf(pod));
        }

        boolean accepts(GpuModel model) {
            return !request.leavesVendorOpen() || AnyGpuRequest.gibibytes(pod) <= model.gibibytes;
        }

        /** The pod with a GPU of that model, if its request leaves the model open. */
        public UnplacedPod on(GpuModel model) {
            return request.leavesVendorOpen() ? new UnplacedPod(pod, request.on(model, pod)) : this;
        }
    }

    public PodPlacements filter(Predicate<PlacedPod> which) {
        return new PodPlacements(nodes, queues, placed.stream().filter(which).toList());
    }

    public CpusAndGpus free(ObjectView node) {
        return node.allocatable().minus(sum(pod -> pod.node().equals(node.name())));
    }

    /** The queue or ancestor that has too little capability left for the request. */
    public Optional<ObjectView> queueOverCapability(String queue, CpusAndGpus asked) {
        return queueAndAncestors(queue).stream()
                .filter(each -> !asked.fitsIn(each.capability().minus(usedBy(each))))
                .findFirst();
    }

    public CpusAndGpus usedBy(ObjectView queue) {
        return sum(pod -> queueAndAncestors(pod.queue()).contains(queue));
    }

    private CpusAndGpus sum(Predicate<PlacedPod> which) {
        CpusAndGpus sum = CpusAndGpus.NONE;
        for (PlacedPod pod : placed) {
            sum = which.test(pod) ? sum.plus(pod.request()) : sum;
        }
        return sum;
    }

    /** The root queue is left out, since its limits are not enforced. */
    public List<ObjectView> queueAndAncestors(String queue) {
        var ancestors = new ArrayList<ObjectView>();
        for (ObjectView each = queues.get(queue);
                each != null && !each.name().equals("root");
                each = queues.get(each.spec().path("parent").asText())) {
            ancestors.add(each);
        }
        return ancestors;
    }

    /**
     * Whether the pods could all start now, on those nodes that are {@code usable}. A doubtful case counts as not
     * fitting.
     */
    public boolean fits(ObjectView group, List<UnplacedPod> pods, Predicate<ObjectView> usable) {
        if (pods.stream().anyMatch(pod -> pod.request().leavesVendorOpen())) {
            return Stream.of(GpuModel.values())
                    .filter(model -> pods.stream().allMatch(pod -> pod.accepts(model)))
                    .anyMatch(model ->
                            fits(group, pods.stream().map(pod -> pod.on(model)).toList(), usable));
        }
        List<ObjectView> open = nodes.values().stream()
                .filter(node -> node.isSchedulable() && usable.test(node))
                .toList();
        CpusAndGpus asked = pods.stream().map(UnplacedPod::request).reduce(CpusAndGpus.NONE, CpusAndGpus::plus);
        return queueOverCapability(group.queue(), asked).isEmpty()
                && queueAndAncestors(group.queue()).stream()
                        .allMatch(queue -> usedBy(queue).fitsIn(queue.capability()))
                && DeviceRules.withinCapability(
                        this, group.queue(), pods.stream().map(UnplacedPod::pod).toList())
                && VgpuRules.withinCapability(
                        this, group.queue(), pods.stream().map(UnplacedPod::pod).toList())
                && asked.fitsIn(freeBeyondGuarantees(group, pods, open))
                && new PodPlacements(nodes, queues, new ArrayList<>(placed)).pack(group, pods, open);
    }

    /**
     * The free capacity, less the unused guarantees of other queues. While any guarantee is unused, only the nodes that
     * every one of the pods may use count.
     */
    private CpusAndGpus freeBeyondGuarantees(ObjectView group, List<UnplacedPod> pods, List<ObjectView> open) {
        CpusAndGpus guaranteed = queues.values().stream()
                .filter(queue -> !queue.name().equals(group.queue()))
                .map(queue ->
                        queue.guarantee().minusOrZero(sum(pod -> pod.queue().equals(queue.name()))))
                .reduce(CpusAndGpus.NONE, CpusAndGpus::plus);
        return open.stream()
                .filter(node -> guaranteed.equals(CpusAndGpus.NONE)
                        || pods.stream()
                                .allMatch(pod -> pod.request().fitsIn(node.allocatable())
                                        && PlacementConstraints.selects(pod.pod(), node)))
                .map(node -> free(node).minusOrZero(CpusAndGpus.NONE))
                .reduce(CpusAndGpus.NONE, CpusAndGpus::plus)
                .minus(guaranteed);
    }

    private boolean pack(ObjectView group, List<UnplacedPod> pods, List<ObjectView> open) {
        if (pods.isEmpty()) {
            return true;
        }
        UnplacedPod pod = pods.getFirst();
        for (ObjectView node : open) {
            if (pod.request().fitsIn(free(node))
                    && DeviceRules.fitsOnNode(this, pod.pod(), node)
                    && VgpuRules.surelyFits(this, pod.pod(), node)
                    && GpuRules.certainlyAllow(this, group, pod, node)
                    && PlacementConstraints.violated(this, group, pod.pod(), node)
                            .isEmpty()
                    && PlacementConstraints.satisfiesPodAffinity(this, pod.pod(), node)) {
                placed.add(new PlacedPod(pod.pod(), pod.request(), node.name(), group.name(), group.queue()));
                if (pack(group, pods.subList(1, pods.size()), open)) {
                    return true;
                }
                placed.removeLast();
            }
        }
        return false;
    }

    Stream<PlacedPod> podsOf(ObjectView group) {
        return placed.stream().filter(pod -> pod.group().equals(group.name()));
    }

    /** The node's rack, or the empty string if the node is not known. */
    String rack(String node) {
        return nodes.containsKey(node) ? nodes.get(node).label(ManifestFactory.RACK) : "";
    }
}
