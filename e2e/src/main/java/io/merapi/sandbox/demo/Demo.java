package io.merapi.sandbox.demo;

import io.merapi.api.Keys;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobState;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.host.CommandResult;
import java.io.PrintStream;
import java.util.stream.Stream;

/** The steps of {@code ./dev demo}, which shows gang scheduling, queues, shared GPUs and reclaim on the homelab example. */
public final class Demo {
    private final DemoKubectl kubectl;
    private final PrintStream out;

    public Demo(Sandbox sandbox, PrintStream out) {
        this.kubectl = new DemoKubectl(sandbox, out);
        this.out = out;
    }

    public void run() {
        showCluster();
        aBadJobIsRefused();
        aGangSpansTheVendors();
        aGangThatDoesNotFitWaits();
        theGangStartsWhenCapacityIsFreed();
        architecturesKeepToTheirPools();
        new AnyGpuDemo(kubectl).run();
        new SharedGpuDemo(kubectl).run();
        kubectl.printHeading("Where everything ended up");
        kubectl.show("get", "vcjob,deployments").orThrow();
        kubectl.show("get", "queue").orThrow();
        out.println("\nThe demo passed.");
    }

    private void showCluster() {
        kubectl.printHeading("The cluster: a real Kubernetes control plane, with simulated machines");
        kubectl.show("get", "nodes", "-L", "kubernetes.io/arch," + Keys.NODE_GROUP)
                .orThrow();
        kubectl.show("get", "queue").orThrow();
    }

    private void aBadJobIsRefused() {
        kubectl.printHeading("1. A bad job is refused");
        CommandResult reply = kubectl.submit("misspelt");
        kubectl.verifyAndPrint(
                "The refusal names the queue that was meant.",
                () -> !reply.ok() && reply.stderr().contains("did you mean \"ml-training\""));
    }

    private void aGangSpansTheVendors() {
        kubectl.printHeading("2. One gang spans the GPU vendors");
        kubectl.submit("all-vendors").orThrow();
        kubectl.verifyAndPrint(
                "Its three pods run on an AMD, an NVIDIA and an Intel GPU.",
                () -> kubectl.isRunning("all-vendors", 3)
                        && Stream.of("amd.com/gpu", "nvidia.com/gpu", "gpu.intel.com/i915")
                                .allMatch(gpu -> kubectl.nodesOf("all-vendors").stream()
                                        .anyMatch(node -> node.getStatus()
                                                .getAllocatable()
                                                .containsKey(gpu))));
        kubectl.showPods("all-vendors");
    }

    private void aGangThatDoesNotFitWaits() {
        kubectl.printHeading("3. A gang that does not fit waits, and says why");
        kubectl.submit("both-amd").orThrow();
        kubectl.verifyAndPrint("Its two pods need an AMD GPU each, and only one is free, so neither is bound.", () -> {
            JobState state = kubectl.state("both-amd");
            return state != null
                    && JobPhase.PENDING.wire().equals(state.phase())
                    && "NotEnoughResources".equals(state.reason())
                    && kubectl.nodesOf("both-amd").isEmpty();
        });
        kubectl.show("get", "vcjob").orThrow();
    }

    private void theGangStartsWhenCapacityIsFreed() {
        kubectl.printHeading("4. It starts when room frees");
        kubectl.verifyAndPrint(
                "It is still waiting. Now the first gang finishes.",
                () -> kubectl.nodesOf("both-amd").isEmpty());
        kubectl.finish("all-vendors");
        kubectl.verifyAndPrint(
                "Both pods have started, each on an AMD GPU.",
                () -> kubectl.isInPhase("all-vendors", JobPhase.COMPLETED)
                        && kubectl.isRunning("both-amd", 2)
                        && kubectl.nodesOf("both-amd").stream()
                                        .distinct()
                                        .filter(node -> node.getStatus()
                                                .getAllocatable()
                                                .containsKey("amd.com/gpu"))
                                        .count()
                                == 2);
        kubectl.showPods("both-amd");
    }

    private void architecturesKeepToTheirPools() {
        kubectl.printHeading("5. An ARM job and an x86 job land on their own pools");
        kubectl.submit("on-arm").orThrow();
        kubectl.submit("on-x86").orThrow();
        kubectl.verifyAndPrint(
                "on-arm runs on the ARM64 workers.",
                () -> kubectl.isRunning("on-arm", 3) && kubectl.runsOnlyInNodeGroup("on-arm", "cpu-arm64"));
        kubectl.showPods("on-arm");
        kubectl.verifyAndPrint(
                "on-x86 runs on the x86_64 workers, and on no GPU node.",
                () -> kubectl.isRunning("on-x86", 3) && kubectl.runsOnlyInNodeGroup("on-x86", "cpu-amd64"));
        kubectl.showPods("on-x86");
    }
}
