package io.merapi.controller.core.job.lifecycle;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.JobCondition;
import io.merapi.api.batch.JobStatus;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.write.EventContent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The phase and status that follow from a job's pods, when no lifecycle policy applies. */
class JobPhaseTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # spec                         | task minimum | phases of a-0, a-1, b-0, b-1 | outcome
            ''                             | 2 | RRRP | Pending Starting
            ''                             | 2 | RRRR | Running GangStarted
            minAvailable: 2                | 2 | RSPP | Running GangStarted
            ''                             | 2 | RFFF | Running GangStarted
            ''                             | 2 | SSSS | Completed PodsSucceeded
            ''                             | 2 | SSSF | Failed TaskMinimumNotMet
            ''                             | 1 | SFSF | Completed PodsSucceeded
            ''                             | 1 | SSFF | Failed TaskMinimumNotMet
            minAvailable: 2                | 2 | SSFF | Completed PodsSucceeded
            minAvailable: 3                | 1 | SFSF | Failed MinAvailableNotMet
            minAvailable: 0                | 2 | PPPP | Pending Starting
            minAvailable: 0                | 2 | RPPP | Running GangStarted
            minAvailable: 0                | 2 | SFFF | Completed PodsSucceeded
            minAvailable: 0                | 2 | FFFF | Failed MinAvailableNotMet
            minSuccess: 2                  | 2 | SRRR | Running GangStarted
            minSuccess: 2                  | 2 | SSRR | Completed MinSuccessReached
            minSuccess: 3, minAvailable: 1 | 2 | SSFF | Failed MinSuccessNotMet
            """)
    void thePodsDecideThePhase(String spec, int taskMinimum, String phases, String outcome) {
        String minimum = "minAvailable: " + taskMinimum;
        JobFixture job = job(spec, task("a", 2, minimum), task("b", 2, minimum)).runUntilIdle();
        Map<Character, String> names = Map.of('P', "Pending", 'R', "Running", 'S', "Succeeded", 'F', "Failed");
        List<String> pods = List.copyOf(job.pods().keySet());

        IntStream.range(0, 4).forEach(i -> job.setPhase(names.get(phases.charAt(i)), pods.get(i)));

        assertThat(job.runUntilIdle().state()).isEqualTo(outcome);
    }

    @Test
    void aFailureNamesAPodAndItsExitCode() {
        JobFixture job = job("", task("w", 2))
                .runAllPods()
                .setPhase("Succeeded", "j-w-0")
                .editPod("j-w-1", """
                {status: {phase: 'Failed', initContainerStatuses: [{state: {terminated: {exitCode: 7}}}]}}""");

        assertThat(job.runUntilIdle().message())
                .isEqualTo("task \"w\" needs 2 pods to succeed, and 1 did; pod j-w-1 failed with exit code 7");
        assertThat(job.events().getLast()).isEqualTo(EventContent.warning("Failed", job.message()));
    }

    @Test
    void aJobThatLosesPartOfItsGangIsPendingAgain() {
        JobFixture job = job("", task("w", 2)).runAllPods().delete("j-w-0").runUntilIdle();

        assertThat(job.state()).isEqualTo("Pending Starting");
        assertThat(job.status().conditions()).extracting(JobCondition::status).containsExactly("Running", "Pending");
    }

    @Test
    void aJobWithNoGangIsPendingWhileItIsQueued() {
        JobFixture job = job("minAvailable: 0", task("w", 2)).withoutScheduler();

        assertThat(job.runUntilIdle().state()).isEqualTo("Pending Submitted");
    }

    @Test
    void aJobWhoseLostPodCannotBeReplacedIsPending() {
        JobFixture job = job("", task("w", 1)).runAllPods().refusing(JobAction.CreatePod.class, "over quota");

        assertThat(job.delete("j-w-0").runUntilIdle().state()).isEqualTo("Pending PodRefused");
    }

    @Test
    void aJobOfNoPodsNeverEnds() {
        assertThat(job("", task("w", 0)).runUntilIdle().state()).isEqualTo("Running NoReplicas");
    }

    @Test
    void phasesTooBriefToWriteAreStillListed() {
        JobFixture job = job("", task("w", 1));
        job.reconcileOnce();
        job.reconcileOnce();

        assertThat(job.setAllPhases("Succeeded").runUntilIdle().status().conditions())
                .extracting(JobCondition::status)
                .containsExactly("Pending", "Running", "Completed");
    }

    @Test
    void theRunningDurationLeavesOutTheWait() {
        JobFixture job = job("", task("w", 1)).runUntilIdle();
        job.skip(Duration.ofMinutes(10));
        job.runAllPods();
        job.skip(Duration.ofSeconds(90));

        assertThat(job.setAllPhases("Succeeded").runUntilIdle().status().runningDuration())
                .isEqualTo("1m30s");
    }

    @Test
    void theTransitionTimeMovesOnlyWithThePhase() {
        JobFixture job = job("", task("w", 2)).runAllPods();
        String since = job.status().state().lastTransitionTime();
        job.skip(Duration.ofSeconds(90));

        assertThat(job.setPhase("Succeeded", "j-w-0")
                        .runUntilIdle()
                        .status()
                        .state()
                        .lastTransitionTime())
                .isEqualTo(since);
    }

    @Test
    void atTheEndLivePodsAndTheGroupGo() {
        JobFixture job = job("minSuccess: 1", task("w", 3))
                .runAllPods()
                .setPhase("Succeeded", "j-w-0")
                .setPhase("Failed", "j-w-1");

        assertThat(job.runUntilIdle().pods()).containsOnlyKeys("j-w-0", "j-w-1");
        assertThat(job.podGroup()).isNull();
        assertThat(job.status().taskStatusCount().get("w").phase()).isEqualTo(Map.of("Succeeded", 1, "Failed", 1));
        assertThat(job.status().version()).isEqualTo(1);
    }

    @Test
    void nothingIsDeletedUntilTheEndIsStored() {
        JobFixture job = job("minSuccess: 1", task("w", 2)).runAllPods().refusing(JobAction.WriteStatus.class, "no");

        assertThat(job.setPhase("Succeeded", "j-w-0").runUntilIdle().pods()).hasSize(2);
        assertThat(job.podGroup()).isNotNull();
    }

    @Test
    void aFinishedJobStaysAsItIsWhateverHappensToItsPodsOrSpec() {
        JobFixture job =
                job("", task("w", 2)).runAllPods().setAllPhases("Succeeded").runUntilIdle();
        JobStatus end = job.status();

        job.delete("j-w-0")
                .restartController()
                .edit("{spec: {minAvailable: 2, tasks: [" + task("w", 5) + "]}}")
                .runUntilIdle();

        assertThat(job.status()).isEqualTo(end);
        assertThat(job.pods()).containsOnlyKeys("j-w-1");
    }

    @Test
    void aJobThatEndedUnderVolcanoKeepsItsCounters() {
        JobFixture job = job("", task("w", 2))
                .edit("{status: {state: {phase: 'Completed'}, succeeded: 2}}")
                .runUntilIdle();

        assertThat(job.status().succeeded()).isEqualTo(2);
        assertThat(job.pods()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "Aborting, 0, Aborted, 0",
        "Completing, 0, Completed, 0",
        "Terminating, 0, Terminated, 0",
        "Restarting, 1, Running, 2",
        "Restarting, 3, Failed, 0"
    })
    void aPhaseThatVolcanoBeganIsSeenThrough(String phase, int retries, String outcome, int pods) {
        JobFixture job = job("", task("w", 2)).runAllPods();

        job.edit("{status: {retryCount: %d, state: {phase: '%s'}}}".formatted(retries, phase))
                .runUntilIdle();

        assertThat(job.status().state().phase()).isEqualTo(outcome);
        assertThat(job.pods()).hasSize(pods);
    }

    @Test
    void settingsThatHaveNoEffectAreNamedAndDoNotHoldTheJobUp() {
        JobFixture job = job("runningEstimate: '1h'", task("a", 1, "topologyPolicy: 'restricted'"));

        assertThat(job.runAllPods().setAllPhases("Succeeded").runUntilIdle().state())
                .isEqualTo("Completed PodsSucceeded");
        assertThat(job.events())
                .filteredOn(event -> event.reason().equals("NotActedOn"))
                .singleElement()
                .extracting(EventContent::message)
                .asString()
                .endsWith(": topologyPolicy");
    }
}
