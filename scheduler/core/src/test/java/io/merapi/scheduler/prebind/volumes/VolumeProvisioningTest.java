package io.merapi.scheduler.prebind.volumes;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.AssumedClaims.Lost;
import io.merapi.scheduler.prebind.AssumedClaims.Pending;
import io.merapi.scheduler.prebind.AssumedClaims.Ready;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** WaitForFirstConsumer claims for which a volume is provisioned. */
class VolumeProvisioningTest extends VolumeLedgerFixture {
    @BeforeEach
    void aClaimOfAClassThatProvisions() {
        storageClass("disk", "");
        claim("data");
    }

    @Test
    void onlyAllowedTopologiesAreProvisionedThoughAnExistingVolumeMayBeAnywhere() {
        storageClass(
                "disk",
                "allowedTopologies: [{}, {matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [b]}]}]");
        assertThat(storage.filterReason(using("data"), A1))
                .isEqualTo(
                        "are outside the allowed topologies of storage class \"std\", which volume claim \"data\" uses");
        volume("v", "1Gi", on("a2"));
        assertThat(nodesFor(using("data"))).containsExactly("a2", "b1");
        assertThat(storage.score(using("data"), A2)).isGreaterThan(storage.score(using("data"), B1));
    }

    @Test
    void capacityCountsOnlyIfTheDriverReportsIt() {
        put(
                "CSIStorageCapacity",
                "a",
                "storageClassName: std, capacity: 1Gi, nodeTopology: {matchLabels: {topology.kubernetes.io/zone: a}}");
        put("CSIStorageCapacity", "b", "storageClassName: std, capacity: 9Gi, maximumVolumeSize: 1G, nodeTopology: {}");
        put("CSIStorageCapacity", "nowhere", "storageClassName: std, capacity: 9Gi");
        put("CSIStorageCapacity", "unknown", "storageClassName: std, nodeTopology: {}");
        put("CSIStorageCapacity", "other", "storageClassName: other, capacity: 9Gi, nodeTopology: {}");
        put("CSIDriver", "disk", "spec: {storageCapacity: false}");
        assertThat(nodesFor(using("data"))).hasSize(3);
        put("CSIDriver", "disk", "spec: {storageCapacity: true}");
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2");
        assertThat(storage.filterReason(using("data"), B1))
                .isEqualTo("have too little capacity in storage class \"std\" for volume claim \"data\"");
        delete("CSIStorageCapacity", "a");
        assertThat(nodesFor(using("data"))).isEmpty();
    }

    @Test
    void aSelectedNodeIsTheOnlyOneAndIsNotOursToUndo() {
        volume("v", "1Gi", "");
        select("data", "a2");
        assertThat(nodesFor(using("data"))).containsExactly("a2");
        assertThat(storage.filterReason(using("data"), A1))
                .isEqualTo("cannot use volume claim \"data\", which is being provisioned for another node");
        AssumedClaims assumed = storage.assume(using("data"), A2);
        assertThat(pendingWrites(assumed)).isEmpty();
        assertThat(assumed.rollbackWrites(POD)).isEmpty();
    }

    @Test
    void preBindSelectsTheNodeAndIsReadyOnceClaimAndVolumeAreBothSeen() {
        AssumedClaims assumed = storage.assume(using("data"), A1);
        write(pendingWrites(assumed));
        assertThat(selected("data")).isEqualTo("a1");
        assertThat(assumed.preBindStatus(POD))
                .isEqualTo(new Pending(List.of(), "a volume to be provisioned for volume claim \"data\""));
        editClaim(
                "data", "metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: made}");
        assertThat(pendingWrites(assumed)).isEmpty();
        volume("made", "1Gi", inZone("a"));
        assertThat(assumed.preBindStatus(POD)).isEqualTo(new Ready());
        assertThat(assumed.rollbackWrites(POD)).isEmpty();
    }

    @Test
    void failedProvisioningLosesTheAssumedVolumeAndTheNextPodStartsAfresh() {
        AssumedClaims assumed = storage.assume(using("data"), A1);
        write(pendingWrites(assumed));
        select("data", "null");
        var lost = new Lost("no volume could be provisioned for volume claim \"data\" on node \"a1\"");
        assertThat(assumed.preBindStatus(POD)).isEqualTo(lost);
        AssumedClaims next = storage.assume(using("data"), B1);
        assumed.release();
        assertThat(nodesFor(using("data"))).containsExactly("b1");
        write(pendingWrites(next));
        assertThat(selected("data")).isEqualTo("b1");
    }

    @Test
    void aChangeBeforeOurWriteLandsIsNotAProvisioningFailure() {
        AssumedClaims assumed = storage.assume(using("data"), A1);
        List<ClaimWrite> first = pendingWrites(assumed);
        assertThat(editClaim("data", "metadata: {labels: {seen: 'yes'}}")).isTrue();
        assertThat(pendingWrites(assumed)).hasSize(1).isNotEqualTo(first);
    }

    @Test
    void anAssumedVolumeIsLostWhenSomeoneSelectsAnotherNode() {
        AssumedClaims assumed = storage.assume(using("data"), A1);
        assertThat(pendingWrites(assumed)).hasSize(1);
        select("data", "b1");
        assertThat(assumed.preBindStatus(POD))
                .isEqualTo(new Lost("volume claim \"data\" is being provisioned for node \"b1\""));
        assertThat(assumed.rollbackWrites(POD)).isEmpty();
    }

    @Test
    void anAssumedVolumeIsLostWithItsStorageClass() {
        AssumedClaims assumed = storage.assume(using("data"), A1);
        delete("StorageClass", "std");
        assertThat(assumed.preBindStatus(POD))
                .isEqualTo(new Lost("storage class \"std\" of volume claim \"data\" was deleted"));
    }

    @Test
    void podsThatShareAClaimForOneNodeStayTogether() {
        AssumedClaims first = storage.assume(using("data"), A2);
        assertThat(nodesFor(using("data"))).containsExactly("a2");
        assertThat(storage.filterReason(using("data"), A1))
                .isEqualTo(
                        "cannot use volume claim \"data\", which serves one node only and is to be provisioned for another");
        first.release();
        assertThat(nodesFor(using("data"))).hasSize(3);
    }

    @Test
    void aGangSpreadsOverAClaimForManyNodesWhichIsProvisionedOnce() {
        claim("data", "1Gi", "ReadWriteMany");
        AssumedClaims first = storage.assume(using("data"), A1);
        assertThat(storage.score(using("data"), A2)).isGreaterThan(storage.score(using("data"), B1));
        List<AssumedClaims> gang = List.of(first, storage.assume(using("data"), A2), storage.assume(using("data"), B1));
        assertThat(gang)
                .allSatisfy(assumed -> assertThat(pendingWrites(assumed)).isEqualTo(pendingWrites(first)));
        write(pendingWrites(first));
        assertThat(gang)
                .allSatisfy(assumed -> assertThat(pendingWrites(assumed)).isEmpty());
        volume("made", "1Gi", "");
        bind("data", "made");
        assertThat(gang)
                .allSatisfy(assumed -> assertThat(assumed.preBindStatus(POD)).isEqualTo(new Ready()));
    }

    @Test
    void theNodeIsThatOfAPodThatIsStillPlaced() {
        claim("data", "1Gi", "ReadWriteMany");
        AssumedClaims first = storage.assume(using("data"), A1);
        AssumedClaims second = storage.assume(using("data"), B1);
        first.release();
        write(pendingWrites(second));
        assertThat(selected("data")).isEqualTo("b1");
    }

    @Test
    void onlyTheLastPodOfAGangUndoesTheSelection() {
        AssumedClaims first = storage.assume(using("data"), A1);
        AssumedClaims second = storage.assume(using("data"), A1);
        write(pendingWrites(first));
        assertThat(first.rollbackWrites(POD)).isEmpty();
        write(second.rollbackWrites(POD));
        first.release();
        second.release();
        assertThat(selected("data")).isEmpty();
        assertThat(nodesFor(using("data"))).hasSize(3);
    }

    @Test
    void aPodWithALostClaimWritesNothingForItsOthers() {
        claim("doomed");
        AssumedClaims assumed = storage.assume(using("data", "doomed"), A1);
        assertThat(pendingWrites(assumed)).hasSize(2);
        delete("PersistentVolumeClaim", "doomed");
        assertThat(assumed.preBindStatus(POD)).isInstanceOf(Lost.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPodThatTheSharedVolumeTurnsOutNotToServeIsPlacedAgain(boolean byLabel) {
        claim("data", "1Gi", "ReadWriteMany");
        AssumedClaims near = storage.assume(using("data"), A1);
        AssumedClaims far = storage.assume(using("data"), B1);
        write(pendingWrites(near));
        volume("made", "1Gi", byLabel ? "" : inZone("a"));
        editVolume("made", byLabel ? "metadata: {labels: {topology.kubernetes.io/zone: a}}" : "");
        bind("data", "made");
        assertThat(near.preBindStatus(POD)).isEqualTo(new Ready());
        assertThat(far.preBindStatus(POD))
                .isEqualTo(new Lost("volume \"made\" of volume claim \"data\" cannot be used on node \"b1\""));
        far.release();
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2");
    }
}
