package io.merapi.scheduler;

import static io.merapi.scheduler.scenario.Confs.EVICTING;
import static io.merapi.scheduler.scenario.SimJob.job;
import static io.merapi.scheduler.scenario.SimNode.node;
import static io.merapi.scheduler.scenario.SimQueue.queue;
import static io.merapi.scheduler.scenario.SimTask.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.scenario.SimJob;
import io.merapi.scheduler.scenario.SimJob.Owner;
import io.merapi.scheduler.scenario.SimQueue;
import io.merapi.scheduler.scenario.World;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A pod is a victim as use of the queue that it is charged to, whatever has become of its PodGroup. */
class ChargedVictimsTest {
    private final World world = new World().configure(EVICTING).nodes(1, 4).add(queue("a"), queue("b"));

    private void start(SimJob job) {
        world.add(job.in("a")).after(1);
        job.paused();
    }

    private void move(String job, SimQueue queue) {
        world.add(queue).add(world.job(job).in(queue.name)).after(1);
    }

    @ParameterizedTest(name = "restart: {0}")
    @ValueSource(booleans = {false, true})
    void aGangWhoseGroupWasDeletedIsReclaimedWhole(boolean restart) {
        start(job("borrower", pods(4)));
        world.deleteGroup("borrower").after(1);

        (restart ? world.restart() : world).add(job("owner", pods(1)).in("b")).after(5);

        assertThat(world.evicted()).hasSize(4);
        assertThat(world.running("owner")).hasSize(1);
    }

    @Test
    void aGangWhoseGroupWasDeletedIsPreemptedToo() {
        start(job("low", pods(4)));
        world.deleteGroup("low")
                .add(job("urgent", pods(1)).in("a").priority("high"))
                .after(5);

        assertThat(world.evicted()).hasSize(4);
        assertThat(world.running("urgent")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"b", "safe"})
    void movingItsGroupToAnotherQueueIsNoEscape(String queue) {
        start(job("borrower", pods(4).min(1)));
        move("borrower", queue(queue).unreclaimable());

        world.add(job("owner", pods(2)).in("b")).after(5);

        assertThat(world.evicted()).hasSize(2);
        assertThat(world.evictions().getFirst().message()).startsWith("reclaimed");
        assertThat(world.running("owner")).hasSize(2);
    }

    @Test
    void itsPodsKeepTheProtectionOfTheQueueThatTheyAreChargedTo() {
        world.add(queue("a").unreclaimable());
        start(job("kept", pods(4)));
        move("kept", queue("b"));

        world.add(job("urgent", pods(1)).in("b").priority("high")).after(5);

        assertThat(world.evicted()).isEmpty();
        assertThat(world.job("urgent").message()).endsWith("protected by reclaimable: false on queue \"a\"");
    }

    @Test
    void aGangWithPodsInTwoQueuesGoesWhole() {
        splitBetweenAAnd(queue("c"));

        assertThat(world.evicted()).hasSize(4);
        assertThat(world.running("owner")).hasSize(1);
    }

    @Test
    void eachOfItsQueuesKeepsItsGuarantee() {
        splitBetweenAAnd(queue("c").guarantee("cpu", 1));

        assertThat(world.evicted()).isEmpty();
        assertThat(world.job("owner").message()).endsWith("protected by the guarantee of queue \"c\"");
    }

    private void splitBetweenAAnd(SimQueue other) {
        start(job("split", pods(4)).owner(Owner.CREATES_PODS_AT_ONCE));
        move("split", other);
        world.delete(world.pod("split-w-3")).resume("split").after(5);
        world.job("split").paused();
        assertThat(world.cpuOf("a", other.name)).containsExactly(3L, 1L);
        world.add(job("owner", pods(1)).in("b")).after(5);
    }

    @Test
    void aVictimOnAnUnreachableNodeIsWaitedForOnlyUntilItIsLost() {
        world.lingering().add(queue("a").capability("cpu", 4));
        start(job("low", pods(1).cpu(4)));
        world.node("n0").ready = false;
        world.add(world.node("n0"), node("n1", 4))
                .add(job("urgent", pods(1)).in("a").priority("high"))
                .after(20);
        assertThat(world.job("urgent").reason()).isEqualTo("WaitingForEvictions");

        world.after(11);

        assertThat(world.nodesOf("urgent")).containsExactly("n1");
        assertThat(world.evicted()).containsExactly("low-w-0");
    }
}
