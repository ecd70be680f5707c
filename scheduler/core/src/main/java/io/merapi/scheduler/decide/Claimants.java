package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.eviction.Claimant;
import io.merapi.scheduler.eviction.Grounds;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Contest;
import io.merapi.scheduler.plugins.Division;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.shares.Shares;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts a line in the terms of eviction, and says whether it has anyone to take from. What that takes is kept until pods move. */
final class Claimants {
    private static final int MOST_EXTRAS_AT_ONCE = 256;

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Reservations reservations;
    private final Consumer<Instant> reminders;
    private final Map<QueueAccount, Grounds.Weakest> weakest = new HashMap<>();
    private @Nullable Shares shares;
    private long knownAt = -1;

    /** {@code reminders} hears of the times at which there may be more to take. */
    Claimants(Cluster cluster, Policy policy, Placer placer, Reservations reservations, Consumer<Instant> reminders) {
        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
        this.reservations = reservations;
        this.reminders = reminders;
    }

    /** Whether pods have moved, so that what was kept is dropped. */
    boolean refresh() {
        if (knownAt == cluster.movements()) {
            return false;
        }
        knownAt = cluster.movements();
        weakest.clear();
        shares = null;
        return true;
    }

    Claimant of(Line line, Need need) {
        QueueAccount queue = line.key.queue();
        Amounts asked = need.equals(line.key.need())
                ? line.asked
                : placer.attempt(queue, need).least();
        Amounts unshaped = line.minResources().beyond(need.least());
        return new Claimant(
                line.first(),
                need,
                new Contest(
                        queue,
                        asked,
                        line.pools,
                        lazily(() -> unshaped.isZero()
                                ? shares()
                                : new Shares(cluster, policy, placer, Map.of(queue, unshaped))),
                        lazily(() -> new Shares(
                                cluster,
                                policy,
                                placer,
                                Map.of(queue, cluster.nodes().allocatable())))),
                requireNonNull(line.key.particulars().claim()).extra());
    }

    /** False only if there is certainly nobody to take from. */
    boolean hasGrounds(Line line) {
        return hasGrounds(line, line.key.need());
    }

    private boolean hasGrounds(Line line, Need need) {
        return new Grounds(cluster, policy, of(line, need), reminders).mayExist(this::weakest);
    }

    /**
     * A plan costs much the same for one pod as for many, so a gang asks for as many more as it has grounds for. Planned one by one, a
     * later victim could also make an earlier one needless.
     */
    @Nullable
    Need severalExtras(Line line) {
        Gang gang = line.first();
        for (int pods = Math.min(gang.roster().count(Stage.WAITING), MOST_EXTRAS_AT_ONCE);
                pods > 1 && gang.arrangement().divisions().isEmpty();
                pods /= 2) {
            Need need = Need.of(new Minimum(pods, Map.of()), gang.wanting(), policy.taskOrder(gang));
            if (hasGrounds(line, need)) {
                return need;
            }
        }
        return null;
    }

    private static Supplier<Division> lazily(Supplier<Shares> division) {
        var made = new ArrayList<Shares>(1);
        return () -> {
            if (made.isEmpty()) {
                made.add(division.get());
            }
            return made.getFirst();
        };
    }

    /** Placing a pod moves it from what a queue wants to what it uses, and changes no share. */
    private Shares shares() {
        if (shares == null) {
            shares = new Shares(cluster, policy, placer);
        }
        return shares;
    }

    private Grounds.Weakest weakest(QueueAccount queue) {
        return weakest.computeIfAbsent(
                queue,
                _ -> Grounds.Weakest.of(
                        cluster,
                        Stream.concat(
                                Grounds.gangsOf(queue),
                                reservations.holders().stream().filter(gang -> queue.equals(gang.queue())))));
    }
}
