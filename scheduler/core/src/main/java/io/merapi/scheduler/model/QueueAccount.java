package io.merapi.scheduler.model;

import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.resources.Amounts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A queue, its place in the tree, and what is charged to it. */
public final class QueueAccount {
    private final Queues tree;
    private final Map<Pool, Amounts> usedByPool = new HashMap<>();
    private final Map<List<Shape>, Long> demand = new LinkedHashMap<>();
    private final Reported<Map<String, Long>> reported = new Reported<>();
    final List<QueueAccount> children = new ArrayList<>();
    QueueFacts facts;

    @Nullable
    QueueAccount parent;

    Balance own = Balance.ZERO;
    Balance total = Balance.ZERO;
    Amounts guarantee = Amounts.NONE;
    Map<Integer, Long> capability = Map.of();
    Map<Integer, Long> deserved = Map.of();
    private final Set<Gang> occupants = new LinkedHashSet<>();
    private final Map<Gang, Integer> formerOccupants = new LinkedHashMap<>(0);
    private Amounts reserved = Amounts.NONE;

    QueueAccount(Queues tree, QueueFacts facts) {
        this.tree = tree;
        this.facts = facts;
    }

    public String name() {
        return facts.ref().name();
    }

    public QueueFacts facts() {
        return facts;
    }

    public QueueFacts.Terms terms() {
        return facts.terms();
    }

    /** Null at the top of the tree. The queue named root is no one's parent here: it stands for the whole cluster. */
    public @Nullable QueueAccount parent() {
        return parent;
    }

    public List<QueueAccount> children() {
        return children;
    }

    /** This queue, then its ancestors. */
    public List<QueueAccount> lineage() {
        var lineage = new ArrayList<QueueAccount>();
        for (QueueAccount queue = this; queue != null; queue = queue.parent) {
            lineage.add(queue);
        }
        return lineage;
    }

    /** The part of its lineage that is not the other's too. */
    public List<QueueAccount> lineageApartFrom(QueueAccount other) {
        List<QueueAccount> apart = lineage();
        apart.removeAll(other.lineage());
        return apart;
    }

    /** With its descendants'. */
    public Balance balance() {
        return total;
    }

    /** Without its descendants'. */
    public Balance ownBalance() {
        return own;
    }

    /** Without its descendants'. */
    public Amounts usedIn(Pool pool) {
        return usedByPool.getOrDefault(pool, Amounts.NONE);
    }

    /** The limit of each resource that has one. */
    public Map<Integer, Long> capability() {
        return capability;
    }

    public Amounts guarantee() {
        return guarantee;
    }

    /** How many pods want room, by the shapes that they could take. */
    public Map<List<Shape>, Long> demand() {
        return demand;
    }

    /** What it uses and what it has waiting. */
    public Amounts requested() {
        Amounts requested = own.used();
        for (var entry : demand.entrySet()) {
            requested = requested.plus(entry.getKey().getFirst().request(), entry.getValue());
        }
        return requested;
    }

    /** A resource of which the bound pods use more than the capability allows, as after a resize. Such a queue starts nothing. */
    public OptionalInt overCapability() {
        for (var limit : capability.entrySet()) {
            int resource = limit.getKey();
            if (total.used().get(resource) - total.held().get(resource) > limit.getValue()) {
                return OptionalInt.of(resource);
            }
        }
        return OptionalInt.empty();
    }

    /** Whether this queue and each above it is within its capability: with that use in the resources that are asked for, and now in all others. */
    public boolean isWithinCapability(Amounts asked, Function<QueueAccount, Amounts> use) {
        return lineage().stream()
                .allMatch(queue -> queue.overCapability().isEmpty()
                        && queue.capability.entrySet().stream()
                                .allMatch(limit -> asked.get(limit.getKey()) == 0
                                        || use.apply(queue).get(limit.getKey()) <= limit.getValue()));
    }

    /** The amounts, cut to its capability and to that of each queue above it. */
    public Amounts capped(Amounts amounts) {
        List<QueueAccount> lineage = lineage();
        return Amounts.of(
                amounts.size(),
                resource -> lineage.stream()
                        .mapToLong(owner -> owner.capability.getOrDefault(resource, Long.MAX_VALUE))
                        .reduce(amounts.get(resource), Math::min));
    }

    public Reported<Map<String, Long>> reported() {
        return reported;
    }

    /** What it is entitled to of each resource that it names, within its capability and no less than its guarantee. */
    public Map<Integer, Long> deserved() {
        return deserved;
    }

    /** Its own gangs that have room. */
    public Set<Gang> occupants() {
        return occupants;
    }

    /** The gangs that are in another queue now, or in none, and still have pods that are charged to this one. */
    public Set<Gang> formerOccupants() {
        return formerOccupants.keySet();
    }

    void countFormerOccupant(Gang gang, int pods) {
        if (formerOccupants.merge(gang, pods, (a, b) -> a + b == 0 ? null : a + b) == null) {
            tree.departures++;
        }
    }

    /** With its descendants'. */
    public int runningJobs() {
        return occupants.size()
                + formerOccupants.size()
                + children.stream().mapToInt(QueueAccount::runningJobs).sum();
    }

    /** The capability that is kept for its starving gangs, and for its descendants'. */
    public Amounts reserved() {
        if (tree.reservations == 0) {
            return Amounts.NONE;
        }
        return children.stream().map(QueueAccount::reserved).reduce(reserved, Amounts::plus);
    }

    void reserve(Amounts amount, int sign) {
        reserved = reserved.plus(amount, sign);
        tree.reservations += sign;
    }

    void seat(Gang gang, boolean hasRoom) {
        if (hasRoom) {
            occupants.add(gang);
        } else if (occupants.remove(gang)) {
            tree.departures++;
        }
    }

    /** Capability has been given back, though no node may have gained room. */
    void reopen() {
        tree.reopenings++;
    }

    void want(List<Shape> shapes, long pods) {
        tree.postings++;
        demand.merge(shapes, pods, (a, b) -> a + b == 0 ? null : a + b);
    }

    void charge(@Nullable Pool pool, Seat seat, int sign) {
        if (pool != null) {
            Amounts used = usedIn(pool).plus(seat.request(), sign);
            usedByPool.compute(pool, (_, _) -> used.isZero() ? null : used);
        }
        post(Balance.of(seat), sign);
    }

    void replaceQuota(Balance before, Balance after) {
        tree.promiseReleases += before.promised().fitsIn(after.promised()) ? 0 : 1;
        tree.quotaReleases += before.quota().fitsIn(after.quota()) ? 0 : 1;
        if (!before.equals(after)) {
            post(after.plus(before, -1), 1);
        }
    }

    void post(Balance change, int sign) {
        own = own.plus(change, sign);
        tree.postings++;
        tree.total = tree.total.plus(change, sign);
        for (QueueAccount queue = this; queue != null; queue = queue.parent) {
            queue.total = queue.total.plus(change, sign);
            tree.touched.add(queue);
        }
    }
}
