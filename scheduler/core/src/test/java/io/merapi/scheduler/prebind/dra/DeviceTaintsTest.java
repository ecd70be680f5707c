package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.pod;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.request;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRule;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.DeviceTaintRuleFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Taints on devices, from their slices and from DeviceTaintRules. */
class DeviceTaintsTest {
    private static final NodeFacts A = node("a");
    private static final String HOT = "taint: {key: hot, effect: NoSchedule}";

    private final DeviceLedgerFixture dra = new DeviceLedgerFixture();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NoSchedule | []                                        | false
            NoExecute  | []                                        | false
            None       | []                                        | true
            Someday    | []                                        | true
            NoExecute  | [{operator: Exists}]                      | true
            NoExecute  | [{key: ecc, operator: Exists}]            | true
            NoExecute  | [{key: hot, operator: Exists}]            | false
            NoExecute  | [{key: hot}, {key: ecc, value: bad}]      | true
            NoExecute  | [{key: ecc, value: good}]                 | false
            NoExecute  | [{key: ecc}]                              | false
            NoExecute  | [{operator: Exists, effect: NoExecute}]   | true
            NoExecute  | [{operator: Exists, effect: NoSchedule}]  | false
            NoSchedule | [{key: ecc, operator: Like, value: bad}]  | false
            """)
    void aTaintMustBeTolerated(String effect, String tolerations, boolean allocatable) {
        dra.gpus("a", "g0, taints: [{key: ecc, value: bad, effect: " + effect + "}]");
        dra.claim("c", "requests: [" + request("gpu", "tolerations: " + tolerations) + "]");
        assertThat(dra.whyBlocked("c", A))
                .isEqualTo(
                        allocatable
                                ? null
                                : "have devices with the taint ecc=bad:" + effect
                                        + ", which request gpu of ResourceClaim c (DeviceClass gpu) does not tolerate");
    }

    @Test
    void theTolerationsOfTheChosenAlternativeAreCopiedIntoTheResult() {
        dra.gpus("a", "g0, taints: [{key: ecc, effect: NoExecute}]");
        String tolerations =
                "tolerations: [{key: ecc, operator: Exists, effect: NoExecute, tolerationSeconds: 0}, {key: k, operator: Equal, value: v}]";
        dra.claim(
                "c",
                "requests: [{name: gpu, firstAvailable: [{name: healthy, deviceClassName: gpu}, {name: any, deviceClassName: gpu, "
                        + tolerations + "}]}]");
        assertThat(dra.allocated("c", A)).containsExactly("gpu/any=g0");
        assertThat(dra.stored("c").at("/status/allocation/devices/results/0/tolerations"))
                .hasToString(yaml(tolerations).get("tolerations").toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"allocationMode: All", "count: 2, adminAccess: true"})
    void allAndAdminAccessMustTolerateTaintsToo(String mode) {
        dra.gpus("a", "g0", "g1, taints: [{key: ecc, effect: NoSchedule}]");
        dra.claim("c", "requests: [" + request("gpu", mode) + "]");
        assertThat(dra.whyBlocked("c", A)).startsWith("have devices with the taint ecc:NoSchedule");
    }

    @Test
    void aTaintIsNotBlamedWhileADeviceInUseWouldDo() {
        dra.gpus("a", "g0, taints: [{key: ecc, effect: NoSchedule}]", "g1");
        dra.claim("first", 1);
        dra.claim("c", 1);
        assertThat(dra.allocated("first", A)).containsExactly("gpu=g1");
        assertThat(dra.whyBlocked("c", A)).startsWith("have too few free devices");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            deviceSelector: {}                                                         | true
            deviceSelector: null                                                       | false
            deviceSelector: {driver: gpu.example.com, pool: a, device: g0}             | true
            deviceSelector: {driver: other.io}                                         | false
            deviceSelector: {pool: b}                                                  | false
            deviceSelector: {device: g1}                                               | false
            deviceSelector: {deviceClassName: gpu}                                     | true
            deviceSelector: {deviceClassName: missing}                                 | false
            deviceSelector: {selectors: [{cel: {expression: size(device.driver) > 0}}]} | true
            deviceSelector: {selectors: [{cel: {expression: 1 / 0 > 0}}]}              | false
            """)
    void aRuleTaintsTheDevicesThatItSelects(String selector, boolean tainted) {
        dra.gpus("a", "g0");
        dra.claim("c", 1);
        dra.taintRule(DeviceTaintRule.class, "repair", HOT + ", " + selector);
        assertThat(dra.whyBlocked("c", A))
                .isEqualTo(
                        tainted
                                ? "have devices with the taint hot:NoSchedule of DeviceTaintRule repair, which request gpu of ResourceClaim c (DeviceClass gpu) does not tolerate"
                                : null);
    }

    @Test
    void aRuleHoldsUntilItIsGoneFromEveryVersionOfTheApi() {
        dra.gpus("a", "g0");
        dra.claim("c", 1);
        var versions =
                List.of(DeviceTaintRule.class, DeviceTaintRuleFacts.V1beta2.class, DeviceTaintRuleFacts.V1.class);
        assertThat(versions)
                .extracting(kind -> HasMetadata.getApiVersion(kind) + "/" + HasMetadata.getPlural(kind))
                .containsExactly(
                        "resource.k8s.io/v1alpha3/devicetaintrules",
                        "resource.k8s.io/v1beta2/devicetaintrules",
                        "resource.k8s.io/v1/devicetaintrules");
        versions.forEach(kind -> dra.taintRule(kind, "repair", HOT + ", deviceSelector: {}"));
        for (var kind : versions) {
            assertThat(dra.whyBlocked("c", A)).contains("DeviceTaintRule repair");
            assertThat(dra.delete(kind, "repair")).isTrue();
        }
        assertThat(dra.whyBlocked("c", A)).isNull();
    }

    @Test
    void noPodJoinsAnAllocationFromWhichItWouldBeEvicted() {
        dra.gpus("a", "g0", "g1");
        dra.claim("c", 1);
        dra.allocated("c", A);
        dra.gpus("a", "g0, taints: [{key: ecc, effect: NoSchedule}]", "g1");
        assertThat(dra.whyBlocked(pod("q", "c"), A)).isNull();

        dra.gpus("a", "g0, taints: [{key: ecc, effect: NoExecute}]", "g1");
        assertThat(dra.whyBlocked(pod("q", "c"), A))
                .isEqualTo(
                        "would have the pod evicted, because a device of ResourceClaim c has the taint ecc:NoExecute");

        dra.change("c", "status: {reservedFor: null}");
        assertThat(dra.allocated("c", A)).containsExactly("gpu=g1");
    }

    @Test
    void aPodJoinsAnAllocationWhoseRequestToleratesTheTaint() {
        dra.gpus("a", "g0, taints: [{key: ecc, effect: NoExecute}]");
        dra.claim("c", "requests: [" + request("gpu", "tolerations: [{key: ecc}]") + "]");
        dra.allocated("c", A);
        assertThat(dra.whyBlocked(pod("q", "c"), A)).isNull();
    }

    @Test
    void aDeviceThatIsTaintedBeforeItsAllocationIsWrittenIsGivenUp() {
        dra.gpus("a", "g0");
        dra.claim("c", 1);
        PodResourceClaims pod = pod("p", "c");
        AssumedClaims assumed = dra.devices.assume(pod, A);
        dra.taintRule(DeviceTaintRule.class, "repair", HOT + ", deviceSelector: {}");
        assertThat(assumed.preBindStatus(pod.pod()))
                .isEqualTo(
                        new AssumedClaims.Lost(
                                "device gpu.example.com/a/g0, chosen for ResourceClaim c, got the taint hot:NoSchedule of DeviceTaintRule repair"));
    }
}
