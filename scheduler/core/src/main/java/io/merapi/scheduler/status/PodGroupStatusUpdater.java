package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.history.VictimStatus;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangPods;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts.Condition;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.history.GroupHistory;
import io.merapi.scheduler.history.VictimCondition;
import io.merapi.scheduler.pastuse.waiting.PastUseMessages;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.preemption.ReclaimWait;
import io.merapi.scheduler.queueing.GangQueueingState;
import io.merapi.scheduler.reservation.ReservationState;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes a PodGroup's phase, pod counts and condition, and the annotations that a new scheduler resumes from. */
public final class PodGroupStatusUpdater {
    /** The least time between writes that change only the counts, which happens with every pod that starts or ends. */
    private static final Duration MIN_INTERVAL = Duration.ofSeconds(1);

    private static final int BACKLOG = 16;
    private static final int MAX_INTERVAL_SECONDS = 600;

    private PodGroupStatusUpdater() {}

    public static void report(Gang gang, @Nullable WaitReason reason, CurrentCycle cycle) {
        PodGroupFacts group = gang.facts();
        if (group == null) {
            GroupHistory.discardStops(gang);
            return;
        }
        PodGroupStatusFacts before = requireNonNullElse(gang.statusWrites().expected(), PodGroupStatusFacts.NONE);
        GangPods gangPods = gang.pods();
        PodGroupPhase phase = phase(gang, group, before.phase());
        var report = new PodGroupStatusFacts(
                phase,
                gangPods.count(PodStage.RUNNING),
                gangPods.count(PodStage.SUCCEEDED),
                gangPods.count(PodStage.FAILED),
                conditions(gang, reason, phase, before, cycle),
                HoldCheckpointer.of(gang),
                expectedStart(gang),
                ReclaimWait.of(gang).end(),
                // A PodGroup that was created again has pods before it is enqueued. The job controller replaces them
                // only once it sees the choice.
                gang.lifecycle().isEnqueued() || !gang.pods().isEmpty()
                        ? gang.gpuTasks().choice()
                        : GpuChoiceAnnotation.NONE,
                gang.lastBoundMinimum().toAnnotation(gang.priority().fixed()),
                gang.runTime().record(),
                GroupHistory.update(gang, group, phase == PodGroupPhase.COMPLETED, cycle.now()));
        // A gang whose binds are in flight will be Running in a moment, and nothing waits for Inqueue, so that write is
        // skipped.
        boolean passing = phase == PodGroupPhase.INQUEUE
                && gangPods.count(PodStage.ASSUMED) > 0
                && GangQueueingState.of(gang).waitReason() == null
                && before.hold() == null
                && before.gpus().equals(report.gpus())
                && gang.expectedPods().outstanding().isEmpty();
        if (report.equals(before) || passing) {
            return;
        }
        boolean conditionChanged = !report.conditions().equals(before.conditions());
        boolean awaited =
                (report.hold() != null && !report.hold().equals(group.status().hold()))
                        || !report.gpus().equals(group.status().gpus());
        // The pods that say why a run ended may soon be gone, so a crash would lose the cause.
        boolean runEnded = report.running() == 0 && !Objects.equals(report.history(), before.history());
        Duration interval =
                awaited || runEnded || phase != before.phase() || !Objects.equals(report.runTime(), before.runTime())
                        ? Duration.ZERO
                        : conditionChanged ? intervalForNewCondition(gang, before, cycle) : MIN_INTERVAL;
        if (cycle.isDue(gang.statusWrites().nextWrite(interval), gang)) {
            gang.statusWrites().sent(report, cycle.now());
            PodGroupPhase stored = group.status().phase();
            boolean enqueues = phase != PodGroupPhase.PENDING && (stored == null || stored == PodGroupPhase.PENDING);
            boolean starts = phase == PodGroupPhase.RUNNING
                    && before.phase() != phase
                    && before.phase() != PodGroupPhase.UNKNOWN;
            cycle.add(new Effect.UpdatePodGroupStatus(
                    group.ref(),
                    gang.key(),
                    report,
                    enqueues || awaited,
                    conditionChanged,
                    starts ? Duration.between(group.created(), cycle.now()) : null));
        }
    }

    /**
     * A backlog that lacks both ResourceQuota and capacity changes from one reason to the other whenever a job ends. To
     * keep that to about one write a second in all, each group keeps its reason for as many seconds as there are groups
     * that changed with it.
     */
    private static Duration intervalForNewCondition(Gang gang, PodGroupStatusFacts before, CurrentCycle cycle) {
        WaitReason wait = GangQueueingState.of(gang).waitReason();
        int groups = cycle.reconciled().size();
        if (wait == null || gang.lifecycle().isEnqueued() || groups < BACKLOG) {
            return Duration.ZERO;
        }
        boolean flips = wait.code() == WaitReason.Code.RESOURCE_QUOTA
                ? Stream.of(WaitReason.Code.values())
                        .anyMatch(code -> code.isForCapacity() && before.hasReason(code.wire()))
                : wait.code().isForCapacity() && before.hasReason(WaitReason.Code.RESOURCE_QUOTA.wire());
        return flips ? Duration.ofSeconds(Math.min(groups, MAX_INTERVAL_SECONDS)) : Duration.ZERO;
    }

    private static PodGroupPhase phase(Gang gang, PodGroupFacts group, @Nullable PodGroupPhase before) {
        GangPods gangPods = gang.pods();
        if (!gang.lifecycle().isEnqueued()) {
            return PodGroupPhase.PENDING;
        }
        boolean allStarted = gang.startedPods() >= gang.minimum().total();
        boolean shrunkToNothing = group.spec().minMember() == 0 && before == PodGroupPhase.RUNNING;
        if (gangPods.unfinished() == 0
                && gang.expectedPods().outstanding().isEmpty()
                && (allStarted || shrunkToNothing || before == PodGroupPhase.COMPLETED)) {
            return PodGroupPhase.COMPLETED;
        }
        if (!gang.lifecycle().wasFullyBound()) {
            return PodGroupPhase.INQUEUE;
        }
        return allStarted
                        || gang.lastBoundMinimum().isGrowing()
                        || (GangQueueingState.of(gang).waitReason() == null && before != PodGroupPhase.UNKNOWN)
                ? PodGroupPhase.RUNNING
                : PodGroupPhase.UNKNOWN;
    }

    private static List<Condition> conditions(
            Gang gang,
            @Nullable WaitReason reason,
            PodGroupPhase phase,
            PodGroupStatusFacts before,
            CurrentCycle cycle) {
        Instant since = cycle.now().truncatedTo(ChronoUnit.SECONDS);
        Condition condition;
        boolean waitsToGrow = reason != null && gang.lastBoundMinimum().isGrowing();
        RunTimeRecord runTime = gang.runTime().record();
        VictimStatus victim = VictimCondition.of(gang, cycle);
        if (victim != null) {
            condition = beingEvicted(gang, victim, reason, since);
        } else if (runTime != null
                && runTime.running()
                && runTime.stage() != RunTimeRecord.Stage.WITHIN_LIMIT
                && phase == PodGroupPhase.RUNNING) {
            condition =
                    new Condition(PodGroupCondition.SCHEDULED, runTime.stage().wire(), runTime.message(), since);
        } else if ((phase == PodGroupPhase.RUNNING && !waitsToGrow) || phase == PodGroupPhase.COMPLETED) {
            condition = reason == null || phase == PodGroupPhase.COMPLETED
                    ? placed(gang, since)
                    : new Condition(
                            PodGroupCondition.SCHEDULED,
                            "ExtraPodsWaiting",
                            "the gang has its minimum; more pods wait: " + message(gang, reason),
                            since);
        } else if (reason != null
                && (!gang.unassignedMinimum().isMet() || reason.code().appliesToAssignedPods())) {
            condition =
                    new Condition(PodGroupCondition.UNSCHEDULABLE, reason.code().wire(), message(gang, reason), since);
        } else {
            // The gang has no wait reason at the moment, but will soon. Clearing the last one would cost a write that
            // the next one undoes. ResourceQuotaSpent is cleared all the same, because the job controller creates no
            // pods while it stands.
            return phase == before.phase() && !before.hasReason(WaitReason.Code.RESOURCE_QUOTA.wire())
                    ? before.conditions()
                    : List.of();
        }
        return before.conditions().size() == 1 && before.conditions().getFirst().equalsIgnoringTime(condition)
                ? before.conditions()
                : List.of(condition);
    }

    /** Its replacement pods may be waiting already, and their reason follows the eviction's. */
    private static Condition beingEvicted(Gang gang, VictimStatus victim, @Nullable WaitReason reason, Instant since) {
        boolean runsOn =
                gang.lifecycle().wasFullyBound() && gang.pods().count(PodStage.PLACED) > 0 && !gang.isPartial();
        return new Condition(
                runsOn ? PodGroupCondition.SCHEDULED : PodGroupCondition.UNSCHEDULABLE,
                victim.reason(),
                (runsOn ? "part of " : "")
                        + victim.message()
                        + (reason != null && gang.pods().count(PodStage.UNPLACED) > 0
                                ? "; its new pods wait: " + message(gang, reason)
                                : ""),
                since);
    }

    private static Condition placed(Gang gang, Instant since) {
        return gang.pods()
                .otherScheduler()
                .map(WaitReason::forPodsOf)
                .map(reason ->
                        new Condition(PodGroupCondition.SCHEDULED, reason.code().wire(), reason.message(), since))
                .orElseGet(() ->
                        new Condition(PodGroupCondition.SCHEDULED, "GangPlaced", "the gang has its minimum", since));
    }

    private static String message(Gang gang, WaitReason reason) {
        Instant start = expectedStart(gang);
        String remark = ReservationState.of(gang).message();
        String pastUse = PastUseMessages.of(gang);
        String priority = gang.priority().limitedBecause();
        return reason.text()
                + (priority.isEmpty() ? "" : "; " + priority)
                + (pastUse.isEmpty() ? "" : "; " + pastUse)
                + (remark.isEmpty() ? "" : "; " + remark)
                + (start == null ? "" : "; expected to start by " + WireValues.formatTime(start));
    }

    private static @Nullable Instant expectedStart(Gang gang) {
        WaitReason reason = GangQueueingState.of(gang).waitReason();
        Instant start = ReservationState.of(gang).expectedStart();
        Instant reclaimAfter = ReclaimWait.of(gang).end();
        // The estimate ignores evictions, so it says nothing if the gang will reclaim before then.
        return reason != null
                        && (start == null || reclaimAfter == null || !start.isAfter(reclaimAfter))
                        && (reason.code().isForCapacity() || reason.code() == WaitReason.Code.NODE_RESERVED)
                        && reason.code() != WaitReason.Code.HELD_FOR_OTHERS
                        && !gang.unassignedMinimum().isMet()
                ? start
                : null;
    }
}
