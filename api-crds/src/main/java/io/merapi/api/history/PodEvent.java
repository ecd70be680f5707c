package io.merapi.api.history;

import java.time.Instant;

/**
 * A pod's failure, eviction or restart that is not what ended a run. A retry, and the unsuccessful end of a job
 * that was not running, are kept as such events too.
 *
 * @param otherPods how many more pods were seen to stop with it
 */
public record PodEvent(Instant at, Cause cause, int otherPods) {
    public PodEvent {
        at = Run.wholeSeconds(at);
    }

    public String describe() {
        return cause.describe()
                + (otherPods == 0 ? "" : " (and " + otherPods + (otherPods == 1 ? " more pod)" : " more pods)"));
    }
}
