package io.merapi.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What the groups in the store still need, and whether they could have it. */
record Demands(World world) {

    Layout layout() {
        Store store = world.store();
        Map<String, Stored> nodes = store.byName(Node.class);
        return world.charges()
                .layout(
                        nodes,
                        store.byName(Queue.class),
                        store.pods(),
                        Stored::node,
                        pod -> pod.isLost(nodes, world.time().instant()));
    }

    /** Whether the group's minimum would fit if all other pods were gone. */
    boolean couldRun(Stored group) {
        return layout().keeping(pod -> pod.group().equals(group.name)
                        && !pod.pod().path("metadata").has("deletionTimestamp"))
                .fits(group, lacking(group), _ -> true);
    }

    /** The pods that the group's minimum still needs a node for. A group that is not admitted needs all of its minResources. */
    List<Layout.Wanted> lacking(Stored group) {
        List<Layout.Wanted> all = new ArrayList<>();
        Optional<Stored> job = jobOf(group);
        if (job.isEmpty()) {
            Layout.Wanted each = waiting(group)
                    .findFirst()
                    .map(pod -> new Layout.Wanted(pod.json))
                    .orElseGet(() -> new Layout.Wanted(
                            Json.object(),
                            Room.of(group.spec().path("minResources")).dividedBy(group.promisedPods())));
            long needed = (group.admitted() ? group.minMember() : group.promisedPods())
                    - settled(group).count();
            return Collections.nCopies((int) Math.max(0, needed), each);
        }
        for (JsonNode task : job.get().spec().path("tasks")) {
            String role = task.path("name").asText();
            // Once a pod of the task has had a node, the task keeps to that pod's kind of GPU.
            Room request = members(group)
                    .filter(pod -> pod.role().equals(role) && !pod.node().isEmpty())
                    .map(Stored::request)
                    .findFirst()
                    .orElseGet(() -> Room.requestOf(task.path("template")));
            all.addAll(Collections.nCopies(
                    unsettled(group, job.get(), role), new Layout.Wanted(task.path("template"), request)));
        }
        return all;
    }

    /**
     * Whether the lacking pods exist, or their owner could make them now. Waiting pods of a vcjob that has less than its minimum count as
     * free quota, since they can never run as they are.
     */
    boolean canHavePods(Stored group) {
        List<Layout.Wanted> lacking = lacking(group);
        if (hasPods(group)) {
            return true;
        }
        if (waitsForNames(group) || (group.admitted() && jobOf(group).isEmpty())) {
            return false;
        }
        return world.store().all(ResourceQuota.class).stream().allMatch(quota -> hasRoomIn(quota, group, lacking));
    }

    /** Whether pods that are still terminating have names that the group's pods may need. */
    private boolean waitsForNames(Stored group) {
        String prefix = jobOf(group).orElse(group).name + "-";
        return world.store().pods().anyMatch(pod -> pod.terminating() && pod.name.startsWith(prefix));
    }

    private boolean hasRoomIn(Stored quota, Stored group, List<Layout.Wanted> lacking) {
        String jobsClass = jobOf(group).map(Stored::priorityClass).orElse("");
        List<Room> asked = lacking.stream()
                .filter(pod -> PodAdmission.covers(
                        quota, pod.pod().at("/spec/priorityClassName").asText(jobsClass)))
                .map(Layout.Wanted::request)
                .toList();
        List<Room> used = world.store()
                .pods()
                .filter(pod -> !pod.finished() && PodAdmission.covers(quota, pod.priorityClass()) && !wastesQuota(pod))
                .map(Stored::request)
                .toList();
        return asked.isEmpty()
                || quota.spec()
                        .path("hard")
                        .propertyStream()
                        .allMatch(hard -> Stream.concat(asked.stream(), used.stream())
                                        .mapToInt(request -> PodAdmission.use(hard.getKey(), request))
                                        .sum()
                                <= hard.getValue().asInt());
    }

    private boolean hasPods(Stored group) {
        Optional<Stored> job = jobOf(group);
        if (job.isEmpty()) {
            return waiting(group).count() >= lacking(group).size();
        }
        return job.get().spec().path("tasks").valueStream().allMatch(task -> {
            String role = task.path("name").asText();
            return waiting(group).filter(pod -> pod.role().equals(role)).count() >= unsettled(group, job.get(), role);
        });
    }

    /** How many pods of a vcjob's task still need a node for the minimum. */
    private int unsettled(Stored group, Stored job, String role) {
        int minimum = job.spec().path("tasks").size() == 1
                ? group.minMember()
                : group.spec().path("minTaskMember").path(role).asInt();
        return Math.max(
                0,
                minimum
                        - (int) settled(group)
                                .filter(pod -> pod.role().equals(role))
                                .count());
    }

    private boolean wastesQuota(Stored pod) {
        return pod.node().isEmpty()
                && world.store()
                        .find(PodGroup.class, pod.group())
                        .filter(group -> jobOf(group).isPresent()
                                && members(group).noneMatch(Stored::takesRoom)
                                && !hasPods(group)
                                && !waitsForNames(group))
                        .isPresent();
    }

    /** The members that need no node: they have one, or a result. A vcjob's failed pod is not replaced, so it counts. */
    Stream<Stored> settled(Stored group) {
        return members(group)
                .filter(pod -> (pod.takesRoom() && !pod.terminating())
                        || (pod.hasResult()
                                && (pod.phase().equals("Succeeded")
                                        || jobOf(group).isPresent())));
    }

    private Stream<Stored> waiting(Stored group) {
        return members(group).filter(pod -> pod.node().isEmpty());
    }

    Stream<Stored> members(Stored group) {
        return world.store().pods().filter(pod -> pod.group().equals(group.name));
    }

    Optional<Stored> jobOf(Stored group) {
        return world.store()
                .find(Job.class, group.metadata().at("/ownerReferences/0/name").asText())
                .filter(job -> job.uid.equals(group.owner()));
    }
}
