package io.merapi.e2e.chart;

import static io.merapi.e2e.chart.YamlDocuments.parse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.crd.Crds;
import io.merapi.api.scheduling.Queue;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.CommandResult;
import io.merapi.scheduler.config.SchedulerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the chart renders, and which values it rejects. No cluster is needed. */
class RenderingTest {
    /** Helm writes 1.0 as 1. */
    private static final Comparator<JsonNode> BY_VALUE = (a, b) -> a.isNumber() && b.isNumber()
            ? a.decimalValue().compareTo(b.decimalValue())
            : a.toString().compareTo(b.toString());

    private final ProjectPaths project = ProjectPaths.current();

    private static YamlDocuments render(String values, String... more) {
        return YamlDocuments.of(Helm.HELM4.template(values, more).orThrow().stdout());
    }

    @ParameterizedTest
    @EnumSource
    void lints(Helm helm) {
        CommandResult lint = helm.run(
                "lint",
                "--strict",
                Helm.CHART.toString(),
                "--values=" + Helm.CHART.resolve("values-homelab.yaml"),
                "--set=admission.certManager.enabled=true,userRoles.aggregate=true,monitoring.serviceMonitors.enabled=true",
                "--set=monitoring.alerts.enabled=true,monitoring.dashboard.enabled=true");

        assertThat(lint.ok()).as("%s", lint).isTrue();
    }

    @Test
    void bothMajorsRenderTheSameWithNoHooks() {
        YamlDocuments rendered = render("");

        assertThat(YamlDocuments.of(
                                Helm.HELM3.template("", "--no-hooks").orThrow().stdout())
                        .all())
                .containsExactlyInAnyOrderElementsOf(rendered.all());
    }

    @Test
    void theCrdsAreThoseOfOurTypes() throws IOException {
        try (Stream<Path> files = Files.list(Helm.CHART.resolve("files/crds"))) {
            assertThat(files.count()).isEqualTo(Crds.KINDS.size());
        }
        YamlDocuments rendered = render("");

        for (var kind : Crds.KINDS) {
            JsonNode crd = rendered.get("CustomResourceDefinition", HasMetadata.getFullResourceName(kind));
            assertThat(crd.get("spec").equals(BY_VALUE, parse(Crds.yaml(kind)).get("spec")))
                    .withFailMessage("The chart's CRD of %s is stale; run ./dev docs", kind.getSimpleName())
                    .isTrue();
            assertThat(crd.at("/metadata/annotations")).isEqualTo(parse("""
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    """));
        }
        assertThat(render("crds: {install: false}").ofKind("CustomResourceDefinition"))
                .isEmpty();
    }

    @Test
    void theRulesAreThoseOfTheSandbox() throws IOException {
        YamlDocuments rendered = render(deviceShare("deviceshare.NodeLockEnable: true"), "--namespace=merapi-system");

        for (String file : List.of("webhooks", "policies", "rbac/admission", "rbac/controller", "rbac/scheduler")) {
            for (JsonNode plain : YamlDocuments.of(Files.readString(Helm.CHART.resolve("files/" + file + ".yaml")))
                    .all()) {
                JsonNode object = rendered.get(
                        plain.path("kind").asText(), plain.at("/metadata/name").asText());
                object.withObject("/metadata").remove("labels");
                assertThat(object).isEqualTo(plain);
            }
        }
    }

    @Test
    void theConfigurationThatUsersMayReadIsTheSchedulersWithoutItsCredentials() {
        String plain = "actions: allocate, tiers: [{plugins: [{name: binpack, arguments: {binpack.weight: 1000000}}]}]";
        YamlDocuments rendered =
                render("scheduler: {config: '{" + plain + ", metrics: {elasticsearch.password: secret}}'}");

        assertThat(parse(rendered.get("ConfigMap", "merapi-scheduler-public")
                        .at("/data/volcano-scheduler.conf")
                        .asText()))
                .isEqualTo(parse("{" + plain + "}"));
    }

    private static String deviceShare(String argument) {
        return "scheduler: {config: '{actions: allocate, tiers: [{plugins: [{name: deviceshare, arguments: {%s}}]}]}'}"
                .formatted(argument);
    }

    @Test
    void theSchedulerMayReadButNotWriteNodesUnlessItLocksThem() {
        for (String values : List.of("", deviceShare("deviceshare.NodeLockEnable: false"))) {
            assertThat(render(values).get("ClusterRole", "merapi-scheduler").toString())
                    .contains("\"nodes\"")
                    .doesNotContain("nodes/status");
        }
    }

    @Test
    void theSchedulerMayReadTheVgpuConfigMapThatItsConfigurationNames() {
        YamlDocuments rendered = render(deviceShare("deviceshare.KnownGeometriesCMName: my-devices"));

        assertThat(rendered.get("ClusterRole", "merapi-scheduler").findValues("resourceNames"))
                .contains(parse("[volcano-vgpu-device-config, my-devices]"));
    }

    @Test
    void theSchemaKnowsEachFieldOfAQueue() throws IOException {
        JsonNode schema = parse(Files.readString(Helm.CHART.resolve("values.schema.json")));
        JsonNode spec = parse(Crds.yaml(Queue.class)).at("/spec/versions/0/schema/openAPIV3Schema/properties/spec");

        assertThat(schema.at("/definitions/queueSpec/properties")
                        .propertyStream()
                        .map(Map.Entry::getKey))
                .containsExactlyInAnyOrderElementsOf(spec.get("properties")
                        .propertyStream()
                        .map(Map.Entry::getKey)
                        .toList());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
    schedular: {}                                          | schedular
    scheduler: {replica: 3}                                | replica
    common: {replicas: -1}                                 | replicas
    image: {flavor: graal}                                 | flavor
    common: {logFormat: xml}                               | logFormat
    image: {tag: 1.0}                                      | tag
    leaseDuration: 15                                      | leaseDuration
    schedulerNames: []                                     | schedulerNames
    controller: {resources: {limits: {memory: 1GB}}}       | memory
    admission: {certManager: {issuerRef: {kind: Issuer}}}  | name
    queues: [{name: Training}]                             | queues
    queues: [{name: a, spec: {wieght: 2}}]                 | wieght
    queues: [{name: a, spec: {weight: 0}}]                 | weight
    queuePolicies: [{name: a, spec: {perUsr: {}}}]         | perUsr
    queuePolicies: [{name: a, spec: {runTime: {max: 3d}}}] | max
    queues: [{name: a}, {name: a}]                         | "a" is listed twice
    """)
    void badValuesAreRefusedByName(String values, String expectedText) {
        for (Helm helm : Helm.values()) {
            CommandResult refusal = helm.template(values);

            assertThat(refusal.ok()).isFalse();
            assertThat(refusal.stderr())
                    .contains(expectedText)
                    .containsAnyOf("specifications of the schema", "listed twice");
        }
    }

    @Test
    void theDefaultConfigurationIsTheBuiltInOne() {
        assertThat(schedulerConf(render(""))).isEqualTo(SchedulerConfig.BUILT_IN);
    }

    @Test
    void theHomelabValuesAreTheHomelabExample() throws IOException {
        YamlDocuments rendered = render(Files.readString(Helm.CHART.resolve("values-homelab.yaml")));

        assertThat(schedulerConf(rendered)).isEqualTo(Files.readString(project.example("homelab/scheduler.conf")));
        assertThat(queues(rendered)).containsExactlyElementsOf(entries("homelab/queues.yaml"));
        assertThat(declared(rendered, "gpu-kinds.yaml")).containsExactlyElementsOf(entries("homelab/gpu-kinds.yaml"));
    }

    @Test
    void queuePoliciesReachTheController() {
        String values =
                "queuePolicies: [{name: vision, spec: {namespaceSelector: {matchLabels: {team: vision}}, runTime: {max: 72h}}}]";

        assertThat(declared(render(values), "queue-policies.yaml"))
                .singleElement()
                .satisfies(policy ->
                        assertThat(policy.at("/spec/runTime/max").asText()).isEqualTo("72h"));
    }

    @Test
    void theSharingPluginOffersWhatTheHomelabsKindDescribes() throws IOException {
        JsonNode kind = YamlDocuments.of(Files.readString(project.example("homelab/gpu-kinds.yaml")))
                .get("GpuKind", "strix-halo")
                .get("spec");
        JsonNode pod = parse(Files.readString(project.example("homelab/setup/amd-shared-plugin.yaml")))
                .at("/spec/template/spec");
        Map<String, String> flags = pod.at("/containers/0/args")
                .valueStream()
                .map(argument -> argument.asText().split("=", 2))
                .collect(Collectors.toMap(flag -> flag[0], flag -> flag[1]));
        JsonNode device = parse(flags.get("--device"));

        assertThat(pod.get("nodeSelector")).isEqualTo(kind.get("nodeSelector"));
        assertThat(flags.get("--domain") + "/" + device.get("name").asText())
                .isEqualTo(kind.get("resourceName").asText());
        assertThat(device.findValues("count")).containsExactly(kind.get("sharedBy"));
        assertThat(device.findValuesAsText("path")).containsExactly("/dev/dri", "/dev/kfd");
    }

    @Test
    void configurationStaysTextAndRestartsNothing() {
        YamlDocuments changed = render("""
    scheduler: {config: "  {{ .Release.Name }}\\n---\\nkind: Secret"}
    controller: {config: "{{ fail 1 }}: merapi-system"}
    queues: [{name: "no", annotations: {note: "{{ 1 }}\\n#"}, spec: {capability: {memory: 68719476736}}}]
    """);

        assertThat(schedulerConf(changed)).isEqualTo("  {{ .Release.Name }}\n---\nkind: Secret");
        assertThat(changed.get("ConfigMap", "merapi-controller-configmap")
                        .at("/data/volcano-controller.conf")
                        .asText())
                .isEqualTo("{{ fail 1 }}: merapi-system");
        assertThat(queues(changed)).isEqualTo(parse("""
    [{name: "no", annotations: {note: "{{ 1 }}\\n#"}, spec: {capability: {memory: 68719476736}}}]
    """));
        assertThat(changed.ofKind("Deployment")).isEqualTo(render("").ofKind("Deployment"));
    }

    @Test
    void aServicesOwnSettingsReplaceTheCommonOnes() {
        YamlDocuments rendered = render("""
    image: {repository: example.com/batch, flavor: jvm}
    common: {nodeSelector: {pool: system}, podLabels: {app.kubernetes.io/name: other, team: a}}
    scheduler: {replicas: 0, nodeSelector: {}, disruptionBudget: false}
    """);

        JsonNode controller = rendered.get("Deployment", "merapi-controller").get("spec");
        assertThat(controller.get("replicas").asInt()).isEqualTo(2);
        assertThat(controller.at("/template/spec/nodeSelector")).isEqualTo(parse("pool: system"));
        assertThat(controller.at("/template/spec/containers/0/image").asText())
                .matches("example.com/batch/merapi-controller:[\\d.]+-jvm");
        assertThat(controller.at("/template/metadata/labels/team").asText()).isEqualTo("a");
        assertThat(controller
                        .at("/template/metadata/labels")
                        .path("app.kubernetes.io/name")
                        .asText())
                .isEqualTo("merapi");
        JsonNode scheduler = rendered.get("Deployment", "merapi-scheduler").get("spec");
        assertThat(scheduler.get("replicas").asInt()).isZero();
        assertThat(scheduler.at("/template/spec").has("nodeSelector")).isFalse();
        assertThat(rendered.ofKind("PodDisruptionBudget"))
                .extracting(budget -> budget.at("/metadata/name").asText())
                .containsExactlyInAnyOrder("merapi-admission", "merapi-controller");
    }

    @Test
    void theLogLevelAndFormatAreSetForEachService() {
        YamlDocuments rendered = render("{common: {logFormat: json}, scheduler: {logFormat: text, logLevel: DEBUG}}");

        assertThat(logSettings(render(""), "admission")).containsExactly("QUARKUS_LOG_LEVEL=INFO");
        assertThat(logSettings(rendered, "scheduler")).containsExactly("QUARKUS_LOG_LEVEL=DEBUG");
        for (String service : List.of("admission", "controller")) {
            assertThat(logSettings(rendered, service))
                    .containsExactly("QUARKUS_LOG_LEVEL=INFO", "QUARKUS_LOG_CONSOLE_JSON_ENABLED=true");
        }
    }

    private static Stream<String> logSettings(YamlDocuments rendered, String service) {
        return rendered.get("Deployment", "merapi-" + service)
                .at("/spec/template/spec/containers/0/env")
                .valueStream()
                .map(variable -> variable.path("name").asText() + "="
                        + variable.path("value").asText())
                .filter(setting -> setting.startsWith("QUARKUS_LOG_"));
    }

    @Test
    void certManagersCertificateReachesThePodsAndTheWebhooks() {
        YamlDocuments rendered = render("admission: {certManager: {enabled: true}}", "--namespace=batch");

        JsonNode certificate = rendered.get("Certificate", "merapi-admission").get("spec");
        JsonNode pod = rendered.get("Deployment", "merapi-admission").at("/spec/template/spec");
        assertThat(certificate.get("dnsNames")).isEqualTo(parse("[merapi-admission.batch.svc]"));
        assertThat(pod.findValues("secretName")).containsExactly(certificate.get("secretName"));
        assertThat(pod.findValuesAsText("name")).contains("MERAPI_TLS_CERT_FILE", "MERAPI_TLS_KEY_FILE");
        assertThat(rendered.get("Issuer", certificate.at("/issuerRef/name").asText())
                        .at("/spec/ca/secretName"))
                .isEqualTo(rendered.get("Certificate", "merapi-admission-ca").at("/spec/secretName"));
        for (String kind : List.of("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")) {
            assertThat(rendered.get(kind, "merapi-admission").at("/metadata/annotations"))
                    .isEqualTo(parse("cert-manager.io/inject-ca-from: batch/merapi-admission"));
        }
        assertThat(rendered.ofKind("Secret")).isEmpty();
        assertThat(render("admission: {certManager: {enabled: true, issuerRef: {name: ours}}}")
                        .ofKind("Issuer"))
                .isEmpty();
    }

    @Test
    void theWebhookForGpuPodsMatchesEachSchedulerName() {
        assertThat(render("schedulerNames: [merapi, kube-batch]")
                        .get("MutatingWebhookConfiguration", "zz-merapi-gpu-pods")
                        .at("/webhooks/0/matchConditions/0/expression")
                        .asText())
                .endsWith(" in [\"merapi\",\"kube-batch\"]");
    }

    private static String schedulerConf(YamlDocuments rendered) {
        return rendered.get("ConfigMap", "merapi-scheduler-configmap")
                .at("/data/volcano-scheduler.conf")
                .asText();
    }

    private static JsonNode queues(YamlDocuments rendered) {
        return declared(rendered, "queues.yaml");
    }

    private static JsonNode declared(YamlDocuments rendered, String file) {
        return parse(rendered.get("ConfigMap", "merapi-controller-configmap")
                .path("data")
                .path(file)
                .asText());
    }

    private List<JsonNode> entries(String example) throws IOException {
        return YamlDocuments.of(Files.readString(project.example(example))).all().stream()
                .map(object -> object.withObject("/metadata").<JsonNode>set("spec", object.get("spec")))
                .toList();
    }
}
