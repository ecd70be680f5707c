package io.merapi.api.crd;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Compares our CRDs with Volcano's, in the crds folder under MERAPI_VOLCANO_DATA. */
@EnabledIfEnvironmentVariable(named = "MERAPI_VOLCANO_DATA", matches = ".+")
class VolcanoCompatibilityTest {
    private static final YAMLMapper YAML = new YAMLMapper();
    private static final String CRDS = "io.merapi.api.crd.Crds#VOLCANO_KINDS";

    @ParameterizedTest
    @FieldSource(CRDS)
    void namesScopeAndSubresourcesAreTheSame(Class<? extends HasMetadata> kind) throws IOException {
        JsonNode ours = ours(kind);
        JsonNode theirs = theirs(kind);
        for (String part : List.of(
                "/group",
                "/names",
                "/scope",
                "/versions/0/name",
                "/versions/0/served",
                "/versions/0/storage",
                "/versions/0/subresources/status",
                "/versions/0/subresources/scale",
                "/versions/1")) {
            assertThat(ours.at(part).toString())
                    .as(part)
                    .isEqualTo(theirs.at(part).toString());
        }
    }

    @ParameterizedTest
    @FieldSource(CRDS)
    void theirColumnsComeFirst(Class<? extends HasMetadata> kind) throws IOException {
        String columns = "/versions/0/additionalPrinterColumns";
        List<JsonNode> theirs = theirs(kind).at(columns).valueStream().toList();
        assertThat(ours(kind).at(columns).valueStream().limit(theirs.size())).containsExactlyElementsOf(theirs);
    }

    @ParameterizedTest
    @FieldSource(CRDS)
    void everyFieldHasTheSameTypeDefaultAndLimits(Class<? extends HasMetadata> kind) throws IOException {
        String schema = "/versions/0/schema/openAPIV3Schema";
        Map<String, String> ours = new TreeMap<>();
        Map<String, String> theirs = new TreeMap<>();
        flatten("", ours(kind).at(schema), ours);
        flatten("", theirs(kind).at(schema), theirs);
        // Kubernetes' own embedded types may be looser here, but nothing may be stricter or absent.
        theirs.keySet()
                .removeIf(
                        key -> key.matches(".*\\.(volumeClaim|labelSelector)\\..* required") && !ours.containsKey(key));
        assertThat(theirs).hasSizeGreaterThan(10);
        assertThat(ours).containsExactlyInAnyOrderEntriesOf(theirs);
    }

    private static void flatten(String path, JsonNode schema, Map<String, String> facts) {
        if (path.endsWith(".template")) {
            facts.put(path + " type", schema.path("type").asText());
            return;
        }
        schema.forEachEntry((keyword, value) -> {
            switch (keyword) {
                case "description", "x-kubernetes-list-type", "x-kubernetes-map-type" -> {}
                case "properties" -> value.forEachEntry((name, field) -> flatten(path + "." + name, field, facts));
                case "items", "additionalProperties" -> flatten(path + "[]", value, facts);
                case "minimum", "maximum" -> facts.put(path + " " + keyword, Long.toString(value.asLong()));
                case "enum", "required" ->
                    facts.put(
                            path + " " + keyword,
                            value.valueStream()
                                    .map(JsonNode::asText)
                                    .sorted()
                                    .toList()
                                    .toString());
                default -> facts.put(path + " " + keyword, value.toString());
            }
        });
    }

    private static JsonNode ours(Class<? extends HasMetadata> kind) throws IOException {
        return YAML.readTree(Crds.yaml(kind)).get("spec");
    }

    private static JsonNode theirs(Class<? extends HasMetadata> kind) throws IOException {
        String file = HasMetadata.getGroup(kind) + "_" + HasMetadata.getPlural(kind) + ".yaml";
        return YAML.readTree(Path.of(System.getenv("MERAPI_VOLCANO_DATA"), "crds", file)
                        .toFile())
                .get("spec");
    }
}
