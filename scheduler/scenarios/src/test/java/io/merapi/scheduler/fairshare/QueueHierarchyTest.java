package io.merapi.scheduler.fairshare;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_CAPACITY_PLUGIN;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.QueueWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Shares in a tree of queues under the capacity and drf plugins, FIFO queues, and the limit on running jobs. */
class QueueHierarchyTest {
    private static final String BY_TREE =
            WITH_CAPACITY_PLUGIN.replace("- name: capacity", "- {name: capacity, enableHierarchy: true}");
    private static final String HDRF = WITH_PREEMPTION
            .replace("  - name: proportion\n", "")
            .replace("- name: drf", "- {name: drf, enableHierarchy: true}");

    private final SchedulerFixture cluster = new SchedulerFixture();

    private SchedulerFixture submitElasticJobs(String... queues) {
        Stream.of(queues)
                .forEach(name -> cluster.add(job(name, pods(24).minAvailable(1)).inQueue(name)));
        return cluster;
    }

    private static QueueWrapper queueAtPath(String name, String path, String weights) {
        return queue(name).annotated(Keys.HIERARCHY, path).annotated(Keys.HIERARCHY_WEIGHTS, weights);
    }

    @Test
    void aQueueBorrowsBeyondWhatItDeservesAndGivesItBack() {
        cluster.configure(WITH_CAPACITY_PLUGIN)
                .addNodes(1, 10)
                .add(queue("a").deserved("cpu", 2), queue("b").deserved("cpu", 8));
        assertThat(submitElasticJobs("a").advanceSeconds(1).cpuUsedBy("a")).containsExactly(10L);
        assertThat(submitElasticJobs("b").assertSteadyState().cpuUsedBy("a", "b"))
                .containsExactly(2L, 8L);
    }

    @Test
    void aQueueOfHigherPriorityBorrowsFirstButGivesBackLikeAnyOther() {
        cluster.configure(WITH_CAPACITY_PLUGIN)
                .addNodes(1, 10)
                .add(queue("a").deserved("cpu", 2).priority(1), queue("b").deserved("cpu", 4));
        assertThat(submitElasticJobs("a", "b").assertSteadyState().cpuUsedBy("a", "b"))
                .containsExactly(6L, 4L);
    }

    @Test
    void branchesShareBeforeTheirLeavesDo() {
        cluster.configure(BY_TREE.replace(" preempt, reclaim,", "")).addNodes(1, 12);
        cluster.add(
                queue("x").deserved("cpu", 4),
                queue("x1").parent("x").deserved("cpu", 1),
                queue("x2").parent("x").deserved("cpu", 1),
                queue("y").deserved("cpu", 2));
        assertThat(submitElasticJobs("x1", "x2", "y").assertSteadyState().cpuUsedBy("x1", "x2", "y"))
                .containsExactly(4L, 4L, 4L);
    }

    @Test
    void theNearestQueueInTheTreeIsReclaimedFromFirst() {
        cluster.configure(BY_TREE)
                .addNodes(1, 4)
                .add(
                        queue("x"),
                        queue("mine").parent("x").deserved("cpu", 1),
                        queue("sister").parent("x"),
                        queue("stranger"));
        cluster.add(job("sister", pods(2).minAvailable(1)).inQueue("sister"))
                .advanceSeconds(50)
                .add(job("stranger", pods(2).minAvailable(1)).inQueue("stranger"))
                .advanceSeconds(1)
                .add(job("j", pods(1)).inQueue("mine"))
                .assertSteadyState();
        assertThat(cluster.evictedPods()).containsExactly("sister-w-1");
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "1, 3"})
    void aQueueMayReclaimUpToWhatItsAncestorDeserves(int levels, long cpu) {
        cluster.configure(BY_TREE.replace(
                        "enableHierarchy: true",
                        "enableHierarchy: true, arguments: {ancestorReclaimLevel: " + levels + "}"))
                .addNodes(1, 4);
        cluster.add(
                queue("x").deserved("cpu", 3),
                queue("leaf").parent("x").deserved("cpu", 1),
                queue("y").deserved("cpu", 1));
        submitElasticJobs("y").advanceSeconds(1);
        assertThat(submitElasticJobs("leaf").assertSteadyState().cpuUsedBy("leaf"))
                .containsExactly(cpu);
    }

    @Test
    void hierarchicalDrfSharesDownTheAnnotatedTree() {
        cluster.configure(HDRF)
                .addNodes(1, 16)
                .add(
                        queueAtPath("sci", "root/sci", "1/1"),
                        queueAtPath("dev", "root/eng/dev", "1/1/1"),
                        queueAtPath("prod", "root/eng/prod", "1/1/3"));
        assertThat(submitElasticJobs("sci", "dev", "prod").assertSteadyState().cpuUsedBy("sci", "dev", "prod"))
                .containsExactly(8L, 2L, 6L);
    }

    @Test
    void hierarchicalDrfTakesBackABranchsShareAndBearsTooFewWeights() {
        cluster.configure(HDRF)
                .addNodes(1, 16)
                .add(queueAtPath("sci", "root/sci", "1"), queueAtPath("dev", "root/eng/dev", "1/3"));
        submitElasticJobs("sci").advanceSeconds(1);
        assertThat(submitElasticJobs("dev").assertSteadyState().cpuUsedBy("sci", "dev"))
                .containsExactly(4L, 12L);
    }

    @Test
    void inAFifoQueueNoJobOvertakesOneThatCouldEverStart() {
        cluster.addNodes(1, 4)
                .add(queue("q").fifo())
                .add(job("never", pods(9)).inQueue("q"))
                .advanceSeconds(1)
                .add(job("first", pods(3)).inQueue("q"))
                .advanceSeconds(1);
        cluster.add(job("second", pods(3)).inQueue("q"))
                .advanceSeconds(1)
                .add(
                        job("third", pods(1)).inQueue("q").owner(PodOwner.CREATES_PODS_AT_ONCE),
                        job("elsewhere", pods(1).cpu(0)))
                .assertSteadyState();
        assertThat(cluster.runningPods("first")).hasSize(3);
        assertThat(cluster.pod("third-w-0").reason()).isEqualTo("BehindInQueue");
        assertThat(cluster.runningPods("elsewhere")).hasSize(1);
        cluster.deleteJob("second").assertSteadyState();
        assertThat(cluster.runningPods("third")).hasSize(1);
    }

    @Test
    void aQueueAndThoseBelowItRunNoMoreJobsThanItsLimit() {
        cluster.addNodes(1, 16)
                .add(
                        queue("q").annotated(Keys.MAX_RUNNING_JOBS, "2"),
                        queue("child").parent("q"));
        cluster.add(
                        job("a", pods(3).minAvailable(1)).inQueue("q"),
                        job("b", pods(1)).inQueue("child"))
                .advanceSeconds(1)
                .add(job("c", pods(1)).inQueue("child"), job("d", pods(1)).inQueue("child"))
                .assertSteadyState();
        assertThat(cluster.runningPods("a")).hasSize(3);
        assertThat(List.of(cluster.job("c").phase(), cluster.job("c").reason()))
                .containsExactly("Pending", "QueueAtJobLimit");
        cluster.completePods("b").assertSteadyState();
        assertThat(List.of(
                        cluster.runningPods("c").size(),
                        cluster.runningPods("d").size()))
                .containsExactly(1, 0);
    }
}
