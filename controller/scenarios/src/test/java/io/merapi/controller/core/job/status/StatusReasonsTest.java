package io.merapi.controller.core.job.status;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.write.EventContent;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The reason and message in the status of a job that is not running yet. */
class StatusReasonsTest {
    private static String unschedulable(String reason) {
        return "{status: {conditions: [{type: 'Unschedulable', status: 'True', reason: '%s', message: 'its words'}]}}"
                .formatted(reason);
    }

    @Test
    void aJobHasNoPodsUntilItsGroupIsEnqueued() {
        JobFixture job = job("", task("w", 2)).withoutScheduler().runUntilIdle();

        assertThat(job.state()).isEqualTo("Pending Submitted");
        assertThat(job.pods()).isEmpty();
    }

    @Test
    void theSchedulersReasonIsShownWhileItHolds() {
        JobFixture job = job("", task("w", 2))
                .runUntilIdle()
                .editPodGroup(unschedulable("NotEnoughResources"))
                .runUntilIdle();
        assertThat(job.state()).isEqualTo("Pending NotEnoughResources");
        assertThat(job.events()).containsExactly(EventContent.warning("PodGroupPending", "its words"));

        assertThat(job.editPodGroup("{status: {conditions: []}}").runUntilIdle().state())
                .isEqualTo("Pending Starting");
    }

    @Test
    void theSchedulersWaitForPodsThatExistIsNotRepeated() {
        JobFixture job = job("", task("w", 2)).runUntilIdle().editPodGroup(unschedulable("NotEnoughTasks"));

        assertThat(job.runUntilIdle().state()).isEqualTo("Pending Starting");
    }

    @Test
    void aJobPastItsMinimumIsNotSaidToWait() {
        JobFixture job =
                job("minAvailable: 1", task("w", 2)).runUntilIdle().editPodGroup(unschedulable("NotEnoughResources"));

        assertThat(job.setPhase("Running", "j-w-0").runUntilIdle().state()).isEqualTo("Running GangStarted");
    }

    @Test
    void aMissingQueueIsNamedWithTheNearest() {
        JobFixture job = job("queue: 'defualt'", task("w", 1)).runUntilIdle();

        assertThat(job.state()).isEqualTo("Pending QueueNotFound");
        assertThat(job.message()).isEqualTo("queue \"defualt\" does not exist; did you mean \"default\"?");
        assertThat(job.podGroup()).isNull();
    }

    @Test
    void aRefusedGroupIsShownAndRetried() {
        JobFixture job = job("", task("w", 1))
                .refusing(JobAction.CreatePodGroup.class, "queue is Closed")
                .runUntilIdle();
        assertThat(job.state()).isEqualTo("Pending PodGroupRefused");
        assertThat(job.message()).endsWith("queue is Closed");

        assertThat(job.accepting().runUntilIdle().state()).isEqualTo("Pending Starting");
    }

    @Test
    void aRefusedPodIsShownWithOneWriteAndRetried() {
        JobFixture job = job("", task("w", 50))
                .refusing(JobAction.CreatePod.class, "over quota")
                .runUntilIdle();
        assertThat(job.state()).isEqualTo("Pending PodRefused");
        assertThat(job.countWrites(JobAction.WriteStatus.class)).isEqualTo(1);
        assertThat(job.events()).extracting(EventContent::reason).containsExactly("FailedCreate");

        assertThat(job.accepting().runUntilIdle().pods()).hasSize(50);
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
    void aSpecThatCannotRunSaysWhy(String spec, String task, String message) {
        JobFixture job = job(spec, task("w", 1, task)).runUntilIdle();

        assertThat(job.state()).isEqualTo("Pending InvalidSpec");
        assertThat(job.message()).contains(message);
        assertThat(job.podGroup()).isNull();
    }

    @Test
    void twoTasksOfOneNameCannotRun() {
        assertThat(job("", task("w", 1), task("w", 2)).runUntilIdle().message())
                .contains("\"w\" is the name of an earlier task");
    }

    @Test
    void aJobWithNoSpecCannotRun() {
        assertThat(job("").edit("{spec: null}").runUntilIdle().message()).contains("at least one task");
    }
}
