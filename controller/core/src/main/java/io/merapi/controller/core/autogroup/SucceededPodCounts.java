package io.merapi.controller.core.autogroup;

import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.pod.PartialPod;
import io.merapi.controller.core.facts.PodPhase;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Counts the succeeded pods that each batch/v1 Job still has. The scheduler counts those towards minMember. Not
 * thread-safe.
 */
public final class SucceededPodCounts {
    private final Set<String> schedulerNames;
    private final Map<String, String> jobOfPod = new HashMap<>();
    private final Map<String, Integer> countByJob = new HashMap<>();

    public SucceededPodCounts(Set<String> schedulerNames) {
        this.schedulerNames = schedulerNames;
    }

    public int of(String jobUid) {
        return countByJob.getOrDefault(jobUid, 0);
    }

    /** Returns the UID of the Job whose count has changed, if any has. */
    public Optional<String> podChanged(PartialPod pod) {
        String uid = pod.metadata().uid();
        if (PodPhase.of(pod) != PodPhase.SUCCEEDED || pod.isMarkedForDeletion()) {
            return podDeleted(uid);
        }
        if (jobOfPod.containsKey(uid) || !schedulerNames.contains(pod.spec().schedulerName())) {
            return Optional.empty();
        }
        Optional<String> job = pod.metadata()
                .controller()
                .filter(owner -> "batch/v1".equals(owner.getApiVersion()) && "Job".equals(owner.getKind()))
                .map(OwnerReference::getUid);
        job.ifPresent(owner -> {
            jobOfPod.put(uid, owner);
            countByJob.merge(owner, 1, Integer::sum);
        });
        return job;
    }

    /** Returns the UID of the Job whose count has changed, if any has. */
    public Optional<String> podDeleted(String uid) {
        Optional<String> job = Optional.ofNullable(jobOfPod.remove(uid));
        job.ifPresent(owner -> countByJob.computeIfPresent(owner, (_, count) -> count == 1 ? null : count - 1));
        return job;
    }
}
