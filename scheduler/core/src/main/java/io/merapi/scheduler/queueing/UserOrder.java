package io.merapi.scheduler.queueing;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.feature.RequeueHooks;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.JobOrderKey;
import io.merapi.scheduler.framework.UserOrderPlugin;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the standing of each user who has waiting gangs. A user stands at their decayed past use in the queue, plus what
 * their present use would add in an hour, as a fraction of the cluster.
 *
 * <p>The value is the logarithm of that, plus the half-lives that have passed since this object was made. Decay then
 * changes no value, so only the users who run something ever move.
 */
public final class UserOrder implements RequeueHooks {
    /** How long present use is taken to last. Without it, one user could take all capacity that is freed at once. */
    private static final Duration LOOKAHEAD = Duration.ofHours(1);

    /** How old a value may be, if its user has not started or ended a pod. */
    private static final Duration MAX_AGE = Duration.ofSeconds(10);

    /** How often the gangs that have been passed over are looked for, which takes a look at each user's buckets. */
    private static final Duration REVIEW_EVERY = Duration.ofMinutes(5);

    /** A gang is overdue once it has been passed over for a half-life, but not sooner than this. */
    private static final Duration MIN_OVERDUE_AFTER = Duration.ofDays(1);

    /** A smaller change of a value comes from rounding. */
    private static final double PRECISION = 1e-9;

    private final ClusterCache cache;
    private final Framework framework;
    private final SchedulingQueue schedulingQueue;
    private final @Nullable UserOrderPlugin plugin;
    private final Set<String> changedUsers;
    private final Map<String, List<UserRank>> ranks = new LinkedHashMap<>();

    /** The users of each queue who have got capacity since the last review. */
    private final Map<QueueInfo, Set<String>> served = new HashMap<>();

    private final UserTurns turns = new UserTurns(this::update);

    private @Nullable Instant epoch;
    private Instant refreshAt = Instant.MIN;
    private Instant reviewAt = Instant.MIN;
    private ResourceVector capacity = ResourceVector.NONE;

    public UserOrder(ClusterCache cache, Framework framework, SchedulingQueue schedulingQueue) {
        this.cache = cache;
        this.framework = framework;
        this.schedulingQueue = schedulingQueue;
        this.plugin = framework.userOrder().orElse(null);
        this.changedUsers = cache.users().changedForOrder();
    }

    /** The rank under which the gang waits for this request. */
    public UserRank rankOf(Gang gang, GangRequest request) {
        QueueInfo queue = requireNonNull(gang.queue());
        OptionalInt resource =
                plugin == null ? OptionalInt.empty() : plugin.resourceFor(queue, wantsGpus(gang, request));
        if (resource.isEmpty()) {
            return UserRank.NONE;
        }
        boolean overdue =
                GangQueueingState.of(gang).overdue && !gang.unassignedMinimum().isMet();
        List<UserRank> own = ranks.computeIfAbsent(gang.user(), _ -> new ArrayList<>(1));
        for (UserRank rank : own) {
            if (queue.equals(rank.queue) && rank.resource == resource.getAsInt() && rank.overdue == overdue) {
                return rank;
            }
        }
        var rank = new UserRank(queue, gang.user(), resource.getAsInt(), overdue);
        rank.presentUse = presentUse(rank);
        update(rank);
        own.add(rank);
        return rank;
    }

    /** A gang with GPU pods counts as a whole, so that its CPU launcher does not change its place. */
    private boolean wantsGpus(Gang gang, GangRequest request) {
        return cache.resources().hasGpus(gang.minResources())
                || cache.resources().hasGpus(gang.used())
                || !gang.gpuTasks().byRole().isEmpty()
                || request.podSets().stream()
                        .anyMatch(podSet ->
                                cache.resources().hasGpus(podSet.shape().request())
                                        || podSet.key().constraints().own().hasDeviceClaims());
    }

    /** Called after a gang is reconciled, and so after each placement, which then counts for the next turn. */
    public void reconcile(Gang gang) {
        GangQueueingState state = GangQueueingState.of(gang);
        if (state.passedOverAt != null && gang.unassignedMinimum().isMet()) {
            state.passedOverAt = null;
            state.overdue = false;
        }
        updateChangedUsers();
    }

    /** Called when the bucket's first gang has got capacity at its turn, before it is reconciled. */
    public void placed(PendingBucket bucket) {
        if (!bucket.user().equals(UserRank.NONE) && !bucket.firstKey().ready()) {
            turns.started(bucket);
        }
    }

    private void updateChangedUsers() {
        for (Iterator<String> users = changedUsers.iterator(); users.hasNext(); users.remove()) {
            for (UserRank rank : ranks.getOrDefault(users.next(), List.of())) {
                if (rank.presentUse != presentUse(rank)) {
                    update(rank);
                }
            }
        }
    }

    @Override
    public void beforeEvents(CurrentCycle cycle) {
        if (plugin != null && !refreshAt.isAfter(cycle.now())) {
            refreshAt = cycle.now().plus(MAX_AGE);
            capacity = cache.nodes().allocatable();
            ranks.values().removeIf(own -> {
                own.removeIf(rank -> !schedulingQueue.has(rank));
                return own.isEmpty();
            });
            if (!reviewAt.isAfter(cycle.now())) {
                reviewAt = cycle.now().plus(REVIEW_EVERY);
                ranks.values().forEach(own -> own.forEach(this::notePassedOver));
                served.clear();
                turns.prune(Set.copyOf(cache.nodes().pools()));
            }
            ranks.values().forEach(own -> own.forEach(this::update));
        }
        updateChangedUsers();
    }

    /** A stream of users who have used less could otherwise keep a gang waiting for ever. */
    private void notePassedOver(UserRank rank) {
        Set<String> users = served.getOrDefault(rank.queue, Set.of());
        JobOrderKey first = rank.overdue || users.size() == (users.contains(rank.user) ? 1 : 0)
                ? null
                : schedulingQueue.firstOf(
                        rank,
                        bucket -> !bucket.firstKey().ready()
                                && (bucket.waitsForCapacity() || bucket.waitsFor(WaitReason.Code.BEHIND_IN_QUEUE)));
        if (first != null) {
            GangQueueingState state = GangQueueingState.of(first.gang());
            state.passedOverAt = requireNonNullElse(state.passedOverAt, cache.now());
            Duration allowed = Collections.max(List.of(MIN_OVERDUE_AFTER, halfLife()));
            if (Duration.between(state.passedOverAt, cache.now()).compareTo(allowed) >= 0) {
                state.overdue = true;
                cache.gangs().markDirty(first.gang());
                cache.events().record(ClusterEvent.RESERVATION_CHANGED);
            }
        }
    }

    private void update(UserRank rank) {
        QueueInfo queue = requireNonNull(rank.queue);
        long present = presentUse(rank);
        if (present > rank.presentUse) {
            served.computeIfAbsent(queue, _ -> new HashSet<>()).add(rank.user);
        }
        rank.presentUse = present;
        if (rank.overdue) {
            return;
        }
        double past = requireNonNull(plugin).pastUse(queue, rank.user, rank.resource) * (1 - rank.margin);
        double value = valueOf(rank, past + present * lookaheadSeconds());
        rank.pastValue = valueOf(rank, past);
        if (Math.abs(value - rank.value) > PRECISION) {
            rank.value = value;
            schedulingQueue.standingChanged(rank);
        }
    }

    private long presentUse(UserRank rank) {
        return requireNonNull(plugin).presentUse(requireNonNull(rank.queue), rank.user, rank.resource);
    }

    /** Under a short half-life, an hour of present use would outweigh all past use. */
    private double lookaheadSeconds() {
        return (double) Math.min(LOOKAHEAD.toSeconds(), halfLife().toSeconds());
    }

    private Duration halfLife() {
        return requireNonNull(plugin).halfLife();
    }

    private double valueOf(UserRank rank, double use) {
        return use <= 0 ? UserRank.UNUSED : Math.log(use / Math.max(1, capacity.get(rank.resource))) + decaySoFar();
    }

    private double useOf(UserRank rank) {
        return Math.exp(rank.value - decaySoFar()) * Math.max(1, capacity.get(rank.resource));
    }

    private double decaySoFar() {
        epoch = requireNonNullElse(epoch, cache.now());
        return Math.log(2)
                * Duration.between(epoch, cache.now()).toMillis()
                / (halfLife().toSeconds() * 1000.0);
    }

    /**
     * The gangs in the order in which they are expected to start. Each adds to its user's use for its estimate, or for
     * an hour, so users with many gangs take turns here as they will when the gangs run.
     */
    public List<JobOrderKey> expectedOrder(Stream<JobOrderKey> gangs) {
        Map<UserRank, Double> added = new HashMap<>();
        List<JobOrderKey> projected = new ArrayList<>();
        for (JobOrderKey key : gangs.sorted(framework::compareJobs).toList()) {
            UserRank rank = UserRank.of(key);
            if (rank.queue == null || rank.overdue) {
                projected.add(key);
                continue;
            }
            Double before = added.get(rank);
            projected.add(before == null ? key : key.withStanding(valueOf(rank, useOf(rank) + before)));
            Instant end = key.gang().runTime().nextEnd(cache.now());
            long amount = requireNonNull(schedulingQueue.bucketOf(key.gang()))
                    .requested()
                    .get(rank.resource);
            added.merge(
                    rank,
                    amount
                            * (end == null
                                    ? lookaheadSeconds()
                                    : Math.max(0.0, (double)
                                            Duration.between(cache.now(), end).toSeconds())),
                    Double::sum);
        }
        projected.sort(framework::compareJobs);
        return projected;
    }
}
