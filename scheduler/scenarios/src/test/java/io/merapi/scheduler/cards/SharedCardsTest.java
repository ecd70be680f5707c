package io.merapi.scheduler.cards;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.MixedGpuCluster.NVIDIA;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.QueueWrapper.queue;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.JobWrapper.PodOwner;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Pods take as much of a shared card as they ask for. */
class SharedCardsTest {
    private final SchedulerFixture cluster = new SchedulerFixture()
            .configure(SchedulerConfigs.WITH_PREEMPTION)
            .gpuKind("large", "{'resourceName': 'nvidia.com/gpu'}");

    private SchedulerFixture oneCardOf64() {
        return cluster.add(node("n", 64).sharedCards(1, 64, 8));
    }

    private static JobWrapper model(String name, long memory) {
        return job(name, pods(1).anyGpu(memory));
    }

    private List<String> running() {
        return cluster.jobNames().stream()
                .filter(job -> !cluster.runningPods(job).isEmpty())
                .toList();
    }

    @Test
    void fortyAndTwentyRunTogetherAndAFurtherEightWaits() {
        oneCardOf64()
                .add(model("a", 40), model("b", 20), model("c", 8), model("d", 4))
                .assertSteadyState();

        assertThat(running()).containsExactly("a", "b", "d");
        assertThat(cluster.job("c").reason()).isEqualTo("NotEnoughResources");
        assertThat(cluster.job("c").message())
                .startsWith(
                        "waiting for a shared GPU: a pod of task \"w\" needs 8Gi of merapi.io/gpu-memory on one card");
        assertThat(cluster.queue("default").allocated)
                .containsEntry(Keys.ANY_GPU, 1000L)
                .containsEntry(NVIDIA, 3L);

        cluster.completePods("b").assertSteadyState();
        assertThat(running()).containsExactly("a", "c", "d");
        assertThat(cluster.queue("default").allocated).containsEntry(Keys.GPU_OF_KIND + "large", 813L);
    }

    @Test
    void aRequestWithoutMemoryOrByTheVendorsNameGetsAnEqualPart() {
        oneCardOf64()
                .add(
                        model("a", 48),
                        model("b", 0),
                        job("c", pods(1).with(NVIDIA, 1)),
                        job("d", pods(1).with(NVIDIA, 1)))
                .assertSteadyState();

        assertThat(running()).containsExactly("a", "b", "c");
        assertThat(cluster.job("d").message()).contains("needs 8Gi of merapi.io/gpu-memory on one card");
    }

    @Test
    void anotherSchedulersPodTakesAnEqualPart() {
        oneCardOf64().addOtherSchedulersPod("n", pods(1).with(NVIDIA, 2));
        cluster.add(model("a", 49), model("b", 48)).assertSteadyState();

        assertThat(running()).containsExactly("b");
    }

    @Test
    void askingForAllTheMemoryGivesTheWholeCard() {
        oneCardOf64().add(model("all", 64), model("tiny", 1)).assertSteadyState();

        assertThat(running()).containsExactly("all");
        assertThat(cluster.queue("default").allocated).containsEntry(Keys.ANY_GPU, 1000L);
    }

    @Test
    void smallPodsAreLimitedByTheReplicas() {
        oneCardOf64().add(job("j", pods(9).minAvailable(1).anyGpu(1))).assertSteadyState();

        assertThat(cluster.runningPods("j")).hasSize(8);
        assertThat(cluster.pod("j-w-8").message()).contains("waiting for free nvidia.com/gpu");
    }

    @Test
    void whereTheKubeletPicksTheCardOnlyWhatIsCertainIsPromised() {
        cluster.add(node("n", 64).sharedCards(2, 24, 4));
        cluster.add(
                        model("a", 12),
                        model("b", 16),
                        job("c", pods(8).minAvailable(1).anyGpu(4)))
                .assertSteadyState();

        // Any four pods may be on one card, and 12 + 4 + 4 + 4 just fits.
        assertThat(running()).containsExactly("a", "c");
        assertThat(cluster.runningPods("c")).hasSize(7);
        cluster.deleteJob("c").assertSteadyState();
        assertThat(cluster.job("b").message()).contains("16Gi", "the kubelet picks the card");
    }

    @Test
    void aBudgetAboveTheCardCanNeverFit() {
        oneCardOf64()
                .add(job("j", pods(1).partOfCard(65)).owner(PodOwner.CREATES_PODS_AT_ONCE))
                .assertSteadyState();

        assertThat(cluster.job("j").reason()).isEqualTo("NoMatchingNode");
        assertThat(cluster.job("j").message()).contains("have shared cards of 64Gi, too small for 65Gi");
    }

    @Test
    void aCapabilityCountsTheFractionThatIsBooked() {
        oneCardOf64()
                .add(node("m", 64).sharedCards(1, 64, 8))
                .add(queue("default").capability(Keys.ANY_GPU, 1));
        cluster.add(job("j", pods(8).minAvailable(1).anyGpu(20))).assertSteadyState();

        assertThat(cluster.runningPods("j")).hasSize(3);
        assertThat(cluster.pod("j-w-3").reason()).isEqualTo("QueueAtCapability");
    }

    @Test
    void bookingsSurviveARestartOfTheDevicePlugin() {
        oneCardOf64().add(model("a", 60)).runUntilIdle();
        cluster.add(cluster.node("n").with(NVIDIA, 0)).add(model("b", 8)).advanceSeconds(5);
        assertThat(cluster.queue("default").allocated).containsEntry(Keys.ANY_GPU, 938L);

        cluster.add(cluster.node("n").with(NVIDIA, 8)).assertSteadyState();
        assertThat(running()).containsExactly("a");
    }

    @Test
    void aPodThatHasAWholeCardKeepsItWhenSharingIsTurnedOn() {
        cluster.add(node("n", 64).sharedCards(1, 64, 1)).add(model("a", 10)).runUntilIdle();
        cluster.add(node("n", 64).sharedCards(1, 64, 8)).add(model("b", 10)).assertSteadyState();

        assertThat(running()).containsExactly("a");
    }

    @Test
    void twoRanksGetACardEach() {
        oneCardOf64()
                .add(
                        job(
                                "ddp",
                                task("master", 1).anyGpu(8),
                                task("worker", 1).cpu(2).anyGpu(8)),
                        job("same", pods(2).anyGpu(8)))
                .assertSteadyState();

        for (String job : List.of("ddp", "same")) {
            assertThat(cluster.job(job).reason()).isEqualTo("GangTooLarge");
            assertThat(cluster.job(job).message())
                    .contains("may not share with another pod of the gang", Keys.SHARE_GPU_CARDS);
        }
        cluster.add(node("m", 64).sharedCards(1, 64, 8)).assertSteadyState();
        assertThat(cluster.nodesOf("ddp")).containsExactlyInAnyOrder("m", "n");
        assertThat(cluster.nodesOf("same")).containsExactlyInAnyOrder("m", "n");
    }

    @Test
    void ranksShareACardIfTheJobAllowsIt() {
        oneCardOf64().add(job("j", pods(2).anyGpu(8))).advanceSeconds(5);
        cluster.add(cluster.job("j").annotated(Keys.SHARE_GPU_CARDS, "true")).assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("n", "n");
    }

    @Test
    void podsThatTurnOutToNeedTheirOwnCardsGiveUpPlaceholdersThatShareOne() {
        oneCardOf64()
                .add(job("j", pods(2).with(NVIDIA, 1).annotated(Keys.SHARE_GPU_CARDS, "false")))
                .assertSteadyState();
        assertThat(running()).isEmpty();

        cluster.add(node("m", 64).sharedCards(1, 64, 8)).assertSteadyState();
        assertThat(cluster.nodesOf("j")).containsExactlyInAnyOrder("m", "n");
    }

    @Test
    void aLaterRankKeepsOffTheCardOfARunningOne() {
        oneCardOf64()
                .add(job("j", pods(2).minAvailable(1).anyGpu(8)).annotated(Keys.SHARE_GPU_CARDS, "false"))
                .assertSteadyState();

        assertThat(cluster.nodesOf("j")).containsExactly("n");
        assertThat(cluster.pod("j-w-1").message()).contains("have another pod of the gang on each shared card");
    }

    @Test
    void aGangThatNamesTheVendorSharesACardUnlessItSaysOtherwise() {
        oneCardOf64()
                .add(
                        job("a", pods(2).with(NVIDIA, 1)),
                        job("b", pods(2).with(NVIDIA, 1)).annotated(Keys.SHARE_GPU_CARDS, "false"))
                .assertSteadyState();

        assertThat(running()).containsExactly("a");
    }

    @Test
    void aPreemptorEvictsOnlyAsMuchAsItNeedsAndWaitsUntilThatIsFree() {
        oneCardOf64().add(model("a", 30), model("b", 20), model("c", 10)).advanceSeconds(1);
        cluster.keepEvictedPodsTerminating()
                .add(model("urgent", 24).priority("high"))
                .advanceSeconds(5);

        assertThat(cluster.evictedPods()).hasSize(1).doesNotContain("c-w-0");
        assertThat(cluster.job("urgent").reason()).isEqualTo("WaitingForEvictions");
        assertThat(cluster.removeTerminatingPods().assertSteadyState().nodesOf("urgent"))
                .containsExactly("n");
    }

    @ParameterizedTest
    @ValueSource(longs = {40, 48, 64})
    void theQueueWithTheHighestWeightReclaimsTheOnlyCardForALargePodAndKeepsIt(long memory) {
        oneCardOf64()
                .add(
                        queue("training").weight(4),
                        queue("serving").weight(3),
                        queue("notebooks").weight(2));
        cluster.add(
                        model("a", 20).inQueue("serving"),
                        model("b", 20).inQueue("serving"),
                        model("nb", 8).inQueue("notebooks"))
                .advanceSeconds(1);
        cluster.add(model("train", memory).inQueue("training"))
                .advanceSeconds(20)
                .assertSteadyState();

        assertThat(running()).contains("train");
        assertThat(cluster.evictedPods()).doesNotHaveDuplicates().doesNotContain("train-w-0");
    }

    @Test
    void aLowerWeightDoesNotTakeTheCardFromAQueueWithinItsShare() {
        oneCardOf64().add(queue("training").weight(1), queue("serving").weight(3));
        cluster.add(model("a", 20).inQueue("serving")).advanceSeconds(1);
        cluster.add(model("train", 64).inQueue("training")).advanceSeconds(20);

        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aQueueOfSmallPodsGivesUpAReplicaThoughItIsWithinItsShareOfTheMemory() {
        oneCardOf64().add(queue("notebooks"), queue("training"));
        cluster.add(job("nb", pods(8).minAvailable(1).anyGpu(2)).inQueue("notebooks"))
                .advanceSeconds(1);
        cluster.add(model("train", 32).inQueue("training")).advanceSeconds(20).assertSteadyState();

        assertThat(running()).containsExactly("nb", "train");
        assertThat(cluster.evictedPods()).hasSize(1);
    }

    @Test
    void queuesDivideACardByWeight() {
        oneCardOf64().add(queue("a").weight(3), queue("b").weight(1));
        cluster.add(job("b", pods(4).minAvailable(1).anyGpu(16)).inQueue("b")).advanceSeconds(1);
        cluster.add(job("a", pods(6).minAvailable(1).anyGpu(12)).inQueue("a"))
                .advanceSeconds(30)
                .assertSteadyState();

        assertThat(cluster.runningPods("a")).hasSize(4);
        assertThat(cluster.runningPods("b")).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aLargeRequestIsNotStarvedByAStreamOfSmallOnes(int cards) {
        cluster.add(node("n", 64).sharedCards(cards, 64, 8));
        for (int minute = 0; minute < 60 && !running().contains("large"); minute++) {
            cluster.add(model("small" + minute, 16).runsFor(150));
            if (minute == 2) {
                cluster.add(model("large", 60));
            }
            cluster.advanceSeconds(60);
        }

        assertThat(running()).contains("large");
        assertThat(cluster.evictedPods()).isEmpty();
    }

    @Test
    void aCardThatTwoBindsOverbookedIsRepaired() {
        cluster.add(node("n", 64).sharedCards(2, 24, 4)).add(model("a", 20)).advanceSeconds(1);
        cluster.addOtherSchedulersPod("n", pods(1).with(NVIDIA, 1)).advanceSeconds(30);

        assertThat(cluster.evictedPods()).containsExactly("a-w-0");
    }
}
