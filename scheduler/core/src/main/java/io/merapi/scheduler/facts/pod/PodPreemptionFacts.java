package io.merapi.scheduler.facts.pod;

import io.merapi.api.Keys;
import io.merapi.api.pod.PartialPod;
import io.merapi.api.pod.PartialPodMetadata;
import io.merapi.api.pod.PartialPodStatus;
import io.merapi.scheduler.facts.parsing.AnnotationParser;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What bears on taking a pod's room, and on its taking that of others.
 *
 * @param priority its spec.priority, which the API server has taken from its class
 * @param boundAt when it was bound, if it says so
 * @param deletionDeadline when its grace period ends, once it is being deleted
 * @param markedForEviction whether this scheduler has marked it for eviction
 * @param restartsAlways whether its containers are restarted whenever they end
 * @param revocable whether it has volunteered to give way
 * @param mayPreempt false under preemptionPolicy Never
 * @param hasNodeConstraints whether it has rules for its node, which are not kept once it is bound
 */
public record PodPreemptionFacts(
        @Nullable Integer priority,
        @Nullable Instant boundAt,
        @Nullable Instant deletionDeadline,
        boolean markedForEviction,
        boolean restartsAlways,
        boolean preemptable,
        boolean revocable,
        @Nullable Duration cooldown,
        boolean mayPreempt,
        boolean hasNodeConstraints) {
    /** Starts the message of our DisruptionTarget conditions. kube-scheduler gives the same reason, and its own name here. */
    public static final String DISRUPTION_MESSAGE_PREFIX = "merapi: ";

    public static PodPreemptionFacts of(PartialPod pod) {
        PartialPodMetadata metadata = pod.metadata();
        Instant boundAt = null;
        boolean markedForEviction = false;
        for (PartialPodStatus.PartialCondition condition : pod.status().conditions()) {
            if ("True".equals(condition.status())) {
                if ("PodScheduled".equals(condition.type())) {
                    boundAt = condition.lastTransitionTime();
                }
                markedForEviction |= "DisruptionTarget".equals(condition.type())
                        && condition.message().startsWith(DISRUPTION_MESSAGE_PREFIX);
            }
        }
        return new PodPreemptionFacts(
                pod.spec().priority(),
                boundAt,
                metadata.deletionTimestamp(),
                markedForEviction,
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
}
