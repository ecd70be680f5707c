package io.merapi.e2e.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Ports;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The webhook's HTTP behaviour: paths, methods, content types and the body limit. */
@EndToEnd
class WebhookProtocolTest {
    private static final String JSON = "application/json";
    private static final String REVIEW = """
            {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request":
             {"uid": "u", "operation": "CREATE", "object": {"metadata": {"name": "q"}}}}""";
    private static final int LIMIT = 3 * 1024 * 1024;

    private final Cluster cluster;
    private final String url;

    WebhookProtocolTest(Cluster cluster) {
        this.cluster = cluster;
        this.url = Ports.https(cluster.sandbox().ports().webhooks());
    }

    @Test
    void whatIsNotAReviewIsABadRequest() throws Exception {
        for (String body :
                List.of("", "{", "null", "[]", "{}", "[".repeat(5_000), REVIEW.replace("CREATE", "UPDATE"))) {
            assertThat(post(url + "/jobs/validate", JSON, body).statusCode())
                    .as(body)
                    .isEqualTo(400);
        }
        assertThat(cluster.service(Component.ADMISSION)
                        .metric("merapi_admission_review_seconds_count", "outcome=\"malformed\""))
                .isGreaterThanOrEqualTo(7);
    }

    @Test
    void aWrongPathMethodOrTypeIsTheClientsError() throws Exception {
        assertThat(post(url + "/pods/validate", JSON, REVIEW).statusCode()).isEqualTo(404);
        assertThat(post(url + "/jobs/validate", "text/plain", REVIEW).statusCode())
                .isEqualTo(415);
        assertThat(post(url + "/jobs/validate", "not a type", REVIEW).statusCode())
                .isBetween(400, 499);
        assertThat(send(HttpRequest.newBuilder(URI.create(url + "/jobs/validate")))
                        .statusCode())
                .isEqualTo(405);
    }

    @Test
    void aBodyMayHaveThreeMebibytesAndNoMore() throws Exception {
        String largest = REVIEW + " ".repeat(LIMIT - REVIEW.length());

        assertThat(post(url + "/queues/validate", JSON, largest).body()).contains("\"uid\":\"u\",\"allowed\":true");
        assertThat(post(url + "/queues/validate", JSON, largest + " ").statusCode())
                .isEqualTo(413);
    }

    @Test
    void anOperationThatIsNotRegisteredIsRefused() throws Exception {
        assertThat(post(url + "/jobs/mutate", JSON, REVIEW.replace("CREATE", "CONNECT"))
                        .body())
                .contains("\"allowed\":false", "does not handle CONNECT");
    }

    @Test
    void thePlainPortServesNoWebhook() throws Exception {
        URI plain = cluster.service(Component.ADMISSION)
                .http("/q/health/ready")
                .uri()
                .resolve("/queues/validate");

        assertThat(post(plain.toString(), JSON, REVIEW).statusCode()).isEqualTo(403);
    }

    @Test
    void theWarmUpGoesThroughTheTlsPort() {
        assertThat(cluster.sandbox().dir().logTail(Component.ADMISSION, Integer.MAX_VALUE))
                .doesNotContain("warm-up failed");
        assertThat(cluster.service(Component.ADMISSION).http("/q/health/ready").body())
                .containsPattern("\"warm\": ?true");
    }

    private HttpResponse<String> post(String target, String type, String body) throws Exception {
        return send(HttpRequest.newBuilder(URI.create(target))
                .header("Content-Type", type)
                .POST(HttpRequest.BodyPublishers.ofString(body)));
    }

    private HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
        HttpClient http = new WebhookFixture(cluster).http();
        try {
            return http.send(request.timeout(Duration.ofSeconds(30)).build(), HttpResponse.BodyHandlers.ofString());
        } finally {
            http.shutdownNow();
        }
    }
}
