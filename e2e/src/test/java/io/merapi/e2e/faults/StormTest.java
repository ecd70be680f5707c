package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.Vcjob.vcjob;
import static io.merapi.sandbox.Component.ADMISSION;
import static io.merapi.sandbox.Component.APISERVER;
import static io.merapi.sandbox.Component.CONTROLLER;
import static io.merapi.sandbox.Component.ETCD;
import static io.merapi.sandbox.Component.SCHEDULER;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Scene;
import io.merapi.sandbox.Component;
import io.merapi.sandbox.Replica;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One fault after another, on the real control plane and under one load, since each then meets what the others left behind. */
@EndToEnd
class StormTest {

    private final Cluster cluster;
    private final FaultProxy proxy;
    private final SteadyLoad load;

    StormTest(Cluster cluster) throws IOException {
        this.cluster = cluster;
        this.proxy = new FaultProxy(cluster, ADMISSION, CONTROLLER, SCHEDULER);
        this.load = new SteadyLoad(cluster);
    }

    @AfterEach
    void close() throws IOException {
        load.close();
        proxy.close();
    }

    @Test
    void everyJobFinishesExactlyOnceAndNoNodeIsOverbooked() throws Exception {
        load.awaitProgress("the start");
        garbleObjects();
        killEachService();
        refuseAndDelayCalls();
        silenceWatches();
        restartTheControlPlane();
        pauseTheLeaders();
        load.finishAndAudit();
    }

    /** They stay, so every later list meets them too. */
    private void garbleObjects() {
        new Scene(cluster)
                .submit(
                        vcjob("garbled", 1).with("{'maxRetry': " + FaultProxy.GARBLED + "}"),
                        "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: garbled}, spec: {minMember: "
                                + FaultProxy.GARBLED + "}}");
        cluster.awaitEvent("garbled", "Unreadable", "bad");
        cluster.eventually(() -> assertThat(cluster.log(SCHEDULER)).contains("garbled is set aside"));
    }

    private void killEachService() {
        for (Component service : Component.SERVICES) {
            cluster.kill(service);
            cluster.start(service);
            load.awaitProgress("a kill of " + service);
        }
    }

    private void refuseAndDelayCalls() {
        var dice = new Random(1);
        proxy.treat(call -> {
            switch (dice.nextInt(25)) {
                case 0 -> call.fail(429);
                case 1 -> call.fail(500);
                case 2 -> call.fail(503);
                case 3 -> {
                    if (call.isWrite()) {
                        call.loseReply();
                    } else {
                        call.pass();
                    }
                }
                case 4, 5 -> call.passSlowly(Duration.ofMillis(200 + dice.nextInt(1500)));
                default -> call.pass();
            }
        });
        load.awaitProgress("refusals, lost replies and slow ones");
        proxy.heal();
    }

    /** It begins with a bind, so that work is under way. That may be the repeat of one that the scheduler has already seen. */
    private void silenceWatches() {
        List<FaultProxy.Call> silenced = new CopyOnWriteArrayList<>();
        proxy.treat(call -> {
            if (call.path().endsWith("/binding") && silenced.isEmpty()) {
                silenced.addAll(proxy.silence(watch ->
                        (watch.isFrom(SCHEDULER) && !watch.path().contains("/leases")) || watch.isWebSocket()));
            }
            call.pass();
        });
        cluster.eventually(() ->
                assertThat(silenced).anyMatch(watch -> watch.isFrom(SCHEDULER)).anyMatch(FaultProxy.Call::isWebSocket));
        proxy.heal();
        load.awaitProgress("silent watches");
        assertThat(cluster.log(SCHEDULER)).contains("reconnecting the watches");
        assertThat(cluster.log(CONTROLLER)).contains("an informer has fallen silent");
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
        try (var controller = Replica.start(cluster.sandbox(), CONTROLLER, "standby", Map.of());
                var scheduler = Replica.start(cluster.sandbox(), SCHEDULER, "standby", Map.of())) {
            signal("STOP", services);
            try {
                cluster.eventually(() -> assertThat(List.of(controller.leads(), scheduler.leads()))
                        .containsOnly(true));
            } finally {
                signal("CONT", services);
            }
            for (Component service : services) {
                cluster.eventually(
                        () -> assertThat(cluster.sandbox().isRunning(service)).isFalse());
                assertThat(cluster.log(service)).contains("was lost, and is now held by \"standby");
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
