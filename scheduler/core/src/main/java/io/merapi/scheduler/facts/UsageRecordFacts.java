package io.merapi.scheduler.facts;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.usage.RecordedUsage;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import java.util.List;
import java.util.Map;

/** What the scheduler keeps of a UsageRecord. The rows of a day that is over are left out, since only reports read them. */
public record UsageRecordFacts(ObjectRef ref, String resourceVersion, RecordedUsage usage) implements Change {
    public static UsageRecordFacts of(UsageRecord object) {
        ObjectRef ref = ObjectRef.of(object.getMetadata());
        UsageRecordName name = UsageRecordName.parse(ref.name()).orElse(null);
        // A final record is listed without its spec.
        RecordedUsage usage = name != null
                        && name.day() != null
                        && object.getSpec() == null
                        && WireValues.mapOrEmpty(object.getMetadata().getLabels())
                                .containsKey(UsageRecordName.FINAL_LABEL)
                ? new RecordedUsage(name.end(), List.of(), Map.of(), "")
                : RecordedUsage.of(object.getSpec());
        boolean needsRows = name != null && !usage.isFinal(name);
        return new UsageRecordFacts(
                ref,
                WireValues.textOr(object.getMetadata().getResourceVersion(), ""),
                needsRows ? usage : usage.withoutRows());
    }
}
