package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.NodeInfo;
import java.util.stream.Stream;

/** The result of a {@link FavoredNodesPlugin}: some nodes, and their bonus scores. */
public interface FavoredNodes {
    /** The nodes that may score above the rest. A node may be repeated. */
    Stream<NodeInfo> stream();

    /** The bonus of any node, favored or not. */
    double score(NodeInfo node);

    default FavoredNodes plus(FavoredNodes other) {
        FavoredNodes first = this;
        return new FavoredNodes() {
            @Override
            public Stream<NodeInfo> stream() {
                return Stream.concat(first.stream(), other.stream());
            }

            @Override
            public double score(NodeInfo node) {
                return first.score(node) + other.score(node);
            }
        };
    }
}
