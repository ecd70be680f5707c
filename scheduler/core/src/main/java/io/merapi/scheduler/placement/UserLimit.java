package io.merapi.scheduler.placement;

import io.merapi.api.WireValues;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuepolicy.PolicyRules.UserLimits;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One number of a QueuePolicy's {@code perUser}, as it applies to one gang now.
 *
 * @param resource the resource of a capability, or {@link #JOBS}
 * @param used what the gang's user has in the policy's queue and the queues below it
 */
public record UserLimit(String policy, String user, int resource, long allowed, long used) {
    /** Stands for maxRunningJobs in place of a resource. */
    public static final int JOBS = -1;

    /**
     * What the user had, for each policy, when the gang last had its minimum. A running gang may replace a lost pod up
     * to that, or a limit that is newer than the run would end it.
     */
    private static final class UsedWhenWhole implements FeatureStates.State {
        Map<String, ResourceVector> byPolicy = Map.of();

        static UsedWhenWhole of(Gang gang) {
            return gang.featureStates().get(UsedWhenWhole.class, UsedWhenWhole::new);
        }
    }

    /** The limits on the gang's next pods. A limit on jobs applies only until the gang counts as one. */
    public static List<UserLimit> on(Gang gang, ClusterCache cache) {
        List<UserLimits> policies = policiesOf(gang);
        if (policies.isEmpty()) {
            return List.of();
        }
        List<UserLimit> limits = new ArrayList<>();
        for (UserLimits rules : policies) {
            Predicate<QueueInfo> covered = queue -> covers(rules.policy(), queue);
            if (rules.maxRunningJobs() != null && !cache.users().runsIn(gang, covered)) {
                limits.add(new UserLimit(
                        rules.policy(),
                        gang.user(),
                        JOBS,
                        rules.maxRunningJobs(),
                        cache.users().gangCount(gang.user(), covered)));
            }
            ResourceVector used = cache.users().used(gang.user(), covered);
            ResourceVector before = gang.isPartial()
                    ? UsedWhenWhole.of(gang).byPolicy.getOrDefault(rules.policy(), ResourceVector.NONE)
                    : ResourceVector.NONE;
            rules.capability().forEach((name, amount) -> {
                int resource = cache.resources().position(name);
                long allowed = Math.max(ResourceIndex.scaled(name, amount), before.get(resource));
                limits.add(new UserLimit(rules.policy(), gang.user(), resource, allowed, used.get(resource)));
            });
        }
        return limits;
    }

    /** Called whenever the gang is reconciled. */
    public static void noteIfWhole(Gang gang, ClusterCache cache) {
        List<UserLimits> policies = policiesOf(gang);
        if (!policies.isEmpty() && gang.pods().count(PodStage.PLACED) > 0 && !gang.isPartial()) {
            UsedWhenWhole.of(gang).byPolicy = policies.stream()
                    .collect(Collectors.toMap(
                            UserLimits::policy,
                            rules -> cache.users().used(gang.user(), queue -> covers(rules.policy(), queue))));
        }
    }

    public static boolean anyApplies(Gang gang) {
        return !policiesOf(gang).isEmpty();
    }

    private static List<UserLimits> policiesOf(Gang gang) {
        QueueInfo queue = gang.queue();
        return queue == null ? List.of() : queue.policy().userLimits();
    }

    private static boolean covers(String policy, QueueInfo queue) {
        return queue.policy().userLimits().stream()
                .anyMatch(rules -> rules.policy().equals(policy));
    }

    /** Whether use in that queue counts against this limit. */
    public boolean covers(@Nullable QueueInfo queue) {
        return queue != null && covers(policy, queue);
    }

    /** Negative if the user has more than is allowed. */
    public long left() {
        return allowed - used;
    }

    /** How much of this limit a job with these resources takes. */
    public long takenBy(ResourceVector job) {
        return resource == JOBS ? 1 : job.get(resource);
    }

    public WaitReason reached(ResourceIndex resources) {
        return new WaitReason(
                WaitReason.Code.USER_AT_LIMIT,
                "waiting for other work of user " + WireValues.quote(user) + " to end: " + describe(resources));
    }

    public WaitReason exceededBy(ResourceVector job, ResourceIndex resources) {
        return new WaitReason(
                WaitReason.Code.EXCEEDS_USER_LIMIT,
                (resource == JOBS ? "" : "it needs " + resources.describe(resource, job) + ", but ")
                        + describe(resources));
    }

    private String describe(ResourceIndex resources) {
        return PolicyRules.title(policy) + " allows each user "
                + (resource != JOBS
                        ? resources.describe(resource, allowed) + " (perUser.capability)"
                        : allowed + (allowed == 1 ? " running job" : " running jobs") + " (perUser.maxRunningJobs)");
    }
}
