package io.merapi.scheduler.plan;

import io.merapi.api.ObjectRef;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.api.usage.UsageRecordSpec;
import org.jspecify.annotations.Nullable;

/**
 * One write of a UsageRecord. These are in no {@link Plan}, because they have a timer of their own that starts no
 * scheduling cycle. Each is repeated until the watch shows its result.
 */
public sealed interface UsageWrite {
    /** Replaces that version of the record, or with a null version creates it. A final one has its whole day. */
    record Save(UsageRecordName name, @Nullable String resourceVersion, UsageRecordSpec spec, boolean isFinal)
            implements UsageWrite {}

    record Delete(ObjectRef ref) implements UsageWrite {}
}
