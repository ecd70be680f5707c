package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withArguments;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A reclaim that idles more than it gives is a last resort. Each node has 8 GPUs, and each pod fills a node. */
class WastefulReclaimTest {
    private static final int MINUTE = 60;
    private static final String WAITS =
            "reclaiming now would idle more than it gives, so it first waits for jobs to end, until ";

    private final SchedulerFixture cluster =
            new SchedulerFixture().configure(WITH_PREEMPTION).add(queue("a"), queue("b"), queue("c"));

    private void addNodes(int count) {
        IntStream.range(0, count)
                .forEach(index -> cluster.add(node("n" + index, 64).with(NVIDIA, 8)));
    }

    private static JobWrapper gang(String name, String queue, int gpus) {
        return job(name, pods(gpus / 8).with(NVIDIA, 8)).inQueue(queue);
    }

    /** The victim fills 256 GPUs from 00:00, and the claimant arrives at 00:01. */
    private JobWrapper claim(JobWrapper victim, JobWrapper claimant) {
        addNodes(32);
        cluster.add(victim).advanceSeconds(MINUTE).add(claimant).advanceSeconds(MINUTE);
        return claimant;
    }

    private JobWrapper claimFrom(JobWrapper victim) {
        return claim(victim, gang("small", "a", 64));
    }

    private void assertReclaimsInMinutes(int minutes) {
        cluster.advanceSeconds(minutes * MINUTE - 1);
        assertThat(cluster.evictedPods()).isEmpty();
        cluster.advanceSeconds(5);
        assertThat(cluster.runningPods("small")).hasSize(8);
        assertThat(cluster.job("small").annotations).doesNotContainKey(Keys.RECLAIM_AFTER);
    }

    @ParameterizedTest
    @EnumSource(names = {"CONTROLLER", "CREATES_PODS_AT_ONCE"})
    void theClaimantWaitsHalfAnHourAndSaysUntilWhen(JobWrapper.PodOwner owner) {
        JobWrapper small = claim(gang("big", "b", 256), gang("small", "a", 64).owner(owner));
        assertThat(small.reason()).isEqualTo("NotEnoughResources");
        assertThat(small.message()).contains(WAITS + "2026-01-01T00:31:00Z");
        assertReclaimsInMinutes(29);
    }

    @Test
    void theEndSurvivesRestartsAndANewConfiguration() {
        claimFrom(gang("big", "b", 256));
        cluster.advanceSeconds(10 * MINUTE - 75).assertSteadyState();
        cluster.advanceSeconds(10 * MINUTE).restartScheduler().advanceSeconds(MINUTE);
        cluster.configure(withArguments(WITH_PREEMPTION, "allocate", "reservation.limit: 2"));
        assertReclaimsInMinutes(8);
    }

    @Test
    void aForgedEndDoesNotShortenTheWait() {
        JobWrapper small = claimFrom(gang("big", "b", 256));
        cluster.add(small.annotated(Keys.RECLAIM_AFTER, "2020-01-01T00:00:00Z")).restartScheduler();
        assertReclaimsInMinutes(29);
    }

    @Test
    void theWaitLastsUntilTheEstimatesFreeEnough() {
        JobWrapper small =
                claimFrom(gang("big", "b", 256).runningEstimate(90 * MINUTE).runsFor(90 * MINUTE));
        assertThat(small.message()).contains(WAITS + "2026-01-01T01:32:00Z", "expected to start by 2026-01-01T01:30");
        cluster.advanceSeconds(89 * MINUTE);
        assertThat(cluster.runningPods("small")).hasSize(8);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aVictimThatRaisesItsEstimateDoesNotPutTheEndOff() {
        claimFrom(gang("big", "b", 256).runningEstimate(40 * MINUTE));
        cluster.advanceSeconds(30 * MINUTE).add(cluster.job("big").runningEstimate(100 * MINUTE));
        assertReclaimsInMinutes(10);
    }

    @Test
    void anEstimateThatIsFarOffIsNotWaitedFor() {
        JobWrapper small = claimFrom(gang("big", "b", 256).runningEstimate(600 * MINUTE));
        assertThat(small.message()).doesNotContain("expected to start");
        assertReclaimsInMinutes(29);
    }

    @Test
    void capacityThatComesFreeBitByBitIsKeptForTheClaimant() {
        addNodes(40);
        cluster.add(gang("big", "b", 256));
        for (int index = 1; index <= 8; index++) {
            cluster.add(gang("short" + index, "c", 8).runsFor(index * MINUTE).runningEstimate(index * MINUTE));
        }
        cluster.advanceSeconds(5).add(gang("small", "a", 64)).advanceSeconds(5);
        IntStream.range(0, 4).forEach(index -> cluster.add(gang("next" + index, "c", 8)));
        cluster.advanceSeconds(8 * MINUTE);
        assertThat(cluster.runningPods("small")).hasSize(8);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aPlanThatIdlesLessIsPreferredEvenToALowerPriority() {
        addNodes(40);
        cluster.configure(WITH_PREEMPTION.replace("preempt, ", ""));
        cluster.add(gang("big", "b", 256), gang("other", "b", 64).priority("high"))
                .advanceSeconds(MINUTE)
                .add(gang("small", "a", 64))
                .advanceSeconds(5);
        assertThat(cluster.runningPods("small")).hasSize(8);
        assertThat(cluster.runningPods("big")).hasSize(32);
    }

    @Test
    void butNotIfItsVictimWouldThenPreemptTheLargeGang() {
        addNodes(40);
        cluster.add(gang("big", "b", 256), gang("other", "b", 64).priority("high"))
                .advanceSeconds(MINUTE)
                .add(gang("small", "a", 64));
        assertReclaimsInMinutes(30);
        assertThat(cluster.evictedPods()).allMatch(pod -> pod.startsWith("big"));
    }

    @Test
    void theLastResortIdlesAsLittleAsItCan() {
        cluster.configure(WITH_PREEMPTION.replace("preempt, ", ""));
        addNodes(52);
        cluster.add(gang("big", "b", 256), gang("other", "b", 160).priority("high"))
                .advanceSeconds(MINUTE)
                .add(gang("small", "a", 64));
        assertReclaimsInMinutes(30);
        assertThat(cluster.runningPods("big")).hasSize(32);
    }

    @Test
    void aReclaimThatGivesAsMuchAsItIdlesIsMadeAtOnce() {
        claim(gang("big", "b", 256), gang("half", "a", 128));
        assertThat(cluster.runningPods("half")).hasSize(16);
    }

    @Test
    void capacityThatOtherWaitingJobsWouldUseIsNotIdle() {
        claimFrom(gang("big", "b", 256));
        cluster.add(gang("second", "a", 64), gang("third", "c", 64)).advanceSeconds(5);
        assertThat(cluster.runningPods("small")).hasSize(8);
        assertThat(cluster.runningPods("third")).hasSize(8);
    }

    @Test
    void capacityThatTheClaimantsExtraPodsWouldUseIsNotIdle() {
        claim(
                gang("big", "b", 256),
                job("elastic", pods(24).minAvailable(2).with(NVIDIA, 8)).inQueue("a"));
        assertThat(cluster.runningPods("elastic")).hasSize(24);
    }

    @Test
    void jobsThatTheirQueueWouldNotLetStartDoNotCount() {
        cluster.add(queue("a").capability(NVIDIA, 64));
        claimFrom(gang("big", "b", 256));
        IntStream.range(0, 4).forEach(index -> cluster.add(gang("more" + index, "a", 64)));
        assertReclaimsInMinutes(29);
        cluster.advanceSeconds(MINUTE);
        assertThat(cluster.job("more0").annotations).doesNotContainKey(Keys.RECLAIM_AFTER);
    }

    @Test
    void norDoJobsBeyondTheirUsersLimit() {
        cluster.queuePolicy("a", "{'perUser': {'maxRunningJobs': 1}}");
        claimFrom(gang("big", "b", 256));
        IntStream.range(0, 4).forEach(index -> cluster.add(gang("more" + index, "a", 64)));
        assertReclaimsInMinutes(29);
    }

    @Test
    void norDoJobsBeyondTheirQueuesLimitOfJobs() {
        cluster.add(queue("a").annotated("merapi.io/max-running-jobs", "1"));
        claimFrom(gang("big", "b", 256));
        IntStream.range(0, 4).forEach(index -> cluster.add(gang("more" + index, "a", 64)));
        assertReclaimsInMinutes(29);
    }

    @Test
    void aHigherPriorityInTheSameQueueDoesNotWait() {
        claim(gang("big", "a", 256), gang("small", "a", 64).priority("high"));
        assertThat(cluster.runningPods("small")).hasSize(8);
    }

    @Test
    void aGuaranteeIsNotWaitedFor() {
        claimFrom(gang("big", "b", 256));
        cluster.add(queue("a").guarantee(NVIDIA, 64)).advanceSeconds(5);
        assertThat(cluster.runningPods("small")).hasSize(8);
    }

    @Test
    void theWaitCanBeTurnedOff() {
        cluster.configure(withArguments(WITH_PREEMPTION, "reclaim", "reclaim.waitBeforeIdling: 0s"));
        claimFrom(gang("big", "b", 256));
        assertThat(cluster.runningPods("small")).hasSize(8);
    }

    @Test
    void withoutGpusIdlingUpToOneNodeIsNotWorthAWait() {
        cluster.addNodes(1, 8).add(job("v", pods(8)).inQueue("b")).advanceSeconds(1);
        cluster.add(job("c", pods(1)).inQueue("a")).advanceSeconds(5);
        assertThat(cluster.runningPods("c")).hasSize(1);
    }

    @Test
    void withoutGpusIdlingSeveralNodesIs() {
        cluster.addNodes(4, 8).add(job("v", pods(4).cpu(8)).inQueue("b")).advanceSeconds(1);
        cluster.add(job("c", pods(1).cpu(8)).inQueue("a")).advanceSeconds(5);
        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(cluster.job("c").message()).contains(WAITS);
    }
}
