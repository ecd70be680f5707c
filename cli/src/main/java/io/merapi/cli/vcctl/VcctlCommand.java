package io.merapi.cli.vcctl;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.WireValues;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.cli.apiserver.ResourceClient;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.kubeconfig.KubeconfigLoader;
import io.merapi.cli.manifests.ManifestDocument;
import io.merapi.cli.manifests.ManifestValidator;
import io.merapi.cli.options.FileArguments;
import io.merapi.cli.output.Terminal;
import io.merapi.inmemory.store.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** The root command of vcctl, with the flags and helpers that its subcommands share. */
@Command(
        name = "vcctl",
        description = "Manage jobs, queues, pods and flows with the commands and flags of Volcano's vcctl.",
        synopsisSubcommandLabel = "COMMAND")
public final class VcctlCommand {
    /** As in Kubernetes' own clients. */
    private static final int LEVEL_OF_REQUESTS = 6;

    /** The flag -n. As in Volcano's vcctl, it defaults to "default" and not to the context's namespace. */
    static final class NamespaceOption {
        @Option(
                names = {"-n", "--namespace"},
                paramLabel = "NAME",
                description = "The namespace. Defaults to the one named default, whatever the context says.")
        String namespace = "default";
    }

    /** The flags that name one object: --name and --namespace. */
    static final class NameOptions {
        @Mixin
        final NamespaceOption namespaceOption = new NamespaceOption();

        @Option(
                names = {"-N", "--name"},
                paramLabel = "NAME",
                description = "The name of the object.")
        String name = "";

        String name() {
            if (name.isEmpty()) {
                throw new CommandException("a name is needed; give it with --name");
            }
            return name;
        }

        StoredObject get(ResourceClient client, Class<? extends HasMetadata> kind) {
            return client.get(kind, namespaceOption.namespace, name());
        }
    }

    /** The flags that choose what a list covers: --namespace or --all-namespaces. */
    static final class ListScopeOptions {
        @Mixin
        final NamespaceOption namespaceOption = new NamespaceOption();

        @Option(names = "--all-namespaces", description = "List the objects of all namespaces.")
        boolean allNamespaces;

        String namespace() {
            return allNamespaces ? "" : namespaceOption.namespace;
        }
    }

    @Option(
            names = {"-s", "--master"},
            scope = ScopeType.INHERIT,
            paramLabel = "URL",
            description = "The URL of the API server. Defaults to the one in the kubeconfig.")
    @Nullable
    String master;

    @Option(
            names = {"-k", "--kubeconfig"},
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
            names = {"-v", "--v"},
            scope = ScopeType.INHERIT,
            paramLabel = "LEVEL",
            description = "The log level. From 6 on, each request to the API server is printed on the standard error.")
    int verbosity;

    @Option(
            names = {"--vmodule", "--log-flush-frequency"},
            scope = ScopeType.INHERIT,
            paramLabel = "VALUE",
            description = "Accepted, as in Volcano's vcctl, and without effect.")
    List<String> ignoredLogFlags = new ArrayList<>();

    @Spec
    @Nullable
    CommandSpec spec;

    final Terminal terminal;
    private @Nullable ResourceClient client;

    private VcctlCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    public static CommandLine of(Terminal terminal) {
        var vcctl = new VcctlCommand(terminal);
        return new CommandLine(vcctl)
                .addSubcommand(new VcjobCommands(vcctl))
                .addSubcommand(new QueueCommands(vcctl))
                .addSubcommand(new PodCommands(vcctl))
                .addSubcommand("jobflow", new JobFlowAndTemplateCommands(vcctl, JobFlow.class))
                .addSubcommand("jobtemplate", new JobFlowAndTemplateCommands(vcctl, JobTemplate.class));
    }

    @Command(name = "version", description = "Print the version.")
    void version() {
        terminal.line("API Version: v1alpha1");
        terminal.line("Version: " + requireNonNull(spec).version()[0]);
    }

    @Command(name = "completion", description = "Print a script that completes these commands in bash or zsh.")
    void completion(@Parameters(paramLabel = "SHELL", description = "The shell: bash or zsh.") String shell) {
        if (!Set.of("bash", "zsh").contains(shell)) {
            throw new CommandException("there is completion for bash and zsh, not for " + WireValues.quote(shell));
        }
        terminal.out().print(AutoComplete.bash("vcctl", requireNonNull(spec).commandLine()));
    }

    ResourceClient api() {
        if (client == null) {
            client = new ResourceClient(
                    new KubeconfigLoader(System.getenv(), kubeconfig, context, master, null).load(), terminal::warn);
            if (verbosity >= LEVEL_OF_REQUESTS) {
                client.logRequests(terminal::errorLine);
            }
        }
        return client;
    }

    void table(String headings, List<? extends List<?>> rows) {
        if (rows.isEmpty()) {
            terminal.line("No resources found");
        } else {
            terminal.table("", headings, rows);
        }
    }

    /**
     * Reads and validates the objects of a file, which must all be of the kind. {@code namespace} is for those that
     * name none.
     */
    List<StoredObject> read(String file, Class<? extends HasMetadata> kind, String namespace) {
        List<ManifestDocument> documents = new FileArguments(terminal).documents(List.of(file));
        if (documents.isEmpty()) {
            throw new CommandException("nothing to do");
        }
        return documents.stream()
                .map(document -> {
                    if (!document.is(kind)) {
                        throw document.errorAt(
                                "/kind",
                                "expected a " + HasMetadata.getKind(kind) + " of " + HasMetadata.getApiVersion(kind)
                                        + ", not " + document.quotedType());
                    }
                    ManifestValidator.validate(document, kind);
                    ObjectNode metadata = document.json().withObjectProperty("metadata");
                    metadata.put(
                            "namespace",
                            WireValues.textOr(metadata.path("namespace").textValue(), namespace));
                    return new StoredObject(kind, document.json());
                })
                .toList();
    }
}
