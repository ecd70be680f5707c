package io.merapi.controller.core.cronjob;

import io.merapi.api.batch.CronSchedule;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;

/** The times that have fallen due after the {@code last} run, up to and including {@code now}. */
record DueScheduleTimes(CronSchedule schedule, Instant last, Instant now) {
    /**
     * Searches backwards from now in windows that double, because a year of missed minutes is too many to iterate over.
     */
    Optional<Instant> latest() {
        for (long seconds = 1; ; seconds *= 2) {
            Instant from = now.minusSeconds(seconds);
            boolean whole = !from.isAfter(last);
            Optional<Instant> found = after(whole ? last : from).reduce((_, later) -> later);
            if (whole || found.isPresent()) {
                return found;
            }
        }
    }

    boolean exceed(int count) {
        return after(last).skip(count).findAny().isPresent();
    }

    private Stream<Instant> after(Instant from) {
        return Stream.iterate(
                        schedule.next(last, from),
                        due -> due.isPresent() && !due.get().isAfter(now),
                        due -> schedule.next(last, due.orElseThrow()))
                .map(Optional::orElseThrow);
    }
}
