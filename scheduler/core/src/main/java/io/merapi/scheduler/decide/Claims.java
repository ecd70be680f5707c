package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.eviction.Claimant;
import io.merapi.scheduler.eviction.EvictionPlanner;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Forecast;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Seat;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.placement.Regions;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.resources.Amounts;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lets gangs that lack room take that of others, at their turn, and tries again whenever that may have become possible. */
final class Claims {

    /** A gang that was admitted to take room, and whose pods have yet to come. */
    private record Expected(Gang gang, Instant until) {}

    private final Cluster cluster;
    private final Policy policy;
    private final Placer placer;
    private final Lines lines;
    private final Verdicts verdicts;
    private final Reservations reservations;
    private final Takeovers takeovers;
    private final GpuChooser chooser;
    private final Claimants claimants;
    private final Pacing pacing = new Pacing();

    private final Map<QueueAccount, Expected> expected = new HashMap<>();

    private @Nullable Instant retryAt;

    /** In one pass each line is planned for at most once. The next begins only when all have been, so that none is left out. */
    private long pass;

    private long passBegunAt = -1;
    private boolean deferred;

    Claims(
            Cluster cluster,
            Policy policy,
            Placer placer,
            Lines lines,
            Verdicts verdicts,
            Reservations reservations,
            Takeovers takeovers,
            GpuChooser chooser) {

        this.cluster = cluster;
        this.policy = policy;
        this.placer = placer;
        this.lines = lines;
        this.verdicts = verdicts;
        this.reservations = reservations;
        this.takeovers = takeovers;
        this.chooser = chooser;
        this.claimants = new Claimants(cluster, policy, placer, reservations, this::remind);
    }

    Line.@Nullable Claim footing(Gang gang, Need need, Round round) {
        if (!policy.rights().any() && gang.hold().reservation() == null && gang.progress().takeover == null) {
            return null;
        }
        boolean extra = gang.unseated().isMet();
        boolean hasPods = extra
                ? gang.missing(Stage.PLACED).isMet()
                        && gang.forecast().outstanding().isEmpty()
                : gang.progress().admitted && gang.forecast().outstanding().isEmpty();
        boolean declines = gang.roster().waiting().values().stream()
                .anyMatch(pods -> !pods.first().facts().tenure().mayEvict());
        Line.Readiness withPods = round.isDue(gang.progress().evictionBackoff.until(), gang)
                ? Line.Readiness.READY
                : Line.Readiness.BACKS_OFF;
        return new Line.Claim(
                declines ? Line.Readiness.DECLINES : hasPods ? withPods : Line.Readiness.LACKS_PODS,
                cluster.gangs().priority(gang),
                extra,
                gang.conduct().revocable(),
                gang.progress().displacers(cluster.layout()),
                gang.progress().admitted && Bookings.isWaitingDriver(gang, need) ? gang.minResources() : Amounts.NONE);
    }

    /** Wakes the lines for which evicting may now help. */
    void ring(Round round) {
        if (!policy.rights().any() && reservations.holders().isEmpty()) {
            return;
        }
        Optional.ofNullable(retryAt).ifPresent(round::wakeBy);
        boolean stale = passBegunAt != cluster.movements() || (retryAt != null && !retryAt.isAfter(round.now()));
        if ((!stale && !deferred) || !pacing.isOpen(round)) {
            return;
        }
        if (!deferred) {
            pass++;
            passBegunAt = cluster.movements();
            retryAt = null;
        }
        deferred = false;
        pacing.spend(lines.all().size(), round);
        lines.wake(line -> line.waitsForRoom()
                && line.plannedIn != pass
                && (!line.protection.isEmpty() || hasGrounds(line, round)));
    }

    /** Whether planning for the line is worth its cost now. */
    boolean mayHelp(Line line, Round round) {
        if (isResuming(line)) {
            return true;
        }
        if (line.key.particulars().claim() == null || line.plannedIn == pass) {
            return false;
        }
        if (!hasGrounds(line, round)) {
            line.protection = "";
            return false;
        }
        deferred |= !pacing.isOpen(round);
        return pacing.isOpen(round);
    }

    /** Its victims may be so far gone that it has no grounds any more. The room that they leave is still its own. */
    private static boolean isResuming(Line line) {
        Progress progress = line.first().progress();
        Line.Claim claim = line.key.particulars().claim();
        return progress.owedTurn
                && progress.takeover != null
                && claim != null
                && claim.readiness() != Line.Readiness.LACKS_PODS;
    }

    /** Whether the line's first gang has its seats now, or is to be admitted so that it can take them once it has pods. */
    boolean pursue(Line line, Round round) {
        Line.Claim claim = requireNonNull(line.key.particulars().claim());
        Need many = claim.extra() && claim.readiness() == Line.Readiness.READY ? claimants.severalExtras(line) : null;
        line.protection = "";
        if ((many != null && plan(line, claimants.of(line, many), round))
                || plan(line, claimants.of(line, line.key.need()), round)
                || switchGpus(line, round)) {
            return true;
        }
        line.plannedIn = pass;
        return false;
    }

    /** Takes other kinds of GPU, if room could be made on those. Nobody is evicted until its new pods exist. */
    private boolean switchGpus(Line line, Round round) {
        if (requireNonNull(line.key.particulars().claim()).readiness().objection() != null) {
            return false;
        }
        for (GpuChooser.Option option : chooser.possible(line)) {
            if (claimants.hasGrounds(option.line()) && couldPlan(line, option.line(), round)) {
                expect(line, round);
                chooser.adopt(line, option, round);
                return true;
            }
        }
        return false;
    }

    private boolean couldPlan(Line line, Line supposed, Round round) {
        try (var planner = planner(line, claimants.of(supposed, supposed.key.need()), round)) {
            if (planner.plan()) {
                return true;
            }
            line.protection = line.protection.isEmpty() ? protection(planner) : line.protection;
            return false;
        }
    }

    private EvictionPlanner planner(Line line, Claimant claimant, Round round) {
        var planner =
                new EvictionPlanner(cluster, policy, placer, claimant, reservations.holdersBeside(line), this::remind);
        pacing.spend(planner.work() + cluster.nodes().count(), round);
        return planner;
    }

    private static String protection(EvictionPlanner failed) {
        List<String> settings = failed.protections();
        return settings.isEmpty()
                ? ""
                : "the pods that it could evict are protected by " + String.join(" and ", settings);
    }

    private void expect(Line line, Round round) {
        expected.put(line.key.queue(), new Expected(line.first(), round.now().plus(Forecast.PATIENCE)));
    }

    private boolean plan(Line line, Claimant claimant, Round round) {
        try (var planner = planner(line, claimant, round)) {
            if (!claimant.need().supplies().isEmpty() && !planner.plan()) {
                line.protection = protection(planner);
                return false;
            }
            if (line.awaitsAdmission()) {
                boolean admit =
                        line.minResources().fitsIn(claimant.need().least()) || sufficesInSum(planner, line, line.asked);
                if (admit) {
                    expect(line, round);
                }
                return admit;
            }
            Line.Claim claim = requireNonNull(line.key.particulars().claim());
            String objection = claim.readiness().objection();
            if (!planner.evictions().isEmpty()) {
                if (objection != null) {
                    line.protection = objection;
                    return false;
                }
                // A driver alone does no work, so nobody is evicted for it unless its executors could have room too.
                if (!claim.whole().isZero() && !sufficesInSum(planner, line, line.asked.max(claim.whole()))) {
                    return false;
                }
            }
            return planner.seat()
                    .map(seats -> takeOver(claimant, planner, seats, round))
                    .isPresent();
        }
    }

    private boolean sufficesInSum(EvictionPlanner planner, Line line, Amounts whole) {
        return planner.sufficesInSum(whole, verdicts.promisedIn(line, whole), verdicts.nodesFor(line, whole));
    }

    private Gang takeOver(Claimant claimant, EvictionPlanner planner, List<Seat> seats, Round round) {
        Set<NodeState> nodes = Regions.nodesOf(seats);
        boolean onlyRoom = !claimant.need().isEntangled()
                && claimant.contest().claimant().lineage().stream()
                        .allMatch(queue -> queue.capability().isEmpty());
        takeovers.begin(
                claimant.gang(),
                planner.evictions(),
                planner.emptying().stream()
                        .filter(seat -> !onlyRoom || nodes.contains(seat.node()))
                        .map(seat -> requireNonNull(seat.pod())),
                round);
        planner.overridden().stream()
                .filter(holder -> requireNonNull(holder.hold().reservation()).seats().stream()
                        .anyMatch(seat -> nodes.contains(seat.node())))
                .forEach(reservations::revoke);
        return claimant.gang();
    }

    private boolean hasGrounds(Line line, Round round) {
        Line.Claim claim = line.key.particulars().claim();
        if (claim == null
                || (line.awaitsAdmission()
                        ? isAnotherExpected(line.key.queue(), round)
                        : claim.readiness() == Line.Readiness.LACKS_PODS)) {
            return false;
        }
        if (claimants.refresh()) {
            pacing.spend(cluster.gangs().all().size() / 16, round);
        }
        return claimants.hasGrounds(line)
                || chooser.possible(line).stream().anyMatch(option -> claimants.hasGrounds(option.line()));
    }

    /** Every gang of a backlog would count on the same victims, so they are admitted one at a time. */
    private boolean isAnotherExpected(QueueAccount queue, Round round) {
        Expected other = expected.get(queue);
        if (other != null
                && other.gang().facts() != null
                && other.until().isAfter(round.now())
                && (other.gang().roster().isEmpty()
                        || !other.gang().forecast().outstanding().isEmpty())) {
            remind(other.until());
            return true;
        }
        expected.remove(queue);
        return false;
    }

    private void remind(Instant time) {
        if (time.isAfter(cluster.now()) && (retryAt == null || time.isBefore(retryAt))) {
            retryAt = time;
        }
    }
}
