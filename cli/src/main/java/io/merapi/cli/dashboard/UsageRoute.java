package io.merapi.cli.dashboard;

import io.merapi.api.usage.UsageRecord;
import io.merapi.cli.apiserver.ApiStatusException;
import io.merapi.cli.apiserver.ShippedRoles;
import io.merapi.cli.apiserver.UsageRecordLister;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.usage.UsageSeries;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Answers with what queues and users have used on each day. The UsageRecords can be tens of megabytes, so they are not
 * watched, but listed for each request, and for one request at a time.
 */
public final class UsageRoute implements DashboardServer.Route {
    /** If {@code series} is null, {@code whyNone} says why. */
    public record Answer(@Nullable UsageSeries series, String whyNone) {}

    private final ClusterSource cluster;

    UsageRoute(ClusterSource cluster) {
        this.cluster = cluster;
    }

    @Override
    public synchronized Answer answer(Map<String, String> query) {
        ClusterSnapshot snapshot = cluster.current().snapshot();
        OwnerFilter filter = OwnerFilter.of(query, snapshot);
        UsageSeries.RecordSource records = cluster.client()
                .<UsageSeries.RecordSource>map(
                        client -> (first, last, each) -> UsageRecordLister.days(client, first, last, each))
                .orElse((_, _, each) -> snapshot.all(UsageRecord.class).forEach(each));
        try {
            return new Answer(
                    UsageSeries.of(
                            records,
                            query.getOrDefault("since", "7d"),
                            key -> filter.acceptsInAnyNamespace(key.queue(), key.user()),
                            Instant.parse(cluster.status().now())),
                    "");
        } catch (ApiStatusException e) {
            if (e.isForbidden()) {
                return new Answer(
                        null,
                        "it is hidden from you. "
                                + ShippedRoles.adviceToList(List.of("usagerecords"), ShippedRoles.CLUSTER_VIEWER));
            }
            if (e.isNotFound()) {
                return new Answer(null, UsageRecordLister.NO_CRD + ".");
            }
            throw e;
        }
    }
}
