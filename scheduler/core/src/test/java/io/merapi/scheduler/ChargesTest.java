package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.GPU;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimNode;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.World;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A pod is charged to the queue that it was bound in for as long as it can use its node. */
class ChargesTest {
    private final World world = new World()
            .add(node("a", 4).with(GPU, 4), node("b", 4).with(GPU, 4))
            .add(queue("team").capability("cpu", 2), queue("other"))
            .add(job("first", pods(1).cpu(2)).in("team").owner(SimJob.Owner.CREATES_PODS_AT_ONCE))
            .after(2);
    private final SimPod pod = world.pod("first-w-0");

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTerminatingPodStaysChargedAfterItsGroupIsDeleted(boolean restart) {
        world.terminate(pod).deleteGroup("first");
        submitSecond(restart);

        assertSecondWaitsForTheCapability();
        assertThat(world.delete(pod).settle().running("second")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void editingGroupNameMovesNeitherTheChargeNorThePod(boolean restart) {
        pod.annotations.put(Keys.GROUP_NAME, "elsewhere");
        world.publish(pod);
        submitSecond(restart);

        assertSecondWaitsForTheCapability();
        assertThat(world.job("first").phase()).isEqualTo("Running");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void movingTheGroupToAnotherQueueMovesOnlyItsLaterPods(boolean restart) {
        SimJob first = world.job("first").in("other");
        first.tasks.getFirst().replicas = 2;
        world.add(first);
        submitSecond(restart);

        assertSecondWaitsForTheCapability();
        assertThat(world.running("first")).hasSize(2);
        assertThat(cpuOf("other")).isEqualTo(cpuOf("team"));
    }

    @Test
    void aQueueThatIsMadeAgainIsChargedForThePodsThatItHad() {
        world.deleteGroup("first").set(new Change.QueueGone("team")).settle().add(world.queue("team"));
        submitSecond(false);

        assertSecondWaitsForTheCapability();
    }

    @Test
    void theAuthorOfAPodCannotChooseItsCharge() {
        world.add(job("forged", pods(1).annotated(Keys.BOUND_QUEUE, "other").annotated(Keys.BOUND_GROUP, "x"))
                        .in("team"))
                .after(5);

        assertThat(world.job("forged").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void aPodThatDoesNotSayItsChargeIsLeftAloneWhileItsGroupDoes() {
        pod.annotations.clear();
        world.publish(pod).staysQuiet();

        assertThat(pod.annotations).isEmpty();
        assertThat(cpuOf("team")).isEqualTo(2_000);
    }

    @ParameterizedTest
    @ValueSource(strings = {"deleted", "renamed", "moved"})
    void itsChargeIsWrittenOnItOnceItsGroupNoLongerSays(String edit) {
        pod.annotations.clear();
        world.publish(pod).restart().settle();
        switch (edit) {
            case "deleted" -> world.deleteGroup("first");
            case "moved" -> world.add(world.job("first").in("other"));
            default -> {
                pod.annotations.put(Keys.GROUP_NAME, "elsewhere");
                world.publish(pod);
            }
        }
        world.settle();
        submitSecond(true);

        assertSecondWaitsForTheCapability();
        assertThat(pod.annotations).containsEntry(Keys.BOUND_QUEUE, "team").containsEntry(Keys.BOUND_GROUP, "first");
    }

    @Test
    void aJobWhosePodsAreStillTerminatingCountsTowardsTheJobLimit() {
        world.add(queue("team").annotated(Keys.MAX_RUNNING_JOBS, "1"))
                .terminate(pod)
                .deleteGroup("first");
        submitSecond(false);

        assertThat(world.job("second").reason()).isEqualTo("QueueAtJobLimit");
        assertThat(world.delete(pod).settle().running("second")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theChargeOfAPodOnAnUnreachableNodeEndsWithItsGracePeriod(boolean restart) {
        setReachable(false).terminate(pod);
        SimPod replacement = world.createPod(pod.job, pod.task, 1);
        (restart ? world.restart() : world).after(29);
        assertThat(replacement.reason).isEqualTo("QueueAtCapability");

        world.after(2).staysQuiet();

        assertThat(replacement.node).isNotNull().isNotEqualTo(pod.node);
        assertThat(cpuOf("team")).isEqualTo(2_000);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGroupWhoseOnlyPodIsLostKeepsNoQuota(boolean restart) {
        setReachable(false).terminate(pod);
        submitSecond(restart);

        assertThat(world.after(30).running("second")).hasSize(1);
    }

    @Test
    void aPodIsLostWhenItsNodeDiesAfterTheGracePeriod() {
        world.terminate(pod).after(600);
        submitSecond(false);
        assertSecondWaitsForTheCapability();

        assertThat(setReachable(false).settle().running("second")).hasSize(1);
    }

    @Test
    void aPodThatNobodyDeletesStaysChargedOnAnUnreachableNode() {
        setReachable(false).after(3_600);
        submitSecond(false);

        assertSecondWaitsForTheCapability();
    }

    @Test
    void aLostPodStaysUnchargedWhenItsNodeIsDeleted() {
        setReachable(false).terminate(pod).after(31).deleteNode(pod.node).after(2);

        assertThat(cpuOf("team")).isZero();
    }

    @Test
    void aLostPodIsChargedAgainIfItsNodeComesBack() {
        setReachable(false).terminate(pod).after(31);
        submitSecond(false);

        List<Effect> effects = world.effectsOf(() -> setReachable(true).after(2));

        assertThat(cpuOf("team")).isEqualTo(4_000);
        assertThat(warnings(effects)).hasSize(1);
    }

    @Test
    void aQueuePastItsCapabilityStartsNothingAndSaysSoOnce() {
        pod.task.cpu(3);
        List<Effect> effects = world.effectsOf(() -> world.publish(pod)
                .add(job("no-cpu", pods(1).cpu(0).with(GPU, 1)).in("team"))
                .after(60));

        assertThat(warnings(effects))
                .containsExactly("its pods use 3 cpu, more than its capability of 2 cpu; it starts nothing until enough"
                        + " of them have ended");
        assertThat(world.job("no-cpu").reason()).isEqualTo("QueueAtCapability");
        assertThat(world.job("no-cpu").message()).contains("use more than the capability of queue \"team\"");

        pod.task.cpu(2);
        assertThat(world.publish(pod).settle().running("no-cpu")).hasSize(1);
    }

    @Test
    void aParentPastItsCapabilityStopsItsChildren() {
        world.add(
                        queue("parent").capability("cpu", 1),
                        queue("team").under("parent"),
                        queue("other").under("parent"))
                .add(job("no-cpu", pods(1).cpu(0).with(GPU, 1)).in("other"))
                .after(5);

        assertThat(world.job("no-cpu").message()).contains("use more than the capability of queue \"parent\"");
    }

    private void submitSecond(boolean afterRestart) {
        (afterRestart ? world.restart() : world)
                .add(job("second", pods(1).cpu(2)).in("team"))
                .after(5);
    }

    private void assertSecondWaitsForTheCapability() {
        assertThat(world.job("second").reason()).isEqualTo("QueueAtCapability");
        assertThat(cpuOf("team")).isEqualTo(2_000);
    }

    private World setReachable(boolean reachable) {
        SimNode node = world.node(pod.node);
        node.ready = reachable;
        return world.add(node);
    }

    private long cpuOf(String queue) {
        return world.queue(queue).allocated.get("cpu");
    }

    private static List<String> warnings(List<Effect> effects) {
        return effects.stream()
                .filter(Effect.WarnQueue.class::isInstance)
                .map(Effect.WarnQueue.class::cast)
                .filter(warning -> warning.reason().equals("OverCapability"))
                .map(Effect.WarnQueue::message)
                .toList();
    }
}
