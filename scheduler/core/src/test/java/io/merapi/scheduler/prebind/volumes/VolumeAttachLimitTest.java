package io.merapi.scheduler.prebind.volumes;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.facts.volumes.PodVolumes;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimUsage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Attach limits, and conflicts with the volumes of other pods on a node. */
class VolumeAttachLimitTest extends VolumeLedgerFixture {
    @Test
    void aDriversLimitCountsEachVolumeOnce() {
        limit("disk", 2);
        Stream.of("one", "two", "three").forEach(this::csi);
        bound("alias", "csi: {driver: disk, volumeHandle: one}");
        storage.countBound(using("one"), "a1");
        storage.countBound(using("one", "alias"), "a1");
        assertThat(storage.filterReason(using("two"), A1)).isNull();
        assertThat(storage.filterReason(using("two", "three"), A1))
                .isEqualTo("would pass their limit on volumes of driver \"disk\"");
        AssumedClaims placed = storage.assume(using("two"), A1);
        assertThat(nodesFor(using("three"))).containsExactly("a2", "b1");
        placed.release();
        assertThat(nodesFor(using("three"))).hasSize(3);
    }

    @Test
    void aNodeOverItsLimitStillTakesPodsThatAttachNothingNew() {
        limit("disk", 1);
        Stream.of("one", "two").forEach(this::csi);
        bound("foreign", "csi: {driver: other, volumeHandle: three}");
        bound("plain", "nfs: {server: s, path: /}");
        storage.countBound(using("one", "two"), "a1");
        assertThat(storage.filterReason(using("one", "foreign", "plain"), A1)).isNull();
    }

    @Test
    void anUnboundClaimCountsForItsProvisionerUntilItsVolumeIsKnown() {
        limit("disk", 1);
        storageClass("disk", "");
        claim("first");
        claim("second");
        storage.assume(using("first"), A1);
        assertThat(nodesFor(using("second"))).containsExactly("a2", "b1");
        volume("v", "1Gi", "");
        bind("first", "v");
        assertThat(nodesFor(using("second"))).hasSize(3);
    }

    @Test
    void aPodSeenBeforeItsClaimCountsOnceThatIsSeen() {
        storage.countBound(using("late"), "a1");
        limit("disk", 1);
        csi("data");
        assertThat(nodesFor(using("data"))).hasSize(3);
        csi("late");
        assertThat(nodesFor(using("data"))).containsExactly("a2", "b1");
        storage.configure(true, true, false);
        assertThat(nodesFor(using("data"))).hasSize(3);
    }

    @Test
    void anAttachmentCountsWhileNoPodUsesItsVolume() {
        limit("disk", 2);
        Stream.of("old", "one", "two").forEach(this::csi);
        put("VolumeAttachment", "va", "spec: {attacher: disk, nodeName: a1, source: {persistentVolumeName: pv-old}}");
        assertThat(nodesFor(using("one", "two"))).containsExactly("a2", "b1");
        ClaimUsage claimUsage = storage.countBound(using("old"), "a1");
        assertThat(nodesFor(using("one"))).hasSize(3);
        claimUsage.release();
        delete("VolumeAttachment", "va");
        assertThat(nodesFor(using("one", "two"))).hasSize(3);
    }

    @Test
    void inTreeDisksCountForTheDriverThatTookThemOver() {
        limit("ebs.csi.aws.com", 1);
        storageClass("kubernetes.io/aws-ebs", "");
        claim("new");
        bound("same", "awsElasticBlockStore: {volumeID: vol-1}");
        bound("other", "awsElasticBlockStore: {volumeID: vol-2}");
        storage.countBound(volumes("{awsElasticBlockStore: {volumeID: 'aws://a/vol-1'}}"), "a1");
        assertThat(storage.filterReason(using("same"), A1)).isNull();
        assertThat(storage.filterReason(using("other"), A1)).contains("ebs.csi.aws.com");
        assertThat(storage.filterReason(using("new"), A1)).contains("ebs.csi.aws.com");
    }

    @Test
    void portworxCountsOnlyWhereTheNodeSaysItIsMigrated() {
        limit("pxd.portworx.com", 0);
        PodVolumes podClaims = volumes("{portworxVolume: {volumeID: v}}");
        assertThat(storage.filterReason(podClaims, A1)).isNull();
        put(
                "CSINode",
                "a1",
                "metadata: {annotations: {storage.alpha.kubernetes.io/migrated-plugins: kubernetes.io/portworx-volume}}");
        assertThat(storage.filterReason(podClaims, A1)).contains("pxd.portworx.com");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gcePersistentDisk: {pdName: d, readOnly: true} | gcePersistentDisk: {pdName: d}                 | GCE disk "d"
        gcePersistentDisk: {pdName: d, readOnly: true} | gcePersistentDisk: {pdName: d, readOnly: true} |
        gcePersistentDisk: {pdName: d}                 | gcePersistentDisk: {pdName: e}                 |
        gcePersistentDisk: {pdName: d}                 | iscsi: {iqn: d}                                |
        awsElasticBlockStore: {volumeID: v, readOnly: true} | awsElasticBlockStore: {volumeID: v, readOnly: true} | EBS volume "v"
        iscsi: {iqn: q, lun: 1}                        | iscsi: {iqn: q, lun: 2}                        | iSCSI target "q"
        rbd: {monitors: [k, l], image: i}              | rbd: {monitors: [l, m], image: i}              | RBD image "rbd/i"
        rbd: {monitors: [k], image: i}                 | rbd: {monitors: [m], image: i}                 |
        """)
    void twoPodsOnANodeShareADiskOnlyToReadIt(String running, String next, @Nullable String conflict) {
        ClaimUsage claimUsage = storage.countBound(volumes("{" + running + "}"), "a1");
        PodVolumes podClaims = volumes("{" + next + "}");
        assertThat(storage.filterReason(podClaims, A1))
                .isEqualTo(conflict == null ? null : "have a pod that uses " + conflict);
        assertThat(storage.filterReason(podClaims, A2)).isNull();
        claimUsage.release();
        assertThat(storage.filterReason(podClaims, A1)).isNull();
    }

    private void limit(String driver, int count) {
        put(
                "CSINode",
                "a1",
                "spec: {drivers: [{name: unlimited}, {name: %s, allocatable: {count: %d}}]}".formatted(driver, count));
    }

    private void csi(String claim) {
        bound(claim, "csi: {driver: disk, volumeHandle: %s}".formatted(claim));
    }
}
