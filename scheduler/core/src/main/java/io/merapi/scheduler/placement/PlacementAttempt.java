package io.merapi.scheduler.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangException;
import io.merapi.scheduler.cache.NodeClass;
import io.merapi.scheduler.cache.NodeReservationAccess;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.prebind.ClaimLedger;
import io.merapi.scheduler.resources.ResourceVector;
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

/**
 * An attempt to place one {@link GangRequest} of one queue in the cluster as it is now. It can also test cheaply
 * whether the request may fit, and it remembers why it failed.
 */
public final class PlacementAttempt {
    /** The pools that pods of one shape may use, and how many such pods those would hold if they were empty. */
    record UsablePools(FeasibleNodesCache feasibleNodes, List<Pool> pools, long capacityWhenEmpty) {}

    private final Map<Shape, UsablePools> usablePoolsByShape = new LinkedHashMap<>();
    private final List<Pool> pools;
    private final ResourceVector minResourcesWithoutDevices;
    private final ResourceVector minResources;
    private final GangDeviceDemand devices;
    private final Function<Shape, FeasibleNodesCache> feasibleNodes;
    private final Predicate<Pool> poolFilter;
    private @Nullable WaitReason failure;
    final ClusterCache cache;
    final Framework framework;
    final QueueInfo queue;
    final GangRequest request;
    final QueueHeadroom headroom;

    PlacementAttempt(
            ClusterCache cache,
            Framework framework,
            Function<Shape, FeasibleNodesCache> feasibleNodes,
            QueueInfo queue,
            GangRequest request,
            Predicate<Pool> poolFilter) {
        this.poolFilter = poolFilter;
        this.cache = cache;
        this.feasibleNodes = feasibleNodes;
        this.framework = framework;
        this.queue = queue;
        this.request = request;

        this.headroom = new QueueHeadroom(queue, cache, framework);
        Set<Pool> usable = new LinkedHashSet<>(
                request.podSets().isEmpty()
                        ? framework.allowedPools(queue, cache.nodes()).stream()
                                .filter(request.access()::allows)
                                .toList()
                        : List.of());
        for (PodSet podSet : request.podSets()) {
            usable.addAll(usablePools(podSet).pools());
        }
        this.pools = List.copyOf(usable);
        this.minResourcesWithoutDevices = request.minResources(
                podSet -> cache.nodes().leastCharge(usablePools(podSet).pools(), podSet.shape()));
        this.devices = GangDeviceDemand.of(
                request, cache.deviceSupply(), podSet -> usablePools(podSet).pools());
        this.minResources = minResourcesWithoutDevices.plus(devices.least());
    }

    /** If no pool has both the devices and a feasible node, all are kept, so that the filters say what each node lacks. */
    private UsablePools findUsablePools(FeasibleNodesCache feasibleNodes) {
        Set<Pool> withDevices = GangDeviceDemand.poolsFor(feasibleNodes.shape(), request, cache.deviceSupply());
        UsablePools usable = findUsablePools(
                feasibleNodes, withDevices == null ? poolFilter : poolFilter.and(withDevices::contains));
        return withDevices != null && usable.pools().isEmpty() ? findUsablePools(feasibleNodes, poolFilter) : usable;
    }

    private UsablePools findUsablePools(FeasibleNodesCache feasibleNodes, Predicate<Pool> filter) {
        List<Pool> allowed = new ArrayList<>();
        long capacity = 0;
        for (var pool : feasibleNodes.capacityWhenEmpty().entrySet()) {
            if (filter.test(pool.getKey())
                    && framework.allows(queue, pool.getKey())
                    && request.access().allows(pool.getKey())) {
                allowed.add(pool.getKey());
                capacity += pool.getValue();
            }
        }
        return new UsablePools(feasibleNodes, allowed, capacity);
    }

    /** The pools that some of the pods could use. */
    public List<Pool> pools() {
        return pools;
    }

    /** The least of each resource that any placement would be charged for. */
    public ResourceVector minResources() {
        return minResources;
    }

    /** The part of that which must fit in the nodes' free capacity. See {@link Assignment#requestWithoutDevices}. */
    public ResourceVector minResourcesWithoutDevices() {
        return minResourcesWithoutDevices;
    }

    public GangDeviceDemand devices() {
        return devices;
    }

    /**
     * A quick test by counts and sums. False is certain. True is certain only for equal pods, when no queue has a
     * guarantee.
     */
    public boolean mayFit() {
        return headroom.covers(minResources, pools) && hasCapacityPerPodSet();
    }

    /** Whether this amount is within the queue's capability, and leaves the guarantees of other queues free. */
    public boolean isWithinQueueLimits(ResourceVector total) {
        return headroom.covers(total, pools);
    }

    /**
     * Assigns nodes for the whole request and adds the assignments to the gang's hold, or returns false and changes
     * nothing.
     */
    public boolean place(Gang gang) {
        try (Trial trial = tryPlace(gang)) {
            if (trial != null) {
                trial.keep();
            }
            return trial != null;
        }
    }

    /** Whether the whole request can be placed. It changes nothing. */
    public boolean fits(Gang gang) {
        try (Trial trial = mayFit() ? tryPlace(gang) : null) {
            return trial != null;
        }
    }

    /** Returns an open trial with assignments for the whole request, or null if it does not fit. */
    public @Nullable Trial tryPlace(Gang gang) {
        return GangException.<@Nullable Trial>call(gang, () -> onAnyArchitecture(gang));
    }

    private @Nullable Trial onAnyArchitecture(Gang gang) {
        failure = null;
        List<PlacementAttempt> perArchitecture = PerArchitecturePlacer.of(this, gang);
        if (perArchitecture.isEmpty()) {
            return placeInTrial(gang, Stream::empty);
        }
        for (PlacementAttempt one : perArchitecture) {
            Trial trial = one.mayFit() ? one.placeInTrial(gang, Stream::empty) : null;
            if (trial != null) {
                return trial;
            }
            Optional.ofNullable(one.failure).ifPresent(this::fail);
        }
        fail(new WaitReason(
                WaitReason.Code.NOT_ENOUGH_RESOURCES, "waiting for room for the whole gang on one architecture"));
        return null;
    }

    /**
     * Like {@link #tryPlace}, but the gang's topology and architecture must also hold for {@code others}, its
     * assignments in another trial.
     */
    @Nullable
    Trial tryPlaceBeside(Gang gang, Supplier<Stream<Assignment>> others) {
        PlacementAttempt within = gang.architectures().isSingle()
                ? others.get()
                        .findFirst()
                        .map(assignment -> onArchitecture(
                                requireNonNull(assignment.node().pool()).architecture()))
                        .orElse(this)
                : this;
        return within.mayFit() ? within.placeInTrial(gang, others) : null;
    }

    /** The same attempt, if there were no NodeReservations. */
    public PlacementAttempt ignoringNodeReservations() {
        return request.access().isOpen()
                ? this
                : new PlacementAttempt(
                        cache, framework, feasibleNodes, queue, request.with(NodeReservationAccess.OPEN), poolFilter);
    }

    PlacementAttempt onArchitecture(String architecture) {
        return new PlacementAttempt(
                cache,
                framework,
                feasibleNodes,
                queue,
                request,
                pool -> pool.architecture().equals(architecture));
    }

    private @Nullable Trial placeInTrial(Gang gang, Supplier<Stream<Assignment>> beside) {
        // Every placement passes here, so no action can take a user past a limit.
        headroom.limitUser(queue, UserLimit.on(gang, cache));
        var trial = new Trial(cache.assignments(), framework.cardChooser(), gang, headroom, beside);
        return new TopologyPlacer(this, trial).place() ? trial : null;
    }

    /** For a request with one pod set: how many of its pods fit now, within the queue's limits. */
    public int podsThatFit() {
        PodSet podSet = request.podSets().getFirst();
        UsablePools usable = usablePools(podSet);
        long pods = 0;
        int allowed = 0;
        for (Pool pool : usable.pools()) {
            int copies = headroom.podsAllowed(pool, podSet.shape());
            pods += Math.min(copies, usable.feasibleNodes().ranking(pool).capacity(podSet.count()));
            allowed = Math.max(allowed, copies);
        }
        return (int) Math.min(pods, allowed);
    }

    /** Like {@link #podsThatFit}, if no other pod were running. */
    public int podsThatFitWhenEmpty() {
        PodSet podSet = request.podSets().getFirst();
        return (int) Math.min(
                capacityWhenEmpty(podSet),
                cache.nodes()
                        .leastCharge(pools, podSet.shape())
                        .copiesIn(queue.capped(Pool.sum(pools, Pool::allocatable))));
    }

    /** Why the last try failed, or null if it only lacked capacity or reached a limit of the queue. */
    @Nullable
    WaitReason failure() {
        return failure;
    }

    /** Records why the attempt failed, unless a reason is already recorded. */
    void fail(WaitReason reason) {
        failure = requireNonNullElse(failure, reason);
    }

    /**
     * The reason to wait if the minimum cannot be met because of the pods' claims, such as a claim that does not exist.
     * Otherwise null.
     */
    public @Nullable WaitReason claimWaitReason() {
        if (!request.hasInterPodConstraints()) {
            return null;
        }
        Map<PodSet, ClaimLedger.ClaimProblem> problems = new LinkedHashMap<>();
        for (PodSet podSet : request.podSets()) {
            Optional.ofNullable(cache.claims()
                            .claimProblem(podSet.key().constraints().own()))
                    .ifPresent(problem -> problems.put(podSet, problem));
        }
        if (request.unmetMinimum(podSet -> problems.containsKey(podSet) ? 0 : podSet.count())
                .isMet()) {
            return null;
        }
        return problems.values().stream()
                .min(Comparator.comparing(ClaimLedger.ClaimProblem::cause))
                .map(problem -> new WaitReason(
                        problem.unsupported() ? WaitReason.Code.UNSUPPORTED : WaitReason.Code.CLAIM_NOT_READY,
                        problem.cause()))
                .orElse(null);
    }

    /** The queue limit that blocks the request. Null if there is none, or if the nodes lack the capacity anyway. */
    QueueHeadroom.@Nullable QueueLimit blockingLimit() {
        if (!hasCapacityPerPodSet()) {
            return null;
        }
        if (headroom.covers(minResources, pools) && headroom.blockingLimit() == null) {
            usablePoolsByShape.forEach(
                    (shape, usable) -> usable.pools().forEach(pool -> headroom.podsAllowed(pool, shape)));
        }
        return headroom.blockingLimit();
    }

    private boolean hasCapacityPerPodSet() {
        return request.unmetMinimum(podSet -> {
                    UsablePools usable = usablePools(podSet);
                    long pods = 0;
                    for (Iterator<Pool> each = usable.pools().iterator(); pods < podSet.count() && each.hasNext(); ) {
                        pods += usable.feasibleNodes().ranking(each.next()).capacity(podSet.count() - pods);
                    }
                    return pods;
                })
                .isMet();
    }

    long capacityWhenEmpty(PodSet podSet) {
        return usablePools(podSet).capacityWhenEmpty();
    }

    /** The classes that some of the pods could use. */
    Stream<NodeClass> usableNodeClasses() {
        return pools.stream()
                .flatMap(pool -> pool.classes().stream())
                .filter(nodeClass -> request.podSets().stream().anyMatch(podSet -> allows(podSet, nodeClass)));
    }

    public boolean allows(PodSet podSet, NodeClass nodeClass) {
        UsablePools usable = usablePools(podSet);
        return usable.pools().contains(nodeClass.pool())
                && usable.feasibleNodes().isFeasible(nodeClass)
                && podSet.shape().request().fitsIn(nodeClass.traits().allocatable());
    }

    BinPackingSearch.SearchResult search(GangRequest request, List<BinPackingSearch.Bin> bins, QueueHeadroom limits) {
        List<PodSet> hardestFirst = request.podSets().stream()
                .sorted(Comparator.comparingLong(this::capacityWhenEmpty))
                .toList();
        return BinPackingSearch.find(request, hardestFirst, bins, this::allows, limits);
    }

    UsablePools usablePools(PodSet podSet) {
        return usablePoolsByShape.computeIfAbsent(podSet.shape(), shape -> findUsablePools(feasibleNodes.apply(shape)));
    }
}
