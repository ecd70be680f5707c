package io.merapi.admission.core.gpupod;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.gpu.GpuReplacementAnnotation;
import io.merapi.api.gpu.GpuRequest;
import io.merapi.api.gpu.GpuRequestAnnotation;
import io.merapi.api.gpu.GpuVendorRule;
import io.merapi.api.placement.Architectures;
import io.merapi.api.pod.AutoGroups;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.runlimit.RunTimeLimit;
import io.merapi.api.runlimit.RunTimeTerms;
import io.merapi.api.scheduling.PodGroup;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a new pod's group. The PodGroup says most, but an automatic one is made only after its first pod, so
 * the pod's owner is read too.
 *
 * @param minimum how many pods with GPUs must start together
 * @param size how many there will be, or null if that is not known
 * @param keepsApart whether its pods may not share a card
 * @param hasPods whether its PodGroup shows that this is not its first pod
 * @param runTime the shorter of its estimate and its limit, or null if it has neither
 */
record GpuGroupFacts(
        String queue,
        Architectures architectures,
        boolean mixesVendors,
        boolean keepsApart,
        int minimum,
        @Nullable Integer size,
        boolean hasPods,
        @Nullable Duration runTime,
        GpuReplacementAnnotation replacement) {

    private static final Map<String, Class<? extends HasMetadata>> WORKLOADS = Map.of(
            "apps/v1 ReplicaSet",
            ReplicaSet.class,
            "apps/v1 StatefulSet",
            StatefulSet.class,
            "batch/v1 Job",
            Job.class);

    static GpuGroupFacts read(PartialPod newPod, GpuRequest request, GpuPodReader cluster) {
        PartialPodMetadata pod = newPod.metadata();
        String name = GpuPodFacts.groupName(pod);
        JsonNode group = get(cluster, PodGroup.class, pod.namespace(), name);
        JsonNode workload = AutoGroups.ownerOf(pod)
                .filter(owner -> name.equals(AutoGroups.name(owner.getUid())))
                .map(owner -> get(
                        cluster,
                        WORKLOADS.get(owner.getApiVersion() + " " + owner.getKind()),
                        pod.namespace(),
                        owner.getName()))
                .orElse(MissingNode.getInstance());
        Function<String, @Nullable String> annotations =
                key -> Stream.of(annotation(group, key), pod.annotations().get(key), annotation(workload, key))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
        String queue = Optional.ofNullable(group.at("/spec/queue").textValue())
                .or(() -> Optional.ofNullable(pod.annotations().get(Keys.QUEUE_CHOICE)))
                .or(() -> Optional.ofNullable(annotation(workload, Keys.QUEUE_CHOICE))
                        .filter(named -> !named.isEmpty()))
                .or(() -> cluster.defaultQueueOf(pod.namespace()))
                .orElse(Keys.DEFAULT_QUEUE);
        int minMember =
                Math.max(1, group.at("/spec/minMember").asInt(number(annotations.apply(Keys.GROUP_MIN_MEMBER))));
        Integer size = name.isEmpty() ? Integer.valueOf(1) : size(group, workload, request);
        String sharing = annotations.apply(Keys.SHARE_GPU_CARDS);
        return new GpuGroupFacts(
                queue,
                Architectures.of(annotations).or(cluster.queues().architectures(queue)),
                GpuVendorRule.allowsMix(annotations) || GpuRequestAnnotation.mayMixVendors(pod),
                "false".equals(sharing) || (minMember > 1 && !"true".equals(sharing)),
                size == null ? minMember : Math.min(minMember, size),
                size,
                group.at("/status/running").asInt() > 0 || (group.isObject() && workload.isObject()),
                runTime(newPod, workload, annotations, cluster.queues().policy(queue)),
                GpuReplacementAnnotation.of(annotation(group, Keys.GPU_REPLACEMENT)));
    }

    private static @Nullable Duration runTime(
            PartialPod pod, JsonNode workload, Function<String, @Nullable String> annotations, EffectivePolicy policy) {
        Duration estimate =
                GoDurations.positive(annotations.apply(Keys.RUNNING_ESTIMATE)).orElse(null);
        if (pod.isService() && !policy.includesServices()) {
            return estimate;
        }
        long deadline = pod.metadata().controller().isEmpty()
                ? requireNonNullElse(pod.spec().activeDeadlineSeconds(), 0L)
                : workload.at("/spec/activeDeadlineSeconds").asLong();
        Duration stated = GoDurations.positive(annotations.apply(Keys.ACTIVE_DEADLINE))
                .orElse(deadline > 0 ? Duration.ofSeconds(Math.min(deadline, Integer.MAX_VALUE)) : null);
        RunTimeLimit limit = RunTimeTerms.of(policy).limitFor(stated, estimate);
        return limit == null || (estimate != null && estimate.compareTo(limit.length()) < 0)
                ? estimate
                : limit.length();
    }

    private static @Nullable Integer size(JsonNode group, JsonNode workload, GpuRequest request) {
        JsonNode spec = workload.path("spec");
        if (spec.isObject()) {
            int pods = spec.has("parallelism")
                    ? Math.min(
                            spec.path("parallelism").asInt(),
                            spec.path("completions").asInt(Integer.MAX_VALUE))
                    : spec.path("replicas").asInt();
            // During a rolling update, a ReplicaSet has only part of its Deployment's replicas so far.
            return Math.max(
                    Math.max(1, pods), number(annotation(workload, "deployment.kubernetes.io/desired-replicas")));
        }
        int pods = number(group.at("/spec/minResources").path(Keys.ANY_GPU).asText()) / request.count();
        return pods > 0 ? pods : null;
    }

    private static JsonNode get(
            GpuPodReader cluster,
            @Nullable Class<? extends HasMetadata> kind,
            String namespace,
            @Nullable String name) {
        return kind == null || name == null || !Names.isSubdomain(name)
                ? MissingNode.getInstance()
                : cluster.get(kind, namespace, name).orElse(MissingNode.getInstance());
    }

    private static @Nullable String annotation(JsonNode object, String key) {
        return FieldPath.ANNOTATIONS.key(key).valueIn(object).textValue();
    }

    private static int number(@Nullable String text) {
        return text == null ? 0 : Math.max(0, Names.parseCanonicalInt(text));
    }
}
