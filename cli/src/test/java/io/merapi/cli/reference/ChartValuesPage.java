package io.merapi.cli.reference;

import static io.merapi.cli.reference.GeneratedPage.code;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.merapi.api.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Generates chart-values.md. The types and descriptions come from the schema, and the defaults from values.yaml. */
final class ChartValuesPage {
    private static final List<String> HEADINGS = List.of("Value", "Type", "Default", "Description");

    /** The sections that take every key of common. Those keys are listed only under common. */
    private static final Set<String> SERVICES = Set.of("admission", "controller", "scheduler");

    /** The values that are the spec of a kind, and link to its page. */
    private static final Map<String, String> SPECS = Map.of(
            "queues[].spec",
            "kinds/queue.md#spec",
            "queuePolicies[].spec",
            "kinds/queuepolicy.md#spec",
            "gpuKinds[].spec",
            "kinds/gpukind.md#spec");

    private final GeneratedPage page = new GeneratedPage(
            "chart-values.md", "Chart values", "`values.schema.json` and `values.yaml` in `charts/merapi`");

    /** The defaults of several lines, which do not fit in a table, by the value's path. */
    private final Map<String, String> longDefaults = new LinkedHashMap<>();

    private ChartValuesPage() {}

    static GeneratedPage generate(Path chart) throws IOException {
        Schema schema = Schema.of(
                Json.MAPPER.readTree(chart.resolve("values.schema.json").toFile()));
        JsonNode defaults =
                new YAMLMapper().readTree(chart.resolve("values.yaml").toFile());
        return new ChartValuesPage().build(schema, defaults);
    }

    private GeneratedPage build(Schema schema, JsonNode defaults) {
        page.paragraph("""
                These are all the values of the Helm chart. Set them with `--values FILE` or `--set`, as [Installing](../tasks/install.md)
                shows. Helm refuses an unknown key, or a value of the wrong type. In a path, `[]` stands for an item of a list.
                """);
        var general = new ArrayList<List<String>>();
        var sections = new LinkedHashMap<String, Schema>();
        schema.fields().forEach((name, value) -> {
            if (value.element().fields().isEmpty()) {
                general.addAll(rows(name, value, false, defaults.path(name)));
            } else {
                sections.put(name, value);
            }
        });
        page.heading(2, "General");
        page.table(HEADINGS, general);

        Set<String> commonKeys = schema.field("common").fields().keySet();
        sections.forEach((name, section) -> {
            page.heading(2, code(name));
            page.paragraph(page.describe(name, section.description()));
            Set<String> skipped = SERVICES.contains(name) ? commonKeys : Set.of();
            page.table(HEADINGS, nestedRows(name, section, defaults.path(name), skipped));
        });

        longDefaults.forEach((path, text) -> {
            page.heading(2, longDefaultHeading(path));
            page.codeBlock("yaml", text);
        });
        return page;
    }

    /** The row of one value, and then the rows of the values within it. */
    private List<List<String>> rows(String path, Schema value, boolean required, JsonNode fallback) {
        boolean isSpec = SPECS.containsKey(path);
        List<List<String>> nested = isSpec ? List.of() : nestedRows(path, value, fallback, Set.of());
        var rows = new ArrayList<List<String>>();
        rows.add(List.of(
                code(path),
                value.type(isSpec ? "[object](" + SPECS.get(path) + ")" : "object"),
                nested.isEmpty() || fallback.isEmpty() ? defaultCell(path, fallback) : "",
                GeneratedPage.sentences(
                        required && fallback.isMissingNode() ? "**Required.**" : "",
                        page.describe(path, value.description()),
                        value.allowedValues())));
        rows.addAll(nested);
        return rows;
    }

    private List<List<String>> nestedRows(String path, Schema value, JsonNode defaults, Set<String> skipped) {
        var rows = new ArrayList<List<String>>();
        Schema element = value.element();
        element.fields().forEach((name, field) -> {
            if (!skipped.contains(name)) {
                rows.addAll(rows(
                        path + value.pathSuffix() + "." + name, field, element.requires(name), defaults.path(name)));
            }
        });
        return rows;
    }

    private String defaultCell(String path, JsonNode fallback) {
        if (fallback.isMissingNode()) {
            return "";
        } else if (fallback.asText().contains("\n")) {
            longDefaults.put(path, fallback.asText());
            return GeneratedPage.linkToHeading("See below", longDefaultHeading(path));
        }
        // The spaces let a browser break a long default into lines.
        return code(fallback.toString().replace("\":", "\": ").replace(",\"", ", \""));
    }

    private static String longDefaultHeading(String path) {
        return "The default of " + code(path);
    }
}
