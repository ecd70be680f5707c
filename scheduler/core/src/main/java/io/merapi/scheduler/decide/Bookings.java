package io.merapi.scheduler.decide;

import io.merapi.api.placement.Constraints;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.model.Balance;
import io.merapi.scheduler.model.CapacityHold;
import io.merapi.scheduler.model.CapacityHold.Cause;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.NodeSet;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The holds of groups whose minResources cover pods that they have not created, such as a Spark driver's executors. Those pods are not
 * known, so each hold is a sum over the nodes where the group's other pods may run, and no seats.
 */
final class Bookings {
    /** A group that has left its room unused for this long is idle, and others need not wait for it. */
    static final Duration LIFETIME = Duration.ofMinutes(10);

    private static final int MOST_SHAPES = 8;

    /**
     * What sets a waiting gang apart.
     *
     * @param booked the resources of which it has some booked itself
     * @param whole for a driver that was admitted and has yet to start, the minResources of its group
     */
    record Stake(Set<Integer> booked, Amounts whole) {}

    /** Holds of one kind are summed. All keep other groups from being admitted, and a {@code running} one also keeps pods off the room. */
    record Kind(QueueAccount queue, List<Shape> scope, int priority, boolean running) {}

    private record Booking(CapacityHold hold, Kind kind, boolean inForce, long layout) {}

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Holds holds;
    private final HoldShares shares;
    private final Map<Gang, Booking> byGang = new HashMap<>();
    private final Map<QueueAccount, Map<Kind, Amounts>> sums = new LinkedHashMap<>();
    private boolean eased;

    Bookings(Cluster cluster, Policy policy, Placer placer, Holds holds, HoldShares shares) {
        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
        this.holds = holds;
        this.shares = shares;
    }

    /** Of the holds that are in force. */
    Map<QueueAccount, Map<Kind, Amounts>> sums() {
        return sums;
    }

    /** Whether a hold has shrunk or ended since the last call. */
    boolean takeEased() {
        boolean taken = eased;
        eased = false;
        return taken;
    }

    /** {@code unused} is what its minResources still promise the gang, if it is running. */
    void follow(Gang gang, Amounts unused) {
        boolean allCame = gang.minResources().get(ResourceIndex.PODS) > 0 && unused.get(ResourceIndex.PODS) == 0;
        if (!unused.isZero() && !allCame) {
            set(gang, unused, true);
        } else if (isRunning(gang)) {
            forget(gang);
        }
    }

    /** Follows the gang's quota too, and returns what stands of it. A vcjob keeps its own queue's for its later tasks, however late they come. */
    Balance followQuota(Gang gang, Balance quota) {
        if (!isRunning(gang)) {
            set(gang, quota.promised(), false);
        }
        Booking booking = byGang.get(gang);
        return booking == null || booking.inForce() || gang.forecast().exists()
                ? quota
                : Balance.ofQuota(Amounts.NONE, quota.queued(), quota.elastic());
    }

    void forget(Gang gang) {
        holds.release(gang, Cause.MIN_RESOURCES);
        post(byGang.remove(gang), -1);
    }

    private boolean isRunning(Gang gang) {
        Booking booking = byGang.get(gang);
        return booking != null && booking.kind().running();
    }

    private void set(Gang gang, Amounts unused, boolean running) {
        QueueAccount queue = gang.queue();
        if (queue == null || unused.isZero()) {
            forget(gang);
            return;
        }
        Amounts amount = cluster.resources().withoutDerived(unused);
        Booking before = byGang.get(gang);
        Booking same = before != null
                        && before.hold().amount().equals(amount)
                        && before.kind().running() == running
                ? before
                : null;
        var hold = new CapacityHold(
                Cause.MIN_RESOURCES,
                gang,
                queue,
                amount,
                same != null && same.layout() == cluster.layout() ? same.hold().scope() : scope(gang, queue),
                same != null ? same.hold().end() : cluster.now().plus(LIFETIME));
        var kind = new Kind(queue, hold.scope(), cluster.gangs().priority(gang), running);
        var after = new Booking(hold, kind, holds.keep(hold), cluster.layout());
        if (!after.equals(before)) {
            byGang.put(gang, after);
            post(after, 1);
            post(before, -1);
        }
    }

    /** If the nodes that its pods select are too small for the group, the rest must be meant for others, as GPU executors beside a CPU driver are. */
    private List<Shape> scope(Gang gang, QueueAccount queue) {
        if (gang.forecast().exists()) {
            return List.of();
        }
        Set<Constraints> seen = new HashSet<>();
        List<Shape> pods = gang.roster().in(Stage.WITH_ROOM).stream()
                .map(pod -> pod.slot().shape())
                .filter(shape -> seen.add(shape.constraints()))
                .limit(MOST_SHAPES)
                .toList();
        NodeSet nodes = NodeSet.of(placer, policy.reach(queue, cluster.nodes()), pods);
        return gang.minResources().fitsIn(nodes.allocatable()) ? pods : List.of();
    }

    private void post(@Nullable Booking booking, int sign) {
        if (booking != null && booking.inForce()) {
            QueueAccount queue = booking.kind().queue();
            Map<Kind, Amounts> own = sums.computeIfAbsent(queue, _ -> new LinkedHashMap<>());
            Amounts sum = own.getOrDefault(booking.kind(), Amounts.NONE)
                    .plus(booking.hold().amount(), sign);
            own.compute(booking.kind(), (_, _) -> sum.isZero() ? null : sum);
            sums.remove(queue, Map.of());
            shares.follow(queue, !own.isEmpty());
            eased |= sign < 0;
        }
    }

    Stake stake(Gang gang, Need need, Round round) {
        Booking booking = byGang.get(gang);
        if (booking != null && booking.inForce() && booking.kind().running()) {
            return new Stake(booking.hold().amount().present().boxed().collect(Collectors.toSet()), Amounts.NONE);
        }
        GroupFacts group = gang.facts();
        boolean driver = group != null
                && gang.progress().admitted
                && isWaitingDriver(gang, need)
                // A stream of smaller groups could otherwise keep it out for ever.
                && !round.isDue(
                        group.created()
                                .plus(policy.config().settings().reserving().holdFor()),
                        gang);
        return new Stake(Set.of(), driver ? gang.minResources() : Amounts.NONE);
    }

    /** Whether the gang waits to start one pod, which will create the others that its minResources cover. */
    static boolean isWaitingDriver(Gang gang, Need need) {
        return !gang.forecast().exists()
                && gang.used().isZero()
                && gang.minimum().total() == 1
                && !gang.minResources().fitsIn(need.least());
    }
}
