package io.merapi.scheduler.prebind.dra;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRule;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.facts.dra.DraFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimLedger;
import io.merapi.scheduler.resources.ResourceIndex;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A {@link DeviceLedger} that is fed from YAML, and a store that applies its patches to ResourceClaims. Each object's
 * UID is its name.
 */
final class DeviceLedgerFixture {
    static final String DRIVER = "gpu.example.com";
    private static final YAMLMapper YAML = new YAMLMapper();

    DeviceLedger devices = newLedger();
    int conflicts;
    int accepted;
    private final Map<String, ObjectNode> claims = new TreeMap<>();
    private int version;

    /** The latest facts of the objects that exist, by kind and name. */
    private final Map<String, DraFacts> delivered = new LinkedHashMap<>();

    DeviceLedgerFixture() {
        deviceClass("gpu", "{selectors: [{cel: {expression: \"device.driver == 'gpu.example.com'\"}}]}");
    }

    private static DeviceLedger newLedger() {
        return new DeviceLedger(new ResourceIndex(), _ -> true, () -> Instant.EPOCH);
    }

    static ObjectNode yaml(String text) {
        try {
            return (ObjectNode) YAML.readTree(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static NodeFacts node(String name) {
        return node(name, "{}");
    }

    static NodeFacts node(String name, String labels) {
        return NodeFacts.of(
                Json.MAPPER.convertValue(yaml("metadata: {name: %s, labels: %s}".formatted(name, labels)), Node.class));
    }

    /** A pod that names these claims. */
    static PodResourceClaims pod(String name, String... claims) {
        String entries = Stream.of(claims)
                .map(claim -> "{name: e, resourceClaimName: " + claim + "}")
                .collect(Collectors.joining(", "));
        return podOf(name, "spec: {resourceClaims: [" + entries + "]}");
    }

    static PodResourceClaims podOf(String name, String body) {
        return PodResourceClaims.of(Json.MAPPER.convertValue(named("ml", name, yaml(body)), PartialPod.class));
    }

    static String selectors(String expression) {
        return "selectors: [{cel: {expression: " + Json.text(expression) + "}}]";
    }

    /** A request for devices of class gpu. */
    static String request(String name, String fields) {
        return "{name: %s, exactly: {deviceClassName: gpu, %s}}".formatted(name, fields);
    }

    boolean deviceClass(String name, String spec) {
        return deliver(DeviceClass.class, named("", name, yaml("spec: " + spec)));
    }

    /** A complete pool of one node. */
    boolean gpus(String node, String... devices) {
        return slice(
                node,
                "nodeName: %s, pool: {name: %s, generation: 1, resourceSliceCount: 1}".formatted(node, node),
                devices);
    }

    /** Each device is given as its name, followed by any other YAML fields. */
    boolean slice(String name, String fields, String... devices) {
        String list = Stream.of(devices).map(device -> "{name: " + device + "}").collect(Collectors.joining(", "));
        return deliver(
                ResourceSlice.class,
                named("", name, yaml("spec: {driver: %s, %s, devices: [%s]}".formatted(DRIVER, fields, list))));
    }

    boolean taintRule(Class<? extends DeviceTaintRule> version, String name, String spec) {
        return deliver(version, named("", name, yaml("spec: {" + spec + "}")));
    }

    /** Replaces the ledger by one that knows only the objects. */
    void restart() {
        devices = newLedger();
        delivered.values().forEach(devices::apply);
    }

    void claim(String name, int count) {
        claim(name, "requests: [" + request("gpu", "count: " + count) + "]");
    }

    void claim(String name, String devices) {
        claims.put(name, named("ml", name, yaml("spec: {devices: {" + devices + "}}")));
        change(name, "{}");
    }

    /** Patches a claim as another client would, and delivers the change to the ledger at once. */
    boolean change(String claim, String patch) {
        store(claim, yaml(patch));
        return deliver(ResourceClaim.class, claims.get(claim));
    }

    /** Another scheduler allocates one device. */
    void allocate(String claim, String node, String device, String... pods) {
        String consumers = Stream.of(pods)
                .map(pod -> "{resource: pods, name: %s, uid: %s}".formatted(pod, pod))
                .collect(Collectors.joining(", "));
        change(claim, """
                status:
                  reservedFor: [%s]
                  allocation:
                    devices: {results: [{request: gpu, driver: gpu.example.com, pool: %s, device: %s}]}
                    nodeSelector: {nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [%s]}]}]}
                """.formatted(consumers, node, device, node));
    }

    boolean delete(Class<?> kind, String name) {
        delivered.remove(kind + " " + name);
        if (kind == ResourceClaim.class) {
            claims.remove(name);
        }
        return devices.apply(watchedKind(kind)
                .onDeletion()
                .apply(new ObjectRef(kind == ResourceClaim.class ? "ml" : "", name, name)));
    }

    /** Sends writes, equal ones once, without the ledger seeing the result. */
    void send(List<ClaimWrite> writes) {
        for (ClaimWrite write : writes.stream().distinct().toList()) {
            String name = write.object().name();
            assertThat(write.patch().has("status")).isEqualTo(write.status());
            assertThat(write.patch().at("/metadata/uid")).isEqualTo(stored(name).at("/metadata/uid"));
            if (!write.patch()
                    .at("/metadata/resourceVersion")
                    .equals(stored(name).at("/metadata/resourceVersion"))) {
                conflicts++;
                continue;
            }
            if (write.patch().at("/status/allocation").isObject()) {
                assertThat(stored(name).at("/status/allocation").isMissingNode())
                        .as("an allocation is immutable")
                        .isTrue();
            }
            accepted++;
            store(name, write.patch());
        }
    }

    void watch() {
        claims.values().forEach(claim -> deliver(ResourceClaim.class, claim));
    }

    void write(List<ClaimWrite> writes) {
        send(writes);
        watch();
    }

    static List<ClaimWrite> pendingWrites(AssumedClaims assumed, PodResourceClaims podClaims) {
        AssumedClaims.PreBindStatus preBindStatus = assumed.preBindStatus(podClaims.pod());
        assertThat(preBindStatus).isInstanceOf(AssumedClaims.Pending.class);
        return ((AssumedClaims.Pending) preBindStatus).writes();
    }

    /** Assumes the pod's claims, and makes their writes until the pod may be bound. */
    AssumedClaims prepare(PodResourceClaims podClaims, NodeFacts node) {
        assertThat(whyBlocked(podClaims, node)).isNull();
        AssumedClaims assumed = devices.assume(podClaims, node);
        for (int round = 0;
                round < 3 && assumed.preBindStatus(podClaims.pod()) instanceof AssumedClaims.Pending pending;
                round++) {
            write(pending.writes());
        }
        assertThat(assumed.preBindStatus(podClaims.pod())).isEqualTo(new AssumedClaims.Ready());
        return assumed;
    }

    /** The results of allocating one claim, each as request=device. */
    List<String> allocated(String claim, NodeFacts node) {
        prepare(pod("for-" + claim, claim), node).release();
        return results(claim);
    }

    List<String> results(String claim) {
        return stored(claim)
                .at("/status/allocation/devices/results")
                .valueStream()
                .map(result -> result.path("request").asText() + "="
                        + result.path("device").asText())
                .toList();
    }

    List<String> reservedFor(String claim) {
        return stored(claim).at("/status/reservedFor").findValuesAsText("uid");
    }

    /** The cause of the claim problem if there is one, else the node's filter reason, else null. */
    String whyBlocked(PodResourceClaims podClaims, NodeFacts node) {
        ClaimLedger.ClaimProblem claimProblem = devices.claimProblem(podClaims);
        return claimProblem != null ? claimProblem.cause() : devices.filterReason(podClaims, node);
    }

    String whyBlocked(String claim, NodeFacts node) {
        return whyBlocked(pod("for-" + claim, claim), node);
    }

    ObjectNode stored(String claim) {
        return claims.get(claim);
    }

    private void store(String claim, ObjectNode patch) {
        MergePatch.apply(stored(claim), patch);
        stored(claim).withObjectProperty("metadata").put("resourceVersion", Integer.toString(++version));
    }

    private static ObjectNode named(String namespace, String name, ObjectNode object) {
        object.putObject("metadata")
                .put("namespace", namespace)
                .put("name", name)
                .put("uid", name);
        return object;
    }

    private static WatchedKind<?, DraFacts> watchedKind(Class<?> kind) {
        return DeviceLedger.WATCHED_KINDS.stream()
                .filter(watchedKind -> watchedKind.kind() == kind)
                .findFirst()
                .orElseThrow();
    }

    private boolean deliver(Class<?> kind, ObjectNode object) {
        DraFacts facts = read(watchedKind(kind), object);
        delivered.put(kind + " " + facts.ref().name(), facts);
        return devices.apply(facts);
    }

    private static <T extends HasMetadata> DraFacts read(WatchedKind<T, DraFacts> watchedKind, ObjectNode object) {
        return watchedKind.onChange().apply(Json.MAPPER.convertValue(object, watchedKind.kind()));
    }
}
