package io.merapi.scheduler.preemption;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * What happens between the choice of victims and the preemptor's binds. {@link VictimSelectionTest} covers the choice.
 */
class PendingPreemptionTest {
    private final SchedulerFixture cluster = new SchedulerFixture().configure(WITH_PREEMPTION);

    private static JobWrapper urgent(TaskWrapper... tasks) {
        return job("urgent", tasks).priority("high");
    }

    @Test
    void aGangIsEvictedWholeThoughAnotherPreemptorHasChosenItsExtraPod() {
        cluster.addNodes(1, 3).add(job("low", pods(3).minAvailable(2))).advanceSeconds(1);
        cluster.refuseHoldWrites().add(job("small", pods(1)).priority("high")).advanceSeconds(5);
        assertThat(cluster.evictedPods()).isEmpty();

        cluster.allowHoldWrites().add(urgent(pods(2))).runUntilIdle();

        assertThat(cluster.evictions())
                .singleElement()
                .satisfies(evict -> assertThat(evict.pods()).hasSize(3));
        assertThat(cluster.advanceSeconds(30).runningPods("small")).hasSize(1);
    }

    @Test
    void capacityIsHeldWhileVictimsLeaveAlsoAcrossARestart() {
        cluster.keepEvictedPodsTerminating()
                .add(queue("first").priority(9))
                .addNodes(1, 2)
                .add(job("low", pods(2)))
                .advanceSeconds(1)
                .add(urgent(pods(2)))
                .runUntilIdle();
        cluster.configure(WITH_PREEMPTION.replace(" reclaim,", ""))
                .add(job("thief", pods(1)).inQueue("first"))
                .runUntilIdle();
        assertThat(cluster.podsOf("urgent")).allMatch(pod -> pod.reason().equals("WaitingForEvictions"));
        cluster.delete(cluster.pod("low-w-0"))
                .runUntilIdle()
                .restartScheduler()
                .runUntilIdle()
                .removeTerminatingPods()
                .restartScheduler()
                .assertSteadyState();
        assertThat(cluster.runningPods("urgent")).hasSize(2);
        assertThat(cluster.evictedPods()).hasSize(2);
        assertThat(cluster.job("urgent").annotations).doesNotContainKey(Keys.HOLD);
    }

    @Test
    void capacityStaysHeldAcrossARestartWhenTheVictimsQueueIsNoLongerBeyondItsShare() {
        cluster.keepEvictedPodsTerminating()
                .addNodes(2, 4)
                .add(queue("a").priority(1), queue("b"))
                .add(job("wide", pods(8)).inQueue("a"))
                .advanceSeconds(1);
        cluster.add(job("claimant", pods(1).cpu(4)).inQueue("b")).runUntilIdle();
        Stream.of("n0", "n1")
                .forEach(node -> cluster.runningPods("wide").stream()
                        .filter(pod -> pod.node.equals(node))
                        .skip(1)
                        .forEach(cluster::delete));
        cluster.add(job("thief", pods(6).minAvailable(1)).inQueue("a"))
                .runUntilIdle()
                .restartScheduler()
                .runUntilIdle()
                .removeTerminatingPods()
                .advanceSeconds(5);

        assertThat(cluster.runningPods("claimant")).hasSize(1);
        assertThat(cluster.evictedPods()).hasSize(8).allMatch(name -> name.startsWith("wide"));
    }

    @Test
    void aCrashBetweenDeletionsStillEvictsTheWholeGang() {
        cluster.addNodes(1, 4)
                .add(job("low", pods(4)))
                .advanceSeconds(1)
                .crashAfterDeletions(2)
                .add(urgent(pods(2)))
                .assertSteadyState();
        assertThat(cluster.runningPods("low")).isEmpty();
        assertThat(cluster.runningPods("urgent")).hasSize(2);
    }

    @Test
    void nobodyIsEvictedUntilTheHoldIsWritten() {
        cluster.addNodes(1, 1)
                .add(job("low", pods(1)))
                .advanceSeconds(1)
                .refuseHoldWrites()
                .add(urgent(pods(1)))
                .advanceSeconds(30);
        assertThat(cluster.evictedPods()).isEmpty();
        cluster.deleteJob("urgent").assertSteadyState();
        assertThat(cluster.job("low").phase()).isEqualTo("Running");
    }

    @Test
    void nobodyIsEvictedForPodsThatDoNotCome() {
        cluster.addNodes(1, 1)
                .add(job("low", pods(1)))
                .advanceSeconds(1)
                .add(urgent(pods(1)).podCreationPaused())
                .advanceSeconds(60);
        assertThat(cluster.job("urgent").phase()).isEqualTo("Inqueue");
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aVictimThatNeverLeavesIsGivenUpOn() {
        cluster.keepEvictedPodsTerminating()
                .addNodes(2, 1)
                .add(job("a", pods(1)), job("b", pods(1)))
                .advanceSeconds(1)
                .add(urgent(pods(1)))
                .advanceSeconds(149);
        assertThat(cluster.evictedPods()).hasSize(1);
        cluster.advanceSeconds(2);
        assertThat(cluster.evictedPods()).hasSize(2);
    }

    @Test
    void aVictimThatCannotBeEvictedIsPassedOver() {
        cluster.addNodes(2, 1)
                .add(job("old", pods(1)))
                .advanceSeconds(10)
                .add(job("young", pods(1)))
                .advanceSeconds(1)
                .refuseEvictions(pod -> pod.name.startsWith("young"));
        cluster.add(urgent(pods(1))).assertSteadyState();
        assertThat(cluster.runningPods("urgent")).hasSize(1);
        assertThat(cluster.job("young").phase()).isEqualTo("Running");
    }

    @Test
    void aPreemptorIsNotBoundWhileItsVictimStillHasTheDisk() {
        String disk = "{'volumes': [{'name': 'v', 'iscsi': {'iqn': 'disk', 'targetPortal': 'p', 'lun': 0}}]}";
        cluster.keepEvictedPodsTerminating()
                .addNodes(1, 4)
                .add(job("low", pods(1).withPodSpec(disk)))
                .advanceSeconds(1)
                .add(urgent(pods(1).withPodSpec(disk)))
                .advanceSeconds(10);
        assertThat(cluster.evictedPods()).containsExactly("low-w-0");
        assertThat(cluster.runningPods("urgent")).isEmpty();

        assertThat(cluster.removeTerminatingPods().assertSteadyState().runningPods("urgent"))
                .hasSize(1);
    }

    @Test
    void theCapacityOfALostMemberIsKeptForItsReplacementButNotForLong() {
        cluster.addNodes(2, 1)
                .add(job("gang", pods(2)))
                .advanceSeconds(1)
                .add(job("single", pods(1)))
                .advanceSeconds(1);
        cluster.job("gang").podCreationPaused();
        cluster.delete(cluster.pod("gang-w-0"))
                .advanceSeconds(5)
                .resumePodCreation("gang")
                .runUntilIdle();
        assertThat(cluster.runningPods("gang")).hasSize(2);
        cluster.job("gang").podCreationPaused();
        cluster.delete(cluster.pod("gang-w-0")).advanceSeconds(11);
        assertThat(cluster.runningPods("single")).hasSize(1);
    }

    @Test
    void aMemberThatTerminatesSlowlyKeepsItsCapacityFromAGangOfHigherPriority() {
        cluster.addNodes(2, 1)
                .add(job("gang", pods(2)).annotated(Keys.PREEMPTABLE, "false"))
                .advanceSeconds(1)
                .add(urgent(pods(1)))
                .advanceSeconds(1);
        cluster.terminate(cluster.pod("gang-w-0"))
                .advanceSeconds(20)
                .removeTerminatingPods()
                .assertSteadyState();

        assertThat(cluster.runningPods("gang")).hasSize(2);
    }

    @Test
    void aSparePodThatItsGangComesToNeedIsNotEvictedAlone() {
        JobWrapper elastic = job("elastic", pods(3).minAvailable(2));
        cluster.addNodes(1, 3)
                .add(elastic)
                .advanceSeconds(1)
                .refuseHoldWrites()
                .add(urgent(pods(1)))
                .runUntilIdle();
        cluster.add(elastic.minAvailable(3)).allowHoldWrites().advanceSeconds(5);

        assertThat(cluster.evictedPods()).hasSize(3);
        assertThat(cluster.runningPods("urgent")).hasSize(1);
    }
}
