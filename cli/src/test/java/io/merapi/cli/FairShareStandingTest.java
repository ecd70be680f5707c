package io.merapi.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.usage.UsageKey;
import io.merapi.cli.output.Terminal;
import io.merapi.cli.queues.FairShareStanding;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Collections;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The standing by past use in {@code queues} and {@code why}. The texts are those of the manual. */
class FairShareStandingTest {
    private static final String HISTORY = GpuSnapshots.NVIDIA_CARD + """
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision}, spec: {weight: 3}}
            ---
            {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: speech}, spec: {weight: 1}}
            """
            + used("vision", Map.of("user-a", 60, "user-b", 30)) + used("speech", Map.of("user-c", 10));

    private static final String CLUSTER = HISTORY
            + job("first", "speech", "user-c")
            + job("second", "speech", "user-c")
            + job("train", "vision", "user-a");

    /** The users of one call must be in one shard of the record, and those of two calls in two. */
    private static String used(String queue, Map<String, Integer> hoursByUser) {
        int shard = new UsageKey(queue, Collections.min(hoursByUser.keySet())).shard();
        String users = hoursByUser.entrySet().stream()
                .map(user -> user.getKey() + ": [" + user.getValue() * 3600 + "]")
                .collect(Collectors.joining(", "));
        return """
                ---
                {apiVersion: merapi.io/v1alpha1, kind: UsageRecord, metadata: {name: decayed-%d}, spec: {through: '2026-01-01T00:00:00Z',
                  halfLife: 168h, resources: [merapi.io/gpu], queues: [{name: %s, users: {%s}}]}}
                """.formatted(shard, queue, users);
    }

    private static String job(String name, String queue, String user) {
        return """
                ---
                {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: %s, annotations: {merapi.io/user: %s}},
                  spec: {queue: %s, tasks: [{name: w, replicas: 1, template: %s}]}}
                """.formatted(name, user, queue, GpuSnapshots.template("nvidia.com/gpu: 1"));
    }

    private static String tables(String manifests, boolean idleUsers) {
        var out = new StringWriter();
        var writer = new PrintWriter(out, true);
        FairShareStanding.of(GpuSnapshots.after(manifests).scheduler().pastUse().orElseThrow())
                .showTables(new Terminal(InputStream.nullInputStream(), writer, writer, false), idleUsers);
        return out.toString();
    }

    @Test
    void theTablesRankQueuesByWeightAndUsersWithinTheirQueue() {
        assertThat(tables(CLUSTER, true)).isEqualTo("""

                Queues by past use, with a half-life of 7d:
                  QUEUE    RESOURCE        PLACE   HOURS   USED   DUE
                  speech   merapi.io/gpu   1/2     10.0    10%    25%
                  vision   merapi.io/gpu   2/2     90.0    90%    75%

                Users by past use:
                  QUEUE    USER     RESOURCE        PLACE   HOURS   USED   DUE
                  speech   user-c   merapi.io/gpu   1/1     10.0    100%   100%
                  vision   user-b   merapi.io/gpu   1/2     30.0    33%    50%
                  vision   user-a   merapi.io/gpu   2/2     60.0    67%    50%
                """);
        assertThat(tables(CLUSTER, false)).contains("user-a", "user-c").doesNotContain("user-b");
    }

    @Test
    void aClusterThatHasRunNothingHasNoTables() {
        assertThat(tables(GpuSnapshots.NVIDIA_CARD, true)).isEmpty();
    }

    @Test
    void whyGivesTheStandingOfTheJobsQueueAndUser() {
        assertThat(GpuSnapshots.run(CLUSTER, "why", "train", "--snapshot", "-").out())
                .contains("queues that have used less for their weight go first")
                .contains("""
                        Standing by past use, with a half-life of 7d:
                          queue vision is 2 of 2: it has had 90.0 hours of merapi.io/gpu, 90% of the total, and is due 75%
                          user user-a is 2 of 2 in the queue: it has had 60.0 hours of merapi.io/gpu, 67% of the total, and is due 50%
                        """);
    }

    @Test
    void whyGivesItInJsonToo() throws IOException {
        JsonNode standing = GpuSnapshots.run(CLUSTER, "why", "second", "--snapshot", "-", "-o", "json")
                .json()
                .path("fairShare");

        assertThat(standing.path("halfLifeMinutes").asInt()).isEqualTo(10080);
        assertThat(standing.at("/queues/0/place").asInt()).isEqualTo(1);
        assertThat(standing.at("/users/0/user").asText()).isEqualTo("user-c");
    }
}
