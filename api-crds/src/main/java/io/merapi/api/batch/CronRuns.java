package io.merapi.api.batch;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.WireValues;

/** The annotations that tell a CronJob's scheduled runs from those that a user has started. */
public final class CronRuns {
    /** When a scheduled run was due. The latest one says which runs have been made. */
    public static final String SCHEDULED_AT = "volcano.sh/cronjob-scheduled-timestamp";

    /** Has the value {@link #MANUAL} on a run that a user has started, as with kubectl create job --from. */
    public static final String INSTANTIATE = "cronjob.kubernetes.io/instantiate";

    public static final String MANUAL = "manual";

    private CronRuns() {}

    public static boolean isManual(ObjectMeta job) {
        var annotations = WireValues.mapOrEmpty(job.getAnnotations());
        return MANUAL.equals(annotations.get(INSTANTIATE)) && !annotations.containsKey(SCHEDULED_AT);
    }
}
