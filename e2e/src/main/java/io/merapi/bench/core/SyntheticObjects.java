package io.merapi.bench.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.QueueFacts;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * Generates nodes, queues and gangs for the core benchmarks. They are built as API objects and converted by the
 * scheduler's own code, as in production.
 */
final class SyntheticObjects {
    static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

    private static final String ARCH = "kubernetes.io/arch";
    private static final int QUEUES = 4;

    /** A node's allocatable resources, or a pod's requests. {@code gpu} is the name of a GPU resource, or empty. */
    record ResourceSpec(String arch, int cpus, int memoryMib, String gpu, int gpus) {
        Map<String, Quantity> quantities() {
            var quantities = new HashMap<>(
                    Map.of("cpu", new Quantity(Integer.toString(cpus)), "memory", new Quantity(memoryMib + "Mi")));
            if (gpus > 0) {
                quantities.put(gpu, new Quantity(Integer.toString(gpus)));
            }
            return quantities;
        }
    }

    record TaskSpec(String role, int pods, ResourceSpec podResources) {}

    private SyntheticObjects() {}

    /** Four queues, and nodes of which 50% are plain x86, 20% are ARM, 20% have NVIDIA GPUs and 10% have AMD GPUs. */
    static List<Change> mixedCluster(int nodes) {
        var changes = new ArrayList<Change>(queues());
        for (int index = 0; index < nodes; index++) {
            changes.add(node(
                    index,
                    switch (index % 10) {
                        case 0, 1 -> new ResourceSpec("arm64", 32, 131_072, "", 0);
                        case 2, 3 -> new ResourceSpec("amd64", 64, 524_288, "nvidia.com/gpu", 8);
                        case 4 -> new ResourceSpec("amd64", 48, 262_144, "amd.com/gpu", 4);
                        case 5, 6 -> new ResourceSpec("amd64", 96, 393_216, "", 0);
                        default -> new ResourceSpec("amd64", 64, 262_144, "", 0);
                    }));
        }
        return changes;
    }

    /**
     * Gangs of 1 to 64 pods with 24 different requests, spread over the queues. A gang of four or more pods has one
     * launcher pod with a smaller request.
     */
    static List<Change> mixedGangs(int pods) {
        var random = new SplittableRandom(1);
        var changes = new ArrayList<Change>();
        // Limits the pods that need each scarce kind of node, so that all pods fit in a cluster with one node for every
        // ten pods.
        var podBudget = new HashMap<>(Map.of("nvidia.com/gpu", pods / 10, "amd.com/gpu", pods / 50, "arm64", pods / 8));
        for (int left = pods, serial = 0; left > 0; serial++) {
            int size = Math.min(left, 1 << random.nextInt(7));
            int cpus = 1 << random.nextInt(3);
            int memory = cpus * (2048 << random.nextInt(2));
            String kind = List.of("nvidia.com/gpu", "amd.com/gpu", "arm64", "amd64", "amd64", "amd64")
                    .get(random.nextInt(6));
            if (podBudget.getOrDefault(kind, 0) < size) {
                kind = "amd64";
            }
            podBudget.merge(kind, -size, Integer::sum);
            ResourceSpec worker = kind.endsWith("/gpu")
                    ? new ResourceSpec("amd64", cpus, memory, kind, 1)
                    : new ResourceSpec(kind, cpus, memory, "", 0);
            changes.addAll(gang(
                    "job-" + serial,
                    serial % QUEUES,
                    size < 4
                            ? List.of(new TaskSpec("worker", size, worker))
                            : List.of(
                                    new TaskSpec("launcher", 1, new ResourceSpec(worker.arch(), 1, 512, "", 0)),
                                    new TaskSpec("worker", size - 1, worker))));
            left -= size;
        }
        return changes;
    }

    static List<QueueFacts> queues() {
        return IntStream.range(0, QUEUES)
                .mapToObj(index -> {
                    ObjectNode queue = Json.object();
                    queue.putObject("metadata").put("name", "queue-" + index).put("uid", "queue-" + index);
                    queue.putObject("spec").put("weight", index + 1);
                    return QueueFacts.of(Json.MAPPER.convertValue(queue, Queue.class));
                })
                .toList();
    }

    static NodeFacts node(int index, ResourceSpec size) {
        String name = "node-" + index;
        var node = new NodeBuilder()
                .withNewMetadata()
                .withName(name)
                .withLabels(Map.of("kubernetes.io/hostname", name, ARCH, size.arch()))
                .endMetadata()
                .withNewStatus()
                .withAllocatable(size.quantities())
                .addToAllocatable("pods", new Quantity("110"))
                .endStatus();
        if (size.gpus() > 0) {
            node.withNewSpec()
                    .addNewTaint()
                    .withKey(size.gpu())
                    .withEffect("NoSchedule")
                    .endTaint()
                    .endSpec();
        }
        return NodeFacts.of(node.build());
    }

    /** Returns the PodGroup followed by its pods. */
    static List<Change> gang(String name, int queue, List<TaskSpec> tasks) {
        return gang(name, queue, tasks, START, Map.of());
    }

    static List<Change> gang(
            String name, int queue, List<TaskSpec> tasks, Instant created, Map<String, String> annotations) {
        ObjectNode group = Json.object();
        group.putObject("metadata")
                .put("namespace", "bench")
                .put("name", name)
                .put("uid", uid(name))
                .put("creationTimestamp", WireValues.formatTime(created))
                .set("annotations", Json.MAPPER.valueToTree(annotations));
        ObjectNode spec = group.putObject("spec")
                .put("queue", "queue-" + queue)
                .put("minMember", tasks.stream().mapToInt(TaskSpec::pods).sum());
        spec.putObject("minResources")
                .put(
                        "cpu",
                        tasks.stream()
                                .mapToInt(task ->
                                        task.pods() * task.podResources().cpus())
                                .sum())
                .put(
                        "memory",
                        tasks.stream()
                                        .mapToInt(task -> task.pods()
                                                * task.podResources().memoryMib())
                                        .sum() + "Mi");
        var changes = new ArrayList<Change>();
        for (TaskSpec task : tasks) {
            spec.withObjectProperty("minTaskMember").put(task.role(), task.pods());
            PodSpec template = template(task.podResources());
            for (int index = 0; index < task.pods(); index++) {
                String podName = name + "-" + task.role() + "-" + index;
                Pod pod = new PodBuilder()
                        .withNewMetadata()
                        .withNamespace("bench")
                        .withName(podName)
                        .withUid(uid(podName))
                        .withResourceVersion("1")
                        .withAnnotations(Map.of(Keys.GROUP_NAME, name, Keys.TASK_SPEC, task.role()))
                        .endMetadata()
                        .build();
                pod.setSpec(template);
                changes.add(PodFacts.of(PartialPod.of(pod), Set.of(Keys.SCHEDULER_NAME)));
            }
        }
        changes.addFirst(PodGroupFacts.of(Json.MAPPER.convertValue(group, PodGroup.class)));
        return changes;
    }

    private static PodSpec template(ResourceSpec size) {
        var spec = new PodSpecBuilder()
                .withSchedulerName(Keys.SCHEDULER_NAME)
                .withNodeSelector(Map.of(ARCH, size.arch()))
                .addNewContainer()
                .withNewResources()
                .withRequests(size.quantities())
                .endResources()
                .endContainer();
        for (String taint : List.of("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", size.gpu())) {
            if (!taint.isEmpty()) {
                spec.addNewToleration().withKey(taint).withOperator("Exists").endToleration();
            }
        }
        return spec.build();
    }

    private static String uid(String name) {
        return UUID.nameUUIDFromBytes(name.getBytes(UTF_8)).toString();
    }
}
