package io.merapi.controller.core.job;

import io.merapi.api.GoDurations;
import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.Policy;
import io.merapi.api.bus.Action;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A policy, ready to be matched.
 *
 * @param action null if it is not one that we know
 */
public record Rule(
        Set<JobEvent> events,
        @Nullable Integer exitCode,
        @Nullable Action action,
        @Nullable Duration timeout) {
    /** Throws {@link IllegalArgumentException} for a malformed timeout. */
    static Rule of(Policy policy) {
        return new Rule(
                Stream.concat(Stream.ofNullable(policy.event()), policy.events().stream())
                        .flatMap(event -> JobEvent.of(event).stream())
                        .collect(Collectors.toUnmodifiableSet()),
                policy.exitCode(),
                Action.of(policy.action()).orElse(null),
                policy.timeout() == null ? null : GoDurations.parse(policy.timeout()));
    }

    /** Every pod is pending at first, so that event needs a timeout to mean anything. */
    boolean matches(JobEvent event, List<Integer> exitCodes) {
        return (event != JobEvent.POD_PENDING || timeout != null)
                && (events.contains(event)
                        || events.contains(JobEvent.ANY)
                        || (exitCode != null && exitCodes.contains(exitCode)));
    }
}
