package io.merapi.controller.core.job.state;

import io.merapi.api.IndexRanges;
import io.merapi.api.batch.JobEvent;
import io.merapi.controller.core.facts.PodPhase;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.spec.ResolvedJobSpec;
import io.merapi.controller.core.job.spec.ResolvedJobSpec.ResolvedTask;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One task's pods by index: those that exist, joined with what the job's status remembers of those that did.
 *
 * <p>Before a pod is deleted to be replaced or scaled away, its index is stored as <em>removing</em>. Whatever is found at such
 * an index is deleted, has no result and raises no event, and nothing is created there until the mark is stored as lifted.
 */
public final class TaskPods {
    // The keys in status.controlledResources, each followed by the task's name. Stored jobs depend on their spelling.
    public static final String REMOVING = "merapi.io/removing.";
    public static final String DISRUPTED = "merapi.io/displaced.";
    public static final String AT_FAULT = "merapi.io/at-fault.";
    private static final String CREATED = "merapi.io/created.";
    private static final String FINISHED = "merapi.io/finished.";
    private static final String FAILED = "merapi.io/failed.";

    private final ResolvedTask task;
    private final boolean jobFinished;
    private final BitSet created;
    private final BitSet finished;
    private final BitSet failed;
    /** Those whose pod went, or failed, through a disruption. A restart that includes one spends no retry. */
    private final BitSet disrupted;
    /** Those whose pod was seen to be deleted without a disruption, or was evicted for passing its limits. */
    private final BitSet atFault;

    private final BitSet storedRemoving;
    private final BitSet newlyRemoving = new BitSet();
    private final BitSet present = new BitSet();
    /** Those whose pod is present, but counts as gone: it is lost, or a disruption has stopped it without deleting it. */
    private final BitSet effectivelyGone = new BitSet();
    /** Those whose pod runs, as far as is known, on a node that is unreachable. */
    private final BitSet unreachable = new BitSet();

    private final BitSet expected = new BitSet();
    private final BitSet running = new BitSet();
    private final List<JobPodFacts> active = new ArrayList<>();
    private final List<JobPodFacts> withNewResults = new ArrayList<>();

    /** Forgets what was recorded of the indexes from {@code limit} on. In a job that is {@code jobFinished}, no pod that has ended is replaced. */
    public TaskPods(ResolvedTask task, Map<String, String> controlledResources, int limit, boolean jobFinished) {
        this.task = task;
        this.jobFinished = jobFinished;
        this.created = read(controlledResources, CREATED + task.name(), limit);
        this.finished = read(controlledResources, FINISHED + task.name(), limit);
        this.failed = read(controlledResources, FAILED + task.name(), limit);
        this.disrupted = read(controlledResources, DISRUPTED + task.name(), limit);
        this.atFault = read(controlledResources, AT_FAULT + task.name(), limit);
        this.storedRemoving = read(controlledResources, REMOVING + task.name(), ResolvedJobSpec.MAX_PODS);
        finished.or(failed);
    }

    private static BitSet read(Map<String, String> controlledResources, String key, int limit) {
        String ranges = controlledResources.get(key);
        return ranges == null ? new BitSet() : IndexRanges.parse(ranges, limit);
    }

    public ResolvedTask task() {
        return task;
    }

    /** A pod that has gone, and that the record may not know of. */
    void addDeleted(JobPodFacts pod, boolean onDeadNode) {
        if (pod.index() < task.replicas() && !storedRemoving.get(pod.index())) {
            created.set(pod.index());
            recordOutcome(pod, true, onDeadNode);
        }
    }

    /** A pod whose creation is under way. */
    void addExpected(int index) {
        expected.set(index);
    }

    /** Whether the record has any pod of any task. */
    static boolean hasPods(Map<String, String> controlledResources) {
        return controlledResources.keySet().stream().anyMatch(key -> key.startsWith(CREATED));
    }

    /** An {@code obsolete} pod was asked for before a restart, and came too late to be removed by it. One on record stays. */
    void addExisting(JobPodFacts pod, boolean obsolete, boolean outdatedGpuKind, boolean lost, boolean onDeadNode) {
        int index = pod.index();
        present.set(index);
        if (storedRemoving.get(index)) {
            return;
        }
        if (index >= task.replicas() || pod.outOfSync() || outdatedGpuKind || (obsolete && !created.get(index))) {
            newlyRemoving.set(index);
            created.set(index, finished.get(index));
            return;
        }
        created.set(index);
        recordOutcome(pod, pod.terminating() || pod.hasResult(), onDeadNode);
        if (finished.get(index)) {
            return;
        }
        if (lost || pod.hasResult()) {
            effectivelyGone.set(index);
        } else if (!pod.terminating()) {
            active.add(pod);
            running.set(index, pod.phase() == PodPhase.RUNNING);
            if (running.get(index)) {
                disrupted.clear(index);
                atFault.clear(index);
            }
        }
    }

    void markUnreachable(int index) {
        unreachable.set(index);
    }

    /**
     * To be called after all pods have been noted. A pod's DisruptionTarget condition goes with it, so nothing says why one went while the
     * controller was away. The job gets the benefit of the doubt.
     */
    void assumeUnseenDeletionsWereDisruptions() {
        evicted().filter(index -> !atFault.get(index)).forEach(disrupted::set);
    }

    /** The first result of an index stands. */
    private void recordOutcome(JobPodFacts pod, boolean going, boolean onDeadNode) {
        int index = pod.index();
        if (finished.get(index)) {
            return;
        }
        if (pod.hasResult() && (!pod.disrupted() || jobFinished || isHandledAsFailure(pod))) {
            finished.set(index);
            failed.set(index, pod.phase() == PodPhase.FAILED);
            withNewResults.add(pod);
            disrupted.set(index, pod.disrupted());
            atFault.set(index, pod.exceededLimits());
        } else if (pod.terminating() || (going && pod.disrupted())) {
            disrupted.set(index, pod.disrupted() || onDeadNode);
            atFault.set(index, !disrupted.get(index));
        }
    }

    /** A pod that a disruption has stopped counts as evicted, unless only a policy for failures would react to it. */
    private boolean isHandledAsFailure(JobPodFacts pod) {
        return pod.phase() == PodPhase.FAILED
                && !hasRuleFor(JobEvent.POD_EVICTED, List.of())
                && hasRuleFor(JobEvent.POD_FAILED, pod.containers().exitCodes());
    }

    public boolean hasRuleFor(JobEvent event, List<Integer> exitCodes) {
        return task.rules().stream().anyMatch(policyRule -> policyRule.matches(event, exitCodes));
    }

    /** Gives these indexes a fresh start, forgetting their results. */
    public void restart(BitSet indexes) {
        newlyRemoving.or(indexes);
        Stream.of(created, finished, failed, disrupted, atFault, running).forEach(set -> set.andNot(indexes));
        active.removeIf(pod -> indexes.get(pod.index()));
    }

    /** Removes the pods that have no result. */
    public void stop() {
        var indexes = new BitSet();
        active.forEach(pod -> indexes.set(pod.index()));
        restart(indexes);
    }

    /** For a job that is stopped. Its pods are deleted on purpose, and only its failures can still call for a restart. */
    public void forgetEvictions() {
        disrupted.and(failed);
        atFault.clear();
    }

    /** Whether it removes pods that the stored status does not. */
    public boolean hasNewRemovalMarks() {
        return !newlyRemoving.isEmpty();
    }

    public BitSet allIndexes() {
        var all = new BitSet();
        all.set(0, task.replicas());
        return all;
    }

    public BitSet unfinished() {
        return without(allIndexes(), finished);
    }

    /** Whether the stored status says that the pod at this index is to go. */
    public boolean isMarkedForRemoval(int index) {
        return storedRemoving.get(index);
    }

    /** The pods that exist, have no result and are not on their way out. */
    public List<JobPodFacts> active() {
        return active;
    }

    /** The pods whose results the stored status does not have yet. */
    public List<JobPodFacts> withNewResults() {
        return withNewResults;
    }

    public int count(PodPhase phase) {
        return switch (phase) {
            case SUCCEEDED -> finished.cardinality() - failed.cardinality();
            case FAILED -> failed.cardinality();
            case RUNNING -> running.cardinality();
            case PENDING, UNKNOWN ->
                (int) active.stream().filter(pod -> pod.phase() == phase).count();
        };
    }

    /** A recorded result outranks the deletion of its pod. */
    int terminating() {
        return without(present, finished).cardinality() - active.size();
    }

    /** How many of the task's indexes cannot have a new pod yet, as an old one is in the way. */
    public int blocked() {
        BitSet blocked = occupied();
        blocked.and(unfinished());
        return blocked.cardinality() - active.size();
    }

    /** The indexes that have no pod and have not finished, lowest first. */
    public IntStream missing() {
        return without(unfinished(), present).stream();
    }

    public boolean mayCreate(int index) {
        return index < task.replicas() && !storedRemoving.get(index) && !newlyRemoving.get(index);
    }

    /** The indexes that need a new pod, whether or not the old one has gone yet. */
    public IntStream needingPod() {
        return without(unfinished(), without(present, effectivelyGone)).stream();
    }

    /** The indexes whose pod went, or was lost, before it ended, though the controller did not remove it. */
    public IntStream evicted() {
        return without(without(created, finished), without(present, effectivelyGone)).stream()
                .takeWhile(index -> index < task.replicas());
    }

    boolean isEffectivelyGone(int index) {
        return effectivelyGone.get(index);
    }

    public boolean awaitsReplacement(int index) {
        return created.get(index) && !finished.get(index) && !running.get(index);
    }

    public boolean hasFailed(int index) {
        return failed.get(index);
    }

    public boolean isAtFault(int index) {
        return atFault.get(index);
    }

    /** Whether a disruption has hit an index in this range. A pod's peers often fail long before its dead node's pods are evicted. */
    public boolean isDisrupted(int from, int to) {
        return !disrupted.get(from, to).isEmpty() || !unreachable.get(from, to).isEmpty();
    }

    public boolean hasStarted() {
        return !created.isEmpty() || !finished.isEmpty();
    }

    /** Pods that finished and were then deleted, which the scheduler can no longer count. */
    public BitSet finishedAndDeleted() {
        return without(finished, present);
    }

    public OptionalInt firstFailed() {
        return failed.stream().findFirst();
    }

    public void writeTo(Map<String, String> controlledResources) {
        BitSet removing = occupied();
        removing.and(storedRemoving);
        removing.or(newlyRemoving);
        writeTo(controlledResources, CREATED, created);
        writeTo(controlledResources, FINISHED, finished);
        writeTo(controlledResources, FAILED, failed);
        // Without a policy there is no restart to charge, and so no need for these writes.
        boolean matters = !jobFinished && !task.rules().isEmpty();
        writeTo(controlledResources, DISRUPTED, matters ? disrupted : new BitSet());
        writeTo(controlledResources, AT_FAULT, matters ? atFault : new BitSet());
        writeTo(controlledResources, REMOVING, removing);
    }

    private void writeTo(Map<String, String> controlledResources, String prefix, BitSet indexes) {
        controlledResources.compute(
                prefix + task.name(), (_, _) -> indexes.isEmpty() ? null : IndexRanges.format(indexes));
    }

    private BitSet occupied() {
        var occupied = (BitSet) present.clone();
        occupied.or(expected);
        return occupied;
    }

    private static BitSet without(BitSet all, BitSet some) {
        var rest = (BitSet) all.clone();
        rest.andNot(some);
        return rest;
    }
}
