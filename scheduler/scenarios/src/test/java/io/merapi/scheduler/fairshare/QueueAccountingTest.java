package io.merapi.scheduler.fairshare;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A pod is charged to the queue that it was bound in for as long as it can use its node. */
class QueueAccountingTest {
    private final SchedulerFixture cluster = new SchedulerFixture()
            .add(node("a", 4).with(GPU, 4), node("b", 4).with(GPU, 4))
            .add(queue("team").capability("cpu", 2), queue("other"))
            .add(job("first", pods(1).cpu(2)).inQueue("team").owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE))
            .advanceSeconds(2);
    private final PodWrapper pod = cluster.pod("first-w-0");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTerminatingPodStaysChargedAfterItsGroupIsDeleted(boolean restart) {
        cluster.terminate(pod).deletePodGroup("first");
        submitSecond(restart);

        assertSecondWaitsForTheCapability();
        assertThat(cluster.delete(pod).runUntilIdle().runningPods("second")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void editingGroupNameMovesNeitherTheChargeNorThePod(boolean restart) {
        pod.annotations.put(Keys.GROUP_NAME, "elsewhere");
        cluster.update(pod);
        submitSecond(restart);

        assertSecondWaitsForTheCapability();
        assertThat(cluster.job("first").phase()).isEqualTo("Running");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void movingTheGroupToAnotherQueueMovesOnlyItsLaterPods(boolean restart) {
        JobWrapper first = cluster.job("first").inQueue("other");
        first.tasks.getFirst().replicas = 2;
        cluster.add(first);
        submitSecond(restart);

        assertSecondWaitsForTheCapability();
        assertThat(cluster.runningPods("first")).hasSize(2);
        assertThat(cpuOf("other")).isEqualTo(cpuOf("team"));
    }

    @Test
    void aQueueThatIsRecreatedIsChargedForThePodsThatItHad() {
        QueueWrapper team = cluster.queue("team");
        cluster.deletePodGroup("first")
                .delete(Queue.class, "team")
                .runUntilIdle()
                .add(team);
        submitSecond(false);

        assertSecondWaitsForTheCapability();
    }

    @Test
    void theAuthorOfAPodCannotChooseItsCharge() {
        cluster.add(job("forged", pods(1).annotated(Keys.BOUND_QUEUE, "other").annotated(Keys.BOUND_GROUP, "x"))
                        .inQueue("team"))
                .advanceSeconds(5);

        assertThat(cluster.job("forged").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void aPodThatDoesNotSayItsChargeIsLeftAloneWhileItsGroupDoes() {
        pod.annotations.clear();
        cluster.update(pod).assertSteadyState();

        assertThat(pod.annotations).isEmpty();
        assertThat(cpuOf("team")).isEqualTo(2_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"deleted", "renamed", "moved"})
    void itsChargeIsWrittenOnItOnceItsGroupNoLongerSays(String edit) {
        pod.annotations.clear();
        cluster.update(pod).restartScheduler().runUntilIdle();
        switch (edit) {
            case "deleted" -> cluster.deletePodGroup("first");
            case "moved" -> cluster.add(cluster.job("first").inQueue("other"));
            default -> {
                pod.annotations.put(Keys.GROUP_NAME, "elsewhere");
                cluster.update(pod);
            }
        }
        cluster.runUntilIdle();
        submitSecond(true);

        assertSecondWaitsForTheCapability();
        assertThat(pod.annotations).containsEntry(Keys.BOUND_QUEUE, "team").containsEntry(Keys.BOUND_GROUP, "first");
    }

    @Test
    void aJobWhosePodsAreStillTerminatingCountsTowardsTheJobLimit() {
        cluster.add(queue("team").annotated(Keys.MAX_RUNNING_JOBS, "1"))
                .terminate(pod)
                .deletePodGroup("first");
        submitSecond(false);

        assertThat(cluster.job("second").reason()).isEqualTo("QueueAtJobLimit");
        assertThat(cluster.delete(pod).runUntilIdle().runningPods("second")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theChargeOfAPodOnAnUnreachableNodeEndsWithItsGracePeriod(boolean restart) {
        setReachable(false).terminate(pod);
        PodWrapper replacement = cluster.createPod(pod.job, pod.task, 1);
        (restart ? cluster.restartScheduler() : cluster).advanceSeconds(29);
        assertThat(replacement.reason()).isEqualTo("QueueAtCapability");

        cluster.advanceSeconds(2).assertSteadyState();

        assertThat(replacement.node).isNotNull().isNotEqualTo(pod.node);
        assertThat(cpuOf("team")).isEqualTo(2_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGroupWhoseOnlyPodIsLostHoldsNoMinResources(boolean restart) {
        setReachable(false).terminate(pod);
        submitSecond(restart);

        assertThat(cluster.advanceSeconds(30).runningPods("second")).hasSize(1);
    }

    @Test
    void aPodIsLostWhenItsNodeDiesAfterTheGracePeriod() {
        cluster.terminate(pod).advanceSeconds(600);
        submitSecond(false);
        assertSecondWaitsForTheCapability();

        assertThat(setReachable(false).runUntilIdle().runningPods("second")).hasSize(1);
    }

    @Test
    void aPodThatNobodyDeletesStaysChargedOnAnUnreachableNode() {
        setReachable(false).advanceSeconds(3_600);
        submitSecond(false);

        assertSecondWaitsForTheCapability();
    }

    @Test
    void aLostPodStaysUnchargedWhenItsNodeIsDeleted() {
        setReachable(false)
                .terminate(pod)
                .advanceSeconds(31)
                .deleteNode(pod.node)
                .advanceSeconds(2);

        assertThat(cpuOf("team")).isZero();
    }

    @Test
    void aLostPodIsChargedAgainIfItsNodeComesBack() {
        setReachable(false).terminate(pod).advanceSeconds(31);
        submitSecond(false);

        List<Effect> effects = cluster.effectsOf(() -> setReachable(true).advanceSeconds(2));

        assertThat(cpuOf("team")).isEqualTo(4_000);
        assertThat(warnings(effects)).hasSize(1);
    }

    @Test
    void aQueuePastItsCapabilityStartsNothingAndSaysSoOnce() {
        pod.task.cpu(3);
        List<Effect> effects = cluster.effectsOf(() -> cluster.update(pod)
                .add(job("no-cpu", pods(1).cpu(0).with(GPU, 1)).inQueue("team"))
                .advanceSeconds(60));

        assertThat(warnings(effects))
                .containsExactly("its pods use 3 cpu, more than its capability of 2 cpu; it starts nothing until enough"
                        + " of them have ended");
        assertThat(cluster.job("no-cpu").reason()).isEqualTo("QueueAtCapability");
        assertThat(cluster.job("no-cpu").message()).contains("use more than the capability of queue \"team\"");

        pod.task.cpu(2);
        assertThat(cluster.update(pod).runUntilIdle().runningPods("no-cpu")).hasSize(1);
    }

    @Test
    void aParentPastItsCapabilityStopsItsChildren() {
        cluster.add(
                        queue("parent").capability("cpu", 1),
                        queue("team").parent("parent"),
                        queue("other").parent("parent"))
                .add(job("no-cpu", pods(1).cpu(0).with(GPU, 1)).inQueue("other"))
                .advanceSeconds(5);

        assertThat(cluster.job("no-cpu").message()).contains("use more than the capability of queue \"parent\"");
    }

    private void submitSecond(boolean afterRestart) {
        (afterRestart ? cluster.restartScheduler() : cluster)
                .add(job("second", pods(1).cpu(2)).inQueue("team"))
                .advanceSeconds(5);
    }

    private void assertSecondWaitsForTheCapability() {
        assertThat(cluster.job("second").reason()).isEqualTo("QueueAtCapability");
        assertThat(cpuOf("team")).isEqualTo(2_000);
    }

    private SchedulerFixture setReachable(boolean reachable) {
        NodeWrapper node = cluster.node(pod.node);
        node.ready = reachable;
        return cluster.add(node);
    }

    private long cpuOf(String queue) {
        return cluster.queue(queue).allocated.get("cpu");
    }

    private static List<String> warnings(List<Effect> effects) {
        return effects.stream()
                .filter(Effect.RecordQueueWarning.class::isInstance)
                .map(Effect.RecordQueueWarning.class::cast)
                .filter(warning -> warning.reason().equals("OverCapability"))
                .map(Effect.RecordQueueWarning::message)
                .toList();
    }
}
