package io.merapi.cli.vcctl;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Wire;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.cli.console.Access;
import io.merapi.cli.console.Terminal;
import io.merapi.cli.console.UserFiles;
import io.merapi.cli.files.Document;
import io.merapi.cli.files.Schema;
import io.merapi.cli.kube.Api;
import io.merapi.cli.state.Failure;
import io.merapi.cli.state.Item;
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

@Command(
        name = "vcctl",
        description = "Volcano's commands for jobs, queues, pods and flows.",
        synopsisSubcommandLabel = "COMMAND")
public final class Vcctl {
    /** The flag for a namespace, whose default is not the context's. */
    static final class Place {
        @Option(
                names = {"-n", "--namespace"},
                paramLabel = "NAME",
                description = "The namespace. default unless given.")
        String namespace = "default";
    }

    static final class Named {
        @Mixin
        final Place place = new Place();

        @Option(
                names = {"-N", "--name"},
                paramLabel = "NAME",
                description = "The name.")
        String name = "";

        String name() {
            if (name.isEmpty()) {
                throw new Failure("a name is needed; give it with --name");
            }
            return name;
        }

        Item get(Api api, Class<? extends HasMetadata> kind) {
            return api.get(kind, place.namespace, name());
        }
    }

    static final class Scope {
        @Mixin
        final Place place = new Place();

        @Option(names = "--all-namespaces", description = "Of every namespace.")
        boolean all;

        String namespace() {
            return all ? "" : place.namespace;
        }
    }

    @Option(
            names = {"-s", "--master"},
            scope = ScopeType.INHERIT,
            paramLabel = "URL",
            description = "The API server, in place of the kubeconfig's.")
    @Nullable
    String master;

    @Option(
            names = {"-k", "--kubeconfig"},
            scope = ScopeType.INHERIT,
            paramLabel = "FILE",
            description = "The kubeconfig, in place of KUBECONFIG or ~/.kube/config.")
    @Nullable
    String kubeconfig;

    @Option(
            names = "--context",
            scope = ScopeType.INHERIT,
            paramLabel = "NAME",
            description = "The kubeconfig's context, in place of the current one.")
    @Nullable
    String context;

    @Spec
    @Nullable
    CommandSpec spec;

    final Terminal terminal;
    private @Nullable Api api;

    private Vcctl(Terminal terminal) {
        this.terminal = terminal;
    }

    public static CommandLine of(Terminal terminal) {
        var vcctl = new Vcctl(terminal);
        return new CommandLine(vcctl)
                .addSubcommand(new JobCommands(vcctl))
                .addSubcommand(new QueueCommands(vcctl))
                .addSubcommand(new PodCommands(vcctl))
                .addSubcommand("jobflow", new FlowCommands(vcctl, JobFlow.class))
                .addSubcommand("jobtemplate", new FlowCommands(vcctl, JobTemplate.class));
    }

    @Command(name = "version", description = "Print the version.")
    void version() {
        terminal.line("API Version: v1alpha1");
        terminal.line("Version: " + requireNonNull(spec).version()[0]);
    }

    @Command(name = "completion", description = "Print a script that completes these commands in bash or zsh.")
    void completion(@Parameters(paramLabel = "SHELL", description = "bash or zsh.") String shell) {
        if (!Set.of("bash", "zsh").contains(shell)) {
            throw new Failure("there is completion for bash and zsh, not for " + Wire.quote(shell));
        }
        terminal.out().print(AutoComplete.bash("vcctl", requireNonNull(spec).commandLine()));
    }

    Api api() {
        if (api == null) {
            api = new Api(Access.config(kubeconfig, context, master), terminal::warn);
        }
        return api;
    }

    void table(String headings, List<? extends List<?>> rows) {
        if (rows.isEmpty()) {
            terminal.line("No resources found");
        } else {
            terminal.table("", headings, rows);
        }
    }

    /** The objects of a file, which must all be of the kind. Those that name no namespace get this one. */
    List<Item> read(String file, Class<? extends HasMetadata> kind, String namespace) {
        List<Document> documents = new UserFiles(terminal).documents(List.of(file));
        if (documents.isEmpty()) {
            throw new Failure("nothing to do");
        }
        return documents.stream()
                .map(document -> {
                    if (!document.is(kind)) {
                        throw document.fault(
                                "/kind",
                                "expected a " + HasMetadata.getKind(kind) + " of " + HasMetadata.getApiVersion(kind)
                                        + ", not " + document.title());
                    }
                    Schema.check(document, kind);
                    ObjectNode metadata = document.json().withObjectProperty("metadata");
                    metadata.put(
                            "namespace", Wire.text(metadata.path("namespace").textValue(), namespace));
                    return new Item(kind, document.json());
                })
                .toList();
    }
}
