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
 * A lifecycle policy with its events, action and timeout parsed.
 *
 * @param action null if it is unknown
 */
public record PolicyRule(
        Set<JobEvent> events,
        @Nullable Integer exitCode,
        @Nullable Action action,
        @Nullable Duration timeout) {
    /** Throws {@link IllegalArgumentException} for a malformed timeout. */
    static PolicyRule of(LifecyclePolicy policy) {
        return new PolicyRule(
                Stream.concat(Stream.ofNullable(policy.event()), policy.events().stream())
                        .flatMap(event -> JobEvent.of(event).stream())
                        .collect(Collectors.toUnmodifiableSet()),
                policy.exitCode(),
                Action.of(policy.action()).orElse(null),
                policy.timeout() == null ? null : GoDurations.parse(policy.timeout()));
    }

    /** PodPending matches only a policy with a timeout, because every pod is pending at first. */
    public boolean matches(JobEvent event, List<Integer> exitCodes) {
        return (event != JobEvent.POD_PENDING || timeout != null)
                && (events.contains(event)
                        || events.contains(JobEvent.ANY)
                        || (exitCode != null && exitCodes.contains(exitCode)));
    }
}
