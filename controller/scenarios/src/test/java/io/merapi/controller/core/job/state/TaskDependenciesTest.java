package io.merapi.controller.core.job.state;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.bus.Action;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.controller.core.fixture.JobFixture;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tasks with dependsOn, whose pods are created only once other tasks are ready. */
class TaskDependenciesTest {
    private static JobFixture chain(String settings) {
        return job(
                settings,
                task("a", 2),
                task("b", 3, "dependsOn: {name: ['a']}"),
                task("c", 1, "dependsOn: {name: ['b']}"));
    }

    @Test
    void theGangIsTheTasksThatMayStartAndMinResourcesCountThemAll() {
        JobFixture job = chain("").runUntilIdle();

        assertThat(job.pods()).containsOnlyKeys("j-a-0", "j-a-1");
        assertThat(job.podGroup().getSpec())
                .extracting(PodGroupSpec::minMember, PodGroupSpec::minTaskMember)
                .containsExactly(2, Map.of("a", 2));
        assertThat(job.podGroup().getSpec().minResources()).containsEntry("cpu", new Quantity("6"));
        assertThat(job.podGroup().getMetadata().getAnnotations().get(Keys.TASK_SHAPES))
                .doesNotContain("\"b\"");
        assertThat(job.state()).isEqualTo("Pending WaitingForDependency");
        assertThat(job.message()).isEqualTo("task \"b\" waits for \"a\" to be ready or to succeed");
    }

    @Test
    void aPodCountsOnceItIsReadyOrHasSucceeded() {
        JobFixture job = chain("").runAllPods().exit("j-a-0", 0).runUntilIdle();
        assertThat(job.pods()).hasSize(2);

        assertThat(job.markReady("j-a-1").runUntilIdle().pods()).hasSize(5);
        assertThat(job.podGroup().getSpec().minMember()).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "minAvailable: 1", "minAvailable: 4"})
    void aChainRunsToItsEnd(String settings) {
        assertThat(replayWithCrashes(chain(settings), each -> each.startPods().setAllPhases("Succeeded"))
                        .state())
                .isEqualTo("Completed PodsSucceeded");
    }

    @Test
    void theGangNeverAsksForMorePodsThanMayExist() {
        assertThat(chain("minAvailable: 4").runUntilIdle().podGroup().getSpec().minMember())
                .isEqualTo(2);
    }

    @Test
    void aTaskThatHasBegunHasItsPodsReplacedWhateverBecameOfTheOthers() {
        JobFixture job = chain("").startPods().exit("j-a-0", 1).delete("j-b-0").runUntilIdle();

        assertThat(job.pods()).containsKey("j-b-0");
    }

    @Test
    void aRestartGoesThroughTheStagesAgain() {
        JobFixture job = chain("").startPods().command(Action.RESTART_JOB).runUntilIdle();

        assertThat(job.pods()).containsOnlyKeys("j-a-0", "j-a-1");
        assertThat(job.podGroup().getSpec().minMember()).isEqualTo(2);
    }

    @Test
    void aDependencyThatCanNeverBeMetFailsTheJob() {
        JobFixture hopeful =
                chain("minSuccess: 2").runAllPods().exit("j-a-0", 1).runUntilIdle();
        assertThat(hopeful.state()).isEqualTo("Pending DependencyFailed");
        assertThat(hopeful.exit("j-a-1", 0).runUntilIdle().state()).isEqualTo("Failed DependencyFailed");

        JobFixture job = chain("").runAllPods().exit("j-a-0", 1).runUntilIdle();

        assertThat(job.state()).isEqualTo("Failed DependencyFailed");
        assertThat(job.message())
                .isEqualTo(
                        "task \"b\" can never start, as too few pods are left in \"a\"; pod j-a-0 failed with exit code 1");
    }

    @ParameterizedTest
    @CsvSource({"any, true", "all, false"})
    void anyNeedsOnlyOne(String iteration, boolean starts) {
        JobFixture job = job(
                "",
                task("a", 1),
                task("b", 1),
                task("c", 1, "dependsOn: {name: ['a', 'b'], iteration: '" + iteration + "'}"));

        assertThat(job.runUntilIdle().markReady("j-b-0").runUntilIdle().pods().containsKey("j-c-0"))
                .isEqualTo(starts);
    }
}
