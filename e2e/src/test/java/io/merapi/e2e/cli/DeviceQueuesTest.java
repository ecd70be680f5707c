package io.merapi.e2e.cli;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.e2e.harness.Workloads.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.VcjobBuilder;
import io.merapi.e2e.harness.Workloads;
import io.merapi.sandbox.config.Component;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Queues share DRA devices, while kube-controller-manager creates the claims and deallocates them. */
@EndToEnd
class DeviceQueuesTest {
    @Test
    void devicesAreLimitedReclaimedAndStillCountedAfterARestart(Cluster cluster, @TempDir Path folder)
            throws IOException {
        var workloads = new Workloads(cluster.add(node("n").cpu(16)));
        UserShell shell = UserShell.of(cluster, folder);
        cluster.useHomelabSchedulerConf();
        workloads.submit(
                "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}",
                """
                {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s}, spec: {driver: gpu.nvidia.com, nodeName: "n",
                  pool: {name: p, generation: 1, resourceSliceCount: 1}, devices: [{name: a}, {name: b}, {name: c}, {name: d}]}}""",
                """
                {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one},
                  spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}}""",
                queue("vision", "capability: {deviceclass/gpu.nvidia.com: 3}"),
                queue("speech", "capability: {cores.deviceclass/gpu.nvidia.com: 1500m}"),
                withDevices("elastic", 4).minAvailable(1).queue("vision"));
        workloads.awaitBound("elastic", 3);
        awaitCharge(cluster, "vision", "3");

        workloads.submit(withDevices("gang", 2).queue("speech"));
        // The pods' claims are created in no fixed order, so any pod may be the one that was bound last.
        cluster.eventually(() -> assertThat(cluster.list(Event.class))
                .filteredOn(event -> event.getInvolvedObject().getKind().equals("Pod")
                        && event.getReason().equals("Evict"))
                .anySatisfy(event -> {
                    assertThat(event.getInvolvedObject().getName()).startsWith("elastic-w-");
                    assertThat(event.getMessage()).contains("queue \"speech\" takes back its share");
                }));
        workloads.awaitBound("gang", 2);
        awaitCharge(cluster, "vision", "2");
        awaitCharge(cluster, "speech", "2");

        cluster.kill(Component.SCHEDULER);
        cluster.kubectl("delete", "vcjob", "gang").orThrow();
        cluster.start(Component.SCHEDULER);
        workloads.awaitBound("elastic", 3);
        workloads.submit(withDevices("late", 3).queue("vision"));
        workloads.awaitReason("late", "QueueAtCapability");
        awaitCharge(cluster, "vision", "3");
        assertThat(shell.run("kubectl merapi why late")).contains("QueueAtCapability", "deviceclass/gpu.nvidia.com");
    }

    private static VcjobBuilder withDevices(String job, int pods) {
        return vcjob(job, pods)
                .withPodSpec("{'resourceClaims': [{'name': 'gpu', 'resourceClaimTemplateName': 'one'}]}");
    }

    private static void awaitCharge(Cluster cluster, String queue, String devices) {
        cluster.eventually(() -> assertThat(cluster.queue(queue).getStatus().allocated())
                .containsEntry("deviceclass/gpu.nvidia.com", new Quantity(devices))
                .containsEntry("merapi.io/gpu", new Quantity(devices)));
    }
}
