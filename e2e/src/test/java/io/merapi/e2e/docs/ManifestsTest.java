package io.merapi.e2e.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.fabric8.kubernetes.client.http.HttpResponse;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.StandInCrds;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.Await;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/**
 * Submits every manifest of the manual and of the examples to the homelab, as a server-side dry run. The API server
 * and the admission service must accept each, or refuse it if it is {@linkplain Manifest marked as a mistake}.
 */
@EndToEnd
class ManifestsTest {
    /** The kinds that other objects refer to. Those that a page defines are really created, in this order. */
    private static final List<String> PREREQUISITE_KINDS =
            List.of("Namespace", "ServiceAccount", "PriorityClass", "RuntimeClass", "GpuKind", "Queue", "JobTemplate");

    /**
     * The kinds of these groups get {@link StandInCrds}, so nothing but their metadata is checked here. With
     * MERAPI_CLIENTS set, the integration tests check the examples for Argo, KubeRay and Kubeflow against the real
     * CRDs.
     */
    private static final Set<String> OTHER_PROJECTS_GROUPS = Set.of(
            "argoproj.io",
            "flink.apache.org",
            "kubeflow.org",
            "ray.io",
            "scheduling.incubator.k8s.io",
            "scheduling.x-k8s.io",
            "sinks.knative.dev",
            "sparkoperator.k8s.io",
            "trainer.kubeflow.org");

    /** Spark reads this template, and adds the metadata. */
    private static final Path SPARK_TEMPLATE = ProjectPaths.current().example("clients/spark/podgroup.yaml");

    /**
     * How long the admission service may take to see a prerequisite. Short, because each real fault waits this long.
     */
    private static final Duration WATCH_DELAY = Duration.ofSeconds(10);

    private final Cluster cluster;
    private final ManifestClient api;

    ManifestsTest(Cluster cluster) {
        this.cluster = cluster;
        this.api = new ManifestClient(cluster.client());
        InitialObjects.homelab(ProjectPaths.current()).install(cluster.sandbox());
    }

    @TestFactory
    Stream<DynamicTest> eachPageOfTheManual() {
        return Checkout.filesUnder(Checkout.ROOT)
                .filter(MarkdownPage::isMarkdown)
                .map(page ->
                        dynamicTest(Checkout.ROOT.relativize(page).toString(), () -> check(Manifest.inPage(page))));
    }

    /** The examples are checked together, because one file may use the queue of another. */
    @Test
    void theExamples() {
        List<Manifest> manifests = Checkout.filesUnder(Checkout.ROOT.resolve("examples"))
                .filter(file -> file.toString().matches(".*\\.ya?ml"))
                .flatMap(file -> {
                    List<Manifest> inFile = Manifest.inFile(file);
                    assertThat(inFile).as("the manifests in %s", file).isNotEmpty();
                    return inFile.stream().map(each -> file.equals(SPARK_TEMPLATE) ? each.named("spark") : each);
                })
                .toList();

        assertThat(manifests).anyMatch(Manifest::meantToBeRefused);
        check(manifests);
    }

    @Test
    void aMisspeltFieldIsNoticedAlsoInAnObjectThatExists(@TempDir Path folder) throws IOException {
        Path page = Files.writeString(folder.resolve("page.md"), """
                ```yaml
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: new}, spec: {wieght: 2}}
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}, spec: {wieght: 2}}
                ```
                """);

        assertThat(Manifest.inPage(page)).hasSize(2).map(api::dryRun).allSatisfy(reply -> {
            assertThat(reply.isSuccessful()).isFalse();
            assertThat(reply.body()).contains("wieght");
        });
    }

    private void check(List<Manifest> manifests) {
        assertNamespacesAreDefined(manifests);
        manifests.stream()
                .filter(manifest ->
                        OTHER_PROJECTS_GROUPS.contains(manifest.apiVersion().split("/", -1)[0]))
                .forEach(manifest -> StandInCrds.ensure(cluster, manifest.apiVersion(), manifest.kind()));
        Deque<Manifest> toDelete = new ArrayDeque<>();
        try {
            prerequisitesAmong(manifests).forEach(prerequisite -> create(prerequisite, toDelete));
            assertAll(manifests.stream().map(manifest -> () -> dryRun(manifest)));
        } finally {
            toDelete.forEach(manifest -> awaitAccepted(manifest, () -> api.delete(manifest)));
        }
    }

    /** The API server would not notice, if an earlier page had defined the namespace. */
    private static void assertNamespacesAreDefined(List<Manifest> manifests) {
        var defined = new HashSet<>(Set.of("default", "kube-system", "merapi-system"));
        manifests.stream()
                .filter(manifest -> manifest.kind().equals("Namespace"))
                .forEach(namespace -> defined.add(namespace.name()));
        assertThat(manifests)
                .filteredOn(manifest -> !defined.contains(manifest.namespace()))
                .as("manifests in a namespace that their page does not define")
                .isEmpty();
    }

    private static List<Manifest> prerequisitesAmong(List<Manifest> manifests) {
        return manifests.stream()
                .filter(manifest -> PREREQUISITE_KINDS.contains(manifest.kind()) && !manifest.meantToBeRefused())
                .sorted(Comparator.comparingInt(manifest -> PREREQUISITE_KINDS.indexOf(manifest.kind())))
                .toList();
    }

    /** An object that exists, such as a queue of the homelab, is left as it is for the pages that follow. */
    private void create(Manifest prerequisite, Deque<Manifest> toDelete) {
        if (prerequisite.kind().equals("Namespace")) {
            // Deleting a namespace takes seconds, so it stays, and the next page that defines it replaces its labels.
            awaitAccepted(prerequisite, () -> api.apply(prerequisite));
        } else if (!api.get(prerequisite).isSuccessful()) {
            awaitAccepted(prerequisite, () -> api.apply(prerequisite));
            toDelete.push(prerequisite);
        }
    }

    private void dryRun(Manifest manifest) {
        if (manifest.meantToBeRefused()) {
            Await.atMost(WATCH_DELAY)
                    .untilAsserted(() -> assertThat(api.dryRun(manifest).code())
                            .as("the status for %s, which is meant to be refused", manifest)
                            .isIn(400, 403, 422));
        } else {
            awaitAccepted(manifest, () -> api.dryRun(manifest));
        }
    }

    private static void awaitAccepted(Manifest manifest, Supplier<HttpResponse<String>> request) {
        Await.atMost(WATCH_DELAY).untilAsserted(() -> {
            HttpResponse<String> reply = request.get();
            assertThat(reply.isSuccessful())
                    .withFailMessage("%s: %s", manifest, reply.body())
                    .isTrue();
        });
    }
}
