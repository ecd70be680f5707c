package io.merapi.scheduler.service.nodeload;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ApiPath;
import io.merapi.scheduler.facts.NodeLoad;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/**
 * Reads node loads from the node exporter's series in Prometheus. Their {@code instance} label must be the node's name,
 * with or without a port.
 */
record PrometheusQuery(MonitoringHttpClient client) implements NodeLoadQuery {
    private static final String CPU = "1 - avg by (instance) (rate(node_cpu_seconds_total{mode=\"idle\"}[10m]))";
    private static final String MEMORY =
            "1 - avg by (instance) (avg_over_time(node_memory_MemAvailable_bytes[10m]) / avg_over_time(node_memory_MemTotal_bytes[10m]))";

    @Override
    public Map<String, NodeLoad> read() throws IOException, InterruptedException {
        return NodeLoadQuery.inPercent(query(CPU), query(MEMORY));
    }

    private Map<String, Double> query(String query) throws IOException, InterruptedException {
        JsonNode answer = client.call("/api/v1/query?query=" + ApiPath.escape(query), null);
        if (!answer.at("/data/resultType").asText().equals("vector")) {
            throw new IOException("the answer is not a vector: " + WireValues.quote(answer.toString()));
        }
        var valueByNode = new HashMap<String, Double>();
        for (JsonNode series : answer.at("/data/result")) {
            valueByNode.put(
                    series.at("/metric/instance").asText().replaceFirst(":\\d+$", ""),
                    series.at("/value/1").asDouble(Double.NaN));
        }
        return valueByNode;
    }
}
