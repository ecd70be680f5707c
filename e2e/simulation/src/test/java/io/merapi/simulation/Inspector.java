package io.merapi.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Node;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroup;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Looks at the objects again and again once the faults have stopped, and fails the run when something wrong lasts too long. */
final class Inspector {
    /** Longer than any delay that the services have after a fault. */
    private static final Duration PROMPTLY = Duration.ofMinutes(3);

    /** A back-off, and room that is held for a group's unused minResources, last up to 10 minutes. */
    private static final Duration BACK_OFF = Duration.ofMinutes(15);

    private static final String QUOTA_SPENT = "ResourceQuotaSpent";
    private static final Duration OVERDUE = Duration.ofMinutes(10);

    private static final Duration DAY = Duration.ofDays(1);
    private static final double MOST_IDLE = 0.1;

    /** Something that is wrong if it lasts longer than {@code bound}. Its text tells it from others. */
    private record Finding(String text, Duration bound) {}

    /** For so many seconds until {@code at}, the whole cluster might as well have stood still. */
    private record Loss(Instant at, double seconds) {}

    private final World world;
    private final Store store;
    private final Demands demands;
    private final Map<String, Instant> rejectedAt = new HashMap<>();
    private final Deque<Loss> losses = new ArrayDeque<>();
    private final List<Finding> findings = new ArrayList<>();
    private Map<Finding, Instant> since = new HashMap<>();
    private Duration longestHold;
    private double idleShare;
    private int seenChanges;

    Inspector(World world) {
        this.world = world;
        this.store = world.store();
        this.demands = new Demands(world);
        // A hold has to outlast the pods in its room: their run, and then their termination.
        this.longestHold = Duration.ofHours(1L
                + (world.dice().has(Feature.LONG_JOBS) ? 1 : 0)
                + (world.dice().has(Feature.SLOW_TERMINATION) || world.dice().has(Feature.EXTREME_NUMBERS) ? 1 : 0));
        store.observe(event -> {
            if (event.object().turnedAway()) {
                rejectedAt.put(event.object().node(), event.at());
            }
        });
    }

    /** From now on, a gang that fits may wait no longer than this for room that is held for another. */
    void limitHolds(Duration longest) {
        longestHold = longest;
    }

    /** Lets the time pass, but stops as soon as it is {@code done}. */
    void watch(Duration span, BooleanSupplier done) {
        Duration step = Duration.ofMinutes(1);
        for (long steps = span.dividedBy(step); steps > 0 && !done.getAsBoolean(); steps--) {
            world.time().runFor(step);
            ErrorLog.inspect();
            inspect(step);
        }
    }

    private void inspect(Duration step) {
        Instant now = world.time().instant();
        if (seenChanges != store.history().size()
                || !findings.isEmpty()
                || store.pods().anyMatch(Stored::terminating)) {
            seenChanges = store.history().size();
            findAll(now);
        }
        Map<Finding, Instant> lasting = new HashMap<>();
        for (Finding finding : findings) {
            Instant first = since.getOrDefault(finding, now);
            lasting.put(finding, first);
            Violation.unless(first.plus(finding.bound()).isAfter(now), () -> finding.text() + ", since " + first);
        }
        since = lasting;
        if (idleShare > 0) {
            losses.add(new Loss(now, idleShare * step.toSeconds()));
            losses.removeIf(loss -> loss.at().plus(DAY).isBefore(now));
            Violation.unless(
                    losses.stream().mapToDouble(Loss::seconds).sum() <= MOST_IDLE * DAY.toSeconds(),
                    () -> "over a tenth of a day's capacity stood idle beside work that fits");
        }
    }

    private void findAll(Instant now) {
        findings.clear();
        Layout layout = demands.layout();
        int usable = 0;
        for (Stored group : store.all(PodGroup.class)) {
            if (!group.phase().equals("Completed") && demands.settled(group).count() < group.minMember()) {
                inspectWait(group);
                usable += inspectRoom(group, layout, now);
            }
        }
        int free = layout.nodes().values().stream()
                .mapToInt(node -> Math.max(0, layout.free(node).cpus()))
                .sum();
        int total = layout.nodes().values().stream()
                .mapToInt(node -> node.allocatable().cpus())
                .sum();
        idleShare = (double) Math.min(usable, free) / Math.max(1, total);
        for (Stored job : store.all(Job.class)) {
            if (job.phase().equals("Pending")
                    && job.status().at("/state/reason").asText().isEmpty()) {
                findings.add(new Finding(job + " waits for no reason", PROMPTLY));
            }
            store.pods()
                    .filter(pod -> pod.owner().equals(job.uid)
                            && pod.isLost(layout.nodes(), now)
                            && Auditor.mayForceDelete(pod, job))
                    .forEach(pod -> findings.add(new Finding(pod + " is lost, and its job waits for it", PROMPTLY)));
        }
    }

    private void inspectWait(Stored group) {
        if (demands.members(group).anyMatch(Stored::terminating)) {
            return;
        }
        if (group.reason("Unschedulable").isEmpty()) {
            findings.add(new Finding(group + " waits for no reason" + pods(group), PROMPTLY));
        }
        // A gang that has lost a member is Unknown, and one that waits to grow is Running.
        if (demands.members(group).anyMatch(Stored::takesRoom)
                && !(Set.of("Unknown", "Running").contains(group.phase()) && wasWhole(group))) {
            findings.add(new Finding(group + " stays half bound, and never was whole" + pods(group), PROMPTLY));
        }
    }

    /** Returns the CPUs that the group could use now. */
    private int inspectRoom(Stored group, Layout layout, Instant now) {
        List<Layout.Wanted> lacking = demands.lacking(group);
        String reason = group.reason("Unschedulable").orElse("no reason");
        // A preemptor does not give up the room that it holds to try a node that has rejected pods before.
        Predicate<Stored> sound = node -> !rejectedAt.containsKey(node.name)
                || (rejectedAt.get(node.name).plus(BACK_OFF).isBefore(now) && !reason.equals("WaitingForEvictions"));
        if (lacking.isEmpty() || !layout.fits(group, lacking, sound) || !demands.canHavePods(group)) {
            return 0;
        }
        boolean held = store.all(PodGroup.class).stream().anyMatch(other -> !other.equals(group) && holdsRoom(other));
        findings.add(new Finding(group + " would fit, but waits while room is held" + pods(group), longestHold));
        if (!held && !(reason.equals(QUOTA_SPENT) && mayHoldQuota(group, now))) {
            findings.add(new Finding(
                    group + " would fit, but waits with " + reason + pods(group),
                    reason.equals("GangReleased") || othersHaveUnusedMinResources(group) ? BACK_OFF : PROMPTLY));
        }
        return lacking.stream().mapToInt(pod -> pod.request().cpus()).sum();
    }

    /** A suspended reservation keeps nothing, and a backfill only notes that the group's pods have borrowed their room. */
    private static boolean holdsRoom(Stored group) {
        String annotation = group.annotation(Manifests.HOLD);
        JsonNode hold = Manifests.read(annotation.isEmpty() ? "{}" : annotation);
        return hold.has("cause")
                && !hold.path("cause").asText().equals("backfill")
                && !hold.path("suspended").asBoolean();
    }

    /** Quota is kept for another gang that waits for it, once that is overdue or if it has begun. */
    private boolean mayHoldQuota(Stored group, Instant now) {
        return store.all(PodGroup.class).stream()
                .filter(other ->
                        !other.equals(group) && other.reason("Unschedulable").equals(Optional.of(QUOTA_SPENT)))
                .anyMatch(other -> other.created().plus(OVERDUE).isBefore(now)
                        || demands.members(other).anyMatch(Stored::takesRoom));
    }

    private boolean othersHaveUnusedMinResources(Stored group) {
        return store.all(PodGroup.class).stream()
                .filter(other -> !other.equals(group)
                        && other.admitted()
                        && demands.jobOf(other).isEmpty())
                .anyMatch(other -> !other.phase().equals("Completed")
                        && demands.members(other)
                                        .filter(pod -> pod.takesRoom() && !pod.terminating())
                                        .count()
                                < other.promisedPods()
                        && (demands.members(other).anyMatch(Stored::takesRoom)
                                || demands.members(other).allMatch(Stored::finished)));
    }

    /** A gang that gets new pods now and then may be caught at a bad moment each time, so its bound pods are part of a finding. */
    private String pods(Stored group) {
        List<String> bound = demands.members(group)
                .filter(Stored::takesRoom)
                .map(pod -> pod.uid)
                .toList();
        return bound.isEmpty() ? "" : " beside its pods " + bound;
    }

    /** Whether as many of its pods have been bound as its least minimum. */
    private boolean wasWhole(Stored group) {

        return store.history().stream()
                        .map(Store.Event::object)
                        .filter(pod ->
                                pod.group().equals(group.name) && !pod.node().isEmpty())
                        .map(pod -> pod.name)
                        .distinct()
                        .count()
                >= store.leastMinMember(group.name);
    }

    /** Other schedulers' pods may overbook a node by themselves, and what already ran when the scheduler took the lead is left alone. */
    void inspectNodes(Instant schedulerLeadsSince) {
        for (Stored node : store.all(Node.class)) {
            if (!node.schedulable() || Room.sum(on(node)).fitsIn(node.allocatable())) {
                continue;
            }
            Set<String> pods = on(node).map(pod -> pod.uid).collect(Collectors.toSet());
            Room inherited = Room.sum(store.history().stream()
                    .filter(event -> pods.contains(event.object().uid)
                            && event.at().isBefore(schedulerLeadsSince)
                            && event.object().phase().equals("Running")
                            && !event.before().phase().equals("Running"))
                    .map(Store.Event::object));
            Room foreign = Room.sum(on(node).filter(pod -> !pod.ours()));
            Violation.unless(
                    !foreign.fitsIn(node.allocatable()) || !inherited.fitsIn(node.allocatable()),
                    () -> node + " stays overbooked");
        }
    }

    private Stream<Stored> on(Stored node) {
        return store.pods()
                .filter(pod ->
                        pod.takesRoom() && !pod.terminating() && pod.node().equals(node.name));
    }

    /** Something that could run on the empty cluster, and has not run to its end. */
    Optional<Stored> unfinished() {
        return Stream.of(
                        store.pods().filter(Stored::takesRoom),
                        store.all(Job.class).stream()
                                .filter(job -> !Auditor.isOver(job)
                                        && store.all(PodGroup.class).stream()
                                                .noneMatch(
                                                        group -> group.owner().equals(job.uid))),
                        store.all(PodGroup.class).stream()
                                .filter(group -> (!group.phase().equals("Completed")
                                                || demands.jobOf(group).isPresent())
                                        && (demands.couldRun(group) || isBackingOff(group))),
                        store.pods()
                                .filter(pod -> !pod.finished() && pod.group().isEmpty()),
                        store.all(Command.class).stream())
                .flatMap(objects -> objects)
                .findFirst();
    }

    private static boolean isBackingOff(Stored group) {
        return group.reason("Unschedulable")
                .filter(Set.of("GangReleased", "RejectedByNode")::contains)
                .isPresent();
    }

    /** The gangs that were scaled beyond the cluster as they ran are not the scheduler's to stop. This gives their jobs, or else their pods. */
    List<Stored> overgrown() {
        return store.all(PodGroup.class).stream()
                .filter(group -> demands.members(group).anyMatch(Stored::takesRoom) && !demands.couldRun(group))
                .flatMap(group -> demands.jobOf(group).map(Stream::of).orElseGet(() -> demands.members(group)))
                .toList();
    }
}
