package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Generates cases for Dynamic Resource Allocation, with one driver. Its CEL selectors never fail, because
 * kube-scheduler reports no feasible nodes after an error.
 */
final class DeviceCaseGenerator {
    static final String API = "resource.k8s.io/v1";
    static final String DRIVER = "$.dra.test";
    static final String ATTRIBUTES = "device.attributes['" + DRIVER + "']";

    private final CaseBuilder builder;
    private final SeededRandom random;

    DeviceCaseGenerator(CaseBuilder builder) {
        this.builder = builder;
        this.random = builder.random();
    }

    Runnable claims() {
        var classSelectors = new ArrayList<>(List.of(cel("device.driver == '" + DRIVER + "'")));
        if (random.chance(20)) {
            classSelectors.add(selector());
        }
        builder.add(API, "DeviceClass", "$", "spec: {selectors: %s}".formatted(classSelectors));
        for (ObjectNode node : builder.nodes()) {
            addPool(CaseBuilder.nameOf(node), "nodeName: " + CaseBuilder.nameOf(node), random.between(1, 4));
        }
        if (random.chance(20)) {
            addPool("$-fabric", "nodeSelector: " + inZone(), random.between(1, 2));
        }
        for (int left = random.pickInt(1, 1, 1, 2); left > 0; left--) {
            String name = builder.uniqueName("devices");
            String source = "resourceClaimName";
            if (random.chance(8)) {
                // A claim that is already allocated and shared, so the pod must go where its device is reachable.
                addAllocatedClaim(builder, name, "pool: $-elsewhere, device: d0", "nodeSelector: " + inZone());
            } else if (random.chance(25)) {
                source = "resourceClaimTemplateName";
                builder.addNamespaced(
                        API,
                        "ResourceClaimTemplate",
                        name,
                        "spec: {metadata: {labels: {case: $}}, spec: %s}".formatted(claimSpec()));
            } else {
                builder.addNamespaced(API, "ResourceClaim", name, "spec: " + claimSpec());
            }
            builder.merge(builder.spec(), "resourceClaims: [{name: claim%d, %s: %s}]".formatted(left, source, name));
        }
        return () -> builder.spec().remove("resourceClaims");
    }

    private String inZone() {
        return "{nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}"
                .formatted(CaseBuilder.ZONE, builder.randomDomain());
    }

    private void addPool(String name, String nodeSelection, int size) {
        List<String> devices = IntStream.range(0, size).mapToObj(this::device).toList();
        List<List<String>> slices = size > 1 && random.chance(25)
                ? List.of(devices.subList(0, 1), devices.subList(1, size))
                : List.of(devices);
        slices.forEach(slice -> addSlice(name, nodeSelection, 2, slices.size(), slice));
        if (random.chance(10)) {
            addSlice(name, nodeSelection, 1, 1, List.of(device(8), device(9)));
        }
        if (random.chance(30)) {
            addAllocatedClaim(
                    builder,
                    builder.uniqueName("held"),
                    "pool: " + name + ", device: d" + random.between(0, size - 1),
                    "");
        }
    }

    private void addSlice(String pool, String nodeSelection, int generation, int slices, List<String> devices) {
        builder.add(API, "ResourceSlice", builder.uniqueName("slice"), """
            spec: {driver: %s, %s, pool: {name: %s, generation: %d, resourceSliceCount: %d}, devices: %s}
            """.formatted(
                        DRIVER, nodeSelection, pool, generation, slices, devices));
    }

    private String device(int index) {
        return """
            {name: d%d, capacity: {memory: {value: %s}},
             attributes: {model: {string: %s}, cores: {int: %d}, %s/firmware: {version: %s}, %s %s}}
            """.formatted(
                        index,
                        random.pick("8Gi", "16G", "16384Mi", "40Gi"),
                        random.pick("a100", "a100", "h100"),
                        random.pickInt(8, 16, 32),
                        DRIVER,
                        random.pick("1.9.0", "1.10.0-rc.1", "1.10.0", "2.0.0"),
                        random.textOrEmpty(90, "numa: {int: " + random.between(0, 1) + "},"),
                        random.textOrEmpty(80, "shared: {bool: " + random.chance(70) + "}"));
    }

    /**
     * Adds an allocated claim. It is reserved for a consumer that is not a pod, so that no controller deallocates it.
     */
    static void addAllocatedClaim(CaseBuilder builder, String claim, String result, String nodeSelection) {
        builder.addNamespaced(API, "ResourceClaim", claim, """
            spec: {devices: {requests: [{name: r0, exactly: {deviceClassName: $}}]}},
            status: {allocation: {devices: {results: [{request: r0, driver: %s, %s}]}, %s},
                     reservedFor: [{apiGroup: example.test, resource: holders, name: holder, uid: holder}]}
            """.formatted(DRIVER, result, nodeSelection));
    }

    private String claimSpec() {
        int count = random.pickInt(1, 1, 2);
        List<String> requests = IntStream.range(0, count)
                .mapToObj(index -> random.chance(70)
                        ? "{name: r%d, exactly: {%s}}".formatted(index, request())
                        : "{name: r%d, firstAvailable: [{name: best, %s}, {name: next, %s}]}"
                                .formatted(index, request(), request()))
                .toList();
        String constraint = "constraints: [{matchAttribute: %s/%s, %s}]"
                .formatted(
                        DRIVER,
                        random.pick("numa", "numa", "model", "firmware"),
                        random.textOrEmpty(25, "requests: [r0]"));
        // If a request for all devices breaks a constraint on one node, kube-scheduler ends with an error.
        boolean all = requests.stream().anyMatch(request -> request.contains("allocationMode: All"));
        return "{devices: {requests: %s, %s}}".formatted(requests, random.textOrEmpty(all ? 0 : 55, constraint));
    }

    private String request() {
        return "deviceClassName: $, selectors: %s, %s"
                .formatted(
                        random.repeat(random.pickInt(0, 1, 1), this::selector),
                        random.chance(20) ? "allocationMode: All" : "count: " + random.pickInt(1, 1, 2));
    }

    private String selector() {
        return cel(random.chance(75) ? celCondition() : celCondition() + random.pick(" && ", " || ") + celCondition());
    }

    private String celCondition() {
        String memory = "device.capacity['" + DRIVER + "'].memory";
        return random.pick(
                ATTRIBUTES + ".model == 'a100'",
                ATTRIBUTES + ".model.startsWith('h')",
                ATTRIBUTES + ".cores >= 16",
                ATTRIBUTES + ".cores in [8, 32]",
                "(has(%s.shared) && %s.shared)".formatted(ATTRIBUTES, ATTRIBUTES),
                "cel.bind(a, %s, 'numa' in a && a.numa == 0)".formatted(ATTRIBUTES),
                memory + ".compareTo(quantity('16Gi')) >= 0",
                memory + ".isGreaterThan(quantity('16G'))",
                memory + ".isLessThan(quantity('40Gi'))",
                ATTRIBUTES + ".firmware.isGreaterThan(semver('1.9.0'))",
                ATTRIBUTES + ".firmware.compareTo(semver('1.10.0')) < 0",
                ATTRIBUTES + ".firmware.major() == 1");
    }

    static String cel(String expression) {
        return "{cel: {expression: \"" + expression + "\"}}";
    }
}
