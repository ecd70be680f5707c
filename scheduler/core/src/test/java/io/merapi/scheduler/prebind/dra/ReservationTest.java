package io.merapi.scheduler.prebind.dra;

import static io.merapi.scheduler.prebind.dra.Rig.due;
import static io.merapi.scheduler.prebind.dra.Rig.node;
import static io.merapi.scheduler.prebind.dra.Rig.pod;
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

class ReservationTest {
    private static final NodeFacts A = node("a");
    private static final NodeFacts B = node("b");
    private static final PodResourceClaims P = pod("p", "c");
    private static final PodResourceClaims Q = pod("q", "c");

    private final Rig rig = new Rig();

    @BeforeEach
    void twoNodesWithOneDeviceEach() {
        rig.gpus("a", "g0");
        rig.gpus("b", "g0");
        rig.claim("c", 1);
        rig.claim("rival", 1);
    }

    private void giveUp(AssumedClaims assumedClaims, PodResourceClaims needs) {
        List<ClaimWrite> undoing = assumedClaims.rollbackWrites(needs.pod());
        assumedClaims.release();
        rig.send(undoing);
    }

    private void assertLost(AssumedClaims assumedClaims, String cause) {
        assertThat(assumedClaims.preBindStatus(P.pod())).isEqualTo(new AssumedClaims.Lost(cause));
    }

    @Test
    void theFinalizerGoesFirstAndReadinessAwaitsTheWatch() {
        rig.change("c", "metadata: {finalizers: [other.io/keep]}");
        AssumedClaims assumedClaims = rig.devices.assume(P, A);
        rig.write(due(assumedClaims, P));
        assertThat(rig.stored("c").at("/metadata/finalizers"))
                .hasToString("[\"other.io/keep\",\"resource.kubernetes.io/delete-protection\"]");
        assertThat(rig.results("c")).isEmpty();
        List<ClaimWrite> allocation = due(assumedClaims, P);
        rig.send(allocation);
        assertThat(assumedClaims.preBindStatus(P.pod()))
                .isEqualTo(new AssumedClaims.Pending(allocation, "ResourceClaim c to be reserved"));
        rig.watch();
        assertThat(assumedClaims.preBindStatus(P.pod())).isEqualTo(new AssumedClaims.Ready());
        assumedClaims.release();
        assertThat(rig.devices.cleanupWrites()).isEmpty();
        assertThat(rig.refusal("rival", A)).isNotNull();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGangIsReservedInTwoWritesWithoutConflict(boolean allocated) {
        if (allocated) {
            rig.allocate("c", "a", "g0");
        }
        var grants = new LinkedHashMap<PodResourceClaims, AssumedClaims>();
        IntStream.range(0, 100)
                .mapToObj(i -> pod("p" + i, "c"))
                .forEach(pod -> grants.put(pod, rig.devices.assume(pod, A)));
        for (int round = 0; round < 2; round++) {
            var writes = new ArrayList<ClaimWrite>();
            grants.forEach((pod, assumedClaims) -> {
                if (assumedClaims.preBindStatus(pod.pod()) instanceof AssumedClaims.Pending pending) {
                    writes.addAll(pending.writes());
                }
            });
            rig.write(writes);
        }
        grants.forEach((pod, assumedClaims) ->
                assertThat(assumedClaims.preBindStatus(pod.pod())).isEqualTo(new AssumedClaims.Ready()));
        assertThat(rig.accepted).isEqualTo(2);
        assertThat(rig.conflicts).isZero();
    }

    @Test
    void aConflictIsFollowedByAWriteThatKeepsTheOtherConsumer() {
        rig.allocate("c", "a", "g0");
        AssumedClaims assumedClaims = rig.devices.assume(P, A);
        List<ClaimWrite> stale = due(assumedClaims, P);
        rig.change("c", "status: {reservedFor: [{apiGroup: x.io, resource: things, name: t, uid: t}]}");
        rig.write(stale);
        rig.write(due(assumedClaims, P));
        assertThat(rig.reservedFor("c")).containsExactly("t", "p");
        assertThat(rig.stored("c").at("/status/reservedFor/0/apiGroup").asText())
                .isEqualTo("x.io");
    }

    @Test
    void aDeviceThatAnotherSchedulerTookIsLostEvenIfBothWritesLanded() {
        AssumedClaims assumedClaims = rig.prepare(P, A);
        rig.allocate("rival", "a", "g0", "r");
        assertLost(assumedClaims, "device gpu.example.com/a/g0, chosen for ResourceClaim c, went to another claim");
        giveUp(assumedClaims, P);
        rig.watch();
        assertThat(rig.results("c")).isEmpty();
        assertThat(rig.refusal(P, A)).startsWith("have too few free devices");
    }

    @Test
    void aClaimAllocatedElsewhereIsLostAndLeftAlone() {
        AssumedClaims assumedClaims = rig.devices.assume(P, A);
        rig.allocate("c", "b", "g0", "r");
        assertLost(assumedClaims, "ResourceClaim c was allocated other devices");
        assertThat(assumedClaims.rollbackWrites(P.pod())).isEmpty();
        assertThat(rig.refusal("rival", A)).isNull();
    }

    @Test
    void anotherSchedulersAllocationOnTheSameNodeIsAdopted() {
        rig.gpus("a", "g0", "g1");
        AssumedClaims assumedClaims = rig.devices.assume(P, A);
        rig.allocate("c", "a", "g1", "r");
        rig.write(due(assumedClaims, P));
        assertThat(rig.reservedFor("c")).containsExactly("r", "p");
        assertThat(rig.allocated("rival", A)).containsExactly("gpu=g0");
    }

    @Test
    void aDeletedClaimOrWithdrawnDeviceIsLost() {
        AssumedClaims assumedClaims = rig.devices.assume(P, A);
        rig.gpus("a", "g9");
        assertLost(
                assumedClaims,
                "device gpu.example.com/a/g0, chosen for ResourceClaim c, was changed or withdrawn by its driver");
        rig.change("c", "metadata: {uid: successor}");
        assertLost(assumedClaims, "ResourceClaim c was deleted");
        assertThat(assumedClaims.rollbackWrites(P.pod())).isEmpty();
        assumedClaims.release();
        assertThat(rig.delete(ResourceClaim.class, "c")).isFalse();
        assertThat(rig.refusal(P, A)).isNull();
    }

    @Test
    void undoingDeallocatesOnlyWhenNobodyIsLeft() {
        AssumedClaims first = rig.prepare(P, A);
        AssumedClaims second = rig.prepare(Q, A);
        giveUp(first, P);
        rig.watch();
        assertThat(rig.reservedFor("c")).containsExactly("q");
        giveUp(second, Q);
        assertThat(rig.refusal("rival", A)).as("until the watch shows it").isNotNull();
        rig.watch();
        assertThat(rig.stored("c").get("status")).isEmpty();
        assertThat(rig.refusal("rival", A)).isNull();
    }

    @Test
    void undoingKeepsAnAllocationThatNoSchedulerMade() {
        rig.allocate("c", "a", "g0");
        assertThat(rig.refusal(P, B)).startsWith("cannot reach");
        giveUp(rig.prepare(P, A), P);
        assertThat(rig.reservedFor("c")).isEmpty();
        assertThat(rig.results("c")).containsExactly("gpu=g0");
    }

    @Test
    void aBoundPodsReservationIsNeverUndone() {
        AssumedClaims assumedClaims = rig.prepare(P, A);
        rig.devices.countBound(P, "a");
        assertThat(assumedClaims.rollbackWrites(P.pod())).isEmpty();
    }

    @Test
    void anUndoingThatMetAConflictIsFinishedLater() {
        AssumedClaims first = rig.prepare(P, A);
        AssumedClaims second = rig.prepare(Q, A);
        giveUp(first, P);
        giveUp(second, Q);
        assertThat(rig.conflicts).isEqualTo(1);
        rig.watch();
        rig.write(rig.devices.cleanupWrites());
        assertThat(rig.stored("c").get("status")).isEmpty();
        assertThat(rig.devices.cleanupWrites()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void devicesInAWriteOfUnknownFateGoToNobodyElse(boolean landsFirst) {
        AssumedClaims assumedClaims = rig.devices.assume(P, A);
        rig.write(due(assumedClaims, P));
        List<ClaimWrite> inFlight = due(assumedClaims, P);
        List<ClaimWrite> undoing = assumedClaims.rollbackWrites(P.pod());
        assumedClaims.release();
        assertThat(rig.refusal("rival", A)).startsWith("have too few free devices");
        rig.send(landsFirst ? inFlight : undoing);
        rig.write(landsFirst ? undoing : inFlight);
        assertThat(rig.conflicts).isEqualTo(1);
        assertThat(rig.refusal("rival", A) != null).isEqualTo(landsFirst);
        rig.write(rig.devices.cleanupWrites());
        assertThat(rig.results("c")).isEmpty();
        assertThat(rig.refusal("rival", A)).isNull();
    }

    @Test
    void aGrantReleasedWithoutUndoingIsCleanedUpToo() {
        AssumedClaims assumedClaims = rig.devices.assume(P, A);
        rig.write(due(assumedClaims, P));
        due(assumedClaims, P);
        assumedClaims.release();
        assertThat(rig.refusal("rival", A)).isNotNull();
        rig.write(rig.devices.cleanupWrites());
        assertThat(rig.refusal("rival", A)).isNull();
    }

    @Test
    void aReservationThatIsBeingUndoneIsNotTrusted() {
        giveUp(rig.prepare(P, A), P);
        AssumedClaims again = rig.devices.assume(P, A);
        assertThat(again.preBindStatus(P.pod())).isInstanceOf(AssumedClaims.Pending.class);
        rig.watch();
        assertLost(again, "ResourceClaim c was deallocated");
    }

    private void leaveReservedOnA(String... pods) {
        rig.change("c", "metadata: {finalizers: [resource.kubernetes.io/delete-protection]}");
        rig.allocate("c", "a", "g0", pods);
    }

    @Test
    void afterARestartThePodPrefersItsAllocationAndNeedsNoWrite() {
        leaveReservedOnA("p");
        assertThat(rig.devices.score(P, A)).isEqualTo(1);
        assertThat(rig.devices.score(P, B)).isZero();
        assertThat(rig.devices.assume(P, A).preBindStatus(P.pod())).isEqualTo(new AssumedClaims.Ready());
    }

    @Test
    void afterARestartThePodCanMoveToAnotherNode() {
        leaveReservedOnA("p");
        rig.prepare(P, B);
        assertThat(rig.stored("c")
                        .at("/status/allocation/devices/results/0/pool")
                        .asText())
                .isEqualTo("b");
        assertThat(rig.reservedFor("c")).containsExactly("p");
        assertThat(rig.refusal("rival", A)).isNull();
    }

    @Test
    void anAllocationThatAnotherPodReliesOnDoesNotMove() {
        leaveReservedOnA("p");
        AssumedClaims moving = rig.devices.assume(P, B);
        leaveReservedOnA("p", "q");
        assertLost(moving, "ResourceClaim c was allocated other devices");
        moving.release();
        assertThat(rig.refusal(P, B)).isEqualTo("cannot reach the devices of ResourceClaim c");
    }
}
