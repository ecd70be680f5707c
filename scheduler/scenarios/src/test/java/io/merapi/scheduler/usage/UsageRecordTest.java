package io.merapi.scheduler.usage;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.usage.RawPodUsage.recorded;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.merapi.api.scheduling.Queue;
import io.merapi.api.usage.UsageKey;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.inmemory.apiserver.InMemoryApiServer;
import io.merapi.inmemory.faults.ApiCall;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the UsageRecords say, and when they are written. The fixture's clock starts at midnight on 2026-01-01. */
class UsageRecordTest {
    private static final int HOUR = 3600;
    private static final int DAY = 24 * HOUR;
    private static final String ALL_DAYS = "20";
    private static final String USER_A = "default user-a";
    private static final int SHARD = new UsageKey("default", "user-a").shard();

    private final SchedulerFixture cluster = new SchedulerFixture().addNodes(2, 8);
    private final List<ApiCall> writes = new ArrayList<>();

    UsageRecordTest() {
        cluster.interceptUsageWrites(call -> {
            writes.add(call);
            return call.serve();
        });
    }

    private static JobWrapper twoCpus(String name) {
        return job(name, pods(2)).submittedBy("user-a");
    }

    private Map<String, Double> cpuSeconds() {
        return recorded(cluster, ALL_DAYS, "cpu");
    }

    private void store(String name, String spec) {
        cluster.apply(UsageRecord.class, "{'metadata': {'name': '%s'}, 'spec': %s}".formatted(name, spec));
    }

    @Test
    void countsByQueueUserResourceAndKindOfGpu() {
        cluster.gpuKind("mi300", "{'resourceName': 'amd.com/gpu', 'nodeSelector': {'gpu': 'mi300'}}")
                .add(node("gpu", 4).with(NodeWrapper.GPU, 4).label("gpu", "mi300"))
                .add(queue("vision"))
                .add(job("train", pods(3).with(NodeWrapper.GPU, 1))
                        .inQueue("vision")
                        .submittedBy("user-a")
                        .runsFor(HOUR))
                .add(job("plain", pods(1).cpu(8)).runsFor(600))
                .advanceSeconds(2 * HOUR);

        assertThat(cpuSeconds())
                .containsOnly(entry("vision user-a", 3.0 * HOUR), entry("default namespace/ns", 4800.0));
        for (String resource : List.of("merapi.io/gpu", "gpu.merapi.io/mi300", NodeWrapper.GPU)) {
            assertThat(recorded(cluster, ALL_DAYS, resource)).containsOnly(entry("vision user-a", 3.0 * HOUR));
        }
        assertThat(recorded(cluster, ALL_DAYS, "merapi.io/cpu-without-gpus"))
                .containsOnly(entry("default namespace/ns", 4800.0));
    }

    @Test
    void splitsUseAtMidnight() {
        cluster.advanceSeconds(DAY - 100).add(twoCpus("a").runsFor(DAY + 130)).advanceSeconds(2 * DAY);

        assertThat(List.of("2026-01-01", "2026-01-02", "2026-01-03"))
                .map(day -> recorded(cluster, day, "cpu").get(USER_A))
                .containsExactly(200.0, 2.0 * DAY, 60.0);
    }

    @Test
    void labelsACompleteDayAndNeedsOnlyItsMetadataAfterARestart() {
        cluster.add(twoCpus("a")).advanceSeconds(DAY + HOUR);
        assertThat(cluster.objects(UsageRecord.class))
                .filteredOn(record -> record.json().at("/metadata/labels").has(UsageRecordName.FINAL_LABEL))
                .map(StoredObject::name)
                .containsExactly("2026-01-01-" + SHARD);

        cluster.delete(UsageRecord.class, "2026-01-01-" + SHARD)
                .apply(
                        UsageRecord.class,
                        "{'metadata': {'name': '2026-01-01-%s', 'labels': {'%s': 'true'}}}"
                                .formatted(SHARD, UsageRecordName.FINAL_LABEL));
        cluster.restartScheduler().advanceSeconds(HOUR);

        // A scheduler that took the day for unwritten would have filled it in from the pods.
        assertThat(recorded(cluster, "2026-01-01", "cpu")).isEmpty();
        assertThat(recorded(cluster, "2026-01-02", "cpu").get(USER_A)).isBetween(4.0 * HOUR - 600, 4.0 * HOUR);
    }

    @Test
    void decaysWithTheConfiguredHalfLifeAlsoAcrossARestart() {
        cluster.configure("""
                        actions: enqueue, allocate
                        tiers:
                        - plugins:
                          - name: gang
                          - {name: fairshare, arguments: {fairshare.halfLifeMinutes: 60}}
                        """)
                .add(twoCpus("a").runsFor(HOUR))
                .advanceSeconds(2 * HOUR)
                .stopSchedulerFor(Duration.ofMinutes(59))
                .add(job("b", pods(1).with("memory", 1)).submittedBy("user-a").runsFor(1))
                .advanceSeconds(61);

        // An hour of 2 CPUs is half of the steady state, and two more hours leave a quarter of that.
        assertThat(recorded(cluster, "decayed", "cpu").get(USER_A))
                .isCloseTo(2 * HOUR / Math.log(2) / 2 / 4 + 1, withinPercentage(0.01));
    }

    @Test
    void writesEveryFiveMinutesWhilePodsRunAndNeverWhenIdle() {
        cluster.advanceSeconds(DAY);
        assertThat(writes).isEmpty();

        cluster.add(twoCpus("a").runsFor(HOUR)).advanceSeconds(HOUR + 60);
        // The decayed figures and the day's totals, a minute after the start and then every five.
        assertThat(writes).hasSize(2 * 13);

        writes.clear();
        cluster.advanceSeconds(DAY).restartScheduler().advanceSeconds(200 * DAY);
        assertThat(writes).isEmpty();
    }

    @Test
    void fillsInTheTimeWithoutASchedulerFromThePods() {
        cluster.add(twoCpus("ends-meanwhile").runsFor(HOUR), twoCpus("goes-on").runsFor(4 * DAY))
                .advanceSeconds(500)
                .stopSchedulerFor(Duration.ofDays(3))
                .advanceSeconds(2 * DAY);

        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 2.0 * HOUR + 8.0 * DAY));
        assertThat(recorded(cluster, "2026-01-02", "cpu")).containsOnly(entry(USER_A, 2.0 * DAY));
    }

    @Test
    void fillsInAFinishedPodUnderTheUserThatItWasBoundFor() {
        cluster.add(twoCpus("a").runsFor(30))
                .advanceSeconds(40)
                .deletePodGroup("a")
                .restartScheduler()
                .runUntilIdle();

        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 60.0));
    }

    @Test
    void fillsInAPodThatIsLostWithItsNodeUntilItsGracePeriodEnded() {
        cluster.add(job("a", pods(1)).submittedBy("user-a").owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE))
                .advanceSeconds(200);
        PodWrapper pod = cluster.pod("a-w-0");
        NodeWrapper node = cluster.node(pod.node);
        node.ready = false;
        cluster.add(node).terminate(pod).stopSchedulerFor(Duration.ofHours(1)).advanceSeconds(HOUR);

        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 230.0));
    }

    @Test
    void losesOnlyTheLastMinutesOfAPodThatIsDeletedWhileNoSchedulerRuns() {
        cluster.add(twoCpus("a")).advanceSeconds(HOUR).deleteJob("a");
        cluster.stopSchedulerFor(Duration.ofMinutes(1)).advanceSeconds(HOUR);

        assertThat(cpuSeconds().get(USER_A)).isBetween(2.0 * (HOUR - 300), 2.0 * HOUR);
    }

    @Test
    void countsNothingTwiceWhenEveryReplyIsLost() {
        cluster.interceptUsageWrites(call -> {
            call.serve();
            return InMemoryApiServer.failure(0, "no answer");
        });
        cluster.add(twoCpus("a").runsFor(HOUR)).advanceSeconds(2 * HOUR);

        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 2.0 * HOUR));
    }

    @Test
    void catchesUpOnceRefusedWritesAreAllowedAgain() {
        cluster.interceptUsageWrites(_ -> InMemoryApiServer.failure(403, "Forbidden"));
        cluster.add(twoCpus("a").runsFor(HOUR)).advanceSeconds(HOUR).deleteJob("a");
        cluster.advanceSeconds(DAY).interceptUsageWrites(ApiCall::serve).advanceSeconds(300);

        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 2.0 * HOUR));
    }

    @Test
    void refusesTheLateWriteOfAFormerLeader() {
        cluster.add(twoCpus("a").runsFor(HOUR)).advanceSeconds(600);
        ApiCall late = writes.getLast();
        cluster.restartScheduler().advanceSeconds(HOUR);

        assertThat(late.serve().conflict()).isTrue();
        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 2.0 * HOUR));
    }

    @Test
    void takesTheLargerCountWhenAnotherLeaderHasWritten() {
        cluster.add(twoCpus("a").runsFor(HOUR)).advanceSeconds(600);
        // The other leader has counted the same pods among the others, and 100 CPU-seconds of a pod that is gone.
        store(
                "2026-01-01-" + SHARD,
                "{'through': '2026-01-01T00:10:00Z', 'resources': ['cpu'], 'queues': [{'name': 'default', 'others': [1300]}]}");
        cluster.advanceSeconds(HOUR);

        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 2.0 * HOUR), entry("default ", 100.0));
    }

    @Test
    void keepsItsCountWhenTheCacheIsRebuiltAfterAnException() {
        var fails = new AtomicBoolean();
        cluster.injectTransientFailures(() -> fails.getAndSet(false))
                .add(twoCpus("a").runsFor(HOUR), twoCpus("b").runsFor(700))
                .advanceSeconds(730);
        fails.set(true);
        cluster.advanceSeconds(HOUR);

        assertThat(cluster.failures()).hasSize(1);
        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 2.0 * (HOUR + 700)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{}",
                "{'through': 'yesterday'}",
                "{'through': '2026-01-01T00:00:00Z', 'resources': ['cpu', 'cpu']}",
                "{'through': '2026-01-01T00:00:00Z', 'queues': [{}, null]}",
                "{'through': '2026-01-01T00:00:00Z', 'resources': ['cpu'], 'queues': [{'name': 'default', 'users':"
                        + " {'user-a': [-5], 'b': [1e300], 'c': [null], 'd': null, 'e': [1, 2]}}]}"
            })
    void replacesADamagedRecordAndKeepsTheOthers(String spec) {
        store("2026-01-01-" + SHARD, spec);
        store("decayed-" + SHARD, spec);
        store("not-ours", spec);
        store(
                "2025-12-31-" + SHARD,
                "{'through': '2025-12-31T10:00:00Z', 'resources': ['cpu'], 'queues': [{'name': 'default', 'users': {'user-a': [7]}}]}");
        cluster.restartScheduler().add(twoCpus("a").runsFor(100)).advanceSeconds(HOUR);

        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 207.0));
        assertThat(recorded(cluster, "decayed", "cpu").get(USER_A)).isCloseTo(200, withinPercentage(0.1));
    }

    @Test
    void goesOnCountingAfterARecordFromTheFuture() {
        store("decayed-" + SHARD, "{'through': '2999-01-01T00:00:00Z'}");
        cluster.restartScheduler().add(twoCpus("a").runsFor(100)).advanceSeconds(HOUR);

        assertThat(recorded(cluster, "decayed", "cpu").get(USER_A)).isCloseTo(200, withinPercentage(0.1));
    }

    @Test
    void startsAgainFromZeroWhenTheDecayedRecordIsDeleted() {
        cluster.add(twoCpus("a").runsFor(HOUR + 100))
                .advanceSeconds(HOUR)
                .delete(UsageRecord.class, "decayed-" + SHARD)
                .advanceSeconds(HOUR);

        assertThat(recorded(cluster, "decayed", "cpu").get(USER_A)).isCloseTo(200, withinPercentage(0.1));
        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 2.0 * (HOUR + 100)));
    }

    @Test
    void deletesDaysAfterNinetyDays() {
        cluster.add(twoCpus("a").runsFor(10)).advanceSeconds(DAY);
        cluster.add(twoCpus("b").runsFor(10)).advanceSeconds(90 * DAY);
        cluster.add(twoCpus("c").runsFor(10)).advanceSeconds(HOUR);

        assertThat(cluster.objects(UsageRecord.class))
                .map(StoredObject::name)
                .containsExactlyInAnyOrder("2026-01-02-" + SHARD, "2026-04-02-" + SHARD, "decayed-" + SHARD);
    }

    @Test
    void writesNothingUntilTheKindIsServed() {
        cluster.submit(new Change.UsageRecordsServed(false))
                .add(twoCpus("a").runsFor(100))
                .advanceSeconds(HOUR);
        assertThat(writes).isEmpty();

        cluster.submit(new Change.UsageRecordsServed(true)).advanceSeconds(60);
        assertThat(cpuSeconds()).containsOnly(entry(USER_A, 200.0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"n0", "no-such-node"})
    void ignoresAPodWithANodeNameThatCannotRunThere(String node) {
        JobWrapper job = job("huge", pods(1).cpu(1_000_000)).owner(JobWrapper.PodOwner.CREATES_NO_PODS);
        PodWrapper pod = cluster.add(job).createPod(job, job.tasks.getFirst(), 0);
        pod.node = node;
        cluster.update(pod).advanceSeconds(HOUR).restartScheduler().advanceSeconds(HOUR);
        cluster.terminate(pod).stopSchedulerFor(Duration.ofHours(1)).advanceSeconds(HOUR);

        assertThat(writes).isEmpty();
    }

    @Test
    void countsOnlyItsOwnTimeAsLeaderForPrometheus() {
        cluster.add(queue("gone"))
                .add(twoCpus("a"), twoCpus("b").inQueue("gone"))
                .advanceSeconds(HOUR)
                .restartScheduler()
                .advanceSeconds(10)
                .deleteJob("b")
                .delete(Queue.class, "gone")
                .runUntilIdle();

        assertThat(cluster.usageCounters())
                .filteredOn(counter -> counter.resource().equals("cpu"))
                .containsExactly(new UsageCounters.Counter(new UsageKey("default", "user-a"), "cpu", 20));
    }
}
