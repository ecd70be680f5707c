package io.merapi.scheduler.userlimits;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.QueueUsage;
import io.merapi.scheduler.cache.UserCache;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.UserLimit;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.SchedulingSignature;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Says whether a gang's user may have more, and requeues the user's gangs when the answer changes. Placement enforces the
 * same {@link UserLimit}s on what the pods are really charged. A queue without such limits costs nothing here.
 */
public final class UserLimitCheck implements RequeueHooks {
    /**
     * Keeps apart the gangs for which the limits differ.
     *
     * @param running the gang itself if it has assignments, since it then counts as a job already
     */
    private record LimitedUser(String user, @Nullable Gang running) implements SchedulingSignature.Part {}

    /** What is remembered of a user who has waiting or enqueued gangs under a limit. */
    private static final class User {
        final Set<PendingBucket> buckets = new LinkedHashSet<>();

        /** The gangs that are enqueued and do not use their minResources yet. */
        final Map<Gang, QueueUsage> enqueued = new LinkedHashMap<>();

        Map<QueueInfo, UserCache.Summary> lastUse = Map.of();

        /** A starving gang that the user's newer gangs have kept over a limit. They must now leave room for it. */
        @Nullable
        Gang keptFor;
    }

    private final ClusterCache cache;
    private final Framework framework;
    private final SchedulingQueue schedulingQueue;
    private final EnqueueGate gate;
    private final Map<String, User> users = new HashMap<>();
    private final Map<Gang, String> tracked = new HashMap<>();
    private final Set<String> toRecheck = new LinkedHashSet<>();

    public UserLimitCheck(ClusterCache cache, Framework framework, Placer placer, SchedulingQueue schedulingQueue) {
        this.cache = cache;
        this.framework = framework;
        this.schedulingQueue = schedulingQueue;
        this.gate = new EnqueueGate(cache, framework, placer, schedulingQueue);
    }

    public SchedulingSignature.@Nullable Part keyOf(Gang gang) {
        return UserLimit.anyApplies(gang)
                ? new LimitedUser(gang.user(), gang.used().isZero() ? null : gang)
                : null;
    }

    /** {@code charged} is what the gang's queue is charged for it besides its assignments. */
    public void reconcile(Gang gang, QueueUsage charged) {
        UserLimit.noteIfWhole(gang, cache);
        PendingBucket bucket = schedulingQueue.bucketOf(gang);
        // A gang that fits no node is charged nothing, but an autoscaler may be adding nodes for it.
        QueueUsage inqueue = bucket != null
                        && UserLimit.anyApplies(gang)
                        && charged.inqueue().isZero()
                        && gang.lifecycle().isEnqueued()
                        && gang.used().isZero()
                        && !bucket.waitsForItsUser()
                ? QueueUsage.ofInqueue(
                        ResourceVector.NONE, gang.minResources().max(bucket.requested()), ResourceVector.NONE)
                : charged;
        String before = tracked.remove(gang);
        if (before != null) {
            requireNonNull(users.get(before)).enqueued.remove(gang);
            toRecheck.add(before);
        }
        if (UserLimit.anyApplies(gang) && (bucket != null || !inqueue.inqueue().isZero())) {
            User user = users.computeIfAbsent(gang.user(), _ -> new User());
            Optional.ofNullable(bucket).ifPresent(user.buckets::add);
            if (!inqueue.inqueue().isZero()) {
                user.enqueued.put(gang, inqueue);
            }
            tracked.put(gang, gang.user());
            toRecheck.add(gang.user());
        }
    }

    /** Why the user of the bucket's first gang may not have this much more now, or null. */
    public @Nullable WaitReason check(PendingBucket bucket, ResourceVector asked) {
        WaitReason reason = limit(bucket, asked, QueueUsage::awaitingPods);
        return reason != null ? reason : gate.check(bucket);
    }

    /**
     * Whether the user could run the gang beside all of their gangs that are enqueued. If not, its pods would only take
     * up quota, and make autoscalers add nodes.
     */
    public boolean allowsWaitingEnqueued(PendingBucket bucket) {
        return limit(bucket, bucket.requested(), QueueUsage::inqueue) == null && gate.allowsWaitingEnqueued(bucket);
    }

    private @Nullable WaitReason limit(
            PendingBucket bucket, ResourceVector asked, Function<QueueUsage, ResourceVector> promised) {
        Gang gang = bucket.first();
        WaitReason reason = null;
        for (UserLimit limit : UserLimit.on(gang, cache)) {
            long taken = limit.takenBy(asked);
            if (taken > limit.allowed()) {
                return limit.exceededBy(asked, cache.resources());
            }
            User user = users.get(gang.user());
            if (reason != null || taken == 0) {
                continue;
            }
            long left = limit.left() - (user != null && bucket.awaitsEnqueue() ? promised(user, limit, promised) : 0);
            if (taken > left) {
                reason = limit.reached(cache.resources());
            } else if (user != null && taken > left - kept(user, bucket, limit)) {
                reason = new WaitReason(
                        WaitReason.Code.USER_AT_LIMIT,
                        limit.reached(cache.resources()).message()
                                + "; the rest is kept for an older job of that user");
            }
        }
        return reason;
    }

    private static long promised(User user, UserLimit limit, Function<QueueUsage, ResourceVector> part) {
        return user.enqueued.entrySet().stream()
                .filter(other -> !part.apply(other.getValue()).isZero())
                .mapToLong(other -> yetToTake(limit, other.getKey(), part.apply(other.getValue())))
                .reduce(0, ResourceVector::sum);
    }

    private long kept(User user, PendingBucket bucket, UserLimit limit) {
        PendingBucket keptIn = user.keptFor == null ? null : schedulingQueue.bucketOf(user.keptFor);
        return keptIn == null || bucket.first().isPartial() || !isBehind(bucket.first(), requireNonNull(user.keptFor))
                ? 0
                : yetToTake(limit, requireNonNull(user.keptFor), keptIn.requested());
    }

    private static long yetToTake(UserLimit limit, Gang gang, ResourceVector amount) {
        return !limit.covers(gang.queue())
                        || (limit.resource() == UserLimit.JOBS && !gang.used().isZero())
                ? 0
                : limit.takenBy(amount);
    }

    /** Whether the gang is newer than the other, and has no higher priority. */
    private boolean isBehind(Gang gang, Gang other) {
        PodGroupFacts own = gang.facts();
        PodGroupFacts theirs = other.facts();
        if (own == null
                || theirs == null
                || cache.gangs().priority(gang) > cache.gangs().priority(other)) {
            return false;
        }
        int byAge = own.created().compareTo(theirs.created());
        return byAge != 0 ? byAge > 0 : gang.name().compareTo(other.name()) > 0;
    }

    /** A gang that has come to its limit is requeued too, so that it gives up its reservation and its place. */
    @Override
    public void requeue(CurrentCycle cycle) {
        // Trials mark a user as changed too, so the use is compared.
        for (Iterator<String> changed = cache.users().changedForLimits().iterator();
                changed.hasNext();
                changed.remove()) {
            String name = changed.next();
            User user = users.get(name);
            if (user != null && !user.lastUse.equals(cache.users().summary(name))) {
                toRecheck.add(name);
            }
        }
        toRecheck.forEach(name -> recheck(name, requireNonNull(users.get(name)), cycle));
        toRecheck.clear();
        gate.requeue();
    }

    private void recheck(String name, User user, CurrentCycle cycle) {
        user.lastUse = cache.users().summary(name);
        user.buckets.removeIf(bucket -> bucket.gangs().isEmpty());
        if (user.buckets.isEmpty() && user.enqueued.isEmpty()) {
            users.remove(name);
            return;
        }
        if (user.keptFor == null || !name.equals(tracked.get(user.keptFor)) || !stillWaits(user.keptFor)) {
            user.keptFor = user.buckets.stream()
                    .filter(bucket -> isOvertaken(bucket, cycle))
                    .map(PendingBucket::firstKey)
                    .min(framework::compareJobs)
                    .map(JobOrderKey::gang)
                    .orElse(null);
        }
        for (PendingBucket bucket : user.buckets) {
            WaitReason now = limit(bucket, bucket.requested(), QueueUsage::awaitingPods);
            WaitReason reported = bucket.waitReason();
            if (now == null
                    ? bucket.waitsFor(WaitReason.Code.USER_AT_LIMIT)
                    : reported != null && !reported.message().equals(now.message())) {
                schedulingQueue.activate(bucket);
            }
        }
    }

    private boolean stillWaits(Gang gang) {
        PendingBucket bucket = schedulingQueue.bucketOf(gang);
        WaitReason reason = bucket == null ? null : bucket.waitReason();
        return bucket != null
                && !gang.unassignedMinimum().isMet()
                && (reason == null || !reason.code().mayNeverEnd());
    }

    /** Whether the bucket's first gang has waited long, and is over a limit only because of its user's newer gangs. */
    private boolean isOvertaken(PendingBucket bucket, CurrentCycle cycle) {
        JobOrderKey first = bucket.firstKey();
        if (!bucket.waitsFor(WaitReason.Code.USER_AT_LIMIT)
                || first.ready()
                || first.created()
                        .plus(framework.starvationThreshold(first.hints()))
                        .isAfter(cycle.now())) {
            return false;
        }
        boolean overtaken = false;
        for (UserLimit limit : UserLimit.on(first.gang(), cache)) {
            long taken = limit.takenBy(bucket.requested());
            long ofNewer = cache.users()
                    .gangs(limit.user(), limit::covers)
                    .filter(running -> isBehind(running, first.gang()))
                    .mapToLong(other -> limit.takenBy(other.used()))
                    .sum();
            if (taken > 0 && taken > limit.left() + ofNewer) {
                return false;
            }
            overtaken |= taken > 0 && ofNewer > 0;
        }
        return overtaken;
    }
}
