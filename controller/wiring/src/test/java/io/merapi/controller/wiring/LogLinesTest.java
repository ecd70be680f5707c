package io.merapi.controller.wiring;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.batch.CronJob;
import io.merapi.api.batch.Job;
import io.merapi.api.flow.JobFlow;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.scheduling.Queue;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.slf4j.event.Level;

/** The lines by which an operator follows an object through the controller's log. */
class LogLinesTest {
    private static final String TASKS =
            "'tasks': [{'name': 'w', 'replicas': 1, 'template': {'spec': {'containers': [{'name': 'c'}]}}}]";

    private final FakeHost host = new FakeHost();
    private final ControllerWiring wiring = host.newWiring(ControllerObserver.NONE);

    LogLinesTest() {
        RecordingLogProvider.LINES.clear();
        wiring.controllers().forEach(controller -> controller.onCacheSynced(true));
        host.deliver(wiring.watches(), Queue.class, "{'metadata': {'name': 'default', 'uid': 'q'}}");
    }

    @Test
    void aPhaseIsLoggedWithTheJobsNamespaceAndNameOnceItIsStored() {
        deliverPod("", "'phase': 'Running'");
        wiring.jobs().reconcile(job("Pending", ""));
        assertThat(lines(Level.INFO)).isEmpty();

        host.replyToAll(200);

        assertThat(lines(Level.INFO))
                .containsExactly("Job ns/train: entered phase Running: the gang's minimum of 1 pod has started");
        assertThat(RecordingLogProvider.LINES)
                .allSatisfy(line -> assertThat(line.mdc()).isEqualTo(Map.of("namespace", "ns", "name", "train")));
    }

    @Test
    void aPhaseWhoseWriteLostAConflictIsNotLogged() {
        deliverPod("", "'phase': 'Running'");
        wiring.jobs().reconcile(job("Pending", ""));

        host.replyToAll(409);

        assertThat(lines(Level.INFO)).isEmpty();
    }

    @Test
    void aRestartIsLoggedWithItsCause() {
        deliverPod("", "'phase': 'Failed'");
        wiring.jobs().reconcile(job("Running", "'policies': [{'event': 'PodFailed', 'action': 'RestartJob'}],"));

        host.replyToAll(200);

        String cause = "pod train-w-0 failed, and the policy for that is RestartJob";
        assertThat(lines(Level.INFO))
                .containsExactly("Job ns/train: " + cause, "Job ns/train: entered phase Restarting: " + cause);
    }

    @Test
    void aForceDeletionIsLogged() {
        host.deliver(wiring.watches(), Node.class, """
                {'metadata': {'name': 'n', 'uid': 'n'}, 'spec': {'taints': [{'key': 'node.kubernetes.io/unreachable', 'effect': 'NoExecute'}]},
                 'status': {'conditions': [{'type': 'Ready', 'status': 'Unknown'}]}}""");
        deliverPod("'deletionTimestamp': '2025-12-31T00:00:00Z',", "'phase': 'Running'");
        wiring.jobs().reconcile(job("Running", ""));

        host.replyToAll(200);

        assertThat(lines(Level.INFO))
                .contains(
                        "Job ns/train: pod train-w-0 was force-deleted, as its grace period has passed and its node \"n\" is unreachable");
    }

    @Test
    void eachPlannedActionIsLoggedAtDebugLevel() {

        wiring.jobs().reconcile(job("Pending", ""));

        assertThat(lines(Level.DEBUG)).containsExactly("Job ns/train: planned CreatePodGroup (group)");
    }

    @Test
    void textFromAJobsSpecCannotForgeALine() {
        Job job = job("", "'queue': 'q\\nJob ns/other: entered phase Failed',");
        wiring.jobs().reconcile(job);
        host.advance(Duration.ofSeconds(1));
        wiring.jobs().reconcile(job);

        host.replyToAll(200);

        assertThat(lines(Level.INFO))
                .singleElement()
                .asString()
                .startsWith("Job ns/train: entered phase Pending: queue \"q")
                .contains("ns/other")
                .hasLineCount(1);
    }

    @Test
    void aCronJobsRunIsLogged() {
        wiring.cronJobs().reconcile(host.cache(CronJob.class, """
                {'metadata': {'namespace': 'ns', 'name': 'tick', 'uid': 't', 'resourceVersion': '1', 'creationTimestamp': '2025-12-31T23:59:30Z'},
                 'spec': {'schedule': '* * * * *', 'jobTemplate': {'spec': {%s}}}}""".formatted(TASKS)));

        host.replyToAll(200);

        assertThat(lines(Level.INFO)).singleElement().asString().startsWith("CronJob ns/tick: created job tick-");
    }

    @Test
    void aFlowsPhaseAndStepsAreLogged() {
        host.deliver(
                wiring.backgroundWatches(),
                JobTemplate.class,
                "{'metadata': {'namespace': 'ns', 'name': 'load', 'uid': 't'}, 'spec': {%s}}".formatted(TASKS));
        wiring.jobFlows().reconcile(host.cache(JobFlow.class, """
                {'metadata': {'namespace': 'ns', 'name': 'etl', 'uid': 'f', 'resourceVersion': '1'}, 'spec': {'flows': [{'name': 'load'}]}}"""));

        host.replyToAll(200);

        assertThat(lines(Level.INFO))
                .containsExactlyInAnyOrder(
                        "JobFlow ns/etl: entered phase Pending", "JobFlow ns/etl: created job etl-load");
    }

    @Test
    void aQueuesStateIsLogged() {
        wiring.queues()
                .reconcile(host.cache(
                        Queue.class, "{'metadata': {'name': 'research', 'uid': 'q', 'resourceVersion': '1'}}"));

        host.replyToAll(200);

        assertThat(lines(Level.INFO)).containsExactly("Queue research: entered state Open");
    }

    private Job job(String phase, String moreSpec) {
        String status = phase.isEmpty() ? "" : ", 'status': {'state': {'phase': '" + phase + "'}}";
        return host.cache(
                Job.class,
                "{'metadata': {'namespace': 'ns', 'name': 'train', 'uid': 'j', 'resourceVersion': '1'}, 'spec': {%s %s}%s}"
                        .formatted(moreSpec, TASKS, status));
    }

    private void deliverPod(String moreMetadata, String status) {
        host.deliver(wiring.watches(), Pod.class, """
                {'metadata': {%s 'namespace': 'ns', 'name': 'train-w-0', 'uid': 'p', 'ownerReferences': [
                   {'apiVersion': 'batch.volcano.sh/v1alpha1', 'kind': 'Job', 'name': 'train', 'uid': 'j', 'controller': true}]},
                 'spec': {'nodeName': 'n', 'containers': [{'name': 'c'}]}, 'status': {%s}}""".formatted(moreMetadata, status));
    }

    private static List<String> lines(Level level) {
        return RecordingLogProvider.LINES.stream()
                .filter(line -> line.level() == level)
                .map(RecordingLogProvider.LogLine::text)
                .toList();
    }
}
