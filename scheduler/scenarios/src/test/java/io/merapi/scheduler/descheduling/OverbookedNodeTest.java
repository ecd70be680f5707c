package io.merapi.scheduler.descheduling;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The repair of a node that is past its allocatable because another scheduler bound a pod at the same time. */
class OverbookedNodeTest {
    private final SchedulerFixture cluster = new SchedulerFixture()
            .add(node("n", 2))
            .add(job("old", pods(1)))
            .advanceSeconds(5)
            .add(job("new", pods(1)))
            .advanceSeconds(5);

    @Test
    void theKubeletGoesFirstAndThenOurNewestPodGivesWay() {
        cluster.addOtherSchedulersPod("n", pods(1)).advanceSeconds(9);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.advanceSeconds(2).assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactly(cluster.podsOf("new").getFirst().name);
    }

    @Test
    void aNewLeaderRepairsWhatHasNotStarted() {
        cluster.addOtherSchedulersPod("n", pods(1)).advanceSeconds(1);
        PodWrapper unstarted = cluster.podsOf("old").getFirst();
        unstarted.phase = "Pending";
        cluster.update(unstarted).restartScheduler().advanceSeconds(11);
        assertThat(cluster.evictedPods()).containsExactly(unstarted.name);
    }

    @Test
    void aPodThatItsGangCannotSpareTakesTheGangWithIt() {
        cluster.add(node("a", 1), node("b", 1))
                .add(job("pair", pods(2)))
                .advanceSeconds(1)
                .addOtherSchedulersPod("a", pods(1))
                .assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactlyInAnyOrder("pair-w-0", "pair-w-1");
    }

    @Test
    void podsThatHaveLongRunAreInNoRace() {
        cluster.advanceSeconds(600).addOtherSchedulersPod("n", pods(1)).assertSteadyState();
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void nothingGoesUnlessThatCuresIt() {
        cluster.addOtherSchedulersPod("n", pods(1).with("cpu", 3)).assertSteadyState();
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aNodeThatShrinksKeepsItsPods() {
        cluster.add(node("n", 1)).assertSteadyState().restartScheduler().assertSteadyState();
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aLonePodGoesBeforeANewerGang() {
        cluster.add(node("n", 4))
                .add(job("pair", pods(2)))
                .advanceSeconds(5)
                .addOtherSchedulersPod("n", pods(1))
                .assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactly("new-w-0");
    }

    @Test
    void aPodThatAsksToGrowIsInNoRace() {
        PodWrapper growing = cluster.podsOf("old").getFirst();
        growing.task.cpu(2);
        cluster.update(growing).assertSteadyState();
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"Pending, 0", "Running, 1"})
    void aGangOfWhichAKubeletRejectsAPodIsReleasedUnlessItHasRun(String phase, int left) {
        cluster.add(node("a", 1), node("b", 1)).add(job("pair", pods(2))).advanceSeconds(1);
        cluster.podsOf("pair").forEach(pod -> cluster.setPhase(pod, phase));
        cluster.restartScheduler().runUntilIdle();

        PodWrapper pod = cluster.pod("pair-w-0");
        cluster.submit(new Change.PodAwaitingReplacement(pod.uid))
                .delete(pod)
                .deleteNode(pod.node)
                .advanceSeconds(61);

        assertThat(cluster.runningPods("pair")).hasSize(left);
    }
}
