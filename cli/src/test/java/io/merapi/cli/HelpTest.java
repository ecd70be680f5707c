package io.merapi.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.Terminal;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.Writer;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** The help of every command of the three programs, and the flags that Volcano's vcctl has on every command. */
class HelpTest {
    static Stream<String> commands() {
        var nowhere = new PrintWriter(Writer.nullWriter());
        var options = new ClusterOptions(new Terminal(InputStream.nullInputStream(), nowhere, nowhere, false));
        return Stream.of("kubectl-merapi", "kubectl-create-vcjob", "vcctl")
                .flatMap(program -> withSubcommands(program, Main.program(program, options)));
    }

    private static Stream<String> withSubcommands(String words, CommandLine command) {
        return Stream.concat(
                Stream.of(words),
                command.getSubcommands().entrySet().stream()
                        .flatMap(sub -> withSubcommands(words + " " + sub.getKey(), sub.getValue())));
    }

    private static CliRun run(String line) {
        List<String> words = List.of(line.split(" ", -1));
        return CliRun.of(words.getFirst(), new byte[0], words.stream().skip(1).toArray(String[]::new));
    }

    @ParameterizedTest
    @MethodSource("commands")
    void noHelpHasAPlaceholder(String command) {
        CliRun help = run(command + " --help");

        assertThat(help.code()).isZero();
        assertThat(help.out()).startsWith("Usage:").doesNotContain("${", "picocli", "%n", "@|", "<arg");
        if (command.contains(" ")) {
            assertThat(run(command.replaceFirst(" ", " help "))).isEqualTo(help);
        }
    }

    @Test
    void helpForAnUnknownCommandNamesTheNearest() {
        assertThat(run("vcctl help job lisst").err()).contains("vcctl job has no command \"lisst\"", "\"list\"");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-v 4 version",
                "version -v=4",
                "version -v4",
                "--v=4 version",
                "version --vmodule=a=1 --log-flush-frequency 5s"
            })
    void vcctlTakesTheLogFlags(String arguments) {
        assertThat(run("vcctl " + arguments)).isEqualTo(run("vcctl version"));
    }
}
