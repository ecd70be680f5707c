package io.merapi.cli.kubeconfig;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.cli.apiserver.ResourceClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/**
 * An {@link EchoServer}, and a home folder for kubeconfigs that lead to it. The real environment variables are never
 * read.
 */
abstract class KubeconfigFixture {
    static final TestCertificate SERVER =
            TestCertificate.generate("EC", "server", "127.0.0.1", "api.test", "kubernetes");
    static final Map<String, TestCertificate> CLIENTS =
            Map.of("RSA", TestCertificate.generate("RSA", "RSA"), "EC", TestCertificate.generate("EC", "EC"));

    @TempDir
    Path home;

    final Map<String, String> environment = new HashMap<>();
    final List<String> warnings = new ArrayList<>();
    EchoServer server;

    @BeforeEach
    void startServer() throws Exception {
        server = new EchoServer(SERVER.serverContext(CLIENTS.values().toArray(TestCertificate[]::new)));
        environment.put("HOME", home.toString());
        write(".kube/ca.pem", SERVER.certificatePem());
    }

    @AfterEach
    void stopServer() {
        server.close();
    }

    Path write(String name, String text) throws IOException {
        Files.createDirectories(home.resolve(name).getParent());
        return Files.writeString(home.resolve(name), text);
    }

    /** The fields of a cluster that leads to the server and trusts it. */
    String trustedCluster() {
        return "server: '" + server.url() + "', certificate-authority: ca.pem";
    }

    /** Writes ~/.kube/config with one context. The arguments are fields in YAML's flow style. */
    void writeKubeconfig(String cluster, String user) throws IOException {
        write(".kube/config", """
                apiVersion: v1
                kind: Config
                current-context: main
                contexts: [{name: main, context: {cluster: c, user: u}}]
                clusters: [{name: c, cluster: {%s}}]
                users: [{name: u, user: {%s}}]
                """.formatted(cluster, user));
    }

    ResourceClient client() {
        return new ResourceClient(new KubeconfigLoader(environment, null, null, null, null).load(), warnings::add);
    }

    /** What the server sees of a request that is made with such a kubeconfig. */
    JsonNode echo(String cluster, String user) throws IOException {
        writeKubeconfig(cluster, user);
        return client().get("/version");
    }
}
