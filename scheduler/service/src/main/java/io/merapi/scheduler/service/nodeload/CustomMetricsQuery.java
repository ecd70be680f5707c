package io.merapi.scheduler.service.nodeload;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.scheduler.facts.NodeLoad;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;

/**
 * Reads node loads from the custom metrics API, where the rules of the Prometheus adapter have already averaged them.
 */
record CustomMetricsQuery(ApiServerClient server) implements NodeLoadQuery {
    @Override
    public Map<String, NodeLoad> read() throws IOException, InterruptedException {
        return NodeLoadQuery.inPercent(query("node_cpu_usage_avg"), query("node_memory_usage_avg"));
    }

    private Map<String, Double> query(String metric) throws IOException, InterruptedException {
        Reply reply = get("v1beta1", metric);
        if (reply.notFound()) {
            reply = get("v1beta2", metric);
        }
        if (!reply.ok()) {
            throw new IOException(metric + ": " + WireValues.quote(reply.message()));
        }
        var valueByNode = new HashMap<String, Double>();
        for (JsonNode item : reply.as(JsonNode.class).path("items")) {
            valueByNode.put(
                    item.at("/describedObject/name").asText(),
                    fraction(item.path("value").asText()));
        }
        return valueByNode;
    }

    private Reply get(String version, String metric) throws IOException, InterruptedException {
        try {
            return server.send(Request.get("/apis/custom.metrics.k8s.io/" + version + "/nodes/*/" + metric))
                    .get();
        } catch (ExecutionException e) {
            throw new IOException(e);
        }
    }

    private static double fraction(String quantity) {
        try {
            return Quantities.parse(quantity).doubleValue();
        } catch (IllegalArgumentException e) {
            return Double.NaN;
        }
    }
}
