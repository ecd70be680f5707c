package io.merapi.scheduler.report;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Wire;
import io.merapi.api.gpu.GpuChoice;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.decide.Round;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.GroupReport;
import io.merapi.scheduler.facts.GroupReport.Condition;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.Roster;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The phase, counts and condition of a PodGroup. */
public final class GroupReports {
    /** For changes of counts alone, which come with every pod that starts or ends. */
    private static final Duration SPACING = Duration.ofSeconds(1);

    private static final int BACKLOG = 16;
    private static final int LONGEST_SPACING_SECONDS = 600;

    private GroupReports() {}

    public static void report(Gang gang, Round round) {
        GroupFacts group = gang.facts();
        if (group == null) {
            return;
        }
        GroupReport before = requireNonNullElse(gang.reported().expected(), GroupReport.NONE);
        Roster roster = gang.roster();
        PodGroupPhase phase = phase(gang, group, before.phase());
        var report = new GroupReport(
                phase,
                roster.count(Stage.RUNNING),
                roster.count(Stage.SUCCEEDED),
                roster.count(Stage.FAILED),
                conditions(gang, phase, before, round.now()),
                gang.progress().holdNote(),
                expectedStart(gang),
                // A group that was made anew has pods before it is admitted. The controller replaces them only once it
                // sees the choice.
                gang.progress().admitted || !gang.roster().isEmpty()
                        ? gang.gpus().choice()
                        : GpuChoice.NONE,
                gang.startedMinimum().note(gang.priority().fixed()));
        // A gang whose binds are on the way will be Running in a moment, and nothing waits to hear that it was Inqueue.
        boolean passing = phase == PodGroupPhase.INQUEUE
                && roster.count(Stage.ASSUMED) > 0
                && gang.progress().wait == null
                && before.hold() == null
                && before.gpus().equals(report.gpus())
                && gang.forecast().outstanding().isEmpty();
        if (report.equals(before) || passing) {
            return;
        }
        boolean news = !report.conditions().equals(before.conditions());
        boolean awaited =
                (report.hold() != null && !report.hold().equals(group.report().hold()))
                        || !report.gpus().equals(group.report().gpus());
        Duration spacing = awaited || phase != before.phase()
                ? Duration.ZERO
                : news ? spacingOfNews(gang, before, round) : SPACING;
        if (round.isDue(gang.reported().nextWrite(spacing), gang)) {
            gang.reported().sent(report, round.now());
            PodGroupPhase stored = group.report().phase();
            boolean admits = phase != PodGroupPhase.PENDING && (stored == null || stored == PodGroupPhase.PENDING);
            boolean starts = phase == PodGroupPhase.RUNNING
                    && before.phase() != phase
                    && before.phase() != PodGroupPhase.UNKNOWN;
            round.add(new Effect.ReportGroup(
                    group.ref(),
                    gang.key(),
                    report,
                    admits || awaited,
                    news,
                    starts ? Duration.between(group.created(), round.now()) : null));
        }
    }

    /**
     * A backlog that lacks both ResourceQuota and room changes from one reason to the other whenever a job ends. So that this costs about one
     * write a second in all, each group keeps its reason for as many seconds as there are groups that changed with it.
     */
    private static Duration spacingOfNews(Gang gang, GroupReport before, Round round) {
        Wait wait = gang.progress().wait;
        int groups = round.reviewed().size();
        if (wait == null || gang.progress().admitted || groups < BACKLOG) {
            return Duration.ZERO;
        }
        boolean flips = wait.reason() == Wait.Reason.RESOURCE_QUOTA
                ? Stream.of(Wait.Reason.values()).anyMatch(reason -> reason.isForRoom() && before.says(reason.word()))
                : wait.reason().isForRoom() && before.says(Wait.Reason.RESOURCE_QUOTA.word());
        return flips ? Duration.ofSeconds(Math.min(groups, LONGEST_SPACING_SECONDS)) : Duration.ZERO;
    }

    private static PodGroupPhase phase(Gang gang, GroupFacts group, @Nullable PodGroupPhase before) {
        Progress progress = gang.progress();
        Roster roster = gang.roster();
        if (!progress.admitted) {
            return PodGroupPhase.PENDING;
        }
        boolean allStarted = gang.started() >= gang.minimum().total();
        boolean shrunkToNothing = group.terms().minMember() == 0 && before == PodGroupPhase.RUNNING;
        if (roster.unfinished() == 0
                && gang.forecast().outstanding().isEmpty()
                && (allStarted || shrunkToNothing || before == PodGroupPhase.COMPLETED)) {
            return PodGroupPhase.COMPLETED;
        }
        if (!progress.whole) {
            return PodGroupPhase.INQUEUE;
        }
        return allStarted
                        || gang.startedMinimum().isGrowing()
                        || (progress.wait == null && before != PodGroupPhase.UNKNOWN)
                ? PodGroupPhase.RUNNING
                : PodGroupPhase.UNKNOWN;
    }

    private static List<Condition> conditions(Gang gang, PodGroupPhase phase, GroupReport before, Instant now) {
        Wait wait = gang.progress().wait;
        Instant since = now.truncatedTo(ChronoUnit.SECONDS);
        Condition condition;
        boolean waitsToGrow = wait != null && gang.startedMinimum().isGrowing();
        if ((phase == PodGroupPhase.RUNNING && !waitsToGrow) || phase == PodGroupPhase.COMPLETED) {
            condition = wait == null || phase == PodGroupPhase.COMPLETED
                    ? placed(gang, since)
                    : new Condition(
                            PodGroupCondition.SCHEDULED,
                            "ExtraPodsWaiting",
                            "the gang has its minimum; more pods wait: " + message(gang, wait),
                            since);
        } else if (wait != null && (!gang.unseated().isMet() || wait.reason().isDespiteSeats())) {
            condition =
                    new Condition(PodGroupCondition.UNSCHEDULABLE, wait.reason().word(), message(gang, wait), since);
        } else {
            // Between one verdict and the next. Clearing the last would cost a write that the next one undoes.
            // But the controller creates no pods while the group says that it lacks ResourceQuota.
            return phase == before.phase() && !before.says(Wait.Reason.RESOURCE_QUOTA.word())
                    ? before.conditions()
                    : List.of();
        }
        return before.conditions().size() == 1 && before.conditions().getFirst().saysTheSameAs(condition)
                ? before.conditions()
                : List.of(condition);
    }

    private static Condition placed(Gang gang, Instant since) {
        return gang.roster()
                .otherScheduler()
                .map(Wait::forPodsOf)
                .map(astray -> new Condition(
                        PodGroupCondition.SCHEDULED, astray.reason().word(), astray.message(), since))
                .orElseGet(() ->
                        new Condition(PodGroupCondition.SCHEDULED, "GangPlaced", "the gang has its minimum", since));
    }

    private static String message(Gang gang, Wait wait) {
        Instant start = expectedStart(gang);
        String remark = gang.progress().remark;
        String priority = gang.priority().limitedBecause();
        return wait.text()
                + (priority.isEmpty() ? "" : "; " + priority)
                + (remark.isEmpty() ? "" : "; " + remark)
                + (start == null ? "" : "; expected to start by " + Wire.time(start));
    }

    private static @Nullable Instant expectedStart(Gang gang) {
        Wait wait = gang.progress().wait;
        return wait != null
                        && wait.reason().isForRoom()
                        && wait.reason() != Wait.Reason.HELD_FOR_OTHERS
                        && !gang.unseated().isMet()
                ? gang.progress().expectedStart
                : null;
    }
}
