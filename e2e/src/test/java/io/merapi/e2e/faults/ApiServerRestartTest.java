package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.sandbox.config.Component.APISERVER;
import static io.merapi.sandbox.config.Component.CONTROLLER;
import static io.merapi.sandbox.config.Component.CONTROLLER_MANAGER;
import static io.merapi.sandbox.config.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.Job;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * The services resume after an outage of the API server. A restarted API server rejects older resourceVersions, so
 * every watch and informer must relist.
 */
@EndToEnd
class ApiServerRestartTest {
    private static final List<Component> LEADERS = List.of(CONTROLLER, SCHEDULER);
    private static final int PODS = 40;

    private final Cluster cluster;
    private final Workloads workloads;

    ApiServerRestartTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    /**
     * After the outage, kube-controller-manager can take a minute to recover. The next test starts a new one faster.
     */
    @AfterEach
    void killTheControllerManager() {
        cluster.kill(CONTROLLER_MANAGER);
    }

    @Test
    void workResumesAfterAShortOutageAndAfterALongOne() {
        cluster.add(node("first").cpu(1));
        cluster.create(vcjob("first", 1).toString());
        workloads.awaitBound("first", 1);

        restart("short", () -> {});
        long failuresBefore = failedPodWatches();
        restart("long", () -> awaitLongestBackoffs(failuresBefore));

        assertThat(cluster.service(CONTROLLER).log()).doesNotContain("too old resource version");
        assertThat(cluster.list(Job.class)).allMatch(job -> job.getStatus().retryCount() == 0);
        assertThat(Component.SERVICES).allMatch(cluster.sandbox()::isRunning);
    }

    /**
     * Restarts the API server while one job's pods are being created. Then submits a second job, whose queue and node
     * are created after the restart.
     */
    private void restart(String name, Runnable outage) {
        String interrupted = name + "-interrupted";
        cluster.add(node(interrupted).cpu(PODS));
        cluster.create(vcjob(interrupted, PODS).toString());
        cluster.eventually(() -> workloads.groupOf(interrupted));

        cluster.kill(APISERVER);
        long killed = System.nanoTime();
        outage.run();
        cluster.start(APISERVER);
        long ready = System.nanoTime();

        cluster.add(node(name).cpu(2));
        cluster.create("---\n" + Workloads.queue(name, "weight: 1"));
        cluster.queues().awaitState(name, "Open");
        cluster.create(vcjob(name, 2).queue(name).toString());
        workloads.awaitBound(name, 2);
        workloads.awaitBound(interrupted, PODS);
        System.out.printf(
                "After an outage of %d s, both jobs were bound %d ms after the API server was ready%n",
                Duration.ofNanos(ready - killed).toSeconds(),
                Duration.ofNanos(System.nanoTime() - ready).toMillis());
    }

    /**
     * Waits for 5 log lines, since a watch logs its 1st, 2nd, 4th, 8th and 16th failure. By then the leases have
     * expired too.
     */
    private void awaitLongestBackoffs(long before) {
        cluster.eventually(() -> assertThat(failedPodWatches() - before).isGreaterThanOrEqualTo(5));
        LEADERS.forEach(service -> cluster.eventually(() ->
                assertThat(cluster.service(service).metric("merapi_leader")).isZero()));
    }

    private long failedPodWatches() {
        return cluster.service(CONTROLLER)
                .log()
                .lines()
                .filter(line -> line.contains("Cannot watch pods"))
                .count();
    }
}
