package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.WireValues;
import io.merapi.cli.create.CreateVcjobCommand;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.options.GoDurationConverter;
import io.merapi.cli.output.Terminal;
import io.merapi.cli.vcctl.VcctlCommand;
import java.io.Console;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.graalvm.nativeimage.ProcessProperties;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * The entry point. One executable is kubectl merapi, kubectl create vcjob or vcctl, depending on the name it is called
 * by.
 */
public final class Main {

    private Main() {}

    public static void main(String[] arguments) {
        String path = System.getProperty("org.graalvm.nativeimage.imagecode") == null
                ? System.getProperty("merapi.program", "")
                : ProcessProperties.getArgumentVectorProgramName();
        boolean colour = Optional.ofNullable(System.console())
                        .filter(Console::isTerminal)
                        .isPresent()
                && WireValues.textOr(System.getenv("NO_COLOR"), "").isEmpty()
                && !"dumb".equals(System.getenv("TERM"));
        // Not System.out, which would hide a full disk or a closed pipe.
        var terminal = new Terminal(
                System.in,
                new PrintWriter(new FileOutputStream(FileDescriptor.out), false, UTF_8),
                new PrintWriter(System.err, true, UTF_8),
                colour);
        System.exit(run(path.substring(path.lastIndexOf('/') + 1), List.of(arguments), terminal));
    }

    /** Returns the exit code. */
    public static int run(String name, List<String> arguments, Terminal terminal) {
        var clusterOptions = new ClusterOptions(terminal);
        CommandLine program = program(name, clusterOptions);
        int code = 0;
        try {
            if (name.startsWith("kubectl_complete-")) {
                new KubectlCompletion(program, clusterOptions).print(arguments);
            } else {
                code = program.execute(arguments.toArray(String[]::new));
            }
        } catch (VirtualMachineError | LinkageError e) {
            code = fail(terminal, e);
        }
        return terminal.out().checkError() ? fail(terminal, new CommandException("cannot write the output")) : code;
    }

    /** The commands and flags that the executable has under this name. */
    public static CommandLine program(String name, ClusterOptions clusterOptions) {
        Terminal terminal = clusterOptions.terminal();
        CommandLine program = switch (name) {
            case "vcctl" -> VcctlCommand.of(terminal);
            case "kubectl-create-vcjob" -> new CommandLine(new CreateVcjobCommand(clusterOptions));
            default -> KubectlMerapiCommand.of(clusterOptions);
        };
        configure(program, terminal);
        return program;
    }

    private static void configure(CommandLine program, Terminal terminal) {
        if (!program.getSubcommands().isEmpty()) {
            program.addSubcommand(new HelpCommand(program));
        }
        addHelp(program);
        program.getCommandSpec()
                .version("Merapi "
                        + requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "(unreleased)"))
                .addOption(OptionSpec.builder("--version")
                        .versionHelp(true)
                        .description("Print the version.")
                        .build());
        program.setOut(terminal.out())
                .setErr(terminal.err())
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setOverwrittenOptionsAllowed(true)
                .setInterpolateVariables(false)
                .setAllowSubcommandsAsOptionParameters(true)
                .setUsageHelpWidth(110)
                .setUsageHelpLongOptionsMaxWidth(30)
                .setColorScheme(CommandLine.Help.defaultColorScheme(
                        terminal.colour() ? CommandLine.Help.Ansi.ON : CommandLine.Help.Ansi.OFF))
                .registerConverter(Duration.class, new GoDurationConverter())
                .setExecutionExceptionHandler((failure, _, _) -> fail(terminal, failure))
                .setParameterExceptionHandler((failure, _) -> {
                    CommandLine command = failure.getCommandLine();
                    terminal.errorLine("error: " + failure.getMessage());
                    if (!UnmatchedArgumentException.printSuggestions(failure, terminal.err())
                            && !command.getSubcommands().isEmpty()) {
                        command.usage(terminal.err());
                    } else {
                        terminal.errorLine("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
                    }
                    return 1;
                });
    }

    private static void addHelp(CommandLine command) {
        command.getCommandSpec()
                .addOption(OptionSpec.builder("-h", "--help")
                        .usageHelp(true)
                        .description("Print this help.")
                        .build());
        command.getSubcommands().values().forEach(Main::addHelp);
    }

    private static int fail(Terminal terminal, Throwable failure) {
        terminal.errorLine("error: "
                + (failure instanceof CommandException
                        ? failure.getMessage()
                        : "unexpected " + failure + "; MERAPI_DEBUG=1 shows where"));
        if (System.getenv("MERAPI_DEBUG") != null) {
            failure.printStackTrace(terminal.err());
        }
        return 1;
    }
}
