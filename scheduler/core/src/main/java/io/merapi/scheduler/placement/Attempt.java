package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.claims.Ledger;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.GangFailure;
import io.merapi.scheduler.model.NodeClass;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Need.Supply;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One need of one queue, against the cluster as it is now. */
public final class Attempt {
    record Reach(Prospects prospects, List<Pool> pools, long capacityWhenEmpty) {}

    private final Map<Shape, Reach> reaches = new LinkedHashMap<>();
    private final List<Pool> pools;
    private final Amounts least;
    private final Function<Shape, Prospects> prospects;
    private final Predicate<Pool> open;
    private @Nullable Wait failure;
    final Cluster cluster;
    final Policy policy;
    final QueueAccount queue;
    final Need need;
    final Allowance allowance;

    Attempt(
            Cluster cluster,
            Policy policy,
            Function<Shape, Prospects> prospects,
            QueueAccount queue,
            Need need,
            Predicate<Pool> open) {
        this.open = open;
        this.cluster = cluster;
        this.prospects = prospects;
        this.policy = policy;
        this.queue = queue;
        this.need = need;

        this.allowance = new Allowance(queue, cluster, policy);
        Set<Pool> reached =
                new LinkedHashSet<>(need.supplies().isEmpty() ? policy.reach(queue, cluster.nodes()) : List.of());
        for (Supply supply : need.supplies()) {
            reached.addAll(reachOf(supply).pools());
        }
        this.pools = List.copyOf(reached);
        this.least = need.least(supply -> cluster.nodes()
                .leastCharge(reachOf(supply).pools(), supply.shape().request()));
    }

    private Reach reach(Prospects prospects) {
        List<Pool> allowed = new ArrayList<>();
        long capacity = 0;
        for (var pool : prospects.capacityWhenEmpty().entrySet()) {
            if (open.test(pool.getKey()) && policy.allows(queue, pool.getKey())) {
                allowed.add(pool.getKey());
                capacity += pool.getValue();
            }
        }
        return new Reach(prospects, allowed, capacity);
    }

    /** The pools that some of the pods could use. */
    public List<Pool> pools() {
        return pools;
    }

    /** The least that a placement would take. */
    public Amounts least() {
        return least;
    }

    /** A quick test by counts and sums. For like pods and no guarantees it is exact; otherwise only its no is certain. */
    public boolean mayFit() {
        return allowance.covers(least, pools) && countsSuffice();
    }

    /** Whether this much is within the queue's capability, and not kept for others. */
    public boolean isAllowed(Amounts total) {
        return allowance.covers(total, pools);
    }

    /** Adds seats for the whole need to the gang's hold, or changes nothing. */
    public boolean place(Gang gang) {
        try (Trial trial = tryOut(gang)) {
            if (trial != null) {
                trial.keep();
            }
            return trial != null;
        }
    }

    /** Whether the whole need could be placed. Nothing changes. */
    public boolean fits(Gang gang) {
        try (Trial trial = mayFit() ? tryOut(gang) : null) {
            return trial != null;
        }
    }

    /** Seats for the whole need, or null. */
    public @Nullable Trial tryOut(Gang gang) {
        return GangFailure.<@Nullable Trial>handling(gang, () -> onAnyArchitecture(gang));
    }

    private @Nullable Trial onAnyArchitecture(Gang gang) {
        failure = null;
        List<Attempt> apart = byArchitecture(gang);
        if (apart.isEmpty()) {
            return arrange(gang, Stream::empty);
        }
        for (Attempt one : apart) {
            Trial trial = one.mayFit() ? one.arrange(gang, Stream::empty) : null;
            if (trial != null) {
                return trial;
            }
            Optional.ofNullable(one.failure).ifPresent(this::fail);
        }
        fail(new Wait(Wait.Reason.NOT_ENOUGH_RESOURCES, "waiting for room for the whole gang on one architecture"));
        return null;
    }

    /** Seats for the whole need that keep the gang together with those that it has in another trial, or null. */
    @Nullable
    Trial tryOutBeside(Gang gang, Supplier<Stream<Seat>> others) {
        Attempt within = gang.architectures().isSingle()
                ? others.get()
                        .findFirst()
                        .map(seat -> on(requireNonNull(seat.node().pool()).architecture()))
                        .orElse(this)
                : this;
        return within.mayFit() ? within.arrange(gang, others) : null;
    }

    private Attempt on(String architecture) {
        return new Attempt(
                cluster,
                policy,
                prospects,
                queue,
                need,
                pool -> pool.architecture().equals(architecture));
    }

    private @Nullable Trial arrange(Gang gang, Supplier<Stream<Seat>> beside) {
        var trial = new Trial(cluster.seats(), gang, allowance, beside);
        return new Arranger(this, trial).arrange() ? trial : null;
    }

    /**
     * For a gang that must stay on one architecture, an attempt on each that is open to it: first where its queue prefers, then where
     * the most CPU is free. Empty if the rule makes no difference.
     */
    List<Attempt> byArchitecture(Gang gang) {
        if (!gang.architectures().isSingle() || need.supplies().isEmpty()) {
            return List.of();
        }
        String inUse = gang.architectureInUse();
        List<String> reached = pools.stream().map(Pool::architecture).distinct().toList();
        List<String> names = inUse.isEmpty() ? reached : List.of(inUse);
        if (reached.size() <= 1 && names.containsAll(reached)) {
            return List.of();
        }
        return names.stream()
                .map(this::on)
                .sorted(Comparator.<Attempt>comparingDouble(one -> -one.pools.stream()
                                .mapToDouble(pool -> policy.preference(queue, pool))
                                .max()
                                .orElse(0))
                        .thenComparingLong(
                                one -> -Pool.sum(one.pools, Pool::free).get(ResourceIndex.CPU)))
                .toList();
    }

    /** For a need of like pods: how many of them there is room for now, within the queue's limits. */
    public int room() {
        Supply supply = need.supplies().getFirst();
        Reach reach = reachOf(supply);
        long pods = 0;
        int allowed = 0;
        for (Pool pool : reach.pools()) {
            int copies = allowance.copies(pool, supply.shape().request());
            pods += Math.min(copies, reach.prospects().in(pool).capacity(supply.count()));
            allowed = Math.max(allowed, copies);
        }
        return (int) Math.min(pods, allowed);
    }

    /** The same, if nothing else ran. */
    public int roomWhenEmpty() {
        Supply supply = need.supplies().getFirst();
        return (int) Math.min(
                capacityWhenEmpty(supply),
                cluster.nodes()
                        .leastCharge(pools, supply.shape().request())
                        .copiesIn(queue.capped(Pool.sum(pools, Pool::allocatable))));
    }

    /** Why the last try failed, if that was for more than room or a limit of the queue. */
    @Nullable
    Wait failure() {
        return failure;
    }

    /** The first cause stands. */
    void fail(Wait cause) {
        failure = requireNonNullElse(failure, cause);
    }

    /** What keeps pods that the minimum needs off every node, if that is one of their claims. */
    public @Nullable Wait obstacle() {
        if (!need.isEntangled()) {
            return null;
        }
        Map<Supply, Ledger.Obstacle> obstacles = new LinkedHashMap<>();
        for (Supply supply : need.supplies()) {
            Optional.ofNullable(cluster.ledgers().obstacle(supply.slot().bonds().ties()))
                    .ifPresent(obstacle -> obstacles.put(supply, obstacle));
        }
        if (need.lacking(supply -> obstacles.containsKey(supply) ? 0 : supply.count())
                .isMet()) {
            return null;
        }
        return obstacles.values().stream()
                .min(Comparator.comparing(Ledger.Obstacle::cause))
                .map(obstacle -> new Wait(
                        obstacle.unsupported() ? Wait.Reason.UNSUPPORTED : Wait.Reason.CLAIM_NOT_READY,
                        obstacle.cause()))
                .orElse(null);
    }

    /** The limit of the queue that is in the way, if the nodes themselves might have the room. */
    Allowance.@Nullable Budget blocker() {
        if (!countsSuffice()) {
            return null;
        }
        if (allowance.covers(least, pools) && allowance.blocker() == null) {
            reaches.forEach((shape, reach) -> reach.pools().forEach(pool -> allowance.copies(pool, shape.request())));
        }
        return allowance.blocker();
    }

    private boolean countsSuffice() {
        return need.lacking(supply -> {
                    Reach reach = reachOf(supply);
                    long pods = 0;
                    for (Iterator<Pool> each = reach.pools().iterator(); pods < supply.count() && each.hasNext(); ) {
                        pods += reach.prospects().in(each.next()).capacity(supply.count() - pods);
                    }
                    return pods;
                })
                .isMet();
    }

    /** Whether it is certain that the pods would not fit even if nothing else ran. */
    boolean failsOnEmptyNodes() {
        if (!need.lacking(this::capacityWhenEmpty).isMet()) {
            return true;
        }
        if (!need.isMixed()) {
            // Tasks of one shape share its places.
            return need.minimum().total() > 1
                    && !need.supplies().isEmpty()
                    && need.minimum().total()
                            > capacityWhenEmpty(need.supplies().getFirst());
        }
        return search(
                        need,
                        classes()
                                .flatMap(nodeClass -> Stream.generate(() -> new GangSearch.Bin(
                                                nodeClass, nodeClass.traits().allocatable(), null))
                                        .limit(Math.min(
                                                nodeClass.size(), need.minimum().total())))
                                .toList(),
                        new Allowance())
                instanceof GangSearch.Impossible;
    }

    long capacityWhenEmpty(Supply supply) {
        return reachOf(supply).capacityWhenEmpty();
    }

    /** The classes that some of the pods could use. */
    Stream<NodeClass> classes() {
        return pools.stream()
                .flatMap(pool -> pool.classes().stream())
                .filter(nodeClass -> need.supplies().stream().anyMatch(supply -> allows(supply, nodeClass)));
    }

    public boolean allows(Supply supply, NodeClass nodeClass) {
        Reach reach = reachOf(supply);
        return reach.pools().contains(nodeClass.pool())
                && reach.prospects().suits(nodeClass)
                && supply.shape().request().fitsIn(nodeClass.traits().allocatable());
    }

    GangSearch.Result search(Need need, List<GangSearch.Bin> bins, Allowance limits) {
        List<Supply> hardestFirst = need.supplies().stream()
                .sorted(Comparator.comparingLong(this::capacityWhenEmpty))
                .toList();
        return GangSearch.find(need, hardestFirst, bins, this::allows, limits);
    }

    Reach reachOf(Supply supply) {
        return reaches.computeIfAbsent(supply.shape(), shape -> reach(prospects.apply(shape)));
    }
}
