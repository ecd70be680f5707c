package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.Vcjob.vcjob;
import static io.merapi.sandbox.Component.ADMISSION;
import static io.merapi.sandbox.Component.APISERVER;
import static io.merapi.sandbox.Component.CONTROLLER;
import static io.merapi.sandbox.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.Config;
import io.merapi.client.ApiServer;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import io.merapi.sandbox.Component;
import io.merapi.sandbox.Kubeconfig;
import io.merapi.sandbox.Ports;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Connections that carry nothing, and do not close. */
@EndToEnd
class ConnectionTest {
    private static final Request VERSION = Request.get("/version");
    private static final Duration IMPATIENT = Duration.ofSeconds(1);

    private final Cluster cluster;
    private final Relay relay;
    private final Vertx vertx = Vertx.vertx();

    ConnectionTest(Cluster cluster) {
        this.cluster = cluster;
        this.relay = new Relay(cluster.sandbox().ports().of(APISERVER));
    }

    @AfterEach
    void close() {
        vertx.close().toCompletionStage().toCompletableFuture().join();
        relay.close();
    }

    @Test
    void aPooledOneThatDiedIsReplaced() {
        try (ApiServer server = connect()) {
            assertThat(server.send(VERSION).join().ok()).isTrue();

            relay.loseOpenConnections();

            assertThat(server.send(VERSION, IMPATIENT).join().message()).contains("did not answer within 1s");
            cluster.eventually(() ->
                    assertThat(server.send(VERSION, IMPATIENT).join().ok()).isTrue());
            assertThat(relay.accepted()).isEqualTo(2);
        }
    }

    @Test
    void aSlowCallDoesNotEndTheOthersOnItsConnection() {
        String quietWatch = "/api/v1/namespaces/" + cluster.namespace() + "/pods?watch=true&timeoutSeconds=8";
        try (ApiServer server = connect()) {
            assertThat(server.send(VERSION).join().ok()).isTrue();
            var patient = server.send(Request.get(quietWatch));

            assertThat(server.send(Request.get(quietWatch), IMPATIENT).join().message())
                    .contains("did not answer within 1s");

            assertThat(patient.join()).matches(Reply::ok);
            assertThat(server.send(VERSION).join().ok()).isTrue();
            assertThat(relay.accepted()).isOne();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"ADMISSION", "CONTROLLER", "SCHEDULER"})
    void aServiceWhoseFirstHandshakesTimeOutGetsToWork(Component service) throws IOException {
        cluster.add(node("n").cpu(2));
        relay.stallHandshakes();

        try (var _ = new Detour(cluster, relay.port(), service)) {
            assertThat(relay.abandoned()).isPositive();

            var scene = new Scene(cluster);
            scene.submit(vcjob("j", 2));
            scene.awaitRunning("j", 2);
        }
    }

    @Test
    void theServicesOutliveTheLossOfAllTheirConnections() throws IOException {
        cluster.add(node("n").cpu(4));
        try (var _ = new Detour(cluster, relay.port(), ADMISSION, CONTROLLER, SCHEDULER)) {
            var scene = new Scene(cluster);
            scene.submit(vcjob("before", 2));
            scene.awaitRunning("before", 2);

            relay.loseOpenConnections();

            scene.submit(vcjob("after", 2));
            scene.awaitRunning("after", 2);
            assertThat(Component.SERVICES).allMatch(cluster.sandbox()::isRunning);
        }
    }

    private ApiServer connect() {
        Config config = Kubeconfig.read(cluster.sandbox().dir().kubeconfig());
        config.setMasterUrl(Ports.https(relay.port()));
        return new ApiServer(vertx, config, "test");
    }
}
