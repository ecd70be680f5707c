package io.merapi.scheduler.status;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The reasons and messages on waiting PodGroups and pods, and how seldom they are rewritten. */
class PendingReasonsTest {
    private final SchedulerFixture cluster = new SchedulerFixture().addNodes(2, 5);

    private void assertWaits(JobWrapper job, String phase, String reason, String message) {
        cluster.add(job).assertSteadyState();
        assertThat(List.of(job.phase(), job.condition(), job.reason(), job.message()))
                .containsExactly(phase, "Unschedulable", reason, message);
    }

    @Test
    void noFreeCapacityNow() {
        cluster.addOtherSchedulersPod("n0", pods(1).cpu(2));
        assertWaits(
                job("j", pods(9)),
                "Inqueue",
                "NotEnoughResources",
                "waiting for free cpu: 9 pods must start together and need 9 cpu");
        assertThat(cluster.podsOf("j"))
                .hasSize(9)
                .allMatch(pod -> pod.reason().equals("Unschedulable")
                        && pod.message().equals(cluster.job("j").message()));
    }

    @Test
    void freeCapacityThatIsFragmented() {
        cluster.addOtherSchedulersPod("n0", pods(1).cpu(5))
                .addOtherSchedulersPod("n1", pods(1).cpu(0).with("memory", 64));
        assertWaits(
                job("j", pods(1).with("memory", 1)),
                "Inqueue",
                "NotEnoughResources",
                "waiting for free room on the right nodes: a pod needs 1 cpu, 1Gi memory");
    }

    @Test
    void queueAtItsCapability() {
        cluster.add(queue("q").capability("cpu", 3))
                .add(job("first", pods(2)).inQueue("q"))
                .runUntilIdle();
        assertWaits(
                job("j", pods(2)).inQueue("q").owner(PodOwner.CREATES_PODS_AT_ONCE),
                "Pending",
                "QueueAtCapability",
                "waiting for room within the capability of queue \"q\", which is 3 cpu");
        assertThat(cluster.pod("j-w-0").reason())
                .as("a reason that autoscalers ignore")
                .isEqualTo("QueueAtCapability");
    }

    @Test
    void beyondTheQueuesCapability() {
        cluster.add(queue("q").capability("cpu", 3));
        assertWaits(
                job("j", pods(4)).inQueue("q"),
                "Pending",
                "ExceedsQueueCapability",
                "it needs 4 cpu, more than the capability of queue \"q\", which is 3 cpu");
    }

    @Test
    void noMatchingNode() {
        assertWaits(
                job("j", pods(1).nodeSelector("zone", "east")),
                "Inqueue",
                "NoMatchingNode",
                "no node can take a pod of task \"w\": all nodes do not match the node selector zone=east");
    }

    @Test
    void noNodesAtAll() {
        cluster.deleteNode("n0").deleteNode("n1");
        assertWaits(job("j", pods(1)), "Inqueue", "NoMatchingNode", "the cluster has no nodes");
    }

    @Test
    void podTooLarge() {
        assertWaits(
                job("j", pods(1).cpu(7)),
                "Inqueue",
                "PodTooLarge",
                "a pod of task \"w\" needs 7 cpu, and the largest node that it may use has 5 cpu");
    }

    @Test
    void theGpusAreInAnotherNodeGroup() {
        cluster.add(node("c", 4).nodeGroup("cpu"), node("g", 4).with(GPU, 1).nodeGroup("gpu"))
                .add(queue("q").onNodeGroups("cpu"));
        assertWaits(
                job("j", pods(1).with(GPU, 1)).inQueue("q"),
                "Inqueue",
                "PodTooLarge",
                "a pod of task \"w\" needs 1 amd.com/gpu, and no node that it may use has any; the other nodes are outside the node groups of queue \"q\"");
    }

    @Test
    void gangTooLarge() {
        assertWaits(
                job("j", pods(11)),
                "Inqueue",
                "GangTooLarge",
                "11 pods must start together and need 11 cpu, more than the nodes that they may use have in all");
    }

    @Test
    void gangThatCannotBePacked() {
        assertWaits(
                job("j", task("a", 2).cpu(3), task("b", 1).cpu(4)),
                "Inqueue",
                "GangTooLarge",
                "3 pods must start together and need 10 cpu, and would not fit on the nodes that they may use even if those were empty");
    }

    @Test
    void tooFewPods() {
        assertWaits(
                job("j", pods(2)).minAvailable(3).owner(PodOwner.CREATES_PODS_AT_ONCE),
                "Inqueue",
                "NotEnoughTasks",
                "waiting for pods: the gang has fewer than its minimum of 3");
    }

    @Test
    void tooFewPodsOfARole() {
        assertWaits(
                job("j", task("a", 3).minAvailable(1), task("b", 1).minAvailable(2))
                        .owner(PodOwner.CREATES_PODS_AT_ONCE),
                "Inqueue",
                "NotEnoughPodsOfTask",
                "waiting for pods: task \"b\" has fewer than its minimum of 2");
    }

    @Test
    void noQueue() {
        assertWaits(job("j", pods(1)).inQueue("gone"), "Pending", "QueueNotFound", "queue \"gone\" does not exist");
    }

    @Test
    void requestsThatCannotBeCounted() {
        JobWrapper job = job("j", pods(1).mutatedOnCreate(spec -> spec.addToOverhead("cpu", new Quantity("9e30"))))
                .owner(JobWrapper.PodOwner.CREATES_PODS_AT_ONCE);
        cluster.add(job).assertSteadyState();
        assertThat(job.reason()).isEqualTo("Unsupported");
        assertThat(job.message()).contains("requests that cannot be counted");
    }

    @Test
    void aMissingGroupIsReportedOnlyOnceItIsOverdue() {
        JobWrapper late = job("late", pods(1)).owner(PodOwner.CREATES_NO_PODS);
        PodWrapper pod = cluster.createPod(late, late.tasks.getFirst(), 0);
        cluster.advanceSeconds(1);
        assertThat(pod.reason()).isNull();
        cluster.assertSteadyState();
        assertThat(pod.message()).isEqualTo("PodGroup \"late\" does not exist in namespace \"ns\"");

        assertThat(cluster.add(late).runUntilIdle().runningPods("late")).hasSize(1);
    }

    @Test
    void aGangWithExtraPodsWaitingIsNotCalledUnschedulable() {
        JobWrapper job = job(
                "j", task("a", 11).minAvailable(2), task("b", 1).minAvailable(0).with(GPU, 1));
        cluster.add(job).assertSteadyState();
        assertThat(List.of(job.phase(), job.condition(), job.reason()))
                .containsExactly("Running", "Scheduled", "ExtraPodsWaiting");
        assertThat(cluster.pod("j-a-10").message()).isEqualTo("waiting for free cpu: a pod needs 1 cpu");
        assertThat(cluster.pod("j-b-0").message()).contains("needs 1 amd.com/gpu, and no node that it may use has any");
    }

    @Test
    void anotherNodeRewritesNothing() {
        cluster.add(job("j", pods(50))).assertSteadyState();
        assertThat(cluster.effectsOf(() -> cluster.add(node("more", 5)).advanceSeconds(30)))
                .isEmpty();
    }

    @Test
    void turnoverRewritesNoWaitingJob() {
        IntStream.range(10, 60).forEach(index -> cluster.add(job("j" + index, pods(1))));
        cluster.assertSteadyState();
        assertThat(cluster.effectsOf(() -> cluster.completePods("j10").advanceSeconds(30)))
                .filteredOn(Effect.UpdatePodGroupStatus.class::isInstance)
                .extracting(
                        effect -> ((Effect.UpdatePodGroupStatus) effect).group().name())
                .containsOnly("j10", "j20", "j22");
    }

    @Test
    void aReasonThatIsStillTrueIsKept() {
        cluster.addOtherSchedulersPod("n0", pods(1).cpu(0).with("memory", 64))
                .add(job("big", pods(8).with("memory", 16)))
                .assertSteadyState();

        assertThat(cluster.effectsOf(() -> cluster.add(job("x", pods(1)), job("y", pods(1)))
                        .advanceSeconds(5)
                        .completePods("x")
                        .advanceSeconds(5)
                        .completePods("y")
                        .advanceSeconds(5)))
                .noneMatch(Effect.MarkPodUnschedulable.class::isInstance);
    }

    @Test
    void podsStopAskingForNodesWhenTheirQueueCouldNotUseThem() {
        cluster.addOtherSchedulersPod("n0", pods(1).cpu(3))
                .add(queue("q").capability("cpu", 8))
                .add(job("big", pods(8)).inQueue("q"))
                .advanceSeconds(5);
        assertThat(cluster.pod("big-w-0").reason()).isEqualTo("Unschedulable");

        cluster.add(job("x", pods(1)).inQueue("q"))
                .advanceSeconds(1)
                .add(node("new", 1))
                .assertSteadyState();
        assertThat(cluster.pod("big-w-0").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void theReasonMovesOnWhenAnotherResourceIsShort() {
        cluster.deleteNode("n1")
                .addOtherSchedulersPod("n0", pods(1).cpu(5))
                .addOtherSchedulersPod("n0", pods(1).cpu(0).with("memory", 64))
                .add(job("j", pods(1).with("memory", 1)))
                .advanceSeconds(5);
        assertThat(cluster.job("j").message()).startsWith("waiting for free cpu");
        assertThat(cluster.setPhase(cluster.pod("other-schedulers-0"), "Succeeded")
                        .runUntilIdle()
                        .job("j")
                        .message())
                .startsWith("waiting for free memory");
    }

    @Test
    void aGangThatFitsCostsTwoStatusWrites() {
        List<Effect> effects =
                cluster.effectsOf(() -> cluster.add(job("j", pods(8))).advanceSeconds(30));
        assertThat(effects)
                .noneMatch(Effect.MarkPodUnschedulable.class::isInstance)
                .filteredOn(Effect.UpdatePodGroupStatus.class::isInstance)
                .extracting(effect ->
                        ((Effect.UpdatePodGroupStatus) effect).status().phase())
                .containsExactly(PodGroupPhase.INQUEUE, PodGroupPhase.RUNNING);
    }

    @Test
    void aStatusThatSomeoneOverwritesIsRestored() {
        assertThat(cluster.add(job("j", pods(1)))
                        .advanceSeconds(5)
                        .eraseStatus("j")
                        .runUntilIdle()
                        .job("j")
                        .phase())
                .isEqualTo("Running");
    }

    @Test
    void tasksOfOneShapeAreTooLargeTogether() {
        assertWaits(
                job("j", task("a", 6), task("b", 6)),
                "Inqueue",
                "GangTooLarge",
                "12 pods must start together and need 12 cpu, more than the nodes that they may use have in all");
    }
}
