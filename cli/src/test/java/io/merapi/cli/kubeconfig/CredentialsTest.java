package io.merapi.cli.kubeconfig;

import static io.merapi.cli.kubeconfig.TestCertificate.base64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.cli.apiserver.ResourceClient;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the API server receives for each kind of kubeconfig user. */
class CredentialsTest extends KubeconfigFixture {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            token: inline                     | Bearer inline
            tokenFile: token                  | Bearer from-file
            token: inline, tokenFile: token   | Bearer from-file
            token: inline, tokenFile: absent  | Bearer inline
            username: ann, password: secret   | Basic YW5uOnNlY3JldA==
            auth-provider: {name: oidc, config: {id-token: from-oidc}} | Bearer from-oidc
            """)
    void theUsersCredentialIsSent(String user, String header) throws IOException {
        write(".kube/token", "from-file\n");

        assertThat(echo(trustedCluster(), user).path("authorization").asText()).isEqualTo(header);
    }

    @Test
    void aRotatedTokenFileIsReadAgainAfterA401() throws IOException {
        write(".kube/token", "expired");
        writeKubeconfig(trustedCluster(), "tokenFile: token");
        ResourceClient client = client();
        assertThatThrownBy(() -> client.get("/version"))
                .hasMessage("the API server does not accept the kubeconfig's credentials");

        write(".kube/token", "rotated");

        assertThat(client.get("/version").path("authorization").asText()).isEqualTo("Bearer rotated");
    }

    @Test
    void aMissingTokenFileIsNamed() {
        assertThatThrownBy(() -> echo(trustedCluster(), "tokenFile: absent"))
                .hasMessage("cannot read the kubeconfig's tokenFile " + home.resolve(".kube/absent"));
    }

    @Test
    void anExpiredOidcTokenIsRefreshedAndSaved() throws IOException {
        server.serve(
                "/issuer",
                exchange -> EchoServer.reply(
                        exchange,
                        200,
                        Json.object()
                                .put("token_endpoint", server.url() + "/issuer/token")
                                .put("id_token", "renewed")
                                .put("refresh_token", "second")));
        String user =
                "auth-provider: {name: oidc, config: {id-token: expired, refresh-token: first, client-id: c, idp-issuer-url: '%s/issuer'}}"
                        .formatted(server.url());

        assertThat(echo(trustedCluster(), user).path("authorization").asText()).isEqualTo("Bearer renewed");
        assertThat(home.resolve(".kube/config")).content().contains("renewed", "second");
    }

    @ParameterizedTest
    @CsvSource({"RSA, false", "RSA, true", "EC, false", "EC, true"})
    void aClientCertificateIsPresentedFromFilesOrFromData(String algorithm, boolean pkcs8) throws Exception {
        String certificate = CLIENTS.get(algorithm).certificatePem();
        String key = CLIENTS.get(algorithm).keyPem(pkcs8);
        write(".kube/pki/client.crt", certificate);
        write(".kube/pki/client.key", key);

        assertThat(List.of(
                        echo(trustedCluster(), "client-certificate: pki/client.crt, client-key: pki/client.key"),
                        echo(
                                trustedCluster(),
                                "client-certificate-data: " + base64(certificate) + ", client-key-data: "
                                        + base64(key))))
                .allSatisfy(seen -> assertThat(seen.path("clientName").asText()).isEqualTo("CN=" + algorithm));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "client-certificate: ca.pem",
                "client-certificate: ca.pem, client-key: ca.pem",
                "client-certificate: absent, client-key: absent"
            })
    void aClientCertificateThatCannotBeLoadedIsReported(String user) {
        assertThatThrownBy(() -> echo(trustedCluster(), user))
                .hasMessageStartingWith("cannot load the certificates of the kubeconfig: ");
    }

    @Test
    void theKubeconfigsImpersonationIsSent() throws IOException {
        JsonNode seen = echo(
                trustedCluster(),
                "token: t, as: ann, as-uid: '7', as-groups: [dev, ops], as-user-extra: {acme.test/project: [p]}");

        assertThat(List.of(
                        "impersonate-user",
                        "impersonate-uid",
                        "impersonate-group",
                        "impersonate-extra-acme.test%2fproject"))
                .map(header -> seen.path(header).asText())
                .containsExactly("ann", "7", "dev,ops", "p");
    }

    @Test
    void theFlagReplacesTheImpersonatedUser() throws IOException {
        writeKubeconfig(trustedCluster(), "token: t, as: ann");
        var client =
                new ResourceClient(new KubeconfigLoader(environment, null, null, null, "bob").load(), warnings::add);

        assertThat(client.get("/version").path("impersonate-user").asText()).isEqualTo("bob");
    }
}
