package io.merapi.scheduler.model;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.placement.Architectures;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.facts.Arrangement;
import io.merapi.scheduler.facts.Conduct;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.GroupReport;
import io.merapi.scheduler.resources.Amounts;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A PodGroup and the pods that name it. Either may exist without the other. */
public final class Gang {
    private final String namespace;
    private final String name;
    private final Roster roster = new Roster();
    private final Forecast forecast = new Forecast();
    private final Growth growth = new Growth();
    private final StartedMinimum startedMinimum = new StartedMinimum(this);
    private final GangPriority priority;
    private final Hold hold;
    private Progress progress = new Progress();
    private Reported<GroupReport> reported = new Reported<>();
    private Balance quota = Balance.ZERO;
    private Map<List<Shape>, Long> demand = Map.of();

    @Nullable
    GroupFacts facts;

    @Nullable
    QueueAccount queue;

    /** The queue that its group names, which need not exist. Empty without a group. */
    String queueName = "";

    Minimum minimum = Minimum.ONE;
    Amounts minResources = Amounts.NONE;
    Amounts used = Amounts.NONE;
    Map<String, List<String>> images = Map.of();
    Architectures architectures = Architectures.UNSAID;
    GpuTasks gpus = GpuTasks.NONE;

    Gang(String namespace, String name, Seats seats, PriorityClasses classes) {
        this.priority = new GangPriority(this, classes);
        this.namespace = namespace;
        this.name = name;
        this.hold = new Hold(this, seats);
    }

    public String namespace() {
        return namespace;
    }

    /** Empty for the stand-in that collects a namespace's pods that name no group. */
    public String name() {
        return name;
    }

    public String key() {
        return namespace + "/" + name;
    }

    public @Nullable GroupFacts facts() {
        return facts;
    }

    /** Null while the group or its queue does not exist. */
    public @Nullable QueueAccount queue() {
        return queue;
    }

    public Roster roster() {
        return roster;
    }

    public Forecast forecast() {
        return forecast;
    }

    public Growth growth() {
        return growth;
    }

    public StartedMinimum startedMinimum() {
        return startedMinimum;
    }

    public GangPriority priority() {
        return priority;
    }

    public Hold hold() {
        return hold;
    }

    public Progress progress() {
        return progress;
    }

    public Reported<GroupReport> reported() {
        return reported;
    }

    /** Initializers go one by one, since the rest of their gang cannot exist before they have run. */
    public Minimum minimum() {
        return roster.isInitializing() ? Minimum.ONE : startedMinimum.inForce();
    }

    public Amounts minResources() {
        return minResources;
    }

    /** The room of its bound pods and of its hold. */
    public Amounts used() {
        return used;
    }

    /** What the minimum lacks, counting the pods in these stages and those whose work is done. */
    public Minimum missing(Set<Stage> counted) {
        return missing(minimum(), counted, false);
    }

    Minimum missing(Minimum of, Set<Stage> counted) {
        return missing(of, counted, false);
    }

    /** What the minimum lacks room for. */
    public Minimum unseated() {
        return missing(minimum(), Stage.WITH_ROOM, true);
    }

    private Minimum missing(Minimum of, Set<Stage> stages, boolean withOpenSeats) {
        Set<Stage> counted = withDone(stages);
        return of.less(
                roster.count(counted) + (long) (withOpenSeats ? hold.openSeats() : 0),
                role -> roster.count(role, counted) + (long) (withOpenSeats ? hold.openSeats(role) : 0));
    }

    private Set<Stage> withDone(Set<Stage> stages) {
        var counted = EnumSet.copyOf(stages);
        counted.add(Stage.SUCCEEDED);
        // The job controller does not replace a failed pod, so the others must not wait for that. Other owners do.
        if (forecast.exists()) {
            counted.add(Stage.FAILED);
        }
        return counted;
    }

    /** How many placed pods it could lose and still have its minimum. Without its group the minimum is unknown, so it can lose none. */
    public int surplus() {
        return facts != null && missing(Stage.PLACED).isMet()
                ? roster.count(withDone(Stage.PLACED)) - minimum().total()
                : 0;
    }

    /** The same, going by the minimum of one role alone. */
    public int surplus(String role) {
        return roster.count(role, withDone(Stage.PLACED)) - minimum().of(role);
    }

    /** A sub-group cannot do without any of its pods. */
    public boolean canSpare(Member pod) {
        return pod.bonds.subGroup() == null && surplus(pod.facts.role()) > 0 && surplus() > 0;
    }

    /** The pods that have room, or need none any more. */
    public List<Member> provided() {
        return roster.in(withDone(Stage.WITH_ROOM));
    }

    /** Those of its pods that are staying, and of those to come. */
    public List<Seat> seats() {
        return Stream.concat(roster.in(Stage.WITH_ROOM).stream().map(pod -> requireNonNull(pod.seat)), hold.open())
                .toList();
    }

    public Arrangement arrangement() {
        return facts == null ? Arrangement.NONE : facts.terms().arrangement();
    }

    public Architectures architectures() {
        return architectures;
    }

    /** The architecture of a node that it has room on, or empty. */
    public String architectureInUse() {
        return Stream.concat(roster.some(Stage.WITH_ROOM).map(pod -> requireNonNull(pod.seat)), hold.open())
                .flatMap(seat -> Stream.ofNullable(seat.node().pool()))
                .map(Pool::architecture)
                .findFirst()
                .orElse("");
    }

    public GpuTasks gpus() {
        return gpus;
    }

    public Conduct conduct() {
        return facts == null ? Conduct.USUAL : facts.terms().conduct();
    }

    public List<String> images(String role) {
        return images.getOrDefault(role, List.of());
    }

    /** When its estimate runs out, counting from now if it has not started. Null without an estimate. */
    public @Nullable Instant expectedEnd(Instant now) {
        Duration estimate = conduct().estimate();
        return estimate == null
                ? null
                : requireNonNullElse(progress.startedAt, now).plus(estimate);
    }

    void noteStart(Instant time) {
        if (progress.startedAt == null || time.isBefore(progress.startedAt)) {
            progress.startedAt = time;
        }
    }

    void noteImages(String role, List<String> names) {
        if (!names.isEmpty() && !names.equals(images.get(role))) {
            images = images.isEmpty() ? new HashMap<>() : images;
            images.put(role, names);
        }
    }

    /** How many of its pods have been seen on a node, ended or not. */
    public int started() {
        return roster.count(Stage.CONFIRMED) + roster.count(Stage.SUCCEEDED) + roster.count(Stage.FAILED);
    }

    /** Whether it ran to its end, and nothing has come since. */
    public boolean isOver() {
        return facts != null && facts.report().phase() == PodGroupPhase.COMPLETED && roster.unfinished() == 0;
    }

    /** Whether some of it is on nodes, but less than its minimum. A running gang whose minimum has been raised is not partial for that. */
    public boolean isPartial() {
        return roster.count(Stage.PLACED) > 0 && !missing(Stage.PLACED).isMet() && !startedMinimum.isGrowing();
    }

    /** The pods, existing or forecast, that have no seat. */
    public Map<Slot, Integer> wanting() {
        var wanting = new LinkedHashMap<Slot, Integer>();
        roster.waiting().forEach((slot, pods) -> wanting.put(slot, pods.size()));
        forecast.outstanding().forEach((lot, count) -> {
            if (count > hold.openSeats(lot)) {
                wanting.merge(forecast.slot(lot), count - hold.openSeats(lot), (a, b) ->
                        (int) Math.min(Integer.MAX_VALUE, (long) a + b));
            }
        });
        return wanting;
    }

    /** Replaces what the gang has on its queue's books besides seats. */
    public void book(Balance newQuota, Map<Slot, Integer> wanting, Leeway leeway) {
        if (queue != null) {
            Map<List<Shape>, Long> newDemand = wanting.isEmpty() ? Map.of() : new LinkedHashMap<>();
            wanting.forEach((slot, pods) -> newDemand.merge(leeway.shapes(slot), (long) pods, Long::sum));
            queue.replaceQuota(quota, newQuota);
            newDemand.forEach(queue::want);
            for (var entry : demand.entrySet()) {
                queue.want(entry.getKey(), -entry.getValue());
            }
            queue.seat(this, !used.isZero());
            quota = newQuota;
            demand = newDemand;
        }
    }

    public void bookNothing() {
        book(Balance.ZERO, Map.of(), Leeway.NONE);
    }

    /** A group of the same name that comes later starts afresh. */
    void forgetGroup() {
        Takeover takeover = progress.takeover;
        Instant startedAt = progress.startedAt;
        facts = null;
        progress = new Progress();
        // Its pods run on, so the estimate of a group that is made anew still counts from their start.
        progress.startedAt = startedAt;
        // Its victims must still be let off.
        progress.takeover = takeover;
        reported = new Reported<>();
        forecast.restart();
        gpus = GpuTasks.NONE;
    }
}
