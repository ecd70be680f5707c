package io.merapi.cli.reference;

import static io.merapi.cli.reference.GeneratedPage.code;
import static java.util.stream.Collectors.joining;

import io.merapi.cli.Main;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.Terminal;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ScopeType;

/** Generates cli.md from picocli's model of the three programs. */
final class CommandLinePage {
    private static final List<String> PROGRAMS = List.of("kubectl-merapi", "kubectl-create-vcjob", "vcctl");

    private final GeneratedPage page = new GeneratedPage(
            "cli.md", "Commands and flags", "the picocli annotations in `cli`, which also give `--help`");

    private CommandLinePage() {}

    static GeneratedPage generate() {
        var nowhere = new PrintWriter(Writer.nullWriter());
        var options = new ClusterOptions(new Terminal(InputStream.nullInputStream(), nowhere, nowhere, false));
        return new CommandLinePage()
                .build(PROGRAMS.stream()
                        .map(name -> Main.program(name, options))
                        .toList());
    }

    private GeneratedPage build(List<CommandLine> programs) {
        page.paragraph("""
                These are all the commands and flags of the command line. For examples, see [The command line](../tasks/command-line.md) and
                [Why and simulate](../tasks/why-and-simulate.md). Every command also takes `-h` or `--help`.
                """);
        page.paragraph(programs.stream().map(program -> "- " + link(program)).collect(joining("\n")));
        programs.forEach(program -> addCommand(program, 2));
        return page;
    }

    private void addCommand(CommandLine command, int level) {
        CommandSpec spec = command.getCommandSpec();
        page.heading(level, spec.qualifiedName());
        page.paragraph(description(command));
        page.codeBlock(
                "text",
                spec.usageMessage().customSynopsis().length > 0
                        ? command.getHelp().customSynopsis()
                        : command.getHelp().abbreviatedSynopsis());
        boolean hasSubcommands = !spec.subcommands().isEmpty();
        Stream<OptionSpec> flags = spec.options().stream()
                .filter(flag -> !flag.inherited() && !flag.usageHelp() && !flag.hidden())
                // Reflection gives fields in no promised order.
                .sorted(Comparator.comparing(OptionSpec::longestName));
        page.table(
                List.of("Argument or flag", "Description"),
                Stream.<ArgSpec>concat(spec.positionalParameters().stream(), flags)
                        .map(argument -> List.of(
                                usage(argument),
                                GeneratedPage.sentences(
                                        argument.isOption() && argument.required() ? "**Required.**" : "",
                                        page.describe(
                                                spec.qualifiedName() + " " + usage(argument),
                                                String.join(" ", argument.description())),
                                        hasSubcommands && argument.scopeType() == ScopeType.INHERIT
                                                ? "Every subcommand takes this flag."
                                                : "")))
                        .toList());
        List<CommandLine> subcommands = spec.subcommands().values().stream()
                .sorted(Comparator.comparing(CommandLine::getCommandName))
                .toList();
        page.table(
                List.of("Command", "Description"),
                subcommands.stream()
                        .map(subcommand -> List.of(link(subcommand), description(subcommand)))
                        .toList());
        subcommands.forEach(subcommand -> addCommand(subcommand, level + 1));
    }

    private String description(CommandLine command) {
        CommandSpec spec = command.getCommandSpec();
        return page.describe(
                spec.qualifiedName(), String.join(" ", spec.usageMessage().description()));
    }

    private static String usage(ArgSpec argument) {
        return code(
                argument instanceof OptionSpec flag
                        ? String.join(", ", flag.names()) + (flag.arity().max() == 0 ? "" : " " + flag.paramLabel())
                        : argument.paramLabel());
    }

    private static String link(CommandLine command) {
        String name = command.getCommandSpec().qualifiedName();
        return GeneratedPage.linkToHeading(code(name), name);
    }
}
