package io.merapi.scheduler.runlimit;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Keys;
import io.merapi.api.runlimit.RunTimeLimit;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.api.runlimit.RunTimeRecord.Stage;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Warns a gang that nears its limit on running time, ends it there, and keeps its replacement pods from starting. No
 * protection from eviction and no disruption budget applies, since the tenant controls those.
 */
public final class RunTimeEnforcer {
    /**
     * How long an eviction waits for the PodGroup to show why, and for the job controller to fail a vcjob. The
     * controller would take an earlier eviction for a disruption, and apply the job's lifecycle policies.
     */
    private static final Duration EVICTION_DELAY = Duration.ofSeconds(30);

    /** Bounds the events for one warning of a large gang. */
    private static final int MAX_PODS_WARNED = 8;

    private final ClusterCache cache;
    private final RunTimeClock clock;
    private final WarningTimes warnings;
    private final GracePeriodLimiter gracePeriods;

    public RunTimeEnforcer(ClusterCache cache) {
        this.cache = cache;
        this.clock = new RunTimeClock(cache);
        this.warnings = new WarningTimes(cache);
        this.gracePeriods = new GracePeriodLimiter(cache);
    }

    /** Returns why the gang may not have any more pods bound, or null. Call it before the binds, and again after. */
    public @Nullable WaitReason reconcile(Gang gang, CurrentCycle cycle) {
        clock.update(gang);
        gracePeriods.reconcile(gang, cycle);
        RunTimeRecord before = gang.runTime().record();
        RunTimeState state = RunTimeState.of(gang);
        if (before == null) {
            state.exceededAt = null;
            return null;
        }
        RunTimeRecord record = warnings.postponeIfLate(before);
        record = record.withStage(stageOf(gang, record, cycle));
        gang.runTime().set(record, gang.runTime().limit());
        if (record.stage() != before.stage() && record.stage() != Stage.WITHIN_LIMIT && record.running()) {
            warn(gang, record, cycle);
        }
        if (record.stage() != Stage.EXCEEDED) {
            state.exceededAt = null;
            return null;
        }
        state.exceededAt = requireNonNullElse(state.exceededAt, cycle.now());
        if (isEndRecorded(gang) || (record.running() && cycle.isDue(state.exceededAt.plus(EVICTION_DELAY), gang))) {
            evict(gang, record, cycle);
        }
        return block(gang, record);
    }

    private Stage stageOf(Gang gang, RunTimeRecord record, CurrentCycle cycle) {
        Instant deadline = record.deadline(cycle.now());
        if (deadline == null) {
            return Stage.WITHIN_LIMIT;
        }
        if (!record.running()) {
            return deadline.isAfter(cycle.now()) ? Stage.WITHIN_LIMIT : Stage.EXCEEDED;
        }
        if (cycle.isDue(deadline, gang)) {
            return Stage.EXCEEDED;
        }
        return cycle.isDue(warnings.dueAt(record), gang) ? Stage.APPROACHING : Stage.WITHIN_LIMIT;
    }

    /** The job controller repeats the warning on a vcjob. The owner of other pods may never look at their group. */
    private static void warn(Gang gang, RunTimeRecord record, CurrentCycle cycle) {
        String reason = record.stage().wire();
        PodGroupFacts group = gang.facts();
        if (group != null) {
            cycle.add(new Effect.RecordPodGroupWarning(group.ref(), reason, record.message()));
        }
        if (!gang.expectedPods().isVcjob()) {
            RunTimeClock.counted(gang, record, PodStage.PLACED)
                    .sorted(PodInfo.ORDER)
                    .limit(MAX_PODS_WARNED)
                    .forEach(pod -> cycle.add(new Effect.RecordPodWarning(pod.ref(), reason, record.message())));
        }
    }

    /** Whether nothing is gained by delaying the eviction. */
    private static boolean isEndRecorded(Gang gang) {
        PodGroupFacts group = gang.facts();
        if (group == null) {
            return true;
        }
        RunTimeRecord stored = group.status().runTime();
        return !gang.expectedPods().isVcjob() && stored != null && stored.stage() == Stage.EXCEEDED;
    }

    private void evict(Gang gang, RunTimeRecord record, CurrentCycle cycle) {
        List<PodInfo> victims =
                RunTimeClock.counted(gang, record, PodStage.CONFIRMED).toList();
        if (victims.isEmpty()
                || victims.stream()
                        .flatMap(pod -> Stream.ofNullable(pod.evictionFailure()))
                        .anyMatch(failed -> !cycle.isDue(failed.retryAt(), gang))) {
            return;
        }
        victims.forEach(cache.pods()::markVictim);
        cycle.evict(gang, victims, record.message());
    }

    /** A service that shares its group with an ordinary pod goes on replacing its own pods. */
    private static @Nullable WaitReason block(Gang gang, RunTimeRecord record) {
        if (!gang.expectedPods().isVcjob()
                && gang.pods().hasServicePods()
                && RunTimeClock.counted(gang, record, PodStage.UNPLACED)
                        .findAny()
                        .isEmpty()) {
            return null;
        }
        gang.hold().release();
        gang.hold().releaseReplacementHolds();
        boolean atMax = requireNonNull(record.limit()).source() == RunTimeLimit.Source.MAX;
        return new WaitReason(
                WaitReason.Code.DEADLINE_EXCEEDED,
                record.message() + ", so none of its pods will start; submit it again"
                        + (atMax ? "" : ", or raise the limit with the annotation " + Keys.ACTIVE_DEADLINE));
    }
}
