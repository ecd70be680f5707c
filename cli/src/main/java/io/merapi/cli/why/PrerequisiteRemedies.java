package io.merapi.cli.why;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.queuetree.QueueTree;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.QueueObjects;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Searches for a missing prerequisite of the job: its queue is absent or closed, its PodGroup is absent, or its pods
 * have scheduling gates. These remedies are suggested before any change to the job.
 */
record PrerequisiteRemedies(
        ClusterSnapshot cluster, ExplainedWorkload workload, RemedySimulator simulator, KubectlRemedyFactory kubectl) {
    Optional<WaitExplanation.Suggestion> firstThatWorks() {
        return simulator.firstThatWorks(Stream.of(createQueue(), openQueues(), createGroup(), removeSchedulingGates())
                .flatMap(Optional::stream));
    }

    private Optional<Remedy> createQueue() {
        String queue = workload.queue();
        if (queue.isEmpty() || cluster.find(Queue.class, queue).isPresent()) {
            return Optional.empty();
        }
        ObjectNode manifest = SchedulingKinds.newObject(Queue.class, queue)
                .set("spec", Json.object().put("weight", 1));
        return Optional.of(
                kubectl.create("starts once queue " + queue + " exists", new StoredObject(Queue.class, manifest)));
    }

    /** Opens the queues from the root down, because a queue cannot open under a closed parent. */
    private Optional<Remedy> openQueues() {
        QueueTree<StoredObject> tree = QueueObjects.tree(cluster);
        List<StoredObject> closed = tree.find(workload.queue()).stream()
                .flatMap(queue -> tree.lineage(queue).stream())
                .filter(QueueObjects::isClosedOrClosing)
                .toList()
                .reversed();
        return closed.isEmpty()
                ? Optional.empty()
                : Optional.of(Remedy.combine(
                        "starts once queue " + closed.getFirst().name() + " is open",
                        closed.stream().map(this::open).toList()));
    }

    private Remedy open(StoredObject queue) {
        return new Remedy(
                "",
                List.of(kubectl.commandOn(queue, List.of("merapi", "queue", "open"))),
                simulation -> simulation.patch(
                        queue, KubectlRemedyFactory.patchSetting("/status/state", QueueState.OPEN.wire())));
    }

    private Optional<Remedy> createGroup() {
        String group = workload.object().annotation(Keys.GROUP_NAME);
        if (workload.group() != null || workload.job() != null || group.isEmpty()) {
            return Optional.empty();
        }
        ObjectNode manifest = SchedulingKinds.newObject(PodGroup.class, group)
                .set("spec", Json.object().put("minMember", 1));
        manifest.withObjectProperty("metadata")
                .put("namespace", workload.object().namespace());
        return Optional.of(kubectl.create(
                "starts once PodGroup " + group + " exists", new StoredObject(PodGroup.class, manifest)));
    }

    private Optional<Remedy> removeSchedulingGates() {
        List<Remedy> patches = cluster.all(Pod.class).stream()
                .filter(pod -> !pod.json().at("/spec/schedulingGates").isEmpty()
                        && JobSummary.idOf(pod).equals(workload.jobId()))
                .map(pod -> kubectl.patch("", pod, KubectlRemedyFactory.patchSetting("/spec/schedulingGates", null)))
                .toList();
        return patches.isEmpty()
                ? Optional.empty()
                : Optional.of(Remedy.combine("starts once its pods' scheduling gates are lifted", patches));
    }
}
