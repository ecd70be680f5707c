package io.merapi.controller.service;

import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.jobowner.JobOwnerKeys;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Finds jobs by their {@link JobOwnerKeys}, in the Operator SDK's cache. A second cache of jobs would double their cost. The index is our
 * own, because fabric8's lacks a job for a moment whenever that changes, which its parent would take for a deletion.
 */
final class Offspring {

    private final Map<String, Set<ResourceID>> index = new ConcurrentHashMap<>();
    private volatile Function<ResourceID, Optional<Job>> cache = _ -> Optional.empty();

    /** An indexer is called as the cache changes, and a listener only later. */
    void attach(EventSourceContext<Job> context) {
        follow(context.getPrimaryCache()::get);
        context.getPrimaryCache().addIndexer("parentage", job -> {
            note(job);
            return List.of();
        });
    }

    void follow(Function<ResourceID, Optional<Job>> cache) {
        this.cache = cache;
        index.clear();
    }

    void note(Job job) {
        for (String parent : JobOwnerKeys.ofJob(job)) {
            index.compute(parent, (_, known) -> {
                Set<ResourceID> jobs = known == null ? ConcurrentHashMap.newKeySet() : known;
                jobs.add(ResourceID.fromResource(job));
                return jobs;
            });
        }
    }

    /** For a version of a job that may have been deleted or replaced. */
    void prune(Job job) {
        ResourceID id = ResourceID.fromResource(job);
        for (String parent : JobOwnerKeys.ofJob(job)) {
            index.computeIfPresent(
                    parent,
                    (_, jobs) -> child(parent, id).isEmpty() && jobs.remove(id) && jobs.isEmpty() ? null : jobs);
        }
    }

    /** Only while the operator runs. */
    List<Job> of(String parent) {
        return index.getOrDefault(parent, Set.of()).stream()
                .flatMap(id -> child(parent, id).stream())
                .toList();
    }

    private Optional<Job> child(String parent, ResourceID id) {
        return cache.apply(id).filter(job -> JobOwnerKeys.ofJob(job).contains(parent));
    }
}
