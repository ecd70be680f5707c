package io.merapi.controller.core.job;

import io.merapi.api.IndexRanges;
import io.merapi.api.batch.JobEvent;
import io.merapi.controller.core.PodPhase;
import io.merapi.controller.core.job.Blueprint.TaskPlan;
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
final class TaskCensus {
    // The keys in status.controlledResources, each followed by the task's name. Stored jobs depend on their spelling.
    static final String REMOVING = "merapi.io/removing.";
    static final String DISPLACED = "merapi.io/displaced.";
    static final String AT_FAULT = "merapi.io/at-fault.";
    private static final String CREATED = "merapi.io/created.";
    private static final String FINISHED = "merapi.io/finished.";
    private static final String FAILED = "merapi.io/failed.";

    private final TaskPlan task;
    private final boolean over;
    private final BitSet created;
    private final BitSet finished;
    private final BitSet failed;
    /** Those whose pod went, or failed, through a disruption. A restart that includes one spends no retry. */
    private final BitSet displaced;
    /** Those whose pod was seen to be deleted without a disruption, or was evicted for passing its limits. */
    private final BitSet atFault;

    private final BitSet storedRemoving;
    private final BitSet newlyRemoving = new BitSet();
    private final BitSet present = new BitSet();
    /** Those whose pod is present, but counts as gone: it is lost, or a disruption has stopped it without deleting it. */
    private final BitSet defunct = new BitSet();
    /** Those whose pod runs, as far as is known, on a node that is unreachable. */
    private final BitSet unreachable = new BitSet();

    private final BitSet expected = new BitSet();
    private final BitSet running = new BitSet();
    private final List<PodFact> active = new ArrayList<>();
    private final List<PodFact> newlyEnded = new ArrayList<>();

    /** Forgets what was recorded of the indexes from {@code limit} on. In a job that is {@code over}, no pod that has ended is replaced. */
    TaskCensus(TaskPlan task, Map<String, String> record, int limit, boolean over) {
        this.task = task;
        this.over = over;
        this.created = read(record, CREATED + task.name(), limit);
        this.finished = read(record, FINISHED + task.name(), limit);
        this.failed = read(record, FAILED + task.name(), limit);
        this.displaced = read(record, DISPLACED + task.name(), limit);
        this.atFault = read(record, AT_FAULT + task.name(), limit);
        this.storedRemoving = read(record, REMOVING + task.name(), Blueprint.MAX_PODS);
        finished.or(failed);
    }

    private static BitSet read(Map<String, String> record, String key, int limit) {
        String ranges = record.get(key);
        return ranges == null ? new BitSet() : IndexRanges.parse(ranges, limit);
    }

    TaskPlan task() {
        return task;
    }

    /** A pod that has gone, and that the record may not know of. */
    void noteDeparted(PodFact pod, boolean onDeadNode) {
        if (pod.index() < task.replicas() && !storedRemoving.get(pod.index())) {
            created.set(pod.index());
            noteFate(pod, true, onDeadNode);
        }
    }

    /** A pod whose creation is under way. */
    void noteExpected(int index) {
        expected.set(index);
    }

    /** Whether the record has any pod of any task. */
    static boolean hasPods(Map<String, String> record) {
        return record.keySet().stream().anyMatch(key -> key.startsWith(CREATED));
    }

    /** An {@code obsolete} pod was asked for before a restart, and came too late to be removed by it. One on record stays. */
    void notePresent(PodFact pod, boolean obsolete, boolean passedOver, boolean lost, boolean onDeadNode) {
        int index = pod.index();
        present.set(index);
        if (storedRemoving.get(index)) {
            return;
        }
        if (index >= task.replicas() || pod.outOfSync() || passedOver || (obsolete && !created.get(index))) {
            newlyRemoving.set(index);
            created.set(index, finished.get(index));
            return;
        }
        created.set(index);
        noteFate(pod, pod.terminating() || pod.ended(), onDeadNode);
        if (finished.get(index)) {
            return;
        }
        if (lost || pod.ended()) {
            defunct.set(index);
        } else if (!pod.terminating()) {
            active.add(pod);
            running.set(index, pod.phase() == PodPhase.RUNNING);
            if (running.get(index)) {
                displaced.clear(index);
                atFault.clear(index);
            }
        }
    }

    void noteUnreachable(int index) {
        unreachable.set(index);
    }

    /**
     * To be called after all pods have been noted. A pod's DisruptionTarget condition goes with it, so nothing says why one went while the
     * controller was away. The job gets the benefit of the doubt.
     */
    void noteUnseenDeletions() {
        evicted().filter(index -> !atFault.get(index)).forEach(displaced::set);
    }

    /** The first result of an index stands. */
    private void noteFate(PodFact pod, boolean going, boolean onDeadNode) {
        int index = pod.index();
        if (finished.get(index)) {
            return;
        }
        if (pod.ended() && (!pod.displaced() || over || isHandledAsFailure(pod))) {
            finished.set(index);
            failed.set(index, pod.phase() == PodPhase.FAILED);
            newlyEnded.add(pod);
            displaced.set(index, pod.displaced());
            atFault.set(index, pod.pastLimits());
        } else if (pod.terminating() || (going && pod.displaced())) {
            displaced.set(index, pod.displaced() || onDeadNode);
            atFault.set(index, !displaced.get(index));
        }
    }

    /** A pod that a disruption has stopped counts as evicted, unless only a policy for failures would react to it. */
    private boolean isHandledAsFailure(PodFact pod) {
        return pod.phase() == PodPhase.FAILED
                && !hasRuleFor(JobEvent.POD_EVICTED, List.of())
                && hasRuleFor(JobEvent.POD_FAILED, pod.containers().exitCodes());
    }

    boolean hasRuleFor(JobEvent event, List<Integer> exitCodes) {
        return task.rules().stream().anyMatch(rule -> rule.matches(event, exitCodes));
    }

    /** Gives these indexes a fresh start, forgetting their results. */
    void restart(BitSet indexes) {
        newlyRemoving.or(indexes);
        Stream.of(created, finished, failed, displaced, atFault, running).forEach(set -> set.andNot(indexes));
        active.removeIf(pod -> indexes.get(pod.index()));
    }

    /** Removes the pods that have no result. */
    void stop() {
        var indexes = new BitSet();
        active.forEach(pod -> indexes.set(pod.index()));
        restart(indexes);
    }

    /** For a job that is stopped. Its pods are deleted on purpose, and only its failures can still call for a restart. */
    void forgetEvictions() {
        displaced.and(failed);
        atFault.clear();
    }

    /** Whether it removes pods that the stored status does not. */
    boolean marksMore() {
        return !newlyRemoving.isEmpty();
    }

    BitSet all() {
        var all = new BitSet();
        all.set(0, task.replicas());
        return all;
    }

    BitSet unfinished() {
        return without(all(), finished);
    }

    /** Whether the stored status says that the pod at this index is to go. */
    boolean condemns(int index) {
        return storedRemoving.get(index);
    }

    /** The pods that exist, have no result and are not on their way out. */
    List<PodFact> active() {
        return active;
    }

    /** The pods whose results the stored status does not have yet. */
    List<PodFact> newlyEnded() {
        return newlyEnded;
    }

    int count(PodPhase phase) {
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
    int blocked() {
        BitSet blocked = occupied();
        blocked.and(unfinished());
        return blocked.cardinality() - active.size();
    }

    /** The indexes that have no pod and have not finished, lowest first. */
    IntStream missing() {
        return without(unfinished(), present).stream();
    }

    boolean mayCreate(int index) {
        return index < task.replicas() && !storedRemoving.get(index) && !newlyRemoving.get(index);
    }

    /** The indexes that need a new pod, whether or not the old one has gone yet. */
    IntStream vacant() {
        return without(unfinished(), without(present, defunct)).stream();
    }

    /** The indexes whose pod went, or was lost, before it ended, though the controller did not remove it. */
    IntStream evicted() {
        return without(without(created, finished), without(present, defunct)).stream()
                .takeWhile(index -> index < task.replicas());
    }

    boolean isDefunct(int index) {
        return defunct.get(index);
    }

    boolean awaitsReplacement(int index) {
        return created.get(index) && !finished.get(index) && !running.get(index);
    }

    boolean hasFailed(int index) {
        return failed.get(index);
    }

    boolean isAtFault(int index) {
        return atFault.get(index);
    }

    /** Whether a disruption has hit an index in this range. A pod's peers often fail long before its dead node's pods are evicted. */
    boolean isDisrupted(int from, int to) {
        return !displaced.get(from, to).isEmpty() || !unreachable.get(from, to).isEmpty();
    }

    boolean hasBegun() {
        return !created.isEmpty() || !finished.isEmpty();
    }

    /** Pods that finished and were then deleted, which the scheduler can no longer count. */
    BitSet finishedAndGone() {
        return without(finished, present);
    }

    OptionalInt firstFailed() {
        return failed.stream().findFirst();
    }

    void record(Map<String, String> record) {
        BitSet removing = occupied();
        removing.and(storedRemoving);
        removing.or(newlyRemoving);
        record(record, CREATED, created);
        record(record, FINISHED, finished);
        record(record, FAILED, failed);
        // Without a policy there is no restart to charge, and so no need for these writes.
        boolean matters = !over && !task.rules().isEmpty();
        record(record, DISPLACED, matters ? displaced : new BitSet());
        record(record, AT_FAULT, matters ? atFault : new BitSet());
        record(record, REMOVING, removing);
    }

    private void record(Map<String, String> record, String prefix, BitSet indexes) {
        record.compute(prefix + task.name(), (_, _) -> indexes.isEmpty() ? null : IndexRanges.format(indexes));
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
