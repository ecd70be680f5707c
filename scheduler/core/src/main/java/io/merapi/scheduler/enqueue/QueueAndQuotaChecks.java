package io.merapi.scheduler.enqueue;

import io.merapi.api.Keys;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.queueing.SchedulingQueue;
import io.merapi.scheduler.queueing.SchedulingSignature;
import io.merapi.scheduler.resourcequota.ResourceQuotaCheck;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The limits that hold a gang back although there may be capacity: its queue's FIFO order and job limit, and its
 * namespace's ResourceQuota.
 */
public final class QueueAndQuotaChecks implements RequeueHooks {
    /** Marks gangs that would add one to the running jobs of a queue that limits them. */
    private record NewJob() implements SchedulingSignature.Part {}

    private final ClusterCache cache;
    private final Framework framework;
    private final SchedulingQueue schedulingQueue;
    private final ResourceQuotaCheck quotas;

    /** For each FIFO queue, the gangs that the others wait behind. */
    private final Map<QueueInfo, List<Gang>> heads = new HashMap<>();

    private final ClusterEventCounters.Subscription jobsEnded;
    private boolean limitMet;

    private long layoutVersion = -1;
    private List<QueueInfo> withJobLimit = List.of();
    private final Set<QueueInfo> atJobLimit = new HashSet<>();

    public QueueAndQuotaChecks(
            ClusterCache cache, Framework framework, SchedulingQueue schedulingQueue, ResourceQuotaCheck quotas) {
        this.cache = cache;
        this.jobsEnded = cache.events().subscribe(Set.of(ClusterEvent.GANG_LEFT_QUEUE));
        this.framework = framework;
        this.schedulingQueue = schedulingQueue;
        this.quotas = quotas;
    }

    /** Null unless a job limit applies to the gang. */
    public SchedulingSignature.@Nullable Part keyOf(Gang gang, QueueInfo queue) {
        for (QueueInfo each = queue; each != null; each = each.parent()) {
            if (each.spec().options().maxRunningJobs() != null) {
                return gang.used().isZero() ? new NewJob() : null;
            }
        }
        return null;
    }

    /** The first limit that holds the bucket's first gang back, or null. */
    @Nullable
    WaitReason check(PendingBucket bucket) {
        ResourceQuotaCheck.QuotaRequest quota = ResourceQuotaCheck.QuotaRequest.of(bucket);
        // The job limit goes first, so that the whole backlog of a FIFO queue is left out of the fair shares.
        WaitReason reason = jobLimit(bucket);
        if (reason == null && isBehind(bucket)) {
            reason = new WaitReason(
                    WaitReason.Code.BEHIND_IN_QUEUE,
                    "queue \"" + bucket.signature().queue().name()
                            + "\" is fifo, and a job ahead of it has not started");
        }
        return reason == null && quota != null ? quotas.check(bucket, quota) : reason;
    }

    /**
     * Requeues the buckets that have come to the head of a FIFO queue, or whose queue is below its job limit again.
     */
    @Override
    public void requeue(CurrentCycle cycle) {
        for (QueueInfo queue : cache.queues().fifo()) {
            List<Gang> head = Stream.of(head(queue, false), head(queue, true))
                    .filter(Objects::nonNull)
                    .map(JobOrderKey::gang)
                    .toList();
            if (!head.equals(heads.put(queue, head))) {
                schedulingQueue.activate(bucket -> bucket.signature().queue().equals(queue)
                        && bucket.waitsFor(WaitReason.Code.BEHIND_IN_QUEUE)
                        && !isBehind(bucket));
            }
        }
        requeueIfLimitReached();
        if (jobsEnded.take() && limitMet) {
            schedulingQueue.activate(
                    bucket -> bucket.waitsFor(WaitReason.Code.QUEUE_AT_JOB_LIMIT) && jobLimit(bucket) == null);
        }
    }

    /** Gangs that waited for something else get the limit as their reason, and so stop counting for the fair shares. */
    private void requeueIfLimitReached() {
        if (layoutVersion != cache.layoutVersion()) {
            layoutVersion = cache.layoutVersion();
            withJobLimit = cache.queues().all().stream()
                    .filter(queue -> queue.spec().options().maxRunningJobs() != null)
                    .toList();
            atJobLimit.clear();
        }
        boolean reached = false;
        for (QueueInfo queue : withJobLimit) {
            if (isAtJobLimit(queue)) {
                reached |= atJobLimit.add(queue);
            } else {
                atJobLimit.remove(queue);
            }
        }
        if (reached) {
            schedulingQueue.activate(
                    bucket -> (bucket.waitsForCapacity() || bucket.waitsFor(WaitReason.Code.BEHIND_IN_QUEUE))
                            && jobLimit(bucket) != null);
        }
    }

    private static boolean isAtJobLimit(QueueInfo queue) {
        Integer limit = queue.spec().options().maxRunningJobs();
        return limit != null && queue.runningJobs() >= limit;
    }

    private boolean isBehind(PendingBucket bucket) {
        JobOrderKey head = bucket.signature().queue().spec().options().fifo()
                        && !bucket.signature().urgent()
                ? head(bucket.signature().queue(), !bucket.awaitsEnqueue())
                : null;
        return head != null && framework.compareJobs(head, bucket.firstKey()) < 0;
    }

    /**
     * The gang that goes next in a FIFO queue. An enqueued gang does not wait behind one that lacks ResourceQuota,
     * since its own pods may be what uses that quota. Nobody waits behind a gang whose user is at a limit.
     */
    private @Nullable JobOrderKey head(QueueInfo queue, boolean forAdmitted) {
        return schedulingQueue.head(queue, bucket -> {
            if (bucket.waitsForItsUser()) {
                return false;
            }
            ResourceQuotaCheck.QuotaRequest quotaRequest = ResourceQuotaCheck.QuotaRequest.of(bucket);
            return quotaRequest == null
                    || (forAdmitted ? quotas.check(bucket, quotaRequest) == null : !quotas.neverFits(quotaRequest));
        });
    }

    private @Nullable WaitReason jobLimit(PendingBucket bucket) {
        if (bucket.signature().part(NewJob.class) == null) {
            return null;
        }
        for (QueueInfo each : bucket.signature().queue().pathToRoot()) {
            if (isAtJobLimit(each)) {
                limitMet = true;
                return new WaitReason(
                        WaitReason.Code.QUEUE_AT_JOB_LIMIT,
                        "queue \"" + each.name() + "\" runs as many jobs as its " + Keys.MAX_RUNNING_JOBS + " of "
                                + each.spec().options().maxRunningJobs() + " allows");
            }
        }
        return null;
    }
}
