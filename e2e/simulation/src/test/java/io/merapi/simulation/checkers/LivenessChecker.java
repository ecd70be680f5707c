package io.merapi.simulation.checkers;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.simulation.cluster.SimulatedCluster;
import io.merapi.simulation.objects.ManifestFactory;
import io.merapi.simulation.objects.ObjectChange;
import io.merapi.simulation.objects.ObjectView;
import io.merapi.simulation.objects.RecordedObjects;
import io.merapi.simulation.placement.DeviceRules;
import io.merapi.simulation.placement.NodeReservationRules;
import io.merapi.simulation.placement.PodPlacements;
import io.merapi.simulation.random.ScenarioFeature;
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
import java.util.stream.Stream;

/**
 * Once the faults have stopped, looks at the objects every minute, and fails the run when something is wrong for too
 * long, such as a gang that fits and still waits.
 */
public final class LivenessChecker {
    /** Longer than any delay that the services have after a fault. */
    private static final Duration PROMPTLY = Duration.ofMinutes(3);

    /** A backoff lasts up to 10 minutes, and so does the capacity hold for a group's unused minResources. */
    private static final Duration BACKOFF = Duration.ofMinutes(15);

    private static final String QUOTA_SPENT = "ResourceQuotaSpent";
    private static final Duration OVERDUE = Duration.ofMinutes(10);

    private static final Duration DAY = Duration.ofDays(1);
    private static final double MAX_IDLE_SHARE = 0.1;

    /**
     * A state that is a violation if it lasts longer than {@code bound}. Findings with equal text are the same state.
     */
    private record SuspectState(String text, Duration bound) {}

    /** Capacity that stood idle in the minute before {@code at}, in seconds of the whole cluster. */
    private record IdleTime(Instant at, double seconds) {}

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
    private final GroupDemand demand;
    private final Map<String, Instant> rejectedAt = new HashMap<>();
    private final Deque<IdleTime> idleTimes = new ArrayDeque<>();
    private final List<SuspectState> suspectStates = new ArrayList<>();
    private Map<SuspectState, Instant> firstSeen = new HashMap<>();
    private Duration longestHold;
    private double idleShare;
    private int seenChanges;

    public LivenessChecker(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.store = cluster.store();
        this.demand = new GroupDemand(cluster);
        // A hold has to outlast the pods that occupy its capacity: their run, and then their termination.
        this.longestHold = Duration.ofHours(1L
                + (cluster.random().has(ScenarioFeature.LONG_JOBS) ? 1 : 0)
                + (cluster.random().has(ScenarioFeature.SLOW_TERMINATION)
                                || cluster.random().has(ScenarioFeature.EXTREME_NUMBERS)
                        ? 1
                        : 0));
        store.observe(change -> {
            if (change.object().wasRejectedByKubelet()) {
                rejectedAt.put(change.object().node(), change.at());
            }
        });
    }

    /** From now on, a gang that fits may wait at most this long for capacity that is held for another. */
    public void limitHolds(Duration longest) {
        longestHold = longest;
    }

    /** Runs the cluster for the span and checks it every minute, but stops as soon as it is {@code done}. */
    public void runAndCheck(Duration span, BooleanSupplier done) {
        Duration step = Duration.ofMinutes(1);
        for (long steps = span.dividedBy(step); steps > 0 && !done.getAsBoolean(); steps--) {
            cluster.clock().runFor(step);
            LoggedErrorChecker.check();
            check(step);
        }
    }

    private void check(Duration step) {
        Instant now = cluster.clock().instant();
        if (seenChanges != store.history().size()
                || !suspectStates.isEmpty()
                || store.pods().anyMatch(ObjectView::isTerminating)) {
            seenChanges = store.history().size();
            findSuspectStates(now);
        }
        Map<SuspectState, Instant> lasting = new HashMap<>();
        for (SuspectState state : suspectStates) {
            Instant first = firstSeen.getOrDefault(state, now);
            lasting.put(state, first);
            InvariantViolation.throwUnless(
                    first.plus(state.bound()).isAfter(now), () -> state.text() + ", since " + first);
        }
        firstSeen = lasting;
        if (idleShare > 0) {
            idleTimes.add(new IdleTime(now, idleShare * step.toSeconds()));
            idleTimes.removeIf(idleTime -> idleTime.at().plus(DAY).isBefore(now));
            InvariantViolation.throwUnless(
                    idleTimes.stream().mapToDouble(IdleTime::seconds).sum() <= MAX_IDLE_SHARE * DAY.toSeconds(),
                    () -> "over a tenth of a day's capacity stood idle beside work that fits");
        }
    }

    private void findSuspectStates(Instant now) {
        suspectStates.clear();
        PodPlacements placements = demand.placements();
        Stream.concat(GpuAccountChecker.wrongAccounts(placements), DeviceRules.wrongAccounts(placements))
                .forEach(text -> suspectStates.add(new SuspectState(text, PROMPTLY)));
        checkReservedNodesAreEmptied(placements, now);
        int usable = 0;
        for (ObjectView group : store.all(PodGroup.class)) {
            if (!group.phase().equals("Completed")
                    && demand.placedOrFinishedPods(group).count() < group.minMember()) {
                checkWaitReason(group);
                usable += checkWouldFit(group, placements, now);
            }
        }
        int free = placements.nodes().values().stream()
                .mapToInt(node -> Math.max(0, placements.free(node).cpus()))
                .sum();
        int total = placements.nodes().values().stream()
                .mapToInt(node -> node.allocatable().cpus())
                .sum();
        idleShare = (double) Math.min(usable, free) / Math.max(1, total);
        for (ObjectView job : store.all(Job.class)) {
            if (job.phase().equals("Pending")
                    && job.status().at("/state/reason").asText().isEmpty()) {
                suspectStates.add(new SuspectState(job + " waits for no reason", PROMPTLY));
            }
            store.pods()
                    .filter(pod -> pod.ownerUid().equals(job.uid())
                            && pod.isLost(placements.nodes(), now)
                            && WriteChecker.mayForceDelete(pod, job))
                    .forEach(pod ->
                            suspectStates.add(new SuspectState(pod + " is lost, and its job waits for it", PROMPTLY)));
        }
    }

    private NodeReservationRules nodeReservations(PodPlacements placements, Instant now) {
        return new NodeReservationRules(
                store.all(NodeReservation.class), store.all(QueuePolicy.class), placements, now);
    }

    private void checkReservedNodesAreEmptied(PodPlacements placements, Instant now) {
        NodeReservationRules reservations = nodeReservations(placements, now);
        placements.nodes().values().stream()
                .filter(reservations::mustBeEmpty)
                .flatMap(node -> store.pods().filter(pod -> pod.node().equals(node.name())))
                .filter(pod -> pod.usesOurScheduler()
                        && pod.occupiesNode()
                        && !pod.isTerminating()
                        && !pod.group().isEmpty())
                .forEach(pod -> suspectStates.add(new SuspectState(pod + " stays on a node in maintenance", BACKOFF)));
    }

    private void checkWaitReason(ObjectView group) {
        if (demand.podsOf(group).anyMatch(ObjectView::isTerminating)) {
            return;
        }
        if (group.conditionReason("Unschedulable").isEmpty()) {
            suspectStates.add(new SuspectState(group + " waits for no reason" + describeBoundPods(group), PROMPTLY));
        }
        // A gang that has lost a pod is in the phase Unknown, and one that waits to grow is Running.
        if (demand.podsOf(group).anyMatch(ObjectView::occupiesNode)
                && !(Set.of("Unknown", "Running").contains(group.phase()) && everReachedMinimum(group))) {
            suspectStates.add(new SuspectState(
                    group + " stays half bound, and never had its minimum" + describeBoundPods(group), PROMPTLY));
        }
    }

    /** Adds findings if the group waits although it would fit, and returns the CPUs that it could use now. */
    private int checkWouldFit(ObjectView group, PodPlacements placements, Instant now) {
        List<PodPlacements.UnplacedPod> missing = demand.missingPods(group);
        String reason = group.conditionReason("Unschedulable").orElse("no reason");
        // A preemptor does not give up the capacity that it holds in order to try a node that has rejected pods before.
        Predicate<ObjectView> usable = node -> !rejectedAt.containsKey(node.name())
                || (rejectedAt.get(node.name()).plus(BACKOFF).isBefore(now) && !reason.equals("WaitingForEvictions"));
        NodeReservationRules reservations = nodeReservations(placements, now);
        boolean begun = demand.podsOf(group).anyMatch(pod -> !pod.node().isEmpty());
        if (missing.isEmpty()
                || !placements.fits(group, missing, usable.and(node -> reservations.certainlyAllow(group, begun, node)))
                || !demand.canHavePods(group)
                || demand.isHeldByUserLimit(group)
                || demand.isRefusedByPolicy(group)) {
            return 0;
        }
        boolean held =
                store.all(PodGroup.class).stream().anyMatch(other -> !other.equals(group) && holdsCapacity(other));
        suspectStates.add(new SuspectState(
                group + " would fit, but waits while capacity is held" + describeBoundPods(group), longestHold));
        if (!held && !(reason.equals(QUOTA_SPENT) && mayHoldQuota(group, now))) {
            suspectStates.add(new SuspectState(
                    group + " would fit, but waits with " + reason + describeBoundPods(group),
                    reason.equals("GangReleased") || othersHaveUnusedMinResources(group) ? BACKOFF : PROMPTLY));
        }
        return missing.stream().mapToInt(pod -> pod.request().cpus()).sum();
    }

    /**
     * A suspended reservation holds nothing, and the cause backfill only records that the group's pods run on reserved
     * capacity.
     */
    private static boolean holdsCapacity(ObjectView group) {
        String annotation = group.annotation(ManifestFactory.HOLD);
        JsonNode hold = ManifestFactory.read(annotation.isEmpty() ? "{}" : annotation);
        return hold.has("cause")
                && !hold.path("cause").asText().equals("backfill")
                && !hold.path("suspended").asBoolean();
    }

    /**
     * The scheduler holds ResourceQuota for another gang that waits for it, if that gang is older than 10 minutes or
     * has a pod on a node.
     */
    private boolean mayHoldQuota(ObjectView group, Instant now) {
        return store.all(PodGroup.class).stream()
                .filter(other -> !other.equals(group)
                        && other.conditionReason("Unschedulable").equals(Optional.of(QUOTA_SPENT)))
                .anyMatch(other -> other.created().plus(OVERDUE).isBefore(now)
                        || demand.podsOf(other).anyMatch(ObjectView::occupiesNode));
    }

    private boolean othersHaveUnusedMinResources(ObjectView group) {
        return store.all(PodGroup.class).stream()
                .filter(other -> !other.equals(group)
                        && other.isEnqueued()
                        && demand.jobOf(other).isEmpty())
                .anyMatch(other -> !other.phase().equals("Completed")
                        && demand.podsOf(other)
                                        .filter(pod -> pod.occupiesNode() && !pod.isTerminating())
                                        .count()
                                < other.minResourcesPods()
                        && (demand.podsOf(other).anyMatch(ObjectView::occupiesNode)
                                || demand.podsOf(other).allMatch(ObjectView::isFinished)));
    }

    /**
     * The text of a finding names the gang's bound pods. Otherwise a gang that gets new pods now and then could be
     * caught incomplete at each check, and seem stuck.
     */
    private String describeBoundPods(ObjectView group) {
        List<String> bound = demand.podsOf(group)
                .filter(ObjectView::occupiesNode)
                .map(pod -> pod.uid())
                .toList();
        return bound.isEmpty() ? "" : " beside its pods " + bound;
    }

    /** Whether the group has ever had as many pods bound as its lowest minMember. */
    private boolean everReachedMinimum(ObjectView group) {

        return store.history().stream()
                        .map(ObjectChange::object)
                        .filter(pod ->
                                pod.group().equals(group.name()) && !pod.node().isEmpty())
                        .map(pod -> pod.name())
                        .distinct()
                        .count()
                >= store.lowestMinMember(group.name());
    }

    /** An object whose work could run on the empty cluster, and has not finished. */
    public Optional<ObjectView> findUnfinishedWork() {
        return Stream.of(
                        store.pods().filter(ObjectView::occupiesNode),
                        store.all(Job.class).stream()
                                .filter(job -> !WriteChecker.hasEnded(job)
                                        && store.all(PodGroup.class).stream()
                                                .noneMatch(group ->
                                                        group.ownerUid().equals(job.uid()))),
                        store.all(PodGroup.class).stream()
                                .filter(group -> (!group.phase().equals("Completed")
                                                || demand.jobOf(group).isPresent())
                                        && (demand.couldRun(group) || isBackingOff(group))),
                        store.pods()
                                .filter(pod -> !pod.isFinished() && pod.group().isEmpty()),
                        store.all(Command.class).stream())
                .flatMap(objects -> objects)
                .findFirst();
    }

    private static boolean isBackingOff(ObjectView group) {
        return group.conditionReason("Unschedulable")
                .filter(Set.of("GangReleased", "RejectedByNode")::contains)
                .isPresent();
    }

    /**
     * The scheduler does not stop a running gang that was scaled beyond the cluster. This returns the jobs of such
     * gangs, or their pods where there is no job.
     */
    public List<ObjectView> gangsLargerThanCluster() {
        return store.all(PodGroup.class).stream()
                .filter(group -> demand.podsOf(group).anyMatch(ObjectView::occupiesNode) && !demand.couldRun(group))
                .flatMap(group -> demand.jobOf(group).map(Stream::of).orElseGet(() -> demand.podsOf(group)))
                .toList();
    }
}
