package io.merapi.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.crd.Crds;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Installs, upgrades, rolls back and uninstalls the chart with real helm and a real API server. No kubelet runs its
 * pods, so the webhook is down throughout.
 */
@Tag("e2e")
@ExtendWith(HelmTestCluster.Resolver.class)
class ReleaseTest {
    private static final String WEBHOOKS = "mutatingwebhookconfigurations,validatingwebhookconfigurations";
    private static final String MERAPI_SELECTOR = "--selector=app.kubernetes.io/name=merapi";
    private static final String BUNDLE = "YnVuZGxl";
    private static final String GROUP = """
    apiVersion: scheduling.volcano.sh/v1beta1
    kind: PodGroup
    metadata: {name: kept}
    spec: {minMember: 1}
    """;
    private static final int RELEASE_LIMIT = 1024 * 1024;

    @ParameterizedTest
    @CsvSource({"HELM3, HELM3, merapi-system", "HELM4, HELM4, 123", "HELM3, HELM4, batch"})
    void installsUpgradesAndUninstalls(
            Helm first, Helm later, String namespace, HelmTestCluster cluster, @TempDir Path folder)
            throws IOException {
        String in = "--namespace=" + namespace;
        cluster.kubectl("create", "namespace", namespace + "-users");
        cluster.helm(
                first,
                "install",
                "any-name",
                Helm.CHART.toString(),
                in,
                "--create-namespace",
                "--values=" + Helm.CHART.resolve("values-homelab.yaml"));
        assertThat(cluster.crds()).hasSameSizeAs(Crds.KINDS);
        assertThat(cluster.get(WEBHOOKS).findValuesAsText("namespace")).containsOnly(namespace);
        assertThat(cluster.get("secret", "sh.helm.release.v1.any-name.v1", in)
                        .at("/data/release")
                        .binaryValue()
                        .length)
                .isLessThan(RELEASE_LIMIT / 2);
        cluster.kubectl(
                "auth",
                "can-i",
                "create",
                "pods",
                "--subresource=binding",
                "--as=system:serviceaccount:" + namespace + ":merapi-scheduler");
        startAnOrdinaryPod(cluster, namespace + "-users", "while-admission-is-down");
        // Admission does not review its own namespace.
        cluster.eventually(() -> cluster.kubectlWithInput(GROUP, "create", in, "--filename=-"));
        writeCertificates(cluster, in);

        cluster.helm(later, "upgrade", "any-name", nextVersion(folder).toString(), in, "--set=admission.replicas=3");

        assertThat(cluster.get("crd", "queues.scheduling.volcano.sh").findValuesAsText("name"))
                .contains("SHARE")
                .doesNotContain("WEIGHT");
        assertThat(cluster.get(WEBHOOKS).findValuesAsText("timeoutSeconds")).containsOnly("9");
        assertThat(cluster.get("deployment", "merapi-admission", in)
                        .at("/spec/replicas")
                        .asInt())
                .isEqualTo(3);
        assertCertificatesAreKept(cluster, in);

        cluster.helm(later, "rollback", "any-name", in);

        assertThat(cluster.get("crd", "queues.scheduling.volcano.sh").findValuesAsText("name"))
                .contains("WEIGHT");
        assertCertificatesAreKept(cluster, in);

        cluster.helm(later, "uninstall", "any-name", in);

        assertThat(cluster.get(WEBHOOKS).get("items")).isEmpty();
        assertThat(cluster.get(
                                "clusterroles,clusterrolebindings,priorityclasses,deployments,services,secrets,configmaps",
                                in,
                                MERAPI_SELECTOR)
                        .get("items"))
                .isEmpty();
        assertThat(cluster.crds()).hasSameSizeAs(Crds.KINDS).noneMatch(HasMetadata::isMarkedForDeletion);
        assertThat(cluster.get("podgroup", "kept", in).at("/spec/minMember").asInt())
                .isOne();
        startAnOrdinaryPod(cluster, namespace + "-users", "after-uninstall");

        cluster.helm(later, "install", "any-name", Helm.CHART.toString(), in);
        cluster.helm(later, "upgrade", "any-name", Helm.CHART.toString(), in, "--set=crds.install=false");

        assertThat(cluster.crds()).hasSameSizeAs(Crds.KINDS).noneMatch(HasMetadata::isMarkedForDeletion);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theRenderedChartAppliesInARestrictedNamespace(
            boolean serverSide, HelmTestCluster cluster, @TempDir Path folder) throws IOException {
        String namespace = "restricted-" + serverSide;
        String in = "--namespace=" + namespace;
        cluster.kubectl("create", "namespace", namespace);
        cluster.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted");
        String[] apply = {"apply", "--server-side=" + serverSide, "--warnings-as-errors", "--filename=-"};

        cluster.kubectlWithInput(Helm.HELM4.template("", in).orThrow().stdout(), apply);

        cluster.eventually(() -> assertThat(
                        cluster.client().pods().inNamespace(namespace).list().getItems())
                .hasSize(6)
                .allSatisfy(pod -> {
                    assertThat(pod.getSpec().getSchedulerName()).isEqualTo("default-scheduler");
                    assertThat(pod.getSpec().getPriority()).isEqualTo(1_000_000_000);
                }));
        writeCertificates(cluster, in);

        cluster.kubectlWithInput(
                Helm.HELM4
                        .run("template", "merapi", nextVersion(folder).toString(), in)
                        .orThrow()
                        .stdout(),
                apply);

        assertThat(cluster.get(WEBHOOKS).findValuesAsText("timeoutSeconds")).containsOnly("9");
        assertCertificatesAreKept(cluster, in);
    }

    /** A copy of the chart with another CRD, other webhooks, and another version in every object's labels. */
    private static Path nextVersion(Path folder) throws IOException {
        Path chart = folder.resolve("merapi");
        CommandResult.run(new ProcessBuilder("cp", "-r", Helm.CHART.toString(), chart.toString()), "")
                .orThrow();
        replace(chart.resolve("Chart.yaml"), "appVersion: .*", "appVersion: 99.0.0");
        replace(chart.resolve("files/crds/queues.scheduling.volcano.sh-v1.yml"), "WEIGHT", "SHARE");
        replace(chart.resolve("files/webhooks.yaml"), "timeoutSeconds: .*", "timeoutSeconds: 9");
        return chart;
    }

    private static void replace(Path file, String pattern, String text) throws IOException {
        Files.writeString(file, Files.readString(file).replaceAll(pattern, text));
    }

    /** Writes the Secret and the caBundles as the admission service would, with a separate field manager. */
    private static void writeCertificates(HelmTestCluster cluster, String in) {
        cluster.kubectl(
                "patch",
                "secret",
                "merapi-admission-tls",
                in,
                "--field-manager=admission",
                "--patch={\"data\": {\"ca.crt\": \"" + BUNDLE + "\"}}");
        for (JsonNode configuration : cluster.get(WEBHOOKS).get("items")) {
            List<?> webhooks = configuration
                    .get("webhooks")
                    .valueStream()
                    .map(hook -> Map.of("name", hook.get("name"), "clientConfig", Map.of("caBundle", BUNDLE)))
                    .toList();
            cluster.kubectl(
                    "patch",
                    configuration.get("kind").asText(),
                    configuration.at("/metadata/name").asText(),
                    "--field-manager=admission",
                    "--patch=" + Json.text(Map.of("webhooks", webhooks)));
        }
    }

    private static void assertCertificatesAreKept(HelmTestCluster cluster, String in) {
        assertThat(cluster.get("secret", "merapi-admission-tls", in)
                        .at("/data/ca.crt")
                        .asText())
                .isEqualTo(BUNDLE);
        assertThat(cluster.get(WEBHOOKS).findValues("clientConfig"))
                .extracting(target -> target.path("caBundle").asText())
                .containsOnly(BUNDLE);
    }

    private static void startAnOrdinaryPod(HelmTestCluster cluster, String namespace, String name) {
        cluster.eventually(() -> cluster.kubectl("run", name, "--image=busybox", "--namespace=" + namespace));
    }
}
