package io.merapi.cli.kubeconfig;

import static java.util.Objects.requireNonNullElseGet;

import io.fabric8.kubernetes.api.model.AuthInfo;
import io.fabric8.kubernetes.api.model.Cluster;
import io.fabric8.kubernetes.api.model.ExecConfig;
import io.fabric8.kubernetes.api.model.NamedAuthInfo;
import io.fabric8.kubernetes.api.model.NamedCluster;
import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import io.merapi.client.transport.ApiPath;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the kubeconfig files, merges them and selects a context, by kubectl's rules. The first file that defines a name
 * wins, and a relative path is relative to the file that has it.
 *
 * @param environment the environment variables, for KUBECONFIG, HOME and the proxy variables
 * @param file the value of --kubeconfig
 * @param context the value of --context
 * @param server a URL to use instead of the cluster's, from vcctl's --master
 * @param impersonatedUser the value of --as
 */
public record KubeconfigLoader(
        Map<String, String> environment,
        @Nullable String file,
        @Nullable String context,
        @Nullable String server,
        @Nullable String impersonatedUser) {

    /** The kubeconfig files together. fabric8 merges them too, but drops the fields that it does not act on. */
    private static final class MergedKubeconfigs {
        final Map<String, Cluster> clusters = new HashMap<>();
        final Map<String, AuthInfo> users = new HashMap<>();
        final Map<String, ExecConfig> execByUser = new HashMap<>();

        void add(io.fabric8.kubernetes.api.model.Config kubeconfig) {
            for (NamedCluster named : WireValues.listOrEmpty(kubeconfig.getClusters())) {
                if (named.getCluster() != null) {
                    named.getCluster()
                            .setServer(withScheme(
                                    WireValues.textOr(named.getCluster().getServer(), "")));
                    clusters.putIfAbsent(named.getName(), named.getCluster());
                }
            }
            for (NamedAuthInfo named : WireValues.listOrEmpty(kubeconfig.getUsers())) {
                AuthInfo user = named.getUser();
                if (user != null && users.putIfAbsent(named.getName(), user) == null && user.getExec() != null) {
                    execByUser.put(named.getName(), user.getExec());
                    // fabric8 would run the plugin while it merges. See ExecCredentialPlugin for why it must not.
                    user.setExec(null);
                }
            }
        }
    }

    /** fabric8 calls {@link #refresh} after a 401 and once a minute, which picks up a rotated token. */
    private static final class ReloadingConfig extends Config {
        private final KubeconfigLoader loader;

        ReloadingConfig(KubeconfigLoader loader) {
            super(false);
            this.loader = loader;
        }

        @Override
        public Config refresh() {
            // The user may have switched contexts since, and that context's token must not go to this cluster.
            String selected =
                    getCurrentContext() == null ? null : getCurrentContext().getName();
            return selected == null
                    ? this
                    : new KubeconfigLoader(loader.environment, loader.file, selected, loader.server, null)
                            .load()
                            .config();
        }
    }

    public SelectedContext load() {
        List<File> files = files();
        boolean inPod = file == null && files.isEmpty() && environment.containsKey("KUBERNETES_SERVICE_HOST");
        var entries = new MergedKubeconfigs();
        Config config = inPod ? Config.autoConfigure(null) : merge(files, entries);
        NamedContext selected = config.getCurrentContext();
        checkContextExists(config);

        Cluster cluster = selected == null
                ? null
                : entries.clusters.get(selected.getContext().getCluster());
        if (server != null) {
            config.setMasterUrl(withScheme(server));
        } else if (selected == null && !inPod) {
            throw new CommandException(
                    "no cluster is chosen; set KUBECONFIG or --kubeconfig, and give it a current context");
        } else if (selected != null && (cluster == null || cluster.getServer().equals(withScheme("")))) {
            // fabric8 would send the credentials to kubernetes.default.svc.
            throw new CommandException(
                    "the kubeconfig has no server for the context " + WireValues.quote(selected.getName()));
        }
        cluster = requireNonNullElseGet(cluster, Cluster::new);

        String userName = selected == null ? "" : selected.getContext().getUser();
        AuthInfo user = entries.users.getOrDefault(userName, new AuthInfo());
        readTokenFile(config, user);
        impersonate(config, user);
        ExecConfig exec = entries.execByUser.get(userName);
        return new SelectedContext(
                config,
                cluster,
                exec == null || hasCredentials(config)
                        ? null
                        : new ExecCredentialPlugin(exec, userFolder(config), cluster, config),
                ProxyRules.proxyFor(config.getMasterUrl(), cluster.getProxyUrl(), environment)
                        .orElse(null));
    }

    /** Files in KUBECONFIG that are missing or empty are skipped, as kubectl skips them. */
    private List<File> files() {
        if (file != null && !Files.isRegularFile(Path.of(file))) {
            throw new CommandException("there is no kubeconfig at " + file);
        }
        String home = WireValues.textOr(environment.get("HOME"), System.getProperty("user.home"));
        String paths = WireValues.textOr(
                environment.get("KUBECONFIG"), Path.of(home, ".kube", "config").toString());
        return (file == null ? Stream.of(paths.split(File.pathSeparator, -1)) : Stream.of(file))
                .map(File::new)
                .filter(each -> each.isFile() && each.length() > 0)
                .toList();
    }

    private Config merge(List<File> files, MergedKubeconfigs entries) {
        try {
            var kubeconfigs = files.stream()
                    .map(KubeConfigUtils::parseConfig)
                    .toArray(io.fabric8.kubernetes.api.model.Config[]::new);
            Stream.of(kubeconfigs).forEach(entries::add);
            var config = new ReloadingConfig(this);
            KubeConfigUtils.merge(config, context, kubeconfigs);
            return config;
        } catch (RuntimeException e) {
            throw new CommandException(
                    "cannot read the kubeconfig: "
                            + String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
                    e);
        }
    }

    /** For an unknown --context, fabric8 falls back to the current one, which may be another cluster. */
    private void checkContextExists(Config config) {
        if (context != null
                && (config.getCurrentContext() == null
                        || !context.equals(config.getCurrentContext().getName()))) {
            List<String> known = WireValues.listOrEmpty(config.getContexts()).stream()
                    .map(NamedContext::getName)
                    .toList();
            throw new CommandException(
                    "the kubeconfig has no context " + WireValues.quote(context) + Names.didYouMean(context, known));
        }
    }

    /** Given a server without a scheme, fabric8 would probe it and fall back to plain HTTP. */
    private static String withScheme(String server) {
        return server.contains("://") ? server : "https://" + server;
    }

    private static Path userFolder(Config config) {
        return config.getFileWithAuthInfo().toPath().toAbsolutePath().resolveSibling("");
    }

    /** The file wins over a token in the kubeconfig, which remains the fallback if the file cannot be read. */
    private static void readTokenFile(Config config, AuthInfo user) {
        if (WireValues.textOr(user.getTokenFile(), "").isEmpty()) {
            return;
        }
        Path tokenFile = userFolder(config).resolve(user.getTokenFile());
        try {
            config.setAutoOAuthToken(Files.readString(tokenFile).strip());
        } catch (IOException e) {
            if (WireValues.textOr(user.getToken(), "").isEmpty()) {
                throw new CommandException("cannot read the kubeconfig's tokenFile " + tokenFile, e);
            }
        }
    }

    private void impersonate(Config config, AuthInfo user) {
        config.setImpersonateUsername(impersonatedUser == null ? user.getAs() : impersonatedUser);
        config.setImpersonateGroups(WireValues.listOrEmpty(user.getAsGroups()).toArray(String[]::new));
        // Each key becomes part of a header's name, where a slash is not allowed.
        Map<String, List<String>> extras = new HashMap<>();
        Optional.ofNullable(user.getAsUserExtra())
                .ifPresent(all -> all.forEach((key, values) -> extras.put(ApiPath.escape(key), values)));
        config.setImpersonateExtras(extras);
        if (!WireValues.textOr(user.getAsUid(), "").isEmpty()) {
            config.setCustomHeaders(Map.of("Impersonate-Uid", user.getAsUid()));
        }
    }

    /** kubectl runs a user's exec plugin only if the user has no other credentials. */
    private static boolean hasCredentials(Config config) {
        return Stream.of(
                        config.getAutoOAuthToken(),
                        config.getUsername(),
                        config.getClientCertData(),
                        config.getClientCertFile())
                .anyMatch(credential -> !WireValues.textOr(credential, "").isEmpty());
    }
}
