package io.merapi.cli;

import static io.merapi.cli.CliRun.simulate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** simulate and why for pods that have ResourceClaims. */
class SimulateDevicesTest {
    private static final String THREE_DEVICES = """
            ---
            {apiVersion: v1, kind: Node, metadata: {name: storm, uid: storm}, status: {allocatable: {pods: '110', cpu: '16'}}}
            ---
            {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.example.com, uid: class}, spec: {}}
            ---
            {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: storm, uid: slice},
             spec: {driver: gpu.example.com, nodeName: storm, pool: {name: storm, generation: 1, resourceSliceCount: 1},
               devices: [{name: gpu-0}, {name: gpu-1}, {name: gpu-2}]}}
            ---
            {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one, namespace: default, uid: template},
             spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com}}]}}}}
            """;

    private static String queue(int devices) {
        return """
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: vision, uid: vision},
                 spec: {capability: {deviceclass/gpu.example.com: %d}}, status: {state: Open}}
                """.formatted(devices);
    }

    private static String job(String name) {
        return """
                ---
                apiVersion: batch.volcano.sh/v1alpha1
                kind: Job
                metadata: {name: %s}
                spec: {queue: vision, runningEstimate: 1h, tasks: [{name: w, replicas: 1, template: {spec: {restartPolicy: Never,
                  resourceClaims: [{name: gpu, resourceClaimTemplateName: one}], containers: [{name: c, image: c}]}}}]}
                """.formatted(name);
    }

    @Test
    void jobsTakeTurnsWithinTheCapabilityOfDevices() throws IOException {
        String cluster = THREE_DEVICES + queue(2) + job("a") + job("b") + job("c") + job("d") + job("e");

        assertThat(simulate(cluster, "-o=json").json().get("jobs"))
                .extracting(job -> job.path("start").asLong() / 3_600)
                .containsExactly(0L, 0L, 1L, 1L, 2L);
    }

    /** A pod with its PodGroup and its claim, which has that device unless the name is empty. */
    private static String pod(String name, String device) {
        String allocated = """
                allocation: {devices: {results: [{request: gpu, driver: gpu.example.com, pool: storm, device: %s}]}},
                 reservedFor: [{resource: pods, name: %2$s, uid: %2$s}]""".formatted(device, name);
        boolean runs = !device.isEmpty();
        return """
                ---
                {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: %1$s, namespace: default, uid: g-%1$s},
                 spec: {minMember: 1, queue: vision}, status: {phase: Inqueue}}
                ---
                {apiVersion: v1, kind: Pod,
                 metadata: {name: %1$s, namespace: default, uid: %1$s, annotations: {scheduling.k8s.io/group-name: %1$s}},
                 spec: {schedulerName: volcano, nodeName: '%2$s', containers: [{name: c, resources: {requests: {cpu: '1'}}}],
                   resourceClaims: [{name: gpu, resourceClaimTemplateName: one}]},
                 status: {phase: %3$s, resourceClaimStatuses: [{name: gpu, resourceClaimName: %1$s}]}}
                ---
                {apiVersion: resource.k8s.io/v1, kind: ResourceClaim,
                 metadata: {name: %1$s, namespace: default, uid: c-%1$s, finalizers: [resource.kubernetes.io/delete-protection],
                   ownerReferences: [{apiVersion: v1, kind: Pod, name: %1$s, uid: %1$s, controller: true}]},
                 spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.example.com}}]}}, status: {%4$s}}
                """.formatted(name, runs ? "storm" : "", runs ? "Running" : "Pending", runs ? allocated : "");
    }

    private static String why(String objects) {
        String snapshot = """
                {apiVersion: cli.merapi.io/v1, kind: Snapshot, takenAt: '2026-01-01T00:00:00Z', schedulerNames: [volcano],
                 schedulerConf: '{actions: "enqueue, allocate", tiers: [{plugins: [{name: gang}, {name: predicates}]}]}'}
                """ + THREE_DEVICES + objects + pod("late", "");
        return CliRun.of("kubectl-merapi", snapshot.getBytes(UTF_8), "why", "pod/late", "--snapshot=-")
                .out();
    }

    @Test
    void whyNamesTheClassThatTheQueueHasUsedUp() {
        String out = why(queue(2) + pod("a", "gpu-0") + pod("b", "gpu-1"));
        assertThat(out).contains("QueueAtCapability", "2 deviceclass/gpu.example.com");
    }

    @Test
    void whyNamesTheClassThatTheNodesLack() {
        String out = why(queue(9) + pod("a", "gpu-0") + pod("b", "gpu-1") + pod("c", "gpu-2"));
        assertThat(out).contains("NotEnoughResources", "deviceclass/gpu.example.com");
    }
}
