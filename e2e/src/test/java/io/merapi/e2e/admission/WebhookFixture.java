package io.merapi.e2e.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.config.Pki;
import io.merapi.sandbox.config.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.security.GeneralSecurityException;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;

/** Reads and edits the webhook configurations and their TLS Secret, and connects to the webhook directly. */
record WebhookFixture(Cluster cluster) {
    static final String NAME = "merapi-admission";

    Resource<Secret> secret() {
        return cluster.client().secrets().inNamespace("merapi-system").withName("merapi-admission-tls");
    }

    ValidatingWebhookConfiguration validating() {
        return cluster.get(ValidatingWebhookConfiguration.class, NAME);
    }

    /** Returns the caBundle in base64, after asserting that all webhooks have the same one. */
    String caBundle() {
        List<String> bundles = Stream.concat(
                        cluster.get(MutatingWebhookConfiguration.class, NAME).getWebhooks().stream()
                                .map(webhook -> webhook.getClientConfig()),
                        validating().getWebhooks().stream().map(webhook -> webhook.getClientConfig()))
                .map(target -> Objects.toString(target.getCaBundle(), ""))
                .distinct()
                .toList();
        assertThat(bundles).as("the caBundles").hasSize(1);
        return bundles.getFirst();
    }

    SSLContext sslContext() throws GeneralSecurityException, IOException {
        return Pki.sslContext(Base64.getDecoder().decode(caBundle()));
    }

    HttpClient http() throws GeneralSecurityException, IOException {
        return HttpClient.newBuilder()
                .sslContext(sslContext())
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
    }

    /**
     * Points the validating webhooks at the replica on this port. The mutating webhooks stay on the first replica, so
     * every Job passes through both, as it might behind a Service.
     */
    void routeValidationTo(int port) {
        cluster.client()
                .resources(ValidatingWebhookConfiguration.class)
                .withName(NAME)
                .edit(configuration -> {
                    configuration
                            .getWebhooks()
                            .forEach(webhook -> webhook.getClientConfig()
                                    .setUrl(Ports.https(port)
                                            + URI.create(webhook.getClientConfig()
                                                            .getUrl())
                                                    .getPath()));
                    return configuration;
                });
    }

    static SSLSocket connect(SSLContext trust, int port) throws IOException {
        var socket = (SSLSocket) trust.getSocketFactory().createSocket(InetAddress.ofLiteral("127.0.0.1"), port);
        socket.setSoTimeout((int) Cluster.TIMEOUT.toMillis());
        return socket;
    }

    /** Returns the certificate that a new connection receives. Throws if it is not trusted. */
    static X509Certificate servedCertificate(SSLContext trust, int port) throws IOException {
        try (SSLSocket socket = connect(trust, port)) {
            return (X509Certificate) socket.getSession().getPeerCertificates()[0];
        }
    }
}
