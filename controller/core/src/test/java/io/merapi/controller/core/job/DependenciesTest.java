package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.Crashes.survived;
import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.bus.Action;
import io.merapi.api.scheduling.PodGroupSpec;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DependenciesTest {
    private static World chain(String settings) {
        return job(
                settings,
                task("a", 2),
                task("b", 3, "dependsOn: {name: ['a']}"),
                task("c", 1, "dependsOn: {name: ['b']}"));
    }

    @Test
    void theGangIsTheTasksThatMayStartAndAdmissionCountsThemAll() {
        World world = chain("").settle();

        assertThat(world.pods).containsOnlyKeys("j-a-0", "j-a-1");
        assertThat(world.group().getSpec())
                .extracting(PodGroupSpec::minMember, PodGroupSpec::minTaskMember)
                .containsExactly(2, Map.of("a", 2));
        assertThat(world.group().getSpec().minResources()).containsEntry("cpu", new Quantity("6"));
        assertThat(world.group().getMetadata().getAnnotations().get(Keys.TASK_SHAPES))
                .doesNotContain("\"b\"");
        assertThat(world.state()).isEqualTo("Pending WaitingForDependency");
        assertThat(world.message()).isEqualTo("task \"b\" waits for \"a\" to be ready or to succeed");
    }

    @Test
    void aPodCountsOnceItIsReadyOrHasSucceeded() {
        World world = chain("").running().exit("j-a-0", 0).settle();
        assertThat(world.pods).hasSize(2);

        assertThat(world.ready("j-a-1").settle().pods).hasSize(5);
        assertThat(world.group().getSpec().minMember()).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "minAvailable: 1", "minAvailable: 4"})
    void aChainRunsToItsEnd(String settings) {
        assertThat(survived(chain(settings), each -> each.startPods().all("Succeeded"))
                        .state())
                .isEqualTo("Completed PodsSucceeded");
    }

    @Test
    void theGangNeverAsksForMorePodsThanMayExist() {
        assertThat(chain("minAvailable: 4").settle().group().getSpec().minMember())
                .isEqualTo(2);
    }

    @Test
    void aTaskThatHasBegunHasItsPodsReplacedWhateverBecameOfTheOthers() {
        World world = chain("").startPods().exit("j-a-0", 1).delete("j-b-0").settle();

        assertThat(world.pods).containsKey("j-b-0");
    }

    @Test
    void aRestartGoesThroughTheStagesAgain() {
        World world = chain("").startPods().command(Action.RESTART_JOB).settle();

        assertThat(world.pods).containsOnlyKeys("j-a-0", "j-a-1");
        assertThat(world.group().getSpec().minMember()).isEqualTo(2);
    }

    @Test
    void aDependencyThatCanNeverBeMetFailsTheJob() {
        World hopeful = chain("minSuccess: 2").running().exit("j-a-0", 1).settle();
        assertThat(hopeful.state()).isEqualTo("Pending DependencyFailed");
        assertThat(hopeful.exit("j-a-1", 0).settle().state()).isEqualTo("Failed DependencyFailed");

        World world = chain("").running().exit("j-a-0", 1).settle();

        assertThat(world.state()).isEqualTo("Failed DependencyFailed");
        assertThat(world.message())
                .isEqualTo(
                        "task \"b\" can never start, as too few pods are left in \"a\"; pod j-a-0 failed with exit code 1");
    }

    @ParameterizedTest
    @CsvSource({"any, true", "all, false"})
    void anyNeedsOnlyOne(String iteration, boolean starts) {
        World world = job(
                "",
                task("a", 1),
                task("b", 1),
                task("c", 1, "dependsOn: {name: ['a', 'b'], iteration: '" + iteration + "'}"));

        assertThat(world.settle().ready("j-b-0").settle().pods.containsKey("j-c-0"))
                .isEqualTo(starts);
    }
}
