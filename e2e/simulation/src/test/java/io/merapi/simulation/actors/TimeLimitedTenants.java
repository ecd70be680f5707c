package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.SimulationRandom;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** Submits work that would run for longer than its queue allows, and tries what a tenant can to reset its time. */
public final class TimeLimitedTenants {
    public static final String QUEUE = "timed";

    private static final String VCJOB = "timed-job";
    private static final String GROUP = "timed-group";
    private static final String POD = "timed-pod";

    /** The workloads that the limit applies to. */
    public static final Set<String> LIMITED = Set.of(VCJOB, GROUP, POD);

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;
    private final Duration podRunTime;
    private int commands;

    public TimeLimitedTenants(SimulatedCluster cluster, Duration podRunTime) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
        this.podRunTime = podRunTime;
    }

    /** The job that runs before the queue has a policy. */
    public void submitEarlyJob() {
        submitJob("early-job");
    }

    public void submitTheRest() {
        submitJob(VCJOB);
        new PodGroupOperator(cluster, GROUP, template(GROUP), 1, 1, 1).start(QUEUE);
        ObjectNode pod = template(POD);
        pod.withObject("/metadata/annotations").put(Keys.QUEUE_CHOICE, QUEUE);
        pod.withObjectProperty("spec").put("restartPolicy", "Always");
        cluster.createPod(ManifestFactory.podOf(pod, POD));
        ObjectNode replica = template("timed-service");
        replica.withObjectProperty("spec").put("restartPolicy", "Always");
        new ReplicaSetController(cluster, "timed-service", replica, QUEUE).startAsReplicaSet(1);
    }

    private void submitJob(String name) {
        ObjectNode job = ManifestFactory.job(name, QUEUE);
        ManifestFactory.addTask(job, 1, template(name));
        job.withObjectProperty("spec").put("minAvailable", 1).put("maxRetry", 100);
        store.create(Author.USER, Job.class, job);
    }

    private ObjectNode template(String workload) {
        ObjectNode template = ManifestFactory.template("volcano", CpusAndGpus.cpus(1), podRunTime);
        template.withObject("/metadata/labels").put(ManifestFactory.WORKLOAD, workload);
        return template;
    }

    /** Makes one attempt, chosen at random. */
    public void tryToResetTheTime() {
        ObjectView job = store.find(Job.class, VCJOB).orElseThrow();
        switch (random.between(0, 6)) {
            case 0 -> podsOf(random.oneOf(List.of(VCJOB, GROUP))).forEach(pod -> store.delete(Author.USER, pod));
            case 1 ->
                store.create(
                        Author.USER, Command.class, ManifestFactory.command("again" + commands++, "RestartJob", job));
            case 2 -> {
                annotate(job, Keys.SUSPEND, "true");
                cluster.later(random.seconds(0, 600), job, later -> annotate(later, Keys.SUSPEND, "false"));
            }
            case 3 -> {
                ObjectNode spec = job.spec().deepCopy();
                spec.withObject("/tasks/0").put("replicas", random.between(1, 2));
                store.patch(Author.USER, job, Json.object().<ObjectNode>set("spec", spec));
            }
            case 4 ->
                store.all(PodGroup.class).stream()
                        .filter(group -> group.ownerUid().equals(job.uid()))
                        .forEach(group -> store.remove(Author.USER, group));
            case 5 -> {
                store.patch(Author.USER, job, "{'spec': {'runningEstimate': '1000h'}}");
                annotate(job, Keys.ACTIVE_DEADLINE, random.oneOf(List.of("1000h", "")));
                annotate(job, Keys.RUN_TIME, "{\"at\":\"2040-01-01T00:00:00Z\"}");
            }
            default ->
                store.find(PodGroup.class, GROUP).ifPresent(group -> {
                    annotate(group, Keys.RUN_TIME, null);
                    annotate(group, Keys.RUNNING_ESTIMATE, "1000h");
                });
        }
    }

    private List<ObjectView> podsOf(String workload) {
        return store.all(Pod.class).stream()
                .filter(pod -> pod.label(ManifestFactory.WORKLOAD).equals(workload))
                .toList();
    }

    private void annotate(ObjectView object, String key, String value) {
        ObjectNode patch = Json.object();
        patch.withObject("/metadata/annotations").put(key, value);
        store.patch(Author.USER, object, patch);
    }
}
