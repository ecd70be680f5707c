package io.merapi.scheduler.usage;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.usage.UsageRecord;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * Counts CPU-seconds from the pods as the API server stores them, and reads those of the UsageRecords, with none of the
 * scheduler's code. The keys are "queue user", with no user for a queue's others.
 */
final class RawPodUsage {
    private record Run(String key, long cpus, Instant since) {}

    private final SchedulerFixture cluster;
    private final Map<String, Run> running = new HashMap<>();
    private final Map<String, Double> ended = new TreeMap<>();

    RawPodUsage(SchedulerFixture cluster) {
        this.cluster = cluster;
        cluster.observe(this::observe);
    }

    private void observe(StoreEvent event) {
        StoredObject pod = event.object();
        if (pod.kind() != Pod.class) {
            return;
        }
        if (!event.deleted() && pod.occupiesNode()) {
            running.computeIfAbsent(
                    pod.uid(),
                    _ -> new Run(
                            pod.annotation("merapi.io/bound-queue") + " " + pod.annotation("merapi.io/bound-user"),
                            cluster.pod(pod.name()).task.requests.get("cpu"),
                            cluster.now()));
        } else if (running.containsKey(pod.uid())) {
            add(running.remove(pod.uid()), ended);
        }
    }

    private void add(Run run, Map<String, Double> totals) {
        totals.merge(
                run.key(),
                run.cpus() * Duration.between(run.since(), cluster.now()).toMillis() / 1e3,
                Double::sum);
    }

    Map<String, Double> cpuSeconds() {
        Map<String, Double> totals = new TreeMap<>(ended);
        running.values().forEach(run -> add(run, totals));
        totals.values().removeIf(total -> total == 0);
        return totals;
    }

    /** The sums over the records whose names start with the prefix: "decayed", a day, or "20" for all days. */
    static Map<String, Double> recorded(SchedulerFixture cluster, String prefix, String resource) {
        Map<String, Double> totals = new TreeMap<>();
        for (StoredObject record : cluster.objects(UsageRecord.class)) {
            int column = record.spec()
                    .path("resources")
                    .valueStream()
                    .map(JsonNode::asText)
                    .toList()
                    .indexOf(resource);
            if (record.name().startsWith(prefix)) {
                for (JsonNode queue : record.spec().path("queues")) {
                    String name = queue.path("name").asText();
                    totals.merge(name + " ", queue.path("others").path(column).asDouble(), Double::sum);
                    queue.path("users")
                            .forEachEntry((user, amounts) -> totals.merge(
                                    name + " " + user, amounts.path(column).asDouble(), Double::sum));
                }
            }
        }
        totals.values().removeIf(total -> total == 0);
        return totals;
    }
}
