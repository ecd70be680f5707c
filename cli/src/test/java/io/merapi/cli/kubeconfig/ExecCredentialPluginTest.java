package io.merapi.cli.kubeconfig;

import static io.merapi.cli.kubeconfig.TestCertificate.base64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Json;
import io.merapi.cli.apiserver.ResourceClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Exec credential plugins, played by shell scripts. */
class ExecCredentialPluginTest extends KubeconfigFixture {
    private static final String API_VERSION = "client.authentication.k8s.io/v1";

    /**
     * Writes a shell script beside the kubeconfig, and returns a user that runs it. The script counts its runs in the
     * file "runs".
     */
    private String plugin(String script, String moreFields) throws IOException {
        Path file = write(".kube/bin/login", "#!/bin/sh\ncd '%s'\necho >>runs\n%s\n".formatted(home, script));
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
        return "exec: {apiVersion: %s, command: bin/login, %s}".formatted(API_VERSION, moreFields);
    }

    private static String printStatus(String fields) {
        return "cat <<END\n{\"apiVersion\": \"%s\", \"kind\": \"ExecCredential\", \"status\": {%s}}\nEND"
                .formatted(API_VERSION, fields);
    }

    private int runs() throws IOException {
        return Files.readAllLines(home.resolve("runs")).size();
    }

    @Test
    void itGetsItsArgumentsAsWrittenAndMayWriteToStandardError() throws IOException {
        String user = plugin(
                "echo >&2 logging in\n" + printStatus("\"token\": \"$1|$2|$3|$REGION\""),
                "args: ['$HOME;*', '', 'a b'], env: [{name: REGION, value: north}]");

        assertThat(echo(trustedCluster(), user).path("authorization").asText()).isEqualTo("Bearer $HOME;*||a b|north");
    }

    @Test
    void itIsGivenTheClusterIfItAsks() throws Exception {
        echo(
                trustedCluster()
                        + ", extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: us}}]",
                plugin(
                        "printf %s \"$KUBERNETES_EXEC_INFO\" >info\n" + printStatus("\"token\": \"t\""),
                        "provideClusterInfo: true, interactiveMode: Never"));

        JsonNode info = Json.MAPPER.readTree(Files.readString(home.resolve("info")));
        assertThat(List.of("/apiVersion", "/spec/interactive", "/spec/cluster/server", "/spec/cluster/config/audience"))
                .map(pointer -> info.at(pointer).asText())
                .containsExactly(API_VERSION, "false", server.url(), "us");
        assertThat(info.at("/spec/cluster/certificate-authority-data").asText())
                .isEqualTo(base64(SERVER.certificatePem().strip()));
    }

    @ParameterizedTest
    @CsvSource({"2999-01-01T00:00:00Z, 1", "2001-01-01T00:00:00Z, 3"})
    void itRunsAgainOnlyOnceItsTokenHasExpired(String expiry, int outcomes) throws IOException {
        writeKubeconfig(
                trustedCluster(),
                plugin(printStatus("\"token\": \"t\", \"expirationTimestamp\": \"" + expiry + "\""), ""));
        ResourceClient client = client();

        client.get("/version");
        client.get("/version");

        assertThat(runs()).isEqualTo(outcomes);
    }

    @Test
    void itRunsAgainAfterA401() throws IOException {
        String user = plugin(
                "token=expired; [ ! -e ran ] || token=renewed; : >ran\n" + printStatus("\"token\": \"$token\""), "");

        assertThat(echo(trustedCluster(), user).path("authorization").asText()).isEqualTo("Bearer renewed");
        assertThat(runs()).isEqualTo(2);
    }

    @Test
    void itMayGiveAClientCertificate() throws Exception {
        var credential = Json.object().put("apiVersion", API_VERSION);
        credential
                .putObject("status")
                .put("clientCertificateData", CLIENTS.get("EC").certificatePem())
                .put("clientKeyData", CLIENTS.get("EC").keyPem(false));
        write("credential", credential.toString());

        assertThat(echo(trustedCluster(), plugin("cat credential", ""))
                        .path("clientName")
                        .asText())
                .isEqualTo("CN=EC");
    }

    @Test
    void itIsNotRunForAUserWhoHasAToken() throws IOException {
        assertThat(echo(trustedCluster(), "token: own, " + plugin("exit 1", ""))
                        .path("authorization")
                        .asText())
                .isEqualTo("Bearer own");
        assertThat(home.resolve("runs")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            exit 3      | failed with exit code 3
            echo SECRET | did not print an ExecCredential in JSON
            echo {}     | did not print an ExecCredential of client.authentication.k8s.io/v1
            """)
    void itsFailureIsReported(String script, String cause) {
        assertThatThrownBy(() -> echo(trustedCluster(), plugin(script, "")))
                .hasMessage("the kubeconfig's exec plugin \"bin/login\" " + cause);
    }

    @Test
    void aMissingProgramGetsItsInstallHint() {
        assertThatThrownBy(() -> echo(trustedCluster(), "exec: {command: ./absent, installHint: Install it first.}"))
                .hasMessageContainingAll("\"./absent\" cannot be run", "Install it first.");
    }
}
