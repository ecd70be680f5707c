package io.merapi.cli.estimate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.PodGroupFacts;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Unbound pods like those that a PodGroup says it has. A vcjob's group describes each task. Of any other group's pods,
 * each is taken to ask for an equal part of minResources.
 *
 * @param running those that stand for pods on nodes
 * @param known whether the group says all that its pods ask for
 * @param mayLackWaiting whether pods wait that the group may not tell of, as with a Deployment's replicas
 */
record StandInPods(List<StoredObject> running, List<StoredObject> waiting, boolean known, boolean mayLackWaiting) {
    private static final String MARK = "merapi.io/stand-in";

    /** A tenant writes the numbers of a PodGroup, so they must not decide how much memory another user's command takes. */
    private static final int MAX_PODS = 10_000;

    private record Task(ObjectNode template, int replicas) {}

    static StandInPods of(StoredObject group, PodGroupFacts.Spec spec, String schedulerName) {
        JobSummary job = JobSummary.ofGroup(group);
        List<TaskShapes.TaskShape> shapes = TaskShapes.fromAnnotation(group.annotation(Keys.TASK_SHAPES))
                .map(TaskShapes::tasks)
                .orElse(List.of());
        // The scheduler itself expects the pods of a vcjob that has not started.
        if (job.phase().equals(PodGroupPhase.COMPLETED.wire())
                || (!job.phase().equals(PodGroupPhase.RUNNING.wire()) && job.running() == 0 && !shapes.isEmpty())) {
            return new StandInPods(List.of(), List.of(), true, false);
        }
        int finished = group.status().path("succeeded").asInt()
                + group.status().path("failed").asInt();
        // The status counts only the pods that have started, but those of a gang's minimum are bound together.
        int bound = Math.max(job.running(), job.waiting() ? 0 : job.minimum() - finished);
        boolean lacksPods = job.reason().equals(WaitReason.Code.NOT_ENOUGH_TASKS.wire())
                || job.reason().equals(WaitReason.Code.NOT_ENOUGH_PODS_OF_TASK.wire());
        List<Task> tasks = shapes.isEmpty()
                ? List.of(new Task(
                        equalPart(spec),
                        job.waiting() && !lacksPods ? Math.max(Math.max(1, job.minimum()), bound) : bound))
                : shapes.stream()
                        .map(shape -> new Task(templateOf(shape, group), shape.replicas()))
                        .toList();
        long total =
                tasks.stream().mapToLong(task -> Math.max(0, task.replicas())).sum()
                        - (shapes.isEmpty() ? 0 : finished);
        var pods = new ArrayList<StoredObject>();
        // A launcher or a master runs for as long as its workers do, so the pods that are missing are taken to be
        // workers.
        for (Task task :
                tasks.stream().sorted(Comparator.comparingInt(Task::replicas)).toList()) {
            for (int index = 0; index < task.replicas() && pods.size() < Math.min(total, MAX_PODS); index++) {
                pods.add(pod(task.template(), group, pods.size(), schedulerName));
            }
        }
        int split = Math.clamp(bound, 0, pods.size());
        boolean described = shapes.isEmpty()
                ? !spec.minResources().isEmpty()
                : shapes.stream()
                        .flatMap(shape -> shape.alternatives().stream())
                        .allMatch(pod -> pod.resourceClaims().isEmpty());
        return new StandInPods(
                pods.subList(0, split),
                pods.subList(split, pods.size()),
                total <= MAX_PODS && (described || pods.isEmpty()),
                shapes.isEmpty() && (job.waiting() || job.reason().equals("ExtraPodsWaiting")));
    }

    static boolean isStandIn(StoredObject object) {
        return object.kind() == Pod.class && !object.annotation(MARK).isEmpty();
    }

    private static ObjectNode equalPart(PodGroupFacts.Spec spec) {
        var requests = new TreeMap<String, String>();
        spec.minResources()
                .forEach((resource, amount) ->
                        requests.put(resource, Quantities.format(resource, amount / Math.max(1, spec.minMember()))));
        requests.remove(Quantities.PODS);
        // A pod that asks for nothing would start on full nodes, and so lose its place in line.
        return requesting(requests.isEmpty() ? Map.of(Quantities.MEMORY, "1") : requests);
    }

    private static ObjectNode templateOf(TaskShapes.TaskShape shape, StoredObject group) {
        var requests = new TreeMap<String, String>();
        List<TaskShapes.PodRequirements> first =
                shape.alternatives().stream().limit(1).toList();
        first.forEach(pod -> pod.requests().forEach((resource, amount) -> requests.put(resource, amount.toString())));
        GpuRequest gpu = shape.gpu();
        Collection<String> kinds = Stream.ofNullable(shape.gpuKind()).toList();
        if (gpu != null) {
            requests.put(Keys.ANY_GPU, Integer.toString(gpu.count()));
            if (gpu.memory() > 0) {
                requests.put(Keys.GPU_MEMORY, Long.toString(gpu.memory()));
            }
            Collection<String> chosen = GpuChoiceAnnotation.fromAnnotation(group.annotation(Keys.GPU_CHOICE))
                    .kinds(shape.name());
            kinds = chosen.isEmpty() ? gpu.kinds() : chosen;
        }
        ObjectNode template = requesting(requests);
        ObjectNode annotations = template.withObject("/metadata/annotations").put(Keys.TASK_SPEC, shape.name());
        if (gpu != null && !kinds.isEmpty()) {
            annotations.put(Keys.GPU_KINDS, String.join(",", kinds));
        } else if (shape.gpuKind() != null) {
            template.withObject("/metadata/labels").put(Keys.GPU_KIND, shape.gpuKind());
        }
        ObjectNode spec = template.withObjectProperty("spec");
        for (TaskShapes.PodRequirements pod : first) {
            spec.set("nodeSelector", Json.MAPPER.valueToTree(pod.nodeSelector()));
            spec.set("tolerations", Json.MAPPER.valueToTree(pod.tolerations()));
            if (pod.nodeAffinity() != null) {
                spec.putObject("affinity").set("nodeAffinity", Json.MAPPER.valueToTree(pod.nodeAffinity()));
            }
        }
        return template;
    }

    static ObjectNode requesting(Map<String, String> requests) {
        ObjectNode template = SchedulingKinds.newObject(Pod.class, "");
        ObjectNode resources = template.withArray("/spec/containers")
                .addObject()
                .put("name", "main")
                .put("image", "unknown")
                .putObject("resources");
        for (String list : List.of("requests", "limits")) {
            requests.forEach(resources.putObject(list)::put);
        }
        return template;
    }

    private static StoredObject pod(ObjectNode template, StoredObject group, int index, String schedulerName) {
        ObjectNode pod = template.deepCopy();
        pod.withObjectProperty("metadata")
                .put("namespace", group.namespace())
                .put("name", group.name() + "-stand-in-" + index)
                .withObjectProperty("annotations")
                .put(Keys.GROUP_NAME, group.name())
                .put(MARK, "true");
        pod.withObjectProperty("spec").put("schedulerName", schedulerName);
        return new StoredObject(Pod.class, pod);
    }
}
