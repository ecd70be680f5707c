package io.merapi.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.scheduler.config.SchedulerConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Snapshots and simulations of clusters that serve other versions of the DRA API, or none. */
class DraApiVersionsTest {
    private static final String JOB = CliRun.job("j", 1, "", "")
            .replace(
                    "restartPolicy: Never,",
                    "restartPolicy: Never, resourceClaims: [{name: gpu, resourceClaimName: gpu}],");

    private static String header(String fields) {
        return "{apiVersion: cli.merapi.io/v1, kind: Snapshot, takenAt: '2026-01-01T00:00:00Z', schedulerNames: [volcano], schedulerConf: %s, %s}\n"
                .formatted(Json.text(SchedulerConfig.BUILT_IN), fields);
    }

    private static String simulateJob(String cluster) {
        CliRun run = CliRun.simulate(cluster + CliRun.node("a", 1) + JOB);
        assertThat(run.code()).as(run.err()).isZero();
        return run.out();
    }

    @Test
    void aSnapshotRemembersThatTheApiIsNotServed() {
        ClusterSnapshot snapshot = SnapshotFormat.readHeader(ManifestReader.read("test", header("draApiServed: false"))
                        .getFirst())
                .orElseThrow();
        String saved = SnapshotFormat.toObjects(snapshot).getFirst() + "\n";

        assertThat(simulateJob("---\n" + saved)).contains("does not serve resource.k8s.io/v1");
        assertThat(simulateJob("---\n" + header(""))).contains("ResourceClaim gpu does not exist");
    }

    @ParameterizedTest
    @ValueSource(strings = {"v1alpha3", "v1beta2", "v1"})
    void aTaintRuleOfAnyVersionKeepsAJobWaiting(String version) {
        String devices = """
                ---
                {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
                ---
                {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s}, spec: {driver: gpu.example.com,
                  allNodes: true, pool: {name: p, generation: 1, resourceSliceCount: 1}, devices: [{name: card}]}}
                ---
                {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: gpu},
                  spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
                ---
                {apiVersion: resource.k8s.io/%s, kind: DeviceTaintRule, metadata: {name: repair},
                  spec: {deviceSelector: {device: card}, taint: {key: broken, effect: NoSchedule}}}
                """.formatted(version);

        assertThat(simulateJob(devices)).contains("broken:NoSchedule of DeviceTaintRule repair");
    }
}
