package io.merapi.e2e.admission;

import static io.merapi.e2e.admission.YamlManifests.job;
import static io.merapi.e2e.admission.YamlManifests.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.Job;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.CommandResult;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The validation of a Job's pod templates, which the webhook has the API server check in a dry run. */
@EndToEnd
class TemplateAdmissionTest {
    private final Cluster cluster;

    TemplateAdmissionTest(Cluster cluster) {
        this.cluster = cluster;
    }

    @ParameterizedTest
    @CsvSource({"strict, 1", "warn, 0", "false, 0"})
    void anUnknownFieldIsRefusedOnlyUnderStrictValidation(String validation, int exitCode) {
        CommandResult result = cluster.dryRun(
                withPod("nodeSelecter: {a: b}, containers: [" + YamlManifests.CONTAINER + "]"),
                "--validate=" + validation);

        assertThat(result.exitCode()).isEqualTo(exitCode);
        assertThat(result.stderr())
                .contains("spec.tasks[0].template.spec.nodeSelecter: unknown field; did you mean \"nodeSelector\"?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            command: sleep                             | template.spec.containers.command: must be of type []string, not string
            resources: {requests: {memory: 4GB}}       | template.spec.containers[0].resources.requests[memory]: "4GB" is not a quantity
            resources: {requests: {amd.com/gpu: 1}}    | template.spec.containers[0].resources.limits: Required value
            volumeMounts: [{name: gone, mountPath: /}] | template.spec.containers[0].volumeMounts[0].name: Not found: "gone"
            """)
    void theApiServersErrorsAreReportedWithTheirFieldPaths(String field, String error) {
        CommandResult result = cluster.dryRun(withPod("containers: [{name: main, image: busybox, " + field + "}]"));

        assertThat(result.exitCode()).isNotZero();
        assertThat(result.stderr()).contains("spec.tasks[0]." + error);
    }

    @Test
    void aPrivilegedContainerIsAccepted() {
        assertThat(cluster.dryRun(withPod(
                                "containers: [{name: main, image: busybox, securityContext: {privileged: true}}]"))
                        .exitCode())
                .isZero();
    }

    @Test
    void aDryRunThatFailsCostsOnlyAWarningAndIsNotRemembered() {
        var unchecked = new AtomicReference<String>();
        cluster.kubectl("create", "quota", "no-templates", "-n", "merapi-system", "--hard=count/podtemplates=0")
                .orThrow();
        try {
            // Each attempt uses a new template, because the webhook caches one that passed before the quota took
            // effect.
            cluster.eventually(() -> {
                unchecked.set(job("j", "", uniqueTask()));
                assertThat(cluster.dryRun(unchecked.get()).orThrow().stderr())
                        .contains("spec.tasks[0].template: not checked:", "no-templates");
            });
        } finally {
            cluster.kubectl("delete", "quota", "no-templates", "-n", "merapi-system")
                    .orThrow();
        }
        cluster.eventually(() ->
                assertThat(cluster.dryRun(unchecked.get()).orThrow().stderr()).isEmpty());
    }

    @Test
    void aThousandIdenticalTasksCostOneDryRun() {
        String pod = "containers: [{name: main, image: " + cluster.namespace() + "}]";
        String[] tasks =
                IntStream.range(0, 1_000).mapToObj(i -> task("t" + i, 100, pod)).toArray(String[]::new);
        double before = dryRuns();

        assertThat(cluster.dryRun(job("j", "", tasks)).orThrow().stderr()).isEmpty();

        assertThat(dryRuns() - before).isEqualTo(1);
    }

    @Test
    void aThousandDifferentTemplatesDoNotTimeOut() {
        String[] tasks =
                Stream.generate(TemplateAdmissionTest::uniqueTask).limit(1_000).toArray(String[]::new);

        assertThat(cluster.dryRun(job("j", "", tasks)).orThrow().stdout()).contains("created");
    }

    @Test
    void aBurstOfJobsIsAnsweredFromCaches() {
        String pod = "containers: [{name: main, image: " + cluster.namespace() + "}]";
        cluster.create(job("first", "", task("work", 100, pod)));
        double dryRuns = dryRuns();
        double reads = liveReads();

        try (var clients = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, 20)
                    .mapToObj(i -> CompletableFuture.runAsync(
                            () -> cluster.create(job("j" + i, "queue: default", task("work", 100, pod))), clients))
                    .toList()
                    .forEach(CompletableFuture::join);
        }

        assertThat(cluster.list(Job.class)).hasSize(21);
        assertThat(dryRuns()).isEqualTo(dryRuns);
        assertThat(liveReads()).isEqualTo(reads);
    }

    private double dryRuns() {
        return cluster.service(Component.ADMISSION).metric("merapi_admission_template_dry_runs_total");
    }

    private double liveReads() {
        return cluster.service(Component.ADMISSION).metric("merapi_admission_live_reads_total");
    }

    private static String uniqueTask() {
        return task("null", 1, "containers: [{name: main, image: " + UUID.randomUUID() + "}]");
    }

    private static String withPod(String podSpec) {
        return job("j", "", task("work", 1, podSpec));
    }
}
