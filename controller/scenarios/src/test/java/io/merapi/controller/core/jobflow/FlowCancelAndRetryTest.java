package io.merapi.controller.core.jobflow;

import static io.merapi.controller.core.fixture.TerseManifests.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.controller.core.fixture.JobOwnerFixture;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** Cancelling and retrying a flow in which b and c follow a, and d follows both. Step a has completed. */
@ParameterizedClass
@ValueSource(booleans = {false, true})
class FlowCancelAndRetryTest {
    private final JobOwnerFixture<JobFlow> flow = new JobOwnerFixture<>(JobFlow.class, """
            flows: [{name: 'a'}, {name: 'b', dependsOn: {targets: ['a']}}, {name: 'c', dependsOn: {targets: ['a']}},
              {name: 'd', dependsOn: {targets: ['b', 'c']}}]""");

    FlowCancelAndRetryTest(boolean crashing) {
        flow.crashAfterEachWrite(crashing);
    }

    @BeforeEach
    void completeTheFirstStep() {
        List.of("a", "b", "c", "d").forEach(step -> flow.add(template(step, "first")));
        flow.runUntilIdle();
        flow.setJobPhase("p-a", "Completed");
    }

    private static JobTemplate template(String name, String queue) {
        return read(
                JobTemplate.class,
                "{metadata: {namespace: 'ns', name: '%s'}, spec: {queue: '%s'}}".formatted(name, queue));
    }

    private void annotate(Object annotations) {
        flow.edit("{metadata: {annotations: " + annotations + "}}").runUntilIdle();
    }

    private String phase() {
        return flow.owner().getStatus().state().phase();
    }

    private List<String> jobsWith(String annotation) {
        return flow.jobs().keySet().stream()
                .filter(job -> flow.job(job).getMetadata().getAnnotations().containsKey(annotation))
                .toList();
    }

    /** As the job's controller would. */
    private void restart(String job, String request) {
        flow.editJob(
                job,
                "{status: {state: {phase: 'Running'}, controlledResources: {'%s': '%s'}}}"
                        .formatted(Keys.RETRY, request));
    }

    @Test
    void cancellingStopsTheUnfinishedJobsAndStartsNoMore() {
        flow.setJobPhase("p-b", "Completed");

        annotate(CancelAndRetry.cancelling("p1"));
        assertThat(jobsWith(Keys.CANCEL)).containsExactly("p-c");
        flow.setJobPhase("p-c", "Completed");

        assertThat(phase()).isEqualTo("Failed");
        assertThat(flow.createdJobs()).containsExactly("p-a", "p-b", "p-c");
        assertThat(flow.eventReasons()).contains("Cancelled");
    }

    @Test
    void aRetryWithNothingLeftToRunIsDone() {
        flow.setJobPhase("p-b", "Completed").setJobPhase("p-c", "Completed");
        annotate(CancelAndRetry.cancelling("p1"));
        flow.setJobPhase("p-d", "Completed");

        annotate(CancelAndRetry.retrying("1"));

        assertThat(phase()).isEqualTo("Succeed");
        assertThat(flow.owner().getMetadata().getAnnotations()).doesNotContainKey(Keys.RETRY);
    }

    @Test
    void aRetryKeepsFinishedStepsEvenIfTheirJobsAreGone() {
        flow.delete("p-a").setJobPhase("p-b", "Failed").setJobPhase("p-c", "Completed");

        annotate(CancelAndRetry.retrying("1"));
        assertThat(phase()).isEqualTo("Running");
        assertThat(jobsWith(Keys.RETRY)).containsExactly("p-b");
        assertThat(flow.owner().getMetadata().getAnnotations()).doesNotContainKey(Keys.RETRY);
        restart("p-b", "1");
        flow.setJobPhase("p-b", "Completed").setJobPhase("p-d", "Completed");

        assertThat(phase()).isEqualTo("Succeed");
        assertThat(flow.createdJobs()).containsExactly("p-a", "p-b", "p-c", "p-d");
    }

    @Test
    void aStepThatFailsAgainFailsTheFlowAgain() {
        flow.setJobPhase("p-b", "Failed");
        annotate(CancelAndRetry.retrying("1"));
        restart("p-b", "1");

        flow.setJobPhase("p-b", "Failed");

        assertThat(phase()).isEqualTo("Failed");
    }

    @Test
    void aFailedStepWhoseJobIsGoneIsCreatedAgain() {
        flow.setJobPhase("p-b", "Failed").delete("p-b").delete("p-c");

        annotate(CancelAndRetry.retrying("1"));

        assertThat(phase()).isEqualTo("Running");
        assertThat(flow.createdJobs()).containsExactly("p-a", "p-b", "p-c", "p-b", "p-c");
    }

    @Test
    void aFailedStepWhoseTemplateWasCorrectedRunsAsCorrected() {
        flow.setJobPhase("p-b", "Failed");
        List.of("a", "b", "c").forEach(step -> flow.add(template(step, "second")));

        annotate(CancelAndRetry.retrying("1"));

        assertThat(flow.job("p-b").getSpec().queue()).isEqualTo("second");
        assertThat(flow.createdJobs()).containsExactly("p-a", "p-b", "p-c", "p-b");
    }

    @Test
    void aJobIsNotReplacedIfThatWouldDeleteItsVolumes() {
        flow.editJob("p-b", "{spec: {volumes: [{mountPath: '/m', volumeClaim: {}}]}}")
                .setJobPhase("p-b", "Failed");
        flow.add(template("b", "second"));

        annotate(CancelAndRetry.retrying("1"));

        assertThat(jobsWith(Keys.RETRY)).containsExactly("p-b");
        assertThat(flow.createdJobs()).containsOnlyOnce("p-b");
    }

    @Test
    void aCancelledFlowCanBeRetriedBeforeItsJobsHaveStopped() {
        annotate(CancelAndRetry.cancelling("p1"));
        flow.setJobPhase("p-b", "Terminating");

        annotate(CancelAndRetry.retrying("1"));
        flow.setJobPhase("p-b", "Terminated");

        assertThat(phase()).isEqualTo("Running");
        assertThat(jobsWith(Keys.CANCEL)).isEmpty();
        assertThat(jobsWith(Keys.RETRY)).containsExactlyInAnyOrder("p-b", "p-c");
    }

    @Test
    void theFlowGoesOnOnceEachFailedJobHasBeenRetriedByItself() {
        flow.setJobPhase("p-b", "Failed").setJobPhase("p-c", "Failed");
        String retry = "{metadata: {annotations: " + CancelAndRetry.retrying("1") + "}}";

        flow.editJob("p-b", retry);
        assertThat(phase()).isEqualTo("Failed");
        flow.editJob("p-c", retry);

        assertThat(phase()).isEqualTo("Running");
    }
}
