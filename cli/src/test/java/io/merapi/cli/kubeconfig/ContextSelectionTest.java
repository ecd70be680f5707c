package io.merapi.cli.kubeconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.cli.apiserver.ResourceClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which kubeconfig files, context and server URL are used. */
class ContextSelectionTest extends KubeconfigFixture {

    /**
     * Two files that both define the user "shared" and a current context. Only the second has the cluster, and its CA
     * beside it.
     */
    private void writeTwoFiles() throws Exception {
        Path first = write("one/config", """
                current-context: dev
                contexts: [{name: dev, context: {cluster: c, user: shared, namespace: team}}]
                users: [{name: shared, user: {token: from-first}}]
                """);
        write("two/ca.pem", SERVER.certificatePem());
        write("two/token", "from-file\n");
        Path second = write("two/config", """
                current-context: prod
                contexts: [{name: prod, context: {cluster: c, user: robot}}]
                clusters: [{name: c, cluster: {%s}}]
                users: [{name: shared, user: {token: from-second}}, {name: robot, user: {tokenFile: token}}]
                """.formatted(trustedCluster()));
        environment.put("KUBECONFIG", home.resolve("missing") + ":" + write("empty", "") + "::" + first + ":" + second);
    }

    private SelectedContext load(String file, String context) {
        return new KubeconfigLoader(environment, file, context, null, null).load();
    }

    private String authorization(SelectedContext context) {
        return new ResourceClient(context, warnings::add)
                .get("/version")
                .path("authorization")
                .asText();
    }

    @Test
    void theFirstFileThatDefinesANameWins() throws Exception {
        writeTwoFiles();

        assertThat(authorization(load(null, null))).isEqualTo("Bearer from-first");
        assertThat(load(null, null).config().getNamespace()).isEqualTo("team");
    }

    @Test
    void aPathIsRelativeToTheFileThatHasIt() throws Exception {
        writeTwoFiles();

        assertThat(authorization(load(null, "prod"))).isEqualTo("Bearer from-file");
    }

    @Test
    void theFlagReplacesTheVariable() throws Exception {
        writeTwoFiles();

        assertThat(authorization(load(home.resolve("two/config").toString(), null)))
                .isEqualTo("Bearer from-file");
    }

    @Test
    void aReloadKeepsToTheContextOfTheStart() throws Exception {
        writeTwoFiles();
        SelectedContext dev = load(null, null);
        Path first = home.resolve("one/config");
        Files.writeString(first, Files.readString(first).replace("current-context: dev", "current-context: prod"));

        assertThat(dev.config().refresh().getAutoOAuthToken()).isEqualTo("from-first");
    }

    @Test
    void aMisspeltContextDoesNotFallBackToTheCurrentOne() throws Exception {
        writeTwoFiles();

        assertThatThrownBy(() -> load(null, "prd"))
                .hasMessageStartingWith("the kubeconfig has no context \"prd\"")
                .hasMessageContaining("prod");
    }

    @Test
    void aMissingOrBrokenKubeconfigIsNamed() throws IOException {
        assertThatThrownBy(() -> load(null, null)).hasMessageStartingWith("no cluster is chosen");
        assertThatThrownBy(() -> load(home + "/absent", null))
                .hasMessage("there is no kubeconfig at " + home + "/absent");

        write(".kube/config", "contexts: [");
        assertThatThrownBy(() -> load(null, null)).hasMessageStartingWith("cannot read the kubeconfig: ");

        writeKubeconfig("", "token: t");
        assertThatThrownBy(() -> load(null, null)).hasMessage("the kubeconfig has no server for the context \"main\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/k8s/clusters/c-1", "/k8s/clusters/c-1/"})
    void aServersPathPrefixIsKept(String prefix) throws IOException {
        JsonNode seen = echo("server: '" + server.url() + prefix + "', certificate-authority: ca.pem", "");

        assertThat(seen.path("path").asText()).isEqualTo("/k8s/clusters/c-1/version");
    }

    @Test
    void aServerWithoutASchemeIsReachedOverTls() throws IOException {
        assertThat(echo(trustedCluster().replace("https://", ""), "")
                        .path("path")
                        .asText())
                .isEqualTo("/version");
    }

    @ParameterizedTest
    @CsvSource({"false, gzip", "true, identity"})
    void compressionCanBeDisabled(boolean disabled, String encoding) throws IOException {
        assertThat(echo(trustedCluster() + ", disable-compression: " + disabled, "")
                        .path("accept-encoding")
                        .asText())
                .isEqualTo(encoding);
    }
}
