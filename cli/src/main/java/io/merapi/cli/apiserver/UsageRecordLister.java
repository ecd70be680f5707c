package io.merapi.cli.apiserver;

import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.cli.redaction.ObjectRedactor;
import io.merapi.inmemory.store.StoredObject;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Lists only the UsageRecords that a command needs. All of them can be tens of megabytes. */
public final class UsageRecordLister {
    public static final String NO_CRD =
            "this cluster has no CRD usagerecords.merapi.io, so no usage is recorded. Upgrade Merapi's chart";

    /** Selects the decayed figures, which are all that scheduling reads. */
    static final String DECAYED = selector(UsageRecordName.DECAYED);

    private UsageRecordLister() {}

    public static List<StoredObject> decayed(ResourceClient client) {
        List<StoredObject> records = new ArrayList<>();
        list(client, DECAYED, records::add);
        return records;
    }

    /** Both days are included. The records come by day, oldest first. */
    public static void days(ResourceClient client, LocalDate first, LocalDate last, Consumer<StoredObject> each) {
        list(
                client,
                selector(first.datesUntil(last.plusDays(1))
                        .map(LocalDate::toString)
                        .collect(Collectors.joining(","))),
                each);
    }

    private static void list(ResourceClient client, String query, Consumer<StoredObject> each) {
        client.list(UsageRecord.class, "", query, json -> each.accept(ObjectRedactor.redact(UsageRecord.class, json)));
    }

    private static String selector(String periods) {
        return ResourceClient.labelSelector(UsageRecordName.PERIOD_LABEL + " in (" + periods + ")");
    }
}
