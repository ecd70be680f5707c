package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.NodeState;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.Queues;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.TdmPlugin;
import io.merapi.scheduler.resources.Amounts;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Wakes the sleeping lines for which something has changed, and no others. */
final class Alarms {
    private static final int FEW_NODES = 64;

    private final Cluster cluster;
    private final Lines lines;
    private final Review review;
    private final Reservations reservations;
    private final Seating seating;
    private final Policy policy;
    private long claimEvents;
    private final Set<NodeState> freedNodes = new HashSet<>();
    private @Nullable Amounts mostFreed;
    private Amounts freeBesideGuarantees = Amounts.NONE;
    private long layout;
    private long promiseReleases;
    private long quotaReleases;
    private long reopenings;
    private long surroundings;
    private long rejections;
    private Set<String> openZones = Set.of();

    Alarms(Cluster cluster, Policy policy, Lines lines, Review review, Seating seating, Reservations reservations) {
        this.policy = policy;
        this.seating = seating;
        this.reservations = reservations;
        this.cluster = cluster;
        this.lines = lines;
        this.review = review;
    }

    void ring() {
        Queues queues = cluster.queues();
        if (layout != cluster.layout()) {
            layout = cluster.layout();
            review.sizedByNodes().forEach(cluster.gangs()::touch);
            seating.awaiting().forEach(cluster.gangs()::touch);
            lines.wake(_ -> true);
        }
        if (rejections != cluster.rejections().version()) {
            rejections = cluster.rejections().version();
            lines.wake(Line::waitsForRoom);
        }
        Set<String> zones = policy.tdm().map(TdmPlugin::openZones).orElse(Set.of());
        if (surroundings != cluster.surroundings() || !zones.equals(openZones)) {
            surroundings = cluster.surroundings();
            openZones = zones;
            lines.wake(this::isKeptByRules);
        }
        if (promiseReleases != queues.promiseReleases()) {
            promiseReleases = queues.promiseReleases();
            // A line that the nodes themselves keep waiting gains nothing.
            lines.wake(line -> line.awaitsAdmission() && !line.hopeless && line.scarce == null);
        }
        // A guarantee that its owner starts to use is no longer kept, so under guarantees even taking room can unblock.
        Amounts free = queues.guaranteed().isEmpty()
                ? Amounts.NONE
                : Pool.sum(cluster.nodes().pools(), Pool::free);
        Set<NodeState> vacated = cluster.seats().takeVacated();
        if (!vacated.isEmpty() || claimEvents != cluster.claimEvents() || reopenings != queues.reopenings()) {
            claimEvents = cluster.claimEvents();
            seating.awaiting().forEach(cluster.gangs()::touch);
        }
        if (!vacated.isEmpty() || !free.equals(freeBesideGuarantees) || reopenings != queues.reopenings()) {
            reopenings = queues.reopenings();
            freeBesideGuarantees = free;
            freedNodes.addAll(vacated);
            mostFreed = null;
            lines.stir(this::freedRoomMayHelp);
        }
        if (!vacated.isEmpty() || quotaReleases != queues.quotaReleases()) {
            quotaReleases = queues.quotaReleases();
            lines.revote();
        }
    }

    /**
     * False only if the line's reason is sure to hold: its pools have too little of the scarce resource, or no freed node has
     * enough for any of its pods.
     */
    boolean freedRoomMayHelp(Line line) {
        if (line.hopeless
                || line.waitsFor(Wait.Reason.BEHIND_IN_QUEUE)
                || line.waitsFor(Wait.Reason.QUEUE_AT_JOB_LIMIT)) {
            return false;
        }
        if (reservations.mayLookPast(line)) {
            return true;
        }
        if (lacksInTotal(line) || lacksAnyGpu(line)) {
            return false;
        }
        Wait wait = requireNonNull(line.wait);
        for (Need.Supply supply : line.key.need().supplies()) {
            Wait own = wait.of(supply.slot());
            Integer scarce = own.scarce();
            long each = scarce == null ? 0 : supply.slot().shape().request().get(scarce);
            if (scarce == null
                    ? !own.reason().isHopeless()
                    : each > 0 && each <= mostFreed().get(scarce)) {
                return true;
            }
        }
        return line.key.need().supplies().isEmpty();
    }

    /** A pod whose claim has gone has a new reason to give, even while it also lacks room. */
    private boolean isKeptByRules(Line line) {
        return line.key.need().supplies().stream()
                .anyMatch(supply -> supply.slot().bonds().ties().hasClaims()
                        || (line.scarce == null && policy.judges(line.first(), supply.slot())));
    }

    private static boolean lacksInTotal(Line line) {
        Integer scarce = line.scarce;
        if (scarce == null) {
            return false;
        }
        long free = 0;
        for (Pool pool : line.pools) {
            free = Amounts.sum(free, pool.free().get(scarce));
        }
        return line.scarceNeeded > free;
    }

    /** A line that may choose among kinds has no one scarce resource. */
    private boolean lacksAnyGpu(Line line) {
        return !line.leeway().isNone()
                && line.waitsFor(Wait.Reason.NOT_ENOUGH_RESOURCES)
                && line.key.need().supplies().stream()
                        .allMatch(supply ->
                                line.leeway().tasks().containsKey(supply.slot().role()))
                && cluster.nodes().pools().stream()
                        .noneMatch(pool -> cluster.resources().hasGpus(pool.free()));
    }

    /** With many freed nodes, looking at them all after each placement would cost more than the bound saves. */
    void roomTaken() {
        if (freedNodes.size() <= FEW_NODES) {
            mostFreed = null;
        }
    }

    /** Every line has had its chance at the room that was freed. */
    void reset() {
        freedNodes.clear();
        mostFreed = null;
    }

    private Amounts mostFreed() {
        if (mostFreed == null) {
            mostFreed = freedNodes.stream().map(NodeState::free).reduce(Amounts.NONE, Amounts::max);
        }
        return mostFreed;
    }
}
