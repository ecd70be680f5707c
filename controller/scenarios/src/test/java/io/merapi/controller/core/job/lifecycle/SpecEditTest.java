package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.fixture.CrashReplay.replayWithCrashes;
import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.policy;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the controller does when the queue or the resources of a job that has never run are edited. */
class SpecEditTest {
    private static String withCpu(String amount) {
        return "{spec: {tasks: [%s]}}"
                .formatted(task(
                        "w",
                        2,
                        "template: {spec: {containers: [{name: 'c', resources: {requests: {cpu: '%s'}}}]}}"
                                .formatted(amount)));
    }

    private static JobFixture move(JobFixture job) {
        return job.apply(Queue.class, "{metadata: {name: 'other'}, spec: {parent: 'root'}, status: {state: 'Open'}}")
                .edit("{spec: {queue: 'other'}}");
    }

    private static List<String> ofPods(JobFixture job, String pointer) {
        return job.pods().values().stream().map(pod -> pod.at(pointer).asText()).toList();
    }

    private static List<String> cpus(JobFixture job) {
        return ofPods(job, "/spec/containers/0/resources/requests/cpu");
    }

    @Test
    void aMovedJobGetsANewGroupAndNewPodsAndSpendsNoRetry() {
        JobFixture job = replayWithCrashes(
                job(policy("PodEvicted", "RestartJob"), task("w", 2)),
                each -> move(each.runUntilIdle()).startPods());

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(job.podGroup().getSpec().queue()).isEqualTo("other");
        assertThat(ofPods(job, "/metadata/labels/volcano.sh~1queue-name")).containsExactly("other", "other");
        assertThat(job.status().retryCount()).isZero();
        assertThat(job.events())
                .filteredOn(event -> event.reason().equals("Edited"))
                .hasSize(1);
    }

    @Test
    void theGroupKeepsItsAgeThroughEveryEditButNotThroughASuspension() {
        JobFixture job = job("", task("w", 2)).withoutScheduler().runUntilIdle();
        PodGroup first = job.podGroup();

        move(job.advanceSeconds(600)).advanceSeconds(600).edit(withCpu("2")).runUntilIdle();
        assertThat(job.podGroup().getMetadata().getUid())
                .isNotEqualTo(first.getMetadata().getUid());
        assertThat(job.podGroup().queuedAt()).isEqualTo(first.queuedAt());

        Instant suspended = job.now();
        job.annotate(Keys.SUSPEND, "true")
                .advanceSeconds(10)
                .annotate(Keys.SUSPEND, "false")
                .runUntilIdle();
        assertThat(job.podGroup().queuedAt()).isAfter(suspended);
    }

    @Test
    void aJobCannotGiveItselfAnAge() {
        JobFixture job = job("", task("w", 1))
                .annotate(Keys.QUEUED_AT, "2000-01-01T00:00:00Z")
                .runUntilIdle();

        assertThat(job.podGroup().getMetadata().getAnnotations()).doesNotContainKey(Keys.QUEUED_AT);
    }

    @Test
    void nothingIsCreatedWhileAnOldPodIsLeft() {
        JobFixture job = job("", task("w", 2)).runUntilIdle().keepDeletedPodsTerminating();

        job.edit(withCpu("2")).runUntilIdle().forceDelete("j-w-0").runUntilIdle();
        assertThat(job.state()).isEqualTo("Pending Edited");
        assertThat(job.podGroup()).isNull();
        assertThat(job.pods()).containsOnlyKeys("j-w-1");

        assertThat(cpus(job.forceDelete("j-w-1").runUntilIdle())).containsExactly("2", "2");
    }

    @Test
    void podsThatStartInTheMomentOfTheEditAreAllReplaced() {
        JobFixture job = replayWithCrashes(
                job(policy("PodFailed", "AbortJob"), task("w", 2)),
                each -> each.runUntilIdle()
                        .edit(withCpu("2"))
                        .markReady("j-w-0")
                        .exit("j-w-1", 1)
                        .startPods());

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(cpus(job)).containsExactly("2", "2");
        assertThat(job.status().failed()).isZero();
        assertThat(HistoryFormat.fromControlledResources(job.status().controlledResources())
                        .runs())
                .extracting(run -> run.cause() == null ? "" : run.cause().message())
                .containsExactly("its queue, resources or placement were edited as it started", "");
    }

    @Test
    void oldPodsAreReplacedThoughTheirGroupIsGone() {
        JobFixture job = job("", task("w", 2)).runUntilIdle().deletePodGroup().edit(withCpu("2"));

        assertThat(cpus(job.restartController().runUntilIdle())).containsExactly("2", "2");
    }

    @Test
    void theSameAmountInOtherWordsIsNoEdit() {
        JobFixture job =
                job("", task("w", 2)).runUntilIdle().edit(withCpu("1000m")).runUntilIdle();

        assertThat(job.countWrites(JobAction.DeletePod.class)).isZero();
        assertThat(job.countWrites(JobAction.DeletePodGroup.class)).isZero();
    }

    @Test
    void aJobThatRunsLosesNoPodToAnEditThatBypassedAdmission() {
        JobFixture job = job("", task("w", 2)).startPods().edit(withCpu("2")).runUntilIdle();

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(cpus(job)).containsExactly("1", "1");
    }

    private static JobFixture withoutRevisions(JobFixture job) {
        String patch = "{metadata: {annotations: {'%s': null}}}".formatted(Keys.SPEC_REVISION);
        List.copyOf(job.pods().keySet()).forEach(pod -> job.editPod(pod, patch));
        return job.editPodGroup(patch).restartController().runUntilIdle();
    }

    @Test
    void aRunningJobWhoseObjectsHaveNoRevisionIsLeftAloneAndCanGrow() {
        JobFixture job = withoutRevisions(job("", task("w", 2)).startPods());
        assertThat(job.countWrites(JobAction.UpdatePodGroup.class)).isZero();

        job.edit("{spec: {tasks: [%s]}}".formatted(task("w", 3))).startPods();

        assertThat(job.state()).isEqualTo("Running GangStarted");
        assertThat(job.pods()).hasSize(3);
        assertThat(job.countWrites(JobAction.DeletePod.class)).isZero();
    }

    @Test
    void aWaitingJobWhoseObjectsHaveNoRevisionKeepsItsPodsUntilItIsEdited() {
        JobFixture job = withoutRevisions(job("", task("w", 2)).runUntilIdle());
        assertThat(job.countWrites(JobAction.DeletePod.class)).isZero();

        assertThat(cpus(job.edit(withCpu("2")).runUntilIdle())).containsExactly("2", "2");
    }

    @Test
    void theEstimateAndTheTtlTakeEffectAtAnyTime() {
        JobFixture job = job("", task("w", 1))
                .startPods()
                .edit("{spec: {runningEstimate: '2h'}}")
                .runUntilIdle();
        assertThat(job.podGroup().getMetadata().getAnnotations()).containsEntry(Keys.RUNNING_ESTIMATE, "2h");

        job.exit("j-w-0", 0).advanceSeconds(100).edit("{spec: {ttlSecondsAfterFinished: 200}}");
        assertThat(job.advanceSeconds(90).isDeleted()).isFalse();
        assertThat(job.advanceSeconds(20).isDeleted()).isTrue();
        assertThat(job.createdPods()).hasSize(1);
    }
}
