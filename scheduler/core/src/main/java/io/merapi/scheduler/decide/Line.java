package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNullElse;

import io.merapi.scheduler.facts.Arrangement;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Leeway;
import io.merapi.scheduler.model.Nodes;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.placement.Attempt;
import io.merapi.scheduler.placement.Need;
import io.merapi.scheduler.placement.Placer;
import io.merapi.scheduler.plugins.Standing;
import io.merapi.scheduler.resources.Amounts;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The gangs that wait for the same thing, in job order. If the first cannot have it none can, so they sleep and wake as one. */
final class Line {
    /**
     * What the gangs have in common.
     *
     * @param urgent whether the gangs go before all others: they are partly bound, or have lost room that they had won
     * @param minResources what the gangs ask of admission, or null once they are admitted
     */
    record Key(
            QueueAccount queue,
            Need need,
            boolean urgent,
            @Nullable Amounts minResources,
            Particulars particulars) {}

    /**
     * What else sets gangs apart. Each is left out wherever it could make no difference.
     *
     * @param sole the gang, if it is like no other: it has an arrangement or a reservation
     * @param leeway the other kinds of GPU that the gangs could have now
     * @param architecture for gangs that must stay on one, the one that they are on or empty
     * @param stake how the gangs stand to the {@link Bookings}
     * @param newcomer whether the gangs would add to the jobs that run in a queue which limits them
     */
    record Particulars(
            @Nullable Sole sole,
            boolean newcomer,
            ResourceQuotas.@Nullable Ask quota,
            @Nullable Claim claim,
            Leeway leeway,
            @Nullable String architecture,
            Bookings.Stake stake) {}

    record Sole(Gang gang, Arrangement arrangement) {}

    /**
     * On what footing the gangs may take the room of others.
     *
     * @param whole for drivers that were admitted and have yet to start, the minResources of their groups
     */
    record Claim(
            Readiness readiness,
            int priority,
            boolean extra,
            boolean revocable,
            Set<String> displacedBy,
            Amounts whole) {}

    enum Readiness {
        /** Nobody is evicted for pods that may never come. */
        LACKS_PODS,
        /** Its pods have preemptionPolicy Never. */
        DECLINES,
        /** Kubelets have rejected its pods in the room of its last victims. */
        BACKS_OFF,
        READY;

        /** Why the gangs take only room that needs no victim, or null. */
        @Nullable
        String objection() {
            return switch (this) {
                case DECLINES -> "it could evict other pods, but has preemptionPolicy: Never";
                case BACKS_OFF ->
                    "it evicts nobody for a while, because kubelets keep rejecting its pods once its victims have left";
                case LACKS_PODS, READY -> null;
            };
        }
    }

    enum State {
        AWAKE,
        /** Woken only because room was freed, which may be taken by the time that its turn comes. */
        STIRRING,
        ASLEEP
    }

    final Key key;
    final NavigableSet<Standing> gangs;
    State state = State.AWAKE;

    @Nullable
    Wait wait;

    /** What its last attempt asked for, and of which pools. */
    Amounts asked = Amounts.NONE;

    List<Pool> pools = List.of();

    // What a sweep asks of the wait, kept here because it asks every line of a backlog.
    boolean hopeless;

    @Nullable
    Integer scarce;

    long scarceNeeded;

    /** The last pass in which evicting was found not to help, and why if a setting was the cause. */
    long plannedIn = -1;

    String protection = "";

    /** While it waits as HeldForOthers, when it stops heeding those holds. */
    Instant heldUntil = Instant.MAX;

    /** The other choices of GPUs that could ever be met, as of that layout. */
    List<GpuChooser.Option> options = List.of();

    long optionsLayout = -1;

    private @Nullable Wait misfit;
    private long misfitLayout = -1;

    Line(Key key, Comparator<Standing> order) {
        this(key, new TreeSet<>(order));
    }

    private Line(Key key, NavigableSet<Standing> gangs) {
        this.key = key;
        this.gangs = gangs;
    }

    /** The same gangs as they would stand with another need. It is in no order, and is never served. */
    Line supposing(Need need) {
        return new Line(new Key(key.queue(), need, key.urgent(), key.minResources(), key.particulars()), gangs);
    }

    /** Notes what the attempt asks for, and of which pools. */
    Attempt attempt(Placer placer, Nodes nodes) {
        Attempt attempt = placer.attempt(key.queue(), key.need());
        pools = attempt.pools();
        asked = nodes.leastCharge(pools, minResources()).max(attempt.least());
        return attempt;
    }

    Leeway leeway() {
        return key.particulars().leeway();
    }

    /** {@code least} is what its known pods need. */
    void waitFor(Wait cause, Amounts least) {
        wait = cause;
        hopeless = cause.reason().isHopeless();
        scarce = cause.scarce();
        scarceNeeded = scarce == null ? 0 : least.get(scarce);
    }

    boolean waitsFor(Wait.Reason reason) {
        return wait != null && wait.reason() == reason;
    }

    boolean waitsForRoom() {
        return wait != null && wait.reason().isForRoom();
    }

    boolean isAsleep() {
        return state == State.ASLEEP;
    }

    Standing standing() {
        return gangs.first();
    }

    Gang first() {
        return standing().gang();
    }

    boolean awaitsAdmission() {
        return key.minResources() != null;
    }

    Amounts minResources() {
        return requireNonNullElse(key.minResources(), Amounts.NONE);
    }

    /** Why the need could never be met, or null. It is worked out again only when the nodes have changed. */
    @Nullable
    Wait misfit(long layout, Supplier<@Nullable Wait> analysis) {
        if (layout != misfitLayout) {
            misfit = analysis.get();
            misfitLayout = layout;
        }
        return misfit;
    }
}
