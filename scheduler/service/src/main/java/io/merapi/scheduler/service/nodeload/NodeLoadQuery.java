package io.merapi.scheduler.service.nodeload;

import io.merapi.scheduler.facts.NodeLoad;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks one kind of monitoring system for the mean load of all nodes over the last ten minutes. */
sealed interface NodeLoadQuery permits PrometheusQuery, CustomMetricsQuery, ElasticsearchQuery {
    Map<String, NodeLoad> read() throws IOException, InterruptedException;

    /**
     * Combines fractions of 1, by node name, into loads. NaN means no value. A node with only one of the two values
     * counts as idle in the other.
     */
    static Map<String, NodeLoad> inPercent(Map<String, Double> cpu, Map<String, Double> memory) {
        return Stream.of(cpu, memory)
                .flatMap(valueByNode -> valueByNode.entrySet().stream())
                .filter(figure -> !figure.getKey().isEmpty() && Double.isFinite(figure.getValue()))
                .map(Map.Entry::getKey)
                .distinct()
                .collect(Collectors.toUnmodifiableMap(
                        node -> node, node -> new NodeLoad(percent(cpu.get(node)), percent(memory.get(node)))));
    }

    private static double percent(@Nullable Double fraction) {
        return fraction == null || !Double.isFinite(fraction) ? 0 : Math.clamp(100 * fraction, 0, 100);
    }
}
