package io.merapi.e2e.apiclient;

import static io.merapi.e2e.harness.NodeFixture.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.nodefailure.TerminatingPod;
import io.merapi.api.pod.PartialPod;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.e2e.harness.NodeFaults;
import io.merapi.sandbox.config.KubeconfigFile;
import io.vertx.core.Vertx;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

/**
 * Whether a lost pod may be force-deleted depends on its volumes, which are decoded from protobuf. Each volume type
 * must give the same result as in JSON.
 */
@EndToEnd
class TerminatingPodsTest {
    private static final String MOUNTED = "volumeMounts: [{name: v, mountPath: /v}]";
    private static final List<String> WITH_READ_ONLY_FIELD = List.of(
            "persistentVolumeClaim: {claimName: c",
            "gcePersistentDisk: {pdName: p",
            "awsElasticBlockStore: {volumeID: v",
            "nfs: {server: s, path: /",
            "iscsi: {targetPortal: '127.0.0.1:3260', iqn: 'iqn.2001-04.com.example:disk', lun: 1",
            "glusterfs: {endpoints: e, path: p",
            "rbd: {monitors: [m], image: i",
            "flexVolume: {driver: d",
            "cinder: {volumeID: c",
            "cephfs: {monitors: [m]",
            "fc: {wwids: [w]",
            "azureFile: {secretName: s, shareName: s",
            "quobyte: {registry: 'r:1', volume: v",
            "azureDisk: {diskName: d, diskURI: /subscriptions/s/disks/d, kind: Managed",
            "portworxVolume: {volumeID: p",
            "scaleIO: {gateway: g, system: s, volumeName: v, secretRef: {name: s}",
            "storageos: {volumeName: v",
            "csi: {driver: d.example.com");

    private final Cluster cluster;
    private final Map<String, Boolean> writable = new HashMap<>();

    TerminatingPodsTest(Cluster cluster) {
        this.cluster = cluster.add(node("dead"));
        new NodeFaults(cluster).kill("dead");
    }

    @Test
    void everyVolumeTypeGivesTheSameResultAsInJson() {
        for (String source : WITH_READ_ONLY_FIELD) {
            add(source + "}", MOUNTED, true);
            add(source + ", readOnly: true}", MOUNTED, false);
        }
        for (String source : List.of(
                "emptyDir: {}",
                "configMap: {name: c}",
                "secret: {secretName: s}",
                "downwardAPI: {}",
                "gitRepo: {repository: r}")) {
            add(source, MOUNTED, false);
        }
        add("hostPath: {path: /mnt}", MOUNTED, true);
        add("hostPath: {path: /mnt}", "volumeMounts: [{name: v, mountPath: /v, readOnly: true}]", false);
        add("persistentVolumeClaim: {claimName: c}", "volumeDevices: [{name: v, devicePath: /dev/v}]", true);
        add(
                "ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}",
                MOUNTED,
                true);
        cluster.client().pods().delete();

        Map<String, PartialPod> seen = new ConcurrentHashMap<>();
        Vertx vertx = Vertx.vertx();
        var server = new ApiServerClient(
                vertx, KubeconfigFile.read(cluster.sandbox().dir().kubeconfig()), "test");
        try (Watch<PartialPod> watch = Watch.start(
                server,
                WatchSpec.pods(WatchListener.of(pod -> seen.put(pod.metadata().uid(), pod), _ -> {})))) {
            cluster.eventually(() -> assertThat(watch.synced()).isTrue());
            assertThat(cluster.pods()).hasSize(writable.size()).allSatisfy(whole -> {
                TerminatingPod read = TerminatingPod.of(
                                seen.get(whole.getMetadata().getUid()))
                        .orElseThrow();
                assertThat(TerminatingPod.of(PartialPod.of(whole))).contains(read);
                assertThat(read.writableVolume() != null)
                        .isEqualTo(writable.get(whole.getMetadata().getName()));
            });
        } finally {
            server.close();
            vertx.close();
        }
    }

    private void add(String source, String use, boolean expected) {
        String name = "p" + writable.size();
        writable.put(name, expected);
        cluster.create("""
                apiVersion: v1
                kind: Pod
                metadata: {name: %s}
                spec: {nodeName: dead, volumes: [{name: v, %s}], containers: [{name: c, image: i, %s}]}
                """.formatted(name, source, use));
    }
}
