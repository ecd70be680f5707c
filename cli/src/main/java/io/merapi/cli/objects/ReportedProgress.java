package io.merapi.cli.objects;

import io.merapi.api.Keys;
import io.merapi.api.Times;
import io.merapi.api.WireEnum;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.HistoryFormat;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.PodEvent;
import io.merapi.api.history.Run;
import io.merapi.api.history.VictimStatus;
import io.merapi.api.history.WorkloadEnd;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.cache.WaitReason;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far a vcjob or a PodGroup has come, from its status and its history. For an object without a history, such as one
 * in an old snapshot, the status stands in for it.
 *
 * @param phase a PodGroup has no phase for failure, so one that has failed gets the vcjob's
 * @param cause why it ended, or null if it has not
 */
record ReportedProgress(
        String phase,
        JobHistory history,
        @Nullable Instant started,
        @Nullable Instant waitingSince,
        @Nullable Instant ended,
        @Nullable Cause cause) {
    private static final Set<String> LACKS_PODS =
            Set.of(WaitReason.Code.NOT_ENOUGH_TASKS.wire(), WaitReason.Code.NOT_ENOUGH_PODS_OF_TASK.wire());

    /** The phases in which a vcjob can be when its end begins. */
    private static final Set<String> BEFORE_AN_END = Set.of(
            JobPhase.PENDING.wire(), JobPhase.RUNNING.wire(), JobPhase.RESTARTING.wire(), JobPhase.ABORTED.wire());

    static ReportedProgress ofJob(StoredObject job) {
        String word = WireValues.textOr(job.text("/status/state/phase"), JobPhase.PENDING.wire());
        JobPhase phase = JobPhase.of(word).orElse(null);
        Instant since = WireValues.timeOrEpoch(job.text("/status/state/lastTransitionTime"));
        Instant started = Times.parse(job.text("/status/controlledResources/merapi.io~1started-at"));
        var stored = new HashMap<String, String>();
        job.status().path("controlledResources").forEachEntry((key, value) -> stored.put(key, value.asText()));
        JobHistory history = HistoryFormat.fromControlledResources(stored);
        CauseKind end = phase == null ? null : endOf(phase);
        Cause cause = end == null ? null : causeOfEnd(job, history, end);
        if (history.runs().isEmpty() && started != null) {
            history = history.started(started);
            history = phase == JobPhase.RUNNING
                    ? history
                    : history.ended(since, cause != null ? cause : Cause.of(CauseKind.UNKNOWN, ""));
        }
        // The first phase is written some time after the submission, and the wait counts from the submission.
        boolean pendingAgain =
                started != null || job.status().path("conditions").size() > 1;
        return new ReportedProgress(
                word,
                history,
                started,
                phase != JobPhase.PENDING ? null : waitStart(job, history, pendingAgain ? since : Instant.EPOCH),
                end == null ? null : since,
                cause);
    }

    private static @Nullable CauseKind endOf(JobPhase phase) {
        return switch (phase) {
            case COMPLETED -> CauseKind.COMPLETED;
            case FAILED -> CauseKind.FAILED;
            case TERMINATED -> CauseKind.TERMINATED;
            case ABORTED -> CauseKind.SUSPENDED;
            default -> null;
        };
    }

    /** A job may end while it waits, long after its last run has ended for another cause. */
    private static Cause causeOfEnd(StoredObject job, JobHistory history, CauseKind byPhase) {
        String phase = job.text("/status/state/phase");
        boolean endedWhileRunning = job.status()
                .path("conditions")
                .valueStream()
                .map(condition -> condition.path("status").asText())
                .filter(earlier -> BEFORE_AN_END.contains(earlier) && !earlier.equals(phase))
                .reduce((_, later) -> later)
                .filter(JobPhase.RUNNING.wire()::equals)
                .isPresent();
        return history.lastRun()
                .map(Run::cause)
                .filter(last -> (last.kind() == byPhase || (endedWhileRunning && last.kind() != CauseKind.WAITING))
                        && !last.describe().isEmpty())
                .orElseGet(() -> Cause.of(
                        WireEnum.find(CauseKind.values(), job.text("/status/state/reason"))
                                .orElse(byPhase),
                        job.text("/status/state/message")));
    }

    static ReportedProgress ofGroup(StoredObject group) {
        String phase = WireValues.textOr(group.text("/status/phase"), PodGroupPhase.PENDING.wire());
        Instant since = WireValues.timeOrEpoch(group.text("/status/conditions/0/lastTransitionTime"));
        JobHistory history = HistoryFormat.fromAnnotation(group.annotation(Keys.HISTORY));
        Run last = history.lastRun().orElse(null);
        WorkloadEnd stated =
                WorkloadEnd.parse(group.annotation(Keys.WORKLOAD_END)).orElse(null);
        if (stated != null && !history.isRunning()) {
            return ended(history, last == null ? null : last.start(), stated.at(), withLastPod(stated.cause(), last));
        }
        if (last != null && !last.isOpen() && (isCompleted(group) || isGivenUp(group, last))) {
            return ended(history, last.start(), last.end(), last.cause());
        }
        if (isCompleted(group)) {
            int failed = group.status().path("failed").asInt();
            int succeeded = group.status().path("succeeded").asInt();
            boolean enough =
                    succeeded >= Math.max(1, group.spec().path("minMember").asInt());
            return ended(
                    history,
                    since,
                    since,
                    Cause.of(
                            failed == 0 || enough ? CauseKind.COMPLETED : CauseKind.FAILED,
                            "of its pods, " + succeeded + " succeeded and " + failed + " failed"));
        }
        // A running group is Unschedulable while it waits for a raised minimum.
        if (phase.equals(PodGroupPhase.RUNNING.wire())
                && !group.text("/status/conditions/0/type").equals(PodGroupCondition.UNSCHEDULABLE)) {
            return last == null
                    ? new ReportedProgress(phase, history.started(since), since, null, null, null)
                    : new ReportedProgress(phase, history, last.start(), null, null, null);
        }
        Instant notBefore = !history.isRunning()
                ? Instant.EPOCH
                : history.podEvents().stream()
                        .map(PodEvent::at)
                        .reduce((_, later) -> later)
                        .filter(at -> phase.equals(PodGroupPhase.UNKNOWN.wire())
                                && !at.isBefore(history.runs().getLast().start()))
                        .orElse(since);
        return new ReportedProgress(
                phase.equals(PodGroupPhase.COMPLETED.wire()) ? PodGroupPhase.INQUEUE.wire() : phase,
                history,
                null,
                waitStart(group, history, notBefore),
                null,
                null);
    }

    /** A batch Job says only which limit it reached, and its last run says which pod stopped, and how. */
    private static Cause withLastPod(Cause ofOwner, @Nullable Run last) {
        Cause ofRun = last == null ? null : last.cause();
        return ofOwner.kind() == CauseKind.FAILED && ofRun != null && ofRun.pod() != null
                ? new Cause(CauseKind.FAILED, ofRun.pod(), ofRun.message()).and(ofOwner.message())
                : ofOwner;
    }

    /** A group with enough pods that succeeded also has that phase while its last pods are evicted. */
    private static boolean isCompleted(StoredObject group) {
        return group.text("/status/phase").equals(PodGroupPhase.COMPLETED.wire())
                && !VictimStatus.isReason(group.text("/status/conditions/0/reason"));
    }

    /**
     * Whether a pod failed, and the owner has deleted the others and made no new gang, as a batch Job does at its
     * backoffLimit. Such a group never gets the phase Completed, because it has too few pods.
     */
    private static boolean isGivenUp(StoredObject group, Run last) {
        return last.cause() != null
                && last.cause().kind() == CauseKind.FAILED
                && group.status().path("failed").asInt() > 0
                && LACKS_PODS.contains(group.text("/status/conditions/0/reason"));
    }

    private static ReportedProgress ended(
            JobHistory history, @Nullable Instant start, @Nullable Instant end, @Nullable Cause cause) {
        JobPhase phase = switch (cause == null ? CauseKind.UNKNOWN : cause.kind()) {
            case COMPLETED, UNKNOWN -> JobPhase.COMPLETED;
            case DELETED -> JobPhase.TERMINATED;
            case SUSPENDED -> JobPhase.ABORTED;
            default -> JobPhase.FAILED;
        };
        return new ReportedProgress(phase.wire(), history, start, null, end, cause);
    }

    private static Instant waitStart(StoredObject object, JobHistory history, Instant notBefore) {
        return Stream.of(
                        WireValues.timeOrEpoch(object.text("/metadata/creationTimestamp")),
                        history.lastRun().map(Run::end).orElse(Instant.EPOCH),
                        notBefore)
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }
}
