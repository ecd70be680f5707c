package io.merapi.e2e.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Volcano's examples run to completion. They are read from MERAPI_VOLCANO_DATA. */
@EndToEnd
@EnabledIfEnvironmentVariable(named = "MERAPI_VOLCANO_DATA", matches = ".+")
class VolcanoExamplesRunTest {
    private final Cluster cluster;
    private final JobLifecycleFixture jobs;

    VolcanoExamplesRunTest(Cluster cluster) {
        this.cluster = cluster;
        this.jobs = new JobLifecycleFixture(cluster);
    }

    private void apply(String example) throws IOException {
        String text = Files.readString(Path.of(System.getenv("MERAPI_VOLCANO_DATA"), "examples", example));
        cluster.apply(text.replace("namespace: default", "namespace: " + cluster.namespace()));
    }

    /** Makes every pod succeed as soon as it runs, until the assertion holds. */
    private void runUntil(ThrowingRunnable end) {
        cluster.eventually(() -> {
            cluster.runningPods()
                    .forEach(pod -> cluster.endPod(pod.getMetadata().getName(), 0));
            end.run();
        });
    }

    @Test
    void theFlow() throws IOException {
        apply("jobflow_JobTemplate.yaml");
        apply("jobflow_JobFlow.yaml");

        runUntil(() -> assertThat(
                        cluster.get(JobFlow.class, "test").getStatus().state().phase())
                .isEqualTo("Succeed"));

        assertThat(cluster.get(JobFlow.class, "test").getStatus().completedJobs())
                .hasSize(5);
        cluster.eventually(() -> assertThat(cluster.list(Job.class)).isEmpty());
    }

    @Test
    void theCronJob() throws IOException {
        String name = "volcano-cronjob-example";
        apply("cronjob_cronjob.yaml");

        // Moving the last run into the past, and allowing a late start, avoids a wait of up to five minutes.
        cluster.patch(CronJob.class, name, "{\"spec\": {\"startingDeadlineSeconds\": 600}}");
        cluster.kubectl(
                        "patch",
                        "cronvj",
                        name,
                        "--subresource=status",
                        "--type=merge",
                        "-p",
                        "{\"status\": {\"lastScheduleTime\": \"2020-01-01T00:00:00Z\"}}")
                .orThrow();

        runUntil(() -> assertThat(cluster.get(CronJob.class, name).getStatus().lastSuccessfulTime())
                .isNotNull());
    }

    @Test
    void theChainOfTasks() throws IOException {
        apply("task-start-dependency_job.yaml");
        jobs.awaitStatus("job", "Running", 11, 0);

        runUntil(() -> assertThat(cluster.jobStatus("job").state().phase()).isEqualTo("Completed"));
    }

    @Test
    void theMpiMasterAfterItsWorkers() throws IOException {
        apply("task-start-dependency_mpi.yaml");
        jobs.awaitStatus("lm-mpi-job", "Running", 11, 0);

        jobs.endPod("lm-mpi-job-mpimaster-0", 0);

        jobs.awaitStatus("lm-mpi-job", "Completed", 0, 0);
    }
}
