package io.merapi.scheduler.queueing;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.framework.JobOrderKey;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The gangs that wait for capacity, grouped into {@link PendingBucket}s. As in kube-scheduler, only active ones are
 * tried, and an unschedulable one stays so until a feature activates it. This is not a Volcano Queue: it holds the
 * gangs of all of those.
 */
public final class SchedulingQueue {
    private record Position(PendingBucket bucket, JobOrderKey orderKey) {}

    private final Comparator<JobOrderKey> jobOrder;
    private final Map<SchedulingSignature, PendingBucket> byKey = new LinkedHashMap<>();
    private final Map<Gang, Position> positions = new HashMap<>();
    private final Map<AlikeBuckets.Key, AlikeBuckets> waitingForCapacity = new LinkedHashMap<>();
    private final QueueBuckets urgent;
    private final Map<QueueInfo, QueueBuckets> byQueue = new HashMap<>();

    /** The queues that may have an active bucket. */
    private final Set<QueueInfo> maybeActive = new LinkedHashSet<>();

    /** The first gangs of the unschedulable buckets whose gangs are not enqueued yet. */
    private final GangOrder<JobOrderKey> awaitingEnqueue;

    private final Set<PendingBucket> toVoteOn = new LinkedHashSet<>();
    private boolean voteOnAll;

    /** The gangs that have a running estimate. */
    private final GangOrder<JobOrderKey> withEstimate;

    private final List<BiConsumer<QueueInfo, UserRank>> standingListeners = new ArrayList<>();

    public SchedulingQueue(Framework framework) {
        this.jobOrder = framework::compareJobs;
        this.urgent = new QueueBuckets(jobOrder);
        this.awaitingEnqueue = new GangOrder<>(jobOrder, UserRank::of, JobOrderKey::frozen);
        this.withEstimate = new GangOrder<>(jobOrder, UserRank::of, JobOrderKey::frozen);
    }

    /**
     * Adds the gang, or moves it to the bucket for its new signature. An unschedulable bucket stays so when a gang
     * joins it.
     */
    public PendingBucket add(SchedulingSignature key, JobOrderKey orderKey) {
        PendingBucket bucket = byKey.computeIfAbsent(key, _ -> new PendingBucket(key, jobOrder));
        Position before = positions.put(orderKey.gang(), new Position(bucket, orderKey));
        if (before != null && !before.bucket().equals(bucket)) {
            remove(before);
        }
        change(bucket, () -> {
            if (before != null && before.bucket().equals(bucket)) {
                bucket.gangs().remove(before.orderKey());
            }
            bucket.gangs().add(orderKey);
        });
        if (before != null) {
            forgetEstimate(before);
        }
        if (orderKey.gang().runTime().hasEstimate()) {
            withEstimate.add(orderKey);
        }
        return bucket;
    }

    public void remove(Gang gang) {
        Position position = positions.remove(gang);
        if (position != null) {
            remove(position);
            forgetEstimate(position);
        }
    }

    private void forgetEstimate(Position position) {
        if (!withEstimate.isEmpty()) {
            withEstimate.remove(position.orderKey());
        }
    }

    public @Nullable PendingBucket bucketOf(Gang gang) {
        Position position = positions.get(gang);
        return position == null ? null : position.bucket();
    }

    public @Nullable JobOrderKey keyOf(Gang gang) {
        Position position = positions.get(gang);
        return position == null ? null : position.orderKey();
    }

    /** Moves all gangs of the user to their new place, at a cost that does not depend on their number. */
    void standingChanged(UserRank user) {
        urgent.reorder(user);
        Optional.ofNullable(byQueue.get(user.queue)).ifPresent(ordered -> ordered.reorder(user));
        awaitingEnqueue.standingChanged(user);
        withEstimate.standingChanged(user);
        standingListeners.forEach(listener -> listener.accept(requireNonNull(user.queue), user));
    }

    /** For a feature that keeps a {@link GangOrder} of its own. */
    public void onStandingChanged(BiConsumer<QueueInfo, UserRank> listener) {
        standingListeners.add(listener);
    }

    boolean has(UserRank user) {
        QueueBuckets ordered = byQueue.get(user.queue);
        return urgent.has(user) || (ordered != null && ordered.has(user));
    }

    /** Among the user's buckets that pass the test, the first gang. */
    @Nullable
    JobOrderKey firstOf(UserRank user, Predicate<PendingBucket> counts) {
        QueueBuckets ordered = byQueue.get(user.queue);
        return ordered == null ? null : ordered.first(user, counts);
    }

    /** The queue's buckets of the users who pass the test, without the urgent ones. */
    public Stream<PendingBucket> bucketsOf(QueueInfo queue, Predicate<UserRank> which) {
        return Stream.ofNullable(byQueue.get(queue)).flatMap(ordered -> ordered.bucketsOf(which));
    }

    public Collection<PendingBucket> all() {
        return byKey.values();
    }

    public Collection<AlikeBuckets> waitingForCapacity() {
        return waitingForCapacity.values();
    }

    /** The gangs that have a running estimate or a limit on running time, in job order. */
    public Stream<JobOrderKey> withEstimate() {
        return withEstimate.stream();
    }

    public boolean anyHasEstimate() {
        return !withEstimate.isEmpty();
    }

    /**
     * Among the buckets that pass the test, the queue's first gang that waits for its minimum and could ever have it.
     */
    public @Nullable JobOrderKey head(QueueInfo queue, Predicate<PendingBucket> counts) {
        QueueBuckets ordered = byQueue.get(queue);
        return ordered == null
                ? null
                : ordered.first(
                        bucket -> !bucket.isUnresolvable() && !bucket.firstKey().ready() && counts.test(bucket));
    }

    private void remove(Position position) {
        change(position.bucket(), () -> position.bucket().gangs().remove(position.orderKey()));
    }

    public void markUnschedulable(PendingBucket bucket) {
        change(bucket, () -> bucket.state = PendingBucket.State.UNSCHEDULABLE);
    }

    public void activate(PendingBucket bucket) {
        change(bucket, () -> bucket.state = PendingBucket.State.ACTIVE);
    }

    public void activate(Predicate<PendingBucket> which) {
        byKey.values().stream()
                .filter(bucket -> bucket.state != PendingBucket.State.ACTIVE && which.test(bucket))
                .toList()
                .forEach(this::activate);
    }

    /**
     * Activates the unschedulable buckets that pass the test. Each is tested only when its turn comes, because earlier
     * ones may have taken the freed capacity by then.
     */
    void activateLazily(Predicate<PendingBucket> test) {
        urgent.scan(test);
        byQueue.values().forEach(ordered -> ordered.scan(test));
        byQueue.keySet().stream().sorted(Comparator.comparing(QueueInfo::name)).forEach(maybeActive::add);
    }

    /** Lets the enqueue action try again every bucket that it has rejected. */
    public void retryEnqueueOfAll() {
        voteOnAll = true;
    }

    public boolean anyActive() {
        return firstUrgent() != null || !activeQueues().isEmpty();
    }

    public @Nullable PendingBucket firstUrgent() {
        return first(urgent);
    }

    public List<QueueInfo> activeQueues() {
        List<QueueInfo> active = List.copyOf(maybeActive).stream()
                .filter(queue -> firstOf(queue) != null)
                .toList();
        maybeActive.clear();
        maybeActive.addAll(active);
        return active;
    }

    public @Nullable PendingBucket firstOf(QueueInfo queue) {
        QueueBuckets ordered = byQueue.get(queue);
        return ordered == null ? null : first(ordered);
    }

    private @Nullable PendingBucket first(QueueBuckets ordered) {
        for (PendingBucket next = ordered.nextToActivate(); next != null; next = ordered.nextToActivate()) {
            PendingBucket activated = next;
            change(activated, () -> activated.state = PendingBucket.State.ACTIVE_IF_CAPACITY_LEFT);
        }
        return ordered.firstActive();
    }

    /** The unschedulable buckets that the enqueue action should try, in job order. Each is returned once. */
    public List<PendingBucket> takeEnqueueCandidates() {
        List<PendingBucket> taken = voteOnAll
                ? awaitingEnqueue.stream()
                        .map(first -> requireNonNull(bucketOf(first.gang())))
                        .toList()
                : toVoteOn.stream()
                        .sorted(Comparator.comparing(PendingBucket::firstKey, jobOrder))
                        .toList();
        voteOnAll = false;
        toVoteOn.clear();
        return taken;
    }

    /** A bucket is ordered by its first gang, so it must be out of every ordered set while it changes. */
    private void change(PendingBucket bucket, Runnable change) {
        QueueInfo queue = bucket.signature().queue();
        QueueBuckets ordered =
                bucket.signature().urgent() ? urgent : byQueue.computeIfAbsent(queue, _ -> new QueueBuckets(jobOrder));
        if (!bucket.gangs().isEmpty()) {
            ordered.remove(bucket);
            if (bucket.isUnschedulable() && bucket.awaitsEnqueue()) {
                awaitingEnqueue.remove(bucket.firstKey());
                toVoteOn.remove(bucket);
            }
        }
        boolean wasUnschedulable = bucket.isUnschedulable();
        AlikeBuckets before = bucket.alike;
        if (before != null) {
            before.remove(bucket);
        }
        change.run();
        regroup(bucket, before);
        if (bucket.gangs().isEmpty()) {
            byKey.remove(bucket.signature());
            ordered.reorder(bucket.user());
            if (ordered.isEmpty()) {
                byQueue.remove(queue, ordered);
            }
            return;
        }
        // Its new place in the order may be one that the scan has already passed, so it is tested here.
        if (wasUnschedulable && bucket.isUnschedulable() && ordered.wouldActivate(bucket)) {
            bucket.state = PendingBucket.State.ACTIVE_IF_CAPACITY_LEFT;
        }
        ordered.add(bucket);
        ordered.reorder(bucket.user());
        if (!bucket.isUnschedulable() && !bucket.signature().urgent()) {
            maybeActive.add(queue);
        } else if (bucket.isUnschedulable() && bucket.awaitsEnqueue()) {
            awaitingEnqueue.add(bucket.firstKey());
            toVoteOn.add(bucket);
        }
    }

    private void regroup(PendingBucket bucket, @Nullable AlikeBuckets before) {
        AlikeBuckets.Key key = bucket.gangs().isEmpty() ? null : AlikeBuckets.Key.of(bucket);
        bucket.alike = key == null ? null : waitingForCapacity.computeIfAbsent(key, AlikeBuckets::new);
        if (bucket.alike != null) {
            bucket.alike.add(bucket);
        }
        if (before != null && before.gangs() == 0) {
            waitingForCapacity.remove(before.key);
        }
    }
}
