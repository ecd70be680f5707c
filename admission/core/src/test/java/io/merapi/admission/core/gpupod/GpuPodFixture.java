package io.merapi.admission.core.gpupod;

import static io.merapi.admission.core.AdmissionFixtures.patched;
import static io.merapi.admission.core.AdmissionFixtures.with;
import static io.merapi.admission.core.AdmissionFixtures.yaml;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.admission.core.AdmissionFixtures;
import io.merapi.admission.core.nodes.NodeCapacityFacts;
import io.merapi.admission.core.nodes.NodeInventory;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.AdmissionResponse;
import io.merapi.admission.core.review.Operation;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.nodereservation.NodeReservationTerms;
import io.merapi.api.nodereservation.ParsedNodeReservation;
import io.merapi.api.pod.PartialPod;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * A cluster with one whole NVIDIA card of 8Gi, one whole AMD card of 12Gi, and an AMD card of 64Gi that is shared by 8.
 * It is also one replica of admission, whose watch shows only the pods that the test gives it.
 */
final class GpuPodFixture implements GpuPodReader {
    final Map<String, NodeCapacityFacts> nodes = new TreeMap<>();
    final Map<String, GpuKindSpec> kinds = new TreeMap<>();
    final Map<String, JsonNode> objects = new HashMap<>();
    final List<JsonNode> quotas = new ArrayList<>();
    final List<ObjectNode> queues = new ArrayList<>();
    private final List<NodeReservationTerms> reservations = new ArrayList<>();
    Map<String, String> agreements = new HashMap<>();
    Instant now = Instant.parse("2026-01-01T00:00:00Z");
    boolean watchStarted;
    boolean dryRun;
    private final GpuPodCache pods = new GpuPodCache(_ -> true);
    private int reviews;

    /** As in the service, the inventory is the same object until a node or a kind changes. */
    private NodeInventory inventory = new NodeInventory(List.of(), Map.of());

    private List<Object> inventorySource = List.of();

    GpuPodFixture() {
        kind("rtx", "resourceName: nvidia.com/gpu, memory: 8Gi, runtimeClassName: nvidia");
        kind("radeon", "resourceName: amd.com/gpu, memory: 12Gi");
        kind("halo", "resourceName: amd.com/gpu, memory: 64Gi, sharedBy: 8, unifiedMemory: true");
        node("rtx", "nvidia.com/gpu: 1", "");
        node("radeon", "amd.com/gpu: 1", "");
        node("halo", "amd.com/gpu: 8", "");
    }

    void kind(String name, String spec) {
        kinds.put(
                name, Json.MAPPER.convertValue(yaml(spec + ", nodeSelector: {card: " + name + "}"), GpuKindSpec.class));
    }

    /** The node, its node group and its kind of GPU have the same name. */
    void node(String name, String gpus, String spec) {
        ObjectNode node = yaml("""
                metadata: {name: %1$s, labels: {card: %1$s, volcano.sh/nodegroup-name: %1$s, kubernetes.io/arch: %2$s}},
                spec: {%3$s}, status: {allocatable: {cpu: 16, memory: 100Gi, pods: 110, %4$s}}
                """.formatted(name, name.equals("rtx") ? "arm64" : "amd64", spec, gpus));
        nodes.put(name, NodeCapacityFacts.of(Json.MAPPER.convertValue(node, Node.class)));
    }

    /** Reserves the node for two hours. {@code more} is further fields of the spec. */
    void reserve(String node, int inHours, String more) {
        reservations.add(ParsedNodeReservation.ofSpec(
                        "reservation-" + reservations.size(),
                        yaml("nodeSelector: {matchLabels: {card: %s}}, start: '%s', duration: 2h, %s"
                                .formatted(node, now.plusSeconds(inHours * 3600L), more)))
                .terms());
    }

    static ObjectNode pod(String memory) {
        return yaml("""
                metadata: {generateName: p-},
                spec: {schedulerName: volcano, containers: [{name: main, image: any, resources: {
                  requests: {cpu: 1, memory: 1Gi}, limits: {merapi.io/gpu: 1, merapi.io/gpu-memory: %s}}}]}
                """.formatted(memory));
    }

    /** A pod of a batch Job of this name, which is created too. */
    ObjectNode podOfJob(String job, int parallelism, String memory) {
        objects.put("Job/" + job, yaml("spec: {parallelism: " + parallelism + "}"));
        return with(
                pod(memory),
                "/metadata/ownerReferences",
                "[{apiVersion: batch/v1, kind: Job, name: %1$s, uid: %1$s, controller: true}]".formatted(job));
    }

    AdmissionResponse review(ObjectNode pod) {
        return GpuPodDefaults.apply(
                new AdmissionRequest(
                        "review-" + reviews++, Operation.CREATE, "ns", pod, Json.object(), Json.object(), true, dryRun),
                List.of("volcano"),
                this);
    }

    ObjectNode admit(ObjectNode pod) {
        AdmissionResponse response = review(pod);
        assertThat(response.result().errors()).isEmpty();
        return patched(pod, response);
    }

    String kindFor(ObjectNode pod) {
        return admit(pod).at("/metadata/labels").path(Keys.GPU_KIND).asText();
    }

    List<String> kindsFor(int count, ObjectNode pod) {
        return Stream.generate(() -> kindFor(pod)).limit(count).toList();
    }

    /** Admits the pod, and has the watch show it on the node of its kind. */
    void run(ObjectNode pod) {
        ObjectNode admitted = admit(pod);
        show(with(
                admitted,
                "/spec/nodeName",
                admitted.at("/spec/nodeSelector/card").asText()));
    }

    void show(ObjectNode manifest) {
        Pod pod = Json.MAPPER.convertValue(manifest, Pod.class);
        pod.getMetadata().setNamespace("ns");
        pod.getMetadata().setUid("uid-" + reviews++);
        pods.update(PartialPod.of(pod));
    }

    @Override
    public Instant now() {
        return now;
    }

    @Override
    public NodeInventory inventory() {
        List<Object> source = List.of(List.copyOf(nodes.values()), Map.copyOf(kinds));
        if (!source.equals(inventorySource)) {
            inventorySource = source;
            inventory = new NodeInventory(nodes.values(), kinds);
        }
        return inventory;
    }

    @Override
    public NodeInventory freshInventory() {
        return inventory();
    }

    @Override
    public QueueSnapshot queues() {
        return AdmissionFixtures.queues(queues.toArray(ObjectNode[]::new));
    }

    @Override
    public List<NodeReservationTerms> nodeReservations() {
        return reservations;
    }

    @Override
    public Optional<String> defaultQueueOf(String namespace) {
        return Optional.of("team");
    }

    @Override
    public Optional<JsonNode> get(Class<? extends HasMetadata> kind, String namespace, String name) {
        return Optional.ofNullable(objects.get(kind.getSimpleName() + "/" + name));
    }

    @Override
    public List<JsonNode> resourceQuotas(String namespace) {
        return quotas;
    }

    @Override
    public GpuPodCache pods() {
        watchStarted = true;
        return pods;
    }

    @Override
    public String agreeOnVendor(String group, String proposal) {
        return agreements.computeIfAbsent(group, _ -> proposal);
    }
}
