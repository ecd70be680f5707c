package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.Rig.node;
import static io.merapi.scheduler.prebind.dra.Rig.pod;
import static io.merapi.scheduler.prebind.dra.Rig.request;
import static io.merapi.scheduler.prebind.dra.Rig.selectors;
import static io.merapi.scheduler.prebind.dra.Rig.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AllocationTest {
    private static final NodeFacts A = node("a");
    private static final NodeFacts B = node("b");
    private static final String BIG = selectors("has(device.attributes['gpu.example.com'].big)");
    private static final String ALL = "requests: [" + request("gpu", "allocationMode: All") + "]";

    private final Rig rig = new Rig();

    private static String[] plain(int count) {
        return IntStream.range(0, count).mapToObj(i -> "g" + i).toArray(String[]::new);
    }

    private static String onNuma(String name, int numa) {
        return name + ", attributes: {numa: {int: " + numa + "}}";
    }

    @Test
    void grantsSeeEachOtherAndLeaveNoTrace() {
        rig.gpus("a", plain(3));
        rig.claim("c", 2);
        rig.claim("d", 2);
        AssumedClaims first = rig.devices.assume(pod("p", "c"), A);
        assertThat(rig.refusal("d", A)).isEqualTo("have too few free devices for request gpu of ResourceClaim d");
        first.release();
        assertThat(rig.devices.cleanupWrites()).isEmpty();
        assertThat(rig.allocated("d", A)).containsExactly("gpu=g0", "gpu=g1");
        assertThat(rig.refusal("c", A)).startsWith("have too few free devices");
        rig.delete(ResourceClaim.class, "d");
        assertThat(rig.refusal("c", A)).isNull();
    }

    @Test
    void podsOfOneClaimShareOneAllocationWhileAnyHoldsIt() {
        rig.gpus("a", "g0");
        rig.gpus("b", "g0");
        rig.claim("c", 1);
        AssumedClaims first = rig.devices.assume(pod("p", "c", "c"), A);
        AssumedClaims second = rig.devices.assume(pod("q", "c"), A);
        first.release();
        assertThat(rig.refusal("c", B)).isEqualTo("cannot reach the devices of ResourceClaim c");
        second.release();
        assertThat(rig.refusal("c", B)).isNull();
    }

    @Test
    void anEarlierClaimMakesWayForALaterOne() {
        rig.gpus("a", "g0, attributes: {big: {bool: true}}", "g1");
        rig.claim("any", 1);
        rig.claim("big", "requests: [" + request("gpu", BIG) + "]");
        rig.prepare(pod("p", "any", "big"), A);
        assertThat(rig.results("any")).containsExactly("gpu=g1");
        assertThat(rig.results("big")).containsExactly("gpu=g0");
    }

    @Test
    void alternativesGoInOrderAndRankTheNodes() {
        rig.gpus("a", plain(2));
        rig.gpus("b", "g0", "g1, attributes: {big: {bool: true}}");
        rig.claim(
                "c",
                "requests: [{name: gpu, firstAvailable: [{name: one, deviceClassName: gpu, " + BIG
                        + "}, {name: two, deviceClassName: gpu, count: 2}]}]");
        assertThat(rig.devices.score(pod("p", "c"), B)).isEqualTo(1);
        assertThat(rig.devices.score(pod("p", "c"), A)).isEqualTo(0.5);
        assertThat(rig.allocated("c", A)).containsExactly("gpu/two=g0", "gpu/two=g1");
    }

    @Test
    void anAlternativeIsGivenUpForALaterRequest() {
        rig.gpus("a", plain(3));
        rig.claim(
                "c",
                "requests: [{name: x, firstAvailable: [{name: all, deviceClassName: gpu, allocationMode: All}, {name: one, deviceClassName: gpu}]}, "
                        + request("z", "count: 2") + "]");
        assertThat(rig.allocated("c", A)).containsExactly("x/one=g0", "z=g1", "z=g2");
    }

    @Test
    void aConstraintBindsTheRequestsThatItNames() {
        rig.gpus(
                "a",
                "g0",
                onNuma("g1", 0),
                onNuma("g2", 1),
                "g3, attributes: {numa: {string: '1'}}",
                "g4, attributes: {gpu.example.com/numa: {int: 1}}");
        String requests = "requests: [" + request("x", "count: 1") + ", " + request("z", "count: 2") + "]";
        rig.claim("every", requests + ", constraints: [{matchAttribute: gpu.example.com/numa}]");
        assertThat(rig.refusal("every", A))
                .isEqualTo("have too few free devices that agree in gpu.example.com/numa for ResourceClaim every");
        rig.claim("c", requests + ", constraints: [{requests: [z], matchAttribute: gpu.example.com/numa}]");
        assertThat(rig.allocated("c", A)).containsExactly("x=g0", "z=g2", "z=g4");
    }

    @Test
    void allMeansAtLeastOneAndEveryOneFree() {
        rig.claim("c", ALL);
        assertThat(rig.refusal("c", A)).startsWith("lack the devices");
        rig.gpus("a", plain(33));
        assertThat(rig.refusal("c", A)).endsWith("than a claim can hold");
        rig.gpus("a", plain(2));
        rig.claim("other", 1);
        AssumedClaims other = rig.devices.assume(pod("q", "other"), A);
        assertThat(rig.refusal("c", A)).startsWith("have too few free devices");
        other.release();
        assertThat(rig.allocated("c", A)).containsExactly("gpu=g0", "gpu=g1");
    }

    @Test
    void adminAccessNeitherNeedsNorTakesAFreeDevice() {
        rig.gpus("a", plain(2));
        rig.claim("first", 1);
        rig.claim("second", 1);
        rig.claim("admin", "requests: [" + request("gpu", "count: 2, adminAccess: true") + "]");
        assertThat(rig.allocated("first", A)).containsExactly("gpu=g0");
        assertThat(rig.allocated("admin", A)).containsExactly("gpu=g0", "gpu=g1");
        assertThat(rig.stored("admin").at("/status/allocation").findValuesAsText("adminAccess"))
                .containsExactly("true", "true");
        assertThat(rig.allocated("second", A)).containsExactly("gpu=g1");
    }

    @Test
    void onlyThePoolsNewestGenerationCountsAndAllAwaitsTheWholeOfIt() {
        rig.slice("old", "nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}", "stale");
        rig.slice("s1", "nodeName: a, pool: {name: a, generation: 2, resourceSliceCount: 2}", "g0");
        rig.claim("one", 1);
        rig.claim("two", 2);
        rig.claim("all", ALL);
        assertThat(rig.refusal("one", A)).isNull();
        assertThat(rig.refusal("two", A)).startsWith("lack the devices");
        assertThat(rig.refusal("all", A)).startsWith("have an incomplete or invalid pool");
        rig.slice("s2", "nodeName: a, pool: {name: a, generation: 2, resourceSliceCount: 2}", "g1");
        assertThat(rig.allocated("all", A)).containsExactly("gpu=g0", "gpu=g1");
    }

    @Test
    void aPoolThatNamesADeviceTwiceIsNotUsed() {
        rig.slice("s1", "nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 2}", "g0");
        rig.slice("s2", "nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 2}", "g0");
        rig.claim("c", 1);
        assertThat(rig.refusal("c", A)).startsWith("lack the devices");
    }

    @Test
    void sharedSlicesServeTheNodesThatTheySelect() {
        String selector =
                "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [r1]}]}]}";
        rig.slice("rack", selector + ", pool: {name: rack, generation: 1, resourceSliceCount: 1}", "r0");
        rig.slice("net", "allNodes: true, pool: {name: net, generation: 1, resourceSliceCount: 1}", "n0", "n1");
        rig.claim("anywhere", 1);
        assertThat(rig.allocated("anywhere", A)).containsExactly("gpu=n0");
        assertThat(rig.stored("anywhere").at("/status/allocation").has("nodeSelector"))
                .isFalse();
        rig.claim("c", 2);
        assertThat(rig.refusal("c", A)).startsWith("have too few free devices");
        assertThat(rig.allocated("c", node("a", "{rack: r1}"))).containsExactly("gpu=n1", "gpu=r0");
        assertThat(rig.stored("c").at("/status/allocation/nodeSelector"))
                .isEqualTo(yaml(selector).get("nodeSelector"));
        assertThat(rig.refusal(pod("q", "c"), node("b", "{rack: r1}"))).isNull();
        assertThat(rig.refusal(pod("q", "c"), B)).startsWith("cannot reach");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "taints: [{key: k, effect: NoSchedule}]",
                "consumesCounters: [{counterSet: s}]",
                "allowMultipleAllocations: true",
                "bindingConditions: [Attached]"
            })
    void aDeviceThatNeedsAnUnsupportedFeatureIsSkipped(String feature) {
        rig.gpus("a", "g0, " + feature, "g1");
        rig.claim("two", 2);
        assertThat(rig.refusal("two", A)).containsAnyOf("which this scheduler does not support", "lack the devices");
        rig.claim("c", 1);
        assertThat(rig.allocated("c", A)).containsExactly("gpu=g1");
    }

    @Test
    void theAllocationCarriesTheConfigurationThatApplies() {
        rig.gpus("a", plain(2));
        rig.deviceClass(
                "gpu",
                "{config: [{opaque: {driver: d, parameters: {apiVersion: d/v1, kind: GpuConfig, sharing: {slices: [], on_: ''}}}}]}");
        rig.claim("c", """
                requests: [{name: x, firstAvailable: [{name: many, deviceClassName: gpu, count: 9}, {name: one, deviceClassName: gpu}]},
                  {name: z, exactly: {deviceClassName: gpu}}],
                config: [{opaque: {driver: d, parameters: {k: 1}}}, {requests: [x/many], opaque: {driver: d, parameters: {k: 2}}},
                  {requests: [x], opaque: {driver: d, parameters: {k: 3}}}]""");
        rig.prepare(pod("p", "c"), A);
        assertThat(rig.stored("c").get("status")).isEqualTo(yaml("""
                reservedFor: [{resource: pods, name: p, uid: p}]
                allocation:
                  nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a]}]}]}
                  devices:
                    results:
                    - {request: x/one, driver: gpu.example.com, pool: a, device: g0}
                    - {request: z, driver: gpu.example.com, pool: a, device: g1}
                    config:
                    - source: FromClass
                      requests: [x/one, z]
                      opaque: {driver: d, parameters: {apiVersion: d/v1, kind: GpuConfig, sharing: {slices: [], on_: ''}}}
                    - {source: FromClaim, opaque: {driver: d, parameters: {k: 1}}}
                    - {source: FromClaim, requests: [x], opaque: {driver: d, parameters: {k: 3}}}
                """));
    }

    @Test
    void likeDevicesAreNotTriedInEveryCombination() {
        rig.gpus("a", plain(31));
        rig.claim("c", "requests: [" + request("x", "count: 16") + ", " + request("z", "count: 16") + "]");
        assertThat(rig.refusal("c", A)).isEqualTo("have too few free devices for request z of ResourceClaim c");
    }

    @Test
    void theSearchIsBounded() {
        rig.gpus("a", IntStream.range(0, 31).mapToObj(i -> onNuma("g" + i, i)).toArray(String[]::new));
        rig.claim(
                "c",
                "requests: [" + request("x", "count: 16") + ", " + request("z", "count: 2")
                        + "], constraints: [{requests: [z], matchAttribute: gpu.example.com/numa}]");
        assertThat(rig.refusal("c", A))
                .isEqualTo("have too many combinations of devices to search for ResourceClaim c");
    }

    @Test
    void findsAnAllocationExactlyWhenBruteForceDoes() {
        var random = new Random(1);
        int found = 0;
        for (int round = 0; round < 400; round++) {
            int[] kinds = random.ints(7, 0, 3).toArray();
            int[] numas = random.ints(7, 0, 2).toArray();
            int[] shunned = random.ints(3, 0, 4).toArray();
            int[] counts = random.ints(3, 1, 4).toArray();
            rig.gpus(
                    "a",
                    IntStream.range(0, 7)
                            .mapToObj(i -> "g%d, attributes: {kind: {int: %d}, numa: {int: %d}}"
                                    .formatted(i, kinds[i], numas[i]))
                            .toArray(String[]::new));
            String requests = IntStream.range(0, 3)
                    .mapToObj(r -> request(
                            "r" + r,
                            "count: " + counts[r] + ", "
                                    + selectors("device.attributes['gpu.example.com'].kind != " + shunned[r])))
                    .collect(Collectors.joining(", "));
            rig.claim(
                    "c",
                    "requests: [" + requests
                            + "], constraints: [{requests: [r0, r2], matchAttribute: gpu.example.com/numa}]");
            // Two bits per device name its request, or 3 for none.
            boolean possible = IntStream.range(0, 1 << 14).anyMatch(assignment -> {
                int[] given = new int[4];
                int numasUsed = 0;
                for (int i = 0; i < 7; i++) {
                    int r = (assignment >> (2 * i)) & 3;
                    if (r < 3 && kinds[i] == shunned[r]) {
                        return false;
                    }
                    given[r]++;
                    numasUsed |= r % 2 == 0 ? 1 << numas[i] : 0;
                }
                return numasUsed != 3 && Arrays.equals(given, 0, 3, counts, 0, 3);
            });
            assertThat(rig.refusal("c", A) == null).as("round %d", round).isEqualTo(possible);
            found += possible ? 1 : 0;
        }
        assertThat(found).isBetween(50, 350);
    }
}
