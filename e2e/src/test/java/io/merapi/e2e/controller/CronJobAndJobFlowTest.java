package io.merapi.e2e.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFixture;
import io.merapi.sandbox.host.CommandResult;
import org.junit.jupiter.api.Test;

/** The kinds that create Jobs: CronJob, and JobFlow with its JobTemplates. */
@EndToEnd
class CronJobAndJobFlowTest {
    private static final String TASKS = """
            tasks: [{name: w, replicas: 1, template: {metadata: {annotations: {sandbox.merapi.io/duration: 0s}},
                     spec: {restartPolicy: Never, containers: [{name: c, image: i}]}}}]""";

    private final Cluster cluster;

    CronJobAndJobFlowTest(Cluster cluster) {
        this.cluster = cluster;
        cluster.add(NodeFixture.node("n"));
    }

    private static String cronJob(String settings, String jobSpec) {
        return "---\n{apiVersion: batch.volcano.sh/v1alpha1, kind: CronJob, metadata: {name: tick}, spec: {%s, jobTemplate: {spec: {%s}}}}"
                .formatted(settings, jobSpec);
    }

    private static String template(String name, String spec) {
        return "---\n{apiVersion: flow.volcano.sh/v1alpha1, kind: JobTemplate, metadata: {name: %s}, spec: {%s}}\n"
                .formatted(name, spec);
    }

    @Test
    void aCronJobRunsPrunesAndStops() {
        cluster.apply(cronJob(
                "schedule: '@every 1s', timeZone: Asia/Jakarta, concurrencyPolicy: Forbid, successfulJobsHistoryLimit: 1",
                TASKS));
        cluster.awaitEvent("tick", "SuccessfulDelete", "beyond the history limit");

        cluster.patch(CronJob.class, "tick", "{\"spec\": {\"suspend\": true}}");

        cluster.eventuallyAndConsistently(() -> {
            assertThat(cluster.list(Job.class))
                    .singleElement()
                    .matches(job -> job.getStatus().state().phase().equals("Completed"));
            assertThat(cluster.get(CronJob.class, "tick").getStatus().active()).isEmpty();
        });
        assertThat(cluster.list(Job.class)
                        .getFirst()
                        .getMetadata()
                        .getAnnotations()
                        .get("volcano.sh/cronjob-scheduled-timestamp"))
                .endsWith("+07:00");
        assertThat(cluster.kubectl("get", "cronvj").stdout()).contains("@every 1s", "Asia/Jakarta");
    }

    @Test
    void aFlowWaitsForItsTemplatesAndRunsEachStepOnceThoughItsJobIsDeletedAtOnce() {
        CommandResult early = cluster.apply("""
                ---
                {apiVersion: flow.volcano.sh/v1alpha1, kind: JobFlow, metadata: {name: f}, spec: {flows: [{name: a},
                  {name: b, dependsOn: {targets: [a]}, patch: {jobSpec: {tasks: [{name: w, replicas: 2}]}}}]}}""");
        assertThat(early.stderr()).contains("there is no JobTemplate \"a\" yet");
        cluster.awaitEvent("f", "TemplateNotFound", "step \"a\"");

        cluster.apply(template("a", "ttlSecondsAfterFinished: 0, " + TASKS) + template("b", "maxRetry: 5, " + TASKS));

        cluster.eventually(() -> assertThat(
                        cluster.get(JobFlow.class, "f").getStatus().state().phase())
                .isEqualTo("Succeed"));
        cluster.eventuallyAndConsistently(() -> assertThat(cluster.list(Job.class))
                .singleElement()
                .extracting(
                        job -> job.getMetadata().getName(),
                        job -> job.getSpec().maxRetry(),
                        job -> job.getStatus().succeeded())
                .containsExactly("f-b", 5, 2));
        assertThat(cluster.get(JobTemplate.class, "b").getStatus().jobDependsOnList())
                .containsExactly("f-b");
    }

    @Test
    void jobTemplatesAreValidatedAtSubmissionLikeJobs() {
        String faulty = "minAvailable: 2, " + TASKS.replace("restartPolicy", "restartPolicey");

        assertThat(cluster.tryApply(cronJob("schedule: '0 0 * *'", faulty)).stderr())
                .contains(
                        "spec.schedule: ",
                        "spec.jobTemplate.spec.minAvailable: 2 must be",
                        "spec.jobTemplate.spec.tasks[0].template.spec.restartPolicey: unknown field");
        assertThat(cluster.tryApply(template("t", faulty)).stderr())
                .contains("denied the request", "* spec.minAvailable: 2 must be", "restartPolicey: unknown field");
    }

    @Test
    void aTemplateCanBeEditedWhileItsQueueIsGone() {
        cluster.apply("{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: brief}, spec: {}}");
        cluster.apply(template("t", "queue: brief, " + TASKS));
        cluster.kubectl("delete", "queue", "brief").orThrow();
        cluster.eventually(() -> assertThat(
                        cluster.dryRun(template("u", "queue: brief, " + TASKS)).stderr())
                .contains("does not exist"));

        cluster.apply(template("t", "queue: brief, maxRetry: 9, " + TASKS));

        assertThat(cluster.get(JobTemplate.class, "t").getSpec().maxRetry()).isEqualTo(9);
    }
}
