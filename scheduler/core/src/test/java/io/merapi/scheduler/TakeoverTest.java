package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimTask;
import io.merapi.scheduler.scenario.World;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** From the choice of victims until the room is used. {@link EvictionTest} has the choice. */
class TakeoverTest {
    private final World world = new World().configure(EVICTING);

    private static SimJob urgent(SimTask... tasks) {
        return job("urgent", tasks).priority("high");
    }

    @Test
    void roomIsHeldWhileVictimsLeaveAlsoAcrossARestart() {
        world.lingering()
                .add(queue("first").priority(9))
                .nodes(1, 2)
                .add(job("low", pods(2)))
                .after(1)
                .add(urgent(pods(2)))
                .settle();
        world.configure(EVICTING.replace(" reclaim,", ""))
                .add(job("thief", pods(1)).in("first"))
                .settle();
        assertThat(world.podsOf("urgent")).allMatch(pod -> pod.reason.equals("WaitingForEvictions"));
        world.delete(world.pod("low-w-0"))
                .settle()
                .restart()
                .settle()
                .letGo()
                .restart()
                .staysQuiet();
        assertThat(world.running("urgent")).hasSize(2);
        assertThat(world.evicted()).hasSize(2);
        assertThat(world.job("urgent").annotations).doesNotContainKey(Keys.HOLD);
    }

    @Test
    void roomStaysHeldAcrossARestartWhenTheVictimsQueueIsNoLongerBeyondItsShare() {
        world.lingering()
                .nodes(2, 4)
                .add(queue("a").priority(1), queue("b"))
                .add(job("wide", pods(8)).in("a"))
                .after(1);
        world.add(job("claimant", pods(1).cpu(4)).in("b")).settle();
        Stream.of("n0", "n1")
                .forEach(node -> world.running("wide").stream()
                        .filter(pod -> pod.node.equals(node))
                        .skip(1)
                        .forEach(world::delete));
        world.add(job("thief", pods(6).min(1)).in("a"))
                .settle()
                .restart()
                .settle()
                .letGo()
                .after(5);

        assertThat(world.running("claimant")).hasSize(1);
        assertThat(world.evicted()).hasSize(8).allMatch(name -> name.startsWith("wide"));
    }

    @Test
    void aCrashBetweenDeletionsStillEvictsTheWholeGang() {
        world.nodes(1, 4)
                .add(job("low", pods(4)))
                .after(1)
                .crashAfterDeletions(2)
                .add(urgent(pods(2)))
                .staysQuiet();
        assertThat(world.running("low")).isEmpty();
        assertThat(world.running("urgent")).hasSize(2);
    }

    @Test
    void nobodyIsEvictedUntilTheHoldIsWritten() {
        world.nodes(1, 1)
                .add(job("low", pods(1)))
                .after(1)
                .refuseHolds()
                .add(urgent(pods(1)))
                .after(30);
        assertThat(world.evicted()).isEmpty();
        world.deleteJob("urgent").staysQuiet();
        assertThat(world.job("low").phase()).isEqualTo("Running");
    }

    @Test
    void nobodyIsEvictedForPodsThatDoNotCome() {
        world.nodes(1, 1)
                .add(job("low", pods(1)))
                .after(1)
                .add(urgent(pods(1)).paused())
                .after(60);
        assertThat(world.job("urgent").phase()).isEqualTo("Inqueue");
        assertThat(world.evicted()).isEmpty();
    }

    @Test
    void aVictimThatNeverLeavesIsGivenUpOn() {
        world.lingering()
                .nodes(2, 1)
                .add(job("a", pods(1)), job("b", pods(1)))
                .after(1)
                .add(urgent(pods(1)))
                .after(149);
        assertThat(world.evicted()).hasSize(1);
        world.after(2);
        assertThat(world.evicted()).hasSize(2);
    }

    @Test
    void aVictimThatCannotBeEvictedIsPassedOver() {
        world.nodes(2, 1)
                .add(job("old", pods(1)))
                .after(10)
                .add(job("young", pods(1)))
                .after(1)
                .refuseEvictions(pod -> pod.name.startsWith("young"));
        world.add(urgent(pods(1))).staysQuiet();
        assertThat(world.running("urgent")).hasSize(1);
        assertThat(world.job("young").phase()).isEqualTo("Running");
    }

    @Test
    void aClaimantIsNotBoundWhileItsVictimStillHasTheDisk() {
        String disk = "{'volumes': [{'name': 'v', 'iscsi': {'iqn': 'disk', 'targetPortal': 'p', 'lun': 0}}]}";
        world.lingering()
                .nodes(1, 4)
                .add(job("low", pods(1).having(disk)))
                .after(1)
                .add(urgent(pods(1).having(disk)))
                .after(10);
        assertThat(world.evicted()).containsExactly("low-w-0");
        assertThat(world.running("urgent")).isEmpty();

        assertThat(world.letGo().staysQuiet().running("urgent")).hasSize(1);
    }

    @Test
    void theRoomOfALostMemberIsKeptForItsReplacementButNotForLong() {
        world.nodes(2, 1)
                .add(job("gang", pods(2)))
                .after(1)
                .add(job("single", pods(1)))
                .after(1);
        world.job("gang").paused();
        world.delete(world.pod("gang-w-0")).after(5).resume("gang").settle();
        assertThat(world.running("gang")).hasSize(2);
        world.job("gang").paused();
        world.delete(world.pod("gang-w-0")).after(11);
        assertThat(world.running("single")).hasSize(1);
    }

    @Test
    void aMemberThatLeavesSlowlyKeepsItsPlaceFromAGangWithGrounds() {
        world.nodes(2, 1)
                .add(job("gang", pods(2)).annotated(Keys.PREEMPTABLE, "false"))
                .after(1)
                .add(urgent(pods(1)))
                .after(1);
        world.terminate(world.pod("gang-w-0")).after(20).letGo().staysQuiet();

        assertThat(world.running("gang")).hasSize(2);
    }

    @Test
    void aSparePodThatItsGangComesToNeedIsNotEvictedAlone() {
        SimJob elastic = job("elastic", pods(3).min(2));
        world.nodes(1, 3)
                .add(elastic)
                .after(1)
                .refuseHolds()
                .add(urgent(pods(1)))
                .settle();
        world.add(elastic.min(3)).acceptHolds().after(5);

        assertThat(world.evicted()).hasSize(3);
        assertThat(world.running("urgent")).hasSize(1);
    }
}
