package io.merapi.controller.wiring.job;

import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.job.JobCache;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.wiring.command.CommandReceiver;
import io.merapi.controller.wiring.jobowner.JobOwnerNotifier;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.controller.wiring.runtime.Debouncer;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileErrorHandler;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.runtime.ResourceController;
import io.merapi.controller.wiring.runtime.UnreadableResources;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reconciles Jobs. {@link JobSecondaryEventHandler} keeps each job's {@link JobCache} up to date, the cache runs the
 * planner, and {@link JobActionSender} sends the planned writes.
 */
public final class JobController implements ResourceController<Job>, CommandReceiver {
    private final JobCaches caches = new JobCaches();
    private final PrimaryCache<Job> jobs;
    private final JobSnapshot.ClusterLookups cluster;
    private final JobOwnerNotifier owners;
    private final WriteSender writes;
    private final ControllerClock tasks;
    private final ControllerObserver observer;
    private final JobSecondaryEventHandler secondaryEvents;
    private final JobActionSender sender;
    private final ReconcileErrorHandler<ReconcileKey> errors;

    public JobController(
            PrimaryCache<Job> jobs,
            JobSnapshot.ClusterLookups cluster,
            JobOwnerNotifier owners,
            WriteSender writes,
            ControllerClock tasks,
            ControllerObserver observer,
            Supplier<SshKeyPair> sshKeys) {
        this.jobs = jobs;
        this.cluster = cluster;
        this.owners = owners;
        this.writes = writes;
        this.tasks = tasks;
        this.observer = observer;
        var debouncer = new Debouncer<ReconcileKey>(tasks, jobs::enqueue);
        this.secondaryEvents = new JobSecondaryEventHandler(caches, jobs, debouncer);
        this.sender = new JobActionSender(caches, jobs, debouncer, writes, tasks, observer, sshKeys);
        this.errors = new ReconcileErrorHandler<>(tasks, jobs::enqueue);
    }

    @Override
    public Class<Job> kind() {
        return Job.class;
    }

    public JobSecondaryEventHandler secondaryEvents() {
        return secondaryEvents;
    }

    @Override
    public Optional<Instant> reconcile(Job job) {
        var key = ReconcileKey.of(job);
        var requeueAt = new AtomicReference<Instant>();
        // The job is read again under the lock. Otherwise a job whose deletion was just handled would get a new cache,
        // and new pods.
        caches.withLock(
                key,
                cache -> jobs.get(key).ifPresent(latest -> {
                    var ref = ObjectRef.of(latest.getMetadata());
                    errors.run(
                                    key,
                                    ref,
                                    () -> planAndSend(cache, latest, ref),
                                    event -> writes.recordEvent(Job.class, ref, event))
                            .ifPresent(requeueAt::set);
                }));
        return Optional.ofNullable(requeueAt.get());
    }

    private Optional<Instant> planAndSend(JobCache cache, Job job, ObjectRef ref) {
        if (UnreadableResources.warnIfUnreadable(job, JobLog.LOG)) {
            writes.recordEvent(
                    Job.class,
                    ref,
                    EventContent.warning(
                            "Unreadable", UnreadableResources.errorOf(job).orElseThrow()));
            return Optional.empty();
        }
        JobPlan plan = cache.plan(job, cluster, tasks.now());
        observer.jobPlanned(ref, plan);
        for (JobAction action : plan.cancelled()) {
            if (writes.cancel(ref.uid(), action)) {
                cache.onCancelled(action);
            }
        }
        plan.actions().forEach(action -> sender.send(job, ref, action));
        return Optional.ofNullable(plan.requeueAt());
    }

    @Override
    public void onChanged(@Nullable Job before, Job after) {
        owners.jobChanged(before, after);
        if (after.isMarkedForDeletion()) {
            forget(after);
        }
    }

    @Override
    public void onDeleted(Job last) {
        owners.jobDeleted(last);
        forget(last);
    }

    @Override
    public void onCacheSynced(boolean synced) {
        owners.jobCacheSynced(synced);
    }

    @Override
    public void commandsChanged(ReconcileKey job, List<CommandFacts> commands) {
        caches.withLock(job, cache -> cache.commandsChanged(commands));
        jobs.enqueue(job);
    }

    @Override
    public Optional<String> uidOf(ReconcileKey job) {
        return jobs.uidOf(job);
    }

    /**
     * Forgets the jobs whose deletion was missed, and force-deletes the lost pods of deleted jobs. Returns true if a
     * write was not seen back in time.
     */
    public boolean sweep(Instant now) {
        var overdue = new ArrayList<JobAction>();
        for (ReconcileKey key : caches.keys()) {
            caches.withLock(key, cache -> {
                if (jobs.get(key).isEmpty()) {
                    cache.jobUid().ifPresent(uid -> forget(cache, uid));
                    cache.planWithoutJob(cluster, now).forEach(deletion -> sender.sendForDeletedJob(key, deletion));
                }
                if (overdue.addAll(cache.expire(now))) {
                    jobs.enqueue(key);
                }
            });
        }
        return !overdue.isEmpty();
    }

    private void forget(Job job) {
        caches.withLock(
                ReconcileKey.of(job), cache -> forget(cache, job.getMetadata().getUid()));
    }

    private void forget(JobCache cache, String uid) {
        cache.jobDeleted(uid).forEach(action -> writes.cancel(uid, action));
    }
}
