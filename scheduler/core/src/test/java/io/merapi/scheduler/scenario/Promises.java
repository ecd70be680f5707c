package io.merapi.scheduler.scenario;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Judges a cluster by the promises, from the scenario's own plain objects and by brute force. It shares no code with the
 * scheduler. Each method returns what is wrong.
 */
public record Promises(
        Collection<SimNode> nodes, Collection<SimQueue> queues, Collection<SimJob> jobs, Collection<SimPod> pods) {
    private static final List<String> RESOURCES =
            List.of("cpu", "memory", "pods", SimNode.GPU, "nvidia.com/gpu", "gpu.intel.com/i915");

    /** For a job that has just been given these pods. Kubeflow's initializers run before their gang exists. */
    public List<String> allOrNothing(SimJob job, Collection<SimPod> given) {
        boolean initializers = given.stream()
                .allMatch(pod -> pod.task
                        .labels
                        .getOrDefault("jobset.sigs.k8s.io/replicatedjob-name", "")
                        .endsWith("-initializer"));
        return initializers || isWhole(job, given) ? List.of() : List.of(job.name + " was given less than its minimum");
    }

    /** For pods of one job that are about to be evicted. */
    public List<String> neverHalfEvicted(List<SimPod> victims) {
        if (victims.isEmpty()) {
            return List.of();
        }
        SimJob job = victims.getFirst().job;
        List<SimPod> left = pods.stream().filter(pod -> !victims.contains(pod)).toList();
        return left.stream().noneMatch(pod -> job.equals(pod.job) && pod.takesRoom() && !pod.terminating)
                        || new Promises(nodes, queues, jobs, left).isWhole(job, List.of())
                ? List.of()
                : List.of(job.name + " was left with less than its minimum");
    }

    /** For a pod that has just been bound. */
    public List<String> neverOverbooked(SimPod pod) {
        List<String> wrong = new ArrayList<>();
        SimNode node = nodes.stream()
                .filter(each -> each.name.equals(pod.node))
                .findFirst()
                .orElse(null);
        if (node == null || !mayRun(pod.job, pod.task, node)) {
            return List.of(pod.name + " may not run on " + pod.node);
        }
        for (String resource : RESOURCES) {
            if (asks(pod.task, resource) > 0 && free(node, resource) < 0) {
                wrong.add(node.name + " is overbooked in " + resource);
            }
            if (asks(pod.task, resource) > 0 && headroom(pod.job, resource) < 0) {
                wrong.add(pod.name + " took its queue past its capability in " + resource);
            }
        }
        return wrong;
    }

    /** For a cluster at rest. */
    public List<String> neverIdle() {
        return jobs.stream()
                .filter(job -> lineage(job.queue).stream().limit(1).anyMatch(queue -> queue.state.equals("Open")))
                .filter(job -> RESOURCES.stream().allMatch(resource -> headroom(job, resource) >= 0))
                .filter(job -> couldStart(job, unbound(job), 0, new ArrayList<>()))
                .map(job -> job.name + " waits though there is room for it")
                .toList();
    }

    /** For a cluster at rest. */
    public List<String> everyWaitHasAReason() {
        return Stream.concat(
                        jobs.stream()
                                .filter(job -> !isWhole(job, List.of())
                                        && !unbound(job).isEmpty()
                                        && !job.phase().equals("Running")
                                        && !job.condition().equals("Unschedulable"))
                                .map(job -> job.name),
                        pods.stream()
                                .filter(pod -> pod.node == null && pod.reason == null)
                                .map(pod -> pod.name))
                .map(name -> name + " does not say why it waits")
                .toList();
    }

    private boolean isWhole(SimJob job, Collection<SimPod> given) {
        List<SimPod> counted = Stream.concat(
                        pods.stream().filter(pod -> job.equals(pod.job) && pod.node != null && !pod.terminating),
                        given.stream())
                .distinct()
                .filter(pod -> !pod.phase.equals("Failed") || job.owner == SimJob.Owner.CONTROLLER)
                .toList();
        boolean byRole = job.minMember
                >= job.tasks.stream().mapToInt(task -> task.minimum).sum();
        return counted.size() >= job.minMember
                && (!byRole
                        || job.tasks.stream()
                                .allMatch(task -> counted.stream()
                                                .filter(pod -> pod.task.name.equals(task.name))
                                                .count()
                                        >= task.minimum));
    }

    /** Stand-ins for the job's pods that are unbound or that do not exist yet. */
    private List<SimPod> unbound(SimJob job) {
        List<SimPod> unbound = new ArrayList<>();
        for (SimTask task : job.tasks) {
            long bound = pods.stream()
                    .filter(pod -> pod.task.equals(task) && pod.node != null)
                    .count();
            LongStream.range(bound, task.replicas).forEach(_ -> unbound.add(new SimPod("", "", job, task)));
        }
        return unbound;
    }

    /** Tries every choice of pods and nodes. */
    private boolean couldStart(SimJob job, List<SimPod> unbound, int next, List<SimPod> chosen) {
        if (!chosen.isEmpty() && isWhole(job, chosen)) {
            return true;
        }
        if (next == unbound.size()) {
            return false;
        }
        SimPod pod = unbound.get(next);
        boolean likeTheLast = !chosen.isEmpty() && chosen.getLast().task.equals(pod.task);
        String lastNode = likeTheLast ? chosen.getLast().node : "";
        chosen.add(pod);
        for (SimNode node : nodes) {
            pod.node = node.name;
            if (node.name.compareTo(lastNode) >= 0
                    && mayRun(job, pod.task, node)
                    && fits(job, node, chosen)
                    && couldStart(job, unbound, next + 1, chosen)) {
                return true;
            }
        }
        chosen.removeLast();
        int nextTask = next;
        while (nextTask < unbound.size() && unbound.get(nextTask).task.equals(pod.task)) {
            nextTask++;
        }
        return couldStart(job, unbound, nextTask, chosen);
    }

    private boolean fits(SimJob job, SimNode node, List<SimPod> chosen) {
        return RESOURCES.stream()
                .filter(resource -> asks(chosen.getLast().task, resource) > 0)
                .allMatch(resource -> {
                    long all = sum(chosen.stream(), resource);
                    return sum(chosen.stream().filter(pod -> pod.node.equals(node.name)), resource)
                                    <= free(node, resource)
                            && all <= headroom(job, resource)
                            && all <= surelyUnreserved(job, resource);
                });
    }

    /** What is left of the untainted nodes of each other guaranteed queue, even if all unused guarantees were kept there. */
    private long surelyUnreserved(SimJob job, String resource) {
        List<SimQueue> others = queues.stream()
                .filter(queue -> !queue.name.equals(job.queue) && unusedGuarantee(queue, resource) > 0)
                .toList();
        long reserved = others.stream()
                .mapToLong(queue -> unusedGuarantee(queue, resource))
                .sum();
        return others.stream()
                .mapToLong(queue -> nodes.stream()
                                .filter(node ->
                                        node.taint == null && !node.cordoned && node.ready && reaches(queue, node))
                                .mapToLong(node -> Math.max(0, free(node, resource)))
                                .sum()
                        - reserved)
                .min()
                .orElse(Long.MAX_VALUE);
    }

    private long unusedGuarantee(SimQueue queue, String resource) {
        return Math.max(0, queue.guarantee.getOrDefault(resource, 0L) - used(queue, resource));
    }

    private boolean mayRun(SimJob job, SimTask task, SimNode node) {
        return node.ready
                && !node.cordoned
                && node.labels.entrySet().containsAll(task.selector.entrySet())
                && (node.taint == null
                        || node.taintEffect.equals("PreferNoSchedule")
                        || node.taint.equals(task.tolerates))
                && reaches(lineage(job.queue).getFirst(), node);
    }

    private static boolean reaches(SimQueue queue, SimNode node) {
        return queue.groups.isEmpty() || queue.groups.contains(node.labels.get("volcano.sh/nodegroup-name"));
    }

    public long free(SimNode node, String resource) {
        return node.size.getOrDefault(resource, 0L)
                - sum(pods.stream().filter(pod -> pod.takesRoom() && pod.node.equals(node.name)), resource);
    }

    private long headroom(SimJob job, String resource) {
        return lineage(job.queue).stream()
                .filter(queue -> queue.capability.containsKey(resource))
                .mapToLong(queue -> queue.capability.get(resource) - used(queue, resource))
                .min()
                .orElse(Long.MAX_VALUE);
    }

    public long used(SimQueue queue, String resource) {
        return sum(
                pods.stream()
                        .filter(pod -> pod.takesRoom()
                                && pod.job != null
                                && !isBeingDeletedOnDeadNode(pod)
                                && lineage(pod.queue != null ? pod.queue : pod.job.queue)
                                        .contains(queue)),
                resource);
    }

    /** The scenarios say themselves when the grace period must have passed. */
    private boolean isBeingDeletedOnDeadNode(SimPod pod) {
        return pod.terminating && nodes.stream().noneMatch(node -> node.name.equals(pod.node) && node.ready);
    }

    private List<SimQueue> lineage(String name) {
        List<SimQueue> lineage = new ArrayList<>();
        for (SimQueue queue = named(name); queue != null && !lineage.contains(queue); queue = named(queue.parent)) {
            lineage.add(queue);
        }
        return lineage;
    }

    private SimQueue named(String name) {
        return queues.stream()
                .filter(queue -> queue.name.equals(name))
                .findFirst()
                .orElse(null);
    }

    private static long sum(Stream<SimPod> pods, String resource) {
        return pods.mapToLong(pod -> asks(pod.task, resource)).sum();
    }

    private static long asks(SimTask task, String resource) {
        return resource.equals("pods") ? 1 : task.request.getOrDefault(resource, 0L);
    }
}
