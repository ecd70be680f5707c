package io.merapi.scheduler.history;

import io.merapi.api.history.Cause;
import io.merapi.api.history.CauseKind;
import io.merapi.api.history.JobHistory;
import io.merapi.api.history.PodEvent;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.PodStops.Stop;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Works out why a gang's run ends, from the order in which its pods stop. The scheduler cannot see what the gang's owner
 * counts as success. A run has completed if its last pod succeeded, and at least the gang's minimum did. Otherwise the
 * cause is the first pod that the gang lost and did not make up for, since the others usually stop because of that one.
 */
final class RunEnd {
    /** Times are in whole seconds. Within one, a success comes first, so that it does not hide a failure. */
    static final Comparator<Stop> ORDER = Comparator.comparing(Stop::earliest).thenComparing(stop -> !isSuccess(stop));

    private @Nullable Cause firstLoss;
    private @Nullable Cause ofDriver;
    private boolean lastSucceeded;
    private int succeeded;

    /** After a restart, for a gang that is below its minimum: the pod that it lost may be gone by now. */
    void resume(JobHistory history) {
        if (!history.podEvents().isEmpty()) {
            PodEvent last = history.podEvents().getLast();
            firstLoss = last.at().isBefore(history.runs().getLast().start()) ? null : last.cause();
        }
    }

    void add(Stop stop) {
        lastSucceeded = isSuccess(stop);
        if (lastSucceeded) {
            succeeded++;
        } else if (firstLoss == null) {
            firstLoss = stop.cause();
        }
        ofDriver = stop.driver() ? stop.cause() : ofDriver;
    }

    /** The gang runs with its whole minimum, so the pods that it has lost so far do not end its run. */
    void minimumRuns() {
        firstLoss = null;
    }

    Cause cause(Gang gang) {
        // The owner may already have deleted pods that succeeded.
        int successes = Math.max(succeeded, gang.pods().count(PodStage.SUCCEEDED));
        if (ofDriver != null) {
            return ofDriver.kind() == CauseKind.COMPLETED ? completed(gang, successes) : ofDriver;
        }
        boolean enough = successes >= gang.minimum().total();
        if (firstLoss == null) {
            return lastSucceeded
                    ? completed(gang, successes)
                    : Cause.of(CauseKind.UNKNOWN, "its pods went away while no scheduler was running");
        }
        return lastSucceeded && enough ? completed(gang, successes) : firstLoss;
    }

    private static Cause completed(Gang gang, int successes) {
        int failed = gang.pods().count(PodStage.FAILED);
        return Cause.of(CauseKind.COMPLETED, successes + (successes == 1 ? " pod" : " pods") + " succeeded")
                .and(failed == 0 ? "" : Cause.completedWithFailedPods(failed));
    }

    private static boolean isSuccess(Stop stop) {
        return stop.cause().kind() == CauseKind.COMPLETED;
    }
}
