package io.merapi.bench.fairness;

import io.merapi.api.usage.RecordedUsage;
import io.merapi.api.usage.UsageKey;
import io.merapi.api.usage.UsageRecord;
import io.merapi.api.usage.UsageRecordName;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Compares the daily totals that the scheduler has stored with the GPU-hours that the pods ran. */
final class UsageCheck {
    private UsageCheck() {}

    /** The largest relative difference for any user of any queue. Call it once all jobs have ended. */
    static double worstError(TenantCluster cluster) {
        // The scheduler writes its records only now and then.
        cluster.clock().runFor(Duration.ofHours(1));
        Instant now = cluster.clock().instant();
        Map<UsageKey, Double> ran = new HashMap<>();
        for (SubmittedJob job : cluster.jobs()) {
            ran.merge(
                    new UsageKey(job.owner.queue(), job.owner.user()),
                    job.gpuHours(TenantCluster.START, now),
                    Double::sum);
        }
        Map<UsageKey, Double> recorded = recordedGpuHours(cluster);
        return Stream.concat(ran.keySet().stream(), recorded.keySet().stream())
                .mapToDouble(key -> Math.abs(recorded.getOrDefault(key, 0.0) / ran.getOrDefault(key, 0.0) - 1))
                .max()
                .orElseThrow();
    }

    private static Map<UsageKey, Double> recordedGpuHours(TenantCluster cluster) {
        Map<UsageKey, Double> hours = new HashMap<>();
        for (StoredObject object : cluster.store().all(UsageRecord.class)) {
            if (UsageRecordName.parse(object.name()).orElseThrow().day() == null) {
                continue;
            }
            RecordedUsage day =
                    RecordedUsage.of(object.as(UsageRecord.class).orElseThrow().getSpec());
            int column = day.resources().indexOf("merapi.io/gpu");
            day.rows().forEach((key, seconds) -> {
                if (column >= 0 && column < seconds.length) {
                    hours.merge(key, seconds[column] / 3600, Double::sum);
                }
            });
        }
        return hours;
    }
}
