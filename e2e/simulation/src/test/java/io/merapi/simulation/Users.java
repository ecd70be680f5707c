package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Submit work of every sort, and edit whatever they may while it runs. */
final class Users {
    private final World world;
    private final Store store;
    private final Dice dice;
    private final Workloads workloads;
    private int names;

    Users(World world, List<String> nodes) {
        this.world = world;
        this.store = world.store();
        this.dice = world.dice();
        this.workloads = new Workloads(dice, nodes);
    }

    /** Spreads the seed's work over that many seconds. */
    void submitWithin(int seconds) {
        int usual = dice.has(Feature.MANY_VICTIMS) ? dice.between(0, 2) : dice.scale() * dice.between(2, 6);
        for (int jobs = dice.has(Feature.BACKLOG) ? usual + 5 : usual; jobs > 0; jobs--) {
            // Jobs that come together race each other for a quota.
            world.time().after(dice.chance(0.3) ? Duration.ofSeconds(2) : dice.seconds(0, seconds), this::submit);
        }
        if (dice.has(Feature.MANY_VICTIMS)) {
            fillNodes();
            for (int pods = dice.between(1, 3); pods > 0; pods--) {
                world.time().after(dice.seconds(10, seconds), this::submitPreemptor);
            }
        }
    }

    void fillNodes() {
        for (String node : workloads.nodes()) {
            createPod(workloads.victim(name("blocker"), node, true));
            for (int pods = dice.between(1, 2); pods > 0; pods--) {
                createPod(workloads.victim(name("bystander"), node, false));
            }
        }
    }

    void submitPreemptor() {
        createPod(workloads.preemptor(name("urgent")));
    }

    private void submit() {
        switch (dice.between(0, 11)) {
            case 0 -> createPod(workloads.lonePod(name("lone")));
            case 1 -> {
                int size = dice.between(1, 3);
                new Framework(world, name("group"), workloads.template(), size, size, size).start(workloads.queue());
            }
            case 2 -> {
                int promised = dice.between(2, 3);
                new Framework(world, name("spark"), workloads.template(), 1, dice.between(1, promised), promised)
                        .start(workloads.queue());
            }
            case 3 -> new ReplicaSet(world, name("service"), workloads.template()).start(workloads.queue());
            default -> submitJob(name("job"));
        }
    }

    private void submitJob(String name) {
        store.create(Actor.USER, Job.class, workloads.job(name));
    }

    private boolean createPod(ObjectNode pod) {
        return world.server().createPod(Actor.USER, pod).ok();
    }

    void meddle() {
        on(
                Fault.POD_DELETED,
                Pod.class,
                pod -> store.delete(Actor.USER, pod, dice.chance(0.3) ? 0 : pod.graceSeconds()));
        on(Fault.POD_REGROUPED, Pod.class, this::regroup);
        on(Fault.GROUP_DELETED, PodGroup.class, group -> store.remove(Actor.USER, group));
        on(Fault.GROUP_EDITED, PodGroup.class, this::edit);
        on(Fault.JOB_RECREATED, Job.class, job -> {
            store.remove(Actor.USER, job);
            world.time().after(dice.millis(0, 2000), () -> submitJob(job.name));
        });
        on(Fault.JOB_SCALED, Job.class, this::scale);
        on(Fault.JOB_SUSPENDED, Job.class, job -> {
            suspend(job, "true");
            store.create(
                    Actor.USER,
                    Job.class,
                    Manifests.named(name("copy")).set("spec", job.spec().deepCopy()));
        });
        on(
                Fault.JOB_COMMANDED,
                Job.class,
                job -> command(dice.oneOf(List.of("AbortJob", "ResumeJob", "RestartJob")), job));
        on(Fault.FOREIGN_BIND, Node.class, this::bindBlindly);
    }

    private void on(Fault fault, Class<?> kind, Consumer<Stored> action) {
        if (dice.strikes(fault)) {
            dice.anyOf(store.all(kind)).ifPresent(action);
        }
    }

    /** The pod names another's group, one that does not exist, or none. */
    private void regroup(Stored pod) {
        if (pod.ours() && pod.takesRoom()) {
            String other = dice.anyOf(store.all(PodGroup.class))
                    .map(group -> group.name)
                    .orElse("nowhere");
            ObjectNode patch = Json.object();
            patch.withObject("/metadata/annotations")
                    .put(Keys.GROUP_NAME, dice.chance(0.3) ? null : dice.oneOf(List.of(other, "nowhere")));
            store.patch(Actor.USER, pod, patch);
        }
    }

    /** Nobody would put the size of an automatic group right again, so that is left alone. */
    private void edit(Stored group) {
        String field = switch (dice.between(0, group.name.startsWith("podgroup-") ? 1 : 2)) {
            case 0 -> "'queue': '%s'".formatted(workloads.queue());
            case 1 -> "'priorityClassName': '%s'".formatted(dice.oneOf(Administrator.PRIORITY_CLASSES));
            default -> "'minMember': %d".formatted(dice.between(1, 4));
        };
        store.patch(Actor.USER, group, "{'spec': {%s}}".formatted(field));
    }

    private void scale(Stored job) {
        if (job.spec().path("tasks").size() == 1) {
            ObjectNode spec = job.spec().deepCopy();
            int replicas = dice.chance(0.3) ? spec.at("/tasks/0/replicas").asInt() : dice.between(1, 3);
            spec.put("minAvailable", dice.between(1, replicas))
                    .withObject("/tasks/0")
                    .put("replicas", replicas);
            store.patch(Actor.USER, job, Json.object().<ObjectNode>set("spec", spec));
        }
    }

    private void suspend(Stored job, String value) {
        store.patch(Actor.USER, job, "{'metadata': {'annotations': {'merapi.io/suspend': '%s'}}}".formatted(value));
    }

    /** Another scheduler, whose bind is a moment behind what it saw. */
    private void bindBlindly(Stored node) {
        Room request = workloads.request();
        Room taken = Room.sum(
                store.pods().filter(pod -> pod.takesRoom() && pod.node().equals(node.name)));
        String name = name("foreign");
        if (request.fitsIn(node.allocatable().minus(taken))
                && createPod(Manifests.podOf(Manifests.template("default-scheduler", request, Duration.ZERO), name))) {
            world.later(
                    dice.seconds(0, 15),
                    store.find(Pod.class, name).orElseThrow(),
                    unbound -> store.patch(
                            Actor.USER,
                            unbound,
                            Manifests.binding(node.name, world.time().instant())));
        }
    }

    void resumeAll() {
        for (Stored job : store.all(Job.class)) {
            if (job.annotation("merapi.io/suspend").equals("true")) {
                suspend(job, "false");
            }
            if (job.phase().startsWith("Abort")) {
                command("ResumeJob", job);
            }
        }
    }

    private void command(String action, Stored job) {
        store.create(Actor.USER, Command.class, Manifests.command(name("command"), action, job));
    }

    private String name(String sort) {
        return sort + names++;
    }
}
