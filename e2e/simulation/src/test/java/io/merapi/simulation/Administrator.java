package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.Queue;
import io.merapi.scheduler.config.SchedulerConfig;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Sets up the queues, the quota, the priority classes and the configuration, keeps changing them, and in the end lifts every limit. */
final class Administrator {
    /** Those that take work. */
    static final List<String> QUEUES = List.of("default", "red", "blue");

    static final List<String> PRIORITY_CLASSES = List.of("low", "medium", "high");

    /** In a tree, the parent of red and blue. */
    private static final String TEAM = "team";

    private static final String QUOTA = "quota";

    /** The first is the built-in one, and the last two preempt. */
    private static final List<SchedulerConfig> CONFIGURATIONS = Stream.of(
                    "", "reclaim, ", "preempt, ", "preempt, reclaim, ")
            .map(more -> SchedulerConfig.parse(SchedulerConfig.BUILT_IN.replace("allocate, ", "allocate, " + more)))
            .toList();

    private final Store store;
    private final Dice dice;
    private final World world;
    private final Consumer<SchedulerConfig> reconfigure;
    private SchedulerConfig config;
    private int commands;

    Administrator(World world, Consumer<SchedulerConfig> reconfigure) {
        this.world = world;
        this.store = world.store();
        this.dice = world.dice();
        this.reconfigure = reconfigure;
        this.config = CONFIGURATIONS.get(dice.between(dice.has(Feature.MANY_VICTIMS) ? 2 : 0, 3));
        store.create(Actor.USER, Queue.class, Manifests.queue("root", 1));
        if (dice.has(Feature.QUEUE_TREE)) {
            createQueue(TEAM);
        }
        QUEUES.forEach(this::createQueue);
        List<Integer> values =
                dice.has(Feature.EXTREME_NUMBERS) ? List.of(Integer.MIN_VALUE, 1, 1_000_000_000) : List.of(10, 50, 100);
        for (int each = 0; each < values.size(); each++) {
            createPriorityClass(PRIORITY_CLASSES.get(each), values.get(each));
        }
        if (dice.has(Feature.RESOURCE_QUOTA)) {
            store.create(Actor.USER, ResourceQuota.class, Manifests.named(QUOTA).set("spec", quota()));
        }
        if (dice.has(Feature.SCOPED_QUOTA)) {
            store.create(Actor.USER, ResourceQuota.class, Manifests.parse("""
                    {'metadata': {'name': 'scoped'}, 'spec': {'hard': {'pods': '%d'}, 'scopeSelector': {'matchExpressions': [
                      {'scopeName': 'PriorityClass', 'operator': 'In', 'values': ['high']}]}}}""".formatted(dice.between(0, 2))));
        }
    }

    SchedulerConfig config() {
        return config;
    }

    void useBuiltInConfiguration() {
        configure(CONFIGURATIONS.getFirst());
    }

    void useEveryAction() {
        configure(CONFIGURATIONS.getLast());
    }

    private void configure(SchedulerConfig next) {
        config = next;
        reconfigure.accept(next);
    }

    void meddle() {
        if (dice.strikes(Fault.QUEUE_EDITED)) {
            editQueue(dice.oneOf(queues()));
        }
        if (dice.strikes(Fault.QUEUE_RECREATED)) {
            Stored queue = dice.oneOf(queues());
            store.remove(Actor.USER, queue);
            createQueue(queue.name);
        }
        if (dice.strikes(Fault.RECONFIGURED)) {
            configure(dice.oneOf(CONFIGURATIONS));
        }
        if (dice.strikes(Fault.PRIORITY_CLASS_REMADE)) {
            dice.anyOf(store.all(PriorityClass.class)).ifPresent(priority -> {
                store.remove(Actor.USER, priority);
                world.time().after(dice.seconds(0, 40), () -> createPriorityClass(priority.name, dice.between(1, 120)));
            });
        }
        if (dice.strikes(Fault.QUOTA_EDITED)) {
            store.find(ResourceQuota.class, QUOTA)
                    .ifPresent(quota ->
                            store.patch(Actor.USER, quota, Json.object().<ObjectNode>set("spec", quota())));
        }
    }

    private List<Stored> queues() {
        return store.all(Queue.class).stream()
                .filter(queue -> !queue.name.equals("root"))
                .toList();
    }

    private void createPriorityClass(String name, int value) {
        store.create(Actor.USER, PriorityClass.class, Manifests.named(name).put("value", value));
    }

    private ObjectNode quota() {
        return Manifests.parse(
                dice.chance(0.6)
                        ? "{'hard': {'pods': '%d'}}".formatted(dice.scale() * dice.between(2, 6))
                        : "{'hard': {'requests.cpu': '%d'}}".formatted(dice.scale() * dice.between(4, 12)));
    }

    private void createQueue(String name) {
        boolean extreme = dice.has(Feature.EXTREME_NUMBERS) && dice.chance(0.4);
        ObjectNode queue = Manifests.queue(name, extreme ? Integer.MAX_VALUE : dice.between(1, 3));
        ObjectNode spec = queue.withObjectProperty("spec");
        if (dice.has(Feature.QUEUE_TREE) && (name.equals("red") || name.equals("blue"))) {
            spec.put("parent", TEAM);
        }
        if (extreme) {
            spec.putObject("capability").put("cpu", Long.toString(Long.MAX_VALUE));
        } else if (dice.has(Feature.BACKLOG) && name.equals(TEAM)) {
            int cpus = store.all(Node.class).stream()
                    .mapToInt(node -> node.allocatable().cpus())
                    .sum();
            spec.set("capability", Room.cpus(cpus * dice.between(5, 9) / 10).quantities());
        } else if (dice.has(Feature.CAPABILITIES) && dice.chance(0.7)) {
            spec.set("capability", capability());
        }
        if (dice.has(Feature.GUARANTEES) && dice.chance(0.4)) {
            spec.putObject("guarantee")
                    .set("resource", Room.cpus(dice.between(1, 2)).quantities());
        }
        store.create(Actor.USER, Queue.class, queue);
    }

    private ObjectNode capability() {
        ObjectNode capability = Room.cpus(dice.between(2, 9)).quantities();
        List<String> gpus = dice.has(Feature.GPU_KINDS)
                ? List.of(Room.NVIDIA, Room.ANY_GPU, "gpu.merapi.io/" + Room.AMD_KIND)
                : List.of(Room.NVIDIA, Room.ANY_GPU);
        return dice.chance(0.4) ? capability.put(dice.oneOf(gpus), Integer.toString(dice.between(1, 2))) : capability;
    }

    private void editQueue(Stored queue) {
        switch (dice.between(0, 3)) {
            case 0 -> store.patch(Actor.USER, queue, "{'spec': {'weight': %d}}".formatted(dice.between(1, 5)));
            case 1 -> command(dice.oneOf(List.of("CloseQueue", "OpenQueue")), queue);
            default -> store.patch(Actor.USER, queue, "{'spec': {'capability': %s}}".formatted(capability()));
        }
    }

    private void command(String action, Stored queue) {
        store.create(Actor.USER, Command.class, Manifests.command("queue-" + commands++, action, queue));
    }

    void openQueues() {
        queues().forEach(queue -> command("OpenQueue", queue));
    }

    /** A gang that ran under a larger limit could otherwise never get a lost member back. */
    void liftLimits() {
        queues().forEach(queue -> store.patch(Actor.USER, queue, "{'spec': {'capability': null, 'guarantee': null}}"));
        store.all(ResourceQuota.class).forEach(quota -> store.remove(Actor.USER, quota));
    }
}
