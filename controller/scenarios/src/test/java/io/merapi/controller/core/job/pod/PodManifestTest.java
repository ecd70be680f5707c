package io.merapi.controller.core.job.pod;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static io.merapi.controller.core.fixture.TerseManifests.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.Queue;
import io.merapi.controller.core.fixture.JobFixture;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The pods that the controller builds from a task's template. */
class PodManifestTest {
    @Test
    void aPodCarriesVolcanosKeys() {
        JsonNode metadata =
                job("", task("w", 2)).runUntilIdle().pods().get("j-w-1").get("metadata");

        assertThat(metadata.get("labels")).isEqualTo(json("""
                {'volcano.sh/job-name': 'j', 'volcano.sh/job-namespace': 'ns', 'volcano.sh/task-spec': 'w',
                 'volcano.sh/task-index': '1', 'volcano.sh/queue-name': 'default'}"""));
        assertThat(metadata.get("annotations")).isEqualTo(json("""
                {'scheduling.k8s.io/group-name': 'j-u1', 'volcano.sh/job-name': 'j', 'volcano.sh/task-spec': 'w',
                 'volcano.sh/task-index': '1', 'volcano.sh/queue-name': 'default', 'merapi.io/spec-revision': '9915005da25b8d99', 'volcano.sh/job-version': '0',
                 'volcano.sh/job-retry-count': '0', 'volcano.sh/template-uid': 'j-w'}"""));
        assertThat(metadata.get("ownerReferences")).containsExactly(json("""
                {apiVersion: 'batch.volcano.sh/v1alpha1', kind: 'Job', name: 'j', uid: 'u1', controller: true,
                 blockOwnerDeletion: true}"""));
    }

    @Test
    void theTemplatesSpecPassesThroughUntouched() {
        String spec = """
                {schedulerName: 'mine', priorityClassName: 'own', fieldOfTheFuture: {empty: [], zero: 0},
                 initContainers: [{name: 's', restartPolicy: 'Always'}],
                 containers: [{name: 'c', resources: {limits: {cpu: 0.5}}}]}""";

        JobFixture job = job("priorityClassName: 'high'", task("w", 1, "template: {spec: " + spec + "}"))
                .runUntilIdle();

        assertThat(job.pods().get("j-w-0").get("spec")).isEqualTo(json(spec));
    }

    @Test
    void theJobSuppliesTheSchedulerAndPriorityThatATemplateLacks() {
        JsonNode spec = job("priorityClassName: 'high'", task("w", 1))
                .runUntilIdle()
                .pods()
                .get("j-w-0")
                .get("spec");

        assertThat(spec.get("schedulerName").asText()).isEqualTo("volcano");
        assertThat(spec.get("priorityClassName").asText()).isEqualTo("high");
    }

    @Test
    void onlyLabelsAndAnnotationsComeFromTheTemplatesMetadata() {
        String template =
                "template: {metadata: {name: 'x', finalizers: ['f'], labels: {app: 'a', 'volcano.sh/job-name': 'x'}}}";

        JsonNode metadata = job("", task("w", 1, template))
                .runUntilIdle()
                .pods()
                .get("j-w-0")
                .get("metadata");

        assertThat(metadata.has("finalizers")).isFalse();
        assertThat(metadata.at("/labels/app").asText()).isEqualTo("a");
        assertThat(metadata.get("labels").get(Keys.JOB_NAME).asText()).isEqualTo("j");
    }

    @Test
    void schedulingHintsComeFromTheJob() {
        JobFixture job = job("", task("w", 1, "topologyPolicy: 'restricted'")).edit("""
                {metadata: {labels: {'volcano.sh/preemptable': 'false', team: 'a'},
                  annotations: {'volcano.sh/jdb-min-available': '1', 'volcano.sh/jdb-max-unavailable': '2'}}}""");

        ObjectMeta pod =
                Json.MAPPER.convertValue(job.runUntilIdle().pods().get("j-w-0").get("metadata"), ObjectMeta.class);

        assertThat(pod.getLabels()).containsEntry(Keys.PREEMPTABLE, "false").doesNotContainKey("team");
        assertThat(pod.getAnnotations())
                .containsEntry(Keys.JDB_MIN_AVAILABLE, "1")
                .containsEntry(Keys.NUMA_TOPOLOGY_POLICY, "restricted")
                .doesNotContainKey(Keys.JDB_MAX_UNAVAILABLE);
    }

    @Test
    void partitionsAreNumberedByIndex() {
        JobFixture job = job("", task("w", 4, "partitionPolicy: {totalPartitions: 2, partitionSize: 2}"))
                .runUntilIdle();

        assertThat(job.pods().values())
                .extracting(
                        pod -> pod.at("/metadata/labels").get(Keys.PARTITION_ID).asText())
                .containsExactly("0", "0", "1", "1");
    }

    @Test
    void anUnnamedTaskIsNamedAfterItsPosition() {
        assertThat(job("", task("", 1), task("", 1)).runUntilIdle().pods())
                .containsOnlyKeys("j-default0-0", "j-default1-0");
    }

    @Test
    void aQueueWithOtherClustersMarksTheJobAndItsPods() {
        JobFixture job = job("", task("w", 1));
        job.apply(
                Queue.class,
                "{metadata: {name: 'default'}, spec: {parent: 'root', extendClusters: [{name: 'far'}]}, status: {state: 'Open'}}");

        JsonNode pod = job.runUntilIdle().pods().get("j-w-0");

        assertThat(List.of(
                        job.job().at("/metadata/annotations"),
                        pod.at("/metadata/annotations"),
                        pod.at("/metadata/labels")))
                .allMatch(keys -> keys.path(Keys.JOB_FORWARDING).asText().equals("true"));
    }
}
