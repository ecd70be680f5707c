package io.merapi.e2e.controller;

import static io.merapi.e2e.controller.ManualScheduler.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.host.CommandResult;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Volcano's Command objects suspend and resume Jobs, and open and close Queues. */
@EndToEnd
class CommandTest {
    private final Cluster cluster;
    private final JobLifecycleFixture jobs;

    CommandTest(Cluster cluster) {
        this.cluster = cluster;
        this.jobs = new JobLifecycleFixture(cluster);
    }

    @Test
    void suspendingAndResumingSpendNoRetry() {
        cluster.create(job("nap", 2));
        for (int round = 0; round < 5; round++) {
            jobs.awaitStatus("nap", "Running", 2, 0);
            jobs.sendCommand("AbortJob", cluster.job("nap"));
            jobs.awaitStatus("nap", "Aborted", 0, 0);
            jobs.sendCommand("ResumeJob", cluster.job("nap"));
        }

        jobs.awaitStatus("nap", "Running", 2, 0);
        cluster.eventually(() -> assertThat(cluster.list(Command.class)).isEmpty());
    }

    @Test
    void aJobSubmittedSuspendedStartsWhenTheAnnotationGoes() {
        cluster.create(
                job("later", 1).replace("{name: later}", "{name: later, annotations: {merapi.io/suspend: 'true'}}"));
        jobs.awaitStatus("later", "Aborted", 0, 0);
        assertThat(cluster.list(PodGroup.class)).isEmpty();
        assertThat(cluster.kubectl("annotate", "vcjob", "later", "--overwrite", "merapi.io/suspend=no")
                        .stderr())
                .contains("neither \"true\" nor \"false\"");

        cluster.kubectl("annotate", "vcjob", "later", "merapi.io/suspend-").orThrow();

        jobs.awaitStatus("later", "Running", 1, 0);
    }

    @Test
    void aQueueClosesWithItsChildrenWhenItsWorkHasEndedAndOpensAgain() {
        addLabAndBench();
        cluster.create(job("last", 1, "queue: bench"));
        cluster.eventually(
                () -> assertThat(cluster.queue("bench").getStatus().running()).isEqualTo(1));

        jobs.sendCommand("CloseQueue", cluster.queue("lab"));
        cluster.queues().awaitState("bench", "Closing");
        jobs.endPod("last-w-0", 0);
        cluster.queues().awaitState("bench", "Closed");
        cluster.eventually(
                () -> assertThat(cluster.queue("bench").getStatus().running()).isZero());

        jobs.sendCommand("OpenQueue", cluster.queue("lab"));
        cluster.queues().awaitState("bench", "Open");
        cluster.eventually(() -> assertThat(cluster.list(Command.class)).isEmpty());
    }

    private void addLabAndBench() {
        cluster.apply("""
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: lab}, spec: {}}
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: bench}, spec: {parent: lab}}""");
    }

    @Test
    void aUserOfOneNamespaceCanCommandItsJobsAndNoQueue() {
        cluster.kubectl(
                        "create",
                        "role",
                        "user",
                        "--verb=create,update",
                        "--resource=commands.bus.volcano.sh,jobs.batch.volcano.sh")
                .orThrow();
        cluster.kubectl("create", "rolebinding", "user", "--role=user", "--group=team")
                .orThrow();
        cluster.create(job("mine", 1));
        Function<String, CommandResult> asUser = manifest -> cluster.kubectlWithInput(
                manifest, "create", "--as=tenant", "--as-group=team", "--validate=false", "-f", "-");

        cluster.eventually(() -> asUser.apply(JobLifecycleFixture.command("AbortJob", cluster.job("mine")))
                .orThrow());
        CommandResult closing = asUser.apply(JobLifecycleFixture.command("CloseQueue", cluster.queue("default")));

        assertThat(closing.stderr()).contains("user \"tenant\" may not update Queue \"default\"");
        jobs.awaitStatus("mine", "Aborted", 0, 0);
    }

    @Test
    void aCommandForAnEarlierJobWithTheSameNameIsDiscarded() {
        cluster.create(job("phoenix", 1));
        Job earlier = cluster.job("phoenix");
        cluster.kubectl("delete", "vcjob", "phoenix").orThrow();
        cluster.create(job("phoenix", 1));

        jobs.sendCommand("TerminateJob", earlier);

        cluster.eventually(() -> assertThat(cluster.list(Command.class)).isEmpty());
        jobs.awaitStatus("phoenix", "Running", 1, 0);
    }

    @Test
    void aChildsCommandWaitsForItsParentToOpen() {
        addLabAndBench();
        for (String queue : List.of("bench", "lab")) {
            jobs.sendCommand("CloseQueue", cluster.queue(queue));
            cluster.queues().awaitState(queue, "Closed");
        }

        jobs.sendCommand("OpenQueue", cluster.queue("bench"));
        jobs.sendCommand("OpenQueue", cluster.queue("lab"));

        cluster.queues().awaitState("bench", "Open");
    }
}
