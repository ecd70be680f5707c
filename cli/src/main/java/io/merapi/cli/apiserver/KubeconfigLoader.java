package io.merapi.cli.apiserver;

import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The cluster and the user, chosen as kubectl chooses them. */
public final class KubeconfigLoader {
    private KubeconfigLoader() {}

    /** Each may be null. */
    public static Config load(@Nullable String kubeconfig, @Nullable String context, @Nullable String server) {
        if (kubeconfig != null) {
            if (!Files.isRegularFile(Path.of(kubeconfig))) {
                throw new CommandException("there is no kubeconfig at " + kubeconfig);
            }
            // fabric8 reads it from there, now and when it renews a token.
            System.setProperty(Config.KUBERNETES_KUBECONFIG_FILE, kubeconfig);
        }
        Config config;
        try {
            config = Config.autoConfigure(context);
        } catch (RuntimeException e) {
            throw new CommandException(
                    "cannot read the kubeconfig: "
                            + String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
                    e);
        }
        String chosen = config.getCurrentContext() == null
                ? null
                : config.getCurrentContext().getName();
        // fabric8 would go on with the current one, which may be another cluster.
        if (context != null && !context.equals(chosen)) {
            throw new CommandException("the kubeconfig has no context " + WireValues.quote(context)
                    + Names.didYouMean(
                            context,
                            WireValues.listOrEmpty(config.getContexts()).stream()
                                    .map(NamedContext::getName)
                                    .toList()));
        }
        if (server != null) {
            config.setMasterUrl(server.contains("://") ? server : "https://" + server);
        } else if (chosen == null && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
            throw new CommandException(
                    "no cluster is chosen; set KUBECONFIG or --kubeconfig, and give it a current context");
        }
        return config;
    }
}
