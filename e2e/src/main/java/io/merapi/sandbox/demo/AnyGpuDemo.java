package io.merapi.sandbox.demo;

import io.merapi.sandbox.host.CommandResult;
import java.util.List;

/** The step of the demo in which jobs ask for a GPU of any vendor. */
record AnyGpuDemo(DemoKubectl kubectl) {
    private static final String DEVICE_COLUMNS =
            "custom-columns=POD:.metadata.name,NODE:.spec.nodeName,KIND:.metadata.labels.merapi\\.io/gpu-kind,IMAGE:.spec.containers[0].image";

    void run() {
        kubectl.printHeading("6. Jobs ask for any GPU, and get the smallest that is free, with its vendor's image");
        kubectl.deleteAllJobs();
        kubectl.show("get", "gpukinds").orThrow();
        CommandResult reply = kubectl.submit("huge-model");
        kubectl.verifyAndPrint(
                "No device has 80Gi, and the refusal names the largest.",
                () -> !reply.ok() && reply.stderr().contains("strix-halo with 64Gi"));
        kubectl.submit("small-model").orThrow();
        kubectl.verifyAndPrint(
                "One that wants 6Gi takes the 8Gi RTX 2070.",
                () -> nodesAndImages().equals(List.of("elminster pytorch/pytorch")));
        kubectl.submit("small-model").orThrow();
        kubectl.submit("small-model").orThrow();
        kubectl.verifyAndPrint(
                "Three of them use the three small GPUs, and leave the large one free.",
                () -> nodesAndImages()
                        .equals(List.of(
                                "danilo intel/intel-extension-for-pytorch",
                                "drizzt rocm/pytorch",
                                "elminster pytorch/pytorch")));
        kubectl.show("get", "pods", "-o", DEVICE_COLUMNS).orThrow();
    }

    private List<String> nodesAndImages() {
        return kubectl.runningPods().stream()
                .map(pod -> pod.getSpec().getNodeName() + " "
                        + pod.getSpec().getContainers().getFirst().getImage())
                .sorted()
                .toList();
    }
}
