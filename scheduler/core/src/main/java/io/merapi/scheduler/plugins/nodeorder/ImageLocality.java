package io.merapi.scheduler.plugins.nodeorder;

import io.merapi.scheduler.cache.NodeCache;
import io.merapi.scheduler.cache.NodeImageIndex;
import io.merapi.scheduler.cache.NodeInfo;
import io.merapi.scheduler.framework.FavoredNodes;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The image locality score of the nodes for one pod. An image's size is scaled by the fraction of nodes that have it,
 * or all pods would crowd onto the few that do.
 */
record ImageLocality(List<NodeImageIndex.Image> images, int containers, int nodes, int weight) implements FavoredNodes {
    private static final double MIN_BYTES = 23 << 20;
    private static final double MAX_BYTES_PER_CONTAINER = 1000 << 20;

    /** Null if all nodes would get the same score. */
    static @Nullable ImageLocality of(List<String> names, NodeCache nodeCache, int weight) {
        if (weight == 0 || nodeCache.images().isEmpty()) {
            return null;
        }
        List<NodeImageIndex.Image> images = names.stream()
                .flatMap(name -> Stream.ofNullable(nodeCache.images().named(name)))
                .toList();
        var locality = new ImageLocality(images, names.size(), nodeCache.count(), weight);
        return images.stream().allMatch(image -> image.nodes().size() == nodeCache.count())
                        || locality.scaledBytes(_ -> true) <= MIN_BYTES
                ? null
                : locality;
    }

    @Override
    public double score(NodeInfo node) {
        double most = MAX_BYTES_PER_CONTAINER * containers;
        return weight
                * 100
                * (Math.clamp(scaledBytes(image -> image.nodes().contains(node)), MIN_BYTES, most) - MIN_BYTES)
                / (most - MIN_BYTES);
    }

    /** The nodes that have an image which others lack. */
    @Override
    public Stream<NodeInfo> stream() {
        return images.stream().filter(image -> image.nodes().size() < nodes).flatMap(image -> image.nodes().stream());
    }

    private double scaledBytes(Predicate<NodeImageIndex.Image> present) {
        return images.stream()
                .filter(present)
                .mapToDouble(image -> (double) image.size() * image.nodes().size() / nodes)
                .sum();
    }
}
