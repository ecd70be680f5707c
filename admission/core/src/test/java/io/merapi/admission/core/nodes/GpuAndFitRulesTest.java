package io.merapi.admission.core.nodes;

import static io.merapi.admission.core.AdmissionFixtures.POD_COUNT_UNKNOWN;
import static io.merapi.admission.core.AdmissionFixtures.SETTINGS;
import static io.merapi.admission.core.AdmissionFixtures.annotated;
import static io.merapi.admission.core.AdmissionFixtures.assertClean;
import static io.merapi.admission.core.AdmissionFixtures.assertOnly;
import static io.merapi.admission.core.AdmissionFixtures.creating;
import static io.merapi.admission.core.AdmissionFixtures.job;
import static io.merapi.admission.core.AdmissionFixtures.object;
import static io.merapi.admission.core.AdmissionFixtures.queues;
import static io.merapi.admission.core.AdmissionFixtures.updating;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.admission.core.queue.QueueRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.vgpu.VgpuNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuAndFitRulesTest {
    private static final List<NodeCapacityFacts> MACHINES = List.of(
            machine(
                    "halo",
                    "amd64",
                    "amd.com/gpu.vram: 64G, volcano.sh/nodegroup-name: gpu",
                    "cpu: 32, memory: 94Gi, amd.com/gpu: 1",
                    ""),
            machine(
                    "rtx",
                    "amd64",
                    "nvidia.com/gpu.memory: '8192', volcano.sh/nodegroup-name: gpu",
                    "cpu: 16, memory: 62Gi, nvidia.com/gpu: 1",
                    ""),
            machine(
                    "intel",
                    "amd64",
                    "volcano.sh/nodegroup-name: gpu",
                    "cpu: 16, memory: 62Gi, gpu.intel.com/xe: 4",
                    "{key: intel, effect: NoSchedule}"),
            machine(
                    "pi",
                    "arm64",
                    "volcano.sh/nodegroup-name: cpu",
                    "cpu: 4, memory: 4Gi",
                    "{key: node.kubernetes.io/unschedulable, effect: NoSchedule}"));
    private static final Map<String, GpuKindSpec> KINDS = Map.of(
            "halo", kind("resourceName: amd.com/gpu, unifiedMemory: true"),
            "rtx", kind("resourceName: nvidia.com/gpu"),
            "arc",
                    kind(
                            "resourceName: gpu.intel.com/xe, memory: 16Gi, sharedBy: 4, tolerations: [{key: intel, operator: Exists}]"));
    private static final NodeInventory FLEET = new NodeInventory(MACHINES, KINDS);

    private static NodeCapacityFacts machine(
            String name, String architecture, String labels, String size, String taints) {
        return NodeCapacityFacts.of(Json.MAPPER.convertValue(
                yaml(
                        "metadata: {name: %s, labels: {kubernetes.io/arch: %s, %s}}, spec: {taints: [%s]}, status: {allocatable: {pods: 110, %s}}"
                                .formatted(name, architecture, labels, taints, size)),
                Node.class));
    }

    private static GpuKindSpec kind(String spec) {
        return Json.MAPPER.convertValue(yaml(spec), GpuKindSpec.class);
    }

    private static String task(String name, int replicas, String limits, String annotations) {
        return "{name: %s, replicas: %d, template: {metadata: {annotations: {%s}}, spec: {containers: [{name: c, resources: {limits: {%s}}}]}}}"
                .formatted(name, replicas, requireNonNullElse(annotations, ""), limits);
    }

    private static ObjectNode asking(int replicas, String limits, String annotations) {
        return job("tasks: [" + task("w", replicas, limits, annotations) + "]");
    }

    private static ValidationResult check(ObjectNode job) {
        return GpuAndFitRules.checkJob(creating(job), queues(), FLEET);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
     merapi.io/gpu: 1, merapi.io/gpu-memory: 80Gi | | can have no GPU: no GPU kind that it may use has 80Gi of memory; the largest is halo with 64Gi
     merapi.io/gpu: 1, merapi.io/gpu-memory: 9Gi | merapi.io/image.nvidia: x | can have no GPU: no GPU kind that it may use has 9Gi of memory; the largest is rtx with 8Gi, and the largest on offer halo with 64Gi
     merapi.io/gpu: 1, merapi.io/gpu-memory: 17Gi | merapi.io/gpu-kinds: arc | can have no GPU: no GPU kind that it may use has 17Gi of memory; the largest is arc with 16Gi
     merapi.io/gpu: 1 | merapi.io/gpu-kinds: h100 | can have no GPU: none of the GPU kinds that it lists exists; there are arc, halo, rtx
     merapi.io/gpu: 1 | merapi.io/gpu-kinds: arc, merapi.io/image.amd: x | can have no GPU: it has an image for none of the GPU kinds arc
     merapi.io/gpu: 2 | merapi.io/gpu-kinds: arc | can have no GPU: it asks for 2 GPUs a pod, and the kinds that it may use are shared
     merapi.io/gpu: 0.5 | | container "c" must ask for a whole number of merapi.io/gpu
     merapi.io/gpu: 1e30 | | container "c" must ask for a whole number of merapi.io/gpu
     merapi.io/gpu-memory: 6Gi | | container "c" must ask for a whole number of merapi.io/gpu
     merapi.io/gpu: 1, merapi.io/gpu-memory: -1 | | container "c" must ask for merapi.io/gpu-memory from 0
     merapi.io/gpu: 1, merapi.io/gpu-memory: 6GB | | "6GB" is not a quantity
     merapi.io/gpu: 1, amd.com/gpu: 1 | | container "c" asks for both merapi.io/gpu and "amd.com/gpu"
     merapi.io/gpu: 1 | merapi.io/image.amd: ' ' | the annotation "merapi.io/image.amd" names no image
     merapi.io/gpu: 1 | merapi.io/env.GFX: x | the annotation "merapi.io/env.GFX" must name a vendor or a kind
     """)
    void aRequestThatNoKindCouldMeetIsDenied(String limits, String annotations, String error) {
        assertOnly(check(asking(1, limits, annotations)).errors(), "spec.tasks[0].template: " + error);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
     1 | merapi.io/gpu: 1 | merapi.io/gpu-kinds: 'halp, rtx' | "halp" is no GpuKind; did you mean "halo"?
     1 | merapi.io/gpu: 1 | merapi.io/env.nvida.X: y | "nvida" is no vendor or GpuKind; did you mean "nvidia"?
     1 | merapi.io/gpu: 1, merapi.io/gpu-memory: 6 | | counts bytes; did you mean 6Gi?
     1 | cpu: 1 | merapi.io/image.amd: x | has no effect, since no container asks for merapi.io/gpu
     1 | memory: 100Gi | | a pod needs 100Gi memory, and the largest node that it may use has 94Gi
     1 | gpu.intel.com/xe: 1 | | a pod needs 1 gpu.intel.com/xe, and no node that it may use has any
     1 | merapi.io/gpu: 2 | | a pod needs 2 nvidia.com/gpu, and the largest node that it may use has 1
     1 | memory: 40Gi, merapi.io/gpu: 1, merapi.io/gpu-memory: 60Gi | | a pod needs 100Gi memory
     2 | merapi.io/gpu: 1, merapi.io/gpu-memory: 20Gi | | 2 pods must start together, and the nodes that they may use could hold 1; the job will wait
     2 | merapi.io/gpu: 1, merapi.io/gpu-memory: 6Gi | | could hold 1: two of the job's pods may not use the same shared GPU card, unless
     3 | merapi.io/gpu: 1, merapi.io/gpu-memory: 6Gi | merapi.io/share-gpu-cards: 'true' | 3 pods must start together, and the nodes that they may use could hold 2;
     14 | cpu: 4 | | 14 pods must start together, and the nodes that they may use could hold 13
     """)
    void aLikelyMistakeOrAJobThatFitsNoNodeGetsAWarning(
            int replicas, String limits, String annotations, String warning) {
        ValidationResult result = check(asking(replicas, limits, annotations));

        assertThat(result.errors()).isEmpty();
        assertThat(result.warnings()).singleElement().asString().contains(warning);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
     4 | volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory-percentage: 50 | |
     3 | volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 16384 | | 3 pods must start together, and the nodes that they may use could hold 2
     3 | volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 1 | volcano.sh/vgpu-podgroup-policy: spread | could hold 2
     1 | volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 30000 | | have no healthy vGPU card with 30000 volcano.sh/vgpu-memory
     1 | volcano.sh/vgpu-number: 1 | volcano.sh/vgpu-use-gpuuuid: c | allowed by the pod's volcano.sh/vgpu-use-gpuuuid
     1 | volcano.sh/vgpu-number: 1 | volcano.sh/vgpu-mode: mig | the job will wait: a pod has a request for dynamic MIG
     1 | volcano.sh/gpu-memory: 1 | | legacy GPU sharing
     """)
    void aVgpuJobIsJudgedCardByCard(int replicas, String limits, String annotations, String warning) {
        var node = new NodeCapacityFacts(
                Map.of(),
                List.of(),
                Map.of(
                        "pods",
                        110L,
                        "volcano.sh/vgpu-number",
                        20L,
                        "volcano.sh/vgpu-memory",
                        49152L,
                        "volcano.sh/vgpu-cores",
                        200L),
                VgpuNode.parse("a,10,24576,NVIDIA,true,hami-core:b,10,24576,NVIDIA,true,hami-core:"),
                true);

        ValidationResult result = GpuAndFitRules.checkJob(
                creating(asking(replicas, limits, annotations)), queues(), new NodeInventory(List.of(node), Map.of()));

        assertThat(result.errors()).isEmpty();
        assertThat(result.warnings()).hasSize(warning == null ? 0 : 1).allMatch(each -> each.contains(warning));
    }

    @Test
    void aJobThatFitsIsAcceptedWithoutAWarning() {
        assertClean(check(asking(
                1,
                "merapi.io/gpu: 1, merapi.io/gpu-memory: 40Gi",
                "merapi.io/image.amd: x, merapi.io/env.halo.A.B: y")));
        assertClean(check(annotated(
                asking(4, "merapi.io/gpu: 1, merapi.io/gpu-memory: 4Gi", null), Keys.SHARE_GPU_CARDS, "true")));
        assertClean(check(
                annotated(asking(2, "merapi.io/gpu: 1, merapi.io/gpu-memory: 6Gi", null), Keys.MIX_GPU_KINDS, "true")));
        assertClean(check(asking(13, "cpu: 4", null)));
        assertClean(check(job("minAvailable: 1, tasks: [%s, %s]"
                .formatted(task("a", 1, "cpu: 99", null), task("b", 1, "cpu: 1", null)))));
    }

    private static ObjectNode pytorch(String master, String worker) {
        return job("plugins: {pytorch: []}, tasks: [%s, %s]".formatted(master, worker));
    }

    @Test
    void aFrameworkJobIsDeniedIfNoVendorSuitsAllItsTasksUnlessItAllowsAMix() {
        ObjectNode job = pytorch(
                task("master", 1, "nvidia.com/gpu: 1", null),
                task("worker", 1, "merapi.io/gpu: 1, merapi.io/gpu-memory: 40Gi", null));
        assertOnly(
                check(job).errors(),
                "spec.tasks: the job's tasks must have GPUs of one vendor, and none suits them all: task \"master\" asks for nvidia, task \"worker\" can use amd; the annotation merapi.io/mix-gpu-vendors");
        assertClean(check(annotated(job.deepCopy(), Keys.MIX_GPU_VENDORS, "true")));
        assertClean(check(annotated(job.deepCopy(), Keys.MIX_GPU_KINDS, "true")));
    }

    @Test
    void aFrameworkJobThatFitsOnlyOnSeveralVendorsIsWarnedOf() {
        String kinds = "merapi.io/gpu-kinds: 'halo, rtx'";
        assertOnly(
                check(pytorch(
                                task("master", 1, "merapi.io/gpu: 1", kinds),
                                task("worker", 1, "merapi.io/gpu: 1", kinds)))
                        .warnings(),
                "spec.tasks: they must have GPUs of one vendor, and no vendor's nodes could hold them all");
    }

    @Test
    void theQueueAndTheJobsAnnotationsNarrowTheNodes() {
        var queues = queues(
                annotated(object("arm", ""), Keys.ARCHITECTURES, "arm64"),
                object(
                        "small",
                        "affinity: {nodeGroupAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [cpu]}}"));
        for (String queue : List.of("arm", "small")) {
            ObjectNode job = job("queue: %s, tasks: [%s]".formatted(queue, task("w", 1, "memory: 40Gi", null)));
            assertOnly(
                    GpuAndFitRules.checkJob(creating(job), queues, FLEET).warnings(),
                    "spec.tasks[0]: a pod needs 40Gi memory, and the largest node that it may use has 4Gi");
        }
        assertOnly(
                check(annotated(asking(13, "cpu: 4", null), Keys.SINGLE_ARCHITECTURE, "true"))
                        .warnings(),
                "spec.tasks[0]: 13 pods must start together on one architecture, and the nodes that they may use could hold 12");
        assertOnly(
                check(annotated(asking(9, "cpu: 4", null), Keys.SINGLE_NODE, "true"))
                        .warnings(),
                "spec.tasks[0]: 9 pods must start together on one node");
        assertOnly(
                check(annotated(asking(1, "cpu: 1", null), Keys.ARCHITECTURES, "riscv64"))
                        .warnings(),
                "spec.tasks[0]: no node suits its selector, affinity and tolerations, the architectures");
    }

    @Test
    void tasksThatFitOnlyOneAtATimeAreWarnedOf() {
        assertOnly(
                check(job("tasks: [%s, %s]"
                                .formatted(
                                        task("a", 1, "amd.com/gpu: 1", null),
                                        task("b", 1, "amd.com/gpu: 1, cpu: 1", null))))
                        .warnings(),
                "spec.tasks: together they need 2 amd.com/gpu");
    }

    @Test
    void aGpuKindOfUnknownMemoryIsAWarningAndNoGpuKindIsADenial() {
        ObjectNode job = asking(1, "merapi.io/gpu: 1, merapi.io/gpu-memory: 80Gi", null);
        ValidationResult unknown = GpuAndFitRules.checkJob(
                creating(job), queues(), new NodeInventory(List.of(), Map.of("rtx", KINDS.get("rtx"))));

        assertThat(unknown.errors()).isEmpty();
        assertOnly(unknown.warnings(), "spec.tasks[0].template: the job will wait");
        assertOnly(
                GpuAndFitRules.checkJob(
                                creating(job), queues(), new NodeInventory(List.of(MACHINES.getLast()), Map.of()))
                        .errors(),
                "spec.tasks[0].template: can have no GPU: no node offers a GPU");
        assertClean(GpuAndFitRules.checkJob(updating(job, job), queues(), FLEET));
    }

    @Test
    void tasksThatDoNotFitTogetherOnASharedCardAreWarnedOf() {
        String onArc = "merapi.io/gpu-kinds: arc";
        String twoTasks = "tasks: [%s, %s]"
                .formatted(
                        task("a", 1, "merapi.io/gpu: 1, merapi.io/gpu-memory: 10Gi", onArc),
                        task("b", 1, "merapi.io/gpu: 1, merapi.io/gpu-memory: 8Gi", onArc));

        assertOnly(
                check(job(twoTasks)).warnings(),
                "spec.tasks: 2 pods with GPUs must start together, and the nodes that they may use could hold 1: two");
        assertOnly(
                check(annotated(job(twoTasks), Keys.SHARE_GPU_CARDS, "true")).warnings(),
                "spec.tasks: together they need 18Gi of merapi.io/gpu-memory, and the cards of kind arc that they may use have 16Gi");
        assertClean(check(annotated(job(twoTasks.replace("10Gi", "8Gi")), Keys.SHARE_GPU_CARDS, "true")));
    }

    @Test
    void podsThatNameTheVendorAreKeptApartOnlyInAFramework() {
        var sliced = new NodeInventory(
                List.of(machine("n", "amd64", "nvidia.com/gpu.replicas: '4'", "nvidia.com/gpu: 4", "")), Map.of());
        String tasks = "tasks: [%s]".formatted(task("worker", 2, "nvidia.com/gpu: 1", null));

        assertClean(GpuAndFitRules.checkJob(creating(job(tasks)), queues(), sliced));
        assertThat(GpuAndFitRules.checkJob(creating(job("plugins: {pytorch: []}, " + tasks)), queues(), sliced)
                        .warnings())
                .singleElement()
                .asString()
                .contains(Keys.SHARE_GPU_CARDS);
    }

    @Test
    void aClusterWithoutGpuKindsHasKindsDerivedFromItsNodes() {
        var plain = new NodeInventory(
                List.of(machine(
                        "n",
                        "amd64",
                        "nvidia.com/gpu.memory: '8192'",
                        "nvidia.com/gpu: 8",
                        "{key: nvidia.com/gpu, effect: NoSchedule}")),
                Map.of());

        assertClean(GpuAndFitRules.checkJob(creating(asking(1, "merapi.io/gpu: 8", null)), queues(), plain));
        assertClean(
                GpuAndFitRules.checkQueue(creating(object("q", "capability: {gpu.merapi.io/nvidia-8gb: 1}")), plain));
        assertThat(GpuAndFitRules.checkJob(
                                creating(asking(1, "merapi.io/gpu: 1, merapi.io/gpu-memory: 9Gi", null)),
                                queues(),
                                plain)
                        .errors())
                .singleElement()
                .asString()
                .endsWith("the largest is nvidia-8gb with 8Gi");
    }

    @Test
    void aQueueMayCountFractionsAndIsWarnedOfAKindThatDoesNotExist() {
        AdmissionRequest request = creating(
                object("q", "capability: {merapi.io/gpu: 1.5, gpu.merapi.io/rtx: 500m, gpu.merapi.io/halp: 1}"));

        assertClean(QueueRules.check(request, queues(), POD_COUNT_UNKNOWN, SETTINGS));
        assertOnly(
                GpuAndFitRules.checkQueue(request, FLEET).warnings(),
                "spec.capability[gpu.merapi.io/halp]: \"halp\" is no GpuKind; did you mean \"halo\"?");
    }

    @Test
    void anotherNameOfAnArchitectureIsCorrected() {
        assertOnly(
                QueueRules.check(
                                creating(annotated(object("q", ""), Keys.ARCHITECTURES, "x86_64, arm64")),
                                queues(),
                                POD_COUNT_UNKNOWN,
                                SETTINGS)
                        .warnings(),
                "metadata.annotations[merapi.io/architectures]: \"x86_64\" is no value of kubernetes.io/arch; did you mean \"amd64\"?");
    }
}
