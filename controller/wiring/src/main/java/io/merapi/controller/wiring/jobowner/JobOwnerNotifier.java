package io.merapi.controller.wiring.jobowner;

import io.merapi.api.batch.Job;
import io.merapi.controller.core.jobowner.JobOwnerIndexKeys;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Passes the events of the Job informer to the index of jobs by owner, and to the controllers of those owners. */
public final class JobOwnerNotifier {
    private final JobsByOwnerIndex index;
    private final List<JobOwnerController<?>> controllers;

    public JobOwnerNotifier(JobsByOwnerIndex index, List<JobOwnerController<?>> controllers) {
        this.index = index;
        this.controllers = controllers;
    }

    public void jobChanged(@Nullable Job before, Job after) {
        index.add(after);
        notifyOwners(after);
        // An edit may have taken the job from its previous owner.
        if (before != null) {
            notifyOwners(before);
        }
    }

    public void jobDeleted(Job last) {
        notifyOwners(last);
    }

    public void jobCacheSynced(boolean synced) {
        controllers.forEach(controller -> controller.setJobsSynced(synced));
    }

    private void notifyOwners(Job job) {
        JobOwnerIndexKeys.ofJob(job)
                .forEach(owner -> controllers.forEach(controller -> controller.enqueueOwner(owner)));
        index.prune(job);
    }
}
