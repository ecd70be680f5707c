package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.node;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.pendingWrites;
import static io.merapi.scheduler.prebind.dra.DeviceLedgerFixture.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The writes that allocate and reserve a ResourceClaim before a bind, and their rollback. */
class ResourceClaimPreBindTest {
    private static final NodeFacts A = node("a");
    private static final NodeFacts B = node("b");
    private static final PodResourceClaims P = pod("p", "c");
    private static final PodResourceClaims Q = pod("q", "c");

    private final DeviceLedgerFixture dra = new DeviceLedgerFixture();

    @BeforeEach
    void twoNodesWithOneDeviceEach() {
        dra.gpus("a", "g0");
        dra.gpus("b", "g0");
        dra.claim("c", 1);
        dra.claim("rival", 1);
    }

    private void giveUp(AssumedClaims assumed, PodResourceClaims podClaims) {
        List<ClaimWrite> undoing = assumed.rollbackWrites(podClaims.pod());
        assumed.release();
        dra.send(undoing);
    }

    private void assertLost(AssumedClaims assumed, String cause) {
        assertThat(assumed.preBindStatus(P.pod())).isEqualTo(new AssumedClaims.Lost(cause));
    }

    @Test
    void theFinalizerGoesFirstAndReadinessAwaitsTheWatch() {
        dra.change("c", "metadata: {finalizers: [other.io/keep]}");
        AssumedClaims assumed = dra.devices.assume(P, A);
        dra.write(pendingWrites(assumed, P));
        assertThat(dra.stored("c").at("/metadata/finalizers"))
                .hasToString("[\"other.io/keep\",\"resource.kubernetes.io/delete-protection\"]");
        assertThat(dra.results("c")).isEmpty();
        List<ClaimWrite> allocation = pendingWrites(assumed, P);
        dra.send(allocation);
        assertThat(assumed.preBindStatus(P.pod()))
                .isEqualTo(new AssumedClaims.Pending(allocation, "ResourceClaim c to be reserved"));
        dra.watch();
        assertThat(assumed.preBindStatus(P.pod())).isEqualTo(new AssumedClaims.Ready());
        assumed.release();
        assertThat(dra.devices.cleanupWrites()).isEmpty();
        assertThat(dra.whyBlocked("rival", A)).isNotNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGangIsReservedInTwoWritesWithoutConflict(boolean allocated) {
        if (allocated) {
            dra.allocate("c", "a", "g0");
        }
        var grants = new LinkedHashMap<PodResourceClaims, AssumedClaims>();
        IntStream.range(0, 100)
                .mapToObj(i -> pod("p" + i, "c"))
                .forEach(pod -> grants.put(pod, dra.devices.assume(pod, A)));
        for (int round = 0; round < 2; round++) {
            var writes = new ArrayList<ClaimWrite>();
            grants.forEach((pod, assumed) -> {
                if (assumed.preBindStatus(pod.pod()) instanceof AssumedClaims.Pending pending) {
                    writes.addAll(pending.writes());
                }
            });
            dra.write(writes);
        }
        grants.forEach(
                (pod, assumed) -> assertThat(assumed.preBindStatus(pod.pod())).isEqualTo(new AssumedClaims.Ready()));
        assertThat(dra.accepted).isEqualTo(2);
        assertThat(dra.conflicts).isZero();
    }

    @Test
    void aConflictIsFollowedByAWriteThatKeepsTheOtherConsumer() {
        dra.allocate("c", "a", "g0");
        AssumedClaims assumed = dra.devices.assume(P, A);
        List<ClaimWrite> stale = pendingWrites(assumed, P);
        dra.change("c", "status: {reservedFor: [{apiGroup: x.io, resource: things, name: t, uid: t}]}");
        dra.write(stale);
        dra.write(pendingWrites(assumed, P));
        assertThat(dra.reservedFor("c")).containsExactly("t", "p");
        assertThat(dra.stored("c").at("/status/reservedFor/0/apiGroup").asText())
                .isEqualTo("x.io");
    }

    @Test
    void aDeviceThatAnotherSchedulerTookIsLostEvenIfBothWritesLanded() {
        AssumedClaims assumed = dra.prepare(P, A);
        dra.allocate("rival", "a", "g0", "r");
        assertLost(assumed, "device gpu.example.com/a/g0, chosen for ResourceClaim c, went to another claim");
        giveUp(assumed, P);
        dra.watch();
        assertThat(dra.results("c")).isEmpty();
        assertThat(dra.whyBlocked(P, A)).startsWith("have too few free devices");
    }

    @Test
    void aClaimAllocatedElsewhereIsLostAndLeftAlone() {
        AssumedClaims assumed = dra.devices.assume(P, A);
        dra.allocate("c", "b", "g0", "r");
        assertLost(assumed, "ResourceClaim c was allocated other devices");
        assertThat(assumed.rollbackWrites(P.pod())).isEmpty();
        assertThat(dra.whyBlocked("rival", A)).isNull();
    }

    @Test
    void anotherSchedulersAllocationOnTheSameNodeIsAdopted() {
        dra.gpus("a", "g0", "g1");
        AssumedClaims assumed = dra.devices.assume(P, A);
        dra.allocate("c", "a", "g1", "r");
        dra.write(pendingWrites(assumed, P));
        assertThat(dra.reservedFor("c")).containsExactly("r", "p");
        assertThat(dra.allocated("rival", A)).containsExactly("gpu=g0");
    }

    @Test
    void aDeletedClaimOrWithdrawnDeviceIsLost() {
        AssumedClaims assumed = dra.devices.assume(P, A);
        dra.gpus("a", "g9");
        assertLost(
                assumed,
                "device gpu.example.com/a/g0, chosen for ResourceClaim c, was changed or withdrawn by its driver");
        dra.change("c", "metadata: {uid: successor}");
        assertLost(assumed, "ResourceClaim c was deleted");
        assertThat(assumed.rollbackWrites(P.pod())).isEmpty();
        assumed.release();
        assertThat(dra.delete(ResourceClaim.class, "c")).isFalse();
        assertThat(dra.whyBlocked(P, A)).isNull();
    }

    @Test
    void rollbackDeallocatesOnlyWhenNoPodIsLeft() {
        AssumedClaims first = dra.prepare(P, A);
        AssumedClaims second = dra.prepare(Q, A);
        giveUp(first, P);
        dra.watch();
        assertThat(dra.reservedFor("c")).containsExactly("q");
        giveUp(second, Q);
        assertThat(dra.whyBlocked("rival", A)).as("until the watch shows it").isNotNull();
        dra.watch();
        assertThat(dra.stored("c").get("status")).isEmpty();
        assertThat(dra.whyBlocked("rival", A)).isNull();
    }

    @Test
    void rollbackKeepsAnAllocationThatNoSchedulerMade() {
        dra.allocate("c", "a", "g0");
        assertThat(dra.whyBlocked(P, B)).startsWith("cannot reach");
        giveUp(dra.prepare(P, A), P);
        assertThat(dra.reservedFor("c")).isEmpty();
        assertThat(dra.results("c")).containsExactly("gpu=g0");
    }

    @Test
    void aBoundPodsReservationIsNeverUndone() {
        AssumedClaims assumed = dra.prepare(P, A);
        dra.devices.countBound(P, "a");
        assertThat(assumed.rollbackWrites(P.pod())).isEmpty();
    }

    @Test
    void aRollbackThatMetAConflictIsFinishedLater() {
        AssumedClaims first = dra.prepare(P, A);
        AssumedClaims second = dra.prepare(Q, A);
        giveUp(first, P);
        giveUp(second, Q);
        assertThat(dra.conflicts).isEqualTo(1);
        dra.watch();
        dra.write(dra.devices.cleanupWrites());
        assertThat(dra.stored("c").get("status")).isEmpty();
        assertThat(dra.devices.cleanupWrites()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void devicesInAnUnconfirmedWriteGoToNoOtherClaim(boolean landsFirst) {
        AssumedClaims assumed = dra.devices.assume(P, A);
        dra.write(pendingWrites(assumed, P));
        List<ClaimWrite> inFlight = pendingWrites(assumed, P);
        List<ClaimWrite> undoing = assumed.rollbackWrites(P.pod());
        assumed.release();
        assertThat(dra.whyBlocked("rival", A)).startsWith("have too few free devices");
        dra.send(landsFirst ? inFlight : undoing);
        dra.write(landsFirst ? undoing : inFlight);
        assertThat(dra.conflicts).isEqualTo(1);
        assertThat(dra.whyBlocked("rival", A) != null).isEqualTo(landsFirst);
        dra.write(dra.devices.cleanupWrites());
        assertThat(dra.results("c")).isEmpty();
        assertThat(dra.whyBlocked("rival", A)).isNull();
    }

    @Test
    void claimsReleasedWithoutARollbackAreCleanedUpToo() {
        AssumedClaims assumed = dra.devices.assume(P, A);
        dra.write(pendingWrites(assumed, P));
        pendingWrites(assumed, P);
        assumed.release();
        assertThat(dra.whyBlocked("rival", A)).isNotNull();
        dra.write(dra.devices.cleanupWrites());
        assertThat(dra.whyBlocked("rival", A)).isNull();
    }

    @Test
    void aReservationThatIsBeingUndoneIsNotTrusted() {
        giveUp(dra.prepare(P, A), P);
        AssumedClaims again = dra.devices.assume(P, A);
        assertThat(again.preBindStatus(P.pod())).isInstanceOf(AssumedClaims.Pending.class);
        dra.watch();
        assertLost(again, "ResourceClaim c was deallocated");
    }

    private void leaveReservedOnA(String... pods) {
        dra.change("c", "metadata: {finalizers: [resource.kubernetes.io/delete-protection]}");
        dra.allocate("c", "a", "g0", pods);
    }

    @Test
    void afterARestartThePodPrefersItsAllocationAndNeedsNoWrite() {
        leaveReservedOnA("p");
        assertThat(dra.devices.score(P, A)).isEqualTo(1);
        assertThat(dra.devices.score(P, B)).isZero();
        assertThat(dra.devices.assume(P, A).preBindStatus(P.pod())).isEqualTo(new AssumedClaims.Ready());
    }

    @Test
    void afterARestartThePodCanMoveToAnotherNode() {
        leaveReservedOnA("p");
        dra.prepare(P, B);
        assertThat(dra.stored("c")
                        .at("/status/allocation/devices/results/0/pool")
                        .asText())
                .isEqualTo("b");
        assertThat(dra.reservedFor("c")).containsExactly("p");
        assertThat(dra.whyBlocked("rival", A)).isNull();
    }

    @Test
    void anAllocationThatAnotherPodReliesOnDoesNotMove() {
        leaveReservedOnA("p");
        AssumedClaims moving = dra.devices.assume(P, B);
        leaveReservedOnA("p", "q");
        assertLost(moving, "ResourceClaim c was allocated other devices");
        moving.release();
        assertThat(dra.whyBlocked(P, B)).isEqualTo("cannot reach the devices of ResourceClaim c");
    }
}
