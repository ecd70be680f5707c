package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.pod;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.request;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.selectors;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Devices that consume the counters of their pool. */
class PartitionableDevicesTest {
    private static final NodeFacts A = node("a");
    private static final NodeFacts B = node("b");
    private static final String CARD = "sharedCounters: [{name: card, counters: {memory: {value: 40Gi}}}]";
    private static final String NO_MEMORY_LEFT =
            "have too little left of the counter memory, which their partitions share";

    private final DeviceLedgerFixture dra = new DeviceLedgerFixture();

    private static String partition(String name, int gibibytes) {
        return partition(name, "card", gibibytes);
    }

    private static String partition(String name, String set, int gibibytes) {
        return "%s, attributes: {size: {int: %d}}, consumesCounters: [{counterSet: %s, counters: {memory: {value: %dGi}}}]"
                .formatted(name, gibibytes, set, gibibytes);
    }

    private static String pool(int generation, int slices) {
        return "pool: {name: p, generation: %d, resourceSliceCount: %d}".formatted(generation, slices);
    }

    private static String ofSize(String name, int size, int count) {
        return request(
                name, "count: " + count + ", " + selectors("device.attributes['gpu.example.com'].size == " + size));
    }

    private void claim(String name, int size) {
        dra.claim(name, "requests: [" + ofSize("gpu", size, 1) + "]");
    }

    private void card(String... devices) {
        dra.slice("s", "nodeName: a, " + pool(1, 1) + ", " + CARD, devices);
    }

    @ParameterizedTest(name = "counters in a slice of their own: {0}")
    @ValueSource(booleans = {false, true})
    void partitionsThatOverlapAreNotAllocatedTogether(boolean ownSlice) {
        String[] devices = {partition("whole", 40), partition("half-0", 20), partition("half-1", 20)};
        if (ownSlice) {
            dra.slice("counters", "nodeName: a, " + pool(1, 2) + ", " + CARD);
            dra.slice("devices", "nodeName: a, " + pool(1, 2), devices);
        } else {
            card(devices);
        }
        claim("whole", 40);
        claim("half", 20);
        AssumedClaims trial = dra.devices.assume(pod("p", "whole"), A);
        assertThat(dra.whyBlocked("half", A))
                .isEqualTo(NO_MEMORY_LEFT + ", for request gpu of ResourceClaim half (DeviceClass gpu)");
        trial.release();
        assertThat(dra.whyBlocked(pod("p", "half", "whole"), A)).startsWith(NO_MEMORY_LEFT);

        assertThat(dra.allocated("half", A)).containsExactly("gpu=half-0");
        dra.restart();
        assertThat(dra.whyBlocked("whole", A)).startsWith(NO_MEMORY_LEFT);
        dra.delete(ResourceClaim.class, "half");
        assertThat(dra.allocated("whole", A)).containsExactly("gpu=whole");
    }

    @Test
    void twoSlicesOfKubernetes134MayEachHaveASetOfTheSameName() {
        dra.slice("s0", "nodeName: a, " + pool(1, 2) + ", " + CARD, partition("g0", 40), partition("g0-again", 40));
        dra.slice("s1", "nodeName: a, " + pool(1, 2) + ", " + CARD, partition("g1", 40));
        dra.claim("c", 2);
        assertThat(dra.allocated("c", A)).containsExactly("gpu=g0", "gpu=g1");
    }

    @Test
    void theDevicesOfOtherNodesConsumeTheSameCounters() {
        dra.slice("of-a", "nodeName: a, " + pool(1, 3), partition("a0", 40));
        dra.slice("counters", "nodeName: c, " + pool(1, 3) + ", " + CARD);
        claim("c", 40);
        claim("d", 40);
        assertThat(dra.whyBlocked("c", A)).endsWith("in a pool that lacks some of its ResourceSlices");

        dra.slice("of-b", "nodeName: b, " + pool(1, 3), partition("b0", 40));
        assertThat(dra.whyBlocked("c", A)).isNull();
        assertThat(dra.allocated("d", B)).containsExactly("gpu=b0");
        assertThat(dra.whyBlocked("c", A)).startsWith(NO_MEMORY_LEFT);
    }

    @Test
    void eachDeviceMayNameItsOwnNodes() {
        String rack =
                "nodeSelector: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: [r1]}]}]}";
        dra.slice(
                "s",
                "perDeviceNodeSelection: true, " + pool(1, 1) + ", " + CARD,
                partition("rack", 20) + ", " + rack,
                partition("local", 10) + ", nodeName: a",
                partition("whole", 40) + ", allNodes: true");
        claim("rack", 20);
        claim("local", 10);
        claim("whole", 40);
        assertThat(dra.whyBlocked("whole", B)).isNull();
        assertThat(dra.whyBlocked("rack", B)).startsWith("lack the devices");
        assertThat(dra.whyBlocked("local", B)).startsWith("lack the devices");

        dra.allocated("rack", node("b", "{rack: r1}"));
        dra.allocated("local", A);
        assertThat(dra.stored("rack").at("/status/allocation/nodeSelector"))
                .isEqualTo(yaml(rack).get("nodeSelector"));
        assertThat(dra.stored("local")
                        .at("/status/allocation/nodeSelector/nodeSelectorTerms/0/matchFields/0/values/0")
                        .asText())
                .isEqualTo("a");
        assertThat(dra.whyBlocked("whole", node("c"))).startsWith(NO_MEMORY_LEFT);
    }

    @Test
    void aDeviceThatBindsToItsNodeIsAllocatedForThatNodeAlone() {
        dra.slice("s", "allNodes: true, " + pool(1, 1), "g0, bindsToNode: true");
        dra.claim("c", 1);
        dra.allocated("c", A);
        assertThat(dra.whyBlocked(pod("q", "c"), B)).startsWith("cannot reach");
    }

    /** https://github.com/kubernetes/kubernetes/issues/134100 and https://github.com/kubernetes/kubernetes/issues/139034 */
    @Test
    void aSharedDeviceConsumesItsCountersOnceAndStillDoesAfterARestart() {
        card(
                partition("shared", 30) + ", allowMultipleAllocations: true",
                partition("rest", 10),
                partition("half", 20));
        dra.claim("twice", "requests: [" + ofSize("x", 30, 1) + ", " + ofSize("z", 30, 1) + "]");
        claim("again", 30);
        claim("rest", 10);
        claim("half", 20);
        assertThat(dra.allocated("twice", A)).containsExactly("x=shared", "z=shared");
        dra.restart();
        assertThat(dra.whyBlocked("half", A)).startsWith(NO_MEMORY_LEFT);
        assertThat(dra.allocated("again", A)).containsExactly("gpu=shared");
        assertThat(dra.whyBlocked("rest", A)).isNull();

        dra.delete(ResourceClaim.class, "twice");
        assertThat(dra.whyBlocked("half", A)).startsWith(NO_MEMORY_LEFT);
        dra.delete(ResourceClaim.class, "again");
        assertThat(dra.whyBlocked("half", A)).isNull();
    }

    /** https://github.com/kubernetes/kubernetes/issues/140802 */
    @Test
    void anAllocatedDeviceThatIsNoLongerPublishedFreesNoCounters() {
        card(partition("half", 20), partition("whole", 40));
        claim("half", 20);
        claim("whole", 40);
        claim("plain", 1);
        dra.allocated("half", A);
        dra.slice(
                "s",
                "nodeName: a, " + pool(2, 1) + ", " + CARD,
                partition("whole", 40),
                "plain, attributes: {size: {int: 1}}");

        String reason =
                "because device gpu.example.com/p/half is allocated and its driver no longer publishes what it consumes";
        assertThat(dra.whyBlocked("whole", A)).endsWith(reason);
        dra.restart();
        assertThat(dra.whyBlocked("whole", A)).endsWith(reason);
        assertThat(dra.whyBlocked("plain", A)).isNull();
        dra.delete(ResourceClaim.class, "half");
        assertThat(dra.whyBlocked("whole", A)).isNull();
    }

    @Test
    void aDeviceThatNamesAnUnknownCounterHarmsOnlyItself() {
        card(partition("broken", "nowhere", 20), partition("fine", 10));
        claim("broken", 20);
        claim("fine", 10);
        assertThat(dra.whyBlocked("broken", A)).endsWith("a counter which their pool does not define exactly once");
        assertThat(dra.whyBlocked("fine", A)).isNull();
    }

    @Test
    void aPartitionWithBindingConditionsThatAnotherSchedulerAllocatedConsumesItsCounters() {
        card(partition("half", 20) + ", bindingConditions: [Attached]", partition("whole", 40));
        claim("other", 20);
        claim("c", 40);
        dra.allocate("other", "p", "half");
        assertThat(dra.whyBlocked("c", A)).startsWith(NO_MEMORY_LEFT);
    }

    @Test
    void aPartitionIsLostIfAnotherSchedulerTakesOneThatOverlapsIt() {
        card(partition("half", 20), partition("whole", 40));
        claim("other", 20);
        claim("c", 40);
        PodResourceClaims pod = pod("p", "c");
        AssumedClaims assumed = dra.devices.assume(pod, A);
        dra.allocate("other", "p", "half");
        assertThat(assumed.preBindStatus(pod.pod())).isInstanceOf(AssumedClaims.Lost.class);
    }

    /** Eight cards, each published whole, as seven small partitions, and as three large ones that overlap. */
    private void eightCards() {
        for (int card = 0; card < 8; card++) {
            var devices = new ArrayList<>(List.of(partition("whole-" + card, 40)));
            for (int place = 0; place < 7; place++) {
                devices.add(partition("small-" + card + "-" + place, 5));
            }
            for (int place = 0; place < 3; place++) {
                devices.add(partition("large-" + card + "-" + place, 25));
            }
            dra.slice("s" + card, "nodeName: a, " + pool(1, 8) + ", " + CARD, devices.toArray(String[]::new));
        }
    }

    @Test
    void aHopelessRequestOnEightCardsGetsItsTrueReason() {
        eightCards();
        dra.claim("nine", "requests: [" + ofSize("gpu", 25, 9) + "]");
        assertThat(dra.whyBlocked("nine", A)).startsWith(NO_MEMORY_LEFT);
        dra.claim("both", "requests: [" + ofSize("x", 5, 4) + ", " + ofSize("z", 40, 8) + "]");
        assertThat(dra.whyBlocked("both", A)).startsWith(NO_MEMORY_LEFT);
    }

    @Test
    void aTightFitOnEightCardsIsFound() {
        eightCards();
        dra.claim("c", "requests: [" + ofSize("x", 5, 24) + ", " + ofSize("z", 25, 8) + "]");
        assertThat(dra.allocated("c", A)).hasSize(32);
    }

    @Test
    void theSearchAmongPartitionsIsBounded() {
        eightCards();
        dra.claim("c", "requests: [" + ofSize("x", 5, 25) + ", " + ofSize("z", 25, 7) + "]");
        dra.claim("d", "requests: [" + ofSize("x", 5, 8) + "]");
        assertThat(dra.whyBlocked(pod("p", "c", "d"), A)).startsWith("have too many combinations of devices to search");
    }
}
