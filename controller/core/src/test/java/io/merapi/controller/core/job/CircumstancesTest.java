package io.merapi.controller.core.job;

import static io.merapi.controller.core.job.World.job;
import static io.merapi.controller.core.job.World.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.controller.core.Notice;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CircumstancesTest {
    private static String unschedulable(String reason) {
        return "{status: {conditions: [{type: 'Unschedulable', status: 'True', reason: '%s', message: 'its words'}]}}"
                .formatted(reason);
    }

    @Test
    void aJobHasNoPodsUntilItsGroupIsAdmitted() {
        World world = job("", task("w", 2)).withoutScheduler().settle();

        assertThat(world.state()).isEqualTo("Pending Submitted");
        assertThat(world.pods).isEmpty();
    }

    @Test
    void theSchedulersReasonIsShownWhileItHolds() {
        World world = job("", task("w", 2))
                .settle()
                .editGroup(unschedulable("NotEnoughResources"))
                .settle();
        assertThat(world.state()).isEqualTo("Pending NotEnoughResources");
        assertThat(world.notices).containsExactly(Notice.warning("PodGroupPending", "its words"));

        assertThat(world.editGroup("{status: {conditions: []}}").settle().state())
                .isEqualTo("Pending Starting");
    }

    @Test
    void theSchedulersWaitForPodsThatExistIsNotRepeated() {
        World world = job("", task("w", 2)).settle().editGroup(unschedulable("NotEnoughTasks"));

        assertThat(world.settle().state()).isEqualTo("Pending Starting");
    }

    @Test
    void aJobPastItsMinimumIsNotSaidToWait() {
        World world = job("minAvailable: 1", task("w", 2)).settle().editGroup(unschedulable("NotEnoughResources"));

        assertThat(world.phase("Running", "j-w-0").settle().state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aMissingQueueIsNamedWithTheNearest() {
        World world = job("queue: 'defualt'", task("w", 1)).settle();

        assertThat(world.state()).isEqualTo("Pending QueueNotFound");
        assertThat(world.message()).isEqualTo("queue \"defualt\" does not exist; did you mean \"default\"?");
        assertThat(world.group()).isNull();
    }

    @Test
    void aRefusedGroupIsShownAndRetried() {
        World world = job("", task("w", 1))
                .refusing(JobAction.CreateGroup.class, "queue is Closed")
                .settle();
        assertThat(world.state()).isEqualTo("Pending PodGroupRefused");
        assertThat(world.message()).endsWith("queue is Closed");

        assertThat(world.accepting().settle().state()).isEqualTo("Pending Starting");
    }

    @Test
    void aRefusedPodIsShownWithOneWriteAndRetried() {
        World world = job("", task("w", 50))
                .refusing(JobAction.CreatePod.class, "over quota")
                .settle();
        assertThat(world.state()).isEqualTo("Pending PodRefused");
        assertThat(world.count(JobAction.WriteStatus.class)).isEqualTo(1);
        assertThat(world.notices).extracting(Notice::reason).containsExactly("FailedCreate");

        assertThat(world.accepting().settle().pods).hasSize(50);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            minAvailable: 3 | replicas: 2                           | spec.minAvailable: 3 is more than the job's 2 pods
            ``              | minAvailable: 3                       | spec.tasks[0]: a minimum of 3 is more than its 1 replicas
            ``              | replicas: 2000000000                  | more than the limit of 100000
            ``              | template: null                        | spec.tasks[0].template: it has no spec
            ``              | template: {spec: {containers: 'all'}} | its spec is not that of a pod
            ``              | template: {spec: {overhead: {cpu: 'lots'}}} | "lots" is not a quantity
            """)
    void aSpecThatCannotRunSaysWhy(String spec, String task, String words) {
        World world = job(spec, task("w", 1, task)).settle();

        assertThat(world.state()).isEqualTo("Pending InvalidSpec");
        assertThat(world.message()).contains(words);
        assertThat(world.group()).isNull();
    }

    @Test
    void twoTasksOfOneNameCannotRun() {
        assertThat(job("", task("w", 1), task("w", 2)).settle().message())
                .contains("\"w\" is the name of an earlier task");
    }

    @Test
    void aJobWithNoSpecCannotRun() {
        assertThat(job("").edit("{spec: null}").settle().message()).contains("at least one task");
    }
}
