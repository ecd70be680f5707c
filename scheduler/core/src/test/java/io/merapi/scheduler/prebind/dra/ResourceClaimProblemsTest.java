package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.pod;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.podOf;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.request;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimLedger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The problems with a ResourceClaim that keep a pod off every node. */
class ResourceClaimProblemsTest {
    private static final String TEMPLATED = "spec: {resourceClaims: [{name: gpu, resourceClaimTemplateName: t}]}\n";

    private final DeviceLedgerFixture dra = new DeviceLedgerFixture();

    private void assertWaits(PodResourceClaims podClaims, String cause) {
        assertThat(dra.devices.claimProblem(podClaims)).isEqualTo(new ClaimLedger.ClaimProblem(cause, false));
    }

    @Test
    void aPodWithoutClaimsNeedsNothing() {
        assertThat(podOf("p", "spec: {}")).isSameAs(PodResourceClaims.NONE);
        assertThat(podOf("p", TEMPLATED + "status: {resourceClaimStatuses: [{name: gpu}]}"))
                .isSameAs(PodResourceClaims.NONE);
        dra.prepare(PodResourceClaims.NONE, node("a")).release();
        assertThat(dra.accepted).isZero();
    }

    @Test
    void aClaimMustExistAndStay() {
        assertWaits(pod("p", "c"), "ResourceClaim c does not exist");
        dra.claim("c", 1);
        assertThat(dra.devices.claimProblem(pod("p", "c"))).isNull();
        dra.change("c", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
        assertWaits(pod("p", "c"), "ResourceClaim c is being deleted");
        dra.delete(ResourceClaim.class, "c");
        assertWaits(pod("p", "c"), "ResourceClaim c does not exist");
    }

    @Test
    void aGeneratedClaimMustBeThePodsOwn() {
        assertWaits(podOf("p", TEMPLATED), "the ResourceClaim for gpu has not been made from its template yet");
        PodResourceClaims podClaims =
                podOf("p", TEMPLATED + "status: {resourceClaimStatuses: [{name: gpu, resourceClaimName: c}]}");
        dra.claim("c", 1);
        dra.change("c", "metadata: {ownerReferences: [{uid: p}, {uid: q, controller: true}]}");
        assertWaits(podClaims, "ResourceClaim c was not made for this pod");
        dra.change("c", "metadata: {ownerReferences: [{uid: p, controller: true}]}");
        assertThat(dra.devices.claimProblem(podClaims)).isNull();
    }

    @Test
    void everyAlternativesClassMustExistUntilTheClaimIsAllocated() {
        dra.claim(
                "c",
                "requests: [{name: gpu, firstAvailable: [{name: x, deviceClassName: gpu}, {name: z, deviceClassName: tpu}]}]");
        assertWaits(pod("p", "c"), "request gpu/z of ResourceClaim c needs DeviceClass tpu, which does not exist");
        dra.allocate("c", "a", "g0");
        assertThat(dra.whyBlocked("c", node("a"))).isNull();
    }

    @Test
    void aClaimHasAtMost32Devices() {
        dra.claim("c", "requests: [" + request("x", "count: 30") + ", " + request("z", "count: 3") + "]");
        assertWaits(pod("p", "c"), "ResourceClaim c asks for more than the 32 devices that a claim can have");
    }

    @Test
    void aClaimServesAtMost256Pods() {
        dra.claim("c", 1);
        dra.allocate(
                "c", "a", "g0", IntStream.range(0, 255).mapToObj(i -> "p" + i).toArray(String[]::new));
        AssumedClaims reservedBefore = dra.devices.assume(pod("p0", "c"), node("a"));
        AssumedClaims last = dra.devices.assume(pod("last", "c"), node("a"));
        assertThat(dra.whyBlocked(pod("extra", "c"), node("a")))
                .isEqualTo("cannot share ResourceClaim c among more pods");
        last.release();
        reservedBefore.release();
        dra.prepare(pod("extra", "c"), node("a"));
        assertWaits(pod("last", "c"), "ResourceClaim c is reserved for as many pods as a claim can be");
        assertThat(dra.whyBlocked(pod("p7", "c"), node("a"))).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            requests: [{name: r, exactly: {deviceClassName: gpu, allocationMode: Some}}]          | allocationMode "Some"
            requests: [{name: r, exactly: {deviceClassName: gpu, capacity: {requests: {m: -1}}}}] | capacity that is negative
            requests: [{name: r, exactly: {deviceClassName: gpu, capacity: {requests: {m: 10E}}}}] | or 8Ei or more
            requests: [{name: r, exactly: {deviceClassName: gpu, selectors: [{sql: x}]}}]         | a selector that is not CEL
            requests: [{name: r, someday: {}}]                                                    | an unknown kind of request
            constraints: [{someday: a.io/b}]                                                      | other than matchAttribute
            """)
    void whatIsNotSupportedSaysSo(String devices, String feature) {
        dra.claim("c", devices);
        ClaimLedger.ClaimProblem claimProblem = dra.devices.claimProblem(pod("p", "c"));
        assertThat(claimProblem.unsupported()).isTrue();
        assertThat(claimProblem.cause()).contains("ResourceClaim c uses", feature);
    }

    @Test
    void anAllocationWithBindingConditionsIsUnsupported() {
        dra.claim("c", 1);
        dra.change("c", "status: {allocation: {devices: {results: [{device: g0, bindingConditions: [Attached]}]}}}");
        assertThat(dra.whyBlocked("c", node("a"))).contains("uses binding conditions");
    }

    @Test
    void onlyARealChangeIsReported() {
        assertThat(dra.gpus("a", "g0")).isTrue();
        assertThat(dra.gpus("a", "g0")).isFalse();
        dra.claim("c", 1);
        assertThat(dra.change("c", "metadata: {labels: {a: b}}")).isFalse();
        assertThat(dra.delete(ResourceSlice.class, "a")).isTrue();
        assertThat(dra.delete(ResourceSlice.class, "a")).isFalse();
        assertThat(dra.whyBlocked("c", node("a"))).startsWith("lack the devices");
        assertThat(dra.delete(DeviceClass.class, "gpu")).isTrue();
        assertThat(dra.whyBlocked("c", node("a"))).endsWith("DeviceClass gpu, which does not exist");
    }
}
