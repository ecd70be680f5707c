package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.fairshare.FairShares;
import io.merapi.scheduler.framework.DeservedShares;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.ReclaimRequest;
import io.merapi.scheduler.placement.GangDeviceDemand;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.queueing.PendingBucket;
import io.merapi.scheduler.reservation.ReservationAction;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the {@link Preemptor} for a bucket, and says cheaply whether it could have any victim. The fair shares and
 * queue summaries that this needs are cached until pods change.
 */
final class PreemptorFactory {
    private static final int MAX_EXTRAS_AT_ONCE = 256;

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final ReservationAction reservationAction;
    private final Consumer<Instant> retryTimes;
    private final Map<QueueInfo, VictimCandidateFinder.QueueSummary> queueSummaries = new HashMap<>();
    private @Nullable FairShares shares;
    private final ClusterEventCounters.Subscription victimEvents;

    /** {@code retryTimes} is given each time at which there may be more victims. */
    PreemptorFactory(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            ReservationAction reservationAction,
            Consumer<Instant> retryTimes) {
        this.cache = cache;
        this.victimEvents = cache.events().subscribe(ClusterEvent.PODS_OR_LAYOUT);
        this.framework = framework;
        this.placer = placer;
        this.reservationAction = reservationAction;
        this.retryTimes = retryTimes;
    }

    /** Drops what is cached if pods have changed, and says whether it did. */
    boolean refresh() {
        if (!victimEvents.take()) {
            return false;
        }

        queueSummaries.clear();
        shares = null;
        return true;
    }

    /** A claim with {@code firstAvailable} may be sure to need no one class, so it asks for the first that its queue may reclaim. */
    Preemptor of(PendingBucket bucket, GangRequest request) {
        QueueInfo queue = bucket.signature().queue();
        ResourceVector asked = request.equals(bucket.signature().request())
                ? bucket.requested()
                : placer.attempt(queue, request).minResources();
        if (GangDeviceDemand.hasDeviceClaims(request)) {
            for (ResourceVector devices :
                    placer.attempt(queue, request).devices().alternatives()) {
                Preemptor preemptor = of(bucket, request, asked.max(devices));
                if (new VictimCandidateFinder(cache, framework, preemptor, retryTimes).mayReclaim()) {
                    return preemptor;
                }
            }
        }
        return of(bucket, request, asked);
    }

    private Preemptor of(PendingBucket bucket, GangRequest request, ResourceVector asked) {
        QueueInfo queue = bucket.signature().queue();
        ResourceVector unknownPodDemand = bucket.minResources().excessOver(request.minResources());
        return new Preemptor(
                bucket.first(),
                request.with(bucket.signature().request().access().forPreemption()),
                new ReclaimRequest(
                        queue,
                        asked,
                        bucket.pools(),
                        lazily(() -> unknownPodDemand.isZero()
                                ? shares()
                                : new FairShares(cache, framework, placer, Map.of(queue, unknownPodDemand))),
                        lazily(() -> new FairShares(
                                cache,
                                framework,
                                placer,
                                Map.of(queue, cache.nodes().allocatable())))),
                requireNonNull(PreemptorKey.of(bucket)).extra());
    }

    /** False only if there is certainly no victim. */
    boolean hasCandidates(PendingBucket bucket) {
        return hasCandidates(bucket, bucket.signature().request());
    }

    /** Whether the bucket's queue is owed capacity that another queue uses. */
    boolean mayReclaim(PendingBucket bucket) {
        return new VictimCandidateFinder(
                        cache, framework, of(bucket, bucket.signature().request()), retryTimes)
                .mayReclaim();
    }

    private boolean hasCandidates(PendingBucket bucket, GangRequest request) {
        return new VictimCandidateFinder(cache, framework, of(bucket, request), retryTimes)
                .anyMayExist(this::queueSummaries);
    }

    /**
     * A request for several extra pods at once, or null. A plan costs much the same for one pod as for many, so the
     * gang asks for as many as it could have victims for. If they were planned one by one, a later victim could also
     * make an earlier one needless.
     */
    @Nullable
    GangRequest severalExtras(PendingBucket bucket) {
        Gang gang = bucket.first();
        for (int pods = Math.min(gang.pods().count(PodStage.WAITING), MAX_EXTRAS_AT_ONCE);
                pods > 1 && gang.topology().subGroupPolicies().isEmpty();
                pods /= 2) {
            GangRequest request = GangRequest.of(
                            new GangMinimum(pods, Map.of()), gang.pendingPodSets(), framework.taskOrder(gang))
                    .with(gang.nodeAccess());
            if (hasCandidates(bucket, request)) {
                return request;
            }
        }
        return null;
    }

    private static Supplier<DeservedShares> lazily(Supplier<FairShares> division) {
        var made = new ArrayList<FairShares>(1);
        return () -> {
            if (made.isEmpty()) {
                made.add(division.get());
            }
            return made.getFirst();
        };
    }

    /**
     * The shares stay valid during placement: a pod that is placed moves from a queue's demand to its usage, which
     * changes no share.
     */
    private FairShares shares() {
        if (shares == null) {
            shares = new FairShares(cache, framework, placer);
        }
        return shares;
    }

    private VictimCandidateFinder.QueueSummary queueSummaries(QueueInfo queue) {
        return queueSummaries.computeIfAbsent(
                queue,
                _ -> VictimCandidateFinder.QueueSummary.of(
                        cache,
                        Stream.concat(
                                VictimCandidateFinder.gangsOf(queue),
                                reservationAction.holders().stream().filter(gang -> queue.equals(gang.queue())))));
    }
}
