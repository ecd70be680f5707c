package io.merapi.cli.kubeconfig;

import static io.merapi.cli.kubeconfig.TestCertificate.base64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.merapi.cli.error.CommandException;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which server certificates are accepted. */
class ServerVerificationTest extends KubeconfigFixture {
    private static final TestCertificate NAMED_ONLY = TestCertificate.generate("EC", "named", "api.test", "kubernetes");

    private void assertRejected(String cluster) {
        assertThatThrownBy(() -> echo(cluster, "token: t"))
                .isInstanceOf(CommandException.class)
                .hasMessageStartingWith("no answer from the API server at https://127.0.0.1:")
                .hasCauseInstanceOf(SSLHandshakeException.class);
    }

    private static String trusting(EchoServer named) throws Exception {
        return "server: '" + named.url() + "', certificate-authority-data: " + base64(NAMED_ONLY.certificatePem());
    }

    @Test
    void aCertificateOfAnUnknownAuthorityIsRejected() {
        assertRejected("server: '" + server.url() + "'");
    }

    @Test
    void aCertificateForAnotherHostIsRejected() throws Exception {
        try (var named = new EchoServer(NAMED_ONLY.serverContext())) {
            assertRejected(trusting(named));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"api.test", "kubernetes"})
    void theTlsServerNameIsSentAndVerified(String name) throws Exception {
        try (var named = new EchoServer(NAMED_ONLY.serverContext())) {
            assertThat(echo(trusting(named) + ", tls-server-name: " + name, "")
                            .path("sni")
                            .asText())
                    .isEqualTo(name);
        }
    }

    @Test
    void aCertificateForTheHostButNotForTheTlsServerNameIsRejected() {
        assertRejected(trustedCluster() + ", tls-server-name: other.test");
    }

    @Test
    void insecureSkipTlsVerifyAcceptsAnyCertificate() throws Exception {
        try (var named = new EchoServer(NAMED_ONLY.serverContext())) {
            assertThat(echo("server: '" + named.url() + "', insecure-skip-tls-verify: true", "")
                            .path("path")
                            .asText())
                    .isEqualTo("/version");
        }
    }
}
