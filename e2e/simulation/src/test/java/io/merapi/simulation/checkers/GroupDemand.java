package io.merapi.simulation.checkers;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Namespace;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.batch.Job;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.cluster.WholeCpuQuotaEvaluator;
import io.merapi.simulation.objects.AnyGpuRequest;
import io.merapi.simulation.objects.CpusAndGpus;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.GpuRules;
import io.merapi.simulation.placement.PodPlacements;
import io.merapi.simulation.placement.QueueAccessRules;
import io.merapi.simulation.placement.UserLimitRules;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Works out from the stored objects which pods a PodGroup still lacks, and whether they could be created and placed.
 */
record GroupDemand(SimulatedCluster cluster) {

    PodPlacements placements() {
        RecordedObjects store = cluster.store();
        Map<String, ObjectView> nodes = store.byName(Node.class);
        return cluster.charges()
                .placements(
                        nodes,
                        store.byName(Queue.class),
                        store.pods(),
                        ObjectView::node,
                        pod -> pod.isUncharged(nodes, cluster.clock().instant()));
    }

    /** Whether a QueuePolicy refuses the group's namespace, or a class that it, its job or its waiting pods name. */
    boolean isRefusedByPolicy(ObjectView group) {
        RecordedObjects store = cluster.store();
        var rules = new QueueAccessRules(
                store.byName(QueuePolicy.class), store.byName(Queue.class), store.byName(Namespace.class));
        Stream<String> classes = Stream.concat(
                Stream.concat(Stream.of(group), pendingPods(group)).map(ObjectView::priorityClass),
                jobOf(group).stream().flatMap(job -> job.spec().findValuesAsText("priorityClassName").stream()));
        return !rules.admitsNamespace(group.queue())
                || !classes.allMatch(name -> rules.allowsClass(group.queue(), name));
    }

    /**
     * Whether the group's user has no room for it under a limit. Room is also kept for the user's other groups that are
     * enqueued or have waited long, so while there are any, a group that names the limit is believed.
     */
    boolean isHeldByUserLimit(ObjectView group) {
        RecordedObjects store = cluster.store();
        int cpus = Math.max(
                missingPods(group).stream()
                        .mapToInt(pod -> pod.request().cpus())
                        .sum(),
                group.isEnqueued()
                        ? 0
                        : CpusAndGpus.of(group.spec().path("minResources")).cpus());
        return new UserLimitRules(store.byName(QueuePolicy.class), placements(), cluster.charges())
                        .exceeded(group, cpus)
                        .isPresent()
                || (group.conditionReason("Unschedulable").equals(Optional.of("UserAtLimit"))
                        && store.all(PodGroup.class).stream()
                                .anyMatch(other -> !other.equals(group)
                                        && UserLimitRules.userOf(other).equals(UserLimitRules.userOf(group))
                                        && !other.phase().equals("Completed")
                                        && placedOrFinishedPods(other).count()
                                                < Math.max(other.minMember(), other.minResourcesPods())));
    }

    /** Whether the group's minimum would fit if all other pods were gone. */
    boolean couldRun(ObjectView group) {
        return !isRefusedByPolicy(group)
                && placements()
                        .filter(pod -> pod.group().equals(group.name())
                                && !pod.pod().path("metadata").has("deletionTimestamp"))
                        .fits(group, missingPods(group), _ -> true);
    }

    /**
     * The pods of the group's minimum that still need a node. A group that is not enqueued needs all of its
     * minResources.
     */
    List<PodPlacements.UnplacedPod> missingPods(ObjectView group) {
        List<PodPlacements.UnplacedPod> all = new ArrayList<>();
        Optional<ObjectView> job = jobOf(group);
        if (job.isEmpty()) {
            PodPlacements.UnplacedPod each = pendingPods(group)
                    .findFirst()
                    .map(pod -> orItsReplacement(group, pod))
                    .orElseGet(() -> new PodPlacements.UnplacedPod(
                            group.json(),
                            CpusAndGpus.of(group.spec().path("minResources")).dividedBy(group.minResourcesPods())));
            long needed = (group.isEnqueued() ? group.minMember() : group.minResourcesPods())
                    - placedOrFinishedPods(group).count();
            return Collections.nCopies((int) Math.max(0, needed), each);
        }
        for (JsonNode task : job.get().spec().path("tasks")) {
            String taskName = task.path("name").asText();
            all.addAll(Collections.nCopies(missingCount(group, job.get(), taskName), nextPodOf(group, task)));
        }
        return all;
    }

    /** A replacement may get any model, unless a pod of the group is still on a node with another. */
    private PodPlacements.UnplacedPod orItsReplacement(ObjectView group, ObjectView pod) {
        if (!AnyGpuRequest.isReplaceable(pod.json())) {
            return new PodPlacements.UnplacedPod(pod.json());
        }
        var open = new PodPlacements.UnplacedPod(
                pod.json(), CpusAndGpus.cpus(pod.request().cpus()).plus(CpusAndGpus.anyGpu()));
        return podsOf(group)
                .filter(ObjectView::occupiesNode)
                .flatMap(peer -> peer.request().model().stream())
                .findFirst()
                .map(open::on)
                .orElse(open);
    }

    /** Once a pod has had a node, its task keeps to that pod's model of GPU, and so do all tasks of a framework. */
    private PodPlacements.UnplacedPod nextPodOf(ObjectView group, JsonNode task) {
        var next = new PodPlacements.UnplacedPod(task.path("template"));
        return podsOf(group)
                .filter(pod -> !pod.node().isEmpty()
                        && (pod.taskName().equals(task.path("name").asText()) || GpuRules.needsOneVendor(pod.json())))
                .flatMap(pod -> pod.request().model().stream())
                .findFirst()
                .map(next::on)
                .orElse(next);
    }

    /**
     * Whether the missing pods exist, or their owner could create them now. The pending pods of a vcjob that has fewer
     * pods than its minimum count as free ResourceQuota, since they can never run as they are.
     */
    boolean canHavePods(ObjectView group) {
        List<PodPlacements.UnplacedPod> missing = missingPods(group);
        if (hasPods(group)) {
            return true;
        }
        if (waitsForPodNames(group) || (group.isEnqueued() && jobOf(group).isEmpty())) {
            return false;
        }
        return cluster.store().all(ResourceQuota.class).stream().allMatch(quota -> fitsQuota(quota, group, missing));
    }

    /** Whether pods that are still terminating have names that the group's pods may need. */
    private boolean waitsForPodNames(ObjectView group) {
        String prefix = jobOf(group).orElse(group).name() + "-";
        return cluster.store()
                .pods()
                .anyMatch(pod -> pod.isTerminating() && pod.name().startsWith(prefix));
    }

    private boolean fitsQuota(ObjectView quota, ObjectView group, List<PodPlacements.UnplacedPod> missing) {
        String jobsClass = jobOf(group).map(ObjectView::priorityClass).orElse("");
        List<CpusAndGpus> asked = missing.stream()
                .filter(pod -> WholeCpuQuotaEvaluator.covers(
                        quota.spec(), pod.pod().at("/spec/priorityClassName").asText(jobsClass)))
                .map(PodPlacements.UnplacedPod::request)
                .toList();
        List<CpusAndGpus> used = cluster.store()
                .pods()
                .filter(pod -> !pod.isFinished()
                        && WholeCpuQuotaEvaluator.covers(quota.spec(), pod.priorityClass())
                        && !wastesQuota(pod))
                .map(ObjectView::request)
                .toList();
        return asked.isEmpty()
                || quota.spec()
                        .path("hard")
                        .propertyStream()
                        .allMatch(hard -> Stream.concat(asked.stream(), used.stream())
                                        .mapToInt(request -> WholeCpuQuotaEvaluator.usage(hard.getKey(), request))
                                        .sum()
                                <= hard.getValue().asInt());
    }

    private boolean hasPods(ObjectView group) {
        Optional<ObjectView> job = jobOf(group);
        if (job.isEmpty()) {
            return pendingPods(group).count() >= missingPods(group).size();
        }
        return job.get().spec().path("tasks").valueStream().allMatch(task -> {
            String taskName = task.path("name").asText();
            return pendingPods(group)
                            .filter(pod -> pod.taskName().equals(taskName))
                            .count()
                    >= missingCount(group, job.get(), taskName);
        });
    }

    /** How many pods of a vcjob's task still need a node for the minimum. */
    private int missingCount(ObjectView group, ObjectView job, String taskName) {
        int minimum = job.spec().path("tasks").size() == 1
                ? group.minMember()
                : group.spec().path("minTaskMember").path(taskName).asInt();
        return Math.max(
                0,
                minimum
                        - (int) placedOrFinishedPods(group)
                                .filter(pod -> pod.taskName().equals(taskName))
                                .count());
    }

    private boolean wastesQuota(ObjectView pod) {
        return pod.node().isEmpty()
                && cluster.store()
                        .find(PodGroup.class, pod.group())
                        .filter(group -> jobOf(group).isPresent()
                                && podsOf(group).noneMatch(ObjectView::occupiesNode)
                                && !hasPods(group)
                                && !waitsForPodNames(group))
                        .isPresent();
    }

    /**
     * The group's pods that are on a node or have a result. A vcjob's failed pod is not replaced, so it counts too.
     */
    Stream<ObjectView> placedOrFinishedPods(ObjectView group) {
        return podsOf(group)
                .filter(pod -> (pod.occupiesNode() && !pod.isTerminating())
                        || (pod.hasResult()
                                && (pod.phase().equals("Succeeded")
                                        || jobOf(group).isPresent())));
    }

    private Stream<ObjectView> pendingPods(ObjectView group) {
        return podsOf(group).filter(pod -> pod.node().isEmpty());
    }

    Stream<ObjectView> podsOf(ObjectView group) {
        return cluster.store().pods().filter(pod -> pod.group().equals(group.name()));
    }

    Optional<ObjectView> jobOf(ObjectView group) {
        return cluster.store()
                .find(Job.class, group.metadata().at("/ownerReferences/0/name").asText())
                .filter(job -> job.uid().equals(group.ownerUid()));
    }
}
