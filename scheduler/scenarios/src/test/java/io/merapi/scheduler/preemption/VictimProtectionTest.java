package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;

/** Each setting that protects a pod from eviction does so, and the preemptor's message names it. */
class VictimProtectionTest {
    private final SchedulerFixture cluster = new SchedulerFixture().configure(WITH_PREEMPTION);

    private void assertNotEvicted(JobWrapper victim, JobWrapper preemptor, String messageEnd) {
        cluster.addNodes(1, 2).add(victim).advanceSeconds(1).add(preemptor).advanceSeconds(5);
        assertThat(cluster.evictedPods()).isEmpty();
        assertThat(preemptor.reason()).isEqualTo("NotEnoughResources");
        assertThat(preemptor.message()).endsWith(messageEnd);
    }

    @Test
    void conformance() {
        assertNotEvicted(
                job("v", pods(2).spec(spec -> spec.withPriorityClassName("system-node-critical"))),
                job("urgent", pods(1)).priority("high"),
                "protected by the conformance plugin");
    }

    @Test
    void aGroupThatIsNotPreemptable() {
        assertNotEvicted(
                job("v", pods(2)).annotated(Keys.PREEMPTABLE, "no idea"),
                job("urgent", pods(1)).priority("high"),
                "volcano.sh/preemptable: false");
    }

    @Test
    void aCooldownUntilItEnds() {
        cluster.configure(withPlugin(WITH_PREEMPTION, "cdp"));
        assertNotEvicted(
                job("v", pods(2).label(Keys.COOLDOWN_TIME, "90s")),
                job("urgent", pods(1)).priority("high"),
                "volcano.sh/cooldown-time until 2026-01-01T00:01:30Z");
        cluster.advanceSeconds(85);
        assertThat(cluster.runningPods("urgent")).hasSize(1);
    }

    @Test
    void aDisruptionBudgetThatIsSpentAcrossPlans() {
        cluster.configure(withPlugin(WITH_PREEMPTION, "pdb")).apply(PodDisruptionBudget.class, """
                    {'metadata': {'namespace': 'ns', 'name': 'keep', 'uid': 'k'}, 'spec': {'selector': {'matchLabels': {'app': 'v'}}},
                     'status': {'observedGeneration': 1, 'disruptionsAllowed': 1, 'desiredHealthy': 2}}""");
        cluster.addNodes(1, 3)
                .add(job("v", pods(3).minAvailable(1).label("app", "v")))
                .advanceSeconds(1)
                .add(job("urgent", pods(1)).priority("high"))
                .runUntilIdle()
                .add(job("second", pods(1)).priority("high"))
                .assertSteadyState();
        assertThat(cluster.evictedPods()).hasSize(1);
        assertThat(cluster.job("second").message()).endsWith("protected by PodDisruptionBudget ns/keep");
    }

    @Test
    void aQueueThatIsNotReclaimable() {
        cluster.add(queue("a").unreclaimable(), queue("b"));
        assertNotEvicted(
                job("v", pods(2).minAvailable(1)).inQueue("a"),
                job("c", pods(1)).inQueue("b"),
                "reclaimable: false on queue \"a\"");
    }

    @Test
    void aGuarantee() {
        cluster.add(queue("a").guarantee("cpu", 1), queue("b"));
        assertNotEvicted(
                job("v", pods(2)).inQueue("a"), job("c", pods(1)).inQueue("b"), "the guarantee of queue \"a\"");
    }

    @Test
    void aPreemptorThatNeverPreempts() {
        assertNotEvicted(
                job("v", pods(2)),
                job("urgent", pods(1).spec(spec -> spec.withPreemptionPolicy("Never")))
                        .priority("high"),
                "preemptionPolicy: Never");
    }
}
