package io.merapi.cli.worldsize;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.Keys;
import io.merapi.inmemory.store.StoredObject;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Recognizes work whose processes wait for a fixed number of peers. Started with fewer pods or GPUs, it would hold its
 * resources and do nothing. Nothing states that for certain, so any sign that the pods work together counts.
 */
public final class FixedWorldSize {
    /** What the frameworks and their launchers put in images, commands, variables and resource names. */
    private static final Pattern SIGNS = Pattern.compile(
            "world.?size|nnodes|nproc|num.?(nodes|machines|process|workers|hosts|replicas|gpus)|master.?(addr|port)"
                    + "|rdzv|rendezvous|coordinator|hostfile|distributed|(tensor|pipeline|data|model).?parallel"
                    + "|torch|tensorflow|tf_config|deepspeed|megatron|horovod|accelerate|lightning|paddle|mindspore|mxnet"
                    + "|xgboost|vllm|sglang|[nrh]ccl|rdma|infiniband|mpirun|mpiexec|mpich|openmpi|rayproject"
                    + "|(?<![a-z])(ranks?|o?mpi|pmix?|jax|ray|nemo|dmlc|lws|srun|gloo|ddp|fsdp|efa)(?![a-z])",
            Pattern.CASE_INSENSITIVE);

    /** The labels of the pods of Kubeflow, JobSet, LeaderWorkerSet, KubeRay, Indexed Jobs and StatefulSets. */
    private static final Pattern LABELS_OF_PEERS = Pattern.compile(
            "kubeflow\\.org/|(jobset|leaderworkerset)\\.sigs\\.k8s\\.io/|ray\\.io/|job-completion-index|pod-index|pod-name");

    /** The owners whose pods have no identity. A batch Job that is Indexed is known by its pods' labels. */
    private static final Set<String> OWNERS_OF_EQUAL_PODS = Set.of("ReplicaSet", "Job");

    /** The only job plugin that does not connect the pods. */
    private static final String ENV_PLUGIN = "env";

    private FixedWorldSize() {}

    /** Whether a vcjob may need all its pods, and all their GPUs. */
    public static boolean ofJob(StoredObject job) {
        JsonNode spec = job.spec();
        return isDeclared(job.json())
                || spec.path("plugins")
                        .propertyStream()
                        .anyMatch(plugin -> !plugin.getKey().equals(ENV_PLUGIN))
                || spec.hasNonNull("networkTopology")
                || restartsTogether(spec)
                || spec.path("tasks").size() > 1
                || spec.path("tasks")
                        .valueStream()
                        .anyMatch(task -> task.hasNonNull("partitionPolicy")
                                || restartsTogether(task)
                                || ofPod(task.path("template")));
    }

    /** The same for a PodGroup. Without its pods nothing is known of what it runs, so the answer is yes. */
    public static boolean ofGroup(StoredObject group, List<StoredObject> pods) {
        return isDeclared(group.json())
                || pods.isEmpty()
                || !group.json().at("/metadata/ownerReferences").isEmpty()
                || !group.spec().path("minTaskMember").isEmpty()
                || !group.spec().path("subGroupPolicy").isEmpty()
                || group.spec().hasNonNull("networkTopology")
                || pods.stream().anyMatch(pod -> ofPod(pod.json()) || hasOperator(pod));
    }

    /** Whether a pod or a pod template shows a sign of it. Redaction removes most signs, and so must ask first. */
    public static boolean ofPod(JsonNode pod) {
        JsonNode spec = pod.path("spec");
        return isDeclared(pod)
                || spec.hasNonNull("subdomain")
                || pod.at("/metadata/labels")
                        .propertyStream()
                        .anyMatch(
                                label -> LABELS_OF_PEERS.matcher(label.getKey()).find())
                || pod.at("/metadata/annotations").propertyStream().anyMatch(FixedWorldSize::ofAnnotation)
                || spec.path("containers").valueStream().anyMatch(FixedWorldSize::ofContainer)
                || spec.path("initContainers").valueStream().anyMatch(FixedWorldSize::ofContainer);
    }

    private static boolean ofAnnotation(Map.Entry<String, JsonNode> annotation) {
        String key = annotation.getKey();
        boolean setsContainer = key.startsWith(Keys.GPU_ENV) || key.startsWith(Keys.GPU_IMAGE);
        return key.endsWith("/job-completion-index")
                || (setsContainer && SIGNS.matcher(annotation.toString()).find());
    }

    /** With envFrom, the variables cannot be seen. */
    private static boolean ofContainer(JsonNode container) {
        return !container.path("envFrom").isEmpty()
                // In JSON a line break is \n, whose letter would join the next word.
                || SIGNS.matcher(container.toString().replaceAll("\\\\[nt]", " "))
                        .find();
    }

    /** Pods that must share a node, or may not share a card, do so in order to communicate. */
    private static boolean isDeclared(JsonNode object) {
        JsonNode annotations = object.at("/metadata/annotations");
        return annotations.path(Keys.FIXED_WORLD_SIZE).asText().equals("true")
                || annotations.path(Keys.SINGLE_NODE).asText().equals("true")
                || annotations.path(Keys.SHARE_GPU_CARDS).asText().equals("false");
    }

    private static boolean hasOperator(StoredObject pod) {
        return !pod.controller().isMissingNode()
                && !OWNERS_OF_EQUAL_PODS.contains(pod.controller().path("kind").asText());
    }

    /** A job that restarts other pods when it loses one cannot do without that pod. */
    private static boolean restartsTogether(JsonNode jobOrTask) {
        return jobOrTask
                .path("policies")
                .valueStream()
                .anyMatch(policy -> Set.of("RestartJob", "RestartTask")
                        .contains(policy.path("action").asText()));
    }
}
