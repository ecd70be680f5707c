package io.merapi.scheduler.userlimits;

import io.merapi.api.WireValues;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.UserOrderPlugin;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.UserRank;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Volcano's {@code fairshare.enableEnqueueGate}. A user who has their max-min share of what the queue can reach gets no
 * further group enqueued, while another user waits with less. Demand comes from the PodGroups, so a vcjob counts before
 * it has pods.
 */
final class EnqueueGate {
    /** What one user has of a resource, and what their waiting gangs ask for on top. */
    private record Demand(long present, long waiting) {
        long upTo(long level) {
            return Math.min(ResourceVector.sum(present, waiting), level);
        }
    }

    private record Key(QueueInfo queue, int resource) {}

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final SchedulingQueue schedulingQueue;
    private final boolean enabled;
    private final Set<PendingBucket> gated = new LinkedHashSet<>();
    private final Map<Key, Collection<Demand>> demands = new HashMap<>();
    private long demandsVersion = -1;

    EnqueueGate(ClusterCache cache, Framework framework, Placer placer, SchedulingQueue schedulingQueue) {
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.schedulingQueue = schedulingQueue;
        this.enabled =
                framework.userOrder().filter(UserOrderPlugin::gatesEnqueue).isPresent();
    }

    @Nullable
    WaitReason check(PendingBucket bucket) {
        if (!appliesTo(bucket) || !isAtShare(bucket, true)) {
            return null;
        }
        gated.add(bucket);
        return new WaitReason(
                WaitReason.Code.USER_AT_SHARE,
                "user " + WireValues.quote(bucket.first().user()) + " has an equal share of the "
                        + cache.resources().name(bucket.user().resource()) + " of queue "
                        + WireValues.quote(bucket.signature().queue().name())
                        + ", and other users wait with less (fairshare.enableEnqueueGate)");
    }

    /** Capacity that nobody else wants is still lent to such a user, but their groups are not enqueued ahead of that. */
    boolean allowsWaitingEnqueued(PendingBucket bucket) {
        return !appliesTo(bucket) || !isAtShare(bucket, false);
    }

    private boolean appliesTo(PendingBucket bucket) {
        return enabled && bucket.awaitsEnqueue() && !bucket.user().equals(UserRank.NONE);
    }

    /** The user is at their share if the resource would be used up when every user got up to as much as they have. */
    private boolean isAtShare(PendingBucket bucket, boolean onlyIfOthersWait) {
        QueueInfo queue = bucket.signature().queue();
        int resource = bucket.user().resource();
        long present = cache.users().usedIn(queue, bucket.first().user()).get(resource);
        if (present == 0) {
            return false;
        }
        if (demandsVersion != cache.queues().usageVersion()) {
            demandsVersion = cache.queues().usageVersion();
            demands.clear();
        }
        Collection<Demand> all = demands.computeIfAbsent(new Key(queue, resource), this::demands);
        long capacity = queue.capped(Pool.sum(framework.usablePools(queue, cache.nodes()), Pool::allocatable))
                .get(resource);
        return (!onlyIfOthersWait || all.stream().anyMatch(other -> other.present() < other.upTo(present)))
                && all.stream().mapToLong(each -> each.upTo(present)).reduce(0, ResourceVector::sum) >= capacity;
    }

    private Collection<Demand> demands(Key key) {
        Map<String, Long> waiting = new HashMap<>();
        cache.users().usersOf(key.queue()).forEach(user -> waiting.put(user, 0L));
        schedulingQueue
                .bucketsOf(key.queue(), user -> user.resource() == key.resource())
                .filter(EnqueueGate::couldUseCapacity)
                .forEach(bucket -> {
                    if (bucket.waitReason() == null) {
                        bucket.attempt(placer, cache.nodes());
                    }
                    long asked = ResourceVector.product(
                            bucket.requested().get(key.resource()),
                            bucket.gangs().size());
                    waiting.merge(bucket.first().user(), asked, ResourceVector::sum);
                });
        return waiting.entrySet().stream()
                .map(user -> new Demand(
                        cache.users().usedIn(key.queue(), user.getKey()).get(key.resource()), user.getValue()))
                .toList();
    }

    /** Gangs that something else holds back are no reason to leave capacity idle. */
    private static boolean couldUseCapacity(PendingBucket bucket) {
        WaitReason reason = bucket.waitReason();
        return reason == null
                || (reason.code().isForCapacity() && !reason.code().mayNeverEnd())
                || reason.code() == WaitReason.Code.BEHIND_IN_QUEUE
                || reason.code() == WaitReason.Code.USER_AT_SHARE;
    }

    /** Requeues the buckets for which the gate has opened. */
    void requeue() {
        demands.clear();
        gated.removeIf(bucket -> {
            boolean opens = !bucket.gangs().isEmpty() && !isAtShare(bucket, true);
            if (opens) {
                schedulingQueue.activate(bucket);
            }
            return opens || bucket.gangs().isEmpty();
        });
    }
}
