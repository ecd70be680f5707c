package io.merapi.e2e.apiclient;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.e2e.harness.Cluster;
import io.merapi.e2e.harness.EndToEnd;
import io.merapi.sandbox.config.KubeconfigFile;
import io.merapi.scheduler.facts.PodFacts;
import io.vertx.core.Vertx;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A pod that the services decode from protobuf must have the same values as the same pod in JSON. */
@EndToEnd
class ProtobufTest {
    private static final String EVERYTHING = """
            apiVersion: v1
            kind: Pod
            metadata:
              name: everything
              labels: {empty: "", volcano.sh/task-spec: worker}
              annotations: {scheduling.k8s.io/group-name: g, words: "naïve ☃ \\"quoted\\""}
              finalizers: [merapi.io/test]
            spec:
              schedulerName: other
              priorityClassName: low
              runtimeClassName: heavy
              schedulingGates: [{name: merapi.io/gate}]
              nodeSelector: {zone: east, flag: ""}
              resourceClaims: [{name: gpu, resourceClaimName: some}, {name: nic, resourceClaimTemplateName: t}, {name: idle, resourceClaimTemplateName: t}]
              restartPolicy: OnFailure
              automountServiceAccountToken: false
              resources: {requests: {cpu: "3"}, limits: {cpu: "4"}}
              tolerations: [{key: a, operator: Equal, value: b, effect: NoSchedule}, {operator: Exists}]
              volumes:
                - {name: claim, persistentVolumeClaim: {claimName: data}}
                - {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
                - {name: gce, gcePersistentDisk: {pdName: a, readOnly: true}}
                - {name: gce-written, gcePersistentDisk: {pdName: b}}
                - {name: ebs, awsElasticBlockStore: {volumeID: vol-1}}
                - {name: iscsi, iscsi: {targetPortal: "127.0.0.1:3260", iqn: "iqn.2001-04.com.example:disk", lun: 1, readOnly: true}}
                - {name: rbd, rbd: {monitors: [m, n1], pool: p, image: i, readOnly: true}}
                - {name: cinder, cinder: {volumeID: c}}
                - {name: azure, azureDisk: {diskName: d, diskURI: /subscriptions/s/disks/d, kind: Managed}}
                - {name: portworx, portworxVolume: {volumeID: p}}
                - {name: skipped, emptyDir: {}}
              topologySpreadConstraints:
                - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}
                - maxSkew: 2
                  topologyKey: rack
                  whenUnsatisfiable: DoNotSchedule
                  minDomains: 3
                  nodeAffinityPolicy: Ignore
                  nodeTaintsPolicy: Honor
                  labelSelector: {matchLabels: {app: a}}
                  matchLabelKeys: [revision]
              affinity:
                nodeAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution:
                    nodeSelectorTerms:
                      - matchExpressions: [{key: k, operator: In, values: [x, ""]}, {key: l, operator: Exists}]
                      - matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
                  preferredDuringSchedulingIgnoredDuringExecution:
                    - {weight: 7, preference: {matchExpressions: [{key: m, operator: Gt, values: ["1"]}]}}
                podAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: rack, labelSelector: {}, namespaceSelector: {}}]
                  preferredDuringSchedulingIgnoredDuringExecution:
                    - weight: 3
                      podAffinityTerm:
                        topologyKey: zone
                        labelSelector: {matchLabels: {app: a, flag: ""}, matchExpressions: [{key: k, operator: NotIn, values: [x, ""]}]}
                        namespaces: [one, two]
                        namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}
                        matchLabelKeys: [revision]
                        mismatchLabelKeys: [tenant]
                podAntiAffinity:
                  requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: host}]
                  preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: host}}]
              initContainers: [{name: side, image: i, restartPolicy: Always, resources: {requests: {cpu: 500m}}}]
              containers:
                - name: main
                  image: i
                  ports: [{containerPort: 80}, {name: named, containerPort: 81, hostPort: 8081, protocol: UDP, hostIP: 127.0.0.1}]
                  env: [{name: MERAPI_GPU_MEMORY_BYTES, value: "1"}, {name: OTHER, value: "2"}, {name: MERAPI_GPU_MEMORY_BYTES, value: "3"}]
                  resources: {requests: {memory: 1536Mi}, limits: {amd.com/gpu: "2"}}
            """;

    private final Cluster cluster;
    private final Vertx vertx = Vertx.vertx();
    private final ApiServerClient server;
    private final Map<String, PartialPod> seen = new ConcurrentHashMap<>();

    ProtobufTest(Cluster cluster) {
        this.cluster = cluster;
        this.server = new ApiServerClient(
                vertx, KubeconfigFile.read(cluster.sandbox().dir().kubeconfig()), "test");
    }

    @AfterEach
    void close() {
        server.close();
        vertx.close();
    }

    @Test
    void everyFieldThatIsReadHasTheValueThatJsonGives() {
        cluster.apply("""
                {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: -5}
                ---
                {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: h, overhead: {podFixed: {cpu: 100m}}}
                ---
                {apiVersion: v1, kind: ConfigMap, metadata: {name: owner}}
                """);
        try (Watch<PartialPod> watch = watch()) {
            cluster.eventually(() -> assertThat(watch.synced()).isTrue());
            cluster.eventually(() -> cluster.apply(EVERYTHING));
            cluster.patch(Pod.class, "everything", """
                    {"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "owner", "uid": "%s",
                      "controller": true, "blockOwnerDeletion": false}]}}""".formatted(
                            cluster.get(ConfigMap.class, "owner").getMetadata().getUid()));
            cluster.kubectl("patch", "pod", "everything", "--subresource=status", "--patch", """
                    {"status": {"reason": "OutOfcpu", "message": "no room",
                      "initContainerStatuses": [{"name": "side", "image": "j", "state": {"waiting": {"reason": "ErrImagePull", "message": "no"}}}],
                      "conditions": [{"type": "PodResizePending", "status": "True", "reason": "Infeasible", "lastTransitionTime": "2026-01-02T03:04:05Z"}],
                      "resourceClaimStatuses": [{"name": "nic", "resourceClaimName": "made"}, {"name": "idle"}],
                      "containerStatuses": [{"name": "main", "image": "i", "restartCount": 2,
                        "allocatedResources": {"memory": "1Gi"}, "resources": {"requests": {"memory": "2Gi"}, "limits": {"memory": "3Gi"}},
                        "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}},
                        "state": {"terminated": {"exitCode": -1, "startedAt": "2025-12-31T00:00:00Z", "finishedAt": "2026-01-01T00:00:00Z"}}}]}}""")
                    .orThrow();
            assertReadAsInJson("everything");
            cluster.kubectl("delete", "pod", "everything", "--wait=false").orThrow();
            assertReadAsInJson("everything");
        } finally {
            cluster.kubectl(
                    "patch", "pod", "everything", "--type=merge", "--patch={\"metadata\":{\"finalizers\":null}}");
            cluster.kubectl("delete", "runtimeclass", "heavy");
        }
    }

    @Test
    void aListOfSeveralPagesArrivesWhole() {
        int pods = 501;
        IntStream.range(0, pods)
                .parallel()
                .forEach(index -> assertThat(create("p" + index).ok()).isTrue());
        try (Watch<PartialPod> watch = watch()) {
            cluster.eventually(() -> assertThat(watch.synced()).isTrue());
            assertThat(seen).hasSize(pods);
            assertReadAsInJson("p500");
        }
    }

    @Test
    void aMetadataOnlyResponseStillGivesTheVersionOrTheError() {
        assertThat(create("p").version())
                .isEqualTo(cluster.pod("p").getMetadata().getResourceVersion());
        Reply again = create("p");
        assertThat(again.reason()).isEqualTo("AlreadyExists");
        assertThat(again.message()).isEqualTo("pods \"p\" already exists");

        Reply custom = server.send(Request.post(
                        ApiPath.of(PodGroup.class, cluster.namespace()),
                        Map.of(
                                "apiVersion",
                                "scheduling.volcano.sh/v1beta1",
                                "kind",
                                "PodGroup",
                                "metadata",
                                Map.of("name", "g"),
                                "spec",
                                Map.of("minMember", "many"))))
                .join();
        assertThat(custom.message()).contains("minMember");
    }

    private Reply create(String name) {
        return server.send(Request.postJson(ApiPath.of(Pod.class, cluster.namespace()), """
                {"metadata": {"name": "%s"}, "spec": {"containers": [{"name": "c", "image": "i"}]}}""".formatted(name)))
                .join();
    }

    private Watch<PartialPod> watch() {
        return Watch.start(server, WatchSpec.pods(new WatchListener<>() {
            @Override
            public void changed(PartialPod pod) {
                if (pod.metadata().namespace().equals(cluster.namespace())) {
                    seen.put(pod.metadata().name(), pod);
                }
            }

            @Override
            public void deleted(ObjectRef ref, PartialPod last) {}
        }));
    }

    private void assertReadAsInJson(String name) {
        cluster.eventually(() -> {
            PartialPod fromJson = PartialPod.of(cluster.pod(name));
            assertThat(seen.get(name)).usingRecursiveComparison().isEqualTo(fromJson);
            assertThat(PodFacts.of(seen.get(name), Set.of("other"))).isEqualTo(PodFacts.of(fromJson, Set.of("other")));
        });
    }
}
