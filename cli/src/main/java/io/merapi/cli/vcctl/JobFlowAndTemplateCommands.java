package io.merapi.cli.vcctl;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.flow.JobFlow;
import io.merapi.cli.output.OutputFormat;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** vcctl jobflow and vcctl jobtemplate, which have the same subcommands. */
@Command(description = "Create, show and delete objects of this kind.")
final class JobFlowAndTemplateCommands {
    /** The values of describe's --format. */
    enum DescribeFormat {
        YAML,
        JSON
    }

    private final VcctlCommand vcctl;
    private final Class<? extends HasMetadata> kind;

    JobFlowAndTemplateCommands(VcctlCommand vcctl, Class<? extends HasMetadata> kind) {
        this.vcctl = vcctl;
        this.kind = kind;
    }

    @Command(name = "create", description = "Create the objects in a file.")
    void create(
            @Option(
                            names = {"-f", "--file"},
                            required = true,
                            paramLabel = "FILE",
                            description = "A YAML or JSON file with the objects.")
                    String file) {
        vcctl.read(file, kind, "default")
                .forEach(object -> printResult(
                        "Created",
                        vcctl.api()
                                .create(kind, object.namespace(), object.json(), false)
                                .key()));
    }

    @Command(name = "list", description = "List the objects.")
    void list(@Mixin VcctlCommand.ListScopeOptions scope) {
        printTable(vcctl.api().list(kind, scope.namespace(), ""));
    }

    @Command(name = "get", description = "Show one object as a table row. Without --name, show all in the namespace.")
    void get(@Mixin VcctlCommand.NameOptions nameOptions) {
        printTable(namedOrAll(nameOptions));
    }

    @Command(name = "describe", description = "Print one object in full. Without --name, print all in the namespace.")
    void describe(
            @Mixin VcctlCommand.NameOptions nameOptions,
            @Option(
                            names = {"-o", "--format"},
                            defaultValue = "YAML",
                            description = "The output format: yaml or json. Defaults to yaml.")
                    DescribeFormat describeFormat) {
        String separator = "";
        for (StoredObject object : namedOrAll(nameOptions)) {
            if (describeFormat == DescribeFormat.JSON) {
                vcctl.terminal.json(OutputFormat.withoutManagedFields(object));
            } else {
                vcctl.terminal.out().print(separator);
                vcctl.terminal.yaml(OutputFormat.withoutManagedFields(object));
                separator = "---\n";
            }
        }
    }

    @Command(name = "delete", description = "Delete one object by its name, or the objects in a file.")
    void delete(
            @Mixin VcctlCommand.NameOptions nameOptions,
            @Option(
                            names = {"-f", "--file"},
                            paramLabel = "FILE",
                            description = "A YAML or JSON file with the objects.")
                    @Nullable
                    String file) {
        for (StoredObject object : file == null
                ? List.of(nameOptions.get(vcctl.api(), kind))
                : vcctl.read(file, kind, nameOptions.namespaceOption.namespace)) {
            vcctl.api().delete(kind, object.namespace(), object.name());
            printResult("Deleted", object.key());
        }
    }

    private List<StoredObject> namedOrAll(VcctlCommand.NameOptions nameOptions) {
        return nameOptions.name.isEmpty()
                ? vcctl.api().list(kind, nameOptions.namespaceOption.namespace, "")
                : List.of(nameOptions.get(vcctl.api(), kind));
    }

    private void printResult(String verb, String key) {
        vcctl.terminal.line(verb + " " + HasMetadata.getKind(kind) + ": " + key);
    }

    private void printTable(List<StoredObject> objects) {
        boolean flows = kind == JobFlow.class;
        vcctl.table(
                "Name Namespace" + (flows ? " Phase Age" : ""),
                objects.stream()
                        .map(object -> List.of(
                                        object.name(),
                                        object.namespace(),
                                        object.text("/status/state/phase"),
                                        OutputFormat.age(
                                                object.text("/metadata/creationTimestamp"),
                                                vcctl.api().now()))
                                .subList(0, flows ? 4 : 2))
                        .toList());
    }
}
