package io.merapi.scheduler.service.nodeload;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ApiPath;
import io.merapi.scheduler.config.NodeMetricsSettings;
import io.merapi.scheduler.facts.NodeLoad;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Reads node loads from Metricbeat's documents in Elasticsearch. */
record ElasticsearchQuery(MonitoringHttpClient client, NodeMetricsSettings source) implements NodeLoadQuery {
    /** Stays below Elasticsearch's default limit of 65,536 buckets in a search. */
    private static final int MAX_HOSTS = 50_000;

    @Override
    public Map<String, NodeLoad> read() throws IOException, InterruptedException {
        JsonNode answer = client.call(
                "/" + ApiPath.escape(WireValues.textOr(source.index(), "metricbeat-*")) + "/_search", search());
        if (answer.path("timed_out").asBoolean() || answer.at("/_shards/failed").asInt() > 0) {
            throw new IOException("the search timed out, or failed in some shards");
        }
        var cpu = new HashMap<String, Double>();
        var memory = new HashMap<String, Double>();
        for (JsonNode host : answer.at("/aggregations/hosts/buckets")) {
            cpu.put(host.path("key").asText(), host.at("/cpu/value").asDouble(Double.NaN));
            memory.put(host.path("key").asText(), host.at("/memory/value").asDouble(Double.NaN));
        }
        return NodeLoadQuery.inPercent(cpu, memory);
    }

    private ObjectNode search() {
        ObjectNode search = Json.object().put("size", 0);
        search.withObject("/query/range/@timestamp").put("gte", "now-10m").put("lt", "now");
        ObjectNode hosts = search.withObject("/aggs/hosts");
        hosts.putObject("terms")
                .put("field", WireValues.textOr(source.hostnameField(), "host.hostname"))
                .put("size", MAX_HOSTS);
        hosts.withObject("/aggs/cpu/avg").put("field", "host.cpu.usage");
        hosts.withObject("/aggs/memory/avg").put("field", "system.memory.actual.used.pct");
        return search;
    }
}
