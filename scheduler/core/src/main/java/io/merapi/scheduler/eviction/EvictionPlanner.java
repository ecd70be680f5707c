package io.merapi.scheduler.eviction;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.placement.NodeSet;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Trial;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The one planner behind preempt, reclaim and their gang forms. It counts free room, room that is being freed and room that can be
 * taken together. While it is open, pods that are leaving and reservations that must give way are off the books.
 */
public final class EvictionPlanner implements AutoCloseable {

    private static final int MAX_SETTINGS = 3;

    /** Pods of one gang that are to go, and why. */
    public record Eviction(Gang gang, List<Member> pods, Ground ground) {}

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Claimant claimant;
    private final Grounds grounds;
    private final List<Seat> emptying;
    private final List<Gang> overridden;
    private final List<Bundle> bundles;
    private final Removal removal;
    private List<Bundle> victims = List.of();

    /** {@code reminders} hears of the times at which a plan that fails now may succeed. */
    public EvictionPlanner(
            Cluster cluster,
            Policy policy,
            Placer placer,
            Claimant claimant,
            List<Gang> reservers,
            Consumer<Instant> reminders) {
        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
        this.claimant = claimant;
        this.grounds = new Grounds(cluster, policy, claimant, reminders);
        this.overridden = reservers.stream()
                .filter(holder ->
                        grounds.overrides(holder, requireNonNull(holder.hold().reservation())))
                .toList();
        this.bundles = new Bundles(cluster, policy, claimant, reminders).of(grounds.candidates());
        this.emptying = cluster.pods().emptying(cluster.now()).stream()
                .filter(seat -> !isSpokenFor(seat, claimant.gang()))
                .toList();
        this.removal = new Removal(cluster, policy, grounds, claimant.queue(), true);
        emptying.forEach(seat ->
                Optional.ofNullable(requireNonNull(seat.pod()).stuckAt()).ifPresent(reminders));
        emptying.forEach(cluster.seats()::lift);
        overridden.forEach(holder -> requireNonNull(holder.hold().reservation()).lift());
    }

    /** A running gang that is losing a member gets that place back first. */
    private static boolean isSpokenFor(Seat seat, Gang claimant) {
        Gang owner = seat.gang();
        return owner != null
                && !owner.equals(claimant)
                && owner.progress().whole
                && !requireNonNull(seat.pod()).isVictim()
                && owner.isPartial();
    }

    /** A measure of what planning costs. */
    public long work() {
        return emptying.size()
                + bundles.stream().mapToLong(bundle -> bundle.pods.size()).sum();
    }

    /** Whether there is a complete plan. It may need no victim. */
    public boolean plan() {
        List<Bundle> unshielded =
                bundles.stream().filter(bundle -> bundle.shield == null).toList();
        Optional<List<Bundle>> found =
                search(removal, unshielded).or(() -> grounds.widen() ? search(removal, unshielded) : Optional.empty());
        victims = found.orElse(List.of());
        return found.isPresent()
                && withSeats(_ -> victims.stream()
                                .filter(bundle -> bundle.level.ground() == Ground.QUEUE_SHARE)
                                .map(bundle -> bundle.candidate.queue())
                                .distinct()
                                .allMatch(grounds::staysEntitled))
                        .orElse(false);
    }

    /** The victims of the plan. */
    public List<Eviction> evictions() {
        return victims.stream()
                .collect(Collectors.groupingBy(bundle -> bundle.gang, LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(own -> new Eviction(
                        own.getKey(),
                        own.getValue().stream()
                                .flatMap(bundle -> bundle.pods.stream())
                                .distinct()
                                .toList(),
                        own.getValue().getFirst().level.ground()))
                .toList();
    }

    /** Gives the claimant the seats of the plan, and returns them. The victims are still in them. */
    public Optional<List<Seat>> seat() {
        return withSeats(trial -> {
            List<Seat> seats = trial.seats();
            trial.keep();
            return seats;
        });
    }

    /** The pods that the plan counts on to leave by themselves. */
    public List<Seat> emptying() {
        return emptying;
    }

    /** The gangs whose reservations the plan does not heed. */
    public List<Gang> overridden() {
        return overridden;
    }

    /** The room of all that could be taken on these nodes, for a group whose pods are not known. */
    public boolean sufficesInSum(Amounts asked, Amounts promised, NodeSet nodes) {
        try (removal) {
            bundles.forEach(removal::offer);
            return asked.plus(promised).onlyBeyond(promised).fitsIn(nodes.free())
                    && claimant.queue()
                            .isWithinCapability(
                                    asked,
                                    queue -> queue.balance()
                                            .used()
                                            .plus(queue.balance().promised())
                                            .plus(asked));
        }
    }

    /** After a plan has failed: the settings without which it would not have. */
    public List<String> protections() {
        if (!removal.metObjections() && bundles.stream().allMatch(bundle -> bundle.shield == null)) {
            return List.of();
        }
        var heedless = new Removal(cluster, policy, grounds, claimant.queue(), false);
        return new VictimSearch(placer, claimant, heedless)
                        .inOrder(bundles.stream().sorted(Comparator.comparing(bundle -> bundle.shield != null)))
                        .or(() -> search(heedless, bundles))
                        .stream()
                        .flatMap(heedless::objectionsTo)
                        .distinct()
                        .sorted()
                        .limit(MAX_SETTINGS)
                        .toList();
    }

    @Override
    public void close() {
        overridden.forEach(holder -> requireNonNull(holder.hold().reservation()).restore());
        emptying.forEach(cluster.seats()::restore);
    }

    private <T> Optional<T> withSeats(Function<Trial, T> action) {
        try (removal) {
            victims.forEach(removal::take);
            try (Trial trial = placer.attempt(claimant.queue(), claimant.need()).tryOut(claimant.gang())) {
                return Optional.ofNullable(trial).map(action);
            }
        }
    }

    private Optional<List<Bundle>> search(Removal within, List<Bundle> candidates) {
        var search = new VictimSearch(placer, claimant, within);
        if (search.fits()) {
            return Optional.of(List.of());
        }
        Optional<List<Bundle>> best = new VictimOrders(cluster, policy, placer, claimant)
                .of(candidates)
                .flatMap(order -> search.inOrder(order).stream())
                .min(VictimSearch.CHEAPEST_FIRST);
        return search.exhaustively(candidates, best)
                .or(() -> best)
                .map(choice -> search.onlyNeeded(choice, candidates));
    }
}
