package io.merapi.e2e.differential;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Dynamic Resource Allocation, with one driver. Its selectors never fail: kube-scheduler gives no verdict on an error. */
final class DeviceRules {
    private static final String API = "resource.k8s.io/v1";
    private static final String DRIVER = "$.dra.test";
    private static final String ATTRIBUTES = "device.attributes['" + DRIVER + "']";

    private final Draft draft;
    private final Dice dice;

    DeviceRules(Draft draft) {
        this.draft = draft;
        this.dice = draft.dice();
    }

    Runnable claims() {
        var classSelectors = new ArrayList<>(List.of(cel("device.driver == '" + DRIVER + "'")));
        if (dice.chance(20)) {
            classSelectors.add(selector());
        }
        draft.add(API, "DeviceClass", "$", "spec: {selectors: %s}".formatted(classSelectors));
        for (ObjectNode node : draft.nodes()) {
            pool(Draft.nameOf(node), "nodeName: " + Draft.nameOf(node), dice.between(1, 4));
        }
        if (dice.chance(20)) {
            pool("$-fabric", "nodeSelector: " + inZone(), dice.between(1, 2));
        }
        for (int left = dice.number(1, 1, 1, 2); left > 0; left--) {
            String name = draft.fresh("devices");
            String source = "resourceClaimName";
            if (dice.chance(8)) {
                // One that the pod shares with others, and must follow.
                allocate(name, "$-elsewhere", "d0", "nodeSelector: " + inZone());
            } else if (dice.chance(25)) {
                source = "resourceClaimTemplateName";
                draft.addNamespaced(
                        API,
                        "ResourceClaimTemplate",
                        name,
                        "spec: {metadata: {labels: {case: $}}, spec: %s}".formatted(claimSpec()));
            } else {
                draft.addNamespaced(API, "ResourceClaim", name, "spec: " + claimSpec());
            }
            draft.merge(draft.spec(), "resourceClaims: [{name: claim%d, %s: %s}]".formatted(left, source, name));
        }
        return () -> draft.spec().remove("resourceClaims");
    }

    private String inZone() {
        return "{nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}"
                .formatted(Draft.ZONE, draft.domain());
    }

    private void pool(String name, String reach, int size) {
        List<String> devices = IntStream.range(0, size).mapToObj(this::device).toList();
        List<List<String>> slices = size > 1 && dice.chance(25)
                ? List.of(devices.subList(0, 1), devices.subList(1, size))
                : List.of(devices);
        slices.forEach(slice -> slice(name, reach, 2, slices.size(), slice));
        if (dice.chance(10)) {
            slice(name, reach, 1, 1, List.of(device(8), device(9)));
        }
        if (dice.chance(30)) {
            allocate(draft.fresh("held"), name, "d" + dice.between(0, size - 1), "");
        }
    }

    private void slice(String pool, String reach, int generation, int slices, List<String> devices) {
        draft.add(API, "ResourceSlice", draft.fresh("slice"), """
            spec: {driver: %s, %s, pool: {name: %s, generation: %d, resourceSliceCount: %d}, devices: %s}
            """.formatted(
                        DRIVER, reach, pool, generation, slices, devices));
    }

    private String device(int index) {
        return """
            {name: d%d, capacity: {memory: {value: %s}},
             attributes: {model: {string: %s}, cores: {int: %d}, %s/firmware: {version: %s}, %s %s}}
            """.formatted(
                        index,
                        dice.pick("8Gi", "16G", "16384Mi", "40Gi"),
                        dice.pick("a100", "a100", "h100"),
                        dice.number(8, 16, 32),
                        DRIVER,
                        dice.pick("1.9.0", "1.10.0-rc.1", "1.10.0", "2.0.0"),
                        dice.maybe(90, "numa: {int: " + dice.between(0, 1) + "},"),
                        dice.maybe(80, "shared: {bool: " + dice.chance(70) + "}"));
    }

    /** Its consumer is not a pod, so no controller takes the allocation back. */
    private void allocate(String claim, String pool, String device, String reach) {
        draft.addNamespaced(API, "ResourceClaim", claim, """
            spec: {devices: {requests: [{name: r0, exactly: {deviceClassName: $}}]}},
            status: {allocation: {devices: {results: [{request: r0, driver: %s, pool: %s, device: %s}]}, %s},
                     reservedFor: [{apiGroup: example.test, resource: holders, name: holder, uid: holder}]}
            """.formatted(DRIVER, pool, device, reach));
    }

    private String claimSpec() {
        int count = dice.number(1, 1, 2);
        List<String> requests = IntStream.range(0, count)
                .mapToObj(index -> dice.chance(70)
                        ? "{name: r%d, exactly: {%s}}".formatted(index, request())
                        : "{name: r%d, firstAvailable: [{name: best, %s}, {name: next, %s}]}"
                                .formatted(index, request(), request()))
                .toList();
        String constraint = "constraints: [{matchAttribute: %s/%s, %s}]"
                .formatted(DRIVER, dice.pick("numa", "numa", "model", "firmware"), dice.maybe(25, "requests: [r0]"));
        // If a request for all devices breaks a constraint on one node, kube-scheduler ends with an error.
        boolean all = requests.stream().anyMatch(request -> request.contains("allocationMode: All"));
        return "{devices: {requests: %s, %s}}".formatted(requests, dice.maybe(all ? 0 : 55, constraint));
    }

    private String request() {
        return "deviceClassName: $, selectors: %s, %s"
                .formatted(
                        dice.times(dice.number(0, 1, 1), this::selector),
                        dice.chance(20) ? "allocationMode: All" : "count: " + dice.number(1, 1, 2));
    }

    private String selector() {
        return cel(dice.chance(75) ? test() : test() + dice.pick(" && ", " || ") + test());
    }

    private String test() {
        String memory = "device.capacity['" + DRIVER + "'].memory";
        return dice.pick(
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

    private static String cel(String expression) {
        return "{cel: {expression: \"" + expression + "\"}}";
    }
}
