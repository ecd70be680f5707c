package io.merapi.e2e.differential;

import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.api.Json;
import io.merapi.e2e.harness.Cluster;
import java.util.List;
import java.util.Map;

/**
 * The three namespaces that all cases share, because namespaces are slow to create and delete. The pods to be scheduled
 * are in {@code home}; the others have the labels team=red and team=blue.
 */
record CaseNamespaces(String home, String red, String blue) {
    static CaseNamespaces create(Cluster cluster) {
        String home = cluster.namespace();
        var namespaces = new CaseNamespaces(home, home + "-red", home + "-blue");
        cluster.createNamespace(namespaces.red());
        cluster.createNamespace(namespaces.blue());
        Map.of(home, "red", namespaces.red(), "red", namespaces.blue(), "blue")
                .forEach((name, team) -> cluster.patch(
                        Namespace.class, name, Json.text(Map.of("metadata", Map.of("labels", Map.of("team", team))))));
        return namespaces;
    }

    List<String> all() {
        return List.of(home, red, blue);
    }
}
