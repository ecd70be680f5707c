package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.Crashes.survived;
import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.on;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.bus.Action;
import io.merapi.controller.core.Notice;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RestartsTest {
    @Test
    void aRestartRunsEveryPodAgainAndSpendsOneRetry() {
        World world = survived(
                job(on("PodFailed", "RestartJob"), task("w", 3)),
                each -> each.startPods()
                        .exit("j-w-0", 0)
                        .settle()
                        .exit("j-w-1", 1)
                        .exit("j-w-2", 1)
                        .startPods());

        assertThat(world.state()).isEqualTo("Running GangStarted");
        assertThat(world.status())
                .extracting(JobStatus::retryCount, JobStatus::version, JobStatus::running, JobStatus::succeeded)
                .containsExactly(1, 1, 3, 0);
        assertThat(world.pods
                        .get("j-w-0")
                        .at("/metadata/annotations")
                        .get(Keys.JOB_RETRY_COUNT)
                        .asText())
                .isEqualTo("1");
        assertThat(world.notices)
                .contains(Notice.normal(
                        "ExecuteAction", "pod j-w-1 failed with exit code 1, and the policy for that is RestartJob"));
        assertThat(world.status().controlledResources())
                .containsOnlyKeys("merapi.io/created.w", "merapi.io/started-at");
    }

    @Test
    void aFailureWhileTheControllerIsDownRestartsTheJobOnce() {
        World world = survived(
                job(on("PodFailed", "RestartJob"), task("w", 1)),
                each -> each.startPods().exit("j-w-0", 1).restartController().startPods());

        assertThat(world.status().retryCount()).isEqualTo(1);
        assertThat(world.creations()).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "1, 1", "3, 3"})
    void whenTheRetriesRunOutTheJobFailsAndKeepsOnlyItsFailedPod(int maxRetry, int attempts) {
        World world =
                survived(job("maxRetry: " + maxRetry + ", " + on("PodFailed", "RestartJob"), task("w", 2)), each -> {
                    IntStream.range(0, attempts).forEach(_ -> each.startPods().exit("j-w-1", 9));
                    return each;
                });

        assertThat(world.state()).isEqualTo("Failed MaxRetryReached");
        assertThat(world.message()).contains("pod j-w-1 failed with exit code 9");
        assertThat(world.status())
                .extracting(JobStatus::retryCount, JobStatus::failed, JobStatus::running)
                .containsExactly(attempts, 1, 0);
        assertThat(world.pods).containsOnlyKeys("j-w-1");
    }

    @ParameterizedTest
    @CsvSource({"RestartPod, j-w-3", "RestartPartition, j-w-2 j-w-3", "RestartTask, j-w-0 j-w-1 j-w-2 j-w-3"})
    void aPartialRestartLeavesTheSurvivorsAndWhatTheyUse(String action, String restarted) {
        World world = survived(
                job(
                        "plugins: {ssh: [], svc: []}",
                        task("m", 1),
                        task(
                                "w",
                                4,
                                on("PodFailed", action),
                                "partitionPolicy: {totalPartitions: 2, partitionSize: 2}")),
                each -> each.startPods().exit("j-w-3", 1).startPods());

        assertThat(world.log)
                .filteredOn(JobAction.DeletePod.class::isInstance)
                .extracting(write -> write.key().substring("pod/".length()))
                .containsExactlyInAnyOrder(restarted.split(" "));
        assertThat(world.count(JobAction.DeleteGroup.class) + world.count(JobAction.DeleteCompanion.class))
                .isZero();
        assertThat(world.status())
                .extracting(JobStatus::retryCount, JobStatus::version, JobStatus::running)
                .containsExactly(1, 0, 5);
    }

    @Test
    void noNewPodIsMadeWhileAnOldOneOfTheGangLingers() {
        World world = job(on("PodFailed", "RestartJob"), task("w", 2))
                .startPods()
                .withSlowPods()
                .exit("j-w-0", 1)
                .settle()
                .delete("j-w-0")
                .settle();

        assertThat(world.state()).isEqualTo("Restarting PodFailed");
        assertThat(world.pods).containsOnlyKeys("j-w-1");
        assertThat(world.delete("j-w-1").startPods().status())
                .extracting(JobStatus::retryCount, JobStatus::running)
                .containsExactly(1, 2);
    }

    @Test
    void aPodThatNeverGoesDoesNotHoldUpAGangThatCanSpareIt() {
        World world = job("minAvailable: 1, " + on("*", "RestartJob"), task("w", 2))
                .startPods()
                .withSlowPods()
                .exit("j-w-0", 1)
                .settle();

        assertThat(world.delete("j-w-0").startPods().state()).isEqualTo("Running GangStarted");
        assertThat(world.delete("j-w-1").startPods().status())
                .extracting(JobStatus::retryCount, JobStatus::running)
                .containsExactly(1, 2);
    }

    @Test
    void aPodFromBeforeARestartIsReplaced() {
        World world = job("", task("w", 1)).startPods().command(Action.RESTART_JOB);
        while (world.creations().size() < 2) {
            world.now = world.now.plusSeconds(1);
            world.step();
        }

        world.editPod("j-w-0", "{metadata: {annotations: {'volcano.sh/job-version': '0'}}}")
                .startPods();

        assertThat(world.creations()).hasSize(3);
        assertThat(world.status().retryCount()).isEqualTo(1);
    }

    @Test
    void podsThatVolcanoLeftRunningUnderAnOlderVersionStay() {
        World world = job("", task("w", 2)).startPods();

        world.edit("{status: {version: 1, controlledResources: null}}")
                .restartController()
                .settle();
        world.restartController().settle();

        assertThat(world.count(JobAction.DeletePod.class)).isZero();
        assertThat(world.all("Succeeded").settle().state()).isEqualTo("Completed PodsSucceeded");
    }

    @Test
    void aBigJobGetsNewPodsWhileTheOldOnesGoAtOneWriteASecond() {
        World world = job("minAvailable: 1", task("w", 300))
                .startPods()
                .withSlowPods()
                .command(Action.RESTART_JOB)
                .settle();
        world.log.clear();
        for (int index = 0; index < 250; index++) {
            world.now = world.now.plusMillis(20);
            world.delete("j-w-" + index).step();
            world.step();
        }

        assertThat(world.count(JobAction.WriteStatus.class)).isBetween(4L, 6L);
        assertThat(world.count(JobAction.CreatePod.class)).isGreaterThan(100);
    }
}
