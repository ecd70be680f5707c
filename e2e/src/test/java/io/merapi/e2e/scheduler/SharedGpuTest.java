package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.Queue;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.VcjobBuilder;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.ProjectPaths;
import org.junit.jupiter.api.Test;

/** Sharing the homelab's card of 64Gi by memory. */
@EndToEnd
class SharedGpuTest {
    private final Cluster cluster;
    private final Workloads workloads;

    SharedGpuTest(Cluster cluster) {
        this.cluster = cluster;
        this.workloads = new Workloads(cluster);
    }

    private static VcjobBuilder model(String name, String memory) {
        return vcjob(name, 1)
                .queue("ml-training")
                .limit(Keys.ANY_GPU, "1")
                .limit(Keys.GPU_MEMORY, memory)
                .podAnnotation(Keys.GPU_KINDS, "strix-halo");
    }

    @Test
    void fortyAndTwentyRunTogetherAndAFurtherEightWaitsAlsoForANewScheduler() {
        cluster.useHomelabSchedulerConf();
        InitialObjects.homelab(ProjectPaths.current()).install(cluster.sandbox());
        cluster.eventually(() -> assertThat(cluster.list(GpuKind.class))
                .hasSize(4)
                .allMatch(kind -> kind.getStatus().gpus() == 1));
        workloads.submit(model("large", "40Gi"), model("medium", "20Gi"));
        workloads.awaitPhase("large", "Running");
        workloads.awaitPhase("medium", "Running");
        assertThat(cluster.pod("medium-w-0")
                        .getSpec()
                        .getContainers()
                        .getFirst()
                        .getEnv())
                .anyMatch(variable -> variable.getName().equals(Keys.GPU_MEMORY_VARIABLE)
                        && variable.getValue().equals(Long.toString(20L << 30)));

        cluster.kill(Component.SCHEDULER);
        cluster.start(Component.SCHEDULER);
        workloads.submit(model("late", "8Gi"));

        workloads.awaitMessage("late", "needs 8Gi of merapi.io/gpu-memory on one card");
        cluster.eventually(() -> assertThat(cluster.list(Queue.class))
                .filteredOn(queue -> queue.getMetadata().getName().equals("ml-training"))
                .allSatisfy(queue ->
                        assertThat(queue.getStatus().allocated()).containsEntry(Keys.ANY_GPU, new Quantity("938m")))
                .hasSize(1));
        workloads.finish("medium");
        cluster.eventually(() -> assertThat(workloads.nodesOf("late")).containsExactly("khelben"));
    }
}
