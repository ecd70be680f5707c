package io.merapi.api.batch;

import io.merapi.api.GoDurations;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** When a CronJob's runs are due. Text that is malformed throws {@link IllegalArgumentException}. */
public sealed interface CronSchedule permits CronSchedule.FixedInterval, FiveFieldSchedule {
    String EVERY = "@every ";

    static CronSchedule parse(String text, ZoneId zone) {
        String schedule = text.strip();
        if (schedule.contains("TZ")) {
            throw new IllegalArgumentException("a schedule cannot name a time zone; set spec.timeZone");
        }
        return schedule.startsWith(EVERY)
                ? new FixedInterval(Math.max(
                        1,
                        GoDurations.parse(schedule.substring(EVERY.length()).strip())
                                .toSeconds()))
                : FiveFieldSchedule.parse(schedule, zone);
    }

    /** UTC, if none is named. */
    static ZoneId zone(@Nullable String name) {
        if (name == null) {
            return ZoneOffset.UTC;
        }
        // Java leaves these three of the database's names out of its list.
        if (Set.of("EST", "MST", "HST").contains(name)) {
            return ZoneId.of(name, ZoneId.SHORT_IDS);
        }
        Set<String> names = ZoneId.getAvailableZoneIds();
        if (!names.contains(name)) {
            throw new IllegalArgumentException(WireValues.quote(name)
                    + " is not a time zone such as Europe/Paris or UTC" + Names.didYouMean(name, names));
        }
        return ZoneId.of(name);
    }

    /**
     * The first due time after {@code after}. Intervals count from {@code last}: the latest run, or else the creation.
     */
    Optional<Instant> next(Instant last, Instant after);

    /** The minute of the run, as in Kubernetes. Runs that can share a minute are told apart by their second. */
    default String jobName(String cronJob, Instant due) {
        boolean frequent = this instanceof FixedInterval(long seconds) && seconds < 60;
        return cronJob + "-" + due.getEpochSecond() / (frequent ? 1 : 60);
    }

    record FixedInterval(long seconds) implements CronSchedule {
        @Override
        public Optional<Instant> next(Instant last, Instant after) {
            long passed = Math.max(0, Duration.between(last, after).toSeconds() / seconds);
            return Optional.of(last.plusSeconds((passed + 1) * seconds));
        }
    }
}
