package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Cohort;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.NodeClass;
import io.merapi.scheduler.model.Nodes;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Shape;
import io.merapi.scheduler.placement.Need.Supply;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One need of one queue, against the cluster as it is now. */
public final class Attempt {
    private record Reach(Prospects prospects, List<Pool> pools, long capacityWhenEmpty) {}

    private final Nodes nodes;
    private final Policy policy;
    private final Map<Shape, Reach> reaches = new LinkedHashMap<>();
    private final List<Pool> pools;
    private final Amounts least;
    final QueueAccount queue;
    final Need need;
    final Allowance allowance;

    Attempt(Cluster cluster, Policy policy, Function<Shape, Prospects> prospects, QueueAccount queue, Need need) {
        this.nodes = cluster.nodes();
        this.policy = policy;
        this.queue = queue;
        this.need = need;
        this.least = need.least();
        this.allowance = new Allowance(queue, cluster, policy);
        Set<Pool> reached = new LinkedHashSet<>(need.supplies().isEmpty() ? policy.reach(queue, nodes) : List.of());
        for (Supply supply : need.supplies()) {
            reached.addAll(reaches.computeIfAbsent(supply.shape(), shape -> reach(prospects.apply(shape)))
                    .pools());
        }
        this.pools = List.copyOf(reached);
    }

    private Reach reach(Prospects prospects) {
        List<Pool> allowed = new ArrayList<>();
        long capacity = 0;
        for (var pool : prospects.capacityWhenEmpty().entrySet()) {
            if (policy.allows(queue, pool.getKey())) {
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
        try (var trial = new Trial(nodes, gang, allowance)) {
            if (placeGreedily(trial)) {
                trial.keep();
                return true;
            }
        }
        if (!isMixed() || !(search(freeBins(), allowance) instanceof GangSearch.Found(List<GangSearch.Step> steps))) {
            return false;
        }
        try (var trial = new Trial(nodes, gang, allowance)) {
            for (GangSearch.Step step : steps) {
                IntStream.range(0, step.pods())
                        .forEach(_ -> trial.take(
                                step.supply().slot(), requireNonNull(step.bin().node())));
            }
            trial.keep();
            return true;
        }
    }

    /** Role minimums are placed before any pod that is only there to make up the total. */
    private boolean placeGreedily(Trial trial) {
        var remaining = new Remaining(need.minimum());
        List<Supply> order = order();
        int[] placed = new int[order.size()];
        for (ToIntFunction<String> wanted : List.<ToIntFunction<String>>of(remaining::owed, remaining::roomFor)) {
            for (int position = 0; position < order.size(); position++) {
                Supply supply = order.get(position);
                while (placed[position] < supply.count()
                        && wanted.applyAsInt(supply.role()) > 0
                        && placeOne(trial, supply)) {
                    placed[position]++;
                    remaining.add(supply.role(), 1);
                }
            }
        }
        return remaining.total() == 0;
    }

    private boolean placeOne(Trial trial, Supply supply) {
        Reach reach = reachOf(supply);
        Cohort best = null;
        double bestScore = 0;
        for (Pool pool : reach.pools()) {
            Ranking.Entry candidate = reach.prospects().in(pool).best();
            if (candidate != null && allowance.copies(pool, supply.shape().request()) > 0) {
                double score = candidate.score() + (reach.pools().size() == 1 ? 0 : policy.preference(queue, pool));
                if (best == null || score > bestScore) {
                    best = candidate.cohort();
                    bestScore = score;
                }
            }
        }
        if (best != null) {
            trial.take(supply.slot(), best.nodes().first());
        }
        return best != null;
    }

    /** The pods that the minimum cannot do without go first, hardest first. Where there is a choice, task order makes it. */
    private List<Supply> order() {
        if (need.supplies().size() == 1) {
            return need.supplies();
        }
        Map<String, Long> byRole = need.supplies().stream()
                .collect(Collectors.groupingBy(Supply::role, Collectors.summingLong(Supply::count)));
        boolean allNeeded = byRole.values().stream().mapToLong(count -> count).sum()
                == need.minimum().total();
        return need.supplies().stream()
                .sorted(Comparator.comparingLong(supply -> allNeeded
                                || byRole.getOrDefault(supply.role(), 0L)
                                        <= need.minimum().of(supply.role())
                        ? capacityWhenEmpty(supply)
                        : Long.MAX_VALUE))
                .toList();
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
        return isMixed()
                && search(
                                classes()
                                        .flatMap(nodeClass -> Stream.generate(() -> new GangSearch.Bin(
                                                        nodeClass,
                                                        nodeClass.traits().allocatable(),
                                                        null))
                                                .limit(Math.min(
                                                        nodeClass.size(),
                                                        need.minimum().total())))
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

    boolean allows(Supply supply, NodeClass nodeClass) {
        Reach reach = reachOf(supply);
        return reach.pools().contains(nodeClass.pool())
                && reach.prospects().suits(nodeClass)
                && supply.shape().request().fitsIn(nodeClass.traits().allocatable());
    }

    private boolean isMixed() {
        return reaches.size() > 1 && need.minimum().total() > 1;
    }

    private List<GangSearch.Bin> freeBins() {
        return reaches.values().stream()
                .flatMap(reach -> reach.pools().stream()
                        .flatMap(pool -> reach.prospects().in(pool).cohorts()))
                .distinct()
                .flatMap(cohort -> cohort.nodes().stream()
                        .limit(need.minimum().total())
                        .map(node -> new GangSearch.Bin(cohort.nodeClass(), cohort.free(), node)))
                .toList();
    }

    private GangSearch.Result search(List<GangSearch.Bin> bins, Allowance limits) {
        List<Supply> hardestFirst = need.supplies().stream()
                .sorted(Comparator.comparingLong(this::capacityWhenEmpty))
                .toList();
        return GangSearch.find(need, hardestFirst, bins, this::allows, limits);
    }

    private Reach reachOf(Supply supply) {
        return requireNonNull(reaches.get(supply.shape()));
    }
}
