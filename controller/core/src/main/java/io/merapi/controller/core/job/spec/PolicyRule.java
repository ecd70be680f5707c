package io.merapi.controller.core.job.spec;

import io.merapi.api.GoDurations;
import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.LifecyclePolicy;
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
public record PolicyRule(
        Set<JobEvent> events,
        @Nullable Integer exitCode,
        @Nullable Action action,
        @Nullable Duration timeout) {
    /** Throws {@link IllegalArgumentException} for a malformed timeout. */
    static PolicyRule of(LifecyclePolicy lifecyclePolicy) {
        return new PolicyRule(
                Stream.concat(Stream.ofNullable(lifecyclePolicy.event()), lifecyclePolicy.events().stream())
                        .flatMap(event -> JobEvent.of(event).stream())
                        .collect(Collectors.toUnmodifiableSet()),
                lifecyclePolicy.exitCode(),
                Action.of(lifecyclePolicy.action()).orElse(null),
                lifecyclePolicy.timeout() == null ? null : GoDurations.parse(lifecyclePolicy.timeout()));
    }

    /** Every pod is pending at first, so that event needs a timeout to mean anything. */
    public boolean matches(JobEvent event, List<Integer> exitCodes) {
        return (event != JobEvent.POD_PENDING || timeout != null)
                && (events.contains(event)
                        || events.contains(JobEvent.ANY)
                        || (exitCode != null && exitCodes.contains(exitCode)));
    }
}
