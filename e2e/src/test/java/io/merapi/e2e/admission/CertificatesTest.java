package io.merapi.e2e.admission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.ExtraReplica;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.host.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The webhook's TLS certificates are rotated, repaired and reloaded without one failed submission. */
@EndToEnd
class CertificatesTest {
    private final Cluster cluster;
    private final WebhookFixture webhooks;
    private final int port;

    CertificatesTest(Cluster cluster) {
        this.cluster = cluster;
        this.webhooks = new WebhookFixture(cluster);
        this.port = cluster.sandbox().ports().webhooks();
    }

    @AfterEach
    void leaveTheWebhooksWorking() {
        webhooks.routeValidationTo(port);
        cluster.eventually(() ->
                cluster.client().resource(YamlManifests.job("probe")).dryRun().create());
    }

    @Test
    void noSubmissionFailsWhileTwoReplicasRotateAndOneIsReplaced() throws Exception {
        SSLContext oldTrust = webhooks.sslContext();
        X509Certificate old = WebhookFixture.servedCertificate(oldTrust, port);
        try (var replica = ExtraReplica.start(
                cluster.sandbox(), Component.ADMISSION, "second", Map.of("MERAPI_TLS_ROTATION_STEP", "3s"))) {

            assertThat(WebhookFixture.servedCertificate(oldTrust, replica.webhookPort()))
                    .isEqualTo(old);
            webhooks.routeValidationTo(replica.webhookPort());
            try (var submissions = new DryRunJobStream(cluster)) {
                submissions.assertNoneFailed();

                cluster.kubectl(
                                "annotate",
                                "--overwrite",
                                "-n",
                                "merapi-system",
                                "secret",
                                "merapi-admission-tls",
                                "merapi.io/rotate=now")
                        .orThrow();
                cluster.eventually(() -> {
                    Secret secret = webhooks.secret().get();
                    assertThat(secret.getMetadata().getAnnotations()).containsEntry("merapi.io/rotated", "now");
                    assertThat(webhooks.caBundle()).isEqualTo(secret.getData().get("ca.crt"));
                });
                submissions.assertNoneFailed();
                assertThat(decode(webhooks.caBundle())).containsOnlyOnce("BEGIN CERTIFICATE");
                X509Certificate created = WebhookFixture.servedCertificate(webhooks.sslContext(), port);
                assertThat(created)
                        .isNotEqualTo(old)
                        .isEqualTo(WebhookFixture.servedCertificate(webhooks.sslContext(), replica.webhookPort()));
                assertThat(cluster.service(Component.ADMISSION)
                                .metric("merapi_admission_certificate_expiry_timestamp_seconds"))
                        .isEqualTo((double) created.getNotAfter().toInstant().getEpochSecond());

                stopInTheMiddleOfARequest(replica);
                submissions.assertNoneFailed();
            }
        }
    }

    /**
     * Stops the replica during a request. As in a rolling update, traffic moves away from it only after its SIGTERM.
     */
    private void stopInTheMiddleOfARequest(ExtraReplica replica) throws Exception {
        String request = """
                {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request":
                  {"uid": "slow", "operation": "CREATE", "object": {"metadata": {"name": "q"}}}}""";
        String head = "POST /queues/validate HTTP/1.1\r\nHost: admission\r\nContent-Type: application/json\r\n"
                + "Connection: close\r\nContent-Length: " + request.length() + "\r\n\r\n";
        try (SSLSocket slow = WebhookFixture.connect(webhooks.sslContext(), replica.webhookPort())) {
            slow.getOutputStream().write(head.getBytes(UTF_8));
            replica.process().destroy();
            cluster.eventually(() -> assertThat(replica.isReady()).isFalse());
            webhooks.routeValidationTo(port);
            cluster.eventually(() -> assertThat(replica.log()).contains("Waiting for HTTP requests to complete"));

            slow.getOutputStream().write(request.getBytes(UTF_8));
            assertThat(new String(slow.getInputStream().readAllBytes(), UTF_8))
                    .contains("200 OK", "\"uid\":\"slow\",\"allowed\":true");
        }
        assertThat(replica.process().waitFor(Cluster.TIMEOUT))
                .as("it has ended")
                .isTrue();
    }

    @Test
    void aWipedBundleAndARecreatedConfigurationAreRepaired() {
        String bundle = webhooks.caBundle();

        cluster.kubectl(
                        "patch",
                        "mutatingwebhookconfiguration",
                        WebhookFixture.NAME,
                        "--type=json",
                        "-p",
                        "[{op: remove, path: /webhooks/1/clientConfig/caBundle}]")
                .orThrow();
        cluster.eventually(() -> assertThat(webhooks.caBundle()).isEqualTo(bundle));

        ValidatingWebhookConfiguration configuration = webhooks.validating();
        cluster.client().resource(configuration).delete();
        configuration.setMetadata(
                new ObjectMetaBuilder().withName(WebhookFixture.NAME).build());
        configuration.getWebhooks().forEach(webhook -> webhook.getClientConfig().setCaBundle(null));
        cluster.client().resource(configuration).create();
        cluster.eventually(() -> assertThat(webhooks.caBundle()).isEqualTo(bundle));
    }

    @Test
    void noSubmissionFailsWhileTheSecretIsDamagedOrGone() {
        String key = webhooks.secret().get().getData().get("tls.key");
        try (var submissions = new DryRunJobStream(cluster)) {
            webhooks.secret().patch(PatchContext.of(PatchType.JSON_MERGE), "{\"data\": {\"tls.key\": \"anVuaw==\"}}");
            cluster.eventually(
                    () -> assertThat(webhooks.secret().get().getData()).containsEntry("tls.key", key));
            submissions.assertNoneFailed();

            webhooks.secret().delete();
            cluster.eventually(
                    () -> assertThat(cluster.service(Component.ADMISSION).log()).contains("the Secret does not exist"));
            cluster.kubectl("create", "secret", "generic", "-n", "merapi-system", "merapi-admission-tls")
                    .orThrow();
            cluster.eventually(() -> assertThat(webhooks.secret().get().getData())
                    .containsEntry("tls.key", key)
                    .containsKey("next.key"));

            // Finish the rotation now, so that it does not continue during other tests.
            cluster.kubectl(
                            "annotate",
                            "-n",
                            "merapi-system",
                            "secret",
                            "merapi-admission-tls",
                            "merapi.io/rotate=lost")
                    .orThrow();
            cluster.eventually(
                    () -> assertThat(webhooks.secret().get().getMetadata().getAnnotations())
                            .containsEntry("merapi.io/rotated", "lost"));
            submissions.assertNoneFailed();
        }
    }

    @Test
    void filesAreReloadedOnceTheyBelongTogether(@TempDir Path folder) throws Exception {
        var pki = new Pki(cluster.sandbox().dir());
        Map<String, String> own = webhooks.secret().get().getData();
        Path certificate = Files.copy(pki.certificate(), folder.resolve("tls.crt"));
        Path key = Files.copy(pki.key(), folder.resolve("tls.key"));
        try (var replica = ExtraReplica.start(
                cluster.sandbox(),
                Component.ADMISSION,
                "files",
                Map.of(
                        "QUARKUS_SHUTDOWN_DELAY",
                        "0s",
                        "MERAPI_TLS_CERT_FILE",
                        certificate.toString(),
                        "MERAPI_TLS_KEY_FILE",
                        key.toString()))) {

            X509Certificate first = WebhookFixture.servedCertificate(pki.sslContext(), replica.webhookPort());

            Files.writeString(certificate, decode(own.get("tls.crt")));
            cluster.eventually(() -> assertThat(replica.log())
                    .contains("The last good certificate stays: " + key + " is not the key of"));
            assertThat(WebhookFixture.servedCertificate(pki.sslContext(), replica.webhookPort()))
                    .isEqualTo(first);

            Files.writeString(key, decode(own.get("tls.key")));
            X509Certificate second = WebhookFixture.servedCertificate(webhooks.sslContext(), port);
            Await.atMost(Cluster.TIMEOUT)
                    .ignoreExceptionsInstanceOf(IOException.class)
                    .until(() -> WebhookFixture.servedCertificate(webhooks.sslContext(), replica.webhookPort())
                            .equals(second));
        }
    }

    @Test
    void theServiceMayTouchNoOtherSecretOrConfiguration() {
        for (String request : List.of(
                "get secret/other", "list secrets", "create secrets", "patch validatingwebhookconfiguration/other")) {
            String accessReview =
                    "auth can-i -n merapi-system --as=system:serviceaccount:merapi-system:merapi-admission " + request;
            assertThat(cluster.kubectl(accessReview.split(" ", -1)).stdout())
                    .as(request)
                    .startsWith("no");
        }
    }

    private static String decode(String base64) {
        return new String(Base64.getDecoder().decode(base64), UTF_8);
    }
}
