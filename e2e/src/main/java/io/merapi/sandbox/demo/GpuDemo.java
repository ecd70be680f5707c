package io.merapi.sandbox.demo;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.sandbox.host.CommandResult;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Steps 7 to 9 of the demo, in which jobs ask for a GPU of any vendor. */
record GpuDemo(DemoKubectl kubectl) {
    private static final String DEVICE_COLUMNS =
            "custom-columns=POD:.metadata.name,NODE:.spec.nodeName,KIND:.metadata.labels.merapi\\.io/gpu-kind,IMAGE:.spec.containers[0].image";

    void run() {
        aJobAsksForWhatItNeeds();
        smallJobsUseEveryGpu();
        weightsDivideTheGpus();
    }

    private void aJobAsksForWhatItNeeds() {
        kubectl.printHeading("7. A job asks for a GPU with enough memory, from any vendor");
        kubectl.deleteAllJobs();
        kubectl.show("get", "gpukinds").orThrow();
        CommandResult reply = kubectl.submit("huge-model");
        kubectl.verifyAndPrint(
                "No device has 80Gi, and the refusal names the largest.",
                () -> !reply.ok() && reply.stderr().contains("strix-halo with 64Gi"));
        kubectl.submit("big-model").orThrow();
        kubectl.verifyAndPrint(
                "A job that wants 40Gi runs on khelben.",
                () -> nodesAndImages().equals(List.of("khelben rocm/pytorch")));
        showDevices();
    }

    private void smallJobsUseEveryGpu() {
        kubectl.printHeading("8. Small jobs take the smallest free device, each with its vendor's image");
        kubectl.deleteAllJobs();
        kubectl.submit("small-model").orThrow();
        kubectl.verifyAndPrint(
                "One that wants 6Gi takes the 8Gi RTX 2070.",
                () -> nodesAndImages().equals(List.of("elminster pytorch/pytorch")));
        IntStream.range(0, 3).forEach(_ -> kubectl.submit("small-model").orThrow());
        kubectl.verifyAndPrint(
                "Four of them use all four GPUs.",
                () -> nodesAndImages()
                        .equals(List.of(
                                "danilo intel/intel-extension-for-pytorch",
                                "drizzt rocm/pytorch",
                                "elminster pytorch/pytorch",
                                "khelben rocm/pytorch")));
        showDevices();
    }

    private void weightsDivideTheGpus() {
        kubectl.printHeading("9. Weights of 4, 3 and 2 divide four unlike GPUs");
        kubectl.submit("greedy-batch").orThrow();
        kubectl.verifyAndPrint(
                "batch-jobs wants all four too, and takes one back.",
                () -> runningPodsByQueue().equals(Map.of("ml-training", 3L, "batch-jobs", 1L)));
        kubectl.submit("greedy-inference").orThrow();
        kubectl.verifyAndPrint(
                "So does inference. They hold 2, 1 and 1, and no GPU is idle.",
                () -> runningPodsByQueue().equals(Map.of("ml-training", 2L, "inference", 1L, "batch-jobs", 1L)));
        showDevices();
    }

    private void showDevices() {
        kubectl.show("get", "pods", "--field-selector", "status.phase=Running", "-o", DEVICE_COLUMNS)
                .orThrow();
    }

    private Stream<Pod> runningPods() {
        return kubectl.pods().stream()
                .filter(pod -> "Running".equals(pod.getStatus().getPhase()) && !pod.isMarkedForDeletion());
    }

    private List<String> nodesAndImages() {
        return runningPods()
                .map(pod -> pod.getSpec().getNodeName() + " "
                        + pod.getSpec().getContainers().getFirst().getImage())
                .sorted()
                .toList();
    }

    private Map<String, Long> runningPodsByQueue() {
        return runningPods()
                .collect(Collectors.groupingBy(
                        pod -> pod.getMetadata().getLabels().getOrDefault(Keys.QUEUE_NAME, ""), Collectors.counting()));
    }
}
