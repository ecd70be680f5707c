package io.merapi.controller.wiring.job;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.api.pod.PartialPod;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.job.JobCache;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.wiring.runtime.Debouncer;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Applies changes of pods, PodGroups and the other objects that jobs depend on to the jobs' caches, and enqueues the
 * affected jobs.
 */
public final class JobSecondaryEventHandler {
    private record JobAndPodName(ReconcileKey job, String pod) {}

    private record JobAndNodeName(ReconcileKey job, String node) {}

    private final JobCaches caches;
    private final PrimaryCache<Job> jobs;
    private final Debouncer<ReconcileKey> debouncer;

    /**
     * By pod UID, because the event of a deletion may lack the pod's labels and owner. Only the pod watch's thread uses
     * it.
     */
    private final Map<String, JobAndPodName> jobPods = new HashMap<>();

    /**
     * The pods that are being deleted from a node, by UID. Only their jobs are affected when a node goes down or comes
     * back.
     */
    private final Map<String, JobAndNodeName> terminatingPods = new ConcurrentHashMap<>();

    JobSecondaryEventHandler(JobCaches caches, PrimaryCache<Job> jobs, Debouncer<ReconcileKey> debouncer) {
        this.caches = caches;
        this.jobs = jobs;
        this.debouncer = debouncer;
    }

    public void podChanged(PartialPod pod) {
        var ref = pod.ref();
        JobPodFacts facts = JobPodFacts.of(pod).orElse(null);
        JobAndPodName names = facts == null
                ? null
                : new JobAndPodName(new ReconcileKey(ref.namespace().intern(), facts.jobName()), facts.name());
        // A pod whose label or owner was edited has left its previous job.
        if (!Objects.equals(names, jobPods.get(ref.uid()))) {
            podDeleted(ref);
        }
        if (facts != null && names != null) {
            jobPods.putIfAbsent(ref.uid(), names);
            if (facts.termination() != null) {
                terminatingPods.put(
                        ref.uid(),
                        new JobAndNodeName(names.job(), facts.termination().node()));
            }
            caches.withLock(names.job(), cache -> {
                if (cache.podChanged(facts)) {
                    enqueueDebounced(names.job(), cache);
                }
            });
        }
    }

    public void podDeleted(ObjectRef pod) {
        JobAndPodName names = jobPods.remove(pod.uid());
        if (names != null) {
            terminatingPods.remove(pod.uid());
            caches.withLock(names.job(), cache -> {
                cache.podDeleted(names.pod());
                enqueueDebounced(names.job(), cache);
            });
        }
    }

    public void nodeChanged(String node) {
        terminatingPods.values().stream()
                .filter(pod -> pod.node().equals(node))
                .map(JobAndNodeName::job)
                .distinct()
                .forEach(jobs::enqueue);
    }

    public void podGroupChanged(@Nullable PodGroupStateFacts before, @Nullable PodGroupStateFacts after) {
        if (before != null
                && before.job() != null
                && (after == null || !before.job().equals(after.job()))) {
            updateAndEnqueue(before.job(), cache -> cache.groupDeleted(before));
        }
        if (after != null && after.job() != null) {
            updateAndEnqueue(after.job(), cache -> cache.groupChanged(after));
        }
    }

    public void dependentChanged(@Nullable DependentResourceFacts before, @Nullable DependentResourceFacts after) {
        if (before != null && (after == null || !before.job().equals(after.job()))) {
            updateAndEnqueue(before.job(), cache -> cache.dependentDeleted(before));
        }
        if (after != null) {
            updateAndEnqueue(after.job(), cache -> cache.dependentChanged(after));
        }
    }

    public void queueChanged(String queue) {
        enqueueIf(caches.keys().stream(), cache -> cache.queueChanged(queue));
    }

    public void gpuKindChanged() {
        enqueueIf(caches.keys().stream(), JobCache::gpuKindChanged);
    }

    public void claimChanged(ObjectRef claim, boolean deleted) {
        enqueueIf(
                caches.keys().stream().filter(job -> job.namespace().equals(claim.namespace())),
                cache -> cache.claimChanged(claim.name(), deleted));
    }

    private void updateAndEnqueue(ObjectRef job, Consumer<JobCache> update) {
        var key = ReconcileKey.of(job);
        caches.withLock(key, update);
        jobs.enqueue(key);
    }

    private void enqueueIf(Stream<ReconcileKey> candidates, Predicate<JobCache> affected) {
        candidates.forEach(job -> caches.withLock(job, cache -> {
            if (affected.test(cache)) {
                jobs.enqueue(job);
            }
        }));
    }

    /** A job that has not been reconciled yet is skipped, because its informer enqueues it. */
    private void enqueueDebounced(ReconcileKey job, JobCache cache) {
        if (cache.jobUid().isPresent()) {
            debouncer.schedule(job, cache.podCount());
        }
    }
}
