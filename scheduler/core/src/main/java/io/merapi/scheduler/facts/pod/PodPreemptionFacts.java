package io.merapi.scheduler.facts.pod;

import io.merapi.api.Keys;
import io.merapi.api.pod.EvictionMessage;
import io.merapi.api.pod.PartialContainerStatus;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.pod.PartialPodStatus;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The facts that decide whether a pod may be evicted, and whether it may preempt others.
 *
 * @param priority its spec.priority, which the API server copies from its priority class
 * @param boundAt the time of its PodScheduled condition
 * @param finishedAt when its last container ended, if the pod has ended and its kubelet says when
 * @param deletionDeadline the end of its grace period, if it is being deleted
 * @param eviction why this scheduler has given it the DisruptionTarget condition, if it has
 * @param restartsAlways whether its restartPolicy is Always
 * @param revocable whether the tdm plugin may evict it when a revocable zone closes
 * @param cooldown for how long after it was bound the cdp plugin protects it
 * @param mayPreempt false if its preemptionPolicy is Never
 * @param hasNodeConstraints whether it has a node selector, affinity, spread constraint or GPU kind. Those are not kept
 *     for a bound pod
 */
public record PodPreemptionFacts(
        @Nullable Integer priority,
        @Nullable Instant boundAt,
        @Nullable Instant finishedAt,
        @Nullable Instant deletionDeadline,
        @Nullable EvictionMessage eviction,
        boolean restartsAlways,
        boolean preemptable,
        boolean revocable,
        @Nullable Duration cooldown,
        boolean mayPreempt,
        boolean hasNodeConstraints) {
    public static PodPreemptionFacts of(PartialPod pod) {
        PartialPodMetadata metadata = pod.metadata();
        Instant boundAt = null;
        for (PartialPodStatus.PartialCondition condition : pod.status().conditions()) {
            if ("True".equals(condition.status()) && "PodScheduled".equals(condition.type())) {
                boundAt = condition.lastTransitionTime();
            }
        }
        return new PodPreemptionFacts(
                pod.spec().priority(),
                boundAt,
                finishedAt(pod.status()),
                metadata.deletionTimestamp(),
                EvictionMessage.of(pod).orElse(null),
                "Always".equals(pod.spec().restartPolicy()),
                AnnotationParser.isPreemptable(metadata.annotations(), metadata.labels()),
                AnnotationParser.isRevocable(metadata.annotations(), metadata.labels()),
                AnnotationParser.duration(AnnotationParser.annotationOrLabel(
                        metadata.annotations(), metadata.labels(), Keys.COOLDOWN_TIME)),
                !"Never".equals(pod.spec().preemptionPolicy()),
                pod.spec().affinity() != null
                        || metadata.labels().containsKey(Keys.GPU_KIND)
                        || !pod.spec().nodeSelector().isEmpty()
                        || !pod.spec().topologySpreadConstraints().isEmpty());
    }

    public boolean markedForEviction() {
        return eviction != null;
    }

    private static @Nullable Instant finishedAt(PartialPodStatus status) {
        if (!status.phase().equals("Succeeded") && !status.phase().equals("Failed")) {
            return null;
        }
        return Stream.concat(status.initContainerStatuses().stream(), status.containerStatuses().stream())
                .flatMap(container -> Stream.ofNullable(container.terminated()))
                .map(PartialContainerStatus.TerminatedState::finishedAt)
                .filter(Instant.EPOCH::isBefore)
                .max(Comparator.naturalOrder())
                .orElse(null);
    }
}
