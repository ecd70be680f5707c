package io.merapi.e2e.scheduler;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceRequestAllocationResult;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the scheduler writes for shares of a DRA device, as the API server and kube-controller-manager take it. */
@EndToEnd
class SharedDevicesTest {
    @Test
    void sharesAreRoundedUpAndOnlyThosePodsStayThatTolerateATaint(Cluster cluster) {
        var workloads = new Workloads(cluster);
        cluster.add(node("n").cpu(8));
        workloads.submit("{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}", """
                {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s},
                  spec: {driver: gpu.example.com, allNodes: true, pool: {name: p, generation: 1, resourceSliceCount: 1},
                    sharedCounters: [{name: card, counters: {memory: {value: 64Gi}}}],
                    devices: [{name: card, allowMultipleAllocations: true,
                      consumesCounters: [{counterSet: card, counters: {memory: {value: 64Gi}}}],
                      capacity: {memory: {value: 64Gi, requestPolicy: {default: 4Gi, validRange: {min: 4Gi, step: 4Gi}}}}}]}}""");
        submit(workloads, "large", "39Gi", "[{key: hot, operator: Exists, effect: NoExecute}]");
        submit(workloads, "medium", "20Gi", "[]");
        workloads.awaitBound("large", 1);
        workloads.awaitBound("medium", 1);
        List<DeviceRequestAllocationResult> results = cluster.list(ResourceClaim.class).stream()
                .flatMap(claim -> claim.getStatus().getAllocation().getDevices().getResults().stream())
                .toList();
        assertThat(results)
                .extracting(result -> result.getConsumedCapacity().get("memory"))
                .containsExactlyInAnyOrder(new Quantity("40Gi"), new Quantity("20Gi"));
        assertThat(results)
                .extracting(DeviceRequestAllocationResult::getShareID)
                .doesNotContainNull()
                .doesNotHaveDuplicates();

        submit(workloads, "small", "8Gi", "[{operator: Exists}]");
        workloads.awaitMessage("small", "a pod needs 8Gi memory.deviceclass/gpu");

        String tolerating =
                workloads.boundPods("large").getFirst().getMetadata().getUid();
        workloads.submit("""
                {apiVersion: resource.k8s.io/v1alpha3, kind: DeviceTaintRule, metadata: {name: overheated},
                  spec: {deviceSelector: {driver: gpu.example.com}, taint: {key: hot, effect: NoExecute}}}""");
        workloads.awaitBound("small", 1);
        workloads.awaitMessage("medium", "the taint hot:NoExecute of DeviceTaintRule overheated");
        assertThat(workloads.boundPods("large"))
                .extracting(pod -> pod.getMetadata().getUid())
                .containsExactly(tolerating);
    }

    private static void submit(Workloads workloads, String job, String memory, String tolerations) {
        workloads.submit(
                """
                {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: %s}, spec: {spec: {devices: {requests:
                  [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: %s}}, tolerations: %s}}]}}}}""".formatted(job, memory, tolerations),
                vcjob(job, 1)
                        .withPodSpec("{'resourceClaims': [{'name': 'gpu', 'resourceClaimTemplateName': '%s'}]}"
                                .formatted(job)));
    }
}
