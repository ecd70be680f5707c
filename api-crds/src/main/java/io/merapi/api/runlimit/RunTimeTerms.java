package io.merapi.api.runlimit;

import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.runlimit.RunTimeLimit.Source;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The runTime.default and runTime.max that apply to a job. Null means no limit.
 *
 * @param byDefault the max, if no policy sets a default
 */
public record RunTimeTerms(
        @Nullable Duration byDefault, @Nullable Duration max) {
    public static final RunTimeTerms NONE = new RunTimeTerms(null, null);

    public static RunTimeTerms of(EffectivePolicy policy) {
        Duration max = policy.maxRunTime().map(EffectivePolicy.Rule::value).orElse(null);
        return new RunTimeTerms(
                policy.defaultRunTime().map(EffectivePolicy.Rule::value).orElse(max), max);
    }

    public boolean isNone() {
        return byDefault == null && max == null;
    }

    /** The more generous of each value. A job that has started gains from a raised limit, and ignores a lowered one. */
    public RunTimeTerms raisedTo(RunTimeTerms other) {
        return new RunTimeTerms(longer(byDefault, other.byDefault), longer(max, other.max));
    }

    private static @Nullable Duration longer(@Nullable Duration a, @Nullable Duration b) {
        return a == null || b == null ? null : a.compareTo(b) >= 0 ? a : b;
    }

    /** The limit that the job states, or else the larger of the default and its estimate, but at most the max. */
    public @Nullable RunTimeLimit limitFor(@Nullable Duration stated, @Nullable Duration estimate) {
        RunTimeLimit limit;
        if (stated != null) {
            limit = new RunTimeLimit(stated, Source.STATED);
        } else if (byDefault == null) {
            return null;
        } else if (estimate != null && estimate.compareTo(byDefault) > 0) {
            limit = new RunTimeLimit(estimate, Source.ESTIMATE);
        } else {
            limit = new RunTimeLimit(byDefault, Source.DEFAULT);
        }
        // At the max, stating another limit cannot help, and the messages must not suggest that.
        return max != null && limit.length().compareTo(max) >= 0 ? new RunTimeLimit(max, Source.MAX) : limit;
    }
}
