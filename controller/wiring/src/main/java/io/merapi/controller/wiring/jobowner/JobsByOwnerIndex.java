package io.merapi.controller.wiring.jobowner;

import io.merapi.api.batch.Job;
import io.merapi.controller.core.jobowner.JobOwnerIndexKeys;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds the jobs that came from a CronJob, JobFlow or JobTemplate, by the keys of {@link JobOwnerIndexKeys}. It holds
 * only names and reads the jobs from the informer's cache, because a second copy of every job would double their
 * memory.
 *
 * <p>fabric8's own index lacks a job for a moment whenever that job is updated, and a JobFlow would take that for the
 * deletion of its step: https://github.com/fabric8io/kubernetes-client/issues/7265. With fabric8 7.7.0, which has the
 * fix, the service can use the informer's index instead.
 */
public final class JobsByOwnerIndex {
    private final PrimaryCache<Job> cache;
    private final Map<String, Set<ReconcileKey>> index = new ConcurrentHashMap<>();

    public JobsByOwnerIndex(PrimaryCache<Job> cache) {
        this.cache = cache;
    }

    /** For when the informer is replaced. The new one adds every job again. */
    public void clear() {
        index.clear();
    }

    public void add(Job job) {
        for (String owner : JobOwnerIndexKeys.ofJob(job)) {
            index.compute(owner, (_, known) -> {
                Set<ReconcileKey> jobs = known == null ? ConcurrentHashMap.newKeySet() : known;
                jobs.add(ReconcileKey.of(job));
                return jobs;
            });
        }
    }

    /** Removes the entries of this version of a job, unless the cached job of that name still has the same owner. */
    void prune(Job job) {
        for (String owner : JobOwnerIndexKeys.ofJob(job)) {
            var key = ReconcileKey.of(job);
            index.computeIfPresent(
                    owner,
                    (_, jobs) -> ownedJob(owner, key).isEmpty() && jobs.remove(key) && jobs.isEmpty() ? null : jobs);
        }
    }

    /** The result is complete only while the cache of jobs is synced. */
    List<Job> jobsOf(String owner) {
        return index.getOrDefault(owner, Set.of()).stream()
                .flatMap(key -> ownedJob(owner, key).stream())
                .toList();
    }

    private Optional<Job> ownedJob(String owner, ReconcileKey key) {
        return cache.getEvenIfTerminating(key)
                .filter(job -> JobOwnerIndexKeys.ofJob(job).contains(owner));
    }
}
