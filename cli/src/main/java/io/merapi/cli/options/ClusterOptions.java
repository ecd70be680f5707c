package io.merapi.cli.options;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.WireValues;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.kubeconfig.KubeconfigLoader;
import io.merapi.cli.kubeconfig.SelectedContext;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.output.Terminal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/**
 * kubectl's flags that choose the cluster, the namespace and the user, and the client that follows from them. The
 * kubeconfig is read on first use, so offline commands need none.
 */
public final class ClusterOptions {
    @Option(
            names = "--kubeconfig",
            scope = ScopeType.INHERIT,
            paramLabel = "FILE",
            description = "The kubeconfig file. Defaults to KUBECONFIG, or else ~/.kube/config.")
    @Nullable
    String kubeconfig;

    @Option(
            names = "--context",
            scope = ScopeType.INHERIT,
            paramLabel = "NAME",
            description = "The kubeconfig context. Defaults to the current context.")
    @Nullable
    String context;

    @Option(
            names = {"-n", "--namespace"},
            scope = ScopeType.INHERIT,
            paramLabel = "NAME",
            description = "The namespace. Defaults to the context's namespace.")
    @Nullable
    String namespace;

    @Option(names = "--as", scope = ScopeType.INHERIT, paramLabel = "USER", description = "A user to impersonate.")
    @Nullable
    String user;

    @Option(
            names = "--as-group",
            scope = ScopeType.INHERIT,
            paramLabel = "GROUP",
            description = "A group of the impersonated user. Repeat it for several groups.")
    List<String> groups = new ArrayList<>();

    private final Terminal terminal;
    private @Nullable SelectedContext selectedContext;
    private @Nullable ResourceClient client;

    public ClusterOptions(Terminal terminal) {
        this.terminal = terminal;
    }

    public Terminal terminal() {
        return terminal;
    }

    public SelectedContext selectedContext() {
        if (selectedContext == null) {
            selectedContext = new KubeconfigLoader(System.getenv(), kubeconfig, context, null, user).load();
            if (!groups.isEmpty()) {
                if (WireValues.textOr(selectedContext.config().getImpersonateUsername(), "")
                        .isEmpty()) {
                    throw new CommandException("--as-group needs a user to impersonate; add --as");
                }
                selectedContext.config().setImpersonateGroups(groups.toArray(String[]::new));
            }
        }
        return selectedContext;
    }

    public ResourceClient api() {
        if (client == null) {
            client = new ResourceClient(selectedContext(), terminal::warn);
        }
        return client;
    }

    public String namespace() {
        return explicitNamespace()
                .orElseGet(() -> WireValues.textOr(selectedContext().config().getNamespace(), "default"));
    }

    public Optional<String> explicitNamespace() {
        return Optional.ofNullable(namespace).filter(name -> !name.isEmpty());
    }

    public ClusterLister listCluster(List<Class<? extends HasMetadata>> kinds) {
        return new ClusterLister(api(), kinds, namespace());
    }

    /**
     * Lists every kind that the scheduler reads, and warns of those that the user may not list. Fails if one of them is
     * required for a simulation.
     */
    public ClusterSnapshot completeSnapshot() {
        ClusterLister listing = listCluster(SchedulingKinds.ALL);
        ClusterSnapshot cluster = listing.completeSnapshot();
        listing.notes().forEach(terminal::warn);
        return cluster;
    }

    /** The flags that a suggested kubectl command needs to reach the same cluster. */
    public List<String> clusterFlags() {
        return Stream.concat(
                        Stream.ofNullable(kubeconfig).map(file -> "--kubeconfig=" + file),
                        Stream.ofNullable(context).map(name -> "--context=" + name))
                .toList();
    }
}
