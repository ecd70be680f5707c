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
final class LivenessChecker {
    /** Longer than any delay that the services have after a fault. */
    private static final Duration PROMPTLY = Duration.ofMinutes(3);

    /** A back-off, and room that is held for a group's unused minResources, last up to 10 minutes. */
    private static final Duration BACK_OFF = Duration.ofMinutes(15);

    private static final String QUOTA_SPENT = "ResourceQuotaSpent";
    private static final Duration OVERDUE = Duration.ofMinutes(10);

    private static final Duration DAY = Duration.ofDays(1);
    private static final double MAX_IDLE_SHARE = 0.1;

    /** Something that is wrong if it lasts longer than {@code bound}. Its text tells it from others. */
    private record Finding(String text, Duration bound) {}

    /** For so many seconds until {@code at}, the whole cluster might as well have stood still. */
    private record IdleTime(Instant at, double seconds) {}

    private final SimulatedCluster cluster;
    private final RecordedObjects recordedObjects;
    private final GroupDemand demand;
    private final Map<String, Instant> rejectedAt = new HashMap<>();
    private final Deque<IdleTime> idleTimes = new ArrayDeque<>();
    private final List<Finding> findings = new ArrayList<>();
    private Map<Finding, Instant> firstSeen = new HashMap<>();
    private Duration longestHold;
    private double idleShare;
    private int seenChanges;

    LivenessChecker(SimulatedCluster cluster) {
        this.cluster = cluster;
        this.recordedObjects = cluster.store();
        this.demand = new GroupDemand(cluster);
        // A hold has to outlast the pods in its room: their run, and then their termination.
        this.longestHold = Duration.ofHours(1L
                + (cluster.random().has(ScenarioFeature.LONG_JOBS) ? 1 : 0)
                + (cluster.random().has(ScenarioFeature.SLOW_TERMINATION)
                                || cluster.random().has(ScenarioFeature.EXTREME_NUMBERS)
                        ? 1
                        : 0));
        recordedObjects.observe(objectChange -> {
            if (objectChange.object().rejectedByKubelet()) {
                rejectedAt.put(objectChange.object().node(), objectChange.at());
            }
        });
    }

    /** From now on, a gang that fits may wait no longer than this for room that is held for another. */
    void limitHolds(Duration longest) {
        longestHold = longest;
    }

    /** Lets the time pass, but stops as soon as it is {@code done}. */
    void runAndCheck(Duration span, BooleanSupplier done) {
        Duration step = Duration.ofMinutes(1);
        for (long steps = span.dividedBy(step); steps > 0 && !done.getAsBoolean(); steps--) {
            cluster.clock().runFor(step);
            LoggedErrorChecker.check();
            check(step);
        }
    }

    private void check(Duration step) {
        Instant now = cluster.clock().instant();
        if (seenChanges != recordedObjects.history().size()
                || !findings.isEmpty()
                || recordedObjects.pods().anyMatch(ObjectView::terminating)) {
            seenChanges = recordedObjects.history().size();
            findAll(now);
        }
        Map<Finding, Instant> lasting = new HashMap<>();
        for (Finding finding : findings) {
            Instant first = firstSeen.getOrDefault(finding, now);
            lasting.put(finding, first);
            InvariantViolation.throwUnless(
                    first.plus(finding.bound()).isAfter(now), () -> finding.text() + ", since " + first);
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

    private void findAll(Instant now) {
        findings.clear();
        PodPlacements placements = demand.placements();
        int usable = 0;
        for (ObjectView group : recordedObjects.all(PodGroup.class)) {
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
        for (ObjectView job : recordedObjects.all(Job.class)) {
            if (job.phase().equals("Pending")
                    && job.status().at("/state/reason").asText().isEmpty()) {
                findings.add(new Finding(job + " waits for no reason", PROMPTLY));
            }
            recordedObjects
                    .pods()
                    .filter(pod -> pod.owner().equals(job.uid)
                            && pod.isLost(placements.nodes(), now)
                            && WriteChecker.mayForceDelete(pod, job))
                    .forEach(pod -> findings.add(new Finding(pod + " is lost, and its job waits for it", PROMPTLY)));
        }
    }

    private void checkWaitReason(ObjectView group) {
        if (demand.podsOf(group).anyMatch(ObjectView::terminating)) {
            return;
        }
        if (group.reason("Unschedulable").isEmpty()) {
            findings.add(new Finding(group + " waits for no reason" + describeBoundPods(group), PROMPTLY));
        }
        // A gang that has lost a member is Unknown, and one that waits to grow is Running.
        if (demand.podsOf(group).anyMatch(ObjectView::occupiesNode)
                && !(Set.of("Unknown", "Running").contains(group.phase()) && everReachedMinimum(group))) {
            findings.add(
                    new Finding(group + " stays half bound, and never was whole" + describeBoundPods(group), PROMPTLY));
        }
    }

    /** Returns the CPUs that the group could use now. */
    private int checkWouldFit(ObjectView group, PodPlacements placements, Instant now) {
        List<PodPlacements.UnplacedPod> missing = demand.missingPods(group);
        String reason = group.reason("Unschedulable").orElse("no reason");
        // A preemptor does not give up the room that it holds to try a node that has rejected pods before.
        Predicate<ObjectView> usable = node -> !rejectedAt.containsKey(node.name)
                || (rejectedAt.get(node.name).plus(BACK_OFF).isBefore(now) && !reason.equals("WaitingForEvictions"));
        if (missing.isEmpty() || !placements.fits(group, missing, usable) || !demand.canHavePods(group)) {
            return 0;
        }
        boolean held = recordedObjects.all(PodGroup.class).stream()
                .anyMatch(other -> !other.equals(group) && holdsCapacity(other));
        findings.add(new Finding(
                group + " would fit, but waits while room is held" + describeBoundPods(group), longestHold));
        if (!held && !(reason.equals(QUOTA_SPENT) && mayHoldQuota(group, now))) {
            findings.add(new Finding(
                    group + " would fit, but waits with " + reason + describeBoundPods(group),
                    reason.equals("GangReleased") || othersHaveUnusedMinResources(group) ? BACK_OFF : PROMPTLY));
        }
        return missing.stream().mapToInt(pod -> pod.request().cpus()).sum();
    }

    /** A suspended reservation keeps nothing, and a backfill only notes that the group's pods have borrowed their room. */
    private static boolean holdsCapacity(ObjectView group) {
        String annotation = group.annotation(ManifestFactory.HOLD);
        JsonNode hold = ManifestFactory.read(annotation.isEmpty() ? "{}" : annotation);
        return hold.has("cause")
                && !hold.path("cause").asText().equals("backfill")
                && !hold.path("suspended").asBoolean();
    }

    /** Quota is kept for another gang that waits for it, once that is overdue or if it has begun. */
    private boolean mayHoldQuota(ObjectView group, Instant now) {
        return recordedObjects.all(PodGroup.class).stream()
                .filter(other ->
                        !other.equals(group) && other.reason("Unschedulable").equals(Optional.of(QUOTA_SPENT)))
                .anyMatch(other -> other.created().plus(OVERDUE).isBefore(now)
                        || demand.podsOf(other).anyMatch(ObjectView::occupiesNode));
    }

    private boolean othersHaveUnusedMinResources(ObjectView group) {
        return recordedObjects.all(PodGroup.class).stream()
                .filter(other -> !other.equals(group)
                        && other.enqueued()
                        && demand.jobOf(other).isEmpty())
                .anyMatch(other -> !other.phase().equals("Completed")
                        && demand.podsOf(other)
                                        .filter(pod -> pod.occupiesNode() && !pod.terminating())
                                        .count()
                                < other.minResourcesPods()
                        && (demand.podsOf(other).anyMatch(ObjectView::occupiesNode)
                                || demand.podsOf(other).allMatch(ObjectView::finished)));
    }

    /** A gang that gets new pods now and then may be caught at a bad moment each time, so its bound pods are part of a finding. */
    private String describeBoundPods(ObjectView group) {
        List<String> bound = demand.podsOf(group)
                .filter(ObjectView::occupiesNode)
                .map(pod -> pod.uid)
                .toList();
        return bound.isEmpty() ? "" : " beside its pods " + bound;
    }

    /** Whether as many of its pods have been bound as its least minimum. */
    private boolean everReachedMinimum(ObjectView group) {

        return recordedObjects.history().stream()
                        .map(RecordedObjects.ObjectChange::object)
                        .filter(pod ->
                                pod.group().equals(group.name) && !pod.node().isEmpty())
                        .map(pod -> pod.name)
                        .distinct()
                        .count()
                >= recordedObjects.lowestMinMember(group.name);
    }

    /** Other schedulers' pods may overbook a node by themselves, and what already ran when the scheduler took the lead is left alone. */
    void checkNodesNotOvercommitted(Instant schedulerLeadsSince) {
        for (ObjectView node : recordedObjects.all(Node.class)) {
            if (!node.schedulable() || CpusAndGpus.sum(podsOn(node)).fitsIn(node.allocatable())) {
                continue;
            }
            Set<String> pods = podsOn(node).map(pod -> pod.uid).collect(Collectors.toSet());
            CpusAndGpus inherited = CpusAndGpus.sum(recordedObjects.history().stream()
                    .filter(objectChange -> pods.contains(objectChange.object().uid)
                            && objectChange.at().isBefore(schedulerLeadsSince)
                            && objectChange.object().phase().equals("Running")
                            && !objectChange.before().phase().equals("Running"))
                    .map(RecordedObjects.ObjectChange::object));
            CpusAndGpus foreign = CpusAndGpus.sum(podsOn(node).filter(pod -> !pod.usesOurScheduler()));
            InvariantViolation.throwUnless(
                    !foreign.fitsIn(node.allocatable()) || !inherited.fitsIn(node.allocatable()),
                    () -> node + " stays overbooked");
        }
    }

    private Stream<ObjectView> podsOn(ObjectView node) {
        return recordedObjects
                .pods()
                .filter(pod ->
                        pod.occupiesNode() && !pod.terminating() && pod.node().equals(node.name));
    }

    /** Something that could run on the empty cluster, and has not run to its end. */
    Optional<ObjectView> findUnfinishedWork() {
        return Stream.of(
                        recordedObjects.pods().filter(ObjectView::occupiesNode),
                        recordedObjects.all(Job.class).stream()
                                .filter(job -> !WriteChecker.hasEnded(job)
                                        && recordedObjects.all(PodGroup.class).stream()
                                                .noneMatch(
                                                        group -> group.owner().equals(job.uid))),
                        recordedObjects.all(PodGroup.class).stream()
                                .filter(group -> (!group.phase().equals("Completed")
                                                || demand.jobOf(group).isPresent())
                                        && (demand.couldRun(group) || isBackingOff(group))),
                        recordedObjects
                                .pods()
                                .filter(pod -> !pod.finished() && pod.group().isEmpty()),
                        recordedObjects.all(Command.class).stream())
                .flatMap(objects -> objects)
                .findFirst();
    }

    private static boolean isBackingOff(ObjectView group) {
        return group.reason("Unschedulable")
                .filter(Set.of("GangReleased", "RejectedByNode")::contains)
                .isPresent();
    }

    /** The gangs that were scaled beyond the cluster as they ran are not the scheduler's to stop. This gives their jobs, or else their pods. */
    List<ObjectView> gangsLargerThanCluster() {
        return recordedObjects.all(PodGroup.class).stream()
                .filter(group -> demand.podsOf(group).anyMatch(ObjectView::occupiesNode) && !demand.couldRun(group))
                .flatMap(group -> demand.jobOf(group).map(Stream::of).orElseGet(() -> demand.podsOf(group)))
                .toList();
    }
}
