package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.pod;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.request;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.selectors;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which devices are chosen for a pod's ResourceClaims on a node. */
class DeviceAllocatorTest {
    private static final NodeFacts A = node("a");
    private static final NodeFacts B = node("b");
    private static final String BIG = selectors("has(device.attributes['gpu.example.com'].big)");
    private static final String ALL = "requests: [" + request("gpu", "allocationMode: All") + "]";

    private final DeviceLedgerFixture dra = new DeviceLedgerFixture();

    private static String[] plain(int count) {
        return IntStream.range(0, count).mapToObj(i -> "g" + i).toArray(String[]::new);
    }

    private static String onNuma(String name, int numa) {
        return name + ", attributes: {numa: {int: " + numa + "}}";
    }

    @Test
    void assumedDevicesCountForTheNextPodAndAreFreedOnRelease() {
        dra.gpus("a", plain(3));
        dra.claim("c", 2);
        dra.claim("d", 2);
        AssumedClaims first = dra.devices.assume(pod("p", "c"), A);
        assertThat(dra.whyBlocked("d", A))
                .isEqualTo("have too few free devices for request gpu of ResourceClaim d (DeviceClass gpu)");
        first.release();
        assertThat(dra.devices.cleanupWrites()).isEmpty();
        assertThat(dra.allocated("d", A)).containsExactly("gpu=g0", "gpu=g1");
        assertThat(dra.whyBlocked("c", A)).startsWith("have too few free devices");
        dra.delete(ResourceClaim.class, "d");
        assertThat(dra.whyBlocked("c", A)).isNull();
    }

    @Test
    void podsOfOneClaimShareOneAllocationWhileAnyHoldsIt() {
        dra.gpus("a", "g0");
        dra.gpus("b", "g0");
        dra.claim("c", 1);
        AssumedClaims first = dra.devices.assume(pod("p", "c", "c"), A);
        AssumedClaims second = dra.devices.assume(pod("q", "c"), A);
        first.release();
        assertThat(dra.whyBlocked("c", B)).isEqualTo("cannot reach the devices of ResourceClaim c");
        second.release();
        assertThat(dra.whyBlocked("c", B)).isNull();
    }

    @Test
    void anEarlierClaimTakesAnotherDeviceSoThatALaterOneFits() {
        dra.gpus("a", "g0, attributes: {big: {bool: true}}", "g1");
        dra.claim("any", 1);
        dra.claim("big", "requests: [" + request("gpu", BIG) + "]");
        dra.prepare(pod("p", "any", "big"), A);
        assertThat(dra.results("any")).containsExactly("gpu=g1");
        assertThat(dra.results("big")).containsExactly("gpu=g0");
    }

    @Test
    void alternativesGoInOrderAndRankTheNodes() {
        dra.gpus("a", plain(2));
        dra.gpus("b", "g0", "g1, attributes: {big: {bool: true}}");
        dra.claim(
                "c",
                "requests: [{name: gpu, firstAvailable: [{name: one, deviceClassName: gpu, " + BIG
                        + "}, {name: two, deviceClassName: gpu, count: 2}]}]");
        assertThat(dra.devices.score(pod("p", "c"), B)).isEqualTo(1);
        assertThat(dra.devices.score(pod("p", "c"), A)).isEqualTo(0.5);
        assertThat(dra.allocated("c", A)).containsExactly("gpu/two=g0", "gpu/two=g1");
    }

    @Test
    void anAlternativeIsGivenUpForALaterRequest() {
        dra.gpus("a", plain(3));
        dra.claim(
                "c",
                "requests: [{name: x, firstAvailable: [{name: all, deviceClassName: gpu, allocationMode: All}, {name: one, deviceClassName: gpu}]}, "
                        + request("z", "count: 2") + "]");
        assertThat(dra.allocated("c", A)).containsExactly("x/one=g0", "z=g1", "z=g2");
    }

    @Test
    void aConstraintAppliesToTheRequestsThatItNames() {
        dra.gpus(
                "a",
                "g0",
                onNuma("g1", 0),
                onNuma("g2", 1),
                "g3, attributes: {numa: {string: '1'}}",
                "g4, attributes: {gpu.example.com/numa: {int: 1}}");
        String requests = "requests: [" + request("x", "count: 1") + ", " + request("z", "count: 2") + "]";
        dra.claim("every", requests + ", constraints: [{matchAttribute: gpu.example.com/numa}]");
        assertThat(dra.whyBlocked("every", A))
                .isEqualTo("have too few free devices that agree in gpu.example.com/numa for ResourceClaim every");
        dra.claim("c", requests + ", constraints: [{requests: [z], matchAttribute: gpu.example.com/numa}]");
        assertThat(dra.allocated("c", A)).containsExactly("x=g0", "z=g2", "z=g4");
    }

    @Test
    void allMeansAtLeastOneAndEveryOneFree() {
        dra.claim("c", ALL);
        assertThat(dra.whyBlocked("c", A)).startsWith("lack the devices");
        dra.gpus("a", plain(33));
        assertThat(dra.whyBlocked("c", A)).endsWith("than a claim can hold");
        dra.gpus("a", plain(2));
        dra.claim("other", 1);
        AssumedClaims other = dra.devices.assume(pod("q", "other"), A);
        assertThat(dra.whyBlocked("c", A)).startsWith("have too few free devices");
        other.release();
        assertThat(dra.allocated("c", A)).containsExactly("gpu=g0", "gpu=g1");
    }

    @Test
    void adminAccessNeitherNeedsNorTakesAFreeDevice() {
        dra.gpus("a", plain(2));
        dra.claim("first", 1);
        dra.claim("second", 1);
        dra.claim("admin", "requests: [" + request("gpu", "count: 2, adminAccess: true") + "]");
        assertThat(dra.allocated("first", A)).containsExactly("gpu=g0");
        assertThat(dra.allocated("admin", A)).containsExactly("gpu=g0", "gpu=g1");
        assertThat(dra.stored("admin").at("/status/allocation").findValuesAsText("adminAccess"))
                .containsExactly("true", "true");
        assertThat(dra.allocated("second", A)).containsExactly("gpu=g1");
    }

    @Test
    void onlyThePoolsNewestGenerationCountsAndAllAwaitsTheWholeOfIt() {
        dra.slice("old", "nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 1}", "stale");
        dra.slice("s1", "nodeName: a, pool: {name: a, generation: 2, resourceSliceCount: 2}", "g0");
        dra.claim("one", 1);
        dra.claim("two", 2);
        dra.claim("all", ALL);
        assertThat(dra.whyBlocked("one", A)).isNull();
        assertThat(dra.whyBlocked("two", A)).startsWith("lack the devices");
        assertThat(dra.whyBlocked("all", A)).startsWith("have an incomplete or invalid pool");
        dra.slice("s2", "nodeName: a, pool: {name: a, generation: 2, resourceSliceCount: 2}", "g1");
        assertThat(dra.allocated("all", A)).containsExactly("gpu=g0", "gpu=g1");
    }

    @Test
    void aPoolThatNamesADeviceTwiceIsNotUsed() {
        dra.slice("s1", "nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 2}", "g0");
        dra.slice("s2", "nodeName: a, pool: {name: a, generation: 1, resourceSliceCount: 2}", "g0");
        dra.claim("c", 1);
        assertThat(dra.whyBlocked("c", A)).startsWith("lack the devices");
    }

    @Test
    void sharedSlicesServeTheNodesThatTheySelect() {
        String selector =
                "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [r1]}]}]}";
        dra.slice("rack", selector + ", pool: {name: rack, generation: 1, resourceSliceCount: 1}", "r0");
        dra.slice("net", "allNodes: true, pool: {name: net, generation: 1, resourceSliceCount: 1}", "n0", "n1");
        dra.claim("anywhere", 1);
        assertThat(dra.allocated("anywhere", A)).containsExactly("gpu=n0");
        assertThat(dra.stored("anywhere").at("/status/allocation").has("nodeSelector"))
                .isFalse();
        dra.claim("c", 2);
        assertThat(dra.whyBlocked("c", A)).startsWith("have too few free devices");
        assertThat(dra.allocated("c", node("a", "{rack: r1}"))).containsExactly("gpu=n1", "gpu=r0");
        assertThat(dra.stored("c").at("/status/allocation/nodeSelector"))
                .isEqualTo(yaml(selector).get("nodeSelector"));
        assertThat(dra.whyBlocked(pod("q", "c"), node("b", "{rack: r1}"))).isNull();
        assertThat(dra.whyBlocked(pod("q", "c"), B)).startsWith("cannot reach");
    }

    @Test
    void aDeviceWithBindingConditionsIsSkipped() {
        dra.gpus("a", "g0, bindingConditions: [Attached]", "g1");
        dra.claim("two", 2);
        assertThat(dra.whyBlocked("two", A))
                .contains("with binding conditions", "which this scheduler does not support");
        dra.claim("c", 1);
        assertThat(dra.allocated("c", A)).containsExactly("gpu=g1");
    }

    @Test
    void theAllocationCarriesTheConfigurationThatApplies() {
        dra.gpus("a", plain(2));
        dra.deviceClass(
                "gpu",
                "{config: [{opaque: {driver: d, parameters: {apiVersion: d/v1, kind: GpuConfig, sharing: {slices: [], on_: ''}}}}]}");
        dra.claim("c", """
                requests: [{name: x, firstAvailable: [{name: many, deviceClassName: gpu, count: 9}, {name: one, deviceClassName: gpu}]},
                  {name: z, exactly: {deviceClassName: gpu}}],
                config: [{opaque: {driver: d, parameters: {k: 1}}}, {requests: [x/many], opaque: {driver: d, parameters: {k: 2}}},
                  {requests: [x], opaque: {driver: d, parameters: {k: 3}}}]""");
        dra.prepare(pod("p", "c"), A);
        assertThat(dra.stored("c").get("status")).isEqualTo(yaml("""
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
    void equalDevicesAreNotTriedInEveryCombination() {
        dra.gpus("a", plain(31));
        dra.claim("c", "requests: [" + request("x", "count: 16") + ", " + request("z", "count: 16") + "]");
        assertThat(dra.whyBlocked("c", A))
                .isEqualTo("have too few free devices for request z of ResourceClaim c (DeviceClass gpu)");
    }

    @Test
    void theSearchIsBounded() {
        dra.gpus("a", IntStream.range(0, 31).mapToObj(i -> onNuma("g" + i, i)).toArray(String[]::new));
        dra.claim(
                "c",
                "requests: [" + request("x", "count: 16") + ", " + request("z", "count: 2")
                        + "], constraints: [{requests: [z], matchAttribute: gpu.example.com/numa}]");
        assertThat(dra.whyBlocked("c", A))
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
            dra.gpus(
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
            dra.claim(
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
            assertThat(dra.whyBlocked("c", A) == null).as("round %d", round).isEqualTo(possible);
            found += possible ? 1 : 0;
        }
        assertThat(found).isBetween(50, 350);
    }
}
