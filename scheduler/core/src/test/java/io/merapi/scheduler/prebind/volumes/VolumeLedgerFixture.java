package io.merapi.scheduler.prebind.volumes;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.facts.volumes.PodVolumes;
import io.merapi.scheduler.facts.volumes.StorageFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimLedger.ClaimProblem;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A {@link VolumeLedger} that is fed from YAML, three nodes, and a store that applies the ledger's patches. */
abstract class VolumeLedgerFixture {
    private static final KubernetesSerialization YAML = new KubernetesSerialization();

    static final ObjectRef POD = new ObjectRef("ns", "p", "pod-uid");
    static final NodeFacts A1 = node("a1", "topology.kubernetes.io/zone: a");
    static final NodeFacts A2 = node("a2", "topology.kubernetes.io/zone: a");
    static final NodeFacts B1 = node("b1", "topology.kubernetes.io/zone: b");

    final VolumeLedger storage = new VolumeLedger();

    private final Map<String, ObjectNode> objects = new HashMap<>();
    private int version;

    static ObjectNode yaml(String text) {
        return Json.MAPPER.valueToTree(YAML.unmarshal("---\n" + text, Map.class));
    }

    static NodeFacts node(String name, String labels) {
        return NodeFacts.of(Json.MAPPER.convertValue(
                yaml("metadata: {name: %s, labels: {kubernetes.io/hostname: %s, %s}}".formatted(name, name, labels)),
                Node.class));
    }

    static PodVolumes volumes(String volumes) {
        return PodVolumes.of(Json.MAPPER.convertValue(
                yaml("{metadata: {namespace: ns, name: p, uid: pod-uid}, spec: {volumes: [%s]}}".formatted(volumes)),
                PartialPod.class));
    }

    static PodVolumes using(String... claims) {
        return volumes(Stream.of(claims)
                .map("{persistentVolumeClaim: {claimName: %s}}"::formatted)
                .collect(Collectors.joining(", ")));
    }

    static String affinity(String key, String values) {
        return "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %s, operator: In, values: [%s]}]}]}}"
                .formatted(key, values);
    }

    static String on(String nodes) {
        return affinity("kubernetes.io/hostname", nodes);
    }

    static String inZone(String zones) {
        return affinity("topology.kubernetes.io/zone", zones);
    }

    /** Creates or patches an object, and returns whether the ledger reported a change. */
    boolean put(String kind, String name, String fields) {
        return put(kind, name, yaml("{" + fields + "}"));
    }

    private boolean put(String kind, String name, ObjectNode patch) {
        ObjectNode object = objects.computeIfAbsent(
                kind + "/" + name,
                _ -> yaml("metadata: {name: %s, uid: %s-%d, namespace: '%s'}"
                        .formatted(name, name, version, kind.equals("PersistentVolumeClaim") ? "ns" : "")));
        MergePatch.apply(object, patch);
        object.withObject("/metadata").put("resourceVersion", Integer.toString(++version));
        return storage.apply(read(watchedKind(kind), object));
    }

    static WatchedKind<?, StorageFacts> watchedKind(String kind) {
        return VolumeLedger.WATCHED_KINDS.stream()
                .filter(watchedKind -> watchedKind.kind().getSimpleName().equals(kind))
                .findFirst()
                .orElseThrow();
    }

    static <T extends HasMetadata> StorageFacts read(WatchedKind<T, StorageFacts> watchedKind, ObjectNode object) {
        return watchedKind.onChange().apply(Json.MAPPER.convertValue(object, watchedKind.kind()));
    }

    ObjectRef ref(String kind, String name) {
        return read(watchedKind(kind), objects.get(kind + "/" + name)).ref();
    }

    boolean delete(String kind, String name) {
        ObjectRef ref = ref(kind, name);
        objects.remove(kind + "/" + name);
        return storage.apply(watchedKind(kind).onDeletion().apply(ref));
    }

    String field(String kind, String name, String pointer) {
        return objects.get(kind + "/" + name).at(pointer).asText();
    }

    void storageClass(String provisioner, String more) {
        put(
                "StorageClass",
                "std",
                "provisioner: %s, volumeBindingMode: WaitForFirstConsumer, %s".formatted(provisioner, more));
    }

    void claim(String name, String size, String mode) {
        editClaim(
                name,
                "spec: {storageClassName: std, accessModes: [%s], resources: {requests: {storage: '%s'}}}"
                        .formatted(mode, size));
    }

    void claim(String name) {
        claim(name, "1Gi", "ReadWriteOnce");
    }

    boolean editClaim(String name, String fields) {
        return put("PersistentVolumeClaim", name, fields);
    }

    void volume(String name, String size, String spec) {
        editVolume(
                name,
                "spec: {storageClassName: std, accessModes: [ReadWriteOnce, ReadWriteMany], capacity: {storage: '%s'}, %s}, status: {phase: Available}"
                        .formatted(size, spec));
    }

    boolean editVolume(String name, String fields) {
        return put("PersistentVolume", name, fields);
    }

    /** Binds the claim to the volume, as the volume controller would. */
    void bind(String claim, String volume) {
        editVolume(
                volume,
                "spec: {claimRef: {namespace: ns, name: %s, uid: %s}}, status: {phase: Bound}"
                        .formatted(claim, ref("PersistentVolumeClaim", claim).uid()));
        editClaim(
                claim,
                "metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: %s}"
                        .formatted(volume));
    }

    /** Creates a claim that is bound to the volume pv-CLAIM. */
    void bound(String claim, String volumeSpec) {
        claim(claim);
        volume("pv-" + claim, "1Gi", volumeSpec);
        bind(claim, "pv-" + claim);
    }

    void select(String claim, String node) {
        editClaim(claim, "metadata: {annotations: {volume.kubernetes.io/selected-node: %s}}".formatted(node));
    }

    String selected(String claim) {
        return field("PersistentVolumeClaim", claim, "/metadata/annotations/volume.kubernetes.io~1selected-node");
    }

    static List<ClaimWrite> pendingWrites(AssumedClaims assumed) {
        assertThat(assumed.preBindStatus(POD)).isInstanceOf(AssumedClaims.Pending.class);
        return ((AssumedClaims.Pending) assumed.preBindStatus(POD)).writes();
    }

    /** Every write must name the object and the version that it is meant for. */
    void write(List<ClaimWrite> writes) {
        for (ClaimWrite write : writes) {
            String kind = write.kind().getSimpleName();
            for (String guard : List.of("/metadata/uid", "/metadata/resourceVersion")) {
                assertThat(write.patch().at(guard).asText())
                        .isEqualTo(field(kind, write.object().name(), guard));
            }
            put(kind, write.object().name(), write.patch());
        }
    }

    /** The volumes that a pod would reserve on a node. */
    List<String> chosen(PodVolumes podClaims, NodeFacts node) {
        AssumedClaims assumed = storage.assume(podClaims, node);
        List<String> names = pendingWrites(assumed).stream()
                .filter(write -> write.kind() == PersistentVolume.class)
                .map(write -> write.object().name())
                .toList();
        assumed.release();
        return names;
    }

    List<String> nodesFor(PodVolumes podClaims) {
        assertThat(storage.claimProblem(podClaims)).isNull();
        return Stream.of(A1, A2, B1)
                .filter(node -> storage.filterReason(podClaims, node) == null)
                .map(NodeFacts::name)
                .toList();
    }

    void assertWaits(PodVolumes podClaims, String cause) {
        assertThat(storage.claimProblem(podClaims)).isEqualTo(new ClaimProblem(cause, false));
    }
}
