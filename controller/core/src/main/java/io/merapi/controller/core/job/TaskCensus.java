package io.merapi.controller.core.job;

import io.merapi.controller.core.PodPhase;
import io.merapi.controller.core.job.Blueprint.TaskPlan;
import java.util.BitSet;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** One task's pods by index: those that exist, joined with what the job's status remembers of those that did. */
final class TaskCensus {
    // The keys in status.controlledResources, each followed by the task's name. Stored jobs depend on their spelling.
    private static final String CREATED = "merapi.io/created.";
    private static final String FINISHED = "merapi.io/finished.";
    private static final String FAILED = "merapi.io/failed.";

    private final TaskPlan task;
    private final BitSet created;
    private final BitSet finished;
    private final BitSet failed;
    private final BitSet present = new BitSet();
    private final int[] unfinished = new int[PodPhase.values().length];

    /** Forgets what was recorded of the indexes from {@code limit} on. */
    TaskCensus(TaskPlan task, Map<String, String> record, int limit) {
        this.task = task;
        this.created = IndexRanges.parse(record.getOrDefault(CREATED + task.name(), ""), limit);
        this.finished = IndexRanges.parse(record.getOrDefault(FINISHED + task.name(), ""), limit);
        this.failed = IndexRanges.parse(record.getOrDefault(FAILED + task.name(), ""), limit);
        finished.or(failed);
    }

    TaskPlan task() {
        return task;
    }

    /** The first result of an index stands. */
    void noteEnd(PodFact pod) {
        if (!finished.get(pod.index())) {
            created.set(pod.index());
            finished.set(pod.index());
            failed.set(pod.index(), pod.phase() == PodPhase.FAILED);
        }
    }

    /** Returns whether the pod counts as terminating, which a recorded result outranks. */
    @SuppressWarnings("EnumOrdinal")
    boolean notePresent(PodFact pod) {
        created.set(pod.index());
        present.set(pod.index());
        if (pod.ended()) {
            noteEnd(pod);
        }
        if (finished.get(pod.index())) {
            return false;
        }
        if (pod.terminating() || pod.outOfSync()) {
            return true;
        }
        unfinished[pod.phase().ordinal()]++;
        return false;
    }

    @SuppressWarnings("EnumOrdinal")
    int count(PodPhase phase) {
        return switch (phase) {
            case SUCCEEDED -> finished.cardinality() - failed.cardinality();
            case FAILED -> failed.cardinality();
            case PENDING, RUNNING, UNKNOWN -> unfinished[phase.ordinal()];
        };
    }

    /** The indexes that have no pod and have not finished, lowest first. */
    IntStream missing() {
        var missing = new BitSet();
        missing.set(0, task.replicas());
        missing.andNot(present);
        missing.andNot(finished);
        return missing.stream();
    }

    /** Pods that finished and were then deleted, which the scheduler can no longer count. */
    int finishedAndGone() {
        var gone = (BitSet) finished.clone();
        gone.andNot(present);
        return gone.cardinality();
    }

    OptionalInt firstFailed() {
        return failed.stream().findFirst();
    }

    void record(Map<String, String> record) {
        record(record, CREATED, created);
        record(record, FINISHED, finished);
        record(record, FAILED, failed);
    }

    private void record(Map<String, String> record, String prefix, BitSet indexes) {
        if (indexes.isEmpty()) {
            record.remove(prefix + task.name());
        } else {
            record.put(prefix + task.name(), IndexRanges.format(indexes));
        }
    }
}
