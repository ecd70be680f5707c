package io.merapi.scheduler.invariants;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_CAPACITY_PLUGIN;
import static io.merapi.scheduler.fixture.SchedulerConfigs.WITH_PREEMPTION;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withArguments;
import static io.merapi.scheduler.fixture.SchedulerConfigs.withPlugin;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.NodeWrapper;
import io.merapi.scheduler.fixture.PodWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TaskWrapper;
import io.merapi.scheduler.plan.Effect;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Bugs that users of other batch schedulers have reported, each with the right outcome. The outcome must also be a
 * steady state.
 */
class KnownBatchSchedulerBugsTest {
    private final SchedulerFixture cluster = new SchedulerFixture();

    @AfterEach
    void theOutcomeHoldsStill() {
        cluster.assertSteadyState();
    }

    @Nested
    class DeadlockAndPartialBindBugs {
        @ParameterizedTest
        @ValueSource(ints = {-1, 2})
        void twoClusterSizedGangsDoNotSplitTheCluster(int bindsUntilCrash) {
            JobWrapper a = job("a", pods(4)).owner(PodOwner.CREATES_NO_PODS);
            JobWrapper b = job("b", pods(4)).owner(PodOwner.CREATES_NO_PODS);
            cluster.addNodes(4, 1).add(a, b).crashAfterBinds(bindsUntilCrash);
            for (int index = 0; index < 4; index++) {
                cluster.createPod(a, a.tasks.getFirst(), index);
                cluster.createPod(b, b.tasks.getFirst(), index);
                cluster.runUntilIdle();
            }
            assertThat(List.of(
                            cluster.runningPods("a").size(),
                            cluster.runningPods("b").size()))
                    .containsExactlyInAnyOrder(4, 0);
        }

        @Test
        void podsSeenBeforeTheirRaisedMinimumAreNotBound() {
            JobWrapper job = job("j", pods(3));
            cluster.add(node("n", 5)).add(job).advanceSeconds(1);
            TaskWrapper task = job.tasks.getFirst();
            task.replicas = task.minAvailable = job.minMember = 6;
            cluster.pauseWatch(PodGroup.class).add(job).advanceSeconds(5);
            assertThat(cluster.podsOf("j")).hasSize(6);
            assertThat(cluster.runningPods("j")).hasSize(3);
            cluster.resumeWatch(PodGroup.class).advanceSeconds(5);
            assertThat(cluster.runningPods("j")).hasSize(3);
            assertThat(job.reason()).isEqualTo("NotEnoughResources");
        }

        @Test
        void aDrainedMemberGetsItsNodeBack() {
            cluster.addNodes(3, 1)
                    .add(job("gang", pods(3)))
                    .advanceSeconds(1)
                    .add(job("single", pods(1)))
                    .advanceSeconds(1);
            PodWrapper member = cluster.pod("gang-w-0");
            NodeWrapper drained = cluster.node(member.node);
            cluster.add(drained.cordoned()).delete(member).advanceSeconds(5);
            assertThat(cluster.job("gang").phase()).isEqualTo("Unknown");
            drained.cordoned = false;
            cluster.add(drained).advanceSeconds(1);
            assertThat(cluster.runningPods("gang")).hasSize(3);
            assertThat(cluster.runningPods("single")).isEmpty();
        }

        @ParameterizedTest
        @CsvSource({"3, 7, binpack", "7, 3, binpack", "3, 7, nodeorder", "7, 3, nodeorder"})
        void aMixedGangFitsInEitherOrder(int first, int second, String score) {
            cluster.configure("{actions: allocate, tiers: [{plugins: [{name: gang}, {name: %s}]}]}".formatted(score));
            cluster.add(node("big", 8), node("small", 4))
                    .add(job("j", task("a", 1).cpu(first), task("b", 1).cpu(second)))
                    .runUntilIdle();
            assertThat(cluster.runningPods("j"))
                    .hasSize(2)
                    .allMatch(pod -> pod.node.equals(pod.task.requests.get("cpu") == 7 ? "big" : "small"));
        }

        @Test
        void aPodThatIsAlwaysRefusedDoesNotKeepTheCapacity() {
            cluster.addNodes(1, 1)
                    .refuseBinds(pod -> pod.name.startsWith("a"))
                    .add(job("a", pods(1)))
                    .advanceSeconds(1)
                    .add(job("b", pods(1)))
                    .advanceSeconds(5);
            assertThat(cluster.runningPods("b")).hasSize(1);
            assertThat(cluster.job("a").phase()).isNotEqualTo("Running");
            cluster.advanceSeconds(60);
        }

        @Test
        void aGangThatCanNeverFitHoldsNothingHoweverLongItWaits() {
            cluster.addNodes(9, 1)
                    .add(job("ten", pods(10)))
                    .advanceSeconds(7200)
                    .add(job("single", pods(1)))
                    .runUntilIdle();
            assertThat(cluster.runningPods("single")).hasSize(1);
            assertThat(cluster.job("ten").annotations).doesNotContainKey(Keys.HOLD);
        }

        @Test
        void noRestartMakesAGatheringGangPassForWhole() {
            JobWrapper job = job("j", pods(4)).owner(PodOwner.CREATES_NO_PODS);
            cluster.addNodes(4, 1)
                    .addOtherSchedulersPod("n0", pods(1))
                    .add(job)
                    .restartScheduler()
                    .runUntilIdle();
            for (int index = 0; index < 4; index++) {
                cluster.createPod(job, job.tasks.getFirst(), index);
                cluster.restartScheduler().runUntilIdle().restartScheduler().runUntilIdle();
            }
            assertThat(cluster.runningPods("j")).isEmpty();
            assertThat(job.reason()).isEqualTo("NotEnoughResources");
        }
    }

    @Nested
    class StarvationBugs {
        @BeforeEach
        void threshold() {
            cluster.configure(withPlugin("sla, arguments: {sla-waiting-time: 2m}"));
        }

        @Test
        void smallJobsStopOvertakingALargeOne() {
            cluster.addNodes(4, 1);
            for (int second = 0; second <= 60 + 120 + 60; second += 15) {
                cluster.add(job("small" + second, pods(1)).runsFor(60));
                if (second == 60) {
                    cluster.add(job("gang", pods(4)).priority("high").runsFor(60));
                }
                cluster.advanceSeconds(second == 240 ? 0 : 15);
                if (second < 165) {
                    assertThat(cluster.runningPods("gang")).isEmpty();
                }
            }
            assertThat(cluster.runningPods("gang")).hasSize(4);
            cluster.advanceSeconds(600);
        }

        @Test
        void oneNodeDrainsForALargePodAndTheOtherKeepsServing() {
            cluster.addNodes(2, 4);
            IntStream.range(0, 8).forEach(index -> cluster.add(job("old" + index, pods(1))));
            cluster.advanceSeconds(1).add(job("large", pods(1).cpu(4))).advanceSeconds(121);
            IntStream.range(0, 8).forEach(index -> cluster.add(job("new" + index, pods(1))));
            cluster.add(job("free", pods(1).cpu(0))).runUntilIdle();
            List.of("old0", "old1", "old2", "old4", "old5", "old6")
                    .forEach(name -> cluster.completePods(name).runUntilIdle());
            assertThat(IntStream.range(0, 8).boxed().flatMap(index -> cluster.nodesOf("new" + index).stream()))
                    .containsExactly("n1", "n1", "n1");
            cluster.deleteJob("large").runUntilIdle();
            assertThat(cluster.invariants().checkNoIdleCapacity()).isEmpty();
            cluster.deleteJob("new6").deleteJob("new7");
        }
    }

    @Nested
    class EnqueueBugs {
        @Test
        void aJobThatFitsNoNodeDoesNotBlockItsQueue() {
            cluster.addNodes(2, 5)
                    .add(queue("q").capability("cpu", 10))
                    .add(job("seven", pods(1).cpu(7)).inQueue("q"))
                    .advanceSeconds(1)
                    .add(job("four", pods(4)).inQueue("q"))
                    .runUntilIdle();
            assertThat(cluster.runningPods("four")).hasSize(4);
            assertThat(cluster.job("seven").reason()).isEqualTo("PodTooLarge");
        }

        @ParameterizedTest
        @CsvSource({"b,", "a, high"})
        void enqueueCountsWhatCanBeReclaimedOrPreempted(String queue, String priority) {
            cluster.configure(WITH_CAPACITY_PLUGIN)
                    .add(node("n", 64).with(GPU, 8))
                    .add(queue("a").deserved(GPU, 4), queue("b").deserved(GPU, 4));
            IntStream.range(0, 8)
                    .forEach(index ->
                            cluster.add(job("a" + index, pods(1).with(GPU, 1)).inQueue("a")));
            cluster.advanceSeconds(1)
                    .add(job("gang", pods(4).with(GPU, 1)).inQueue(queue).priority(priority))
                    .runUntilIdle();
            assertThat(cluster.runningPods("gang")).hasSize(4);
            assertThat(cluster.evictedPods()).hasSize(4);
        }

        @Test
        void onlyTheGangThatMoreNodesWouldHelpAsksForThem() {
            cluster.addNodes(1, 1)
                    .add(queue("capped").capability("cpu", 1))
                    .add(job("first", pods(1)).inQueue("capped"))
                    .advanceSeconds(1);
            cluster.add(
                            job("grows", pods(3)),
                            job("second", pods(1)).inQueue("capped").owner(PodOwner.CREATES_PODS_AT_ONCE))
                    .advanceSeconds(5);
            assertThat(cluster.podsOf("grows"))
                    .hasSize(3)
                    .allMatch(pod -> pod.reason().equals("Unschedulable"));
            assertThat(cluster.pod("second-w-0").reason()).isEqualTo("QueueAtCapability");
        }
    }

    @Nested
    class FairShareBugs {
        @Test
        void deservedUnderProportionIsUnusedAndSaysSo() {
            cluster.add(
                    queue("a").deserved("cpu", 8),
                    queue("b").deserved("cpu", 2),
                    queue("c").guarantee("memory", 1));
            cluster.add(
                            job("a", pods(10).minAvailable(1)).inQueue("a"),
                            job("b", pods(10).minAvailable(1)).inQueue("b"))
                    .addNodes(1, 10);
            assertThat(cluster.effectsOf(cluster::runUntilIdle))
                    .filteredOn(Effect.RecordQueueWarning.class::isInstance)
                    .extracting(effect ->
                            ((Effect.RecordQueueWarning) effect).queue().name() + " "
                                    + ((Effect.RecordQueueWarning) effect).reason())
                    .containsExactly("a DeservedUnused", "b DeservedUnused");
            assertThat(cluster.cpuUsedBy("a", "b")).containsExactly(5L, 5L);
        }

        @Test
        void guaranteesBeyondTheClusterWarnAndHarmNothing() {
            cluster.configure(WITH_CAPACITY_PLUGIN)
                    .add(queue("a").guarantee("cpu", 4), queue("b").guarantee("cpu", 4))
                    .add(job("j", pods(2)).inQueue("a"))
                    .runUntilIdle();
            cluster.addNodes(5, 2).advanceSeconds(1);
            List<Effect> effects = cluster.effectsOf(() -> List.of("n2", "n3", "n4")
                    .forEach(name -> cluster.deleteNode(name).runUntilIdle()));
            assertThat(effects)
                    .anyMatch(effect -> effect instanceof Effect.RecordQueueWarning warning
                            && warning.reason().equals("GuaranteesExceedCluster"));
            assertThat(cluster.runningPods("j")).hasSize(2);
            assertThat(cluster.metrics().queues()).allMatch(queue -> queue.share() >= 0);
        }
    }

    @Nested
    class PreemptionBugs {
        @Test
        void theVictimsReplacementDoesNotWinTheCapacityBack() {
            cluster.configure(WITH_CAPACITY_PLUGIN)
                    .keepEvictedPodsTerminating()
                    .add(node("n", 8))
                    .add(queue("q1").deserved("cpu", 3), queue("q2").deserved("cpu", 5));
            cluster.add(
                            job("victim", pods(1).cpu(4)).inQueue("q1"),
                            job("one", pods(1)).inQueue("q2"))
                    .advanceSeconds(1)
                    .add(job("claimant", pods(1).cpu(4)).inQueue("q2"))
                    .advanceSeconds(20);
            assertThat(cluster.job("claimant").reason()).isEqualTo("WaitingForEvictions");
            cluster.removeTerminatingPods().advanceSeconds(3600);
            assertThat(cluster.evictedPods()).containsExactly("victim-w-0");
            assertThat(cluster.runningPods("claimant")).hasSize(1);
            cluster.deleteJob("victim");
        }

        @Test
        void nobodyIsEvictedForAPlanThatCannotBeCompleted() {
            cluster.configure(WITH_PREEMPTION)
                    .add(node("n", 4))
                    .add(
                            job("open", pods(2).minAvailable(1)),
                            job("closed", pods(2).annotated(Keys.PREEMPTABLE, "false")))
                    .advanceSeconds(1);
            cluster.add(job("claimant", pods(1).cpu(3)).priority("high")).advanceSeconds(5);
            assertThat(cluster.evictedPods()).isEmpty();
            assertThat(cluster.job("claimant").message()).endsWith("protected by volcano.sh/preemptable: false");
        }

        @Test
        void aGangAtItsMinimumGoesWhole() {
            cluster.configure(WITH_PREEMPTION)
                    .addNodes(1, 4)
                    .add(job("low", pods(4)))
                    .advanceSeconds(1)
                    .add(job("high", pods(2)).priority("high"))
                    .runUntilIdle();
            assertThat(cluster.evictedPods()).hasSize(4);
            assertThat(cluster.runningPods("high")).hasSize(2);
            assertThat(cluster.runningPods("low")).isEmpty();
        }

        @Test
        void orStaysWholeAndTheReasonNamesTheSetting() {
            cluster.configure(withArguments(WITH_PREEMPTION, "gangpreempt", "allowWholeBundle: false"))
                    .addNodes(1, 4)
                    .add(job("low", pods(4)))
                    .advanceSeconds(1);
            cluster.add(job("high", pods(2)).priority("high")).runUntilIdle();
            assertThat(cluster.evictedPods()).isEmpty();
            assertThat(cluster.job("high").message()).contains("allowWholeBundle: false");
        }

        @Test
        void aShareOfGpusAloneIsTakenBackFromSmallerPods() {
            cluster.configure(WITH_CAPACITY_PLUGIN)
                    .add(node("n", 8).with(GPU, 4))
                    .add(queue("a").deserved(GPU, 2), queue("b").deserved(GPU, 2));
            cluster.add(job("b", pods(4).minAvailable(1).with(GPU, 1)).inQueue("b"))
                    .advanceSeconds(1)
                    .add(job("a", pods(1).with(GPU, 2)).inQueue("a"))
                    .runUntilIdle();
            assertThat(cluster.evictedPods()).hasSize(2);
            assertThat(cluster.runningPods("a")).hasSize(1);
        }
    }

    @Nested
    class PendingReasonBugs {
        @Test
        void sixWaitsHaveSixReasons() {
            cluster.addNodes(2, 4).add(queue("capped").capability("cpu", 1));
            JobWrapper few = job("few", pods(2)).owner(PodOwner.CREATES_NO_PODS);
            JobWrapper missing = job("missing", pods(1));
            cluster.add(
                    job("over", pods(2)).inQueue("capped"),
                    job("unmatched", pods(1).nodeSelector("zone", "mars")),
                    job("big", pods(1).cpu(5)),
                    few,
                    job("extras", pods(9).minAvailable(1)));
            cluster.createPod(few, few.tasks.getFirst(), 0);
            cluster.createPod(missing, missing.tasks.getFirst(), 0);
            cluster.advanceSeconds(5);
            assertThat(Stream.of("over", "unmatched", "big", "few", "extras")
                            .map(name -> cluster.job(name).reason()))
                    .containsExactly(
                            "ExceedsQueueCapability",
                            "NoMatchingNode",
                            "PodTooLarge",
                            "NotEnoughTasks",
                            "ExtraPodsWaiting");
            assertThat(cluster.pod("missing-w-0").reason()).isEqualTo("PodGroupNotFound");
            assertThat(cluster.job("over").message()).contains("\"capped\"");
            assertThat(cluster.job("unmatched").message()).contains("zone=mars");
            assertThat(cluster.job("big").message()).contains("5 cpu");
            assertThat(cluster.job("extras").condition()).isEqualTo("Scheduled");
        }
    }
}
