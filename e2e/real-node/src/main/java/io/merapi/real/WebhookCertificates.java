package io.merapi.real;

import static io.merapi.real.RealCluster.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.client.LocalPortForward;
import io.fabric8.kubernetes.client.dsl.Resource;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** Reads, rotates and verifies the certificates of the admission webhook. */
record WebhookCertificates(RealCluster cluster) {

    /** The CAs in the webhook configuration's caBundle. */
    List<Certificate> trustedAuthorities() throws CertificateException {
        String bundle = cluster.client
                .admissionRegistration()
                .v1()
                .validatingWebhookConfigurations()
                .withName("merapi-admission")
                .require()
                .getWebhooks()
                .getFirst()
                .getClientConfig()
                .getCaBundle();
        return List.copyOf(CertificateFactory.getInstance("X.509")
                .generateCertificates(
                        new ByteArrayInputStream(Base64.getDecoder().decode(bundle))));
    }

    void rotate() {
        cluster.kubectl.run(
                "annotate",
                "--namespace=" + HelmRelease.NAMESPACE,
                "secret/merapi-admission-tls",
                "merapi.io/rotate=now");
        Resource<Secret> secret =
                cluster.client.secrets().inNamespace(HelmRelease.NAMESPACE).withName("merapi-admission-tls");
        eventually(() ->
                assertThat(secret.require().getMetadata().getAnnotations()).containsEntry("merapi.io/rotated", "now"));
    }

    /** Makes a TLS handshake with this one replica, and throws unless one of the CAs signed its certificate. */
    void verifyHandshake(Pod replica, List<Certificate> authorities) throws IOException, GeneralSecurityException {
        var store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (Certificate authority : authorities) {
            store.setCertificateEntry("ca-" + store.size(), authority);
        }
        var trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        var tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (LocalPortForward forward = cluster.client.pods().resource(replica).portForward(8443, loopback, 0);
                var socket = (SSLSocket) tls.getSocketFactory().createSocket(loopback, forward.getLocalPort())) {
            socket.setSoTimeout(60_000);
            socket.startHandshake();
        }
    }
}
