package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.sandbox.config.Component.ADMISSION;
import static io.merapi.sandbox.config.Component.APISERVER;
import static io.merapi.sandbox.config.Component.CONTROLLER;
import static io.merapi.sandbox.config.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.Config;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.config.Ports;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Connections to the API server that stay open but deliver nothing. */
@EndToEnd
class DeadConnectionTest {
    private static final Request VERSION = Request.get("/version");
    private static final Duration SHORT_TIMEOUT = Duration.ofSeconds(1);

    private final Cluster cluster;
    private final TcpProxy proxy;
    private final Vertx vertx = Vertx.vertx();

    DeadConnectionTest(Cluster cluster) {
        this.cluster = cluster;
        this.proxy = new TcpProxy(cluster.sandbox().ports().of(APISERVER));
    }

    @AfterEach
    void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
        proxy.close();
    }

    @Test
    void aDeadPooledConnectionIsReplaced() {
        try (ApiServerClient server = connect()) {
            assertThat(server.send(VERSION).join().ok()).isTrue();

            proxy.blackholeOpenConnections();

            assertThat(server.send(VERSION, SHORT_TIMEOUT).join().message()).contains("did not answer within 1s");
            cluster.eventually(() ->
                    assertThat(server.send(VERSION, SHORT_TIMEOUT).join().ok()).isTrue());
            assertThat(proxy.acceptedConnections()).isEqualTo(2);
        }
    }

    @Test
    void aSlowCallDoesNotEndTheOthersOnItsConnection() {
        String quietWatch = "/api/v1/namespaces/" + cluster.namespace() + "/pods?watch=true&timeoutSeconds=8";
        try (ApiServerClient server = connect()) {
            assertThat(server.send(VERSION).join().ok()).isTrue();
            var slow = server.send(Request.get(quietWatch));

            assertThat(server.send(Request.get(quietWatch), SHORT_TIMEOUT)
                            .join()
                            .message())
                    .contains("did not answer within 1s");

            assertThat(slow.join()).matches(Reply::ok);
            assertThat(server.send(VERSION).join().ok()).isTrue();
            assertThat(proxy.acceptedConnections()).isOne();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ADMISSION", "CONTROLLER", "SCHEDULER"})
    void aServiceWhoseFirstHandshakesTimeOutGetsToWork(Component service) throws IOException {
        cluster.add(node("n").cpu(2));
        proxy.stallHandshakes();

        try (var _ = new ApiServerRedirect(cluster, proxy.port(), service)) {
            assertThat(proxy.abandonedConnections()).isPositive();

            var workloads = new Workloads(cluster);
            workloads.submit(vcjob("j", 2));
            workloads.awaitBound("j", 2);
        }
    }

    @Test
    void theServicesOutliveTheLossOfAllTheirConnections() throws IOException {
        cluster.add(node("n").cpu(4));
        try (var _ = new ApiServerRedirect(cluster, proxy.port(), ADMISSION, CONTROLLER, SCHEDULER)) {
            var workloads = new Workloads(cluster);
            workloads.submit(vcjob("before", 2));
            workloads.awaitBound("before", 2);

            proxy.blackholeOpenConnections();

            workloads.submit(vcjob("after", 2));
            workloads.awaitBound("after", 2);
            assertThat(Component.SERVICES).allMatch(cluster.sandbox()::isRunning);
        }
    }

    private ApiServerClient connect() {
        Config config = KubeconfigFile.read(cluster.sandbox().dir().kubeconfig());
        config.setMasterUrl(Ports.https(proxy.port()));
        return new ApiServerClient(vertx, config, "test");
    }
}
