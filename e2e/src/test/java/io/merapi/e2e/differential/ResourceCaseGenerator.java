package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;

/**
 * Generates cases for resource fit. Each node's allocatable is within two units of what is requested, so that an error
 * in any sum changes the result.
 */
final class ResourceCaseGenerator {
    private enum ResourceUnit {
        CPU("cpu", 250, "m"),
        MEMORY("memory", 512, "Mi"),
        STORAGE("ephemeral-storage", 1, "G"),
        WIDGETS("example.test/widget", 1, "");

        private final String key;
        private final int unit;
        private final String suffix;

        ResourceUnit(String key, int unit, String suffix) {
            this.key = key;
            this.unit = unit;
            this.suffix = suffix;
        }

        String of(int units) {
            return "{%s: '%d%s'}".formatted(key, Math.max(0, units) * unit, suffix);
        }
    }

    private final CaseBuilder builder;
    private final SeededRandom random;

    ResourceCaseGenerator(CaseBuilder builder) {
        this.builder = builder;
        this.random = builder.random();
    }

    Runnable resources() {
        ResourceUnit resource = random.pick(List.of(
                ResourceUnit.CPU,
                ResourceUnit.CPU,
                ResourceUnit.MEMORY,
                ResourceUnit.MEMORY,
                ResourceUnit.STORAGE,
                ResourceUnit.WIDGETS));
        int asked = addRequests(builder.pod(), resource);
        for (ObjectNode node : builder.nodes()) {
            int used = 0;
            if (random.chance(50)) {
                ObjectNode boundPod = builder.addBoundPod(node);
                used = addRequests(boundPod, resource);
                builder.maybeEndOrTerminate(boundPod);
                if (random.chance(10)) {
                    builder.merge(node, "status: {allocatable: {pods: 1}}");
                }
            }
            setAllocatable(node, resource, asked + used + random.pickInt(-2, -1, -1, -1, 0, 0));
        }
        return () -> {
            builder.spec().remove(List.of("initContainers", "resources", "runtimeClassName"));
            builder.spec().get("containers").forEach(container -> ((ObjectNode) container).remove("resources"));
        };
    }

    /**
     * Adds random requests, and returns their expected total in units. The total only sizes the nodes; no assertion
     * depends on it.
     */
    private int addRequests(ObjectNode pod, ResourceUnit resource) {
        int running = random.between(1, 3);
        CaseBuilder.mainContainer(pod).remove("resources");
        builder.merge(CaseBuilder.mainContainer(pod), resourcesYaml(resource, running));
        if (random.chance(30)) {
            builder.merge(
                    pod, "spec: {containers: [{name: second, image: none, %s}]}".formatted(resourcesYaml(resource, 1)));
            running++;
        }
        int sidecars = 0;
        int peak = 0;
        for (int left = random.pickInt(0, 1, 2, 3); left > 0; left--) {
            boolean sidecar = random.chance(45);
            int units = sidecar ? random.between(1, 2) : random.between(2, 6);
            builder.merge(
                    pod,
                    "spec: {initContainers: [{name: init%d, image: none, %s %s}]}"
                            .formatted(left, sidecar ? "restartPolicy: Always," : "", resourcesYaml(resource, units)));
            peak = Math.max(peak, sidecars + units);
            sidecars += sidecar ? units : 0;
        }
        int total = Math.max(peak, running + sidecars);
        if (resource == ResourceUnit.CPU || resource == ResourceUnit.MEMORY) {
            if (random.chance(35)) {
                total += random.between(0, 3);
                builder.merge(pod, "spec: {resources: {requests: %s}}".formatted(resource.of(total)));
            }
            if (random.chance(35)) {
                String runtime = builder.uniqueName("runtime");
                builder.add(
                        "node.k8s.io/v1",
                        "RuntimeClass",
                        runtime,
                        "handler: none, overhead: {podFixed: %s}".formatted(resource.of(1)));
                builder.merge(pod, "spec: {runtimeClassName: %s}".formatted(runtime));
                total++;
            }
        }
        return total;
    }

    /** Sets only a limit for some resources, which the API server then copies to the request. */
    private String resourcesYaml(ResourceUnit resource, int units) {
        String field = resource == ResourceUnit.WIDGETS || resource == ResourceUnit.STORAGE ? "limits" : "requests";
        return "resources: {%s: %s}".formatted(field, resource.of(units));
    }

    /**
     * Adds bound pods that are in the middle of an in-place resize. In the variant they have no status, so their spec
     * counts.
     */
    Runnable resize() {
        ResourceUnit resource = random.chance(50) ? ResourceUnit.CPU : ResourceUnit.MEMORY;
        int asked = random.between(1, 3);
        builder.merge(CaseBuilder.mainContainer(builder.pod()), resourcesYaml(resource, asked));
        var boundPods = new ArrayList<ObjectNode>();
        for (ObjectNode node : builder.nodes()) {
            ObjectNode boundPod = builder.addBoundPod(node);
            boundPods.add(boundPod);
            boolean shrinking = random.chance(75);
            int before = shrinking ? 4 : 2;
            int wanted = shrinking ? 2 : 4;
            boolean sidecar = random.chance(25);
            if (sidecar) {
                builder.merge(boundPod, "spec: {initContainers: [{name: side, image: none, restartPolicy: Always}]}");
            }
            builder.merge(
                    sidecar ? boundPod.withObject("/spec/initContainers/0") : CaseBuilder.mainContainer(boundPod),
                    resourcesYaml(resource, wanted));
            String pending = shrinking ? "" : random.pick("", "Deferred", "Infeasible", "Infeasible");
            builder.merge(boundPod, """
                status: {phase: Running, conditions: [{status: 'True', %s}],
                         %s: [{name: %s, image: none, state: {running: {}}, allocatedResources: %s, %s}]}
                """.formatted(
                    pending.isEmpty() ? "type: PodResizeInProgress" : "type: PodResizePending, reason: " + pending,
                    sidecar ? "initContainerStatuses" : "containerStatuses",
                    sidecar ? "side" : "main",
                    resource.of(pending.isEmpty() && random.chance(60) ? wanted : before),
                    resourcesYaml(resource, before)));
            setAllocatable(node, resource, asked + random.pickInt(2, 3, 3, 4));
        }
        return () -> boundPods.forEach(boundPod -> boundPod.remove("status"));
    }

    private void setAllocatable(ObjectNode node, ResourceUnit resource, int units) {
        builder.merge(node, "status: {allocatable: %s}".formatted(resource.of(units)));
    }
}
