package io.merapi.cli;

import static io.merapi.cli.GpuSnapshots.NVIDIA_CARD;
import static io.merapi.cli.GpuSnapshots.SHARED_CARD;
import static io.merapi.cli.GpuSnapshots.anyGpu;
import static io.merapi.cli.GpuSnapshots.ddp;
import static io.merapi.cli.GpuSnapshots.deployment;
import static io.merapi.cli.GpuSnapshots.node;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** why and simulate for workloads that wait for GPUs, on redacted snapshots. */
class WhyGpuTest {
    private static final String TWO_MODELS =
            SHARED_CARD + deployment("large", anyGpu("40Gi")) + deployment("medium", anyGpu("20Gi"));

    private static String why(String manifests, String name) {
        CliRun why = GpuSnapshots.run(manifests, "why", name, "--snapshot=-", "--search-for=5m");
        assertThat(why.err()).isEmpty();
        return why.out();
    }

    @Test
    void aDeploymentThatLacksGpuMemoryIsToldWhoHasItAndHowMuchWouldFit() {
        assertThat(why(TWO_MODELS + deployment("notebook", anyGpu("8Gi")), "deployment/notebook"))
                .contains(
                        "deployment/notebook is waiting: NotEnoughResources",
                        "fits with at most 4Gi merapi.io/gpu-memory for each pod",
                        "kubectl set resources deployment/notebook -n default -c main --limits=merapi.io/gpu-memory=4Gi",
                        "kubectl scale deployment/large -n default --replicas=0")
                .containsPattern("deployment/large +default +625m \\(40Gi\\)");
    }

    @ParameterizedTest
    @ValueSource(strings = {"large", "deploy/large", "deployments.apps/large", "replicaset/large-5555555555"})
    void aWorkloadIsFoundByAnyOfItsNames(String name) {
        assertThat(why(TWO_MODELS, name)).startsWith("deployment/large is Running");
    }

    @Test
    void aWorkloadThatIsNotThereIsAnError() {
        assertThat(GpuSnapshots.run(TWO_MODELS, "why", "statefulset/large", "--snapshot=-")
                        .err())
                .contains("has no statefulset \"large\" with a PodGroup");
    }

    @Test
    void theGpuMemoryOfAllTasksIsLoweredTogether() {
        String second = node("second", "amd.com/gpu.vram: 64G", "amd.com/gpu: 8");
        String cluster = SHARED_CARD + second + deployment("a", anyGpu("40Gi")) + deployment("b", anyGpu("40Gi"));
        assertThat(why(cluster + ddp(anyGpu("30Gi")), "ddp"))
                .contains("fits with at most 24Gi merapi.io/gpu-memory for each pod")
                .doesNotContain("share a card", "several vendors");
    }

    @Test
    void aJobThatNoVendorCanHoldIsOfferedAMixOrASharedCard() {
        assertThat(why(SHARED_CARD + NVIDIA_CARD + ddp(anyGpu("6Gi")), "ddp"))
                .contains(
                        "must have GPUs of one vendor",
                        "kubectl annotate vcjob/ddp -n default --overwrite merapi.io/mix-gpu-vendors=true",
                        "kubectl annotate vcjob/ddp -n default --overwrite merapi.io/share-gpu-cards=true");
    }

    @Test
    void aMixWithinOneVendorIsOfferedFirst() {
        String job =
                "---\n{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: j}, spec: {tasks: [{name: w, replicas: 2, template: %s}]}}\n"
                        .formatted(anyGpu("6Gi"));
        String other = node("other", "nvidia.com/gpu.memory: '16384'", "nvidia.com/gpu: 1");
        assertThat(why(NVIDIA_CARD + other + job, "j"))
                .contains("merapi.io/mix-gpu-kinds=true merapi.io/mix-gpu-vendors=false");
    }

    @Test
    void aDeploymentThatIsAGangIsOfferedASharedCard() {
        String gang = deployment("gang", anyGpu("8Gi"))
                .replace(
                        "name: gang}, spec: {",
                        "name: gang, annotations: {scheduling.volcano.sh/group-min-member: '2'}}, spec: {replicas: 2, ");
        assertThat(why(SHARED_CARD + gang, "gang"))
                .contains("kubectl annotate deployment/gang -n default --overwrite merapi.io/share-gpu-cards=true");
    }

    @Test
    void aPodWhoseKindIsTakenIsToldThatANewOneWouldStart() {
        String pod = "---\n" + anyGpu("6Gi").replace("{spec:", "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec:")
                + "\n";
        String cluster = NVIDIA_CARD
                + deployment("first", anyGpu("6Gi"))
                + pod
                + SHARED_CARD
                        .replace(
                                "metadata: {name: big,",
                                "metadata: {name: big, annotations: {merapi.io/submit-after: 5s},")
                        .replace("{name: halo}", "{name: halo, annotations: {merapi.io/submit-after: 5s}}");
        assertThat(why(cluster, "pod/p"))
                .contains("was fixed when the pod was created", "fits if its waiting pods are created again");
    }

    @Test
    void aSimulatedDeploymentThatNoKindSuitsIsRefusedWithTheReason() {
        assertThat(CliRun.simulate(SHARED_CARD + deployment("huge", anyGpu("80Gi")))
                        .err())
                .contains("its pods are refused", "the largest is halo with 64Gi");
    }

    @Test
    void aPodOfASnapshotThatLosesItsNodeComesBackOnAnotherKind() throws IOException {
        String cluster = SHARED_CARD + NVIDIA_CARD + deployment("model", anyGpu("6Gi"));
        assertThat(GpuSnapshots.run(cluster, "simulate", "-f", "-", "--without=node/small", "-o=json")
                        .json()
                        .at("/jobs/0/nodes"))
                .hasToString("{\"big\":1}");
    }
}
