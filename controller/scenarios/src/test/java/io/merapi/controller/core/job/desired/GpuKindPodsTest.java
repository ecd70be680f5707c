package io.merapi.controller.core.job.desired;

import static io.merapi.controller.core.fixture.JobFixture.job;
import static io.merapi.controller.core.fixture.JobSpecs.task;
import static io.merapi.controller.core.fixture.TerseManifests.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.controller.core.fixture.CrashReplay;
import io.merapi.controller.core.fixture.JobFixture;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The pods of a task that asks for any GPU, which are built for the GpuKind that the scheduler has chosen. */
class GpuKindPodsTest {
    private static final String TEMPLATE = """
     template: {
       metadata: {annotations: {
         'merapi.io/image.amd': 'rocm', 'merapi.io/image.nvidia': 'cuda', 'merapi.io/image.halo': 'rocm-next',
         'merapi.io/env.amd.GFX': '10.3.0', 'merapi.io/env.amd.ONLY': 'amd', 'merapi.io/env.halo.GFX': '11.5.1'}},
       spec: {containers: [
         {name: 'logs', image: 'tail'},
         {name: 'c', env: [{name: 'GFX', value: 'none'}, {name: 'NEXT', value: '$(GFX)'}],
          resources: {requests: {memory: '2Gi'}, limits: {memory: '4Gi', 'merapi.io/gpu': 1, 'merapi.io/gpu-memory': '6Gi'}}}]}}""";

    private static JobFixture withGpuKinds(JobFixture job) {
        Map.of(
                        "halo", "{resourceName: 'amd.com/gpu', nodeSelector: {vram: '64G'}, unifiedMemory: true}",
                        "radeon", "{resourceName: 'amd.com/gpu'}",
                        "rtx",
                                "{resourceName: 'nvidia.com/gpu', runtimeClassName: 'nvidia', tolerations: [{key: 'gpu', operator: 'Exists'}]}")
                .forEach((name, spec) -> applyGpuKind(job, name, spec));
        return job;
    }

    private static void applyGpuKind(JobFixture job, String name, String spec) {
        job.apply(GpuKind.class, "{metadata: {name: '%s'}, spec: %s}".formatted(name, spec));
    }

    private static JobFixture choose(JobFixture job, String kinds) {
        return job.editPodGroup("{metadata: {annotations: {'merapi.io/gpu-choice': %s}}}"
                        .formatted(Json.text(json("{w: {" + kinds + "}}").toString())))
                .runUntilIdle();
    }

    private static List<String> kinds(JobFixture job) {
        return job.pods().values().stream()
                .map(pod -> pod.at("/metadata/labels").path(Keys.GPU_KIND).asText())
                .toList();
    }

    @Test
    void theGroupCarriesTheRequestAndNoPodIsMadeUntilAKindIsChosen() {
        JobFixture job = withGpuKinds(job("", task("w", 2, TEMPLATE))).runUntilIdle();

        assertThat(json(job.podGroup().getMetadata().getAnnotations().get(Keys.TASK_SHAPES))
                        .at("/tasks/0/gpu"))
                .isEqualTo(json("{count: 1, memory: 6442450944, imagesFor: ['amd', 'halo', 'nvidia']}"));
        assertThat(job.podGroup().getSpec().minResources().keySet()).noneMatch(resource -> resource.contains("gpu"));
        assertThat(job.pods()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
        pytorch |                                                                 | false
        ray     |                                                                 | false
        svc     |                                                                 |
        pytorch | 'merapi.io/mix-gpu-kinds': 'true'                               |
        pytorch | 'merapi.io/mix-gpu-vendors': 'true'                             | true
        pytorch | 'merapi.io/mix-gpu-vendors': 'yes'                              | false
        svc     | 'merapi.io/mix-gpu-vendors': 'false'                            | false
        """)
    void theGroupOfAFrameworkJobKeepsToOneVendorUnlessTheJobAllowsAMix(String plugin, String annotation, String mixes) {
        JobFixture job = withGpuKinds(job("plugins: {%s: []}".formatted(plugin), task("worker", 2, TEMPLATE)))
                .runUntilIdle();
        job.edit("{metadata: {annotations: {%s}}}".formatted(annotation == null ? "" : annotation))
                .runUntilIdle();
        assertThat(job.podGroup().getMetadata().getAnnotations().get(Keys.MIX_GPU_VENDORS))
                .isEqualTo(mixes);
    }

    @Test
    void theGroupOfAOneVendorJobAlsoDescribesTheMinimumOfItsLaterTasks() {
        JobFixture job = withGpuKinds(job(
                        "plugins: {pytorch: []}",
                        task("master", 1, TEMPLATE),
                        task("worker", 4, "minAvailable: 3, dependsOn: {name: ['master']}, " + TEMPLATE)))
                .runUntilIdle();
        JsonNode shapes = json(job.podGroup().getMetadata().getAnnotations().get(Keys.TASK_SHAPES));
        assertThat(shapes.path("tasks").findValuesAsText("name")).containsExactly("master");
        assertThat(shapes.at("/later/0/replicas").asInt()).isEqualTo(3);
    }

    @Test
    void eachPodIsMadeForItsKind() {
        JobFixture job = choose(
                withGpuKinds(job("", task("w", 3, TEMPLATE))).runUntilIdle(), "halo: '0', radeon: '1', rtx: '*'");

        assertThat(kinds(job)).containsExactly("halo", "radeon", "rtx");
        assertThat(job.pods().get("j-w-0").get("spec")).isEqualTo(json("""
       {schedulerName: 'volcano', nodeSelector: {vram: '64G'}, containers: [
         {name: 'logs', image: 'tail'},
         {name: 'c', image: 'rocm-next',
          env: [{name: 'MERAPI_GPU_MEMORY_FRACTION', value: '1'},
                         {name: 'GFX', value: '11.5.1'}, {name: 'NEXT', value: '$(GFX)'}, {name: 'ONLY', value: 'amd'}],
          resources: {requests: {memory: '8Gi'}, limits: {memory: '10Gi', 'amd.com/gpu': '1'}}}]}"""));
        assertThat(job.pods().get("j-w-1").at("/spec/containers/1/image").asText())
                .isEqualTo("rocm");
        assertThat(job.pods().get("j-w-2").get("spec")).isEqualTo(json("""
       {schedulerName: 'volcano', runtimeClassName: 'nvidia', tolerations: [{key: 'gpu', operator: 'Exists'}], containers: [
         {name: 'logs', image: 'tail'},
         {name: 'c', image: 'cuda',
                   env: [{name: 'MERAPI_GPU_MEMORY_FRACTION', value: '1'},
                         {name: 'GFX', value: 'none'}, {name: 'NEXT', value: '$(GFX)'}],
          resources: {requests: {memory: '2Gi'}, limits: {memory: '4Gi', 'nvidia.com/gpu': '1'}}}]}"""));
    }

    @Test
    void unifiedMemoryIsRequestedAlsoWhereTheTemplateAsksForNoMemory() {
        JobFixture job = job(
                "",
                task(
                        "w",
                        1,
                        "template: {spec: {resources: {limits: {memory: '1Gi'}}, containers: [{name: 'c', resources: {limits: {'merapi.io/gpu': '2', 'merapi.io/gpu-memory': '6Gi'}}}]}}"));

        JsonNode spec = choose(withGpuKinds(job).runUntilIdle(), "halo: '*'")
                .pods()
                .get("j-w-0")
                .get("spec");

        assertThat(spec.at("/containers/0/resources"))
                .isEqualTo(json("{requests: {memory: '12Gi'}, limits: {'amd.com/gpu': '2'}}"));
        assertThat(spec.at("/resources/limits/memory").asText()).isEqualTo("13Gi");
    }

    @Test
    void aNewChoiceReplacesTheUnboundPodsAndIsNoEvictionAtWhicheverWriteTheControllerDies() {
        JobFixture end = CrashReplay.replayWithCrashes(
                job("policies: [{event: 'PodEvicted', action: 'AbortJob'}]", task("w", 3, TEMPLATE)), job -> {
                    choose(withGpuKinds(job).runUntilIdle(), "rtx: '*'").editPod("j-w-0", "{spec: {nodeName: 'n'}}");
                    return choose(job, "rtx: '1', halo: '*'");
                });

        assertThat(kinds(end)).containsExactly("rtx", "rtx", "halo");
        assertThat(end.createdPods()).containsExactly("j-w-0", "j-w-1", "j-w-2", "j-w-2");
        assertThat(end.state()).isEqualTo("Pending Starting");
        assertThat(end.status().retryCount()).isZero();
    }

    @Test
    void aPodIsMadeForADerivedKindOnceANodeOfItIsKnown() {
        JobFixture job = choose(job("", task("w", 1, TEMPLATE)).runUntilIdle(), "'nvidia-t4-16gb-shared-4': '*'");
        assertThat(job.state()).isEqualTo("Pending GpuKindNotFound");

        job.apply(Node.class, """
                {metadata: {name: 'n', labels: {
                   'nvidia.com/gpu.product': 'T4-SHARED', 'nvidia.com/gpu.memory': '16384', 'nvidia.com/gpu.replicas': '4'}},
                 status: {allocatable: {'nvidia.com/gpu': '4'}}}""");

        JsonNode pod = job.runUntilIdle().pods().get("j-w-0").get("spec");
        assertThat(pod.get("nodeSelector")).isEqualTo(json("{'nvidia.com/gpu.product': 'T4-SHARED'}"));
        assertThat(pod.at("/containers/1/image").asText()).isEqualTo("cuda");
        assertThat(pod.at("/containers/1/env/0/value").asLong()).isEqualTo(6L << 30);
        assertThat(pod.at("/containers/1/env/1/value").asText()).isEqualTo("0.375");
    }

    @Test
    void theRanksOfAFrameworkMayNotShareACardUntilTheJobAllowsIt() {
        JobFixture job = job("plugins: {pytorch: []}", task("master", 1, TEMPLATE), task("worker", 1, TEMPLATE))
                .runUntilIdle();
        assertThat(job.podGroup().getMetadata().getAnnotations()).containsEntry(Keys.SHARE_GPU_CARDS, "false");

        job.edit("{metadata: {annotations: {'merapi.io/share-gpu-cards': 'true'}}}");
        assertThat(job.runUntilIdle().podGroup().getMetadata().getAnnotations())
                .containsEntry(Keys.SHARE_GPU_CARDS, "true");
        assertThat(job("", task("w", 2, TEMPLATE))
                        .runUntilIdle()
                        .podGroup()
                        .getMetadata()
                        .getAnnotations())
                .doesNotContainKey(Keys.SHARE_GPU_CARDS);
    }

    @Test
    void aKindThatHasGoneIsNamed() {
        JobFixture job = choose(withGpuKinds(job("", task("w", 1, TEMPLATE))).runUntilIdle(), "voodoo: '*'");

        assertThat(job.state()).isEqualTo("Pending GpuKindNotFound");
        assertThat(job.message()).contains("\"voodoo\"");
    }

    @Test
    void aMalformedRequestThatNoWebhookSawIsNamed() {
        JobFixture job = job(
                        "",
                        task(
                                "w",
                                1,
                                "template: {spec: {containers: [{name: 'c', resources: {limits: {'merapi.io/gpu': '0.5'}}}]}}"))
                .runUntilIdle();

        assertThat(job.state()).isEqualTo("Pending InvalidSpec");
        assertThat(job.message()).contains("a whole number of merapi.io/gpu");
    }

    @Test
    void anEditOfTheKindReplacesOnlyThePodsThatWait() {
        JobFixture job = choose(withGpuKinds(job("", task("w", 2, TEMPLATE))).runUntilIdle(), "rtx: '*'");
        job.editPod("j-w-0", "{spec: {nodeName: 'n'}}");
        applyGpuKind(job, "rtx", "{resourceName: 'nvidia.com/gpu', runtimeClassName: 'corrected'}");
        assertThat(job.runUntilIdle().pods().values())
                .extracting(pod -> pod.at("/spec/runtimeClassName").asText())
                .containsExactly("nvidia", "corrected");
    }
}
