package io.merapi.simulation.actors;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.inmemory.store.Author;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.util.List;

/**
 * An administrator who changes which namespaces and priority classes the queues allow, and tenants who try to get
 * around that. No webhook runs, so the scheduler alone must stop them.
 */
public final class QueueAccessActors {
    private static final List<String> TEAMS = List.of("vision", "speech");
    private static final String NO_RULES = "{'spec': {'namespaceSelector': null, 'priorityClasses': null}}";

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final SimulationRandom random;
    private final WorkloadGenerator workloads;
    private int namesUsed;

    public QueueAccessActors(SimulatedCluster cluster, List<String> nodes) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.random = cluster.random();
        this.workloads = new WorkloadGenerator(random, nodes);
    }

    /** Acts at random times within that many seconds, if the seed has policies. */
    public void actWithin(int seconds) {
        if (!random.has(ScenarioFeature.QUEUE_POLICIES)) {
            return;
        }
        relabelNamespace();
        editPolicy();
        for (int turns = 4; turns > 0; turns--) {
            cluster.clock()
                    .after(random.seconds(0, seconds), random.chance(0.6) ? this::editPolicy : this::relabelNamespace);
            cluster.clock().after(random.seconds(0, seconds), this::tryToGetAround);
        }
    }

    public void removeRules() {
        store.all(QueuePolicy.class).forEach(policy -> store.patch(Author.USER, policy, NO_RULES));
    }

    private void relabelNamespace() {
        String labels = "{'metadata': {'labels': {'team': '%s'}}}".formatted(random.oneOf(TEAMS));
        ObjectView namespace = store.find(Namespace.class, RecordedObjects.NAMESPACE)
                .orElseGet(() ->
                        store.create(Author.USER, Namespace.class, ManifestFactory.named(RecordedObjects.NAMESPACE)));
        store.patch(Author.USER, namespace, labels);
    }

    private void editPolicy() {
        String queue = random.oneOf(store.all(Queue.class)).name();
        String selector =
                "'namespaceSelector': {'matchExpressions': [{'key': 'team', 'operator': '%s', 'values': ['%s']}]}"
                        .formatted(random.oneOf(List.of("In", "NotIn")), random.oneOf(TEAMS));
        String classes = "'priorityClasses': " + random.oneOf(List.of("[]", "['low']", "['low', 'medium']"));
        ObjectNode patch = ManifestFactory.parse(
                "{'spec': {%s}}".formatted(random.oneOf(List.of(selector, classes, selector + ", " + classes))));
        QueuePolicies.createOrPatch(store, queue, patch);
    }

    private void tryToGetAround() {
        switch (random.between(0, 4)) {
            case 0 -> submitWithClassOnlyInTemplates();
            case 1 -> submitPodsOfHigherClassThanTheirGroup();
            case 2 -> submitBarePod();
            case 3 -> moveRunningGroupAndLoseAPod();
            default -> raiseAGroupsClass();
        }
    }

    private void submitWithClassOnlyInTemplates() {
        ObjectNode job = workloads.job(nextName());
        job.withObjectProperty("spec").remove("priorityClassName");
        job.at("/spec/tasks").forEach(task -> task.withObject("/template/spec").put("priorityClassName", "high"));
        store.create(Author.USER, Job.class, job);
    }

    private void submitPodsOfHigherClassThanTheirGroup() {
        new PodGroupOperator(cluster, nextName(), withHighClass(workloads.template()), 2, 2, 2)
                .start(workloads.queue());
    }

    private void submitBarePod() {
        ObjectNode pod = withHighClass(workloads.lonePod(nextName()));
        pod.withObject("/metadata/annotations").put(Keys.QUEUE_CHOICE, workloads.queue());
        cluster.createPod(pod);
    }

    private static ObjectNode withHighClass(ObjectNode pod) {
        pod.withObjectProperty("spec").put("priorityClassName", "high");
        return pod;
    }

    /** A partial gang may replace its pods, but not in a queue that it has only just come to. */
    private void moveRunningGroupAndLoseAPod() {
        random.anyOf(store.pods().filter(ObjectView::occupiesNode).toList())
                .ifPresent(pod -> store.find(PodGroup.class, pod.group()).ifPresent(group -> {
                    store.patch(Author.USER, group, "{'spec': {'queue': '%s'}}".formatted(workloads.queue()));
                    store.find(Pod.class, pod.name()).ifPresent(lost -> store.delete(Author.USER, lost, 0));
                }));
    }

    private void raiseAGroupsClass() {
        random.anyOf(store.all(PodGroup.class))
                .ifPresent(group -> store.patch(Author.USER, group, "{'spec': {'priorityClassName': 'high'}}"));
    }

    private String nextName() {
        return "evader" + namesUsed++ + "x";
    }
}
