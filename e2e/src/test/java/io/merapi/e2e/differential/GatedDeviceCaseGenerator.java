package io.merapi.e2e.differential;

import static io.merapi.e2e.differential.DeviceCaseGenerator.API;
import static io.merapi.e2e.differential.DeviceCaseGenerator.ATTRIBUTES;
import static io.merapi.e2e.differential.DeviceCaseGenerator.DRIVER;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Generates cases for consumable capacity, partitionable devices and device taints.
 *
 * <p>The cases stay clear of the bugs of kube-scheduler 1.34.3, which Merapi's own tests cover:
 *
 * <ul>
 *   <li>It checks the capacity of the wrong device of a slice (https://github.com/kubernetes/kubernetes/issues/133705),
 *       and crashes if a request's count exceeds the slice's size. So a shared device is alone in its slice, and is asked
 *       for one at a time.
 *   <li>It gets the counters of shared devices wrong (https://github.com/kubernetes/kubernetes/issues/134100), and keeps
 *       those of a device that a taint or a constraint rejects. So the three features are not combined.
 *   <li>Its distinctAttribute compares pointers, so the attribute here is unique to each device.
 * </ul>
 */
final class GatedDeviceCaseGenerator {
    private final CaseBuilder builder;
    private final SeededRandom random;

    GatedDeviceCaseGenerator(CaseBuilder builder) {
        this.builder = builder;
        this.random = builder.random();
        builder.add(API, "DeviceClass", "$", "spec: {%s}".formatted(selector("device.driver == '" + DRIVER + "'")));
    }

    Runnable shares() {
        for (ObjectNode node : builder.nodes()) {
            String pool = CaseBuilder.nameOf(node);
            int size = random.pickInt(1, 1, 2);
            for (int index = 0; index < size; index++) {
                boolean shared = random.chance(85);
                addSlice(pool, size, "nodeName: " + pool, List.of(shareableDevice(index, shared)));
                for (int held = shared ? random.pickInt(0, 0, 1, 2) : 0; held > 0; held--) {
                    addAllocatedClaim(
                            pool,
                            "d" + index,
                            "shareID: 00000000-0000-4000-8000-%012d, consumedCapacity: {memory: %dGi, cores: %d}"
                                    .formatted(held, random.pickInt(2, 4, 6), random.pickInt(0, 10)));
                }
            }
        }
        Supplier<String> request = () -> "capacity: {requests: {%s %s}}, %s"
                .formatted(
                        random.textOrEmpty(
                                90, "memory: " + random.pick("1Gi", "3Gi", "4Gi", "5G", "6145Mi", "8Gi", "13Gi") + ","),
                        random.textOrEmpty(40, "cores: " + random.pickInt(5, 25, 45, 70)),
                        random.textOrEmpty(15, selector(random.pick("", "!") + "device.allowMultipleAllocations")));
        return addClaims(request, random.textOrEmpty(30, "constraints: [{distinctAttribute: " + DRIVER + "/index}]"));
    }

    private String shareableDevice(int index, boolean shared) {
        String memoryPolicy = random.pick(
                "",
                "requestPolicy: {default: 4Gi, validValues: [2Gi, 4Gi, 8Gi]}",
                "requestPolicy: {default: 3Gi, validRange: {min: 3Gi}}",
                "requestPolicy: {default: 2Gi, validRange: {min: 2Gi, max: 11Gi, step: 3Gi}}",
                "requestPolicy: {default: 4Gi, validRange: {min: 0, step: 4Gi}}");
        String coresPolicy = random.textOrEmpty(85, "requestPolicy: {default: 10, validRange: {min: 10, step: 10}}");
        return """
                {name: d%d, allowMultipleAllocations: %s, attributes: {index: {int: %d}},
                  capacity: {memory: {value: %dGi, %s}, cores: {value: 100, %s}}}
                """.formatted(
                index, shared, index, random.pickInt(12, 16), shared ? memoryPolicy : "", shared ? coresPolicy : "");
    }

    /** Either each node has a pool, or one pool's devices name their own nodes and share its counters. */
    Runnable partitions() {
        if (random.chance(30)) {
            addPartitions(
                    "$-fabric",
                    "perDeviceNodeSelection: true",
                    () -> random.pick(
                            "allNodes: true",
                            "nodeName: " + CaseBuilder.nameOf(random.pick(builder.nodes())),
                            "nodeName: " + CaseBuilder.nameOf(random.pick(builder.nodes())),
                            "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}"
                                    .formatted(CaseBuilder.ZONE, builder.randomDomain())));
        } else {
            builder.nodes().stream()
                    .map(CaseBuilder::nameOf)
                    .forEach(node -> addPartitions(node, "nodeName: " + node, () -> ""));
        }
        return addClaims(
                () -> "%s, %s"
                        .formatted(
                                random.chance(8) ? "allocationMode: All" : "count: " + random.pickInt(1, 1, 1, 2),
                                random.textOrEmpty(
                                        50, selector(ATTRIBUTES + ".size " + random.pick(">= 2", "<= 2", "== 1")))),
                "");
    }

    private void addPartitions(String pool, String nodeSelection, Supplier<String> deviceNodes) {
        List<String> sets = List.of("a", "b").subList(0, random.pickInt(1, 1, 2));
        List<String> devices = IntStream.range(0, random.between(4, 6))
                .mapToObj(index -> {
                    int size = random.pickInt(1, 1, 2, 2, 4);
                    List<String> consumed = random.sample(random.pickInt(1, 1, 1, 2), sets).stream()
                            .map(set -> "{counterSet: %s, counters: {memory: {value: %dGi}, %s}}"
                                    .formatted(set, 10 * size, random.textOrEmpty(40, "decoders: {value: 500m}")))
                            .toList();
                    return "{name: d%d, attributes: {size: {int: %d}}, consumesCounters: %s, %s}"
                            .formatted(index, size, consumed, deviceNodes.get());
                })
                .toList();
        List<String> counters = sets.stream()
                .map("{name: %s, counters: {memory: {value: 40Gi}, decoders: {value: 1}}}"::formatted)
                .toList();
        addSlice(pool, 1, nodeSelection + ", sharedCounters: " + counters, devices);
        if (random.chance(50)) {
            addAllocatedClaim(pool, "d0", "");
        }
    }

    Runnable taints() {
        for (ObjectNode node : builder.nodes()) {
            String pool = CaseBuilder.nameOf(node);
            List<String> devices = IntStream.range(0, 3)
                    .mapToObj(index -> "{name: d%d, attributes: {index: {int: %d}}, taints: %s}"
                            .formatted(index, index, random.repeat(random.pickInt(0, 0, 1, 1, 2), this::taint)))
                    .toList();
            addSlice(pool, 1, "nodeName: " + pool, devices);
        }
        // Each rule names the driver, or kube-scheduler would run it on the devices of all cases, which takes minutes.
        for (int rules = random.pickInt(0, 0, 1, 1, 2); rules > 0; rules--) {
            builder.add(
                    "resource.k8s.io/v1alpha3",
                    "DeviceTaintRule",
                    builder.uniqueName("rule"),
                    "spec: {taint: %s, deviceSelector: {driver: %s, %s %s %s %s}}"
                            .formatted(
                                    taint(),
                                    DRIVER,
                                    random.textOrEmpty(30, "deviceClassName: $,"),
                                    random.textOrEmpty(
                                            75, "pool: " + CaseBuilder.nameOf(random.pick(builder.nodes())) + ","),
                                    random.textOrEmpty(40, "device: d" + random.between(0, 2) + ","),
                                    random.textOrEmpty(25, selector(ATTRIBUTES + ".index > 0"))));
        }
        return addClaims(
                () -> "%s, tolerations: %s"
                        .formatted(
                                random.chance(10) ? "allocationMode: All" : "count: 1",
                                random.repeat(random.pickInt(0, 1, 1, 2), this::toleration)),
                "");
    }

    private String taint() {
        return "{key: %s, effect: %s, %s}"
                .formatted(
                        random.pick("ecc", "hot"),
                        random.pick("NoSchedule", "NoExecute"),
                        random.textOrEmpty(60, "value: " + random.pick("low", "high")));
    }

    private String toleration() {
        String key = "key: " + random.pick("ecc", "hot");
        return "{%s, %s}"
                .formatted(
                        random.pick(
                                "operator: Exists",
                                key + ", operator: Exists",
                                key,
                                key + ", value: " + random.pick("low", "high")),
                        random.pick(
                                "",
                                "",
                                "effect: NoSchedule",
                                "effect: NoExecute",
                                "effect: NoExecute, tolerationSeconds: 3600"));
    }

    private void addSlice(String pool, int slices, String fields, List<String> devices) {
        builder.add(
                API,
                "ResourceSlice",
                builder.uniqueName("slice"),
                "spec: {driver: %s, %s, pool: {name: %s, generation: 1, resourceSliceCount: %d}, devices: %s}"
                        .formatted(DRIVER, fields, pool, slices, devices));
    }

    private void addAllocatedClaim(String pool, String device, String resultFields) {
        DeviceCaseGenerator.addAllocatedClaim(
                builder,
                builder.uniqueName("held"),
                "pool: %s, device: %s, %s".formatted(pool, device, resultFields),
                "");
    }

    /** Gives the pod one to three requests, in one or two claims. */
    private Runnable addClaims(Supplier<String> request, String constraints) {
        int claims = random.pickInt(1, 1, 1, 2);
        for (int claim = 0; claim < claims; claim++) {
            List<String> requests = IntStream.range(0, claim == 0 ? random.pickInt(1, 2, 2) : 1)
                    .mapToObj(index -> (random.chance(80)
                            ? "{name: r%d, exactly: {deviceClassName: $, %s}}".formatted(index, request.get())
                            : "{name: r%d, firstAvailable: [{name: best, deviceClassName: $, %s}, {name: next, deviceClassName: $, %s}]}"
                                    .formatted(index, request.get(), request.get())))
                    .toList();
            String name = builder.uniqueName("devices");
            builder.addNamespaced(
                    API, "ResourceClaim", name, "spec: {devices: {requests: %s, %s}}".formatted(requests, constraints));
            builder.merge(
                    builder.spec(), "resourceClaims: [{name: claim%d, resourceClaimName: %s}]".formatted(claim, name));
        }
        return () -> builder.spec().remove("resourceClaims");
    }

    private static String selector(String expression) {
        return "selectors: [" + DeviceCaseGenerator.cel(expression) + "]";
    }
}
