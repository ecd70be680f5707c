package io.merapi.controller.core.job.state;

import io.merapi.api.IndexRanges;
import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.JobProgress;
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
 * One task's pods by index. It merges the pods that exist with what status.controlledResources records of those that
 * were deleted.
 *
 * <p>Before the controller deletes a pod to replace it or to scale down, it stores a <em>removal mark</em> for the
 * pod's index. Any pod at a marked index is deleted, has no result and triggers no policy. No pod is created there
 * until the mark is cleared in the stored status.
 */
public final class TaskPods {
    // The keys in status.controlledResources, each followed by the task's name. Stored jobs depend on their spelling.
    public static final String REMOVING = "merapi.io/removing.";
    public static final String DISRUPTED = "merapi.io/displaced.";
    public static final String AT_FAULT = "merapi.io/at-fault.";
    private static final String CREATED = "merapi.io/created.";
    private static final String FINISHED = JobProgress.FINISHED;
    private static final String FAILED = "merapi.io/failed.";

    private final ResolvedTask task;
    private final boolean jobFinished;
    private final BitSet created;
    private final BitSet finished;
    private final BitSet failed;
    /**
     * The indexes whose pod was deleted or failed because of a disruption. A restart that includes one uses no retry.
     */
    private final BitSet disrupted;
    /** The indexes whose pod was seen to be deleted without a disruption, or was evicted for exceeding its limits. */
    private final BitSet atFault;

    private final BitSet storedRemoving;
    private final BitSet newlyRemoving = new BitSet();
    private final BitSet present = new BitSet();
    /**
     * The indexes whose pod exists but counts as deleted: it is lost, or a disruption stopped it without deleting it.
     */
    private final BitSet effectivelyGone = new BitSet();
    /** The indexes whose pod was last reported Running on a node that is unreachable. */
    private final BitSet unreachable = new BitSet();

    private final BitSet expected = new BitSet();
    private final BitSet running = new BitSet();
    private final List<JobPodFacts> active = new ArrayList<>();
    private final List<JobPodFacts> withNewResults = new ArrayList<>();

    /**
     * Ignores the stored entries for indexes from {@code limit} on. If {@code jobFinished}, even a disrupted pod keeps
     * its result, as it will not be replaced.
     */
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

    /** Adds a deleted pod that the stored status may not know of. */
    void addDeleted(JobPodFacts pod, boolean onDeadNode) {
        if (pod.index() < task.replicas() && !storedRemoving.get(pod.index())) {
            created.set(pod.index());
            recordOutcome(pod, true, onDeadNode);
        }
    }

    /** Adds a pod whose creation is pending. */
    void addExpected(int index) {
        expected.set(index);
    }

    /** Whether status.controlledResources records a created pod for any task. */
    static boolean recordsAnyPod(Map<String, String> controlledResources) {
        return controlledResources.keySet().stream().anyMatch(key -> key.startsWith(CREATED));
    }

    /**
     * An {@code obsolete} pod was requested before a restart, and appeared too late for the restart to mark it. It is
     * removed, unless the status records it as created. An {@code outdated} pod is not bound yet, and was made for
     * another kind of GPU or before an edit of the job.
     */
    void addExisting(JobPodFacts pod, boolean obsolete, boolean outdated, boolean lost, boolean onDeadNode) {
        int index = pod.index();
        present.set(index);
        if (storedRemoving.get(index)) {
            return;
        }
        if (index >= task.replicas() || pod.outOfSync() || outdated || (obsolete && !created.get(index))) {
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
     * To be called after all pods have been added. A pod's DisruptionTarget condition is deleted with it, so nothing
     * says why a pod was deleted while the controller was down. That counts as a disruption, so that the job loses no
     * retry.
     */
    void assumeUnseenDeletionsWereDisruptions() {
        evicted().filter(index -> !atFault.get(index)).forEach(disrupted::set);
    }

    /** Records the pod's result, or else whether its deletion was a disruption. An index keeps its first result. */
    private void recordOutcome(JobPodFacts pod, boolean stopping, boolean onDeadNode) {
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
        } else if (pod.terminating() || (stopping && pod.disrupted())) {
            disrupted.set(index, pod.disrupted() || onDeadNode);
            atFault.set(index, !disrupted.get(index));
        }
    }

    /**
     * A disrupted pod normally counts as evicted. It counts as failed if a PodFailed policy matches it and no
     * PodEvicted policy does.
     */
    private boolean isHandledAsFailure(JobPodFacts pod) {
        return pod.phase() == PodPhase.FAILED
                && !hasRuleFor(JobEvent.POD_EVICTED, List.of())
                && hasRuleFor(JobEvent.POD_FAILED, pod.containers().exitCodes());
    }

    public boolean hasRuleFor(JobEvent event, List<Integer> exitCodes) {
        return task.rules().stream().anyMatch(rule -> rule.matches(event, exitCodes));
    }

    /** Marks these indexes for removal and discards their results, so that they get new pods. */
    public void restart(BitSet indexes) {
        newlyRemoving.or(indexes);
        Stream.of(created, finished, failed, disrupted, atFault, running).forEach(set -> set.andNot(indexes));
        active.removeIf(pod -> indexes.get(pod.index()));
    }

    /** Marks every pod for removal and discards all results, as if the task had never had a pod. It is idempotent. */
    public void startOver() {
        newlyRemoving.or(without(occupied(), storedRemoving));
        Stream.of(created, finished, failed, disrupted, atFault, running).forEach(BitSet::clear);
        active.clear();
        withNewResults.clear();
    }

    /** Whether a pod exists, or is being created. */
    public boolean hasPods() {
        return !occupied().isEmpty();
    }

    /** Marks the pods that have no result for removal. */
    public void stop() {
        var indexes = new BitSet();
        active.forEach(pod -> indexes.set(pod.index()));
        restart(indexes);
    }

    /** For a stopped job. Its pods are deleted on purpose, so only their failures can still lead to a restart. */
    public void forgetEvictions() {
        disrupted.and(failed);
        atFault.clear();
    }

    /** Whether it has removal marks that the stored status lacks. */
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

    /** Whether the stored status has a removal mark for this index. */
    public boolean isMarkedForRemoval(int index) {
        return storedRemoving.get(index);
    }

    /** The pods that exist, have no result, and are neither terminating nor marked for removal. */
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

    /** A pod that is being deleted but has a recorded result counts as finished, and not as terminating. */
    int terminating() {
        return without(present, finished).cardinality() - active.size();
    }

    /** How many indexes cannot have a new pod yet, because the old one still exists or is being created. */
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

    /** The indexes whose pod was deleted or lost before it finished, by someone other than the controller. */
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

    public boolean hasFinished(int index) {
        return finished.get(index);
    }

    public boolean hasFailed(int index) {
        return failed.get(index);
    }

    public boolean isAtFault(int index) {
        return atFault.get(index);
    }

    /**
     * Whether a pod in this range was disrupted. One on an unreachable node counts already, since its peers often fail
     * minutes before it is evicted.
     */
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
        // These entries only decide whether a restart uses a retry. A task without policies never restarts, so it is
        // spared the writes.
        boolean affectsRetries = !jobFinished && !task.rules().isEmpty();
        writeTo(controlledResources, DISRUPTED, affectsRetries ? disrupted : new BitSet());
        writeTo(controlledResources, AT_FAULT, affectsRetries ? atFault : new BitSet());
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
