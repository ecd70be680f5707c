package io.merapi.scheduler.plugins;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Keys;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.ActionSettings;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.NodeLoad;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plugins.usage.UsageSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The plugins that the built-in configuration leaves out, and their arguments. */
class OptionalPluginsTest {
    private static final String SHUFFLING = SchedulerConfig.BUILT_IN.replace("backfill", "backfill, shuffle");

    private final SchedulerFixture cluster = new SchedulerFixture();

    private void quota(int used) {
        cluster.apply(
                ResourceQuota.class,
                "{'metadata': {'namespace': 'ns', 'name': 'team', 'uid': 't'}, 'status': {'hard': {'requests.cpu': '4'}, 'used': {'requests.cpu': '%d'}}}"
                        .formatted(used));
    }

    private void loads(double first, double second) {
        cluster.submit(
                new Change.NodeLoadsMeasured(Map.of("n0", new NodeLoad(first, 0), "n1", new NodeLoad(second, 0))));
    }

    @Test
    void resourceQuotaCountsTheGroupsWhosePodsAreYetToCome() {
        quota(1);
        cluster.configure(withPlugin("resourcequota"))
                .addNodes(1, 16)
                .add(job("a", pods(2)).podCreationPaused(), job("b", pods(2)))
                .advanceSeconds(1);
        assertThat(List.of(cluster.job("a").phase(), cluster.job("b").phase())).containsExactly("Inqueue", "Pending");
        assertThat(cluster.job("b").message())
                .isEqualTo("it needs 2 requests.cpu, more than is left of ResourceQuota \"team\"");
        quota(3);
        cluster.resumePodCreation("a").assertSteadyState();
        assertThat(cluster.job("b").phase()).isEqualTo("Pending");
        quota(2);
        assertThat(cluster.runUntilIdle().runningPods("b")).hasSize(2);
    }

    @Test
    void strategyFitPacksOneResourceAndSpreadsAnotherUnlessThePodSaysOtherwise() {
        cluster.configure(
                withPlugin(
                        "resource-strategy-fit, arguments: {resources: {'amd.com/*': {type: MostAllocated, weight: 9}, cpu: {type: LeastAllocated}}}"));
        cluster.add(node("n0", 16).with(GPU, 4), node("n1", 16).with(GPU, 4))
                .add(job("cpu", pods(2)))
                .runUntilIdle()
                .add(job("gpu", pods(2).with(GPU, 1)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("cpu")).doesNotHaveDuplicates();
        assertThat(cluster.nodesOf("gpu")).containsExactly("n0", "n0");
        cluster.add(job("own", pods(2).annotated("volcano.sh/resource-strategy-scoring-type", "MostAllocated")))
                .runUntilIdle();
        assertThat(cluster.nodesOf("own")).containsExactly("n0", "n0");
    }

    @Test
    void scarceNodesAreAvoidedAndKeepCpuForTheirGpus() {
        cluster.configure(
                withPlugin(
                        "resource-strategy-fit, arguments: {resourceStrategyFitWeight: 0, sra: {enable: true, resources: amd.com/gpu, weight: 2}, "
                                + "proportional: {enable: true, resources: amd.com/gpu, resourceProportion: {amd.com/gpu.cpu: 3}}}"));
        cluster.add(node("gpu", 8).with(GPU, 2), node("plain", 9))
                .add(job("a", pods(9)))
                .runUntilIdle()
                .add(job("b", pods(3).minAvailable(1)))
                .assertSteadyState();
        assertThat(cluster.nodesOf("a")).containsOnly("plain");
        assertThat(cluster.nodesOf("b")).containsExactly("gpu", "gpu");
        assertThat(cluster.job("b").message()).contains("keep their free cpu and memory for their idle amd.com/gpu");
    }

    @Test
    void usagePrefersIdleNodesRefusesBusyOnesAndForgetsOldFigures() {
        loads(70, 10);
        cluster.configure(withPlugin("usage"))
                .addNodes(2, 4)
                .add(job("a", pods(1)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("a")).containsExactly("n1");
        loads(90, 90);
        cluster.add(job("b", pods(1))).advanceSeconds(299);
        assertThat(cluster.job("b").message()).contains("busier than the usage plugin's thresholds");
        assertThat(cluster.advanceSeconds(1).runningPods("b")).hasSize(1);
    }

    @Test
    void aRevocableZoneIsLentForItsWindowAndClearedAfterIt() {
        cluster.configure(withPlugin(SHUFFLING, "tdm, arguments: {tdm.revocable-zone.night: '1:00-2:00'}"))
                .add(node("n", 8).label(Keys.REVOCABLE_ZONE, "night"));
        cluster.add(job("guest", pods(3).minAvailable(2).annotated(Keys.REVOCABLE_ZONE, "*")), job("resident", pods(1)))
                .advanceSeconds(3599);
        assertThat(cluster.job("guest").message()).contains("closed at this time of day");
        assertThat(cluster.advanceSeconds(1).runningPods("guest")).hasSize(3);
        assertThat(cluster.runningPods("resident")).isEmpty();
        assertThat(cluster.advanceSeconds(3600).runningPods("guest")).hasSize(2);
        assertThat(cluster.advanceSeconds(60).runningPods("guest")).isEmpty();
        assertThat(cluster.advanceSeconds(3600).evictedPods()).hasSize(3);
    }

    @Test
    void aBudgetKeepsPodsInAClosedZone() {
        cluster.configure(withPlugin(SHUFFLING, "tdm, arguments: {tdm.revocable-zone.night: '23:00-0:10'}"))
                .add(node("n", 8).label(Keys.REVOCABLE_ZONE, "night"));
        cluster.add(job("guest", pods(4).minAvailable(1).annotated(Keys.PREEMPTABLE, "true"))
                        .annotated(Keys.JDB_MIN_AVAILABLE, "50%"))
                .advanceSeconds(3600);
        assertThat(cluster.runningPods("guest")).hasSize(2);
    }

    @Test
    void reschedulingMovesSparePodsOffABusyNodeOnceAndNeverAGang() {
        cluster.configure(
                withPlugin(
                        SHUFFLING,
                        "rescheduling, arguments: {interval: 1m, strategies: [{name: lowNodeUtilization, params: {thresholds: {cpu: 20, memory: 20}, targetThresholds: {cpu: 60}}}]}"));
        cluster.addNodes(2, 4).add(job("gang", pods(2)), job("single", pods(1))).advanceSeconds(1);
        loads(95, 5);
        assertThat(cluster.advanceSeconds(1).nodesOf("single")).containsExactly("n1");
        for (int minute = 0; minute < 4; minute++) {
            loads(minute % 2 == 0 ? 5 : 95, minute % 2 == 0 ? 95 : 5);
            cluster.advanceSeconds(60);
        }
        assertThat(cluster.evictedPods()).containsExactly("single-w-0");
    }

    @Test
    void reschedulingLeavesAPodThatMightOnlyComeBack() {
        cluster.configure(
                withPlugin(
                        SHUFFLING,
                        "rescheduling, arguments: {strategies: [{name: lowNodeUtilization, params: {thresholds: {cpu: 20, memory: 20}, targetThresholds: {cpu: 60}}}]}"));
        cluster.addNodes(2, 4)
                .add(job("pinned", pods(1).nodeSelector("kubernetes.io/hostname", "n0")))
                .advanceSeconds(1);
        loads(95, 5);

        assertThat(cluster.advanceSeconds(5).evictedPods()).isEmpty();
    }

    @Test
    void settingsOfActionsLoadAndNestedOnesToo() {
        SchedulerConfig config = SchedulerConfigParser.parse("""
                actions: enqueue, allocate, preempt, reclaim, gangpreempt, gangreclaim, backfill, shuffle
                configurations:
                - {name: allocate, arguments: {reservation.after: 0s, reservation.limit: 1, reservation.holdFor: 2h}}
                - {name: backfill, arguments: {backfill.evictOverruns: false, backfill.overrunGrace: 5m}}
                - {name: gangreclaim, arguments: {maxDomains: 2, allowWholeBundle: false}}
                metrics: {type: prometheus, address: "http://localhost:9090", interval: 10s, tls.insecureSkipVerify: "true"}
                tiers:
                - plugins:
                  - {name: gang}
                  - {name: usage, arguments: {usage.weight: 1, cpu.weight: 2, memory.weight: 3, thresholds: {cpu: 70, mem: 60}}}
                  - {name: network-topology-aware, arguments: {weight: 2, hypernode.binpack.cpu: 2, hypernode.binpack.normal-pod.fading: 0.5}}
                  - {name: tdm, arguments: {tdm.revocable-zone.z: 10:00-21:00, tdm.evict.period: 5s, tdm.timezone: Asia/Jakarta}}
                """);
        assertThat(config.warnings()).isEmpty();
        assertThat(config.actionSettings())
                .isEqualTo(new ActionSettings(
                        new ActionSettings.ReservationSettings(1, Duration.ZERO, Duration.ofHours(2)),
                        null,
                        new ActionSettings.EvictionSettings(true, 8),
                        new ActionSettings.EvictionSettings(false, 2),
                        Duration.ofMinutes(30)));
        assertThat(config.plugin(UsageSettings.class)).contains(new UsageSettings(1, 2, 3, 70, 60));
        assertThat(config.loadSource().interval()).hasSeconds(10);
    }

    @Test
    void aWrongNestedArgumentAndAPluginThatMayWaitOnlyWarn() {
        assertThat(SchedulerConfigParser.parse("""
                actions: allocate, shuffle
                tiers:
                - plugins:
                  - {name: gang}
                  - {name: tdm, arguments: {tdm.revocable-zone.z: noon}}
                  - {name: resource-strategy-fit, arguments: {resources: [cpu]}}
                  - {name: extender}
                  - {name: numa-aware}
                """).warnings())
                .containsExactly(
                        "line 5: tdm.revocable-zone.z must be a window such as 22:00-06:00; its default is used",
                        "line 6: resources must be a mapping of keys to values; its default is used",
                        "line 7: plugin extender is accepted but has no effect",
                        "line 8: plugin numa-aware is accepted but has no effect");
    }
}
