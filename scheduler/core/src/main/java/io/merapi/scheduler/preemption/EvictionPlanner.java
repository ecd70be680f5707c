package io.merapi.scheduler.preemption;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.Assignment;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.framework.EvictionProtections.Protection;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.placement.GangRequest;
import io.merapi.scheduler.placement.NodeClassSet;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Trial;
import io.merapi.scheduler.prebind.dra.DeviceUsers;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Plans the evictions for one preemptor, for preempt and reclaim alike. It adds up capacity that is free, that is about
 * to be freed, and that victims would free. Until it is closed, the cache is without the pods that are leaving and the
 * reservations that must give way.
 */
public final class EvictionPlanner implements AutoCloseable {

    /** The pods of one gang that are to be evicted, and why. */
    public record Eviction(Gang gang, List<PodInfo> pods, PreemptionReason reason) {}

    private final ClusterCache cache;
    private final Framework framework;
    private final Placer placer;
    private final Preemptor preemptor;
    private final VictimCandidateFinder victimCandidateFinder;
    private final List<Assignment> aboutToBeFreed;
    private final List<Assignment> leavingBeyondShare;
    private final List<Gang> ignoredHolders;
    private final List<VictimCandidate> candidates;
    private final List<VictimBundle> bundles;
    private final SimulatedEviction eviction;
    private final DeviceUsers.Undo deallocation;
    private List<VictimBundle> victims = List.of();

    /** {@code retryTimes} is given each time at which a plan that fails now may succeed. */
    public EvictionPlanner(
            ClusterCache cache,
            Framework framework,
            Placer placer,
            Preemptor preemptor,
            List<Gang> reservers,
            Consumer<Instant> retryTimes) {
        this.cache = cache;
        this.framework = framework;
        this.placer = placer;
        this.preemptor = preemptor;
        this.victimCandidateFinder = new VictimCandidateFinder(cache, framework, preemptor, retryTimes);
        this.ignoredHolders = reservers.stream()
                .filter(holder -> victimCandidateFinder.overrides(
                        holder, requireNonNull(holder.hold().reservation())))
                .toList();
        this.candidates = victimCandidateFinder.list();
        this.bundles = new VictimBundler(
                        cache,
                        framework,
                        preemptor,
                        new OwnerProtections(cache, framework, victimCandidateFinder),
                        retryTimes)
                .of(candidates);
        this.aboutToBeFreed = cache.pods().aboutToBeFreed(cache.now()).stream()
                .filter(assignment -> !isHeldForReplacement(assignment, preemptor.gang()))
                .toList();
        this.leavingBeyondShare = aboutToBeFreed.stream()
                .filter(assignment -> OwnerProtections.areLimited(requireNonNull(assignment.pod())))
                .collect(Collectors.groupingBy(
                        assignment -> requireNonNull(assignment.queue()), LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .filter(own -> victimCandidateFinder.mayReclaimFrom(own.getKey()))
                .flatMap(own -> own.getValue().stream())
                .toList();
        this.eviction = new SimulatedEviction(cache, framework, victimCandidateFinder, preemptor.queue(), true);
        aboutToBeFreed.forEach(assignment ->
                Optional.ofNullable(requireNonNull(assignment.pod()).stuckAt()).ifPresent(retryTimes));
        this.deallocation = cache.claims()
                .simulateDeallocation(preemptor.request().podSets().stream().map(GangRequest.PodSet::key));
        aboutToBeFreed.forEach(cache.assignments()::simulateRemove);
        ignoredHolders.forEach(
                holder -> requireNonNull(holder.hold().reservation()).simulateRemove());
    }

    /**
     * Whether the pod belongs to a running gang that needs it. That gang gets the capacity back first, for the
     * replacement.
     */
    private static boolean isHeldForReplacement(Assignment assignment, Gang preemptor) {
        Gang owner = assignment.gang();
        return owner != null
                && !owner.equals(preemptor)
                && owner.lifecycle().wasFullyBound()
                && !requireNonNull(assignment.pod()).isVictim()
                && owner.isPartial();
    }

    /** What planning costs, in units of {@link io.merapi.scheduler.feature.ClusterScanRateLimiter}. */
    public long scanCost() {
        return aboutToBeFreed.size()
                + bundles.stream()
                        .mapToLong(victimBundle -> victimBundle.pods.size())
                        .sum();
    }

    /**
     * Looks for victims whose eviction lets the whole request fit, and says whether it found any such plan. A plan may
     * need no victim.
     */
    public boolean plan() {
        List<VictimBundle> unprotected = unprotected();
        Optional<List<VictimBundle>> found = search(eviction, unprotected)
                .or(() -> victimCandidateFinder.relaxReclaimLimit() ? search(eviction, unprotected) : Optional.empty());
        victims = found.orElse(List.of());
        return found.isPresent() && staysEntitled();
    }

    /** The victims of the plan, as the search chose them. */
    List<VictimBundle> victims() {
        return victims;
    }

    /** Takes other victims if the preemptor may evict those too, and says whether it did. */
    boolean replaceVictims(List<VictimBundle> others) {
        List<VictimBundle> before = victims;
        victims = others;
        boolean valid = staysEntitled();
        victims = valid ? others : before;
        return valid;
    }

    /** The best choice among these bundles alone. */
    Optional<List<VictimBundle>> searchAmong(List<VictimBundle> some) {
        return search(eviction, some);
    }

    /** The choice that results from evicting the bundles in this order until the preemptor fits. */
    Optional<List<VictimBundle>> searchInOrder(List<VictimBundle> order) {
        var search = new VictimSearch(placer, preemptor, eviction);
        return search.inOrder(order.stream()).map(choice -> search.onlyNeeded(choice, order));
    }

    Preemptor preemptor() {
        return preemptor;
    }

    List<VictimBundle> unprotected() {
        return bundles.stream()
                .filter(victimBundle -> victimBundle.protectedBy == null)
                .toList();
    }

    private boolean staysEntitled() {
        return withTrial(_ -> victims.stream()
                        .filter(victimBundle -> victimBundle.severity.reason() == PreemptionReason.QUEUE_SHARE)
                        .map(victimBundle -> victimBundle.candidate.queue())
                        .distinct()
                        .allMatch(victimCandidateFinder::staysEntitled))
                .orElse(false);
    }

    /** The victims of the plan. */
    public List<Eviction> evictions() {
        return victims.stream()
                .collect(Collectors.groupingBy(
                        victimBundle -> victimBundle.gang, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(own -> new Eviction(
                        own.getKey(),
                        own.getValue().stream()
                                .flatMap(victimBundle -> victimBundle.pods.stream())
                                .distinct()
                                .toList(),
                        own.getValue().getFirst().severity.reason()))
                .toList();
    }

    /** Gives the preemptor the plan's assignments, and returns them. The victims still use that capacity. */
    public Optional<List<Assignment>> assign() {
        return withTrial(trial -> {
            List<Assignment> assignments = trial.assignments();
            trial.keep();
            return assignments;
        });
    }

    /** The assignments of the pods that the plan expects to leave by themselves. */
    public List<Assignment> aboutToBeFreed() {
        return aboutToBeFreed;
    }

    /** The part of {@link #aboutToBeFreed} that the preemptor could reclaim under nonPreemptable: WithinShare. */
    List<Assignment> leavingBeyondShare() {
        return leavingBeyondShare;
    }

    /** The other queues' preemptors that hold capacity beyond their queue's share while they wait for their victims. */
    List<Gang> preemptorsBeyondShare() {
        return candidates.stream()
                .filter(candidate -> candidate.reason() == PreemptionReason.QUEUE_SHARE
                        && PreemptionState.of(candidate.gang()).pending != null
                        && victimCandidateFinder.mayReclaimFrom(candidate.queue()))
                .map(VictimCandidate::gang)
                .toList();
    }

    /** The gangs whose reservations the plan ignores. */
    public List<Gang> ignoredHolders() {
        return ignoredHolders;
    }

    /**
     * Whether these nodes would have enough in total if every possible victim were evicted. That is all that can be
     * said for a group whose pods are not known.
     */
    public boolean sufficesInSum(ResourceVector asked, ResourceVector promised, NodeClassSet nodes) {
        try (eviction) {
            bundles.forEach(eviction::tryEvict);
            return asked.plus(promised).whereExceeding(promised).fitsIn(nodes.free())
                    && preemptor
                            .queue()
                            .isWithinCapability(
                                    asked,
                                    queue -> queue.usage()
                                            .used()
                                            .plus(queue.usage().awaitingPods())
                                            .plus(asked));
        }
    }

    /** After a plan has failed: the victims which it needed and which are protected. It prefers protections that end. */
    ProtectedVictims protectedVictims() {
        Map<VictimBundle, Protection> found = new LinkedHashMap<>();
        if (eviction.metObjections() || bundles.stream().anyMatch(victimBundle -> victimBundle.protectedBy != null)) {
            var ignoringProtections =
                    new SimulatedEviction(cache, framework, victimCandidateFinder, preemptor.queue(), false);
            new VictimSearch(placer, preemptor, ignoringProtections)
                    .inOrder(bundles.stream()
                            .sorted(Comparator.comparing(victimBundle ->
                                    victimBundle.protectedBy == null ? Instant.MIN : victimBundle.protectedBy.end())))
                    .or(() -> search(ignoringProtections, bundles))
                    .orElse(List.of())
                    .forEach(victim -> Optional.ofNullable(ignoringProtections.objectionTo(victim))
                            .ifPresent(protection -> found.put(victim, protection)));
        }
        return new ProtectedVictims(found, victimCandidateFinder.sparedTurn());
    }

    @Override
    public void close() {
        ignoredHolders.forEach(
                holder -> requireNonNull(holder.hold().reservation()).undoRemove());
        aboutToBeFreed.forEach(cache.assignments()::undoRemove);
        deallocation.close();
    }

    /** Runs the action with the victims out of the cache and the preemptor placed. Empty if it does not fit. */
    <T> Optional<T> withTrial(Function<Trial, T> action) {
        try (eviction) {
            victims.forEach(eviction::evict);
            try (Trial trial =
                    placer.attempt(preemptor.queue(), preemptor.request()).tryPlace(preemptor.gang())) {
                return Optional.ofNullable(trial).map(action);
            }
        }
    }

    private Optional<List<VictimBundle>> search(SimulatedEviction within, List<VictimBundle> candidates) {
        var search = new VictimSearch(placer, preemptor, within);
        if (search.fits()) {
            return Optional.of(List.of());
        }
        Optional<List<VictimBundle>> best = new VictimOrders(cache, framework, placer, preemptor)
                .of(candidates)
                .flatMap(order -> search.inOrder(order).stream())
                .min(VictimSearch.CHEAPEST_FIRST);
        return search.exhaustively(candidates, best)
                .or(() -> best)
                .map(choice -> search.onlyNeeded(choice, candidates));
    }
}
