package io.merapi.cli.apiserver;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.cli.manifests.ManifestDocument;
import io.merapi.cli.manifests.ManifestReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class ShippedRolesTest {
    @Test
    void aRoleIsNamedForEachRightOfTheChartsRoles() throws IOException {
        String roles = Files.readString(Path.of("../charts/merapi/templates/user-roles.yaml"))
                .replaceAll("(?s)\\{\\{- with .*", "")
                .replaceAll(".*\\{\\{.*", "");
        List<ManifestDocument> documents = ManifestReader.read("roles", roles);

        assertThat(documents).hasSize(3);
        for (ManifestDocument document : documents) {
            String role = document.json().at("/metadata/name").asText();
            document.json()
                    .get("rules")
                    .valueStream()
                    .filter(rule -> !rule.has("resourceNames"))
                    .forEach(rule -> assertNamed(role, rule));
        }
    }

    private static void assertNamed(String role, JsonNode rule) {
        String group = rule.at("/apiGroups/0").asText();
        for (JsonNode resource : rule.get("resources")) {
            String name = resource.asText() + (group.isEmpty() ? "" : "." + group);
            for (JsonNode verb : rule.get("verbs")) {
                assertThat(ShippedRoles.granting(verb.asText(), name, role.equals(ShippedRoles.CLUSTER_VIEWER)))
                        .as("%s %s", verb, name)
                        .get()
                        .isIn(role, role.equals(ShippedRoles.EDITOR) ? ShippedRoles.VIEWER : role);
            }
        }
    }

    @Test
    void aRefusalThatNoRoleWouldCureIsLeftAsItIs() {
        String refusal = "pods is forbidden: User \"user-a\" cannot list resource \"pods\" in API group \"\" ";

        assertThat(ShippedRoles.withAdvice(refusal + "at the cluster scope")).endsWith("scope");
        assertThat(ShippedRoles.withAdvice(refusal + "in the namespace \"ns\"")).contains(ShippedRoles.EDITOR);
    }
}
