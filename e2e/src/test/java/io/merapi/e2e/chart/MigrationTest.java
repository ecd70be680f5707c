package io.merapi.e2e.chart;

import static io.merapi.e2e.chart.VolcanoObjectWriter.PodOutcome.ABSENT;
import static io.merapi.e2e.chart.VolcanoObjectWriter.PodOutcome.FAILED;
import static io.merapi.e2e.chart.VolcanoObjectWriter.PodOutcome.PENDING;
import static io.merapi.e2e.chart.VolcanoObjectWriter.PodOutcome.RUNNING;
import static io.merapi.e2e.chart.VolcanoObjectWriter.PodOutcome.SUCCEEDED;
import static io.merapi.e2e.harness.NodeFixture.node;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apiextensions.v1.CustomResourceDefinition;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.api.crd.Crds;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.sandbox.kubelet.FakeKubelet;
import io.merapi.sandbox.kubelet.PodBehavior;
import io.merapi.sandbox.kubelet.SimulatedNodes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The steps of docs/tasks/migrate-from-volcano.md, with real helm and Volcano's own CRDs from MERAPI_VOLCANO_DATA. */
@Tag("e2e")
@ExtendWith(HelmTestCluster.Resolver.class)
@EnabledIfEnvironmentVariable(named = "MERAPI_VOLCANO_DATA", matches = ".+")
class MigrationTest {
    private static final String TO_MERAPI = "To Merapi";
    private static final String TO_VOLCANO = "Back to Volcano";
    private static final String WORKLOAD_KINDS =
            "vcjob,podgroups,queues,pods,services,networkpolicies,configmaps,secrets";

    private final HelmTestCluster cluster;
    private final Path folder;
    private final String namespace = "work-" + UUID.randomUUID();
    private final VolcanoObjectWriter volcano;

    MigrationTest(HelmTestCluster cluster, @TempDir Path folder) {
        this.cluster = cluster;
        this.folder = folder;
        this.volcano = new VolcanoObjectWriter(cluster.client(), namespace, namespace + "-node");
    }

    @AfterEach
    void removeWork() {
        cluster.killServices();
        cluster.client().pods().inNamespace(namespace).withGracePeriod(0).delete();
        cluster.client().nodes().delete();
        cluster.client().secrets().inNamespace("volcano-system").delete();
    }

    @ParameterizedTest
    @EnumSource
    void thereAndBackLosesNothing(Helm helm) throws IOException {
        installVolcano(helm);
        volcano.createJob("waiting", "Pending", "Inqueue", "{}", PENDING, PENDING);
        Map<String, JsonNode> before = contents(WORKLOAD_KINDS);
        var guide = new MigrationGuideRunner(cluster, helm, folder);

        guide.runSection(TO_MERAPI);

        assertSchemasAre(Crds.KINDS.stream().map(Crds::yaml).toList());
        assertThat(webhooks()).containsOnly("merapi-admission", "zz-merapi-gpu-pods");
        assertThat(cluster.get("all,secrets", "--namespace=volcano-system").get("items"))
                .isEmpty();
        assertThat(contents(WORKLOAD_KINDS)).isEqualTo(before);

        guide.runSection(TO_VOLCANO);

        var theirs = new ArrayList<>(Crds.KINDS.stream()
                .filter(kind -> !Crds.VOLCANO_KINDS.contains(kind))
                .map(Crds::yaml)
                .toList());
        for (Path crd : MigrationGuideRunner.volcanoCrds()) {
            theirs.add(Files.readString(crd));
        }
        assertSchemasAre(theirs);
        assertThat(webhooks()).containsOnly("volcano-admission-service-jobs-validate");
        assertThat(contents(WORKLOAD_KINDS)).isEqualTo(before);
    }

    @Test
    void merapiFinishesVolcanosJobsAndRestartsNoPod() throws IOException {
        try (var _ = new FakeKubelet(KubeconfigFile.read(cluster.sandbox().dir().kubeconfig()))) {
            installVolcano(Helm.HELM3);
            SimulatedNodes.register(
                    cluster.client(), node(volcano.node()).cpu(9).build());
            fillTheCluster();
            Map<String, String> phases = Map.of(
                    "training",
                    "Running",
                    "half-done",
                    "Running",
                    "drifted",
                    "Running",
                    "short",
                    "Pending",
                    "waiting",
                    "Pending",
                    "queued",
                    "Pending",
                    "done",
                    "Completed",
                    "paused",
                    "Aborted",
                    "flow-first",
                    "Running",
                    "cron-28486080",
                    "Running");
            cluster.eventually(() -> assertThat(pods())
                    .filteredOn(pod -> pod.getStatus().getPhase().equals("Running"))
                    .hasSize(9));
            List<String> podUids = podUids();
            Map<String, String> dependents = uids("services,networkpolicies,configmaps,secrets");
            JsonNode hosts = get("configmap", "training-svc").get("data");
            JsonNode keys = get("secret", "training-ssh").withObject("/data").without("config");
            var guide = new MigrationGuideRunner(cluster, Helm.HELM4, folder);

            guide.runSection(TO_MERAPI);
            cluster.sandbox().startInstalledServices();

            // Volcano sets no reason in a Job's state, so a reason proves that Merapi's controller has reconciled the
            // Job.
            cluster.eventually(() -> {
                assertThat(jobs())
                        .allSatisfy(job ->
                                assertThat(job.getStatus().state().reason()).isNotBlank());
                assertThat(phases()).isEqualTo(phases);
                assertThat(get("secret", "training-ssh").at("/metadata/annotations"))
                        .isNotEmpty();
                assertThat(get("queue", VolcanoObjectWriter.QUEUE)
                                .at("/status/allocated/cpu")
                                .asText())
                        .isEqualTo("8");
            });
            assertThat(uids("services,networkpolicies,configmaps,secrets")).isEqualTo(dependents);
            assertThat(get("configmap", "training-svc").get("data")).isEqualTo(hosts);
            assertThat(get("secret", "training-ssh").withObject("/data").<JsonNode>without("config"))
                    .isEqualTo(keys);

            cluster.eventually(() -> {
                pods().stream()
                        .filter(pod -> pod.getStatus().getPhase().equals("Running")
                                && !pod.getMetadata().getName().equals("bare"))
                        .forEach(this::end);
                assertThat(phases())
                        .hasSize(phases.size() + 1)
                        .allSatisfy((job, phase) ->
                                assertThat(phase).as(job).isEqualTo(job.equals("paused") ? "Aborted" : "Completed"));
                assertThat(get("jobflow", "flow").at("/status/state/phase").asText())
                        .isEqualTo("Succeed");
                assertThat(get("cronjobs.batch.volcano.sh", "cron")
                                .get("status")
                                .has("lastSuccessfulTime"))
                        .isTrue();
            });
            // The three new pods are the two of the job "queued" and the one of the flow's second step.
            assertThat(podUids()).containsAll(podUids).hasSize(podUids.size() + 3);
            assertThat(get("vcjob", "training").at("/status/retryCount").asInt())
                    .isOne();

            // The fields that Merapi has written must survive the migration back, under Volcano's CRD schemas.
            cluster.kubectl("create", "--namespace=" + namespace, "--filename=examples/job.yaml");
            cluster.eventually(() -> assertThat(jobs())
                    .hasSize(phases.size() + 2)
                    .allSatisfy(job -> assertThat(job.getStatus()).isNotNull()));
            cluster.killServices();
            Map<String, JsonNode> written = contents("vcjob,podgroups,queues,jobflows,cronjobs.batch.volcano.sh");
            guide.runSection(TO_VOLCANO);
            assertThat(contents("vcjob,podgroups,queues,jobflows,cronjobs.batch.volcano.sh"))
                    .isEqualTo(written);
        }
    }

    private void installVolcano(Helm helm) throws IOException {
        cluster.kubectl("create", "namespace", namespace);
        cluster.helm(
                helm,
                "install",
                "volcano",
                MigrationGuideRunner.volcanoChart(folder).toString(),
                "--namespace=volcano-system",
                "--create-namespace");
        // Volcano's chart creates this Secret in a hook, so it is not part of the release.
        cluster.kubectl("create", "secret", "generic", "volcano-admission-secret", "--namespace=volcano-system");
        cluster.eventually(() -> {
            get("vcjob,podgroups,queues,jobflows,jobtemplates,cronjobs.batch.volcano.sh");
            get("serviceaccount", "default");
            get("configmap", "kube-root-ca.crt");
        });
        volcano.createQueues();
    }

    /** Creates nine running pods, which use all nine CPUs, and more jobs that wait. */
    private void fillTheCluster() {
        volcano.createJob("training", "Running", "Running", """
    spec: {plugins: {env: [], ssh: [], svc: []}, policies: [{event: PodEvicted, action: RestartJob}]}
    status: {version: 1, retryCount: 1}
    """, RUNNING, RUNNING, RUNNING);
        volcano.createJob("half-done", "Running", "Running", "spec: {minAvailable: 2}", SUCCEEDED, FAILED, RUNNING);
        // In Volcano, a restart that failed halfway increments the version but leaves the pods running.
        volcano.createJob("drifted", "Running", "Running", "status: {version: 1}", RUNNING);
        volcano.createJob("short", "Pending", "Unknown", "{}", RUNNING, PENDING);
        volcano.createJob("waiting", "Pending", "Inqueue", "{}", PENDING, PENDING);
        volcano.createJob("queued", "Pending", "Pending", "{}", ABSENT, ABSENT);
        volcano.createJob("done", "Completed", "", "status: {version: 1, runningDuration: 1m2.5s}", SUCCEEDED);
        volcano.createJob("paused", "Aborted", "", "status: {version: 2, runningDuration: 10s}", ABSENT);
        volcano.createBarePod("bare");

        for (String step : List.of("first", "second")) {
            volcano.create(VolcanoObjectWriter.object(
                    "flow.volcano.sh/v1alpha1", "JobTemplate", step, "spec: " + VolcanoObjectWriter.jobSpec(1)));
        }
        JsonNode flow = volcano.create(VolcanoObjectWriter.object(
                "flow.volcano.sh/v1alpha1", "JobFlow", "flow", """
    spec: {jobRetainPolicy: retain, flows: [{name: first}, {name: second, dependsOn: {targets: [first]}}]}
    status:
      state: {phase: Running}
      runningJobs: [flow-first]
      conditions: {flow-first: {phase: Running, createTime: "%1$s"}}
      jobStatusList: [{name: flow-first, state: Running, startTimestamp: "%1$s", runningHistories: [{state: Running, startTimestamp: "%1$s"}]}]
    """.formatted(VolcanoObjectWriter.TIMESTAMP)));
        String creatorLabels = "{volcano.sh/createdByJobFlow: %1$s.flow, volcano.sh/createdByJobTemplate: %1$s.first}"
                .formatted(namespace);
        volcano.createJob(
                "flow-first",
                "Running",
                "Running",
                "metadata: {labels: %1$s, annotations: %1$s, ownerReferences: %2$s}"
                        .formatted(creatorLabels, VolcanoObjectWriter.controlledBy(flow)),
                RUNNING);

        JsonNode cron =
                volcano.create(VolcanoObjectWriter.object("batch.volcano.sh/v1alpha1", "CronJob", "cron", """
    spec: {schedule: 0 0 29 2 *, suspend: true, jobTemplate: {metadata: {}, spec: %s}}
    status: {lastScheduleTime: "%s"}
    """.formatted(
                                VolcanoObjectWriter.jobSpec(1), VolcanoObjectWriter.TIMESTAMP)));
        volcano.createJob(
                "cron-28486080",
                "Running",
                "Running",
                """
    metadata: {annotations: {volcano.sh/cronjob-scheduled-timestamp: "%s"}, ownerReferences: %s}
    """.formatted(VolcanoObjectWriter.TIMESTAMP, VolcanoObjectWriter.controlledBy(cron)),
                RUNNING);
    }

    private void assertSchemasAre(List<String> manifests) {
        assertThat(cluster.crds()).hasSameSizeAs(manifests).allSatisfy(crd -> {
            assertThat(crd.isMarkedForDeletion()).isFalse();
            assertThat(crd.getMetadata().getAnnotations()).containsEntry("helm.sh/resource-policy", "keep");
        });
        for (String manifest : manifests) {
            var wanted =
                    cluster.client().getKubernetesSerialization().unmarshal(manifest, CustomResourceDefinition.class);
            var version = wanted.getSpec().getVersions().getFirst();
            var stored = cluster.client()
                    .resource(wanted)
                    .require()
                    .getSpec()
                    .getVersions()
                    .getFirst();
            assertThat(stored.getSchema().getOpenAPIV3Schema().getDescription())
                    .isEqualTo(version.getSchema().getOpenAPIV3Schema().getDescription());
            assertThat(stored.getAdditionalPrinterColumns())
                    .extracting(column -> column.getName())
                    .isEqualTo(version.getAdditionalPrinterColumns().stream()
                            .map(column -> column.getName())
                            .toList());
        }
    }

    private List<String> webhooks() {
        return cluster.get("mutatingwebhookconfigurations,validatingwebhookconfigurations")
                .get("items")
                .valueStream()
                .map(object -> object.at("/metadata/name").asText())
                .toList();
    }

    private JsonNode get(String... what) {
        return cluster.get(Stream.concat(Stream.of(what), Stream.of("--namespace=" + namespace))
                .toArray(String[]::new));
    }

    /** The objects by their UIDs. */
    private Map<String, JsonNode> contents(String kinds) {
        return get(kinds)
                .get("items")
                .valueStream()
                .collect(toMap(object -> object.at("/metadata/uid").asText(), object -> object));
    }

    private Map<String, String> uids(String kinds) {
        return get(kinds)
                .get("items")
                .valueStream()
                .collect(toMap(
                        object -> object.at("/metadata/uid").asText(),
                        object -> object.at("/metadata/name").asText()));
    }

    private List<Job> jobs() {
        return cluster.client()
                .resources(Job.class)
                .inNamespace(namespace)
                .list()
                .getItems();
    }

    private Map<String, String> phases() {
        return jobs().stream()
                .collect(toMap(
                        job -> job.getMetadata().getName(),
                        job -> job.getStatus().state().phase()));
    }

    private List<Pod> pods() {
        return cluster.client().pods().inNamespace(namespace).list().getItems();
    }

    private List<String> podUids() {
        return pods().stream().map(pod -> pod.getMetadata().getUid()).toList();
    }

    private void end(Pod pod) {
        cluster.client()
                .resource(pod)
                .patch(
                        PatchContext.of(PatchType.JSON_MERGE),
                        Json.text(Map.of("metadata", Map.of("annotations", Map.of(PodBehavior.DURATION, "0s")))));
    }
}
