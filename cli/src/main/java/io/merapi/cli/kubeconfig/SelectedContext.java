package io.merapi.cli.kubeconfig;

import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.client.Config;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/**
 * The cluster and the user of the kubeconfig context that a command works with.
 *
 * @param config the settings that fabric8 understands
 * @param cluster the kubeconfig's entry, for the fields that {@code config} lacks
 * @param execPlugin the user's credential plugin, which has not been run yet
 * @param proxy the proxy through which the API server is reached, or null for a direct connection
 */
public record SelectedContext(
        Config config,
        Cluster cluster,
        @Nullable ExecCredentialPlugin execPlugin,
        @Nullable URI proxy) {

    /** The API server's URL, with any path prefix and without a slash at the end. */
    public String server() {
        return config.getMasterUrl().replaceFirst("/$", "");
    }
}
