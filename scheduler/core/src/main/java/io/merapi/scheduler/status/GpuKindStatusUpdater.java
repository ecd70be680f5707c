package io.merapi.scheduler.status;

import io.merapi.scheduler.cache.GpuKindCache;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;

/** Writes each GpuKind's status: how many GPUs of the kind there are, and their memory. */
public final class GpuKindStatusUpdater {
    private static final Duration MIN_INTERVAL = Duration.ofSeconds(1);

    private GpuKindStatusUpdater() {}

    public static void report(GpuKindCache kinds, CurrentCycle cycle) {
        for (GpuKindCache.GpuKindInfo kind : kinds.all()) {
            if (kind.status().equals(kind.statusWrites().expected())) {
                continue;
            }
            Instant due = kind.statusWrites().nextWrite(MIN_INTERVAL);
            cycle.wakeBy(due);
            if (!due.isAfter(cycle.now())) {
                kind.statusWrites().sent(kind.status(), cycle.now());
                cycle.add(new Effect.UpdateGpuKindStatus(kind.ref(), kind.status()));
            }
        }
    }
}
