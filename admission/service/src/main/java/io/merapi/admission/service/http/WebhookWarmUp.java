package io.merapi.admission.service.http;

import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.webhook.Webhook;
import io.merapi.admission.service.certificates.ReloadableKeyStore;
import io.merapi.client.transport.ApiServerClient;
import io.quarkus.vertx.http.HttpsServerStart;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import jakarta.enterprise.event.ObservesAsync;
import jakarta.inject.Singleton;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Calls each webhook through the server's own HTTPS port at startup, so that no user's request waits for classes to
 * load.
 */
@Singleton
public final class WebhookWarmUp {
    static final String UID = "warm-up";

    private static final Logger LOG = LoggerFactory.getLogger(WebhookWarmUp.class);
    private static final int ROUNDS = 3;
    /** One object serves all webhooks: its spec has fields of several kinds, and each webhook reads its own. */
    private static final String REVIEW = """
            {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
              "uid": "%s", "operation": "CREATE", "namespace": "default",
              "object": {"metadata": {"name": "warm-up"}, "spec": {
                "capability": {"cpu": "1"}, "minResources": {"cpu": "1"},
                "policies": [{"event": "PodFailed", "action": "RestartJob", "timeout": "1s"}],
                "tasks": [{"replicas": 1, "template": {"spec": {"containers": [{"name": "main", "image": "none"}]}}}]}}}}
            """.formatted(UID);

    private final Vertx vertx;
    private final ReloadableKeyStore certificate;
    private volatile boolean done;

    WebhookWarmUp(Vertx vertx, ReloadableKeyStore certificate) {
        this.vertx = vertx;
        this.certificate = certificate;
    }

    public boolean done() {
        return done;
    }

    void start(@ObservesAsync HttpsServerStart server) {
        certificate.afterFirstCertificate(
                () -> Thread.ofPlatform().daemon().name("warm-up").start(() -> run(server)));
    }

    private void run(HttpsServerStart server) {
        String host = server.options().getHost();
        // Verification is off: the peer is this process, its certificate names another host, and nothing secret is
        // sent.
        HttpClient client = vertx.createHttpClient(new HttpClientOptions()
                .setSsl(true)
                .setTrustAll(true)
                .setVerifyHost(false)
                .setUseAlpn(true)
                .setProtocolVersion(HttpVersion.HTTP_2)
                .setDefaultHost(host.equals("0.0.0.0") || host.equals("::") ? "localhost" : host)
                .setDefaultPort(server.options().getPort()));
        try {
            for (int round = 0; round < ROUNDS; round++) {
                for (Webhook webhook : Webhook.values()) {
                    call(client, webhook).get(ApiServerClient.DEADLINE.toSeconds(), TimeUnit.SECONDS);
                }
            }
        } catch (ExecutionException | TimeoutException e) {
            LOG.warn("The warm-up failed, so the first requests may be slow: {}", MessageText.reason(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            client.close();
            done = true;
        }
    }

    private static CompletableFuture<Buffer> call(HttpClient client, Webhook webhook) {
        return client.request(HttpMethod.POST, webhook.path)
                .compose(request -> request.putHeader("Content-Type", "application/json")
                        .send(REVIEW)
                        .compose(HttpClientResponse::body))
                .toCompletionStage()
                .toCompletableFuture();
    }
}
