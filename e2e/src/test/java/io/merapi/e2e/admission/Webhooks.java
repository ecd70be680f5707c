package io.merapi.e2e.admission;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.ValidatingWebhookConfiguration;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.Pki;
import io.merapi.sandbox.Ports;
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

/** The webhook configurations and their Secret, as an operator sees them. */
record Webhooks(Cluster cluster) {
    static final String NAME = "merapi-admission";

    Resource<Secret> secret() {
        return cluster.client().secrets().inNamespace("merapi-system").withName("merapi-admission-tls");
    }

    ValidatingWebhookConfiguration validating() {
        return cluster.get(ValidatingWebhookConfiguration.class, NAME);
    }

    /** In base64. All webhooks must have the same. */
    String bundle() {
        List<String> bundles = Stream.concat(
                        cluster.get(MutatingWebhookConfiguration.class, NAME).getWebhooks().stream()
                                .map(hook -> hook.getClientConfig()),
                        validating().getWebhooks().stream().map(hook -> hook.getClientConfig()))
                .map(target -> Objects.toString(target.getCaBundle(), ""))
                .distinct()
                .toList();
        assertThat(bundles).as("the caBundles").hasSize(1);
        return bundles.getFirst();
    }

    SSLContext trust() throws GeneralSecurityException, IOException {
        return Pki.trust(Base64.getDecoder().decode(bundle()));
    }

    HttpClient http() throws GeneralSecurityException, IOException {
        return HttpClient.newBuilder()
                .sslContext(trust())
                .version(HttpClient.Version.HTTP_1_1)
                .proxy(HttpClient.Builder.NO_PROXY)
                .build();
    }

    /** Stands in for a Service: with the mutating webhooks left where they are, every job then passes two replicas. */
    void validateAt(int port) {
        cluster.client()
                .resources(ValidatingWebhookConfiguration.class)
                .withName(NAME)
                .edit(configuration -> {
                    configuration
                            .getWebhooks()
                            .forEach(hook -> hook.getClientConfig()
                                    .setUrl(Ports.https(port)
                                            + URI.create(hook.getClientConfig().getUrl())
                                                    .getPath()));
                    return configuration;
                });
    }

    static SSLSocket connect(SSLContext trust, int port) throws IOException {
        var socket = (SSLSocket) trust.getSocketFactory().createSocket(InetAddress.ofLiteral("127.0.0.1"), port);
        socket.setSoTimeout((int) Cluster.TIMEOUT.toMillis());
        return socket;
    }

    /** What a new connection is shown. Fails unless that is trusted. */
    static X509Certificate served(SSLContext trust, int port) throws IOException {
        try (SSLSocket socket = connect(trust, port)) {
            return (X509Certificate) socket.getSession().getPeerCertificates()[0];
        }
    }
}
