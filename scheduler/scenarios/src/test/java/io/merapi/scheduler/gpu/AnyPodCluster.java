package io.merapi.scheduler.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.Reply;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.faults.ApiCall;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.kubelet.KubeletPolicy;
import io.merapi.inmemory.podadmission.QuotaEvaluator;
import io.merapi.inmemory.replica.ControllerReplicaOptions;
import io.merapi.inmemory.replica.SchedulerObserver;
import io.merapi.inmemory.replica.SchedulerReplica;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoreEvent;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.fixture.SchedulerConfigs;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * An in-memory cluster with the scheduler, the controller and the webhook for GPU pods, and with owners that keep their
 * pods in being. It has the nodes "rtx" (one NVIDIA card of 8Gi), "radeon" (one AMD card of 12Gi) and "halo" (one AMD
 * card of 64Gi, shared by 8, with unified memory). Each node's kind has the node's name. JSON has single quotes.
 */
final class AnyPodCluster implements FaultHooks, SchedulerObserver {
    private static final String FORCED = "forced";
    private static final Set<String> NAMES = Set.of(Keys.SCHEDULER_NAME);

    /** The names of the pods that the scheduler has deleted before they had a node. */
    final List<String> replaced = new ArrayList<>();

    /** May answer a request of a service in the API server's place. */
    Function<ApiCall, Reply> apiServer = ApiCall::serve;

    private final Deque<String> forcedKinds = new ArrayDeque<>();

    private final InMemoryCluster cluster = new InMemoryCluster(Instant.parse("2026-01-01T00:00:00Z"), this, List.of());
    private final Map<String, ObjectNode> templates = new HashMap<>();
    private SchedulerReplica scheduler;
    private int serial;

    AnyPodCluster() {
        Stream.of("root", "default").forEach(queue -> put(Queue.class, queue, "'spec': {'weight': 1}"));
        put(PriorityClass.class, "high", "'value': 100");
        gpuNode("rtx", "nvidia.com/gpu", 1, "'memory': '8Gi'");
        gpuNode("radeon", "amd.com/gpu", 1, "'memory': '12Gi'");
        gpuNode("halo", "amd.com/gpu", 8, "'memory': '64Gi', 'sharedBy': 8, 'unifiedMemory': true");
        cluster.startGpuPodWebhook(NAMES);
        cluster.apiServer().addAdmissionPlugin(AnyPodCluster::undoForcedKind);
        cluster.startPodAdmission(QuotaEvaluator.DEFAULT);
        cluster.startKubelet(new KubeletPolicy() {});
        cluster.store().observe(this::observe);
        cluster.newController(new ControllerReplicaOptions(NAMES).withoutSweeps())
                .lead();
        restartScheduler();
    }

    void gpuNode(String name, String resource, int units, String kind) {
        put(
                GpuKind.class,
                name,
                "'spec': {'resourceName': '%s', 'nodeSelector': {'card': '%s'}, %s}".formatted(resource, name, kind));
        ObjectNode node = manifest(
                Node.class,
                name,
                "'status': {'allocatable': {'cpu': '16', 'memory': '100Gi', 'pods': '110', '%s': '%d'}}"
                        .formatted(resource, units));
        node.withObject("/metadata/labels").put("card", name);
        cluster.store().put(Author.USER, Node.class, node);
    }

    void restartScheduler() {
        if (scheduler != null) {
            scheduler.crash();
        }
        scheduler = cluster.newScheduler(NAMES, SchedulerConfigParser.parse(SchedulerConfigs.WITH_PREEMPTION), this);
        scheduler.lead();
    }

    @Override
    public Reply intercept(ApiCall call) {
        return apiServer.apply(call);
    }

    @Override
    public void planned(List<Change> changes, Plan plan, Instant now) {
        assertThat(plan.effects()).noneMatch(Effect.ReportFailure.class::isInstance);
    }

    private void observe(StoreEvent event) {
        StoredObject pod = event.object();
        if (pod.kind() == Pod.class && event.deleted()) {
            if (event.author() == Author.SCHEDULER && pod.nodeName().isEmpty()) {
                replaced.add(pod.name());
            }
            cluster.clock()
                    .after(
                            Duration.ofMillis(100),
                            () -> Optional.ofNullable(templates.get(pod.label("app")))
                                    .ifPresent(this::createPod));
        }
    }

    static ObjectNode json(String fields) {
        return (ObjectNode) Json.parseAnnotation("{" + fields.replace('\'', '"') + "}");
    }

    private static ObjectNode manifest(Class<? extends HasMetadata> kind, String name, String fields) {
        ObjectNode object = json(fields);
        object.withObjectProperty("metadata")
                .put("name", name)
                .put("namespace", Namespaced.class.isAssignableFrom(kind) ? "ns" : null);
        return Json.dropNulls(object);
    }

    StoredObject put(Class<? extends HasMetadata> kind, String name, String fields) {
        return cluster.store().put(Author.USER, kind, manifest(kind, name, fields));
    }

    /** A pod that asks for any GPU with this much memory. The patches are merged into it. */
    static ObjectNode pod(String memory, String... patches) {
        ObjectNode pod = json("""
                'spec': {'schedulerName': 'volcano', 'containers': [{'name': 'main', 'image': 'any', 'resources': {
                  'requests': {'cpu': '1'}, 'limits': {'merapi.io/gpu': '1', 'merapi.io/gpu-memory': '%s'}}}]}
                """.formatted(memory));
        for (String patch : patches) {
            pod = new StoredObject(Pod.class, pod).patched(json(patch)).json();
        }
        return pod;
    }

    static String annotation(String key, String value) {
        return "'metadata': {'annotations': {'%s': '%s'}}".formatted(key, value);
    }

    /** Creates pods that nothing replaces, and lets them settle. */
    AnyPodCluster pods(String app, int count, ObjectNode pod) {
        ObjectNode template = pod.deepCopy();
        template.withObject("/metadata/labels").put("app", app);
        IntStream.range(0, count).forEach(_ -> createPod(template));
        return runFor(3);
    }

    AnyPodCluster replicaSet(String app, int replicas, ObjectNode pod) {
        return owned(
                app,
                replicas,
                pod,
                "apps/v1",
                "ReplicaSet",
                put(ReplicaSet.class, app, "'spec': {'replicas': %d}".formatted(replicas))
                        .uid());
    }

    AnyPodCluster batchJob(String app, int parallelism, ObjectNode pod) {
        return owned(
                app,
                parallelism,
                pod,
                "batch/v1",
                "Job",
                put(Job.class, app, "'spec': {'parallelism': %d}".formatted(parallelism))
                        .uid());
    }

    AnyPodCluster owned(String app, int count, ObjectNode pod, String apiVersion, String kind, String uid) {
        ObjectNode template = pod.deepCopy();
        template.withObject("/metadata/labels").put("app", app);
        template.withArray("/metadata/ownerReferences")
                .addObject()
                .put("apiVersion", apiVersion)
                .put("kind", kind)
                .put("name", app)
                .put("uid", uid)
                .put("controller", true);
        templates.put(app, template);
        return pods(app, count, template);
    }

    private void createPod(ObjectNode template) {
        ObjectNode pod = template.deepCopy();
        pod.withObjectProperty("metadata")
                .put("namespace", "ns")
                .put("name", template.at("/metadata/labels/app").asText() + "-" + serial++);
        if (!forcedKinds.isEmpty()) {
            pod.withObject("/metadata/labels")
                    .put(Keys.GPU_KIND, forcedKinds.remove())
                    .put(FORCED, "true");
        }
        Reply reply = cluster.apiServer().create(Author.KUBERNETES, Pod.class, pod);
        assertThat(reply.ok()).as(reply.message()).isTrue();
    }

    /** The next pods get this kind, as if admission had misjudged the capacity. */
    void misleadAdmission(String kind, int pods) {
        forcedKinds.addAll(Collections.nCopies(pods, kind));
    }

    /** A kind is forced by its label, which also narrows the recorded request. This widens that again. */
    private static Optional<String> undoForcedKind(
            Class<? extends HasMetadata> kind, ObjectNode pod, StoredObject before) {
        if (before == null && pod.at("/metadata/labels").has(FORCED)) {
            ObjectNode annotations = pod.withObject("/metadata/annotations");
            JsonNode recorded =
                    Json.parseAnnotation(annotations.get(Keys.GPU_REQUEST).asText());
            WireValues.splitList(annotations.path(Keys.GPU_KINDS).textValue(), ",")
                    .forEach(recorded.withObject("/request").putArray("kinds")::add);
            annotations.put(Keys.GPU_REQUEST, recorded.toString());
        }
        return Optional.empty();
    }

    /** Takes the whole card of each of these nodes, with a pod that has the node's name as its app. */
    AnyPodCluster occupy(String... nodes) {
        Map<String, String> sizes = Map.of("rtx", "8Gi", "radeon", "12Gi", "halo", "64Gi");
        Stream.of(nodes).forEach(node -> pods(node, 1, pod(sizes.get(node), annotation(Keys.GPU_KINDS, node))));
        return this;
    }

    /** Its owner makes no more pods. */
    void abandon(String app) {
        templates.remove(app);
    }

    AnyPodCluster delete(String... apps) {
        for (String app : apps) {
            abandon(app);
            podsOf(app).forEach(pod -> cluster.store().remove(Author.USER, pod));
        }
        return runFor(3);
    }

    void patch(StoredObject object, String fields) {
        cluster.store().patch(Author.USER, cluster.store().latest(object).orElseThrow(), json(fields));
    }

    AnyPodCluster runFor(int seconds) {
        cluster.clock().runFor(Duration.ofSeconds(seconds));
        return this;
    }

    List<StoredObject> podsOf(String app) {
        return cluster.store().stream(Pod.class)
                .filter(pod -> pod.label("app").equals(app))
                .toList();
    }

    /** A waiting pod's node is empty. */
    List<String> nodesOf(String app) {
        return podsOf(app).stream().map(StoredObject::nodeName).sorted().toList();
    }

    List<String> kindsOf(String app) {
        return podsOf(app).stream()
                .map(pod -> pod.label(Keys.GPU_KIND))
                .sorted()
                .toList();
    }

    /** The reason and message of its first waiting pod. */
    String reasonOf(String app) {
        return describe(podsOf(app).stream()
                .filter(pod -> pod.nodeName().isEmpty())
                .findFirst()
                .orElseThrow());
    }

    StoredObject object(Class<? extends HasMetadata> kind, String key) {
        return cluster.store().find(kind, key).orElseThrow();
    }

    StoredObject group(String name) {
        return object(PodGroup.class, "ns/" + name);
    }

    StoredObject groupOf(String app) {
        return group(podsOf(app).getFirst().annotation(Keys.GROUP_NAME));
    }

    static String describe(StoredObject waiting) {
        return waiting.text("/status/conditions/0/reason") + ": " + waiting.text("/status/conditions/0/message");
    }

    /** Lets waiting pods get their reservations, and asserts that a new scheduler then writes nothing for ten minutes. */
    void assertQuiet() {
        runFor(1800);
        restartScheduler();
        long before = cluster.apiServer().writeCount();
        runFor(600);
        assertThat(cluster.apiServer().writeCount()).isEqualTo(before);
    }
}
