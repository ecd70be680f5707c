package io.merapi.e2e.faults;

import static io.merapi.e2e.harness.NodeFixture.node;
import static io.merapi.e2e.harness.VcjobBuilder.vcjob;
import static io.merapi.sandbox.config.Component.SCHEDULER;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.Workloads;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The scheduler on a cluster that does not serve resource.k8s.io/v1, and then begins to. */
@EndToEnd
class DraApiNotServedTest {
    @Test
    void aPodWithAClaimSaysThatTheApiIsMissingAndStartsOnceItIsServed(Cluster cluster) throws IOException {
        var workloads = new Workloads(cluster);
        cluster.add(node("n"));
        try (var proxy = new FaultProxy(cluster, SCHEDULER)) {
            proxy.intercept(call -> {
                if (call.path().startsWith("/apis/resource.k8s.io/")) {
                    call.fail(404);
                } else {
                    call.pass();
                }
            });
            cluster.stop(SCHEDULER);
            cluster.start(SCHEDULER);
            workloads.submit(
                    "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}",
                    """
                    {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s}, spec: {driver: gpu.example.com,
                      allNodes: true, pool: {name: p, generation: 1, resourceSliceCount: 1}, devices: [{name: card}]}}""",
                    """
                    {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: one},
                      spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}""",
                    vcjob("j", 1).withPodSpec("{'resourceClaims': [{'name': 'gpu', 'resourceClaimName': 'one'}]}"));
            workloads.awaitMessage("j", "the cluster does not serve resource.k8s.io/v1");
            workloads.awaitReason("j", "Unsupported");

            proxy.stopIntercepting();
            workloads.awaitBound("j", 1);
        }
    }
}
