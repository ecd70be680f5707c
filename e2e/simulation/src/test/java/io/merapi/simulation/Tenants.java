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
final class Tenants {
    private final SimulatedCluster cluster;
    private final RecordedObjects recordedObjects;
    private final SeededRandom random;
    private final WorkloadGenerator workloadGenerator;
    private int namesUsed;

    Tenants(SimulatedCluster cluster, List<String> nodes) {
        this.cluster = cluster;
        this.recordedObjects = cluster.store();
        this.random = cluster.random();
        this.workloadGenerator = new WorkloadGenerator(random, nodes);
    }

    /** Spreads the seed's work over that many seconds. */
    void submitWithin(int seconds) {
        int usual =
                random.has(ScenarioFeature.MANY_VICTIMS) ? random.between(0, 2) : random.scale() * random.between(2, 6);
        for (int jobs = random.has(ScenarioFeature.BACKLOG) ? usual + 5 : usual; jobs > 0; jobs--) {
            // Jobs that come together race each other for a quota.
            cluster.clock()
                    .after(random.chance(0.3) ? Duration.ofSeconds(2) : random.seconds(0, seconds), this::submit);
        }
        if (random.has(ScenarioFeature.MANY_VICTIMS)) {
            fillNodes();
            for (int pods = random.between(1, 3); pods > 0; pods--) {
                cluster.clock().after(random.seconds(10, seconds), this::submitPreemptor);
            }
        }
    }

    void fillNodes() {
        for (String node : workloadGenerator.nodes()) {
            createPod(workloadGenerator.victim(name("blocker"), node, true));
            for (int pods = random.between(1, 2); pods > 0; pods--) {
                createPod(workloadGenerator.victim(name("bystander"), node, false));
            }
        }
    }

    void submitPreemptor() {
        createPod(workloadGenerator.preemptor(name("urgent")));
    }

    private void submit() {
        switch (random.between(0, 11)) {
            case 0 -> createPod(workloadGenerator.lonePod(name("lone")));
            case 1 -> {
                int size = random.between(1, 3);
                new PodGroupOperator(cluster, name("group"), workloadGenerator.template(), size, size, size)
                        .start(workloadGenerator.queue());
            }
            case 2 -> {
                int minResourcesPods = random.between(2, 3);
                new PodGroupOperator(
                                cluster,
                                name("spark"),
                                workloadGenerator.template(),
                                1,
                                random.between(1, minResourcesPods),
                                minResourcesPods)
                        .start(workloadGenerator.queue());
            }
            case 3 ->
                new ReplicaSetController(cluster, name("service"), workloadGenerator.template())
                        .start(workloadGenerator.queue());
            default -> submitJob(name("job"));
        }
    }

    private void submitJob(String name) {
        recordedObjects.create(Actor.USER, Job.class, workloadGenerator.job(name));
    }

    private boolean createPod(ObjectNode pod) {
        return cluster.server().createPod(Actor.USER, pod).ok();
    }

    void injectFaults() {
        on(
                Fault.POD_DELETED,
                Pod.class,
                pod -> recordedObjects.delete(Actor.USER, pod, random.chance(0.3) ? 0 : pod.graceSeconds()));
        on(Fault.POD_REGROUPED, Pod.class, this::regroup);
        on(Fault.GROUP_DELETED, PodGroup.class, group -> recordedObjects.remove(Actor.USER, group));
        on(Fault.GROUP_EDITED, PodGroup.class, this::edit);
        on(Fault.JOB_RECREATED, Job.class, job -> {
            recordedObjects.remove(Actor.USER, job);
            cluster.clock().after(random.millis(0, 2000), () -> submitJob(job.name));
        });
        on(Fault.JOB_SCALED, Job.class, this::scale);
        on(Fault.JOB_SUSPENDED, Job.class, job -> {
            suspend(job, "true");
            recordedObjects.create(
                    Actor.USER,
                    Job.class,
                    ManifestFactory.named(name("copy")).set("spec", job.spec().deepCopy()));
        });
        on(
                Fault.JOB_COMMANDED,
                Job.class,
                job -> command(random.oneOf(List.of("AbortJob", "ResumeJob", "RestartJob")), job));
        on(Fault.FOREIGN_BIND, Node.class, this::bindAsOtherScheduler);
    }

    private void on(Fault fault, Class<?> kind, Consumer<ObjectView> action) {
        if (random.injects(fault)) {
            random.anyOf(recordedObjects.all(kind)).ifPresent(action);
        }
    }

    /** The pod names another's group, one that does not exist, or none. */
    private void regroup(ObjectView pod) {
        if (pod.usesOurScheduler() && pod.occupiesNode()) {
            String other = random.anyOf(recordedObjects.all(PodGroup.class))
                    .map(group -> group.name)
                    .orElse("nowhere");
            ObjectNode patch = Json.object();
            patch.withObject("/metadata/annotations")
                    .put(Keys.GROUP_NAME, random.chance(0.3) ? null : random.oneOf(List.of(other, "nowhere")));
            recordedObjects.patch(Actor.USER, pod, patch);
        }
    }

    /** Nobody would put the size of an automatic group right again, so that is left alone. */
    private void edit(ObjectView group) {
        String field = switch (random.between(0, group.name.startsWith("podgroup-") ? 1 : 2)) {
            case 0 -> "'queue': '%s'".formatted(workloadGenerator.queue());
            case 1 -> "'priorityClassName': '%s'".formatted(random.oneOf(ClusterAdministrator.PRIORITY_CLASSES));
            default -> "'minMember': %d".formatted(random.between(1, 4));
        };
        recordedObjects.patch(Actor.USER, group, "{'spec': {%s}}".formatted(field));
    }

    private void scale(ObjectView job) {
        if (job.spec().path("tasks").size() == 1) {
            ObjectNode spec = job.spec().deepCopy();
            int replicas = random.chance(0.3) ? spec.at("/tasks/0/replicas").asInt() : random.between(1, 3);
            spec.put("minAvailable", random.between(1, replicas))
                    .withObject("/tasks/0")
                    .put("replicas", replicas);
            recordedObjects.patch(Actor.USER, job, Json.object().<ObjectNode>set("spec", spec));
        }
    }

    private void suspend(ObjectView job, String value) {
        recordedObjects.patch(
                Actor.USER, job, "{'metadata': {'annotations': {'merapi.io/suspend': '%s'}}}".formatted(value));
    }

    /** Another scheduler, whose bind is a moment behind what it saw. */
    private void bindAsOtherScheduler(ObjectView node) {
        CpusAndGpus request = workloadGenerator.request();
        CpusAndGpus taken = CpusAndGpus.sum(recordedObjects
                .pods()
                .filter(pod -> pod.occupiesNode() && pod.node().equals(node.name)));
        String name = name("foreign");
        if (request.fitsIn(node.allocatable().minus(taken))
                && createPod(ManifestFactory.podOf(
                        ManifestFactory.template("default-scheduler", request, Duration.ZERO), name))) {
            cluster.later(
                    random.seconds(0, 15),
                    recordedObjects.find(Pod.class, name).orElseThrow(),
                    unbound -> recordedObjects.patch(
                            Actor.USER,
                            unbound,
                            ManifestFactory.binding(node.name, cluster.clock().instant())));
        }
    }

    void resumeAll() {
        for (ObjectView job : recordedObjects.all(Job.class)) {
            if (job.annotation("merapi.io/suspend").equals("true")) {
                suspend(job, "false");
            }
            if (job.phase().startsWith("Abort")) {
                command("ResumeJob", job);
            }
        }
    }

    private void command(String action, ObjectView job) {
        recordedObjects.create(Actor.USER, Command.class, ManifestFactory.command(name("command"), action, job));
    }

    private String name(String sort) {
        return sort + namesUsed++;
    }
}
