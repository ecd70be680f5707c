package io.merapi.e2e.integrations;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.Queue;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Pki;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Kubeflow's training operator, MPI operator, Trainer and Pipelines. */
@EndToEnd
class KubeflowTest {
    private static final String STEP = "jobset.sigs.k8s.io/replicatedjob-name=";

    private final Cluster cluster;
    private final IntegrationFixture fixture;

    KubeflowTest(Cluster cluster) {
        this.cluster = cluster;
        this.fixture = IntegrationFixture.create(cluster);
    }

    /**
     * Starts the real training operator. It requires a webhook configuration, which gets no rules here, and
     * certificates at a hard-coded path.
     */
    private static ExternalProcess trainingOperator(IntegrationFixture fixture) {
        ExternalProcess.suppliedFile("bin");
        Cluster cluster = fixture.cluster();
        cluster.apply("""
                apiVersion: v1
                kind: Secret
                metadata: {name: training-operator-webhook-cert}
                ---
                apiVersion: admissionregistration.k8s.io/v1
                kind: ValidatingWebhookConfiguration
                metadata: {name: validator.training-operator.kubeflow.org}
                """);
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Path certificates = Files.createDirectories(Path.of("/tmp/k8s-webhook-server/serving-certs"));
            var pki = new Pki(cluster.sandbox().dir());
            Files.write(certificates.resolve("tls.crt"), Files.readAllBytes(pki.certificate()));
            Files.write(certificates.resolve("tls.key"), Files.readAllBytes(pki.key()));
            return ExternalProcess.startController(
                    fixture,
                    "training-operator",
                    Map.of("MY_POD_NAMESPACE", cluster.namespace()),
                    "--gang-scheduler-name=volcano",
                    "--enable-scheme=pytorchjob",
                    "--namespace=" + cluster.namespace(),
                    "--metrics-bind-address=0",
                    "--health-probe-bind-address=127.0.0.1:0",
                    "--webhook-server-port=" + free.getLocalPort());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @ParameterizedTest
    @EnumSource
    void theTrainingOperatorsGroupIsEnqueuedAndNeverReturnsToPending(Operator.Mode mode) {
        try (Operator operator = mode.start(fixture, KubeflowTest::trainingOperator)) {
            fixture.addNode(4);
            cluster.patch(Queue.class, "team", "{\"spec\":{\"capability\":{\"cpu\":\"2\"}}}");
            HasMetadata job = fixture.submit(IntegrationFixture.example("pytorch-job.yaml"));
            Runnable reconcile = () -> operator.writesPodGroup(
                    "meet", job, "queue: team, minMember: 3, minResources: {cpu: 3, memory: 6Gi}");
            cluster.eventuallyAndConsistently(() -> {
                reconcile.run();
                assertThat(cluster.podGroup("meet").getStatus().conditions())
                        .extracting(PodGroupCondition::reason)
                        .containsExactly("ExceedsQueueCapability");
                assertThat(cluster.podGroup("meet").getStatus().phase()).isEqualTo("Pending");
                assertThat(cluster.pods()).isEmpty();
            });

            cluster.patch(Queue.class, "team", "{\"spec\":{\"capability\":null}}");
            Runnable admitted = () -> {
                reconcile.run();
                assertThat(cluster.podGroup("meet").getStatus().phase()).isNotEqualTo("Pending");
            };
            cluster.eventually(admitted::run);
            OperatorPods master = OperatorPods.of("training.kubeflow.org/replica-type=master", job)
                    .inGroup("meet")
                    .withAnnotation(Keys.TASK_SPEC, "master");
            OperatorPods workers = OperatorPods.of("training.kubeflow.org/replica-type=worker", job)
                    .inGroup("meet")
                    .withAnnotation(Keys.TASK_SPEC, "worker");
            operator.scalesPodsTo(1, master);
            operator.scalesPodsTo(2, workers);
            fixture.awaitRunning("meet", 3);

            // The operator does not replace pods while the PodGroup is Pending, so the group must not return to that
            // phase.
            cluster.client().pods().withLabelSelector(workers.selector()).delete();
            cluster.eventuallyAndConsistently(admitted::run);
            operator.scalesPodsTo(2, workers);
            fixture.awaitRunning("meet", 3);

            fixture.finish(workers.selector(), 0);
            fixture.finish(master.selector(), 0);
            operator.writesStatus(job, "condition=Succeeded");
            operator.deletesPodGroup("meet");
            fixture.submitCompetingJob(4);
            fixture.awaitCompetingJob("Running");
        }
    }

    @ParameterizedTest
    @EnumSource
    void anMpiJobsLauncherAndWorkersStartTogether(Operator.Mode mode) {
        try (Operator operator = mode.start(
                fixture,
                _ -> ExternalProcess.startController(
                        fixture,
                        "mpi-operator",
                        Map.of(),
                        "--gang-scheduling=volcano",
                        "--namespace=" + cluster.namespace(),
                        "--lock-namespace=" + cluster.namespace()))) {
            fixture.addNode(2);
            HasMetadata job = fixture.submit(IntegrationFixture.example("mpi-job.yaml"));
            operator.writesPodGroup("pi", job, "queue: team, minMember: 3, minResources: {cpu: 3, memory: 3Gi}");
            OperatorPods workers = OperatorPods.of("training.kubeflow.org/job-role=worker", job)
                    .inGroup("pi")
                    .withRequests("1", "1Gi");
            OperatorPods launcher = OperatorPods.of("training.kubeflow.org/job-role=launcher", null)
                    .inGroup("pi")
                    .withRequests("1", "1Gi");
            operator.scalesPodsTo(2, workers);
            operator.scalesPodsTo(1, launcher);
            fixture.assertStartsAllOrNothing("pi", 3);

            fixture.finish(launcher.selector(), 0);
            operator.writesStatus(job, "condition=Succeeded");
            operator.scalesPodsTo(0, workers);
            operator.deletesPodGroup("pi");
            fixture.submitCompetingJob(4);
            fixture.awaitCompetingJob("Running");
        }
    }

    private void trainerApplies(int pods) {
        HasMetadata job = fixture.submit(IntegrationFixture.example("train-job.yaml"));
        String group = """
                apiVersion: scheduling.volcano.sh/v1beta1
                kind: PodGroup
                metadata: {name: meet, ownerReferences: %s}
                spec: {queue: team, minMember: %d, minResources: {cpu: %<d}}
                """.formatted(Json.text(OperatorPods.ownerReferences(job)), pods);
        for (int reconcile = 0; reconcile < 2; reconcile++) {
            cluster.kubectlWithInput(
                            group, "apply", "--server-side", "--force-conflicts", "--field-manager=trainer", "-f", "-")
                    .orThrow();
        }
    }

    @Test
    void trainersInitializersRunAloneAndItsNodesThenTogether() {
        var trainer = new ReplayedOperator(fixture);
        fixture.addNode(5);
        trainerApplies(5);
        for (String step : List.of("dataset-initializer", "model-initializer")) {
            trainer.scalesPodsTo(1, OperatorPods.of(STEP + step, null).inGroup("meet"));
            fixture.awaitRunning("meet", 1);
            fixture.finish(STEP + step, 0);
            fixture.awaitRunning("meet", 0);
        }

        trainer.scalesPodsTo(2, OperatorPods.of(STEP + "node", null).inGroup("meet"));
        fixture.awaitWaiting("meet", 2, "waiting for pods");
        trainer.scalesPodsTo(3, OperatorPods.of(STEP + "node", null).inGroup("meet"));
        fixture.awaitRunning("meet", 3);
        fixture.finish(STEP + "node", 0);
        fixture.awaitPhase("meet", "Completed");
    }

    @Test
    void aRuntimeThatNamesNoSchedulerIsPointedOutAndHoldsNothing() {
        fixture.addNode(4);
        trainerApplies(3);
        new ReplayedOperator(fixture)
                .scalesPodsTo(
                        3, OperatorPods.of(STEP + "node", null).inGroup("meet").withDefaultScheduler());

        fixture.podsOfGroup("meet")
                .forEach(pod -> cluster.awaitEvent(pod.getMetadata().getName(), "OtherScheduler", "default-scheduler"));
        cluster.eventually(() -> assertThat(cluster.podGroup("meet").getStatus().conditions())
                .extracting(PodGroupCondition::reason)
                .containsExactly("OtherScheduler"));
        fixture.submitCompetingJob(4);
        fixture.awaitCompetingJob("Running");
    }

    @ParameterizedTest
    @CsvSource({"0, true", "1, false"})
    void aPipelinesStepEndsAsTheVcjobThatItSubmits(int exitCode, boolean succeeds, @TempDir Path folder)
            throws Exception {
        fixture.addNode(4);
        cluster.kubectl("create", "serviceaccount", "pipeline-runner").orThrow();
        fixture.submit(IntegrationFixture.example("pipelines/rbac.yaml"));

        try (ExternalProcess step = ExternalProcess.start(
                fixture,
                "step",
                fixture.serviceAccountEnvironment("pipeline-runner", folder),
                List.of(IntegrationFixture.examplePath("pipelines/step.sh").toString()))) {
            cluster.eventually(() -> assertThat(fixture.podsMatching(Keys.JOB_NAME))
                    .hasSize(2)
                    .allMatch(pod -> pod.getSpec().getNodeName() != null));
            assertThat(step.process().isAlive()).isTrue();
            cluster.endPod(
                    fixture.podsMatching(Keys.JOB_NAME).getFirst().getMetadata().getName(), 0);
            cluster.endPod(
                    fixture.podsMatching(Keys.JOB_NAME).getLast().getMetadata().getName(), exitCode);

            cluster.eventually(() -> assertThat(step.process().exitValue() == 0).isEqualTo(succeeds));
        }
    }
}
