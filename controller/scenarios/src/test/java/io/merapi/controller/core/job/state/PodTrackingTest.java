package io.merapi.controller.core.job.state;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.IndexRanges;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.inmemory.apiserver.InMemoryApiServer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What the controller remembers of a job's pods across deletions, its own restarts, scaling, and a new job of the same
 * name.
 */
class PodTrackingTest {
    @Test
    void theRecordHoldsIndexesAsRanges() {
        JobFixture job = job("", task("w", 6))
                .runAllPods()
                .setPhase("Succeeded", "j-w-0", "j-w-1")
                .setPhase("Failed", "j-w-2", "j-w-5");

        assertThat(job.runUntilIdle().status().controlledResources())
                .containsEntry("merapi.io/created.w", "0-5")
                .containsEntry("merapi.io/finished.w", "0-2,5")
                .containsEntry("merapi.io/failed.w", "2,5");
    }

    @Test
    void aDamagedRecordKeepsWhatCanBeRead() {
        JobFixture job = job("", task("w", 4))
                .edit(
                        "{status: {controlledResources: {'merapi.io/finished.w': '0,x,-1,2-1,3-99999999999', 'plugin-svc': 'svc'}}}");

        assertThat(job.runUntilIdle().pods()).containsOnlyKeys("j-w-1", "j-w-2");
        assertThat(job.status().controlledResources()).containsEntry("plugin-svc", "svc");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Succeeded", "Failed"})
    void aRecordedPodNeverRunsAgain(String phase) {
        JobFixture job =
                job("", task("w", 2)).runAllPods().setPhase(phase, "j-w-0").runUntilIdle();

        job.delete("j-w-0").restartController().runUntilIdle();

        assertThat(job.pods()).containsOnlyKeys("j-w-1");
        assertThat(job.status().taskStatusCount().get("w").phase()).containsEntry(phase, 1);
    }

    @Test
    void anEndThatWasSeenCountsEvenIfThePodIsDeletedBeforeItIsRecorded() {
        JobFixture job = job("", task("w", 2))
                .runAllPods()
                .setPhase("Succeeded", "j-w-0")
                .delete("j-w-0")
                .runUntilIdle();

        assertThat(job.pods()).containsOnlyKeys("j-w-1");
        assertThat(job.status().succeeded()).isEqualTo(1);
    }

    @Test
    void aPodThatFailsBecauseItIsDeletedComesBack() {
        JobFixture job = job("", task("w", 1)).runAllPods().delete("j-w-0").runUntilIdle();

        assertThat(job.pods()).containsOnlyKeys("j-w-0");
        assertThat(job.status().failed()).isZero();
    }

    @Test
    void aPodLostWithItsNodeComesBack() {
        JobFixture job = job("", task("w", 1)).runAllPods().editPod("j-w-0", """
                {status: {phase: 'Failed', conditions: [{type: 'DisruptionTarget', reason: 'DeletionByPodGC'}]}}""");

        assertThat(job.runUntilIdle().status().terminating()).isEqualTo(1);
        assertThat(job.delete("j-w-0").runUntilIdle().pods()).containsOnlyKeys("j-w-0");
    }

    @Test
    void aPodMarkedOutOfSyncIsReplaced() {
        JobFixture job = job("", task("w", 1)).runAllPods();

        job.editPod("j-w-0", "{metadata: {annotations: {'volcano.sh/controller-out-of-sync': 'true'}}}")
                .runUntilIdle();

        assertThat(job.countWrites(JobAction.CreatePod.class)).isEqualTo(2);
    }

    @Test
    void aPodIsNotReplacedIfItsJobTurnsOutToBeDeleted() {
        JobFixture job = job("", task("w", 2)).runAllPods();
        job.failing(_ -> true, InMemoryApiServer.failure(404, "NotFound"));
        job.writes().clear();

        job.delete("j-w-0").deletePodGroup().runUntilIdle();

        assertThat(job.countWrites(JobAction.ConfirmJobExists.class)).isEqualTo(1);
        assertThat(job.countWrites(JobAction.CreatePod.class) + job.countWrites(JobAction.CreatePodGroup.class))
                .isZero();
    }

    @Test
    void aRecreatedJobWaitsForTheOldPodsAndTakesNothingFromThem() {
        JobFixture job = job("", task("w", 2))
                .runAllPods()
                .setPhase("Succeeded", "j-w-0")
                .recreate()
                .runUntilIdle();
        assertThat(job.state()).isEqualTo("Pending WaitingForOldPods");
        assertThat(job.status().succeeded() + job.status().running()).isZero();

        job.delete("j-w-0").delete("j-w-1").runUntilIdle();

        assertThat(job.pods().values())
                .extracting(pod -> pod.at("/metadata/ownerReferences/0/uid").asText())
                .containsExactly("u2", "u2");
    }

    @Test
    void scalingDownRemovesTheHighestIndexesFirst() {
        JobFixture job = job("", task("w", 4)).runAllPods().edit("{spec: {tasks: [" + task("w", 2) + "]}}");

        assertThat(job.runUntilIdle().writes())
                .filteredOn(JobAction.DeletePod.class::isInstance)
                .extracting(JobAction::key)
                .containsExactly("pod/j-w-3", "pod/j-w-2");
        assertThat(job.runUntilIdle().status().failed()).isZero();
    }

    @Test
    void anIndexThatIsScaledAwayAndBackIsANewPod() {
        JobFixture job = job("", task("w", 2))
                .runAllPods()
                .setPhase("Succeeded", "j-w-1")
                .runUntilIdle();

        job.edit("{spec: {tasks: [" + task("w", 1) + "]}}").runUntilIdle();
        job.edit("{spec: {tasks: [" + task("w", 2) + "]}}").runUntilIdle();

        assertThat(job.status())
                .extracting(JobStatus::succeeded, JobStatus::pending)
                .containsExactly(0, 1);
    }

    @Test
    void scalingUpRaisesTheGroupsMinimumBeforeAnyPodIsAdded() {
        JobFixture job = job("", task("w", 2)).runAllPods().edit("{spec: {tasks: [" + task("w", 4) + "]}}");

        assertThat(job.reconcileOnce().actions()).singleElement().isInstanceOf(JobAction.UpdatePodGroup.class);
        assertThat(job.runUntilIdle().pods()).hasSize(4);
    }

    @Test
    void throughAnyMixOfCrashesAndDeletionsNoRecordedPodRunsAgainAndTheJobEndsTrue() {
        for (int seed = 0; seed < 50; seed++) {
            var random = new Random(seed);
            JobFixture job = job("minAvailable: 1", task("a", 3), task("b", 3));
            var recorded = new HashSet<String>();
            for (int step = 0; step < 40; step++) {
                changeRandomPod(job, random);
                for (JobAction action : job.plan().actions()) {
                    assertThat(recorded)
                            .as("seed %d", seed)
                            .doesNotContain(action instanceof JobAction.CreatePod pod ? pod.name() : "");
                    job.send(action);
                    if (random.nextInt(8) == 0) {
                        job.restartController();
                        break;
                    }
                }
                recorded.addAll(recordedAsFinished(job));
            }

            job.runUntilIdle().setAllPhases("Succeeded").runUntilIdle();

            assertThat(job.status().state().phase()).as("seed %d", seed).isIn("Completed", "Failed");
            assertThat(job.status().succeeded() + job.status().failed())
                    .as("seed %d", seed)
                    .isEqualTo(6);
            assertThat(job.restartController().plan().actions())
                    .as("seed %d", seed)
                    .isEmpty();
        }
    }

    private static void changeRandomPod(JobFixture job, Random random) {
        job.skip(Duration.ofMillis(random.nextInt(300)));
        if (job.pods().isEmpty()) {
            return;
        }
        String pod =
                List.copyOf(job.pods().keySet()).get(random.nextInt(job.pods().size()));
        switch (job.pods().get(pod).at("/status/phase").asText()) {
            case "Pending" -> job.setPhase("Running", pod);
            case "Running" -> {
                switch (random.nextInt(3)) {
                    case 0 -> job.delete(pod);
                    case 1 -> job.setPhase("Failed", pod);
                    default -> job.setPhase("Succeeded", pod);
                }
            }
            default -> job.delete(pod);
        }
    }

    private static List<String> recordedAsFinished(JobFixture job) {
        Map<String, String> record =
                job.status() == null ? Map.of() : job.status().controlledResources();
        return Stream.of("a", "b")
                .flatMap(task -> IndexRanges.parse(record.getOrDefault("merapi.io/finished." + task, ""), 3).stream()
                        .mapToObj(index -> JobPodFacts.name("j", task, index)))
                .toList();
    }
}
