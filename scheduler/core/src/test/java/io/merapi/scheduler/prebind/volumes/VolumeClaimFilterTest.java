package io.merapi.scheduler.prebind.volumes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.volumes.PodVolumes;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.AssumedClaims.Lost;
import io.merapi.scheduler.prebind.AssumedClaims.Ready;
import io.merapi.scheduler.prebind.ClaimLedger.ClaimProblem;
import io.merapi.scheduler.prebind.ClaimUsage;
import org.junit.jupiter.api.Test;

/** Claims that keep a pod off every node, and which nodes can use the volume of a bound claim. */
class VolumeClaimFilterTest extends VolumeLedgerFixture {
    @Test
    void aPodWithoutSuchVolumesNeedsNothing() {
        assertThat(volumes("{name: a, emptyDir: {}}, {name: b, nfs: {server: s, path: /}}"))
                .isSameAs(PodVolumes.NONE);
        assertThat(PodVolumes.of(PartialPod.of(new Pod()))).isSameAs(PodVolumes.NONE);
        assertThat(nodesFor(PodVolumes.NONE)).containsExactly("a1", "a2", "b1");
        assertThat(storage.assume(PodVolumes.NONE, A1).preBindStatus(POD)).isEqualTo(new Ready());
    }

    @Test
    void aClaimNamedTwiceIsNeededOnce() {
        assertThat(using("data", "data")).isEqualTo(using("data"));
    }

    @Test
    void aMissingLostOrTerminatingClaimBlocksThePod() {
        assertWaits(using("data"), "volume claim \"data\" does not exist");
        bound("data", "");
        assertThat(storage.claimProblem(using("data"))).isNull();
        editClaim("data", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
        assertWaits(using("data"), "volume claim \"data\" is being deleted");
        editClaim("data", "status: {phase: Lost}");
        assertWaits(using("data"), "volume claim \"data\" has lost its volume \"pv-data\"");
    }

    @Test
    void anUnboundClaimWithImmediateBindingBlocksThePod() {
        claim("data");
        assertWaits(using("data"), "volume claim \"data\" is not bound, and its storage class \"std\" does not exist");
        put("StorageClass", "std", "provisioner: disk");
        assertWaits(using("data"), "volume claim \"data\" has not been given a volume of storage class \"std\" yet");
        editClaim("data", "metadata: {annotations: {volume.beta.kubernetes.io/storage-class: ''}}");
        assertWaits(using("data"), "volume claim \"data\" is not bound, and has no storage class");
    }

    @Test
    void aClaimIsBoundOnlyOnceTheControllerSaysSoAndItsVolumeExists() {
        storageClass("disk", "");
        claim("data");
        editClaim("data", "spec: {volumeName: v}");
        assertWaits(using("data"), "volume claim \"data\" is not yet bound to volume \"v\"");
        bind("data", "v");
        delete("PersistentVolume", "v");
        assertWaits(using("data"), "volume claim \"data\" names volume \"v\", which does not exist");
    }

    @Test
    void whatCannotBeReadIsUnsupportedAndHarmsNoOtherClaim() {
        storageClass("disk", "");
        claim("odd", "1e9999", "ReadWriteOnce");
        volume("odd", "1e9999", "");
        claim("data");
        assertThat(storage.claimProblem(using("odd")))
                .isEqualTo(new ClaimProblem("volume claim \"odd\" asks for a size that cannot be read", true));
        assertThat(chosen(using("data"), A1)).isEmpty();
        put("StorageClass", "std", "volumeBindingMode: Later");
        assertThat(storage.claimProblem(using("data")))
                .isEqualTo(new ClaimProblem(
                        "storage class \"std\" of volume claim \"data\" has the unknown volumeBindingMode \"Later\"",
                        true));
    }

    @Test
    void anObjectWithOnlyANameCanBeAddedAndDeleted() {
        for (var watchedKind : VolumeLedger.WATCHED_KINDS) {
            String kind = watchedKind.kind().getSimpleName();
            assertThat(put(kind, "bare", "")).as(kind).isTrue();
            assertThat(put(kind, "bare", "metadata: {annotations: {note: nothing}}"))
                    .as(kind)
                    .isFalse();
            assertThat(delete(kind, "bare")).as(kind).isTrue();
        }
    }

    @Test
    void deletingAnEarlierClaimOfTheSameNameKeepsTheNewOne() {
        bound("data", "");
        assertThat(storage.apply(watchedKind("PersistentVolumeClaim")
                        .onDeletion()
                        .apply(new ObjectRef("ns", "data", "earlier"))))
                .isFalse();
        assertThat(storage.claimProblem(using("data"))).isNull();
    }

    @Test
    void anEphemeralVolumeNeedsAClaimThatThePodControls() {
        PodVolumes podClaims = volumes("{name: tmp, ephemeral: {}}");
        assertWaits(podClaims, "volume claim \"p-tmp\" has not been created for the pod's ephemeral volume yet");
        bound("p-tmp", on("a2"));
        editClaim("p-tmp", "metadata: {ownerReferences: [{uid: pod-uid}, {uid: other, controller: true}]}");
        assertWaits(
                podClaims,
                "volume claim \"p-tmp\" has the name of the pod's ephemeral volume, but was not created for the pod");
        editClaim("p-tmp", "metadata: {ownerReferences: [{uid: pod-uid, controller: true}]}");
        editVolume("pv-p-tmp", "metadata: {labels: {topology.kubernetes.io/zone: b}}");
        assertThat(nodesFor(podClaims)).containsExactly("a2");
    }

    @Test
    void everyBoundVolumeMustReachTheNode() {
        bound("one", inZone("a"));
        bound("two", on("a2, b1"));
        assertThat(nodesFor(using("one", "two"))).containsExactly("a2");
        assertThat(storage.filterReason(using("one"), B1))
                .isEqualTo("do not match the node affinity of volume \"pv-one\" of volume claim \"one\"");
        assertThat(storage.assume(using("one"), A1).preBindStatus(POD)).isEqualTo(new Ready());
        assertThatThrownBy(() -> storage.assume(using("one"), B1)).hasMessageContaining("node b1 was taken");
    }

    @Test
    void anEmptyTermMatchesNoNodeAndATestOfFieldsEveryNode() {
        bound("empty", "nodeAffinity: {required: {nodeSelectorTerms: [{}]}}");
        bound(
                "field",
                "nodeAffinity: {required: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [a1]}]}]}}");
        assertThat(nodesFor(using("empty"))).isEmpty();
        assertThat(nodesFor(using("field"))).containsExactly("a1", "a2", "b1");
    }

    @Test
    void zoneLabelsConfineAVolumeOnNodesThatHaveAny() {
        bound("data", "");
        editVolume("pv-data", "metadata: {labels: {failure-domain.beta.kubernetes.io/zone: b__c}}");
        assertThat(nodesFor(using("data"))).containsExactly("b1");
        assertThat(storage.filterReason(using("data"), node("plain", ""))).isNull();
        assertThat(storage.filterReason(using("data"), node("regional", "topology.kubernetes.io/region: r")))
                .isEqualTo("are outside the zone or region of volume \"pv-data\" of volume claim \"data\"");
        editVolume("pv-data", "metadata: {labels: {failure-domain.beta.kubernetes.io/zone: b____c}}");
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2", "b1");
    }

    @Test
    void aMigratedVolumeGoesByItsDriversLabelForZones() {
        NodeFacts node = node("n1", "topology.ebs.csi.aws.com/zone: a");
        bound("affine", "awsElasticBlockStore: {volumeID: v1}, " + inZone("a"));
        bound("labelled", "awsElasticBlockStore: {volumeID: v2}");
        editVolume("pv-labelled", "metadata: {labels: {topology.kubernetes.io/zone: b}}");
        assertThat(storage.filterReason(using("affine"), node)).contains("node affinity");
        assertThat(storage.filterReason(using("labelled"), node)).isNull();
        put(
                "CSINode",
                "n1",
                "metadata: {annotations: {storage.alpha.kubernetes.io/migrated-plugins: 'other,kubernetes.io/aws-ebs'}}");
        assertThat(storage.filterReason(using("affine"), node)).isNull();
        assertThat(storage.filterReason(using("labelled"), node)).contains("node affinity");
    }

    @Test
    void aReadWriteOncePodClaimServesOnePodWhetherBoundOrPlaced() {
        bound("data", "");
        claim("data", "1Gi", "ReadWriteOncePod");
        ClaimUsage running = storage.countBound(using("data"), "unknown");
        assertWaits(using("data"), "volume claim \"data\" is ReadWriteOncePod, and another pod uses it");
        running.release();
        AssumedClaims placed = storage.assume(using("data"), A1);
        assertThat(storage.filterReason(using("data"), A1)).contains("ReadWriteOncePod");
        placed.release();
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2", "b1");
    }

    @Test
    void podsPreferTheNodeWhereASingleNodeVolumeIsInUse() {
        bound("data", "");
        storage.countBound(using("data"), "a2");
        assertThat(storage.score(using("data"), A2)).isEqualTo(1);
        assertThat(storage.score(using("data"), A1)).isZero();
    }

    @Test
    void assumedVolumesAreLostWithTheirClaim() {
        bound("data", "");
        AssumedClaims assumed = storage.assume(using("data"), A1);
        editClaim("data", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}");
        assertThat(assumed.preBindStatus(POD)).isEqualTo(new Lost("volume claim \"data\" is being deleted"));
        delete("PersistentVolumeClaim", "data");
        bound("data", "");
        assertThat(assumed.preBindStatus(POD)).isEqualTo(new Lost("volume claim \"data\" was deleted"));
    }

    @Test
    void bindingAndZonesAreTurnedOffSeparately() {
        bound("data", on("a1, b1"));
        editVolume("pv-data", "metadata: {labels: {topology.kubernetes.io/zone: a}}");
        assertThat(nodesFor(using("data"))).containsExactly("a1");
        storage.configure(true, false, true);
        assertThat(nodesFor(using("data"))).containsExactly("a1", "b1");
        storage.configure(false, true, true);
        assertThat(nodesFor(using("data"))).containsExactly("a1", "a2");
        storageClass("disk", "");
        claim("new");
        assertThat(storage.assume(using("new"), A1).preBindStatus(POD)).isEqualTo(new Ready());
    }
}
