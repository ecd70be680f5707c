package io.merapi.controller.core.autogroup;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.apps.StatefulSet;
import io.fabric8.kubernetes.api.model.batch.v1.JobStatus;
import io.merapi.api.IndexRanges;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.WireValues;
import io.merapi.api.workload.OwnerChain;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.controller.core.facts.PropagatedMetadata;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The fields that the controller needs of a ReplicaSet, StatefulSet, DaemonSet or batch/v1 Job.
 *
 * @param ownerUid the UID of its controller, or empty
 * @param queue the queue for those of its pods that name none, or empty
 * @param annotations those that its PodGroup gets
 * @param sizedBy the name of the coscheduling PodGroup that gives its minMember, or empty
 * @param podsLeft for a batch Job of which some pods have finished, how many more it may still run; otherwise null
 */
public record WorkloadFacts(
        ObjectRef ref,
        String ownerUid,
        String queue,
        boolean scaledToZero,
        int minMember,
        Map<String, String> annotations,
        String sizedBy,
        @Nullable Integer podsLeft) {
    static final String DEPLOYMENT_REPLICAS = "deployment.kubernetes.io/desired-replicas";
    /** Bounds the memory for a Job's failed indexes. */
    private static final int MAX_INDEXES = 10_000_000;

    private static final Set<String> KINDS =
            Set.of("apps/v1 ReplicaSet", "apps/v1 StatefulSet", "apps/v1 DaemonSet", "batch/v1 Job");

    /** For a kind that has no replicas, {@code replicas} is null. */
    public static WorkloadFacts of(ObjectMeta metadata, @Nullable Integer replicas, boolean inheritAnnotations) {
        Map<String, String> all = inheritAnnotations ? WireValues.mapOrEmpty(metadata.getAnnotations()) : Map.of();
        return new WorkloadFacts(
                ObjectRef.of(metadata),
                Owners.controllerOf(metadata).map(OwnerReference::getUid).orElse(""),
                all.getOrDefault(Keys.QUEUE_CHOICE, ""),
                replicas != null && replicas == 0,
                minMember(all, replicas),
                withOwner(PropagatedMetadata.inheritedAnnotations(all), metadata),
                "",
                null);
    }

    /** An empty value says that a ReplicaSet has no Deployment, although its name suggests one. */
    private static Map<String, String> withOwner(Map<String, String> annotations, ObjectMeta workload) {
        Optional<WorkloadRef> owner = Owners.controllerOf(workload).flatMap(WorkloadRef::of);
        boolean misleads = !WireValues.mapOrEmpty(workload.getLabels()).containsKey("pod-template-hash")
                && OwnerChain.impliedOwner(
                                new WorkloadRef("apps", "ReplicaSet", WireValues.textOr(workload.getName(), "")))
                        .isPresent();
        return owner.isPresent() || misleads
                ? PropagatedMetadata.with(
                        annotations,
                        Keys.HIGHER_OWNERS,
                        OwnerChain.format(owner.stream().toList()))
                : annotations;
    }

    /** Unless it is Parallel, a StatefulSet creates its second pod only when the first is ready. */
    public static WorkloadFacts of(StatefulSet set, boolean inheritAnnotations) {
        Integer replicas = set.getSpec().getReplicas();
        WorkloadFacts plain = of(set.getMetadata(), replicas, inheritAnnotations);
        return plain.minMember > 1
                        && plain.minMember <= requireNonNullElse(replicas, 1)
                        && !"Parallel".equals(set.getSpec().getPodManagementPolicy())
                ? plain.withAnnotation(Keys.ORDERED_READY, "true")
                : plain;
    }

    /**
     * The Jobs of a Knative JobSink share one template, and so name one coscheduling PodGroup. Each Job is a separate
     * gang, though, so it gets an automatic PodGroup that takes only its size from that one.
     */
    public static WorkloadFacts of(io.fabric8.kubernetes.api.model.batch.v1.Job job, boolean inheritAnnotations) {
        WorkloadFacts plain = of(job.getMetadata(), null, inheritAnnotations);
        String group = Owners.controllerOf(job.getMetadata())
                .filter(owner -> owner.getApiVersion().startsWith("sinks.knative.dev/"))
                .map(_ -> job.getSpec().getTemplate().getMetadata())
                .map(template -> WireValues.mapOrEmpty(template.getLabels()).get(Keys.COSCHEDULING_GROUP))
                .orElse("");
        var facts = new WorkloadFacts(
                plain.ref,
                plain.ownerUid,
                plain.queue,
                false,
                plain.minMember,
                PropagatedMetadata.withDeadline(
                        plain.annotations,
                        job.getSpec() == null ? null : job.getSpec().getActiveDeadlineSeconds()),
                group,
                plain.minMember > 1 || !group.isEmpty() ? podsLeft(job) : null);
        return BatchJobEnd.of(job)
                .map(end -> facts.withAnnotation(Keys.WORKLOAD_END, end.toAnnotation()))
                .orElse(facts);
    }

    public WorkloadFacts sizedAs(ForeignPodGroupFacts group) {
        return new WorkloadFacts(ref, ownerUid, queue, scaledToZero, group.minMember(), annotations, sizedBy, podsLeft);
    }

    public WorkloadFacts withAnnotation(String key, String value) {
        return new WorkloadFacts(
                ref,
                ownerUid,
                queue,
                scaledToZero,
                minMember,
                PropagatedMetadata.with(annotations, key, value),
                sizedBy,
                podsLeft);
    }

    /**
     * A Job does not replace a pod that succeeded or an index that failed for good, so its gang must not wait for
     * those. The scheduler counts the succeeded pods that still exist towards the minimum, so only the others are taken
     * off it.
     */
    public WorkloadFacts withSucceededPods(int existing) {
        return podsLeft == null
                ? this
                : new WorkloadFacts(
                        ref,
                        ownerUid,
                        queue,
                        scaledToZero,
                        Math.clamp((long) podsLeft + existing, Math.min(1, minMember), minMember),
                        annotations,
                        sizedBy,
                        podsLeft);
    }

    private static @Nullable Integer podsLeft(io.fabric8.kubernetes.api.model.batch.v1.Job job) {
        JobStatus status = requireNonNullElse(job.getStatus(), new JobStatus());
        long finished = (long) requireNonNullElse(status.getSucceeded(), 0)
                + IndexRanges.parse(WireValues.textOr(status.getFailedIndexes(), ""), MAX_INDEXES)
                        .cardinality();
        if (finished == 0) {
            return null;
        }
        Integer completions = job.getSpec().getCompletions();
        // Without completions, a Job creates no more pods after its first success.
        return completions == null
                ? requireNonNullElse(status.getActive(), 0)
                : Math.clamp(completions - finished, 0, Integer.MAX_VALUE);
    }

    /**
     * Caps minMember at the ReplicaSet's replicas. In a rolling update a ReplicaSet has only part of its Deployment's
     * pods, and gets no more until those run.
     */
    private static int minMember(Map<String, String> annotations, @Nullable Integer replicas) {
        int stated = wholeNumber(annotations.get(Keys.GROUP_MIN_MEMBER)).orElse(1);
        boolean reachable = wholeNumber(annotations.get(DEPLOYMENT_REPLICAS)).orElse(0) >= stated;
        return reachable && replicas != null ? Math.min(stated, replicas) : stated;
    }

    static boolean isWorkloadKind(OwnerReference owner) {
        return KINDS.contains(owner.getApiVersion() + " " + owner.getKind());
    }

    static OptionalInt wholeNumber(@Nullable String text) {
        try {
            int number = text == null ? -1 : Integer.parseInt(text);
            return number < 0 ? OptionalInt.empty() : OptionalInt.of(number);
        } catch (NumberFormatException e) {
            return OptionalInt.empty();
        }
    }
}
