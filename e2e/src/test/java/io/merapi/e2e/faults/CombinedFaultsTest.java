package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.sandbox.config.Component.ADMISSION;
import static io.merapi.sandbox.config.Component.APISERVER;
import static io.merapi.sandbox.config.Component.CONTROLLER;
import static io.merapi.sandbox.config.Component.ETCD;
import static io.merapi.sandbox.config.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.ExtraReplica;
import io.merapi.sandbox.config.Component;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Injects one fault after another under a continuous load, on the real control plane. It is a single test, so that each
 * fault meets the state that the earlier ones left.
 */
@EndToEnd
class CombinedFaultsTest {

    private final Cluster cluster;
    private final FaultProxy proxy;
    private final JobLoadGenerator load;

    CombinedFaultsTest(Cluster cluster) throws IOException {
        this.cluster = cluster;
        this.proxy = new FaultProxy(cluster, ADMISSION, CONTROLLER, SCHEDULER);
        this.load = new JobLoadGenerator(cluster);
    }

    @AfterEach
    void close() throws IOException {
        load.close();
        proxy.close();
    }

    @Test
    void everyJobFinishesExactlyOnceAndNoNodeIsOverbooked() throws Exception {
        load.awaitProgress("the start");
        corruptObjects();
        killEachService();
        failAndDelayRequests();
        stallWatches();
        restartTheControlPlane();
        pauseTheLeaders();
        load.finishAndVerify();
    }

    /** Creates objects that the services cannot parse. They are not deleted, so every later list contains them too. */
    private void corruptObjects() {
        new Workloads(cluster)
                .submit(
                        vcjob("garbled", 1).withSpec("{'maxRetry': " + FaultProxy.CORRUPTED_NUMBER + "}"),
                        "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: garbled}, spec: {minMember: "
                                + FaultProxy.CORRUPTED_NUMBER + "}}");
        cluster.awaitEvent("garbled", "Unreadable", "bad");
        cluster.eventually(() -> assertThat(cluster.service(SCHEDULER).log()).contains("garbled is set aside"));
    }

    private void killEachService() {
        for (Component service : Component.SERVICES) {
            cluster.kill(service);
            cluster.start(service);
            load.awaitProgress("a kill of " + service);
        }
    }

    private void failAndDelayRequests() {
        var random = new Random(1);
        proxy.intercept(call -> {
            switch (random.nextInt(25)) {
                case 0 -> call.fail(429);
                case 1 -> call.fail(500);
                case 2 -> call.fail(503);
                case 3 -> {
                    if (call.isWrite()) {
                        call.passAndLoseResponse();
                    } else {
                        call.pass();
                    }
                }
                case 4, 5 -> call.passWithDelay(Duration.ofMillis(200 + random.nextInt(1500)));
                default -> call.pass();
            }
        });
        load.awaitProgress("refusals, lost replies and slow ones");
        proxy.stopIntercepting();
    }

    /**
     * Stalls the watches at the moment of a bind, so that work is in progress. That bind may be a retry of one that the
     * scheduler has already seen succeed.
     */
    private void stallWatches() {
        List<FaultProxy.ProxiedRequest> stalled = new CopyOnWriteArrayList<>();
        proxy.intercept(call -> {
            if (call.path().endsWith("/binding") && stalled.isEmpty()) {
                stalled.addAll(proxy.stallWatches(watch ->
                        (watch.isFrom(SCHEDULER) && !watch.path().contains("/leases")) || watch.isWebSocket()));
            }
            call.pass();
        });
        cluster.eventually(() -> assertThat(stalled)
                .anyMatch(watch -> watch.isFrom(SCHEDULER))
                .anyMatch(FaultProxy.ProxiedRequest::isWebSocket));
        proxy.stopIntercepting();
        load.awaitProgress("silent watches");
        assertThat(cluster.service(SCHEDULER).log()).contains("reconnecting the watches");
        assertThat(cluster.service(CONTROLLER).log()).contains("an informer has fallen silent");
    }

    private void restartTheControlPlane() {
        for (Component part : List.of(ETCD, APISERVER)) {
            cluster.kill(part);
            cluster.start(part);
            load.awaitProgress("a restart of " + part);
        }
    }

    private void pauseTheLeaders() throws Exception {
        List<Component> services = List.of(CONTROLLER, SCHEDULER);
        try (var controller = ExtraReplica.start(cluster.sandbox(), CONTROLLER, "standby", Map.of());
                var scheduler = ExtraReplica.start(cluster.sandbox(), SCHEDULER, "standby", Map.of())) {
            signal("STOP", services);
            try {
                cluster.eventually(() -> assertThat(List.of(controller.isLeader(), scheduler.isLeader()))
                        .containsOnly(true));
            } finally {
                signal("CONT", services);
            }
            for (Component service : services) {
                cluster.eventually(
                        () -> assertThat(cluster.sandbox().isRunning(service)).isFalse());
                assertThat(cluster.service(service).log()).contains("was lost, and is now held by \"standby");
            }
            load.awaitProgress("the old leaders woke");
        }
        services.forEach(cluster::start);
    }

    private void signal(String signal, List<Component> services) throws IOException, InterruptedException {
        for (Component service : services) {
            String pid = Files.readString(cluster.sandbox().dir().pid(service)).strip();
            assertThat(new ProcessBuilder("sh", "-c", "kill -s \"$0\" \"$1\"", signal, pid)
                            .start()
                            .waitFor())
                    .isZero();
        }
    }
}
