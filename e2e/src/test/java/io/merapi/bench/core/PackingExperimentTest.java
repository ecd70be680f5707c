package io.merapi.bench.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.merapi.bench.core.OpenbTrace.TraceNode;
import io.merapi.bench.core.OpenbTrace.TracePod;
import io.merapi.bench.core.PackingLedger.Placement;
import io.merapi.bench.results.PackingResult;
import io.merapi.bench.results.PackingResult.Allocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** The packing experiment, and its check of the scheduler's placements. */
class PackingExperimentTest {
    private final PackingLedger ledger = new PackingLedger(List.of(new TraceNode("n", 4000, 1024, 2, "T4")));

    @Test
    @EnabledIfEnvironmentVariable(named = "MERAPI_OPENB_DATA", matches = ".+")
    void oneRunOfTheDefaultListAllocatesMoreThanThePublishedFgd() {
        OpenbTrace trace = OpenbTrace.read(Path.of(System.getenv("MERAPI_OPENB_DATA")), "default", 1);
        assertThat(PackingExperiment.onScheduler(trace, 42).atFullDemand()).isGreaterThan(95.8);
    }

    @Test
    void podsThatLeaveAFifthOfEachCardOfTheirModelAllocateTheRest(@TempDir Path folder) throws IOException {
        writeTrace(folder, "1000,512,1,800,T4|V100");
        PackingResult result = new PackingExperiment(folder, 5).run("default");
        assertThat(result.merapi()).isEqualTo(new Allocation(60, 60)).isEqualTo(result.bestFit());
        assertThat(result.publishedFgd()).isEqualTo(new Allocation(91, 93));
    }

    @Test
    void aMissingOrBrokenFileIsNamed(@TempDir Path folder) throws IOException {
        assertThatThrownBy(() -> PackingExperiment.checkFiles(folder))
                .hasMessageEndingWith("openb_node_list_gpu_node.csv is missing or cannot be read");
        writeTrace(folder, "1000,lots,1,800,");
        assertThatThrownBy(() -> PackingExperiment.checkFiles(folder))
                .hasMessageEndingWith("openb_pod_list_default.csv: a line has no number in the column memory_mib");
        writeTrace(folder, "1000,512,0,0,");
        assertThatThrownBy(() -> PackingExperiment.checkFiles(folder))
                .hasMessageEndingWith("has no pod that asks for a GPU");
    }

    @Test
    void aSeedGivesEachPodOnceAndThenCopiesUpToTheFinalDemand() {
        List<TracePod> pods = List.of(pod(1, 0, 1, 100), pod(2, 0, 1, 100), pod(3, 0, 1, 100));
        var trace = new OpenbTrace(List.of(new TraceNode("n", 0, 0, 1, "")), pods);
        assertThat(trace.arrivals(42)).hasSize(13).isEqualTo(trace.arrivals(42)).isNotEqualTo(trace.arrivals(43));
        assertThat(trace.arrivals(42).subList(0, 3)).containsExactlyInAnyOrderElementsOf(pods);
    }

    @Test
    void theLedgerRefusesWhateverIsOverbookedOrMisplaced() {
        ledger.place(pod(3000, 1000, 1, 600), new Placement("n", List.of(0)));
        assertRefused(pod(0, 0, 1, 401), 0);
        assertRefused(pod(1001, 0, 0, 0));
        assertRefused(pod(0, 25, 0, 0));
        assertRefused(pod(0, 0, 1, 100));
        assertRefused(pod(0, 0, 1, 100), 2);
        assertRefused(pod(0, 0, 2, 100), 1, 1);
        assertRefused(new TracePod(0, 0, 1, 100, List.of("V100")), 1);
        ledger.place(pod(1000, 24, 1, 400), new Placement("n", List.of(0)));
        assertThat(ledger.allocatedGpus()).isEqualTo(1000);
    }

    @Test
    void theLedgerLetsOnlyAPodThatFitsNowhereBeDropped() {
        ledger.drop(pod(0, 0, 3, 1000));
        assertThatThrownBy(() -> ledger.drop(pod(0, 0, 2, 1000))).hasMessageEndingWith("although it fits on n");
    }

    private void assertRefused(TracePod pod, Integer... cards) {
        assertThatThrownBy(() -> ledger.place(pod, new Placement("n", List.of(cards))))
                .hasMessageContaining("does not fit");
    }

    private static TracePod pod(int cpu, int memory, int cards, int share) {
        return new TracePod(cpu, memory, cards, share, List.of());
    }

    /** Shrunk five times, the cluster has a node with three T4s and one with an A10. */
    private static void writeTrace(Path folder, String pod) throws IOException {
        Files.writeString(
                folder.resolve("openb_node_list_gpu_node.csv"),
                "sn,cpu_milli,memory_mib,gpu,model\n" + "a,8000,8192,3,T4\n".repeat(5) + "b,8000,8192,1,A10\n");
        Files.writeString(
                folder.resolve("openb_pod_list_default.csv"),
                "cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec\n" + pod + "\n");
        Files.writeString(folder.resolve("analysis_allo_discrete.csv"), """
                workload,sc_policy,100,130
                openb_pod_list_default,06-FGD,90,92
                openb_pod_list_default,06-FGD,92,94
                openb_pod_list_default,05-BestFit,80,81
                openb_pod_list_cpu250,06-FGD,70,71
                """);
    }
}
