package io.merapi.controller.core.job.spec;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static io.merapi.controller.core.fixture.TerseManifests.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.api.batch.JobStatus;
import io.merapi.api.labels.Requirement;
import io.merapi.api.placement.NodeConstraints;
import io.merapi.api.placement.NodeTaint;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.controller.core.fixture.JobFixture;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A template's nodeName becomes a node affinity, so that the pod still goes through the scheduler. */
class NodePinningTest {
    private static final String TERMS =
            "/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms";
    private static final String ON_N = "matchFields: [{key: 'metadata.name', operator: 'In', values: ['n']}]";

    private static JobFixture pinned(String ofJob, String ofPod) {
        return job(ofJob, task("w", 1, "template: {spec: {" + ofPod + " nodeName: 'n'}}"))
                .runUntilIdle();
    }

    @Test
    void aPinnedPodIsLeftForTheSchedulerToBindToItsNode() {
        JsonNode pod = pinned("", "tolerations: [{key: 'own'}],").pods().get("j-w-0");

        assertThat(pod.get("spec").has("nodeName")).isFalse();
        assertThat(pod.at(TERMS)).containsExactly(json("{" + ON_N + "}"));
        assertThat(pod.at("/spec/tolerations"))
                .containsExactly(json("{key: 'own'}"), json("{operator: 'Exists', effect: 'NoSchedule'}"));
        assertThat(pod.at("/metadata/annotations").has(Keys.PINNED)).isFalse();
    }

    @Test
    void eachOfTheTemplatesOwnTermsMustAlsoHold() {
        String zone = "matchExpressions: [{key: 'zone', operator: 'In', values: ['%s']}]";
        JobFixture job = pinned(
                "",
                "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{%s}, {%s}, {}]}}},"
                        .formatted(zone.formatted("a"), zone.formatted("b")));

        assertThat(job.pods().get("j-w-0").at(TERMS))
                .containsExactly(
                        json("{" + zone.formatted("a") + ", " + ON_N + "}"),
                        json("{" + zone.formatted("b") + ", " + ON_N + "}"),
                        json("{}"));
    }

    @Test
    void theSchedulerKnowsTheNodeBeforeThePodsExist() {
        String shapes = pinned("", "").podGroup().getMetadata().getAnnotations().get(Keys.TASK_SHAPES);
        TaskShapes.PodRequirements pod = TaskShapes.fromAnnotation(shapes)
                .orElseThrow()
                .tasks()
                .getFirst()
                .alternatives()
                .getFirst();
        NodeConstraints nodeConstraints = NodeConstraints.of(pod.nodeSelector(), pod.nodeAffinity(), pod.tolerations());

        assertThat(nodeConstraints.matchesNodeAffinity(Map.of(Requirement.NODE_NAME, "n")))
                .isTrue();
        assertThat(nodeConstraints.matchesNodeAffinity(Map.of(Requirement.NODE_NAME, "m")))
                .isFalse();
        assertThat(nodeConstraints.tolerates(NodeTaint.CORDONED)).isTrue();
        assertThat(nodeConstraints.tolerates(new NodeTaint("any", "", "NoExecute")))
                .isFalse();
    }

    @Test
    void aPinnedPodThatItsNodeRejectsIsReplacedAtNoCost() {
        JobFixture job = pinned("maxRetry: 1", "")
                .editPod("j-w-0", "{status: {phase: 'Failed', reason: 'OutOfcpu'}}")
                .startPods();

        assertThat(job.status())
                .extracting(JobStatus::retryCount, JobStatus::failed, JobStatus::running)
                .containsExactly(0, 0, 1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            schedulerName: 'other' | ~~
            ~~                     | schedulerName: 'other',
            """)
    void aPodOfAnotherSchedulerKeepsItsNodeNameAndFailsIfItIsRejected(String ofJob, String ofPod) {
        JobFixture job = pinned(ofJob, ofPod);
        assertThat(job.pods().get("j-w-0").at("/spec/nodeName").asText()).isEqualTo("n");

        job.editPod("j-w-0", "{status: {phase: 'Failed', reason: 'OutOfcpu'}}").runUntilIdle();

        assertThat(job.status().state().phase()).isEqualTo("Failed");
    }
}
