package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.pod;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.request;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.selectors;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Devices that allow multiple allocations, and requests for amounts of capacity. */
class ConsumableCapacityTest {
    private static final NodeFacts A = node("a");

    private final DeviceLedgerFixture dra = new DeviceLedgerFixture();

    private static String shared(String name, String memory) {
        return "%s, allowMultipleAllocations: true, attributes: {uuid: {string: %s}}, capacity: {memory: {value: %s}}"
                .formatted(name, name, memory);
    }

    private static String asking(String name, String memory) {
        return request(name, "capacity: {requests: {memory: '" + memory + "'}}");
    }

    private void claim(String name, String memory) {
        dra.claim(name, "requests: [" + asking("gpu", memory) + "]");
    }

    private JsonNode result(String claim) {
        return dra.stored(claim).at("/status/allocation/devices/results/0");
    }

    @Test
    void sharesAddUpToTheCapacityAlsoAfterARestart() {
        dra.gpus("a", shared("g0", "64Gi"));
        claim("large", "40Gi");
        claim("medium", "20Gi");
        claim("small", "8Gi");
        AssumedClaims trial = dra.devices.assume(pod("p", "large"), A);
        assertThat(dra.allocated("medium", A)).containsExactly("gpu=g0");
        assertThat(dra.whyBlocked("small", A))
                .isEqualTo(
                        "have too little free memory on their shared devices for request gpu of ResourceClaim small (DeviceClass gpu)");
        trial.release();
        assertThat(dra.whyBlocked("small", A)).isNull();

        assertThat(dra.allocated("large", A)).containsExactly("gpu=g0");
        assertThat(result("large").path("shareID").asText())
                .matches("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
                .isNotEqualTo(result("medium").path("shareID").asText());
        dra.restart();
        assertThat(dra.whyBlocked("small", A)).startsWith("have too little free memory");
        claim("rest", "4Gi");
        assertThat(dra.whyBlocked("rest", A)).isNull();
        dra.delete(ResourceClaim.class, "medium");
        assertThat(dra.whyBlocked("small", A)).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                                                           | 1500M | 1500M
            {}                                                           | 0.5   | 0.5
            {}                                                           | 0     | 0
            {}                                                           | 17Gi  |
            {default: 2Gi, validValues: [2Gi, 4Gi, 8Gi]}                 | 1     | 2Gi
            {default: 2Gi, validValues: [2Gi, 4Gi, 8Gi]}                 | 4Gi   | 4Gi
            {default: 2Gi, validValues: [2Gi, 4Gi, 8Gi]}                 | 5G    | 8Gi
            {default: 2Gi, validValues: [2Gi, 4Gi, 8Gi]}                 | 9Gi   |
            {default: 2Gi, validRange: {min: 2Gi}}                       | 1Gi   | 2Gi
            {default: 2Gi, validRange: {min: 2Gi}}                       | 3G    | 3G
            {default: 2Gi, validRange: {min: 2Gi, step: 3Gi}}            | 5Gi   | 5Gi
            {default: 2Gi, validRange: {min: 2Gi, step: 3Gi}}            | 6Gi   | 8Gi
            {default: 2Gi, validRange: {min: 2Gi, step: 3Gi}}            | 15Gi  |
            {default: 2Gi, validRange: {min: 2Gi, max: 8Gi, step: 3Gi}}  | 9Gi   |
            {default: 1, validRange: {min: 100m, step: 250m}}            | 200m  | 0.35
            {default: 1, validRange: {min: 1, step: 0}}                  | 7     | 7
            {default: 1, validRange: {min: 1, step: 1n}}                 | 15Gi  | 15Gi
            {default: 1, validRange: {min: 1, step: 1e9999}}             | 2     |
            """)
    void anAmountIsRoundedUpByThePolicy(String policy, String asked, String consumed) {
        dra.gpus("a", shared("g0", "16Gi, requestPolicy: " + policy));
        claim("c", asked);
        if (consumed == null) {
            assertThat(dra.whyBlocked("c", A))
                    .startsWith("lack devices whose capacity and request policy allow the memory for");
        } else {
            dra.allocated("c", A);
            assertThat(result("c").at("/consumedCapacity/memory").asText()).isEqualTo(consumed);
        }
    }

    @Test
    void aCapacityThatIsNotNamedIsConsumedByItsDefaultOrElseWhole() {
        dra.gpus("a", """
                g0, allowMultipleAllocations: true, capacity: {gpu.example.com/memory: {value: 16Gi},
                  cores: {value: 100, requestPolicy: {default: 10}}, other.io/lanes: {value: 4}}""");
        claim("c", "1Gi");
        claim("d", "1Gi");
        dra.allocated("c", A);
        assertThat(result("c").get("consumedCapacity"))
                .isEqualTo(yaml("{gpu.example.com/memory: 1Gi, cores: '10', other.io/lanes: '4'}"));
        assertThat(dra.whyBlocked("d", A)).startsWith("have too little free other.io/lanes");
    }

    @Test
    void anyOtherDeviceMustBeLargeEnoughAndIsTakenWhole() {
        dra.gpus("a", "none", "small, capacity: {memory: {value: 4Gi}}", "big, capacity: {memory: {value: 80Gi}}");
        claim("c", "8Gi");
        claim("d", "8Gi");
        assertThat(dra.allocated("c", A)).containsExactly("gpu=big");
        assertThat(result("c").propertyStream().map(Map.Entry::getKey))
                .containsExactly("request", "driver", "pool", "device");
        assertThat(dra.whyBlocked("d", A)).startsWith("have too few free devices");
    }

    /** https://github.com/kubernetes/kubernetes/issues/133705 */
    @Test
    void aFullDeviceDoesNotEndTheSearch() {
        dra.gpus("a", shared("g0", "8Gi"), shared("g1", "8Gi"), shared("g2", "8Gi"));
        for (int i = 0; i < 3; i++) {
            claim("c" + i, "8Gi");
            assertThat(dra.allocated("c" + i, A)).containsExactly("gpu=g" + i);
        }
    }

    @Test
    void twoRequestsShareADeviceUnlessTheyMustDifferAndOneRequestNever() {
        dra.gpus("a", shared("g0", "16Gi"), shared("g1", "16Gi"));
        String requests = "requests: [" + asking("x", "1Gi") + ", " + asking("z", "1Gi") + "]";
        String distinct = requests + ", constraints: [{distinctAttribute: gpu.example.com/uuid}]";
        dra.claim("together", requests);
        dra.claim("apart", distinct);
        dra.claim("two", "requests: [" + request("gpu", "count: 2, capacity: {requests: {memory: 1Gi}}") + "]");
        assertThat(dra.allocated("together", A)).containsExactly("x=g0", "z=g0");
        assertThat(dra.stored("together").findValuesAsText("shareID"))
                .hasSize(2)
                .doesNotHaveDuplicates();
        assertThat(dra.allocated("apart", A)).containsExactly("x=g0", "z=g1");
        assertThat(dra.allocated("two", A)).containsExactly("gpu=g0", "gpu=g1");

        dra.gpus("a", shared("g0", "16Gi"));
        dra.claim("c", distinct);
        assertThat(dra.whyBlocked("c", A))
                .isEqualTo("have too few free devices that differ in gpu.example.com/uuid for ResourceClaim c");
    }

    @Test
    void aSelectorCanAskWhetherADeviceIsShared() {
        dra.gpus("a", "whole", shared("part", "1Gi"));
        dra.claim(
                "c",
                "requests: [" + request("x", selectors("device.allowMultipleAllocations")) + ", "
                        + request("z", selectors("!device.allowMultipleAllocations")) + "]");
        assertThat(dra.allocated("c", A)).containsExactly("x=part", "z=whole");
    }

    @Test
    void aDeviceIsNeverBothTakenWholeAndShared() {
        dra.gpus("a", "g0, capacity: {memory: {value: 16Gi}}");
        claim("first", "1Gi");
        claim("c", "1Gi");
        dra.allocated("first", A);
        dra.gpus("a", shared("g0", "16Gi"));
        assertThat(dra.whyBlocked("c", A)).startsWith("have too few free devices");

        claim("first", "1Gi");
        dra.allocated("first", A);
        dra.gpus("a", "g0, capacity: {memory: {value: 16Gi}}");
        assertThat(dra.whyBlocked("c", A)).startsWith("have too few free devices");
    }

    @Test
    void allTakesAShareOfEveryDeviceThatIsLargeEnoughOrWaits() {
        dra.gpus("a", shared("g0", "16Gi"), shared("tiny", "1Gi"), shared("g2", "32Gi"));
        String all = "requests: [" + request("gpu", "allocationMode: All, capacity: {requests: {memory: 10Gi}}") + "]";
        dra.claim("c", all);
        dra.claim("d", all);
        assertThat(dra.allocated("c", A)).containsExactly("gpu=g0", "gpu=g2");
        assertThat(dra.whyBlocked("d", A)).startsWith("have too little free memory");
    }

    @Test
    void adminAccessConsumesNoCapacity() {
        dra.gpus("a", shared("g0", "16Gi"));
        dra.claim("before", "requests: [" + request("gpu", "adminAccess: true") + "]");
        dra.claim("after", "requests: [" + request("gpu", "adminAccess: true") + "]");
        claim("c", "16Gi");
        for (String claim : List.of("before", "c", "after")) {
            assertThat(dra.allocated(claim, A)).containsExactly("gpu=g0");
        }
    }

    @Test
    void aShareIsLostOnlyIfAnotherSchedulerLeavesTooLittle() {
        dra.gpus("a", shared("g0", "16Gi"));
        claim("c", "10Gi");
        claim("other", "1Gi");
        PodResourceClaims pod = pod("p", "c");
        AssumedClaims assumed = dra.devices.assume(pod, A);
        String allocation = """
                status: {allocation: {devices: {results:
                  [{driver: gpu.example.com, pool: a, device: g0, shareID: s, consumedCapacity: {memory: %s}}]}}}""";
        dra.change("other", allocation.formatted("6Gi"));
        assertThat(assumed.preBindStatus(pod.pod())).isInstanceOf(AssumedClaims.Pending.class);
        dra.change("other", allocation.formatted("7Gi"));
        assertThat(assumed.preBindStatus(pod.pod()))
                .isEqualTo(
                        new AssumedClaims.Lost(
                                "device gpu.example.com/a/g0, chosen for ResourceClaim c, lost the memory that it needs to another claim"));
    }
}
