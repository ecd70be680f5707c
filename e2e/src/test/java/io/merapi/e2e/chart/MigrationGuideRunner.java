package io.merapi.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.docs.MarkdownPage;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Runs the shell commands of the migration guide exactly as written, in a folder with the files that they refer to. */
record MigrationGuideRunner(HelmTestCluster cluster, Helm helm, Path folder) {
    private static final String PAGE = "docs/tasks/migrate-from-volcano.md";

    /**
     * Writes a stand-in for Volcano's chart. Like the real one, it has its CRDs among its templates, without the "keep"
     * resource policy.
     */
    static Path volcanoChart(Path folder) throws IOException {
        Path chart = folder.resolve("volcano");
        Path templates = Files.createDirectories(chart.resolve("templates"));
        Files.writeString(chart.resolve("Chart.yaml"), "{apiVersion: v2, name: volcano, version: 1.15.1}");
        for (Path crd : volcanoCrds()) {
            Files.copy(crd, templates.resolve(crd.getFileName()));
        }
        Files.writeString(templates.resolve("rest.yaml"), """
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: volcano-scheduler}
    spec:
      selector: {matchLabels: {app: volcano-scheduler}}
      template:
        metadata: {labels: {app: volcano-scheduler}}
        spec: {containers: [{name: scheduler, image: scheduler}]}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: vcjob-editor-role}
    ---
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: volcano-admission-service-jobs-validate}
    """);
        return chart;
    }

    static List<Path> volcanoCrds() throws IOException {
        try (Stream<Path> files = Files.list(Path.of(System.getenv("MERAPI_VOLCANO_DATA"), "crds"))) {
            return files.toList();
        }
    }

    void runSection(String heading) throws IOException {
        String script = MarkdownPage.at(PAGE).commandsUnder(heading);
        assertThat(script).contains("helm install");

        Path bin = Files.createTempDirectory(folder, "bin");
        Files.createSymbolicLink(bin.resolve("helm"), helm.program());
        if (!Files.exists(folder.resolve("charts"))) {
            Files.createSymbolicLink(folder.resolve("charts"), Helm.CHART.getParent());
            Files.writeString(folder.resolve("merapi-values.yaml"), "");
        }
        var shell = Helm.isolated(
                new ProcessBuilder("bash", "-euxo", "pipefail", "-c", script),
                cluster.sandbox().dir().kubeconfig());
        shell.environment().merge("PATH", bin.toString(), (rest, first) -> first + ":" + rest);
        shell.environment().put("VOLCANO_CHART", folder.resolve("volcano").toString());
        CommandResult.run(shell.directory(folder.toFile()), "").orThrow();
    }
}
