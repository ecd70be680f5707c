package io.merapi.scheduler.prebind.volumes;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.volumes.PodVolumes;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.AssumedClaims.Lost;
import io.merapi.scheduler.prebind.AssumedClaims.Pending;
import io.merapi.scheduler.prebind.AssumedClaims.Ready;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** WaitForFirstConsumer claims that bind to an existing volume. */
class StaticVolumeBindingTest extends VolumeLedgerFixture {
    private static final String MARK = "/metadata/annotations/pv.kubernetes.io~1bound-by-controller";

    @BeforeEach
    void aClaimOfAClassThatProvisionsNothing() {
        storageClass("kubernetes.io/no-provisioner", "");
        claim("data");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "spec: {storageClassName: other}",
                "metadata: {annotations: {volume.beta.kubernetes.io/storage-class: other}}",
                "spec: {accessModes: [ReadOnlyMany]}",
                "spec: {volumeMode: Block}",
                "spec: {volumeAttributesClassName: gold}",
                "spec: {capacity: {storage: 1023Mi}}",
                "spec: {claimRef: {namespace: elsewhere, name: data}}",
                "spec: {claimRef: {namespace: ns, name: data, uid: earlier}}",
                "status: {phase: Released}",
                "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"
            })
    void aVolumeDoesNotSuitWith(String difference) {
        volume("v", "1Gi", "");
        assertThat(nodesFor(using("data"))).hasSize(3);
        assertThat(editVolume("v", difference)).isTrue();
        assertThat(nodesFor(using("data"))).isEmpty();
    }

    @Test
    void theSmallestVolumeThatFitsAndReachesTheNodeIsChosen() {
        volume("tiny", "1G", "");
        volume("local", "2Gi", on("a1"));
        volume("zonal", "3Gi", inZone("a"));
        assertThat(chosen(using("data"), A1)).containsExactly("local");
        assertThat(chosen(using("data"), A2)).containsExactly("zonal");
        assertThat(storage.score(using("data"), A1)).isEqualTo(0.5).isGreaterThan(storage.score(using("data"), A2));
        assertThat(storage.filterReason(using("data"), B1))
                .isEqualTo("have no free volume that suits volume claim \"data\"");
        volume("anywhere", "2500Mi", "");
        assertThat(chosen(using("data"), A2)).containsExactly("anywhere");
    }

    @Test
    void aVolumeIsFoundByAnyOfItsTermsUntilItIsGone() {
        volume("v", "1Gi", """
        nodeAffinity: {required: {nodeSelectorTerms: [
          {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [a1, b1]}, {key: topology.kubernetes.io/zone, operator: In, values: [a]}]},
          {matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [a1, b1]}]}]}}""");
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2");
        delete("PersistentVolume", "v");
        assertThat(nodesFor(using("data"))).isEmpty();
    }

    @Test
    void aSelectorPicksAmongVolumes() {
        volume("plain", "1Gi", "");
        volume("fast", "9Gi", "");
        editVolume("fast", "metadata: {labels: {speed: fast}}");
        editClaim("data", "spec: {selector: {matchLabels: {speed: fast}}}");
        assertThat(chosen(using("data"), A1)).containsExactly("fast");
    }

    @Test
    void aVolumeReservedForTheClaimComesBeforeAllOthers() {
        volume("small", "1Gi", "");
        volume("mine", "9Gi", on("a2") + ", claimRef: {namespace: ns, name: data}");
        editVolume("mine", "spec: {accessModes: [ReadOnlyMany]}, status: {phase: Pending}");
        assertThat(nodesFor(using("data"))).containsExactly("a2");
        assertThat(storage.filterReason(using("data"), A1))
                .isEqualTo(
                        "do not match the node affinity of volume \"mine\", which is reserved for volume claim \"data\"");
        AssumedClaims assumed = storage.assume(using("data"), A2);
        write(pendingWrites(assumed));
        assertThat(field("PersistentVolume", "mine", "/spec/claimRef/uid"))
                .isEqualTo(ref("PersistentVolumeClaim", "data").uid());
        assertThat(field("PersistentVolume", "mine", MARK)).isEmpty();
        editVolume("mine", "status: {phase: Available}");
        assertThat(assumed.rollbackWrites(POD)).isEmpty();
    }

    @Test
    void theClaimsOfOnePodGetDifferentVolumesSmallestFirst() {
        claim("big", "2Gi", "ReadWriteOnce");
        volume("two", "2Gi", "");
        assertThat(nodesFor(using("big", "data"))).isEmpty();
        volume("three", "3Gi", "");
        assertThat(chosen(using("big", "data"), A1)).containsExactly("three", "two");
    }

    @Test
    void twoPodsNeverGetOneVolume() {
        claim("other");
        volume("v", "1Gi", "");
        AssumedClaims first = storage.assume(using("data"), A1);
        assertThat(nodesFor(using("other"))).isEmpty();
        first.release();
        assertThat(chosen(using("other"), B1)).containsExactly("v");
    }

    @Test
    void podsThatShareAClaimFollowTheVolumeThatTheFirstChose() {
        volume("east", "1Gi", inZone("a"));
        volume("west", "1Gi", inZone("b"));
        AssumedClaims first = storage.assume(using("data"), A1);
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2");
        AssumedClaims second = storage.assume(using("data"), A2);
        assertThat(pendingWrites(second)).isEqualTo(pendingWrites(first));
        first.release();
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2");
        second.release();
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2", "b1");
    }

    @Test
    void preBindReservesTheVolumeAndIsReadyOnceTheClaimIsBound() {
        volume("v", "1Gi", "");
        AssumedClaims assumed = storage.assume(using("data"), A1);
        assertThat(editVolume("v", ""))
                .as("a new version, which the write must name")
                .isTrue();
        write(pendingWrites(assumed));
        assertThat(field("PersistentVolume", "v", "/spec/claimRef/name")).isEqualTo("data");
        assertThat(field("PersistentVolume", "v", MARK)).isEqualTo("yes");
        var waiting = new Pending(List.of(), "volume claim \"data\" to be bound to volume \"v\"");
        assertThat(assumed.preBindStatus(POD)).isEqualTo(waiting);
        editClaim("data", "spec: {volumeName: v}");
        assertThat(assumed.preBindStatus(POD)).isEqualTo(waiting);
        bind("data", "v");
        assertThat(assumed.preBindStatus(POD)).isEqualTo(new Ready());
        assertThat(assumed.rollbackWrites(POD)).isEmpty();
    }

    @Test
    void anAssumedVolumeIsLostWhenItIsChangedTakenOrDeleted() {
        volume("v", "1Gi", "");
        AssumedClaims assumed = storage.assume(using("data"), A1);
        select("data", "b1");
        assertThat(assumed.preBindStatus(POD))
                .isEqualTo(new Lost("volume claim \"data\" is being provisioned for node \"b1\""));
        editVolume("v", "spec: {storageClassName: other}");
        assertThat(assumed.preBindStatus(POD))
                .isEqualTo(new Lost("volume \"v\" no longer suits volume claim \"data\""));
        editVolume("v", "spec: {claimRef: {namespace: ns, name: rival}}");
        assertThat(assumed.preBindStatus(POD))
                .isEqualTo(new Lost("volume \"v\", which was meant for volume claim \"data\", went to another claim"));
        assertThat(assumed.rollbackWrites(POD)).isEmpty();
        delete("PersistentVolume", "v");
        assertThat(assumed.preBindStatus(POD))
                .isEqualTo(new Lost("volume \"v\", which was meant for volume claim \"data\", was deleted"));
    }

    @Test
    void aClaimBoundToAnotherVolumeIsCheckedAgainstThatOne() {
        volume("v", "1Gi", "");
        AssumedClaims here = storage.assume(using("data"), A1);
        AssumedClaims there = storage.assume(using("data"), B1);
        volume("w", "1Gi", inZone("b"));
        bind("data", "w");
        assertThat(here.preBindStatus(POD))
                .isEqualTo(new Lost("volume \"w\" of volume claim \"data\" cannot be used on node \"a1\""));
        assertThat(there.preBindStatus(POD)).isEqualTo(new Ready());
    }

    @Test
    void rollbackFreesAVolumeThatIsReservedAndNotBound() {
        volume("v", "1Gi", "");
        claim("other");
        AssumedClaims assumed = storage.assume(using("data"), A1);
        write(pendingWrites(assumed));
        write(assumed.rollbackWrites(POD));
        assumed.release();
        assertThat(field("PersistentVolume", "v", MARK)).isEmpty();
        assertThat(chosen(using("other"), A1)).containsExactly("v");
    }

    @Test
    void rollbackLeavesAVolumeThatTheControllerHasBegunToBind() {
        volume("v", "1Gi", "");
        AssumedClaims assumed = storage.assume(using("data"), A1);
        write(pendingWrites(assumed));
        editVolume("v", "status: {phase: Bound}");
        assertThat(assumed.rollbackWrites(POD)).isEmpty();
    }

    @Test
    void aGangTakesOneLocalVolumeOnEachNode() {
        List<NodeFacts> nodes =
                IntStream.range(0, 300).mapToObj(i -> node("n" + i, "")).toList();
        nodes.forEach(node -> volume("on-" + node.name(), "1Gi", on(node.name())));
        for (int i = 0; i < nodes.size(); i++) {
            claim("c" + i);
            PodVolumes podClaims = using("c" + i);
            assertThat(nodes.stream()
                            .filter(node -> storage.filterReason(podClaims, node) == null)
                            .toList())
                    .isEqualTo(nodes.subList(i, nodes.size()));
            storage.assume(podClaims, nodes.get(i));
        }
    }
}
