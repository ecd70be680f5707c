package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.scenario.SimPod;
import io.merapi.scheduler.scenario.World;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OverbookingTest {
    private final World world = new World()
            .add(node("n", 2))
            .add(job("old", pods(1)))
            .after(5)
            .add(job("new", pods(1)))
            .after(5);

    @Test
    void theKubeletGoesFirstAndThenOurNewestPodGivesWay() {
        world.foreignPod("n", pods(1)).after(9);
        assertThat(world.evicted()).isEmpty();

        world.after(2).staysQuiet();
        assertThat(world.evicted()).containsExactly(world.podsOf("new").getFirst().name);
    }

    @Test
    void aNewLeaderRepairsWhatHasNotStarted() {
        world.foreignPod("n", pods(1)).after(1);
        SimPod unstarted = world.podsOf("old").getFirst();
        unstarted.phase = "Pending";
        world.publish(unstarted).restart().after(11);
        assertThat(world.evicted()).containsExactly(unstarted.name);
    }

    @Test
    void aPodThatItsGangCannotSpareTakesTheGangWithIt() {
        world.add(node("a", 1), node("b", 1))
                .add(job("pair", pods(2)))
                .after(1)
                .foreignPod("a", pods(1))
                .staysQuiet();
        assertThat(world.evicted()).containsExactlyInAnyOrder("pair-w-0", "pair-w-1");
    }

    @Test
    void podsThatHaveLongRunAreInNoRace() {
        world.after(600).foreignPod("n", pods(1)).staysQuiet();
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void nothingGoesUnlessThatCuresIt() {
        world.foreignPod("n", pods(1).with("cpu", 3)).staysQuiet();
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void aNodeThatShrinksKeepsItsPods() {
        world.add(node("n", 1)).staysQuiet().restart().staysQuiet();
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void aLonePodGoesBeforeANewerGang() {
        world.add(node("n", 4))
                .add(job("pair", pods(2)))
                .after(5)
                .foreignPod("n", pods(1))
                .staysQuiet();
        assertThat(world.evicted()).containsExactly("new-w-0");
    }

    @Test
    void aPodThatAsksToGrowIsInNoRace() {
        SimPod growing = world.podsOf("old").getFirst();
        growing.task.cpu(2);
        world.publish(growing).staysQuiet();
        assertThat(world.evicted()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"Pending, 0", "Running, 1"})
    void aGangOfWhichAPodIsTurnedAwayIsReleasedUnlessItHasRun(String phase, int left) {
        world.add(node("a", 1), node("b", 1)).add(job("pair", pods(2))).after(1);
        world.podsOf("pair").forEach(pod -> world.end(pod, phase));
        world.restart().settle();

        SimPod pod = world.pod("pair-w-0");
        world.set(new Change.PodTurnedAway(pod.uid))
                .delete(pod)
                .deleteNode(pod.node)
                .after(61);

        assertThat(world.running("pair")).hasSize(left);
    }
}
