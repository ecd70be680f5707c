package io.merapi.e2e.controller;

import static io.merapi.e2e.controller.ManualScheduler.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.Service;
import io.merapi.api.batch.Job;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.Component;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A Job's lifecycle policies, deadline and time to live. */
@EndToEnd
class LifecyclePolicyTest {
    private final Cluster cluster;
    private final JobLifecycleFixture jobs;

    LifecyclePolicyTest(Cluster cluster) {
        this.cluster = cluster;
        this.jobs = new JobLifecycleFixture(cluster);
    }

    private static String policy(String event, String action) {
        return "policies: [{event: %s, action: %s}]".formatted(event, action);
    }

    @Test
    void aJobIsRestartedUntilItsRetriesRunOutAndThenLeavesNothingRunning() {
        cluster.create(job("frail", 2, policy("PodFailed", "RestartJob")));
        for (int retries = 0; retries < 3; retries++) {
            jobs.awaitStatus("frail", "Running", 2, retries);
            jobs.endPod("frail-w-1", 7);
        }

        jobs.awaitStatus("frail", "Failed", 0, 3);
        assertThat(cluster.kubectl("get", "vcjob").stdout())
                .contains("MaxRetryReached", "pod frail-w-1 failed with exit code 7");
        cluster.eventually(() -> assertThat(cluster.pods())
                .singleElement()
                .matches(pod -> pod.getStatus().getPhase().equals("Failed")));
    }

    @Test
    void whatHappensWhileTheControllerIsDownHasItsEffectOnce() {
        cluster.create(job("failing", 1, policy("PodFailed", "RestartJob")));
        cluster.create(job("losing", 2, policy("PodEvicted", "RestartJob")));
        cluster.create(job("ordered", 1));
        cluster.create(job("timed", 1, "policies: [{exitCode: 3, action: RestartPod, timeout: 4s}]"));
        jobs.endPod("timed-w-0", 3);
        cluster.eventually(() ->
                assertThat(cluster.jobStatus("timed").controlledResources()).containsKey("merapi.io/timers"));
        jobs.awaitStatus("failing", "Running", 1, 0);
        jobs.awaitStatus("losing", "Running", 2, 0);
        jobs.awaitStatus("ordered", "Running", 1, 0);

        cluster.kill(Component.CONTROLLER);
        jobs.endPod("failing-w-0", 1);
        cluster.kubectl("delete", "pod", "losing-w-0").orThrow();
        Stream.of("RestartJob", "AbortJob", "ResumeJob")
                .forEach(action -> jobs.sendCommand(action, cluster.job("ordered")));
        cluster.start(Component.CONTROLLER);

        cluster.eventuallyAndConsistently(() -> assertThat(cluster.list(Job.class))
                .allSatisfy(job -> assertThat(job.getStatus())
                        .as(job.getMetadata().getName())
                        .extracting(status -> status.state().phase(), JobStatus::retryCount, JobStatus::failed)
                        // The controller cannot know why the pod of "losing" was deleted, so that restart does not
                        // count as a retry.
                        .containsExactly("Running", job.getMetadata().getName().equals("losing") ? 0 : 1, 0)));
        assertThat(cluster.jobStatus("losing").version()).isOne();
        assertThat(cluster.list(Command.class)).isEmpty();
    }

    @Test
    void aRestartOfOnePodLeavesTheOthersTheirGroupAndTheirKeys() {
        cluster.create(job("mend", 2, policy("PodFailed", "RestartPod"), "plugins: {ssh: [], svc: []}"));
        jobs.awaitStatus("mend", "Running", 2, 0);
        Supplier<List<String>> kept = () -> Stream.of(
                        cluster.pod("mend-w-0"),
                        cluster.list(PodGroup.class).getFirst(),
                        cluster.get(Secret.class, "mend-ssh"),
                        cluster.get(Service.class, "mend"))
                .map(object -> object.getMetadata().getUid())
                .toList();
        List<String> before = kept.get();
        Pod victim = cluster.pod("mend-w-1");

        jobs.endPod("mend-w-1", 1);

        jobs.awaitReplacement(victim);
        jobs.awaitStatus("mend", "Running", 2, 1);
        assertThat(kept.get()).isEqualTo(before);
    }

    @Test
    void aJobRecreatedAtOnceIsNotEndedByTheOldOnesPods() {
        String manifest = job("again", 2, policy("PodEvicted", "TerminateJob"), "plugins: {svc: []}");
        cluster.create(manifest);
        for (int round = 0; round < 20; round++) {
            jobs.awaitStatus("again", "Running", 2, 0);
            cluster.client().resources(Job.class).withName("again").delete();
            cluster.create(manifest);
        }

        jobs.awaitStatus("again", "Running", 2, 0);
    }

    @Test
    void aDeadlineFailsAJobAndItsTimeToLiveRemovesIt() {
        cluster.create(job("brief", 1, "ttlSecondsAfterFinished: 1")
                .replace("{name: brief}", "{name: brief, annotations: {merapi.io/active-deadline: 1s}}"));

        cluster.awaitEvent("brief", "Failed", "merapi.io/active-deadline of 1s");
        cluster.eventually(() -> assertThat(cluster.list(Job.class)).isEmpty());
        assertThat(cluster.pods()).isEmpty();
    }

    @Test
    void capacityIsHeldForTasksThatDependOnOthers() {
        String staged = """
                {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: %s}, spec: {tasks: [
                  {name: a, replicas: 1, template: &pod {spec: {restartPolicy: Never, containers: [{name: c, image: i, resources: {limits: {cpu: "40"}}}]}}},
                  {name: b, replicas: 1, template: *pod, dependsOn: {name: [a]}}]}}""";

        cluster.apply("---\n" + staged.formatted("one") + "\n---\n" + staged.formatted("two"));

        jobs.awaitStatus("one", "Running", 2, 0);
        cluster.eventuallyAndConsistently(() ->
                assertThat(cluster.podsOf("two")).allMatch(pod -> pod.getSpec().getNodeName() == null));
        cluster.kubectl("delete", "vcjob", "one").orThrow();
        jobs.awaitStatus("two", "Running", 2, 0);
    }
}
