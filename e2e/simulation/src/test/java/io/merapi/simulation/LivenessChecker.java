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

/**
 * Once the faults have stopped, looks at the objects every minute, and fails the run when something is wrong for too
 * long, such as a gang that fits and still waits.
 */
final class LivenessChecker {
    /** Longer than any delay that the services have after a fault. */
    private static final Duration PROMPTLY = Duration.ofMinutes(3);

    /** A backoff lasts up to 10 minutes, and so does the capacity hold for a group's unused minResources. */
    private static final Duration BACK_OFF = Duration.ofMinutes(15);

    private static final String QUOTA_SPENT = "ResourceQuotaSpent";
    private static final Duration OVERDUE = Duration.ofMinutes(10);

    private static final Duration DAY = Duration.ofDays(1);
    private static final double MAX_IDLE_SHARE = 0.1;

    /**
     * A state that is a violation if it lasts longer than {@code bound}. Findings with equal text are the same state.
     */
    private record Finding(String text, Duration bound) {}

    /** Capacity that stood idle in the minute before {@code at}, in seconds of the whole cluster. */
    private record IdleTime(Instant at, double seconds) {}

    private final SimulatedCluster cluster;
    private final RecordedObjects store;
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
            if (change.object().rejectedByKubelet()) {
                rejectedAt.put(change.object().node(), change.at());
            }
        });
    }

    /** From now on, a gang that fits may wait at most this long for capacity that is held for another. */
    void limitHolds(Duration longest) {
        longestHold = longest;
    }

    /** Runs the cluster for the span and checks it every minute, but stops as soon as it is {@code done}. */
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
        if (seenChanges != store.history().size()
                || !findings.isEmpty()
                || store.pods().anyMatch(ObjectView::terminating)) {
            seenChanges = store.history().size();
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
                findings.add(new Finding(job + " waits for no reason", PROMPTLY));
            }
            store.pods()
                    .filter(pod -> pod.owner().equals(job.uid())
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
        // A gang that has lost a pod is in the phase Unknown, and one that waits to grow is Running.
        if (demand.podsOf(group).anyMatch(ObjectView::occupiesNode)
                && !(Set.of("Unknown", "Running").contains(group.phase()) && everReachedMinimum(group))) {
            findings.add(
                    new Finding(group + " stays half bound, and never was whole" + describeBoundPods(group), PROMPTLY));
        }
    }

    /** Adds findings if the group waits although it would fit, and returns the CPUs that it could use now. */
    private int checkWouldFit(ObjectView group, PodPlacements placements, Instant now) {
        List<PodPlacements.UnplacedPod> missing = demand.missingPods(group);
        String reason = group.reason("Unschedulable").orElse("no reason");
        // A preemptor does not give up the capacity that it holds in order to try a node that has rejected pods before.
        Predicate<ObjectView> usable = node -> !rejectedAt.containsKey(node.name())
                || (rejectedAt.get(node.name()).plus(BACK_OFF).isBefore(now) && !reason.equals("WaitingForEvictions"));
        if (missing.isEmpty() || !placements.fits(group, missing, usable) || !demand.canHavePods(group)) {
            return 0;
        }
        boolean held =
                store.all(PodGroup.class).stream().anyMatch(other -> !other.equals(group) && holdsCapacity(other));
        findings.add(new Finding(
                group + " would fit, but waits while room is held" + describeBoundPods(group), longestHold));
        if (!held && !(reason.equals(QUOTA_SPENT) && mayHoldQuota(group, now))) {
            findings.add(new Finding(
                    group + " would fit, but waits with " + reason + describeBoundPods(group),
                    reason.equals("GangReleased") || othersHaveUnusedMinResources(group) ? BACK_OFF : PROMPTLY));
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
                .filter(other ->
                        !other.equals(group) && other.reason("Unschedulable").equals(Optional.of(QUOTA_SPENT)))
                .anyMatch(other -> other.created().plus(OVERDUE).isBefore(now)
                        || demand.podsOf(other).anyMatch(ObjectView::occupiesNode));
    }

    private boolean othersHaveUnusedMinResources(ObjectView group) {
        return store.all(PodGroup.class).stream()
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

    /**
     * An overcommitted node is excused if other schedulers' pods alone exceed it, or the pods that already ran when the
     * scheduler became the leader.
     */
    void checkNodesNotOvercommitted(Instant schedulerLeadsSince) {
        for (ObjectView node : store.all(Node.class)) {
            if (!node.schedulable() || CpusAndGpus.sum(podsOn(node)).fitsIn(node.allocatable())) {
                continue;
            }
            Set<String> pods = podsOn(node).map(pod -> pod.uid()).collect(Collectors.toSet());
            CpusAndGpus inherited = CpusAndGpus.sum(store.history().stream()
                    .filter(change -> pods.contains(change.object().uid())
                            && change.at().isBefore(schedulerLeadsSince)
                            && change.object().phase().equals("Running")
                            && !change.before().phase().equals("Running"))
                    .map(ObjectChange::object));
            CpusAndGpus foreign = CpusAndGpus.sum(podsOn(node).filter(pod -> !pod.usesOurScheduler()));
            InvariantViolation.throwUnless(
                    !foreign.fitsIn(node.allocatable()) || !inherited.fitsIn(node.allocatable()),
                    () -> node + " stays overbooked");
        }
    }

    private Stream<ObjectView> podsOn(ObjectView node) {
        return store.pods()
                .filter(pod ->
                        pod.occupiesNode() && !pod.terminating() && pod.node().equals(node.name()));
    }

    /** An object whose work could run on the empty cluster, and has not finished. */
    Optional<ObjectView> findUnfinishedWork() {
        return Stream.of(
                        store.pods().filter(ObjectView::occupiesNode),
                        store.all(Job.class).stream()
                                .filter(job -> !WriteChecker.hasEnded(job)
                                        && store.all(PodGroup.class).stream()
                                                .noneMatch(
                                                        group -> group.owner().equals(job.uid()))),
                        store.all(PodGroup.class).stream()
                                .filter(group -> (!group.phase().equals("Completed")
                                                || demand.jobOf(group).isPresent())
                                        && (demand.couldRun(group) || isBackingOff(group))),
                        store.pods()
                                .filter(pod -> !pod.finished() && pod.group().isEmpty()),
                        store.all(Command.class).stream())
                .flatMap(objects -> objects)
                .findFirst();
    }

    private static boolean isBackingOff(ObjectView group) {
        return group.reason("Unschedulable")
                .filter(Set.of("GangReleased", "RejectedByNode")::contains)
                .isPresent();
    }

    /**
     * The scheduler does not stop a running gang that was scaled beyond the cluster. This returns the jobs of such
     * gangs, or their pods where there is no job.
     */
    List<ObjectView> gangsLargerThanCluster() {
        return store.all(PodGroup.class).stream()
                .filter(group -> demand.podsOf(group).anyMatch(ObjectView::occupiesNode) && !demand.couldRun(group))
                .flatMap(group -> demand.jobOf(group).map(Stream::of).orElseGet(() -> demand.podsOf(group)))
                .toList();
    }
}
