package io.merapi.controller.core.parent;

import static io.merapi.controller.core.Fixtures.json;
import static io.merapi.controller.core.Fixtures.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.flow.StepHistory;
import io.merapi.controller.core.Notice;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FlowPlannerTest {
    private static final String DIAMOND = """
            flows: [{name: 'a'}, {name: 'b', dependsOn: {targets: ['a']}}, {name: 'c', dependsOn: {targets: ['a']}}, {name: 'd', dependsOn: {targets: ['b', 'c']}}]""";

    private final Set<String> missing = new HashSet<>();

    private Optional<JobTemplate> template(String name) {
        return Optional.of(read(JobTemplate.class, """
                {metadata: {namespace: 'ns', name: '%s'}, spec: {queue: 'team', maxRetry: 5, plugins: {ssh: []}, tasks: [
                  {name: 'm', replicas: 1}, {name: 'w', replicas: 2, template: {spec: {containers: [
                    {name: 'c', image: 'i', args: ['x', 'y'], env: [{name: 'A', valueFrom: {}}, {name: 'B', value: 'b'}]}]}}}]}}""".formatted(name))).filter(_ -> !missing.contains(name));
    }

    private Family<JobFlow> flow(String spec) {
        var flow = new Family<>(
                JobFlow.class, (parent, jobs, now) -> FlowPlanner.plan(parent, jobs, this::template, now), spec);
        flow.settle();
        return flow;
    }

    private static String phase(Family<JobFlow> flow) {
        return flow.parent().getStatus().state().phase();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachStepRunsOnceAfterAllItsTargetsThoughTheirJobsGo(boolean crashing) {
        Family<JobFlow> flow = flow(DIAMOND);
        flow.crashing = crashing;
        assertThat(phase(flow)).isEqualTo("Pending");

        flow.enter("p-a", "Completed").delete("p-a").enter("p-b", "Completed").delete("p-b");
        assertThat(flow.jobs).containsOnlyKeys("p-c");
        assertThat(phase(flow)).isEqualTo("Running");

        assertThat(phase(flow.enter("p-c", "Completed").enter("p-d", "Completed")))
                .isEqualTo("Succeed");
        assertThat(flow.created).containsExactly("p-a", "p-b", "p-c", "p-d");
        assertThat(flow.parent().getStatus().completedJobs()).isEqualTo(flow.created);
        assertThat(flow.jobs).containsOnlyKeys("p-c", "p-d");
    }

    @Test
    void theJobsGoAfterASuccessIfAsked() {
        Family<JobFlow> flow =
                flow("jobRetainPolicy: 'delete', flows: [{name: 'a'}]").enter("p-a", "Completed");

        assertThat(flow.jobs).isEmpty();
        assertThat(phase(flow)).isEqualTo("Succeed");
    }

    @ParameterizedTest
    @CsvSource({"Failed, is Failed", "Terminated, is Terminated", "gone, was deleted before its end"})
    void aStepThatCannotCompleteFailsTheFlowAndTheOthersCarryOn(String fate, String words) {
        Family<JobFlow> flow = flow("jobRetainPolicy: 'delete', " + DIAMOND).enter("p-a", "Completed");

        assertThat(phase(fate.equals("gone") ? flow.delete("p-b") : flow.enter("p-b", fate)))
                .isEqualTo("Failed");
        assertThat(flow.notices).contains(Notice.warning("Failed", "job p-b " + words + ", so no further step starts"));
        assertThat(FlowPlanner.awaits(flow.parent(), flow.job("p-c"))).isTrue();
        assertThat(flow.enter("p-c", "Completed").created).containsExactly("p-a", "p-b", "p-c");
        assertThat(FlowPlanner.awaits(flow.parent(), flow.job("p-c"))).isFalse();
    }

    @Test
    void theStatusTellsEachJobsStory() {
        Family<JobFlow> flow = flow(DIAMOND);
        assertThat(flow.parent().getStatus().unKnowJobs()).containsExactly("p-a");

        StepHistory history = flow.enter("p-a", "Pending")
                .at("00:01:00")
                .enter("p-a", "Running")
                .at("00:02:00")
                .enter("p-a", "Completed")
                .parent()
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
        Family<JobFlow> flow = flow(DIAMOND);
        assertThat(flow.reasons()).containsExactly("TemplateNotFound");

        missing.clear();

        assertThat(flow.at("00:00:01").jobs).containsOnlyKeys("p-a");
    }

    @Test
    void aPatchMergesByNameAndTheSchemasDefaultsChangeNothing() {
        Family<JobFlow> flow = flow("""
                flows: [{name: 'a', patch: {jobSpec: {queue: 'default', maxRetry: 3, minAvailable: 0, minSuccess: 1, tasks: [
                  {name: 'm', replicas: 0}, {name: 'w', template: {spec: {containers: [{name: 'c', args: ['z'], env: [{name: 'A', value: 'a'}]}]}}}, {name: 'new'}]}}}]""");

        assertThat(flow.jobs.get("p-a").get("spec")).isEqualTo(json("""
                {queue: 'team', maxRetry: 5, minSuccess: 1, plugins: {ssh: []}, tasks: [{name: 'm', replicas: 0}, {name: 'w', replicas: 2, template: {spec: {containers: [
                  {name: 'c', image: 'i', args: ['z'], env: [{name: 'A', value: 'a'}, {name: 'B', value: 'b'}]}]}}}, {name: 'new'}]}"""));
    }

    @Test
    void aJobLeadsBackToItsTemplateHoweverLongItsName() {
        String name = "a.b" + "c".repeat(70);
        Job job = flow("flows: [{name: '" + name + "'}]").job("p-" + name);
        JobTemplate template = template(name).orElseThrow();

        assertThat(job.getMetadata().getLabels().values()).hasSize(2).allMatch(label -> label.length() <= 63);
        assertThat(Parentage.ofJob(job)).contains(Parentage.ofParent(template));
        assertThat(((ParentAction.WriteStatus) TemplatePlanner.plan(template, List.of(job))
                                .actions()
                                .getFirst())
                        .patch())
                .isEqualTo(json("{jobDependsOnList: ['p-" + name + "']}"));
    }
}
