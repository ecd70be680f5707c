package io.merapi.scheduler.service.nodeload;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.ConfigBuilder;
import io.merapi.api.Json;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.scheduler.config.NodeMetricsSettings;
import io.merapi.scheduler.facts.NodeLoad;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PfxOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NodeLoadPollerTest {
    private static final String VECTOR = "{'status': 'success', 'data': {'resultType': 'vector', 'result': [%s]}}";
    private static final String ONE_NODE = VECTOR.formatted("{'metric': {'instance': 'a'}, 'value': [1, '0.5']}");

    /** A request that the mock holds until the test answers it. */
    private record Call(HttpServerRequest request, String body) {
        void answer(int status, String json) {
            request.response().setStatusCode(status).end(json.replace('\'', '"'));
        }
    }

    private final Vertx vertx = Vertx.vertx();
    private final BlockingQueue<Call> calls = new LinkedBlockingQueue<>();
    private final BlockingQueue<Map<String, NodeLoad>> readings = new LinkedBlockingQueue<>();
    private final String address = "http://127.0.0.1:" + serve(new HttpServerOptions());
    private final ApiServerClient server = new ApiServerClient(
            vertx,
            new ConfigBuilder().withAutoConfigure(false).withMasterUrl(address).build(),
            "test");
    private final NodeLoadPoller poller = new NodeLoadPoller(vertx, server, readings::add);

    NodeLoadPollerTest() {
        poller.start();
    }

    private int serve(HttpServerOptions options) {
        return await(vertx.createHttpServer(options)
                        .requestHandler(request ->
                                request.body().onSuccess(body -> calls.add(new Call(request, body.toString()))))
                        .listen(0, "127.0.0.1"))
                .actualPort();
    }

    private static <T> T await(Future<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }

    @AfterEach
    void stop() {
        poller.close();
        await(vertx.close());
    }

    private static NodeMetricsSettings source(NodeMetricsSettings.Type type, String address) {
        return new NodeMetricsSettings(type, address, Duration.ofMillis(5), false, "", "", "", "");
    }

    private static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        return requireNonNull(queue.poll(20, SECONDS), "nothing came");
    }

    @Test
    void prometheusIsAskedOnceForEachResource() throws InterruptedException {
        poller.configure(source(NodeMetricsSettings.Type.PROMETHEUS, address.replace("//", "//me:p%40ss@") + "/prom/"));

        Call cpu = next(calls);
        assertThat(cpu.request().path()).isEqualTo("/prom/api/v1/query");
        assertThat(cpu.request().getHeader("Authorization")).isEqualTo("Basic bWU6cEBzcw==");
        assertThat(cpu.request().getParam("query")).contains("node_cpu_seconds_total{mode=\"idle\"}[10m]");
        cpu.answer(200, VECTOR.formatted("""
    {'metric': {'instance': 'a'}, 'value': [1, '0.25']}, {'metric': {'instance': 'b:9100'}, 'value': [1, '-0.01']},
    {'metric': {'instance': 'c'}, 'value': [1, 'NaN']}, {'metric': {}, 'value': [1, '1']}"""));
        Call memory = next(calls);
        assertThat(memory.request().getParam("query")).contains("node_memory_MemAvailable_bytes[10m]");
        memory.answer(200, ONE_NODE);

        assertThat(next(readings)).isEqualTo(Map.of("a", new NodeLoad(25, 50), "b", new NodeLoad(0, 0)));
    }

    @Test
    void elasticsearchIsAskedOnceAndTheSettingsStayText() throws InterruptedException, IOException {
        poller.configure(new NodeMetricsSettings(
                NodeMetricsSettings.Type.ELASTICSEARCH,
                address,
                Duration.ofMillis(5),
                false,
                "a/b?*",
                "me",
                "p@ss",
                "host\"name"));

        Call search = next(calls);
        assertThat(search.request().uri()).isEqualTo("/a%2Fb%3F*/_search");
        assertThat(search.request().getHeader("Authorization")).isEqualTo("Basic bWU6cEBzcw==");
        assertThat(Json.MAPPER.readTree(search.body()).findValuesAsText("field"))
                .containsExactly("host\"name", "host.cpu.usage", "system.memory.actual.used.pct");
        String buckets = """
    'aggregations': {'hosts': {'buckets': [{'key': 'a', 'cpu': {'value': %s}, 'memory': {'value': 0.75}},
                                           {'key': 'b', 'cpu': {'value': null}, 'memory': {'value': null}}]}}""";
        search.answer(200, "{'_shards': {'failed': 1}, " + buckets.formatted(1) + "}");
        next(calls).answer(200, "{" + buckets.formatted(0.5) + "}");

        assertThat(next(readings)).isEqualTo(Map.of("a", new NodeLoad(50, 75)));
    }

    @Test
    void theAdapterIsAskedThroughTheApiServerInEitherVersion() throws InterruptedException {
        String items =
                "{'items': [{'describedObject': {'name': 'a'}, 'value': '%s'}, {'describedObject': {'name': 'b'}, 'value': 'bad'}]}";
        poller.configure(source(NodeMetricsSettings.Type.PROMETHEUS_ADAPTOR, ""));

        next(calls).answer(404, "{}");
        Call cpu = next(calls);
        assertThat(cpu.request().path()).isEqualTo("/apis/custom.metrics.k8s.io/v1beta2/nodes/*/node_cpu_usage_avg");
        cpu.answer(200, items.formatted("250m"));
        Call memory = next(calls);
        assertThat(memory.request().path())
                .isEqualTo("/apis/custom.metrics.k8s.io/v1beta1/nodes/*/node_memory_usage_avg");
        memory.answer(200, items.formatted("1"));

        assertThat(next(readings)).isEqualTo(Map.of("a", new NodeLoad(25, 100)));
    }

    @Test
    void aFailedReadingDeliversNothingAndTheNextIsTried() throws InterruptedException {
        poller.configure(source(NodeMetricsSettings.Type.PROMETHEUS, address));

        next(calls).answer(200, ONE_NODE);
        next(calls).answer(503, ONE_NODE);
        next(calls).answer(200, "<html>");
        next(calls).answer(200, "{'data': {'resultType': 'matrix'}}");
        next(calls).answer(200, ONE_NODE + " ".repeat(17 << 20));
        next(calls).request().connection().close();
        next(calls).answer(200, VECTOR.formatted(""));
        next(calls).answer(200, VECTOR.formatted(""));
        Call good = next(calls);
        assertThat(readings).isEmpty();
        assertThat(good.request().getParam("query")).contains("node_cpu");

        good.answer(200, ONE_NODE);
        next(calls).answer(200, ONE_NODE);
        assertThat(next(readings)).containsOnlyKeys("a");
    }

    @Test
    void onlyAChangeOfTheSourceEndsAReading() throws InterruptedException {
        poller.configure(source(NodeMetricsSettings.Type.PROMETHEUS, address));
        next(calls).answer(200, ONE_NODE);
        Call memory = next(calls);
        poller.configure(source(NodeMetricsSettings.Type.PROMETHEUS, address));
        memory.answer(200, ONE_NODE);
        assertThat(next(readings)).containsOnlyKeys("a");

        next(calls);
        poller.configure(source(NodeMetricsSettings.Type.ELASTICSEARCH, address));
        Call search = next(calls);
        assertThat(search.request().path()).isEqualTo("/metricbeat-*/_search");

        var hungUp = new CountDownLatch(1);
        search.request().connection().closeHandler(_ -> hungUp.countDown());
        poller.configure(null);
        assertThat(hungUp.await(20, SECONDS)).isTrue();
        assertThat(readings).isEmpty();
    }

    @Test
    void aCertificateIsVerifiedUnlessThatIsTurnedOff(@TempDir Path folder) throws InterruptedException, IOException {
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        String store = folder.resolve("keys.p12").toString();
        Process making = new ProcessBuilder(
                        keytool,
                        "-genkeypair",
                        "-keyalg",
                        "EC",
                        "-dname",
                        "CN=mock",
                        "-keystore",
                        store,
                        "-storepass",
                        "unguarded")
                .start();
        assertThat(making.waitFor()).isZero();
        var keys = new PfxOptions().setPath(store).setPassword("unguarded");
        String secure = "https://127.0.0.1:"
                + serve(new HttpServerOptions().setSsl(true).setKeyCertOptions(keys));
        try (var endpoint = new MonitoringHttpClient(vertx, source(NodeMetricsSettings.Type.PROMETHEUS, secure))) {
            assertThatThrownBy(() -> endpoint.call("/", null)).hasMessageContaining("SSL");
        }

        poller.configure(new NodeMetricsSettings(
                NodeMetricsSettings.Type.PROMETHEUS, secure, Duration.ofMillis(5), true, "", "", "", ""));
        assertThat(next(calls).request().isSSL()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "no-scheme", "http://", "http://me:secret word@"})
    void aBadAddressIsNamedAsSuchAndNotRepeated(String bad) {
        try (var endpoint = new MonitoringHttpClient(vertx, source(NodeMetricsSettings.Type.PROMETHEUS, bad))) {
            assertThatThrownBy(() -> endpoint.call("/", null))
                    .hasMessage("its address is not a URL such as http://HOST:PORT");
        }
    }
}
