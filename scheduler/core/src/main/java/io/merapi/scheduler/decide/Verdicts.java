package io.merapi.scheduler.decide;

import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Slot;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.Misfits;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.NodeSet;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Shortages;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Says whether the first gang of a line may go now, and if it could not, why. */
final class Verdicts {
    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Gates gates;
    private final BookedRoom bookings;
    private final Misfits misfits;
    private final Shortages shortages;

    Verdicts(Cluster cluster, Policy policy, Placer placer, Gates gates, BookedRoom bookings) {
        this.bookings = bookings;
        this.gates = gates;
        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
        this.misfits = new Misfits(cluster, policy);
        this.shortages = new Shortages(cluster.resources());
    }

    /**
     * Whether placement is worth trying. A gang that can start now is admitted whatever quota waiting gangs hold, or the room
     * would idle. Quota that is promised to pods yet to come does count.
     */
    boolean mayStart(Line line, Attempt attempt) {
        return attempt.mayFit()
                && isLetThrough(line)
                && attempt.obstacle() == null
                && capability(line, line.asked) == null
                && hasRoomForTheRest(line, attempt)
                && bookings.against(line, attempt) == null;
    }

    /** Whether a gang of a sleeping line may have its pods created meanwhile. One that fits no node must, for autoscalers. */
    boolean mayWaitAdmitted(Line line) {
        if (!policy.runs(SchedulerConfig.Action.ENQUEUE)) {
            // Only a ResourceQuota keeps a gang from being admitted at once.
            return isLetThrough(line);
        }
        if (!isWithinLimits(line)) {
            return false;
        }
        if (line.hopeless) {
            return true;
        }
        Amounts room = Pool.sum(line.pools, Pool::allocatable);
        Amounts free = Pool.sum(line.pools, Pool::free);
        Amounts asked = cluster.resources().withoutDerived(line.asked);
        return policy.admits(asked, Amounts.NONE, room, free) && policy.admits(asked, quotaIn(line.pools), room, free);
    }

    /** Whether its queue and namespace could take it, beside all that has been admitted. */
    boolean isWithinLimits(Line line) {
        return isLetThrough(line)
                && shortages.ofCapability(
                                line.key.queue(),
                                line.asked,
                                owner -> owner.balance()
                                        .used()
                                        .plus(owner.balance().quota())
                                        .minus(owner.balance().elastic()))
                        == null;
    }

    boolean isLetThrough(Line line) {
        return gates.closedTo(line) == null;
    }

    /** Whether the room of others could be of any use to it. */
    boolean lacksOnlyRoom(Line line, Attempt attempt) {
        return isLetThrough(line)
                && attempt.obstacle() == null
                && !isHopeless(line, attempt)
                && heldBack(line, attempt) == null;
    }

    /** Null unless the room is there, and is booked by others. */
    private @Nullable Wait heldBack(Line line, Attempt attempt) {
        return !bookings.isEmpty() && attempt.mayFit() ? bookings.against(line, attempt) : null;
    }

    boolean isHopeless(Line line, Attempt attempt) {
        return hopeless(capability(line, line.asked), misfit(line, attempt)) != null;
    }

    Wait explain(Line line, Attempt attempt) {
        Wait gate = gates.closedTo(line);
        if (gate != null) {
            return gate;
        }
        Wait held = heldBack(line, attempt);
        if (held != null && attempt.obstacle() == null && capability(line, line.asked) == null) {
            return held;
        }
        Need need = line.key.need();
        Wait before = line.wait != null ? line.wait : line.first().progress().wait;
        before = before == null ? null : before.noting("");
        if (need.minimum().total() == 1
                && need.supplies().size() > 1
                && line.first().arrangement().divisions().isEmpty()
                && line.minResources().fitsIn(attempt.least())) {
            return explainEach(line, before);
        }
        Wait capability = capability(line, line.asked);
        Wait obstacle = attempt.obstacle();
        Wait hopeless = hopeless(capability, obstacle != null ? obstacle : misfit(line, attempt));
        if (hopeless != null) {
            return hopeless;
        }
        return capability == null && attempt.mayFit() && !hasRoomForTheRest(line, attempt)
                ? shortages.ofMinResources(attempt, line.minResources(), freeForTheRest(line))
                : shortages.of(attempt, capability, before);
    }

    /** Any one pod would do, and each kind has its own cause. The gang's is that of the first that could ever go. */
    private Wait explainEach(Line line, @Nullable Wait before) {
        Map<Slot, Wait> bySlot = new LinkedHashMap<>();
        for (Need.Supply supply : line.key.need().supplies()) {
            Attempt alone = placer.attempt(line.key.queue(), new Need(Minimum.ONE, List.of(supply)));
            Wait capability = capability(line, alone.least());
            Wait obstacle = alone.obstacle();
            Wait hopeless = hopeless(capability, obstacle != null ? obstacle : misfits.of(alone));
            // Only a try tells which rule is in the way.
            boolean open =
                    hopeless == null && (!policy.judges(line.first(), supply.slot()) || !alone.fits(line.first()));
            bySlot.put(
                    supply.slot(),
                    hopeless != null
                            ? hopeless
                            : shortages.of(
                                    alone, capability, open && before != null ? before.of(supply.slot()) : null));
        }
        Wait first = bySlot.values().stream()
                .min(Comparator.<Wait, Boolean>comparing(wait -> wait.reason().isHopeless())
                        .thenComparing(wait -> !wait.reason().isForRoom()))
                .orElseThrow();
        return new Wait(first.reason(), first.message(), null, bySlot, "");
    }

    /** More nodes would not help a gang that exceeds its queue's capability, so that cause goes first. */
    private static @Nullable Wait hopeless(@Nullable Wait capability, @Nullable Wait misfit) {
        return capability != null && capability.reason().isHopeless() ? capability : misfit;
    }

    private @Nullable Wait capability(Line line, Amounts asked) {
        return shortages.ofCapability(
                line.key.queue(),
                asked,
                owner -> owner.balance()
                        .used()
                        .plus(line.awaitsAdmission() ? bookings.promisedUnder(owner, line) : Amounts.NONE));
    }

    private @Nullable Wait misfit(Line line, Attempt attempt) {
        return line.misfit(cluster.layout(), () -> {
            Wait wait = misfits.of(attempt);
            wait = wait != null ? wait : misfits.ofConfinement(attempt, line.first());
            return wait != null || !line.awaitsAdmission()
                    ? wait
                    : misfits.ofMinResources(
                            line.key.queue(), line.minResources().onlyBeyond(attempt.least()));
        });
    }

    /** minResources may cover pods that do not exist yet, such as the executors of a Spark driver. */
    private boolean hasRoomForTheRest(Line line, Attempt attempt) {
        Amounts rest = line.minResources().onlyBeyond(attempt.least());
        if (rest.isZero()) {
            return true;
        }
        return rest.fitsIn(freeForTheRest(line))
                && attempt.isAllowed(cluster.nodes().leastCharge(line.pools, rest));
    }

    private Amounts freeForTheRest(Line line) {
        NodeSet nodes = nodesFor(line, line.minResources());
        return nodes.free().beyond(bookings.promisedOn(nodes, line));
    }

    /** What is promised to pods that are yet to come, on the line's nodes. */
    Amounts promisedIn(Line line, Amounts whole) {
        return bookings.promisedOn(nodesFor(line, whole), line);
    }

    NodeSet nodesFor(Line line, Amounts whole) {
        return bookings.nodesForTheRest(line, whole);
    }

    /** The quota that bears on these pools: none of a queue that may not use them, and otherwise what does not fit in its other pools. */
    private Amounts quotaIn(List<Pool> pools) {
        Amounts sum = Amounts.NONE;
        for (QueueAccount queue : cluster.queues().all()) {
            Amounts quota = queue.ownBalance().quota();
            if (!quota.isZero() && pools.stream().anyMatch(pool -> policy.allows(queue, pool))) {
                List<Pool> others = policy.reach(queue, cluster.nodes()).stream()
                        .filter(pool -> !pools.contains(pool) && !pool.isTainted())
                        .toList();
                sum = sum.plus(quota.beyond(Pool.sum(others, Pool::free)));
            }
        }
        return sum;
    }
}
