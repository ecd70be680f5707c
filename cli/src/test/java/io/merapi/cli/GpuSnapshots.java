package io.merapi.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.merapi.cli.manifests.ManifestReader;
import io.merapi.cli.manifests.SnapshotFormat;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.cli.simulate.SimulationInput;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;

/** Manifests of GPU nodes and workloads, and the redacted snapshot of a cluster in which they have been submitted. */
final class GpuSnapshots {
    /** One card of 64Gi that 8 pods may share. */
    static final String SHARED_CARD = node("big", "amd.com/gpu.vram: 64G", "amd.com/gpu: 8") + """
            ---
            {apiVersion: merapi.io/v1alpha1, kind: GpuKind, metadata: {name: halo},
              spec: {resourceName: amd.com/gpu, sharedBy: 8, unifiedMemory: true}}
            """;

    static final String NVIDIA_CARD = node("small", "nvidia.com/gpu.memory: '8192'", "nvidia.com/gpu: 1");

    private GpuSnapshots() {}

    static String node(String name, String labels, String gpus) {
        return "---\n{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}, status: {allocatable: {cpu: 32, memory: 128Gi, %s}}}\n"
                .formatted(name, labels, gpus);
    }

    static String template(String limits) {
        return "{spec: {schedulerName: volcano, containers: [{name: main, image: c, resources: {limits: {%s}}}]}}"
                .formatted(limits);
    }

    static String anyGpu(String memory) {
        return template("merapi.io/gpu: 1, merapi.io/gpu-memory: " + memory);
    }

    static String deployment(String name, String template) {
        return "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s}, spec: {template: %s}}\n"
                .formatted(name, template);
    }

    /** A PyTorch job of a master and a worker. */
    static String ddp(String template) {
        return """
                ---
                {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: ddp}, spec: {plugins: {pytorch: []}, tasks: [
                  {name: master, replicas: 1, template: %s}, {name: worker, replicas: 1, template: %s}]}}
                """.formatted(template, template);
    }

    static ClusterSnapshot after(String manifests) {
        var empty = new ClusterSnapshot(
                Instant.parse("2026-01-01T00:00:00Z"), ClusterSnapshot.SchedulerSettings.BUILT_IN, List.of());
        ClusterSnapshot end = new SimulationInput(ManifestReader.read("test", manifests), "default")
                .run(empty, _ -> List.of(), null, Duration.ofSeconds(30))
                .snapshot();
        List<StoredObject> redacted = end.all().stream()
                .map(object ->
                        ObjectRedactor.redact(object.kind(), object.json().deepCopy()))
                .toList();
        return new ClusterSnapshot(end.time(), end.schedulerSettings(), redacted);
    }

    /** Runs kubectl merapi with that snapshot on the standard input. */
    static CliRun run(String manifests, String... arguments) {
        String file = SnapshotFormat.toObjects(after(manifests)).stream()
                .map(String::valueOf)
                .collect(Collectors.joining("\n"));
        return CliRun.of("kubectl-merapi", file.getBytes(UTF_8), arguments);
    }
}
