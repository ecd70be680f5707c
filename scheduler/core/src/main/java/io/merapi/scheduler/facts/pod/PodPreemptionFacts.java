package io.merapi.scheduler.facts.pod;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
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

    public static PodPreemptionFacts of(Pod pod, PodStatus status) {
        ObjectMeta metadata = pod.getMetadata();
        Instant since = null;
        boolean condemned = false;
        for (PodCondition condition : WireValues.listOrEmpty(status.getConditions())) {
            if ("True".equals(condition.getStatus())) {
                if ("PodScheduled".equals(condition.getType())) {
                    since = AnnotationParser.time(condition.getLastTransitionTime());
                }
                condemned |= "DisruptionTarget".equals(condition.getType())
                        && WireValues.textOr(condition.getMessage(), "").startsWith(DISRUPTION_MESSAGE_PREFIX);
            }
        }
        return new PodPreemptionFacts(
                pod.getSpec().getPriority(),
                since,
                AnnotationParser.time(metadata.getDeletionTimestamp()),
                condemned,
                "Always".equals(pod.getSpec().getRestartPolicy()),
                AnnotationParser.isPreemptable(metadata),
                AnnotationParser.isRevocable(metadata),
                AnnotationParser.duration(AnnotationParser.annotationOrLabel(metadata, Keys.COOLDOWN_TIME)),
                !"Never".equals(pod.getSpec().getPreemptionPolicy()),
                pod.getSpec().getAffinity() != null
                        || WireValues.mapOrEmpty(metadata.getLabels()).containsKey(Keys.GPU_KIND)
                        || !WireValues.mapOrEmpty(pod.getSpec().getNodeSelector())
                                .isEmpty()
                        || !WireValues.listOrEmpty(pod.getSpec().getTopologySpreadConstraints())
                                .isEmpty());
    }
}
