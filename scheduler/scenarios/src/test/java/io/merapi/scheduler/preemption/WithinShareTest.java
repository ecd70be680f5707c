package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_CAPACITY_PLUGIN;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.merapi.api.Keys;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Under nonPreemptable: WithinShare, what a tenant can set protects only its queue's share: here 4 of 8 GPUs. */
class WithinShareTest {
    private static final String WITHIN_SHARE = "{'nonPreemptable': 'WithinShare'}";

    /** The protections that whoever submits a job can give it. */
    enum Protection {
        ON_THE_GROUP,
        ON_THE_PODS,
        MALFORMED,
        COOLDOWN,
        DISRUPTION_BUDGET,
        CRITICAL_CLASS;

        JobWrapper protect(String name, TaskWrapper task) {
            return switch (this) {
                case ON_THE_GROUP -> job(name, task).annotated(Keys.PREEMPTABLE, "false");
                case ON_THE_PODS -> job(name, task.label(Keys.PREEMPTABLE, "false"));
                case MALFORMED -> job(name, task.annotated(Keys.PREEMPTABLE, "never"));
                case COOLDOWN -> job(name, task.label(Keys.COOLDOWN_TIME, "9999h"));
                case DISRUPTION_BUDGET -> job(name, task.label("app", "kept"));
                case CRITICAL_CLASS -> job(name, task.spec(spec -> spec.withPriorityClassName("system-node-critical")));
            };
        }
    }

    private final SchedulerFixture cluster = new SchedulerFixture()
            .configure(withPlugin(withPlugin(WITH_PREEMPTION, "cdp"), "pdb"))
            .add(queue("a"), queue("b"))
            .add(node("n", 64).with(NVIDIA, 8))
            .apply(PodDisruptionBudget.class, """
                {'metadata': {'namespace': 'ns', 'name': 'keep', 'uid': 'k'}, 'spec': {'selector': {'matchLabels': {'app': 'kept'}}},
                 'status': {'observedGeneration': 1, 'disruptionsAllowed': 0, 'desiredHealthy': 8}}""");

    private static TaskWrapper gpus(int pods) {
        return pods(pods).with(NVIDIA, 1);
    }

    private void runProtected(Protection protection, int jobs) {
        IntStream.range(0, jobs)
                .forEach(index ->
                        cluster.add(protection.protect("kept" + index, gpus(1)).inQueue("b")));
        cluster.advanceSeconds(5);
    }

    private int claim(TaskWrapper task) {
        cluster.add(job("c", task).inQueue("a")).advanceSeconds(5);
        return cluster.runningPods("c").size();
    }

    @ParameterizedTest
    @EnumSource
    void withoutThePolicyATenantKeepsAllEightGpus(Protection protection) {
        runProtected(protection, 8);
        assertThat(claim(gpus(8).minAvailable(1))).isZero();
    }

    @ParameterizedTest
    @EnumSource
    void withItTheTenantKeepsItsShare(Protection protection) {
        cluster.queuePolicy("b", WITHIN_SHARE);
        runProtected(protection, 8);
        assertThat(claim(gpus(8).minAvailable(1))).isEqualTo(4);
        cluster.assertSteadyState();
        assertThat(cluster.evictedPods()).hasSize(4);
    }

    @ParameterizedTest
    @EnumSource
    void podsWithoutAProtectionGoFirst(Protection protection) {
        cluster.queuePolicy("root", WITHIN_SHARE)
                .add(job("plain", gpus(2)).inQueue("b").priority("high"));
        runProtected(protection, 6);
        assertThat(claim(gpus(2))).isEqualTo(2);
        assertThat(cluster.evictedPods()).containsExactlyInAnyOrder("plain-w-0", "plain-w-1");
    }

    @Test
    void oneGangThatIsLargerThanTheShareIsNotProtected() {
        cluster.queuePolicy("b", WITHIN_SHARE);
        cluster.add(Protection.ON_THE_GROUP.protect("all", gpus(8)).inQueue("b"))
                .advanceSeconds(5);
        assertThat(claim(gpus(4))).isEqualTo(4);
    }

    @Test
    void aSmallGuaranteeDoesNotShieldALargeGangAndIsStillKept() {
        cluster.add(queue("b").guarantee(NVIDIA, 2)).queuePolicy("b", WITHIN_SHARE);
        cluster.add(job("all", gpus(8)).inQueue("b")).advanceSeconds(5);
        assertThat(claim(gpus(8).minAvailable(4))).isEqualTo(6);
        cluster.add(job("guaranteed", gpus(2)).inQueue("b")).advanceSeconds(5);
        assertThat(cluster.runningPods("guaranteed")).hasSize(2);
    }

    @Test
    void oneProtectedPodDoesNotShieldALargeGang() {
        cluster.queuePolicy("b", WITHIN_SHARE);
        cluster.add(job(
                                "all",
                                gpus(7),
                                TaskWrapper.task("shield", 1).with(NVIDIA, 1).label(Keys.PREEMPTABLE, "false"))
                        .inQueue("b"))
                .advanceSeconds(5);
        assertThat(claim(gpus(4))).isEqualTo(4);
    }

    @Test
    void protectedPodsWithinTheShareStayWhenOnlyTheyAreInTheWay() {
        cluster.queuePolicy("b", WITHIN_SHARE).add(node("n", 64).with(NVIDIA, 4).label("rack", "wanted"));
        runProtected(Protection.ON_THE_GROUP, 4);
        cluster.add(node("other", 64).with(NVIDIA, 4));
        cluster.add(job("plain", gpus(4).minAvailable(1)).inQueue("b")).advanceSeconds(5);
        assertThat(claim(gpus(4).nodeSelector("rack", "wanted"))).isZero();
        assertThat(cluster.job("c").message()).endsWith("protected by volcano.sh/preemptable: false");
    }

    @Test
    void theShareIsWhatTheQueueDeservesUnderTheCapacityPlugin() {
        cluster.configure(WITH_CAPACITY_PLUGIN)
                .add(queue("a").deserved(NVIDIA, 8), queue("b").deserved(NVIDIA, 6))
                .queuePolicy("b", WITHIN_SHARE);
        runProtected(Protection.ON_THE_PODS, 8);
        assertThat(claim(gpus(8).minAvailable(1))).isEqualTo(2);
    }

    @Test
    void itStillProtectsAgainstAHigherPriorityInTheSameQueue() {
        cluster.queuePolicy("b", WITHIN_SHARE);
        runProtected(Protection.ON_THE_GROUP, 8);
        cluster.add(job("urgent", gpus(1)).inQueue("b").priority("high")).advanceSeconds(5);
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aNewPolicyEndsNoRunThatBeganBeforeIt() {
        runProtected(Protection.ON_THE_GROUP, 8);
        cluster.queuePolicy("b", WITHIN_SHARE);
        assertThat(claim(gpus(4))).isZero();
    }

    @Test
    void norDoesAddingTheSettingToAnOldPolicy() {
        cluster.queuePolicy("b", "{}");
        runProtected(Protection.ON_THE_GROUP, 6);
        cluster.apply(QueuePolicy.class, """
                {'metadata': {'name': 'b', 'creationTimestamp': '2025-01-01T00:00:00Z',
                              'annotations': {'merapi.io/within-share-since': '2026-01-01T00:00:05Z'}},
                 'spec': {'nonPreemptable': 'WithinShare'}}""");
        cluster.add(Protection.ON_THE_GROUP.protect("later", gpus(2)).inQueue("b"))
                .advanceSeconds(5)
                .restartScheduler();
        assertThat(claim(gpus(4).minAvailable(1))).isEqualTo(2);
        assertThat(cluster.evictedPods()).allMatch(pod -> pod.startsWith("later"));
    }

    @Test
    void podsThatAreLeavingDoNotCountAsProtected() {
        cluster.queuePolicy("b", WITHIN_SHARE).add(node("n", 64).with(NVIDIA, 4).label("rack", "wanted"));
        runProtected(Protection.ON_THE_GROUP, 4);
        cluster.keepEvictedPodsTerminating().add(node("other", 64).with(NVIDIA, 4));
        cluster.add(job("plain", gpus(2)).inQueue("b"), job("ending", gpus(2)).inQueue("b"))
                .advanceSeconds(5);
        cluster.podsOf("ending").forEach(cluster::terminate);
        claim(gpus(4).minAvailable(1).nodeSelector("rack", "wanted"));
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void waitingForItsOwnVictimsDoesNotProtectAGang() {
        cluster.keepEvictedPodsTerminating()
                .add(job("slow", gpus(1)).inQueue("b").gracePeriod(365 * 86_400))
                .add(job("big", gpus(7)).inQueue("b").priority("high"))
                .advanceSeconds(5)
                .add(job("big", gpus(8)).inQueue("b").priority("high"))
                .advanceSeconds(5);
        assertThat(cluster.evictedPods()).containsExactly("slow-w-0");
        claim(gpus(4));
        assertThat(cluster.evictedPods())
                .filteredOn(pod -> pod.startsWith("big"))
                .hasSize(7);
        cluster.removeTerminatingPods().advanceSeconds(5);
        assertThat(cluster.runningPods("c")).hasSize(4);
    }

    @ParameterizedTest
    @CsvSource({"8, 8", "4, 0"})
    void preemptingItsOwnSlowPodsKeepsAQueueNoMoreThanItsShare(int size, int cuts) {
        cluster.queuePolicy("b", WITHIN_SHARE)
                .add(node("n", 64).with(NVIDIA, size).label("rack", "wanted"))
                .keepEvictedPodsTerminating()
                .add(job("slow", gpus(size)).inQueue("b").gracePeriod(365 * 86_400))
                .advanceSeconds(5)
                .add(node("other", 64).with(NVIDIA, 8 - size))
                .add(job("urgent", gpus(size).nodeSelector("rack", "wanted"))
                        .inQueue("b")
                        .priority("high"))
                .advanceSeconds(5);
        claim(gpus(4).nodeSelector("rack", "wanted"));
        assertThat(gracePeriodsEndedIn(590)).isZero();
        assertThat(gracePeriodsEndedIn(15)).isEqualTo(cuts);
    }

    @Test
    void whatTheOperatorSetsStillProtects() {
        cluster.queuePolicy("b", "{'nonPreemptable': 'WithinShare', 'runTime': {'protected': '10m'}}");
        runProtected(Protection.ON_THE_GROUP, 8);
        assertThat(claim(gpus(4))).isZero();
        cluster.add(queue("b").unreclaimable()).advanceSeconds(600);
        assertThat(cluster.evictedPods()).isEmpty();
        cluster.add(queue("b")).advanceSeconds(1);
        assertThat(cluster.runningPods("c")).hasSize(4);
    }

    @ParameterizedTest
    @CsvSource({"true, false", "false, false", "true, true"})
    void aYearOfGraceIsCutToTenMinutes(boolean evicted, boolean restart) {
        cluster.queuePolicy("b", WITHIN_SHARE).keepEvictedPodsTerminating();
        JobWrapper slow = job("slow", gpus(8)).inQueue("b").gracePeriod(365 * 86_400);
        cluster.add(slow).advanceSeconds(5);
        if (!evicted) {
            cluster.podsOf("slow").forEach(cluster::terminate);
        }
        claim(gpus(4));
        cluster.add(job("waiting", gpus(4)).inQueue("a"));
        if (restart) {
            cluster.restartScheduler();
        }
        assertThat(gracePeriodsEndedIn(590)).isZero();
        assertThat(gracePeriodsEndedIn(15)).isEqualTo(8);
        assertThat(gracePeriodsEndedIn(90)).isZero();
        cluster.removeTerminatingPods().advanceSeconds(1);
        assertThat(cluster.runningPods("c")).hasSize(4);
    }

    @Test
    void withoutThePolicyNoGracePeriodIsCut() {
        cluster.keepEvictedPodsTerminating()
                .add(job("slow", gpus(8)).inQueue("b").gracePeriod(3_600))
                .advanceSeconds(5);
        claim(gpus(4));
        assertThat(cluster.evictedPods()).hasSize(8);
        assertThat(gracePeriodsEndedIn(1_800)).isZero();
    }

    private long gracePeriodsEndedIn(int seconds) {
        return cluster.effectsOf(() -> cluster.advanceSeconds(seconds)).stream()
                .filter(Effect.EndGracePeriod.class::isInstance)
                .count();
    }

    @Test
    void aReservationBeyondTheShareIsNotProtectedEither() {
        cluster.queuePolicy("b", WITHIN_SHARE)
                .add(job("first", gpus(1)).inQueue("b"))
                .advanceSeconds(1);
        cluster.add(Protection.ON_THE_GROUP.protect("all", gpus(8)).inQueue("b"))
                .advanceSeconds(11 * 60);
        assertThat(cluster.job("all").message()).contains("nodes are reserved for it");
        assertThat(claim(gpus(4))).isEqualTo(4);
    }
}
