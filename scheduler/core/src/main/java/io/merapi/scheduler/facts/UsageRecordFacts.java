package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.usage.RecordedUsage;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;

/** What the scheduler keeps of a UsageRecord. The rows of a day that is over are left out, since only reports read them. */
public record UsageRecordFacts(ObjectRef ref, String resourceVersion, RecordedUsage usage) implements Change {
    public static UsageRecordFacts of(UsageRecord object) {
        ObjectRef ref = ObjectRef.of(object.getMetadata());
        RecordedUsage usage = RecordedUsage.of(object.getSpec());
        boolean needsRows = UsageRecordName.parse(ref.name())
                .filter(name -> !usage.isFinal(name))
                .isPresent();
        return new UsageRecordFacts(
                ref,
                WireValues.textOr(object.getMetadata().getResourceVersion(), ""),
                needsRows ? usage : usage.withoutRows());
    }
}
