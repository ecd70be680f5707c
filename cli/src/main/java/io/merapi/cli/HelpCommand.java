package io.merapi.cli;

import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Prints the help of a command at any depth, as in vcctl help job run. Picocli's own goes only one level down. */
@Command(name = HelpCommand.NAME, description = "Print the help of a command.")
final class HelpCommand implements Runnable {
    static final String NAME = "help";

    @Parameters(paramLabel = "COMMAND", description = "The command, and its subcommand if it has any.")
    List<String> words = new ArrayList<>();

    private final CommandLine program;

    HelpCommand(CommandLine program) {
        this.program = program;
    }

    @Override
    public void run() {
        CommandLine command = program;
        for (String word : words) {
            CommandLine next = command.getSubcommands().get(word);
            if (next == null) {
                throw new CommandException(command.getCommandSpec().qualifiedName() + " has no command "
                        + WireValues.quote(word)
                        + Names.didYouMean(
                                word, List.copyOf(command.getSubcommands().keySet())));
            }
            command = next;
        }
        command.usage(program.getOut(), program.getColorScheme());
    }
}
