package io.merapi.scheduler.scenario;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodSpecBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Quantities;
import io.merapi.api.Wire;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.scheduler.facts.Tenure;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The scenario's objects as the API server would send them, so that tests go through the real readers. */
final class Manifests {
    static final String NAMESPACE = "ns";

    private Manifests() {}

    static Node node(SimNode node) {
        var built = new NodeBuilder()
                .withNewMetadata()
                .withName(node.name)
                .withLabels(node.labels)
                .endMetadata()
                .withNewSpec()
                .withUnschedulable(node.cordoned)
                .endSpec()
                .withNewStatus()
                .withAllocatable(quantities(node.size))
                .addNewCondition()
                .withType("Ready")
                .withStatus(node.ready ? "True" : "Unknown")
                .endCondition()
                .endStatus();
        node.images.forEach((name, size) -> built.editStatus()
                .addNewImage()
                .withNames(name)
                .withSizeBytes(size)
                .endImage()
                .endStatus());
        if (node.taint != null) {
            built.editSpec()
                    .addNewTaint()
                    .withKey(node.taint)
                    .withEffect(node.taintEffect)
                    .endTaint()
                    .endSpec();
        }
        return built.build();
    }

    static Queue queue(SimQueue queue) {
        ObjectNode json = Json.object();
        json.putObject("metadata")
                .put("name", queue.name)
                .put("uid", queue.name)
                .putPOJO("annotations", queue.annotations);
        ObjectNode spec = json.putObject("spec")
                .put("weight", queue.weight)
                .put("priority", queue.priority)
                .put("parent", queue.parent)
                .put("reclaimable", queue.reclaimable)
                .put("dequeueStrategy", queue.strategy)
                .putPOJO("deserved", quantities(queue.deserved))
                .putPOJO("capability", quantities(queue.capability));
        spec.putObject("guarantee").putPOJO("resource", quantities(queue.guarantee));
        spec.putObject("affinity")
                .putObject("nodeGroupAffinity")
                .putPOJO("requiredDuringSchedulingIgnoredDuringExecution", queue.groups);
        json.putObject("status").put("state", queue.state).putPOJO("allocated", Quantities.quantities(queue.allocated));
        return read(json, Queue.class);
    }

    static PodGroup group(SimJob job) {
        ObjectNode json = Json.object();
        ObjectNode metadata = json.putObject("metadata")
                .put("namespace", NAMESPACE)
                .put("name", job.name)
                .put("uid", job.name)
                .put("creationTimestamp", Wire.time(job.created));
        ObjectNode annotations = metadata.putObject("annotations");
        job.annotations.forEach(annotations::put);
        if (job.owner == SimJob.Owner.CONTROLLER) {
            annotations.put(
                    Keys.TASK_SHAPES,
                    new TaskShapes(job.tasks.stream()
                                    .map(task -> new TaskShapes.TaskShape(
                                            task.name,
                                            task.replicas,
                                            template(task).getPriorityClassName(),
                                            template(task).getPriority(),
                                            List.of(TaskShapes.Alternative.of(
                                                    template(task).build())),
                                            template(task).buildContainers().stream()
                                                    .flatMap(container -> Stream.ofNullable(container.getImage()))
                                                    .toList(),
                                            task.gpu,
                                            task.labels.get(Keys.GPU_KIND)))
                                    .toList())
                            .toAnnotation()
                            .orElseThrow());
        }
        ObjectNode spec = json.putObject("spec")
                .put("minMember", job.minMember)
                .put("queue", job.queue)
                .put("priorityClassName", job.priorityClass)
                .putPOJO("minResources", quantities(job.minResources != null ? job.minResources : least(job)));
        job.tasks.forEach(task -> spec.withObjectProperty("minTaskMember").put(task.name, task.minimum));
        spec.setAll(job.spec);
        json.set("status", job.status);
        return read(json, PodGroup.class);
    }

    /** Of each resource, the least that the gang's minimum could ask for. */
    private static Map<String, Long> least(SimJob job) {
        boolean byRole = job.minMember
                >= job.tasks.stream().mapToInt(task -> task.minimum).sum();
        Map<String, Long> least = new TreeMap<>();
        for (String resource : List.of("cpu", "memory", SimNode.GPU)) {
            List<Long> owed = new ArrayList<>();
            List<Long> spare = new ArrayList<>();
            job.tasks.forEach(task -> IntStream.range(0, task.replicas)
                    .forEach(index -> (byRole && index < task.minimum ? owed : spare)
                            .add(task.request.getOrDefault(resource, 0L))));
            least.put(
                    resource,
                    Stream.concat(owed.stream(), spare.stream().sorted())
                            .limit(job.minMember)
                            .mapToLong(amount -> amount)
                            .sum());
        }
        return least;
    }

    static Pod pod(SimPod pod) {
        PodSpecBuilder spec = template(pod.task)
                .withNodeName(pod.node)
                .withSchedulerName(pod.job == null ? "default-scheduler" : "volcano");
        spec.addNewToleration()
                .withKey("node.kubernetes.io/not-ready")
                .withOperator("Exists")
                .withEffect("NoExecute")
                .endToleration();
        pod.task.onCreation.accept(spec);
        var built = new PodBuilder()
                .withNewMetadata()
                .withNamespace(NAMESPACE)
                .withName(pod.name)
                .withUid(pod.uid)
                .withResourceVersion(Integer.toString(pod.version))
                .withAnnotations(
                        pod.job == null
                                ? Map.of()
                                : Map.of(Keys.GROUP_NAME, pod.job.name, Keys.TASK_SPEC, pod.task.name))
                .endMetadata()
                .withSpec(spec.build())
                .withNewStatus()
                .withPhase(pod.phase)
                .withReason(pod.rejection)
                .endStatus();
        built.editMetadata()
                .addToLabels(pod.task.labels)
                .addToAnnotations(pod.task.annotations)
                .addToAnnotations(pod.annotations)
                .withDeletionTimestamp(pod.terminating ? Wire.time(pod.deletedAt.plusSeconds(pod.graceSeconds)) : null)
                .endMetadata();
        if (pod.task.partitionSize > 0) {
            built.editMetadata()
                    .addToLabels(
                            "part",
                            Integer.toString(Integer.parseInt(pod.name.substring(pod.name.lastIndexOf('-') + 1))
                                    / pod.task.partitionSize))
                    .endMetadata();
        }
        if (pod.rejection != null && pod.job.owner != SimJob.Owner.CREATES_NO_PODS) {
            built.editMetadata()
                    .addNewOwnerReference()
                    .withUid(pod.job.name)
                    .endOwnerReference()
                    .endMetadata();
        }
        if (pod.boundAt != null) {
            built.editStatus()
                    .addNewCondition()
                    .withType("PodScheduled")
                    .withStatus("True")
                    .withLastTransitionTime(Wire.time(pod.boundAt))
                    .endCondition()
                    .endStatus();
        }
        if (pod.marked) {
            built.editStatus()
                    .addNewCondition()
                    .withType("DisruptionTarget")
                    .withStatus("True")
                    .withMessage(Tenure.SIGNATURE)
                    .endCondition()
                    .endStatus();
        }
        if (pod.reason != null) {
            built.editStatus()
                    .addNewCondition()
                    .withType("PodScheduled")
                    .withStatus("False")
                    .withReason(pod.reason)
                    .withMessage(pod.message)
                    .endCondition()
                    .endStatus();
        }
        return built.build();
    }

    private static PodSpecBuilder template(SimTask task) {
        var spec = new PodSpecBuilder()
                .withNodeSelector(task.selector)
                .addNewContainer()
                .withNewResources()
                .withRequests(quantities(task.request))
                .endResources()
                .endContainer();
        if (task.tolerates != null) {
            spec.addNewToleration()
                    .withKey(task.tolerates)
                    .withOperator("Exists")
                    .endToleration();
        }
        task.inTemplate.accept(spec);
        return spec;
    }

    private static Map<String, Quantity> quantities(Map<String, Long> amounts) {
        Map<String, Quantity> quantities = new TreeMap<>();
        amounts.forEach((resource, amount) ->
                quantities.put(resource, new Quantity(amount + (resource.equals("memory") ? "Gi" : ""))));
        return quantities;
    }

    static <T> T read(ObjectNode json, Class<T> kind) {
        try {
            return Json.MAPPER.readValue(Json.bytes(json), kind);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static JsonNode json(String singleQuoted) {
        try {
            return Json.MAPPER.readTree(singleQuoted.replace('\'', '"'));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static void merge(String singleQuoted, PodSpecBuilder spec) {
        PodSpec more = read((ObjectNode) json(singleQuoted), PodSpec.class);
        Optional.ofNullable(more.getAffinity()).ifPresent(spec::withAffinity);
        spec.addAllToTopologySpreadConstraints(more.getTopologySpreadConstraints())
                .addAllToVolumes(more.getVolumes())
                .addAllToResourceClaims(more.getResourceClaims());
    }
}
