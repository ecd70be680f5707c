package io.merapi.cli.reference;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Builds one Markdown page of docs/reference, and collects the names of the entries that have no description. */
final class GeneratedPage {
    private final String file;
    private final StringBuilder text = new StringBuilder();
    private final List<String> undescribed = new ArrayList<>();

    /** {@code file} is relative to docs/reference. {@code source} completes "This page is generated from". */
    GeneratedPage(String file, String title, String source) {
        this.file = file;
        text.append("# ").append(title).append('\n');
        paragraph("> This page is generated from " + source
                + ".\n> To change it, edit that source and run `./dev docs`.");
    }

    String file() {
        return file;
    }

    String text() {
        return text.toString();
    }

    List<String> undescribed() {
        return List.copyOf(undescribed);
    }

    void heading(int level, String title) {
        paragraph("#".repeat(level) + " " + title);
    }

    void paragraph(String markdown) {
        text.append('\n').append(markdown.strip()).append('\n');
    }

    void codeBlock(String language, String code) {
        paragraph("```" + language + "\n" + code.strip() + "\n```");
    }

    /** Writes nothing if there are no rows. */
    void table(List<String> headings, List<List<String>> rows) {
        if (!rows.isEmpty()) {
            paragraph(row(headings) + "|---".repeat(headings.size()) + "|\n"
                    + rows.stream().map(GeneratedPage::row).collect(joining()));
        }
    }

    /** Returns the plain-text description as Markdown. If it is blank, the entry is noted as undescribed. */
    String describe(String entry, String description) {
        if (description.isBlank()) {
            undescribed.add(entry);
        }
        return description.replaceAll("[*<]", "\\\\$0");
    }

    static String code(String text) {
        return "`" + text + "`";
    }

    /** A link to a heading of the same page, by the anchor that GitHub gives it. */
    static String linkToHeading(String label, String heading) {
        String anchor =
                heading.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9 -]", "").replace(' ', '-');
        return "[" + label + "](#" + anchor + ")";
    }

    /** Joins the parts that are not empty. */
    static String sentences(String... parts) {
        return Stream.of(parts).filter(part -> !part.isEmpty()).collect(joining(" "));
    }

    private static String row(List<String> cells) {
        return cells.stream().map(cell -> cell.replace("|", "\\|")).collect(joining(" | ", "| ", " |\n"));
    }
}
