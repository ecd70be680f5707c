package io.merapi.cli.estimate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.simulate.Simulation;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.QueueFacts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A cluster in which {@link StandInPods} take the place of the pods that the user may not list. What each queue and user
 * asks for is then known. Which nodes the pods run on is not, so the scheduler chooses nodes for them.
 *
 * @param plausible whether every PodGroup says what its pods ask for, and those that run were given nodes
 * @param mayLackWaiting whether more pods may wait than it has. That changes the queues' deserved shares
 */
public record EstimatedCluster(ClusterSnapshot snapshot, boolean plausible, boolean mayLackWaiting) {
    /** Pods that share cards are bound to a node one at a time. */
    private static final Duration PLACING_TIME = Duration.ofSeconds(30);

    private static final int MAX_STAND_INS = 200_000;
    /**
     * By what part a queue's estimated use may differ from its status. The statuses of the queues and the PodGroups are
     * written at different moments, and PodGroups do not tell of the containers that webhooks add.
     */
    private static final Map<String, Double> TOLERANCES =
            Map.of(Keys.ANY_GPU, 0.05, Quantities.CPU, 0.25, Quantities.MEMORY, 0.25);

    /** What to tell a user who is shown the nodes of an estimate. */
    public static final String NOTE_ON_NODES =
            "You may not list all pods, so the nodes' usage is estimated from PodGroups, which do not say what nodes they run on.";

    /** What to tell a user who is shown the queues' deserved shares. */
    public List<String> notesOnShares() {
        return plausible && !mayLackWaiting
                ? List.of()
                : List.of(
                        "The deserved shares may be inexact: you may not list all pods, and some PodGroups do not say what theirs ask for.");
    }

    /** {@code visible} must have the nodes, the queues and the PodGroups of all namespaces. */
    public static EstimatedCluster of(ClusterSnapshot visible, Predicate<String> showsPodsOf) {
        return of(visible, showsPodsOf, visible.schedulerSettings());
    }

    /**
     * The same estimate with the stand-ins spread over the nodes, which leaves the least room for large pods. The
     * scheduler packs pods that start together, but real nodes have gaps where other pods have ended.
     */
    public static ClusterSnapshot spread(ClusterSnapshot estimate) {
        Set<String> hidden = estimate.all(Pod.class).stream()
                .filter(StandInPods::isStandIn)
                .map(StoredObject::namespace)
                .collect(Collectors.toSet());
        ClusterSnapshot.SchedulerSettings real = estimate.schedulerSettings();
        return of(
                        with(estimate, estimate.all().stream().filter(object -> !StandInPods.isStandIn(object))),
                        namespace -> !hidden.contains(namespace),
                        new ClusterSnapshot.SchedulerSettings(
                                real.schedulerNames(),
                                spreadingConf(estimate),
                                real.vgpuResources(),
                                real.draApiServed()))
                .snapshot();
    }

    /** Extended resources, such as GPUs, weigh most. */
    private static String spreadingConf(ClusterSnapshot estimate) {
        String resources = estimate.all(Node.class).stream()
                .flatMap(node -> node.status().path("allocatable").propertyStream())
                .map(Map.Entry::getKey)
                .distinct()
                .map(name -> "%s: {type: LeastAllocated, weight: %d}"
                        .formatted(WireValues.quote(name), name.contains("/") ? 10 : 1))
                .collect(Collectors.joining(", "));
        return """
            actions: "enqueue, allocate, backfill"
            tiers:
            - plugins:
              - name: predicates
              - name: nodegroup
                arguments: {nodegroup.unrestrictedWithoutAffinity: true}
              - name: resource-strategy-fit
                arguments:
                  resources: {%s}
            """.formatted(resources);
    }

    private static EstimatedCluster of(
            ClusterSnapshot visible, Predicate<String> showsPodsOf, ClusterSnapshot.SchedulerSettings placer) {
        boolean mayLackWaiting = false;
        var running = new ArrayList<StoredObject>();
        var waiting = new ArrayList<StoredObject>();
        var objects = new ArrayList<>(emptyOfHiddenPods(visible));
        boolean known = true;
        for (StoredObject group : visible.all(PodGroup.class)) {
            if (!showsPodsOf.test(group.namespace())
                    && visible.factsOf(group).orElse(null) instanceof PodGroupFacts facts) {
                if (running.size() + waiting.size() > MAX_STAND_INS) {
                    known = false;
                    break;
                }
                StandInPods pods = StandInPods.of(
                        group,
                        facts.spec(),
                        visible.schedulerSettings().schedulerNames().getFirst());
                running.addAll(pods.running());
                waiting.addAll(pods.waiting());
                known &= pods.known();
                mayLackWaiting |= pods.mayLackWaiting();
                objects.add(withoutRules(group));
            }
        }
        var placing = new Simulation(new ClusterSnapshot(visible.time().minus(PLACING_TIME), placer, objects));
        known &= submit(running, placing);
        known &= placing.runUntil(visible.time()).snapshot().all(Pod.class).stream()
                .noneMatch(pod -> pod.nodeName().isEmpty());
        known &= submit(waiting, placing);
        Stream<StoredObject> standIns = placing.snapshot().all(Pod.class).stream()
                .filter(pod -> !showsPodsOf.test(pod.namespace()))
                .map(pod -> asStored(pod, visible));
        // The simulated controller would create the pods of a running job again, since the stand-ins are not its own.
        Stream<StoredObject> kept = visible.all().stream()
                .filter(object -> object.kind() != Job.class
                        || showsPodsOf.test(object.namespace())
                        || JobSummary.ofJob(object, null).waiting())
                .map(EstimatedCluster::withoutVolumes);
        ClusterSnapshot estimate = with(visible, Stream.concat(kept, standIns));
        return new EstimatedCluster(estimate, known && agreesWithTheQueues(estimate), mayLackWaiting);
    }

    /** A bound pod gets its group's start, from which the job's end is estimated. */
    private static StoredObject asStored(StoredObject pod, ClusterSnapshot visible) {
        ObjectNode copy = pod.json().deepCopy();
        // Each simulation numbers its objects from the same start, so the next one would use the UID and version again.
        copy.withObjectProperty("metadata").put("uid", pod.key()).put("resourceVersion", "1");
        visible.find(PodGroup.class, StoredObject.key(pod.namespace(), pod.annotation(Keys.GROUP_NAME)))
                .map(group -> JobSummary.ofGroup(group).started())
                .filter(started -> !started.isEmpty() && !pod.nodeName().isEmpty())
                .ifPresent(started -> copy.withArray("/status/conditions")
                        .forEach(condition -> ((ObjectNode) condition).put("lastTransitionTime", started)));
        return new StoredObject(Pod.class, copy);
    }

    /**
     * A PodGroup can mislead: that of a Deployment that asks for any GPU does not say so, and an operator's may have pods
     * of unlike sizes. Each queue's status has the true sum.
     */
    private static boolean agreesWithTheQueues(ClusterSnapshot estimate) {
        Map<String, Map<String, Long>> reported = new HashMap<>();
        estimate.facts(Queue.class, QueueFacts.class)
                .forEach(queue -> reported.put(queue.ref().name(), queue.allocated()));
        return estimate.scheduler().metrics().queues().stream()
                .allMatch(queue -> isClose(queue.allocated(), reported.getOrDefault(queue.name(), Map.of())));
    }

    private static boolean isClose(Map<String, Long> estimated, Map<String, Long> reported) {
        return TOLERANCES.entrySet().stream().allMatch(tolerance -> {
            long real = reported.getOrDefault(tolerance.getKey(), 0L);
            return Math.abs(estimated.getOrDefault(tolerance.getKey(), 0L) - real) <= tolerance.getValue() * real;
        });
    }

    /** The nodes with the pods that are known to be on them, and queues that choose nodes but limit nothing. */
    private static List<StoredObject> emptyOfHiddenPods(ClusterSnapshot visible) {
        Stream<StoredObject> queues = visible.all(Queue.class).stream().map(queue -> {
            ObjectNode open = queue.json().deepCopy();
            open.withObjectProperty("spec").retain("parent", "weight", "affinity");
            open.withObject("/metadata/annotations").remove(Keys.MAX_RUNNING_JOBS);
            open.putObject("status").put("state", "Open");
            return new StoredObject(Queue.class, open);
        });
        Stream<StoredObject> hardware = SchedulingKinds.HARDWARE.stream()
                .flatMap(kind -> visible.all(kind).stream())
                .map(EstimatedCluster::schedulable);
        return Stream.of(queues, hardware, visible.all(Pod.class).stream().filter(StoredObject::occupiesNode))
                .flatMap(objects -> objects)
                .toList();
    }

    /** Pods go on running on a node that has been cordoned. */
    private static StoredObject schedulable(StoredObject object) {
        if (object.kind() != Node.class || !object.spec().path("unschedulable").asBoolean()) {
            return object;
        }
        ObjectNode node = object.json().deepCopy();
        node.withObjectProperty("spec").remove("unschedulable");
        node.withArray("/spec/taints")
                .removeIf(taint -> taint.path("key").asText().endsWith("/unschedulable"));
        return new StoredObject(Node.class, node);
    }

    /** The group with only its queue and user, so that its pods are placed one by one. */
    private static StoredObject withoutRules(StoredObject group) {
        ObjectNode plain = group.json().deepCopy().without("status");
        plain.withObjectProperty("spec").retain("queue").put("minMember", 1);
        plain.withObject("/metadata/annotations").retain(Keys.USER, Keys.SHARE_GPU_CARDS);
        plain.withObjectProperty("metadata").remove("ownerReferences");
        return new StoredObject(PodGroup.class, plain);
    }

    /** Volumes are hidden too, and a pod whose claim is missing would never start. */
    private static StoredObject withoutVolumes(StoredObject object) {
        if (object.kind() != Job.class && object.kind() != Pod.class) {
            return object;
        }
        ObjectNode copy = object.json().deepCopy();
        for (JsonNode volumes : copy.path("spec").findValues("volumes")) {
            if (volumes instanceof ArrayNode list) {
                list.removeAll();
            }
        }
        return new StoredObject(object.kind(), copy);
    }

    private static boolean submit(List<StoredObject> pods, Simulation simulation) {
        boolean all = true;
        for (StoredObject pod : pods) {
            try {
                simulation.apply(pod);
            } catch (CommandException refused) {
                all = false;
            }
        }
        return all;
    }

    /**
     * The cluster with every node filled by a pod of another scheduler. Nothing can start in it, so each job keeps the
     * place in line that it really has, even if the estimate leaves room that the real nodes lack.
     */
    public static ClusterSnapshot withFullNodes(ClusterSnapshot cluster) {
        Stream<StoredObject> fillers = cluster.all(Node.class).stream().map(node -> {
            var requests = new TreeMap<String, String>();
            node.status()
                    .path("allocatable")
                    .forEachEntry((resource, amount) -> requests.put(resource, amount.asText()));
            requests.remove(Quantities.PODS);
            ObjectNode pod = StandInPods.requesting(requests);
            pod.withObjectProperty("metadata")
                    .put("namespace", "kube-system")
                    .put("name", "filler-" + node.name())
                    .put("uid", "filler-" + node.name())
                    .put("creationTimestamp", cluster.time().toString());
            pod.withObjectProperty("spec").put("nodeName", node.name()).put("schedulerName", "filler");
            pod.putObject("status").put("phase", "Running");
            return new StoredObject(Pod.class, pod);
        });
        return with(cluster, Stream.concat(cluster.all().stream(), fillers));
    }

    private static ClusterSnapshot with(ClusterSnapshot cluster, Stream<StoredObject> objects) {
        return new ClusterSnapshot(cluster.time(), cluster.schedulerSettings(), objects.toList());
    }
}
