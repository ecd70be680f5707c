package io.merapi.sandbox.config;

import io.fabric8.kubernetes.api.model.ConfigBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Writes and reads a kubeconfig with one user. */
public final class KubeconfigFile {
    private static final String NAME = "merapi-sandbox";

    private KubeconfigFile() {}

    public static void write(Path file, String server, String authority, String token) throws IOException {
        var config = new ConfigBuilder()
                .withApiVersion("v1")
                .withKind("Config")
                .addNewCluster()
                .withName(NAME)
                .withNewCluster()
                .withServer(server)
                .withCertificateAuthorityData(authority)
                .endCluster()
                .endCluster()
                .addNewUser()
                .withName(NAME)
                .withNewUser()
                .withToken(token)
                .endUser()
                .endUser()
                .addNewContext()
                .withName(NAME)
                .withNewContext()
                .withCluster(NAME)
                .withUser(NAME)
                .withNamespace("default")
                .endContext()
                .endContext()
                .withCurrentContext(NAME)
                .build();
        Files.writeString(file, new KubernetesSerialization().asYaml(config));
    }

    /** Reads only the file. Environment variables are ignored, because they may point to a real cluster or a proxy. */
    public static Config read(Path file) {
        try {
            var written = new KubernetesSerialization()
                    .unmarshal(Files.readString(file), io.fabric8.kubernetes.api.model.Config.class);
            var cluster = written.getClusters().getFirst().getCluster();
            Config config = Config.empty();
            config.setMasterUrl(cluster.getServer() + "/");
            config.setCaCertData(cluster.getCertificateAuthorityData());
            config.setOauthToken(written.getUsers().getFirst().getUser().getToken());
            config.setNamespace("default");
            config.setRequestTimeout((int) Duration.ofMinutes(1).toMillis());
            config.setRequestRetryBackoffLimit(3);
            return config;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
