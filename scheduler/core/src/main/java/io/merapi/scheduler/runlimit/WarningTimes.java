package io.merapi.scheduler.runlimit;

import static java.util.Objects.requireNonNull;

import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.runlimit.RunTimeRecord;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.QueueInfo;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Decides when a gang is warned of its limit, and leaves it time to act on a warning that comes late. */
final class WarningTimes {
    /** Without runTime.warnBefore, the warning comes a tenth of the limit ahead, and at most this long. */
    private static final Duration LONGEST_DEFAULT = Duration.ofMinutes(15);

    private final ClusterCache cache;

    WarningTimes(ClusterCache cache) {
        this.cache = cache;
    }

    /** When a running gang with a limit is to be warned. */
    Instant dueAt(RunTimeRecord record) {
        return requireNonNull(record.reachesLimit(cache.now())).minus(warnBefore(record));
    }

    /**
     * Moves the end of a gang that has lost most of its notice, because no scheduler ran or its limit was lowered. A
     * gang that starts with little time left gets no more than that, or it could restart to run for ever.
     */
    RunTimeRecord postponeIfLate(RunTimeRecord record) {
        if (!awaitsWarning(record)) {
            return record;
        }
        Instant now = cache.now();
        Instant reached = requireNonNull(record.reachesLimit(now));
        Duration notice = notice(record);
        boolean startedLate = record.at().isAfter(reached.minus(notice))
                && now.isBefore(record.at().plus(notice));
        return !startedLate && now.plus(notice.dividedBy(2)).isAfter(reached)
                ? record.warnedLate(now.plus(notice))
                : record;
    }

    /** The stop to charge, so that a gang that stopped unseen and unwarned can start again, and be warned then. */
    Instant leavingNotice(RunTimeRecord record, Instant stop) {
        if (!awaitsWarning(record)) {
            return stop;
        }
        Instant latest = requireNonNull(record.reachesLimit(stop)).minus(notice(record));
        return stop.isBefore(latest) ? stop : latest.isAfter(record.at()) ? latest : record.at();
    }

    private static boolean awaitsWarning(RunTimeRecord record) {
        return record.running() && record.limit() != null && record.stage() == RunTimeRecord.Stage.WITHIN_LIMIT;
    }

    /** A warnBefore of hours must not add hours to a limit. */
    private Duration notice(RunTimeRecord record) {
        return shorter(warnBefore(record), byDefault(record));
    }

    private Duration warnBefore(RunTimeRecord record) {
        return Optional.ofNullable(cache.queues().named(record.queue()))
                .map(QueueInfo::policy)
                .flatMap(EffectivePolicy::warnBefore)
                .map(EffectivePolicy.Rule::value)
                .orElseGet(() -> byDefault(record));
    }

    private static Duration byDefault(RunTimeRecord record) {
        return shorter(requireNonNull(record.limit()).length().dividedBy(10), LONGEST_DEFAULT);
    }

    private static Duration shorter(Duration a, Duration b) {
        return a.compareTo(b) < 0 ? a : b;
    }
}
