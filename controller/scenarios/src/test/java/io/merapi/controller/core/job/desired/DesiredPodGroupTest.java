package io.merapi.controller.core.job.desired;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static io.merapi.controller.core.fixture.TerseManifests.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupSpec;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.controller.core.fixture.JobFixture;
import io.merapi.controller.core.job.plan.JobAction;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The PodGroup that the controller creates for a job, and keeps up to date. */
class DesiredPodGroupTest {
    private static String cpu(int cores, String priorityClass) {
        return "template: {spec: {priorityClassName: '%s', containers: [{resources: {requests: {cpu: %d}}}]}}"
                .formatted(priorityClass, cores);
    }

    private static String minCpu(JobFixture job) {
        job.apply(PriorityClass.class, "{metadata: {name: 'high'}, value: 100}");
        return job.runUntilIdle().podGroup().getSpec().minResources().get("cpu").toString();
    }

    @Test
    void theGroupIsDerivedFromTheJob() {
        PodGroup group = job(
                        "priorityClassName: 'high', networkTopology: {mode: 'soft'}",
                        task("ps", 1),
                        task("w", 4, "minAvailable: 2"))
                .edit("{metadata: {labels: {team: 'a'}, annotations: {note: 'n'}}}")
                .runUntilIdle()
                .podGroup();

        assertThat(group.getMetadata().getName()).isEqualTo("j-u1");
        assertThat(group.getMetadata().getLabels()).containsEntry("team", "a");
        assertThat(group.getMetadata().getAnnotations()).containsEntry("note", "n");
        assertThat(group.getSpec())
                .extracting(
                        PodGroupSpec::minMember,
                        PodGroupSpec::minTaskMember,
                        PodGroupSpec::queue,
                        PodGroupSpec::priorityClassName)
                .containsExactly(3, Map.of("ps", 1, "w", 2), "default", "high");
        assertThat(group.getSpec().networkTopology().mode()).isEqualTo("soft");
    }

    @Test
    void limitsStandInForMissingRequests() {
        String gpu =
                "template: {spec: {containers: [{resources: {limits: {cpu: '500m', memory: '1Gi', 'amd.com/gpu': 1}}}]}}";

        PodGroupSpec spec = job("", task("w", 3, gpu)).runUntilIdle().podGroup().getSpec();

        assertThat(Json.MAPPER.<JsonNode>valueToTree(spec.minResources())).isEqualTo(json("""
                {pods: '3', 'count/pods': '3', cpu: '1500m', 'requests.cpu': '1500m', 'limits.cpu': '1500m', memory: '3Gi',
                 'requests.memory': '3Gi', 'limits.memory': '3Gi', 'amd.com/gpu': '3', 'requests.amd.com/gpu': '3'}"""));
    }

    @Test
    void aMinimumBelowTheTasksOwnTakesWholeTasksByPriority() {
        assertThat(minCpu(job("minAvailable: 3", task("a", 2, cpu(1, "")), task("b", 2, cpu(10, "high")))))
                .isEqualTo("21");
    }

    @Test
    void aMinimumAboveTheTasksOwnAddsSparePodsByPriority() {
        JobFixture job = job(
                "minAvailable: 4",
                task("a", 3, "minAvailable: 1", cpu(1, "")),
                task("b", 3, "minAvailable: 1", cpu(10, "high")));

        assertThat(minCpu(job)).isEqualTo("31");
    }

    @Test
    void aSumTooLargeToCountSaturates() {
        JobFixture job =
                job("", task("w", 100, "template: {spec: {containers: [{resources: {requests: {memory: '1Ei'}}}]}}"));

        assertThat(Quantities.amounts(job.runUntilIdle().podGroup().getSpec().minResources()))
                .containsEntry("memory", Long.MAX_VALUE);
    }

    @Test
    void aPartitionedTaskBecomesASubGroupPolicy() {
        JobFixture job =
                job("", task("w", 6, "partitionPolicy: {totalPartitions: 3, partitionSize: 2, minPartitions: 2}"));

        PodGroupSpec spec = job.runUntilIdle().podGroup().getSpec();

        assertThat(spec.minTaskMember()).containsEntry("w", 4);
        assertThat(Json.MAPPER.<JsonNode>valueToTree(spec.subGroupPolicy())).containsExactly(json("""
                {name: 'w', subGroupSize: 2, minSubGroups: 2, matchLabelKeys: ['volcano.sh/partition-id'],
                 labelSelector: {matchLabels: {'volcano.sh/task-spec': 'w'}}}"""));
        assertThat(job.countWrites(JobAction.UpdatePodGroup.class)).isZero();
    }

    @Test
    void theShapesFollowTheTasks() {
        JobFixture job = job("", task("w", 2, "template: {spec: {nodeSelector: {arch: 'arm64'}}}"))
                .runUntilIdle();
        job.edit("{spec: {tasks: [" + task("w", 5, "template: {spec: {nodeSelector: {arch: 'arm64'}}}") + "]}}")
                .runUntilIdle();

        String annotation = job.podGroup().getMetadata().getAnnotations().get(Keys.TASK_SHAPES);
        TaskShapes.TaskShape shape =
                TaskShapes.fromAnnotation(annotation).orElseThrow().tasks().getFirst();

        assertThat(shape.replicas()).isEqualTo(5);
        assertThat(shape.alternatives().getFirst().nodeSelector()).containsEntry("arch", "arm64");
    }

    @Test
    void theShapesCarryEachTasksPriority() {
        JobFixture job = job(
                        "",
                        task(
                                "w",
                                1,
                                "template: {metadata: {annotations: {'volcano.sh/task-priority': '7'}}, spec: {priorityClassName: 'high'}}"))
                .runUntilIdle();

        assertThat(job.podGroup().getMetadata().getAnnotations().get(Keys.TASK_SHAPES))
                .contains("\"priorityClassName\":\"high\",\"priority\":7");
    }

    @Test
    void aQueueThatTheWebhookChoseForTheGroupIsKept() {
        JobFixture job = job("", task("w", 1))
                .runUntilIdle()
                .editPodGroup("{spec: {queue: 'team'}}")
                .runUntilIdle();

        assertThat(job.podGroup().getSpec().queue()).isEqualTo("team");
    }

    @Test
    void theGangDoesNotWaitForFinishedPodsThatAreGone() {
        JobFixture job = job("", task("a", 1), task("b", 2))
                .runAllPods()
                .setPhase("Succeeded", "j-a-0")
                .runUntilIdle();
        assertThat(job.podGroup().getSpec().minMember()).isEqualTo(3);

        PodGroupSpec spec = job.delete("j-a-0").runUntilIdle().podGroup().getSpec();

        assertThat(spec.minMember()).isEqualTo(2);
        assertThat(spec.minTaskMember()).isEqualTo(Map.of("a", 0, "b", 2));
        assertThat(spec.minResources()).containsEntry("cpu", new Quantity("2"));
    }

    @Test
    void aDeletedGroupComesBack() {
        assertThat(job("", task("w", 2))
                        .runAllPods()
                        .deletePodGroup()
                        .runUntilIdle()
                        .podGroup())
                .isNotNull();
    }

    @Test
    void theEstimateAndSingleNodeFollowTheJob() {
        JobFixture job = job("runningEstimate: '1h'", task("w", 1))
                .edit(
                        "{metadata: {annotations: {'merapi.io/running-estimate': '5m', 'merapi.io/single-node': 'true'}}}")
                .runUntilIdle();
        assertThat(job.podGroup().getMetadata().getAnnotations())
                .containsEntry(Keys.RUNNING_ESTIMATE, "1h")
                .containsEntry(Keys.SINGLE_NODE, "true");

        job.edit("{spec: {runningEstimate: null}, metadata: {annotations: {'merapi.io/single-node': null}}}")
                .runUntilIdle();

        assertThat(job.podGroup().getMetadata().getAnnotations())
                .containsEntry(Keys.RUNNING_ESTIMATE, "5m")
                .doesNotContainKey(Keys.SINGLE_NODE);
    }

    @Test
    void theSchedulersAnnotationsAreNeitherCopiedNorRemoved() {
        JobFixture job = job("", task("w", 1))
                .edit("{metadata: {annotations: {'merapi.io/hold': 'forged', 'merapi.io/estimated-start': 'forged'}}}")
                .runUntilIdle();
        assertThat(job.podGroup().getMetadata().getAnnotations()).doesNotContainKeys(Keys.HOLD, Keys.ESTIMATED_START);

        job.editPodGroup("{metadata: {annotations: {'merapi.io/hold': 'true'}}}")
                .runUntilIdle()
                .edit("{spec: {tasks: [" + task("w", 2) + "]}}")
                .runUntilIdle();

        assertThat(job.podGroup().getMetadata().getAnnotations()).containsEntry(Keys.HOLD, "true");
        assertThat(job.countWrites(JobAction.UpdatePodGroup.class)).isOne();
    }

    @Test
    void theShapesCarryEachImageOnce() {
        JobFixture job = job(
                        "",
                        task(
                                "w",
                                1,
                                "template: {spec: {initContainers: [{image: 'b'}], containers: [{image: 'a'}, {image: 'a'}]}}"))
                .runUntilIdle();

        assertThat(TaskShapes.fromAnnotation(
                                job.podGroup().getMetadata().getAnnotations().get(Keys.TASK_SHAPES))
                        .orElseThrow()
                        .tasks()
                        .getFirst()
                        .images())
                .containsExactly("a", "b");
    }

    @Test
    void aPartitionNeedsOnlyThePodsThatCanComeBack() {
        JobFixture job = job(
                        "", task("w", 8, "partitionPolicy: {totalPartitions: 4, partitionSize: 2, minPartitions: 3}"))
                .runAllPods();
        for (String pod : List.of("j-w-0", "j-w-1", "j-w-4")) {
            job.setPhase("Succeeded", pod).runUntilIdle().delete(pod).runUntilIdle();
        }

        assertThat(Json.MAPPER.<JsonNode>valueToTree(job.podGroup().getSpec().subGroupPolicy()))
                .containsExactly(json("""
   {name: 'w.1-left', subGroupSize: 1, minSubGroups: 0, matchLabelKeys: ['volcano.sh/partition-id'],
    labelSelector: {matchLabels: {'volcano.sh/task-spec': 'w'},
                    matchExpressions: [{key: 'volcano.sh/partition-id', operator: 'In', values: ['2']}]}}"""), json("""
   {name: 'w', subGroupSize: 2, minSubGroups: 1, matchLabelKeys: ['volcano.sh/partition-id'],
    labelSelector: {matchLabels: {'volcano.sh/task-spec': 'w'}}}"""));
    }
}
