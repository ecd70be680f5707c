package io.merapi.controller.wiring.job;

import io.merapi.controller.core.job.JobCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * The {@link JobCache} of each job name. Watch threads, reconciler threads and replies use them at once, each under
 * that job's lock.
 */
final class JobCaches {
    private final ConcurrentHashMap<ReconcileKey, JobCache> caches = new ConcurrentHashMap<>();

    /** Creates the job's cache if there is none, and drops it afterwards if it is empty. */
    void withLock(ReconcileKey job, Consumer<JobCache> use) {
        caches.compute(job, (_, known) -> {
            JobCache cache = known == null ? new JobCache() : known;
            use.accept(cache);
            return cache.isEmpty() ? null : cache;
        });
    }

    /** A live view, which is safe to iterate while other threads add and remove jobs. */
    Set<ReconcileKey> keys() {
        return caches.keySet();
    }
}
