package io.merapi.cli.output;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import io.merapi.api.Json;
import io.merapi.cli.manifests.KubectlYaml;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The standard streams. Control characters are removed from lines, so that text from the cluster cannot send escape
 * sequences to the user's terminal.
 */
public record Terminal(InputStream in, PrintWriter out, PrintWriter err, boolean colour) {
    /** An ANSI text attribute, with its SGR code. */
    public enum TextStyle {
        BOLD(1),
        RED(31),
        GREEN(32),
        YELLOW(33);

        private final int code;

        TextStyle(int code) {
            this.code = code;
        }
    }

    private static final Pattern CONTROL_CHARACTERS = Pattern.compile("[\\p{Cc}\\u202A-\\u202E\\u2066-\\u2069]");

    private static String stripControlCharacters(String text) {
        return CONTROL_CHARACTERS.matcher(text).replaceAll(" ");
    }

    public void line(String text) {
        out.println(stripControlCharacters(text));
    }

    /** Prints a line whose {@code start} has the style, if colour is on. */
    public void line(TextStyle style, String start, String rest) {
        out.println((colour
                        ? "\033[" + style.code + "m" + stripControlCharacters(start) + "\033[0m"
                        : stripControlCharacters(start))
                + stripControlCharacters(rest));
    }

    public void errorLine(String text) {
        out.flush();
        text.lines().forEach(line -> err.println(stripControlCharacters(line)));
        err.flush();
    }

    public void warn(String text) {
        errorLine("Warning: " + text);
    }

    /** Prints aligned columns. {@code headings} are separated by spaces. */
    public void table(String indent, String headings, List<? extends List<?>> rows) {
        List<List<String>> cells = Stream.concat(
                        Stream.of(List.of(headings.split(" ", -1))),
                        rows.stream()
                                .map(row -> row.stream().map(String::valueOf).toList()))
                .toList();
        int[] widths = IntStream.range(0, cells.getFirst().size())
                .map(column -> cells.stream()
                                .mapToInt(row -> row.get(column).length())
                                .max()
                                .orElse(0)
                        + 3)
                .toArray();
        List<String> lines = cells.stream()
                .map(row -> indent
                        + IntStream.range(0, widths.length)
                                .mapToObj(column -> row.get(column)
                                        + " "
                                                .repeat(widths[column]
                                                        - row.get(column).length()))
                                .collect(Collectors.joining())
                                .stripTrailing())
                .toList();
        line(TextStyle.BOLD, lines.getFirst(), "");
        lines.stream().skip(1).forEach(this::line);
    }

    /** Prints an indented table under a title, or nothing if it has no rows. */
    public void section(String title, String headings, List<? extends List<?>> rows) {
        if (!rows.isEmpty()) {
            line("");
            line(TextStyle.BOLD, title, "");
            table("  ", headings, rows);
        }
    }

    public void json(Object value) {
        try {
            var lines = new DefaultIndenter("    ", "\n");
            out.println(Json.MAPPER
                    .writer(new DefaultPrettyPrinter(Separators.createDefaultInstance()
                                    .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
                                    .withArrayEmptySeparator("")
                                    .withObjectEmptySeparator(""))
                            .withObjectIndenter(lines)
                            .withArrayIndenter(lines))
                    .writeValueAsString(value));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void yaml(Object value) {
        out.print(KubectlYaml.write(Json.MAPPER.valueToTree(value)));
    }
}
