package io.merapi.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import org.junit.jupiter.api.RepeatedTest;

/** Cluster-scoped objects that one test creates are gone before the next. */
@EndToEnd
class ClusterCleanerTest {
    @RepeatedTest(2)
    void whatATestAddsToTheWholeClusterIsGoneForTheNext(Cluster cluster) {
        assertThat(cluster.kubectl(
                                "get",
                                "hypernodes,pv,storageclasses,csinodes,csidrivers,deviceclasses,resourceslices",
                                "-o",
                                "name")
                        .orThrow()
                        .stdout())
                .isEmpty();

        cluster.apply("""
    ---
    {apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: a},
      spec: {tier: 1, members: [{type: Node, selector: {exactMatch: {name: a}}}]}}
    ---
    {apiVersion: v1, kind: PersistentVolume, metadata: {name: a, finalizers: [merapi.io/test]},
      spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: a, volumeHandle: a}}}
    ---
    {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: a}, provisioner: a}
    ---
    {apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: a}, spec: {drivers: []}}
    ---
    {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: a}, spec: {}}
    ---
    {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: a}, spec: {}}
    ---
    {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: a},
      spec: {driver: a.example.com, allNodes: true, pool: {name: a, generation: 1, resourceSliceCount: 1}}}
    """);
    }
}
