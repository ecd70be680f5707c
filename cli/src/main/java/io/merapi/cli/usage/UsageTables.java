package io.merapi.cli.usage;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.api.usage.RecordedUsage;
import io.merapi.cli.output.Terminal;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints a {@link UsageReport} as a table or as CSV. */
record UsageTables(Terminal terminal, UsageReport report, Set<Grouping> by) {
    private static final String OTHERS = "(others)";

    /** What a spreadsheet may run as a formula, or turn into a number, a date or a truth value. */
    private static final Pattern NOT_PLAIN_TEXT =
            Pattern.compile("(?is)[^\\p{L}\\p{N}].*|\\d[\\d.,:/e%+ -]*|true|false");

    private record Column(String heading, ToDoubleFunction<UsageReport.Row> value) {}

    void printTable(boolean wide) {
        List<Column> columns = columns(wide);
        List<List<String>> rows = new ArrayList<>();
        for (UsageReport.Row row : report.rows()) {
            rows.add(Stream.concat(
                            by.stream().map(grouping -> label(grouping, row)),
                            columns.stream()
                                    .map(column -> rounded(column.value().applyAsDouble(row))))
                    .toList());
        }
        List<String> total = new ArrayList<>();
        by.forEach(_ -> total.add(total.isEmpty() ? "TOTAL" : ""));
        columns.forEach(column -> total.add(
                rounded(report.rows().stream().mapToDouble(column.value()).sum())));
        rows.add(total);
        terminal.table(
                "",
                Stream.concat(by.stream().map(Grouping::name), columns.stream().map(Column::heading))
                        .map(heading -> heading.toUpperCase(Locale.ROOT).replace(' ', '-'))
                        .collect(Collectors.joining(" ")),
                rows);
    }

    /** It has no line of totals, so that a column can be summed. */
    void printCsv() {
        List<Column> columns = columns(true);
        terminal.line(Stream.concat(
                        by.stream().map(grouping -> grouping.name().toLowerCase(Locale.ROOT)),
                        columns.stream().map(column -> csvText(column.heading())))
                .collect(Collectors.joining(",")));
        for (UsageReport.Row row : report.rows()) {
            terminal.line(Stream.concat(
                            by.stream().map(grouping -> csvLabel(grouping, row)),
                            columns.stream()
                                    .map(column -> BigDecimal.valueOf(
                                                    column.value().applyAsDouble(row))
                                            .stripTrailingZeros()
                                            .toPlainString()))
                    .collect(Collectors.joining(",")));
        }
    }

    /** The first columns are the same in every cluster, so that a script can rely on their positions. */
    private List<Column> columns(boolean everyResource) {
        List<String> always = List.of(Keys.ANY_GPU, Quantities.CPU, Quantities.MEMORY);
        List<Column> columns = new ArrayList<>();
        always.forEach(resource -> columns.add(hours(resource)));
        if (!by.contains(Grouping.DAY)) {
            columns.add(decayed(Keys.ANY_GPU));
            if (everyResource || !report.totalHours().containsKey(Keys.ANY_GPU)) {
                columns.add(decayed(Quantities.CPU));
            }
        }
        report.totalHours().keySet().stream()
                .filter(resource -> !always.contains(resource))
                .filter(resource -> everyResource || resource.startsWith(Keys.GPU_OF_KIND))
                .forEach(resource -> columns.add(hours(resource)));
        return columns;
    }

    private static Column hours(String resource) {
        return new Column(heading(resource), row -> row.hours().getOrDefault(resource, 0.0));
    }

    private static Column decayed(String resource) {
        return new Column(
                "decayed-" + heading(resource),
                row -> requireNonNullElse(row.decayedHours(), Map.<String, Double>of())
                        .getOrDefault(resource, 0.0));
    }

    static String heading(String resource) {
        String name = switch (resource) {
            case Keys.ANY_GPU -> "gpu";
            case RecordedUsage.CPU_WITHOUT_GPUS -> "cpu-without-gpus";
            default -> resource.replace(Keys.GPU_OF_KIND, "gpu/");
        };
        return name + (Quantities.countsBytes(resource) ? "-gib-hours" : "-hours");
    }

    /** A short run must not look like none. */
    private static String rounded(double hours) {
        return hours == 0
                ? "0"
                : String.format(Locale.ROOT, hours < 0.1 ? "%.4f" : hours < 10 ? "%.2f" : "%.1f", hours);
    }

    static String label(Grouping grouping, UsageReport.Row row) {
        String label = requireNonNullElse(grouping.of(row), "");
        return label.isEmpty() ? OTHERS : label;
    }

    private static String csvLabel(Grouping grouping, UsageReport.Row row) {
        String label = label(grouping, row);
        return grouping == Grouping.DAY || label.equals(OTHERS) ? label : csvText(label);
    }

    /**
     * A spreadsheet takes a cell that starts with an apostrophe for text. Some split a line at semicolons or spaces too,
     * so any such cell is quoted.
     */
    private static String csvText(String text) {
        String cell = NOT_PLAIN_TEXT.matcher(text).matches() ? "'" + text : text;
        return cell.matches("[\\w@./:-]+") ? cell : '"' + cell.replace("\"", "\"\"") + '"';
    }
}
