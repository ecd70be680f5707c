package io.merapi.cli.reference;

import static io.merapi.cli.reference.GeneratedPage.code;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.batch.Job;
import io.merapi.api.crd.Crds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Generates kinds.md and a page for each kind, from the CRDs in the chart. */
final class KindPages {
    private static final String SOURCE =
            "the CRDs in `charts/merapi/files/crds`, whose own source is the types in `api-crds`";

    /** The fields that every Kubernetes object has. */
    private static final Set<String> STANDARD_FIELDS = Set.of("apiVersion", "kind", "metadata");

    /** The fields that hold one of Kubernetes' own types, with the type's name. They are not expanded. */
    private static final Map<String, String> KUBERNETES_TYPES = Map.of(
            "active", "ObjectReference",
            "labelMatch", "LabelSelector",
            "labelSelector", "LabelSelector",
            "namespaceSelector", "LabelSelector",
            "target", "OwnerReference",
            "template", "PodTemplateSpec",
            "tolerations", "Toleration",
            "volumeClaim", "PersistentVolumeClaimSpec");

    private final GeneratedPage page;
    private final Schema jobSpec;

    /** The heading under which each set of fields is listed, so that a type that is used twice is listed once. */
    private final Map<JsonNode, String> headings = new LinkedHashMap<>();

    private KindPages(GeneratedPage page, Schema jobSpec) {
        this.page = page;
        this.jobSpec = jobSpec;
    }

    static List<GeneratedPage> generate(Path chart) throws IOException {
        var index = new GeneratedPage("kinds.md", "Kinds", SOURCE);
        var pages = new ArrayList<>(List.of(index));
        var rows = new ArrayList<List<String>>();
        Schema jobSpec = rootSchema(readCrd(chart, Job.class)).field("spec");
        for (Class<? extends HasMetadata> kind : Crds.KINDS) {
            JsonNode crd = readCrd(chart, kind);
            String name = HasMetadata.getKind(kind);
            String apiVersion = code(HasMetadata.getApiVersion(kind));
            String scope = crd.at("/spec/scope").asText();
            String shortNames = crd.at("/spec/names/shortNames")
                    .valueStream()
                    .map(shortName -> code(shortName.asText()))
                    .collect(joining(", "));
            var page = new GeneratedPage("kinds/" + HasMetadata.getSingular(kind) + ".md", name, SOURCE);
            String description = page.describe(name, rootSchema(crd).description());
            page.paragraph(description);
            page.paragraph(
                    "Its `apiVersion` is " + apiVersion + ". [Kinds](../kinds.md) explains how to read the tables.");
            new KindPages(page, jobSpec).addObject("", rootSchema(crd));
            pages.add(page);
            rows.add(List.of("[" + name + "](" + page.file() + ")", apiVersion, scope, shortNames, description));
        }
        index.paragraph("Merapi adds these kinds to a cluster. Each has a page that lists all of its fields.");
        index.table(List.of("Kind", "apiVersion", "Scope", "Short names", "Description"), rows);
        index.heading(2, "How to read the tables");
        index.paragraph("""
                - Each table lists the fields of one object, and its heading is the object's path. In a path, `[]` stands for an item of a
                  list, and `[KEY]` for a value of a map. Every kind also has `apiVersion`, `kind` and `metadata`.
                - The column Default shows what the API server fills in. Defaults that Merapi applies are in the description.
                - A *quantity* is a Kubernetes amount, such as `500m` or `8Gi`. A *timestamp* is in RFC 3339, such as `2026-01-01T12:00:00Z`.
                - Kubernetes' own types, such as PodTemplateSpec, are named and not expanded.
                - [Admission](admission.md) applies more rules than these tables show.

                A cluster prints the same descriptions, as in `kubectl explain vcjob.spec.tasks`.
                """);
        return pages;
    }

    /** Adds the table of one object's fields, and then the tables of the objects within it. */
    private void addObject(String path, Schema object) {
        var rows = new ArrayList<List<String>>();
        var nested = new LinkedHashMap<String, Schema>();
        object.fields().forEach((name, field) -> {
            if (path.isEmpty() && STANDARD_FIELDS.contains(name)) {
                return;
            }
            String fieldPath = (path.isEmpty() ? "" : path + ".") + name + field.pathSuffix();
            Schema element = field.element();
            String objectType;
            if (KUBERNETES_TYPES.containsKey(name)) {
                objectType = KUBERNETES_TYPES.get(name);
            } else if (element.fields().containsKey("matchLabels")) {
                // A nodeSelector is a label selector in one kind and a map in another, so its name does not tell.
                objectType = "LabelSelector";
            } else if (element.fields().isEmpty()) {
                objectType = "object";
            } else if (!element.root().equals(jobSpec.root())
                    && fieldsOf(element).equals(fieldsOf(jobSpec))) {
                objectType = "[the spec of a Job](job.md#spec)";
            } else {
                String heading = headings.computeIfAbsent(fieldsOf(element), _ -> fieldPath);
                if (heading.equals(fieldPath)) {
                    nested.put(fieldPath, element);
                }
                objectType = GeneratedPage.linkToHeading("object", heading);
            }
            JsonNode fallback = field.node().path("default");
            rows.add(List.of(
                    code(name),
                    field.type(objectType),
                    fallback.isMissingNode() ? "" : code(fallback.asText()),
                    GeneratedPage.sentences(
                            object.requires(name) ? "**Required.**" : "",
                            page.describe(fieldPath, field.description()),
                            field.allowedValues())));
        });
        if (!path.isEmpty()) {
            page.heading(path.contains(".") ? 3 : 2, code(path));
        }
        page.table(List.of("Field", "Type", "Default", "Description"), rows);
        nested.forEach(this::addObject);
    }

    private static JsonNode fieldsOf(Schema object) {
        return object.node().path("properties");
    }

    private static JsonNode readCrd(Path chart, Class<? extends HasMetadata> kind) throws IOException {
        Path file = chart.resolve("files/crds/" + HasMetadata.getFullResourceName(kind) + "-v1.yml");
        return new YAMLMapper().readTree(file.toFile());
    }

    private static Schema rootSchema(JsonNode crd) {
        return Schema.of(crd.at("/spec/versions/0/schema/openAPIV3Schema"));
    }
}
