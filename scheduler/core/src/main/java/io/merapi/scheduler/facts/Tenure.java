package io.merapi.scheduler.facts;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What bears on taking a pod's room, and on its taking that of others.
 *
 * @param priority its spec.priority, which the API server has taken from its class
 * @param since when it was bound, if it says so
 * @param goneBy when its grace period ends, once it is being deleted
 * @param condemned whether this scheduler has marked it for eviction
 * @param restarts whether its containers are restarted whenever they end
 * @param revocable whether it has volunteered to give way
 * @param mayEvict false under preemptionPolicy Never
 * @param choosy whether it has rules for its node, which are not kept once it is bound
 */
public record Tenure(
        @Nullable Integer priority,
        @Nullable Instant since,
        @Nullable Instant goneBy,
        boolean condemned,
        boolean restarts,
        boolean preemptable,
        boolean revocable,
        @Nullable Duration cooldown,
        boolean mayEvict,
        boolean choosy) {
    /** Starts the message of our DisruptionTarget conditions. kube-scheduler gives the same reason, and its own name here. */
    public static final String SIGNATURE = "merapi: ";

    static Tenure of(Pod pod, PodStatus status) {
        ObjectMeta metadata = pod.getMetadata();
        Instant since = null;
        boolean condemned = false;
        for (PodCondition condition : Wire.list(status.getConditions())) {
            if ("True".equals(condition.getStatus())) {
                if ("PodScheduled".equals(condition.getType())) {
                    since = Hints.time(condition.getLastTransitionTime());
                }
                condemned |= "DisruptionTarget".equals(condition.getType())
                        && Wire.text(condition.getMessage(), "").startsWith(SIGNATURE);
            }
        }
        return new Tenure(
                pod.getSpec().getPriority(),
                since,
                Hints.time(metadata.getDeletionTimestamp()),
                condemned,
                "Always".equals(pod.getSpec().getRestartPolicy()),
                Hints.isPreemptable(metadata),
                Hints.isRevocable(metadata),
                Hints.duration(Hints.of(metadata, Keys.COOLDOWN_TIME)),
                !"Never".equals(pod.getSpec().getPreemptionPolicy()),
                pod.getSpec().getAffinity() != null
                        || Wire.map(metadata.getLabels()).containsKey(Keys.GPU_KIND)
                        || !Wire.map(pod.getSpec().getNodeSelector()).isEmpty()
                        || !Wire.list(pod.getSpec().getTopologySpreadConstraints())
                                .isEmpty());
    }
}
