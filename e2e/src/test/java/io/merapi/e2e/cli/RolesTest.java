package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.e2e.chart.UserRoles;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Users who have only the chart's roles: what they are shown, and that they cannot pass for each other. */
@EndToEnd
class RolesTest {
    private static final String TASKS = """
            tasks: [{name: w, replicas: 1, template: {metadata: {annotations: {merapi.io/user: forged, merapi.io/bound-user: forged}},
              spec: {restartPolicy: Never, containers: [{name: c, image: c}]}}}]""";
    private static final String GROUP = "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup,"
            + " metadata: {name: %s, annotations: {merapi.io/user: forged}}, spec: {minMember: 1}}";

    private final Cluster cluster;
    private final Workloads workloads;
    private final UserShell shell;

    RolesTest(Cluster cluster, @TempDir Path folder) throws IOException {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
        this.shell = UserShell.of(cluster, folder);
    }

    @BeforeEach
    void bindTheEditorRole() {
        cluster.apply(UserRoles.manifests(""));
        shell.run("kubectl create rolebinding editors --clusterrole=vcjob-editor-role --user=user-a --user=user-b");
        awaitRight("user-a", "create", "vcjob");
    }

    @AfterEach
    void unbindTheClusterViewer() {
        shell.run("kubectl delete clusterrolebinding merapi-cluster-viewer --ignore-not-found");
    }

    private void awaitRight(String user, String... request) {
        cluster.eventually(() -> shell.run("kubectl auth can-i --as=" + user + " " + String.join(" ", request)));
    }

    private CommandResult as(String user, Object manifest, String... command) {
        return cluster.kubectlWithInput(
                manifest.toString(),
                Stream.concat(Stream.of(command), Stream.of("--as=" + user, "-f", "-"))
                        .toArray(String[]::new));
    }

    private String userOf(String object) {
        return shell.json("kubectl get " + object)
                .at("/metadata/annotations")
                .path(Keys.USER)
                .asText();
    }

    @Test
    void anOrdinaryUserGetsTheQueuesAndThePlaceInLineButNoPodsOfOthers() throws IOException {
        String other = cluster.namespace() + "-other";
        cluster.createNamespace(other);
        cluster.add(node("a").cpu(4));
        workloads.submit(queue("team", "weight: 1"), Workloads.HIGH_PRIORITY_CLASS);
        cluster.kubectlWithInput(vcjob("first", 3).queue("team").toString(), "create", "-n", other, "-f", "-")
                .orThrow();
        awaitReason(other, "first", "Running");
        cluster.kubectlWithInput(
                        vcjob("ahead", 4).queue("team").priorityClass("high").toString(),
                        "create",
                        "-n",
                        other,
                        "-f",
                        "-")
                .orThrow();
        awaitReason(other, "ahead", "NotEnoughResources");
        as("user-a", vcjob("mine", 2).queue("team"), "create").orThrow();
        workloads.awaitReason("mine", "NotEnoughResources");

        assertThat(shell.tryRun("kubectl merapi queues --as=user-a").stderr())
                .startsWith("error: you may not list queues.scheduling.volcano.sh")
                .contains("merapi-cluster-viewer");
        assertThat(shell.tryRun("kubectl merapi jobs --as=nobody").stderr())
                .contains("cannot list", "vcjob-viewer-role");

        cluster.apply(UserRoles.manifests("viewers"));
        awaitRight("user-a", "list", "nodes", "--as-group=viewers");

        // Each try starts the command line twice, so first wait for the status that it prints.
        cluster.eventually(
                () -> assertThat(cluster.kubectl("get", "queue", "team", "-o=jsonpath={.status.allocated.cpu}")
                                .stdout())
                        .isEqualTo("3"));
        cluster.eventually(() -> assertThat(shell.tryRun("kubectl merapi queues --as=user-a --as-group=viewers")
                        .orThrow())
                .satisfies(result -> assertThat(result.stderr()).isEmpty())
                .extracting(CommandResult::stdout)
                .isEqualTo(shell.run("kubectl merapi queues")));
        JsonNode why = shell.json("kubectl merapi why mine --as=user-a --as-group=viewers --search-for=1m");
        assertThat(why.path("ahead").toString()).isEqualTo("[\"vcjob/ahead in " + other + "\"]");
        assertThat(why.path("place").asInt()).isEqualTo(2);
        assertThat(why.path("suggestions").findValuesAsText("change"))
                .contains("fits with minAvailable 1, if its pods can work without the rest")
                .noneMatch(change -> change.startsWith("fits without") || change.contains("more node"));
        assertThat(shell.run("kubectl merapi jobs --mine --as=user-a --as-group=viewers"))
                .containsPattern("mine +team .* user-a ");
        shell.run("kubectl merapi usage --by user --as=user-a --as-group=viewers");
        assertThat(shell.run("kubectl merapi jobs --user=user-b --as=user-a --as-group=viewers"))
                .isEmpty();
        JsonNode page = dashboardData("--as=user-a --as-group=viewers");
        assertThat(page.at("/state/shares").asBoolean()).isTrue();
        assertThat(page.at("/state/capacity").findValuesAsText("text")).contains("3/4");
        assertThat(page.at("/nodes/groups").findValuesAsText("text")).contains("hidden/4");
        assertThat(page.at("/usage/series/days")).hasSize(8);
        assertThat(page.at("/state/notes").toString()).contains("estimated from PodGroups");
        assertThat(shell.run("kubectl merapi jobs -A --as=user-a --as-group=viewers"))
                .contains("vcjob/first", "vcjob/mine");
        assertThat(shell.tryRun("kubectl get pods --as=user-a --as-group=viewers -n " + other)
                        .stderr())
                .contains("Forbidden");
    }

    private JsonNode dashboardData(String flags) throws IOException {
        try (UserShell.BackgroundCommand dashboard = shell.start("kubectl merapi dashboard " + flags)) {
            String address = DashboardTest.address(cluster, dashboard);
            ObjectNode byRoute = Json.object();
            for (String route : List.of("state", "nodes", "usage")) {
                byRoute.set(
                        route, Json.MAPPER.readTree(URI.create(address + route).toURL()));
            }
            return byRoute;
        }
    }

    private void awaitReason(String namespace, String job, String text) {
        cluster.eventually(
                () -> assertThat(cluster.kubectl("get", "vcjob", job, "-n", namespace, "-o=jsonpath={.status.state}")
                                .stdout())
                        .contains(text));
    }

    @Test
    void theUserOfAJobCannotBeForgedChangedOrRemoved() {
        cluster.add(node("a"));
        String job = "{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: j%s}, spec: {" + TASKS + "}}";
        String forged = job.formatted(", annotations: {merapi.io/user: forged}");

        assertThat(as("user-a", forged, "apply").orThrow().stderr()).contains("the given value is ignored");
        workloads.awaitBound("j", 1);
        assertThat(workloads.groupOf("j").getMetadata().getAnnotations()).containsEntry(Keys.USER, "user-a");
        assertThat(cluster.pod("j-w-0").getMetadata().getAnnotations()).containsEntry(Keys.BOUND_USER, "user-a");

        for (String manifest : List.of(job.formatted(""), forged)) {
            for (String command : List.of("apply", "replace", "apply --server-side --force-conflicts")) {
                // A replace conflicts if the controller writes the status at that moment.
                cluster.eventually(
                        () -> as("user-b", manifest, command.split(" ")).orThrow());
                assertThat(userOf("vcjob/j")).as(command).isEqualTo("user-a");
            }
        }
        shell.run("kubectl annotate --as=user-b vcjob/j merapi.io/user-");
        assertThat(userOf("vcjob/j")).isEqualTo("user-a");
        assertThat(as("user-b", GROUP.formatted("g"), "create").stderr()).contains("Forbidden");
    }

    @Test
    void aFlowPassesOnItsUserUnlessAnotherHasWrittenItsTemplateSince() {
        String template = "{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: %s}, spec: {"
                + TASKS + "}}";
        as("user-b", template.formatted("early"), "create").orThrow();
        as("user-b", template.formatted("late"), "create").orThrow();
        as("user-a", """
                {apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: f, annotations: {merapi.io/edited-by: forged}},
                  spec: {flows: [{name: early}, {name: late, dependsOn: {targets: [early]}}]}}""", "create").orThrow();
        cluster.add(node("a"));
        workloads.awaitBound("f-early", 1);
        String submitted = shell.json("kubectl get jobflow/f")
                .at("/metadata/creationTimestamp")
                .asText();

        // Times are in whole seconds.
        cluster.eventually(() -> assertThat(shell.json("kubectl patch --as=user-b jobtemplate/late --type=merge"
                                + " -p '{\"spec\": {\"ttlSecondsAfterFinished\": '$((RANDOM + 600))'}}'")
                        .at("/metadata/annotations")
                        .path(Keys.EDITED_AT)
                        .asText())
                .isGreaterThan(submitted));
        workloads.finish("f-early");

        workloads.awaitBound("f-late", 1);
        assertThat(List.of(userOf("vcjob/f-early"), userOf("vcjob/f-late"))).containsExactly("user-a", "user-b");
    }

    @Test
    void theEditorOfACronJobIsRecordedButNotWhoeverSuspendsIt() {
        as(
                        "user-a",
                        "{apiVersion: batch.volcano.sh/v1alpha1, kind: CronJob, metadata: {name: c},"
                                + " spec: {schedule: '@yearly', jobTemplate: {spec: {" + TASKS + "}}}}",
                        "create")
                .orThrow();
        String patch = "kubectl patch --as=user-b cronjobs.batch.volcano.sh/c --type=merge -p ";

        assertThat(shell.json(patch + "'{\"spec\": {\"suspend\": true}}'")
                        .at("/metadata/annotations")
                        .toString())
                .isEqualTo("{\"merapi.io/user\":\"user-a\"}");
        assertThat(shell.json(patch + "'{\"spec\": {\"schedule\": \"@monthly\"}}'")
                        .at("/metadata/annotations")
                        .toString())
                .contains("\"merapi.io/user\":\"user-a\"", "\"merapi.io/edited-by\":\"user-b\"");
    }

    @Test
    void widerRightsDoNotForgeAUserEither() {
        String operator = "system:serviceaccount:operators:spark";
        shell.run("kubectl create role more --verb=create,patch,get --resource=pods," + Cluster.POD_GROUPS
                + "; kubectl create rolebinding more --role=more --user=user-a --user=" + operator);
        awaitRight("user-a", "create", "pods");

        as("user-a", GROUP.formatted("own"), "create").orThrow();
        as(operator, GROUP.formatted("operated"), "create").orThrow();
        shell.run("kubectl annotate --as=user-a " + Cluster.POD_GROUPS + "/operated merapi.io/user=forged");

        assertThat(userOf(Cluster.POD_GROUPS + "/own")).isEqualTo("user-a");
        assertThat(userOf(Cluster.POD_GROUPS + "/operated")).isEmpty();
        String pod = """
                {apiVersion: v1, kind: Pod, metadata: {generateName: p, annotations: {%s: forged}},
                  spec: {nodeName: '%s', containers: [{name: c, image: c}]}}""";
        for (String key : List.of(Keys.BOUND_USER, Keys.BOUND_QUEUE, Keys.RUN_TIME)) {
            assertThat(as("user-a", pod.formatted(key, "a"), "create").stderr())
                    .containsPattern("only (a scheduler|Merapi) may .*" + key);
            // A Binding will overwrite the annotation, so a copy of a bound pod's manifest may keep it.
            String unbound = as("user-a", pod.formatted(key, ""), "create", "-o=name")
                    .orThrow()
                    .stdout()
                    .strip();
            shell.run("kubectl annotate --as=user-a " + unbound + " " + key + "-");
        }
        // The other webhooks skip this namespace.
        assertThat(cluster.kubectlWithInput(
                                GROUP.formatted("g"),
                                "create",
                                "-n",
                                "kube-system",
                                "--dry-run=server",
                                "-o=json",
                                "-f",
                                "-")
                        .orThrow()
                        .stdout())
                .doesNotContain(Keys.USER);
    }
}
