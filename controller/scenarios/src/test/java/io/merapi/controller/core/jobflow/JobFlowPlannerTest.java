package io.merapi.controller.core.jobflow;

import static io.merapi.controller.core.fixture.TerseManifests.json;
import static io.merapi.controller.core.fixture.TerseManifests.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.flow.StepHistory;
import io.merapi.controller.core.fixture.JobOwnerFixture;
import io.merapi.controller.core.jobowner.JobOwnerAction;
import io.merapi.controller.core.jobowner.JobOwnerIndexKeys;
import io.merapi.controller.core.jobtemplate.JobTemplatePlanner;
import io.merapi.controller.core.write.EventContent;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The order in which a JobFlow creates the jobs of its steps, and its status. */
class JobFlowPlannerTest {
    private static final String DIAMOND = """
            flows: [{name: 'a'}, {name: 'b', dependsOn: {targets: ['a']}}, {name: 'c', dependsOn: {targets: ['a']}}, {name: 'd', dependsOn: {targets: ['b', 'c']}}]""";

    private final Set<String> missing = new HashSet<>();

    private static JobTemplate template(String name) {
        return read(JobTemplate.class, """
                {metadata: {namespace: 'ns', name: '%s'}, spec: {queue: 'team', maxRetry: 5, plugins: {ssh: []}, tasks: [
                  {name: 'm', replicas: 1}, {name: 'w', replicas: 2, template: {spec: {containers: [
                    {name: 'c', image: 'i', args: ['x', 'y'], env: [{name: 'A', valueFrom: {}}, {name: 'B', value: 'b'}]}]}}}]}}""".formatted(name));
    }

    private JobOwnerFixture<JobFlow> flow(String spec) {
        var flow = new JobOwnerFixture<>(JobFlow.class, spec);
        flow.owner().getSpec().flows().stream()
                .filter(step -> !missing.contains(step.name()))
                .forEach(step -> flow.add(template(step.name())));
        flow.runUntilIdle();
        return flow;
    }

    private static String phase(JobOwnerFixture<JobFlow> flow) {
        return flow.owner().getStatus().state().phase();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachStepRunsOnceAfterAllItsTargetsThoughTheirJobsGo(boolean crashing) {
        JobOwnerFixture<JobFlow> flow = flow(DIAMOND);
        flow.crashAfterEachWrite(crashing);
        assertThat(phase(flow)).isEqualTo("Pending");

        flow.setJobPhase("p-a", "Completed")
                .delete("p-a")
                .setJobPhase("p-b", "Completed")
                .delete("p-b");
        assertThat(flow.jobs()).containsOnlyKeys("p-c");
        assertThat(phase(flow)).isEqualTo("Running");

        assertThat(phase(flow.setJobPhase("p-c", "Completed").setJobPhase("p-d", "Completed")))
                .isEqualTo("Succeed");
        assertThat(flow.createdJobs()).containsExactly("p-a", "p-b", "p-c", "p-d");
        assertThat(flow.owner().getStatus().completedJobs()).isEqualTo(flow.createdJobs());
        assertThat(flow.jobs()).containsOnlyKeys("p-c", "p-d");
    }

    @ParameterizedTest
    @CsvSource({"2026-01-01T09:00:00Z, user-a", "2026-01-01T11:00:00Z, user-b"})
    void aJobCountsUnderTheFlowsUserUnlessItsTemplateWasChangedLater(String templateEdited, String user) {
        missing.add("a");
        JobOwnerFixture<JobFlow> flow = flow("flows: [{name: 'a'}]")
                .edit(
                        "{metadata: {annotations: {'merapi.io/edited-by': 'user-a', 'merapi.io/edited-at': '2026-01-01T10:00:00Z'}}}");
        JobTemplate template = template("a");
        template.getMetadata().setAnnotations(Map.of(Keys.EDITED_BY, "user-b", Keys.EDITED_AT, templateEdited));

        flow.add(template);
        flow.runUntilIdle();

        assertThat(flow.job("p-a").getMetadata().getAnnotations()).containsEntry(Keys.USER, user);
    }

    @Test
    void theJobsGoAfterASuccessIfAsked() {
        JobOwnerFixture<JobFlow> flow =
                flow("jobRetainPolicy: 'delete', flows: [{name: 'a'}]").setJobPhase("p-a", "Completed");

        assertThat(flow.jobs()).isEmpty();
        assertThat(phase(flow)).isEqualTo("Succeed");
    }

    @ParameterizedTest
    @CsvSource({"Failed, is Failed", "Terminated, is Terminated", "gone, was deleted before its end"})
    void aStepThatCannotCompleteFailsTheFlowAndTheOthersCarryOn(String end, String message) {
        JobOwnerFixture<JobFlow> flow =
                flow("jobRetainPolicy: 'delete', " + DIAMOND).setJobPhase("p-a", "Completed");

        assertThat(phase(end.equals("gone") ? flow.delete("p-b") : flow.setJobPhase("p-b", end)))
                .isEqualTo("Failed");
        assertThat(flow.events())
                .contains(EventContent.warning("Failed", "job p-b " + message + ", so no further step starts"));
        assertThat(JobFlowPlanner.awaitsResultOf(flow.owner(), flow.job("p-c"))).isTrue();
        assertThat(flow.setJobPhase("p-c", "Completed").createdJobs()).containsExactly("p-a", "p-b", "p-c");
        assertThat(JobFlowPlanner.awaitsResultOf(flow.owner(), flow.job("p-c"))).isFalse();
    }

    @Test
    void theStatusHasEachJobsPhaseHistory() {
        JobOwnerFixture<JobFlow> flow = flow(DIAMOND);
        assertThat(flow.owner().getStatus().unKnowJobs()).containsExactly("p-a");

        StepHistory history = flow.setJobPhase("p-a", "Pending")
                .advanceTo("00:01:00")
                .setJobPhase("p-a", "Running")
                .advanceTo("00:02:00")
                .setJobPhase("p-a", "Completed")
                .owner()
                .getStatus()
                .jobStatusList()
                .getFirst();

        assertThat(history.endTimestamp()).isEqualTo("2026-01-01T00:02:00Z");
        assertThat(history.runningHistories())
                .extracting(span -> span.state() + " " + span.endTimestamp())
                .containsExactly("Pending 2026-01-01T00:01:00Z", "Running 2026-01-01T00:02:00Z", "Completed null");
    }

    @Test
    void aStepWaitsForItsTemplate() {
        missing.add("a");
        JobOwnerFixture<JobFlow> flow = flow(DIAMOND);
        assertThat(flow.eventReasons()).containsExactly("TemplateNotFound");

        flow.add(template("a"));

        assertThat(flow.advanceTo("00:00:01").jobs()).containsOnlyKeys("p-a");
    }

    @Test
    void aPatchMergesByNameAndTheSchemasDefaultsChangeNothing() {
        JobOwnerFixture<JobFlow> flow = flow("""
                flows: [{name: 'a', patch: {jobSpec: {queue: 'default', maxRetry: 3, minAvailable: 0, minSuccess: 1, tasks: [
                  {name: 'm', replicas: 0}, {name: 'w', template: {spec: {containers: [{name: 'c', args: ['z'], env: [{name: 'A', value: 'a'}]}]}}}, {name: 'new'}]}}}]""");

        assertThat(flow.jobs().get("p-a").get("spec")).isEqualTo(json("""
                {queue: 'team', maxRetry: 5, minSuccess: 1, plugins: {ssh: []}, tasks: [{name: 'm', replicas: 0}, {name: 'w', replicas: 2, template: {spec: {containers: [
                  {name: 'c', image: 'i', args: ['z'], env: [{name: 'A', value: 'a'}, {name: 'B', value: 'b'}]}]}}}, {name: 'new'}]}"""));
    }

    @Test
    void aJobLeadsBackToItsTemplateHoweverLongItsName() {
        String name = "a.b" + "c".repeat(70);
        Job job = flow("flows: [{name: '" + name + "'}]").job("p-" + name);
        JobTemplate template = template(name);

        assertThat(job.getMetadata().getLabels().values()).hasSize(2).allMatch(label -> label.length() <= 63);
        assertThat(JobOwnerIndexKeys.ofJob(job)).contains(JobOwnerIndexKeys.ofOwner(template));
        assertThat(((JobOwnerAction.WriteStatus) JobTemplatePlanner.plan(template, List.of(job))
                                .actions()
                                .getFirst())
                        .patch())
                .isEqualTo(json("{jobDependsOnList: ['p-" + name + "']}"));
    }
}
