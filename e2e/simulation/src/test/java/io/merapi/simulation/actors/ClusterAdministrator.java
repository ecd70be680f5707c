package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.Queue;
import io.merapi.inmemory.store.Author;
import io.merapi.scheduler.SchedulerConfigParser;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.GpuModel;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.DeviceRules;
import io.merapi.simulation.placement.VgpuRules;
import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Sets up the queues, ResourceQuotas, PriorityClasses and scheduler configuration, changes them at random, and in the
 * end removes every limit.
 */
public final class ClusterAdministrator {
    /** The leaf queues, to which jobs are submitted. */
    static final List<String> QUEUES = List.of("default", "red", "blue");

    static final List<String> PRIORITY_CLASSES = List.of("low", "medium", "high");

    /** The parent of the queues red and blue, in seeds that have a queue tree. */
    private static final String TEAM = "team";

    private static final String QUOTA = "quota";

    /** The first is the built-in configuration, and the last two have the preempt action. */
    private static final List<SchedulerConfig> CONFIGURATIONS = Stream.of(
                    "", "reclaim, ", "preempt, ", "preempt, reclaim, ")
            .map(more ->
                    SchedulerConfigParser.parse(SchedulerConfig.BUILT_IN.replace("allocate, ", "allocate, " + more)))
            .toList();

    private final RecordedObjects store;
    private final SimulationRandom random;
    private final SimulatedCluster cluster;
    private final Consumer<SchedulerConfig> reconfigure;
    private SchedulerConfig config;
    private int commands;

    public ClusterAdministrator(SimulatedCluster cluster, Consumer<SchedulerConfig> reconfigure) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
        this.reconfigure = reconfigure;
        this.config = CONFIGURATIONS.get(random.between(random.has(ScenarioFeature.MANY_VICTIMS) ? 2 : 0, 3));
        store.create(Author.USER, Queue.class, ManifestFactory.queue("root", 1));
        if (random.has(ScenarioFeature.QUEUE_TREE)) {
            createQueue(TEAM);
        }
        QUEUES.forEach(this::createQueue);
        List<Integer> values = random.has(ScenarioFeature.EXTREME_NUMBERS)
                ? List.of(Integer.MIN_VALUE, 1, 1_000_000_000)
                : List.of(10, 50, 100);
        for (int each = 0; each < values.size(); each++) {
            createPriorityClass(PRIORITY_CLASSES.get(each), values.get(each));
        }
        if (random.has(ScenarioFeature.RESOURCE_QUOTA)) {
            store.create(
                    Author.USER,
                    ResourceQuota.class,
                    ManifestFactory.named(QUOTA).set("spec", quota()));
        }
        if (random.has(ScenarioFeature.SCOPED_QUOTA)) {
            store.create(Author.USER, ResourceQuota.class, ManifestFactory.parse("""
                    {'metadata': {'name': 'scoped'}, 'spec': {'hard': {'pods': '%d'}, 'scopeSelector': {'matchExpressions': [
                      {'scopeName': 'PriorityClass', 'operator': 'In', 'values': ['high']}]}}}""".formatted(random.between(0, 2))));
        }
    }

    public SchedulerConfig config() {
        return config;
    }

    public void useBuiltInConfiguration() {
        configure(CONFIGURATIONS.getFirst());
    }

    public void useEveryAction() {
        configure(CONFIGURATIONS.getLast());
    }

    private void configure(SchedulerConfig next) {
        config = next;
        reconfigure.accept(next);
    }

    public void injectFaults() {
        if (random.injects(Fault.QUEUE_EDITED)) {
            editQueue(random.oneOf(queues()));
        }
        if (random.injects(Fault.QUEUE_RECREATED)) {
            ObjectView queue = random.oneOf(queues());
            store.remove(Author.USER, queue);
            createQueue(queue.name());
        }
        if (random.injects(Fault.RECONFIGURED)) {
            configure(random.oneOf(CONFIGURATIONS));
        }
        if (random.injects(Fault.PRIORITY_CLASS_REMADE)) {
            random.anyOf(store.all(PriorityClass.class)).ifPresent(priority -> {
                store.remove(Author.USER, priority);
                cluster.clock()
                        .after(
                                random.seconds(0, 40),
                                () -> createPriorityClass(priority.name(), random.between(1, 120)));
            });
        }
        if (random.injects(Fault.QUOTA_EDITED)) {
            store.find(ResourceQuota.class, QUOTA)
                    .ifPresent(quota ->
                            store.patch(Author.USER, quota, Json.object().<ObjectNode>set("spec", quota())));
        }
    }

    private List<ObjectView> queues() {
        return store.all(Queue.class).stream()
                .filter(queue -> !queue.name().equals("root"))
                .toList();
    }

    private void createPriorityClass(String name, int value) {
        store.create(
                Author.USER, PriorityClass.class, ManifestFactory.named(name).put("value", value));
    }

    private ObjectNode quota() {
        return ManifestFactory.parse(
                random.chance(0.6)
                        ? "{'hard': {'pods': '%d'}}".formatted(random.scale() * random.between(2, 6))
                        : "{'hard': {'requests.cpu': '%d'}}".formatted(random.scale() * random.between(4, 12)));
    }

    private void createQueue(String name) {
        boolean extreme = random.has(ScenarioFeature.EXTREME_NUMBERS) && random.chance(0.4);
        ObjectNode queue = ManifestFactory.queue(name, extreme ? Integer.MAX_VALUE : random.between(1, 3));
        ObjectNode spec = queue.withObjectProperty("spec");
        if (random.has(ScenarioFeature.QUEUE_TREE) && (name.equals("red") || name.equals("blue"))) {
            spec.put("parent", TEAM);
        }
        if (extreme) {
            spec.putObject("capability").put("cpu", Long.toString(Long.MAX_VALUE));
        } else if (random.has(ScenarioFeature.BACKLOG) && name.equals(TEAM)) {
            int cpus = store.all(Node.class).stream()
                    .mapToInt(node -> node.allocatable().cpus())
                    .sum();
            spec.set(
                    "capability",
                    CpusAndGpus.cpus(cpus * random.between(5, 9) / 10).quantities());
        } else if (random.has(ScenarioFeature.CAPABILITIES) && random.chance(0.7)) {
            spec.set("capability", capability());
        }
        if (random.has(ScenarioFeature.GUARANTEES) && random.chance(0.4)) {
            spec.putObject("guarantee")
                    .set("resource", CpusAndGpus.cpus(random.between(1, 2)).quantities());
        }
        store.create(Author.USER, Queue.class, queue);
    }

    private ObjectNode capability() {
        ObjectNode capability = CpusAndGpus.cpus(random.between(2, 9)).quantities();
        if (random.has(ScenarioFeature.DEVICE_CLAIMS) && random.chance(0.7)) {
            return capability.put(DeviceRules.RESOURCE, Integer.toString(random.between(0, 4)));
        }
        if (random.has(ScenarioFeature.VGPU)) {
            return capability.put(VgpuRules.MEMORY, Integer.toString(500 * random.between(1, 4)));
        }
        if (random.has(ScenarioFeature.SHARED_CARDS) && random.chance(0.5)) {
            return capability.put(
                    random.oneOf(List.of(CpusAndGpus.ANY_GPU, GpuModel.ARC.queueResource())),
                    250 * random.between(1, 6) + "m");
        }
        List<String> gpus = random.has(ScenarioFeature.GPU_KINDS) && !random.has(ScenarioFeature.DERIVED_KINDS)
                ? List.of(GpuModel.RTX.resource, CpusAndGpus.ANY_GPU, GpuModel.RADEON.queueResource())
                : List.of(GpuModel.RTX.resource, CpusAndGpus.ANY_GPU);
        return random.chance(0.4)
                ? capability.put(random.oneOf(gpus), Integer.toString(random.between(1, 2)))
                : capability;
    }

    private void editQueue(ObjectView queue) {
        switch (random.between(0, 3)) {
            case 0 -> store.patch(Author.USER, queue, "{'spec': {'weight': %d}}".formatted(random.between(1, 5)));
            case 1 -> command(random.oneOf(List.of("CloseQueue", "OpenQueue")), queue);
            default -> store.patch(Author.USER, queue, "{'spec': {'capability': %s}}".formatted(capability()));
        }
    }

    private void command(String action, ObjectView queue) {
        store.create(Author.USER, Command.class, ManifestFactory.command("queue-" + commands++, action, queue));
    }

    public void openQueues() {
        queues().forEach(queue -> command("OpenQueue", queue));
    }

    /** Without this, a gang that started under a higher limit might never get a lost pod back. */
    public void removeLimits() {
        queues().forEach(queue -> store.patch(Author.USER, queue, "{'spec': {'capability': null, 'guarantee': null}}"));
        store.all(ResourceQuota.class).forEach(quota -> store.remove(Author.USER, quota));
    }
}
