package io.merapi.e2e.admission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The admission service rejects oversized or costly requests, and keeps answering others. */
@EndToEnd
class HostileBodiesTest {
    private final Cluster cluster;

    HostileBodiesTest(Cluster cluster) {
        this.cluster = cluster;
    }

    private static String many(int count, String item) {
        return (item + ",").repeat(count - 1) + item;
    }

    @Test
    void whatIsTooCostlyToReadIsRefusedInAReview() throws Exception {
        try (HttpClient http = new WebhookFixture(cluster).http()) {
            for (String spec : List.of("'a':" + "[".repeat(100_000), "'policies':[" + many(1_000_000, "{}") + "]")) {
                assertThat(answer(post(http, "/jobs/mutate", spec))
                                .at("/status/message")
                                .asText())
                        .startsWith("the Job could not be judged: it is too large or too deep");
                assertThat(answer(post(http, "/pods/mutate", spec))
                                .get("allowed")
                                .booleanValue())
                        .isTrue();
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            /queues/validate     | 'capability':{'cpu':'1e999999999'}                          | is not a quantity
            /podgroups/validate  | 'minResources':{'cpu':'1e999'}                              | is too large
            /hypernodes/validate | 'members':[{'selector':{'regexMatch':{'pattern':'(abcdefgh){999}'}}}] | longer than 2500
            /cronjobs/validate   | 'schedule':'@every 9999999h'                                | 292 years
            /jobs/validate       | 'tasks':[{'template':{'spec':{'overhead':{'cpu':'9E'}}}}]   | too large to count
            """)
    void aCostlyValueIsRefusedWithItsReason(String path, String spec, String reason) throws Exception {
        try (HttpClient http = new WebhookFixture(cluster).http()) {
            assertThat(answer(post(http, path, spec)).at("/status/message").asText())
                    .contains(reason);
        }
    }

    @Test
    void aBurstOfLargeBodiesLeavesTheServiceAnswering() throws Exception {
        String spec = "'policies':[" + many(190_000, "{}") + "]";
        try (HttpClient http = new WebhookFixture(cluster).http()) {
            var burst = Stream.generate(() -> post(http, "/jobs/validate", spec))
                    .limit(8)
                    .toList();
            assertThat(answer(post(http, "/queues/validate", "")).get("allowed").booleanValue())
                    .isTrue();
            assertThat(burst)
                    .allSatisfy(reply ->
                            assertThat(reply.join().body()).containsAnyOf("faults:", "too much is being judged"));
        }
    }

    @Test
    void bodiesOverTheMemoryLimitGetA429AndTheMemoryIsReleased() throws Exception {
        var webhooks = new WebhookFixture(cluster);
        String large = "'a':'" + "x".repeat(2_500_000) + "'";
        String head = "POST /queues/validate HTTP/1.1\r\nHost: admission\r\nContent-Length: 3000000\r\n\r\n";
        var stalled = new ArrayList<SSLSocket>();
        try (HttpClient http = webhooks.http()) {
            try {
                for (int count = 0; count < 30; count++) {
                    stalled.add(WebhookFixture.connect(
                            webhooks.sslContext(), cluster.sandbox().ports().webhooks()));
                    stalled.getLast().getOutputStream().write(head.getBytes(UTF_8));
                }
                cluster.eventually(() -> assertThat(
                                post(http, "/queues/validate", large).join().statusCode())
                        .isEqualTo(429));
                assertThat(answer(post(http, "/queues/validate", ""))
                                .get("allowed")
                                .booleanValue())
                        .isTrue();
            } finally {
                for (SSLSocket socket : stalled) {
                    socket.close();
                }
            }
            cluster.eventually(() -> answer(post(http, "/queues/validate", large)));
            // Together these exceed the memory limit for bodies, so they pass only if each one's memory is released.
            for (int count = 0; count < 30; count++) {
                answer(post(http, "/queues/validate", large));
            }
        }
    }

    private CompletableFuture<HttpResponse<String>> post(HttpClient http, String path, String spec) {
        String body = """
                {'apiVersion': 'admission.k8s.io/v1', 'kind': 'AdmissionReview', 'request':
                 {'uid': 'u', 'operation': 'CREATE', 'object': {'metadata': {'name': 'x'}, 'spec': {%s}}}}""".formatted(spec);
        return http.sendAsync(
                HttpRequest.newBuilder(
                                URI.create(Ports.https(cluster.sandbox().ports().webhooks()) + path))
                        .header("Content-Type", "application/json")
                        .timeout(Duration.ofMinutes(2))
                        .POST(HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    private static JsonNode answer(CompletableFuture<HttpResponse<String>> sent) throws IOException {
        HttpResponse<String> reply = sent.join();
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return Json.MAPPER.readTree(reply.body()).get("response");
    }
}
