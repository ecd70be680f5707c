package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.CancelAndRetry;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.inmemory.apiserver.InMemoryApiServer;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Submits jobs and pods of every sort, and makes every edit that a tenant is allowed to while they run. */
public final class Tenants {
    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;
    private final WorkloadGenerator workloads;
    private int namesUsed;

    public Tenants(SimulatedCluster cluster, List<String> nodes) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
        this.workloads = new WorkloadGenerator(random, nodes);
    }

    /** Submits the seed's workload at random times within that many seconds. */
    public void submitWithin(int seconds) {
        int usual =
                random.has(ScenarioFeature.MANY_VICTIMS) ? random.between(0, 2) : random.scale() * random.between(2, 6);
        for (int jobs = random.has(ScenarioFeature.BACKLOG) ? usual + 5 : usual; jobs > 0; jobs--) {
            // Jobs that are submitted at the same instant race each other for a ResourceQuota.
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

    public void fillNodes() {
        for (String node : workloads.nodes()) {
            cluster.createPod(workloads.victim(nextName("blocker"), node, true));
            for (int pods = random.between(1, 2); pods > 0; pods--) {
                cluster.createPod(workloads.victim(nextName("bystander"), node, false));
            }
        }
    }

    public void submitPreemptor() {
        cluster.createPod(workloads.preemptor(nextName("urgent")));
    }

    private void submit() {
        if (random.has(ScenarioFeature.ANY_GPU_IN_ANY_POD) && random.chance(0.4)) {
            new ReplicaSetController(cluster, nextName("model"), workloads.anyGpuTemplate(), workloads.queue())
                    .startAsReplicaSet(random.between(1, 3));
            return;
        }
        switch (random.between(0, 11)) {
            case 0 -> cluster.createPod(workloads.lonePod(nextName("lone")));
            case 1 -> {
                int size = random.between(1, 3);
                new PodGroupOperator(cluster, nextName("group"), workloads.template(), size, size, size)
                        .start(workloads.queue());
            }
            case 2 -> {
                int minResourcesPods = random.between(2, 3);
                new PodGroupOperator(
                                cluster,
                                nextName("spark"),
                                workloads.template(),
                                1,
                                random.between(1, minResourcesPods),
                                minResourcesPods)
                        .start(workloads.queue());
            }
            case 3 ->
                new ReplicaSetController(
                                cluster,
                                nextName("service"),
                                new VgpuWorkloads(random).addTo(workloads.template(), true),
                                workloads.queue())
                        .startAsCustomResource();
            default -> submitJob(nextName("job"));
        }
    }

    private void submitJob(String name) {
        ObjectNode job = workloads.job(name);
        if (random.has(ScenarioFeature.USER_LIMITS)) {
            // No webhook runs here, so the annotation stays as it is given.
            job.withObject("/metadata/annotations").put(Keys.USER, "user-" + random.between(1, 3));
        }
        store.create(Author.USER, Job.class, job);
    }

    public void injectFaults() {
        injectOnAny(
                Fault.POD_DELETED,
                Pod.class,
                pod -> store.delete(Author.USER, pod, random.chance(0.3) ? 0 : pod.graceSeconds()));
        injectOnAny(Fault.POD_REGROUPED, Pod.class, this::changeGroupName);
        injectOnAny(Fault.GROUP_DELETED, PodGroup.class, group -> store.remove(Author.USER, group));
        injectOnAny(Fault.GROUP_EDITED, PodGroup.class, this::editGroup);
        injectOnAny(Fault.JOB_RECREATED, Job.class, job -> {
            store.remove(Author.USER, job);
            cluster.clock().after(random.millis(0, 2000), () -> submitJob(job.name()));
        });
        injectOnAny(Fault.JOB_SCALED, Job.class, this::scaleJob);
        injectOnAny(Fault.JOB_SUSPENDED, Job.class, job -> {
            suspend(job, "true");
            store.create(
                    Author.USER,
                    Job.class,
                    ManifestFactory.named(nextName("copy"))
                            .set("spec", job.spec().deepCopy()));
        });
        injectOnAny(Fault.JOB_COMMANDED, Job.class, job -> {
            String action = random.oneOf(List.of("AbortJob", "ResumeJob", "RestartJob", "cancel", "retry"));
            switch (action) {
                case "cancel" -> {
                    annotate(job, CancelAndRetry.cancelling(job.uid()));
                    cluster.later(random.seconds(0, 20), job, this::retry);
                }
                case "retry" -> retry(job);
                default -> command(action, job);
            }
        });
        injectOnAny(Fault.FOREIGN_BIND, Node.class, this::bindAsOtherScheduler);
    }

    private void retry(ObjectView job) {
        annotate(job, CancelAndRetry.retrying(nextName("retry")));
    }

    private void annotate(ObjectView job, ObjectNode annotations) {
        ObjectNode patch = Json.object();
        patch.withObjectProperty("metadata").set("annotations", annotations);
        store.patch(Author.USER, job, patch);
    }

    private void injectOnAny(Fault fault, Class<? extends HasMetadata> kind, Consumer<ObjectView> action) {
        if (random.injects(fault)) {
            random.anyOf(store.all(kind)).ifPresent(action);
        }
    }

    /** Makes a bound pod name another job's PodGroup, one that does not exist, or none. */
    private void changeGroupName(ObjectView pod) {
        if (pod.usesOurScheduler() && pod.occupiesNode()) {
            String other = random.anyOf(store.all(PodGroup.class))
                    .map(group -> group.name())
                    .orElse("nowhere");
            ObjectNode patch = Json.object();
            patch.withObject("/metadata/annotations")
                    .put(Keys.GROUP_NAME, random.chance(0.3) ? null : random.oneOf(List.of(other, "nowhere")));
            store.patch(Author.USER, pod, patch);
        }
    }

    /** The minMember of an automatic PodGroup is left alone, since no controller would restore it. */
    private void editGroup(ObjectView group) {
        String field = switch (random.between(0, group.name().startsWith("podgroup-") ? 1 : 2)) {
            case 0 -> "'queue': '%s'".formatted(workloads.queue());
            case 1 -> "'priorityClassName': '%s'".formatted(random.oneOf(ClusterAdministrator.PRIORITY_CLASSES));
            default -> "'minMember': %d".formatted(random.between(1, 4));
        };
        store.patch(Author.USER, group, "{'spec': {%s}}".formatted(field));
    }

    private void scaleJob(ObjectView job) {
        if (job.spec().path("tasks").size() == 1) {
            ObjectNode spec = job.spec().deepCopy();
            int replicas = random.chance(0.3) ? spec.at("/tasks/0/replicas").asInt() : random.between(1, 3);
            spec.put("minAvailable", random.between(1, replicas))
                    .withObject("/tasks/0")
                    .put("replicas", replicas);
            store.patch(Author.USER, job, Json.object().<ObjectNode>set("spec", spec));
        }
    }

    private void suspend(ObjectView job, String value) {
        store.patch(Author.USER, job, "{'metadata': {'annotations': {'merapi.io/suspend': '%s'}}}".formatted(value));
    }

    /** Binds a pod up to 15 s after seeing that it fits, as a second scheduler might. */
    private void bindAsOtherScheduler(ObjectView node) {
        CpusAndGpus request = workloads.request();
        CpusAndGpus taken = CpusAndGpus.sum(
                store.pods().filter(pod -> pod.occupiesNode() && pod.node().equals(node.name())));
        String name = nextName("foreign");
        if (request.withoutBookings().fitsIn(node.allocatable().minus(taken))
                && cluster.createPod(ManifestFactory.podOf(
                        ManifestFactory.template("default-scheduler", request, Duration.ZERO), name))) {
            cluster.later(
                    random.seconds(0, 15),
                    store.find(Pod.class, name).orElseThrow(),
                    unbound -> store.patch(
                            Author.USER,
                            unbound,
                            InMemoryApiServer.bindingPatch(
                                    node.name(), cluster.clock().instant())));
        }
    }

    public void resumeAll() {
        for (ObjectView job : store.all(Job.class)) {
            if (job.annotation("merapi.io/suspend").equals("true")) {
                suspend(job, "false");
            }
            if (job.phase().startsWith("Abort")) {
                command("ResumeJob", job);
            }
        }
    }

    private void command(String action, ObjectView job) {
        store.create(Author.USER, Command.class, ManifestFactory.command(nextName("command"), action, job));
    }

    private String nextName(String prefix) {
        return prefix + namesUsed++;
    }
}
