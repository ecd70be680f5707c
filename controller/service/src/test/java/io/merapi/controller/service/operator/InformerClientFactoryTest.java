package io.merapi.controller.service.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.utils.ExponentialBackoffIntervalCalculator;
import io.merapi.api.scheduling.Queue;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * The client that the Operator SDK's informers use, against a server that has forgotten the version of its first list.
 */
class InformerClientFactoryTest {
    private static final String TOO_OLD = """
            {"type": "ERROR", "object": {"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure",
             "message": "too old resource version: 1 (2)", "reason": "Expired", "code": 410}}""";

    private final Vertx vertx = Vertx.vertx();
    private final AtomicInteger lists = new AtomicInteger();
    private final BlockingQueue<String> watchedVersions = new LinkedBlockingQueue<>();
    private final KubernetesClient client;

    InformerClientFactoryTest() {
        int port = vertx.createHttpServer()
                .requestHandler(this::serve)
                .listen(0, "127.0.0.1")
                .toCompletionStage()
                .toCompletableFuture()
                .join()
                .actualPort();
        Config config = Config.empty();
        config.setMasterUrl("http://127.0.0.1:" + port);
        client = new InformerClientFactory(vertx, config).create(List.of(Queue.class));
    }

    @AfterEach
    void close() {
        client.close();
        vertx.close().toCompletionStage().toCompletableFuture().join();
    }

    private void serve(HttpServerRequest request) {
        if (request.getParam("watch") == null) {
            request.response()
                    .end("{\"metadata\": {\"resourceVersion\": \"%d\"}, \"items\": []}"
                            .formatted(lists.incrementAndGet()));
            return;
        }
        String version = request.getParam("resourceVersion");
        watchedVersions.add(version);
        request.toWebSocket().onSuccess(socket -> {
            if (version.equals("1")) {
                socket.writeTextMessage(TOO_OLD);
            }
        });
    }

    @Test
    void anInformerListsAgainWhenItsVersionIsTooOld() throws InterruptedException {
        try (var _ = client.resources(Queue.class).inform()) {
            assertThat(watchedVersions.poll(1, TimeUnit.MINUTES)).isEqualTo("1");
            assertThat(watchedVersions.poll(1, TimeUnit.MINUTES)).isEqualTo("2");
        }
    }

    @Test
    void anInformerNeverWaitsMoreThanTwoSecondsToTryAgain() {
        Config config = client.getConfiguration();

        assertThat(new ExponentialBackoffIntervalCalculator(config.getWatchReconnectInterval(), -1).getInterval(1000))
                .isLessThan(2000);
        assertThat(ExponentialBackoffIntervalCalculator.from(config.getRequestConfig())
                        .getInterval(1000))
                .isLessThan(2000);
    }
}
