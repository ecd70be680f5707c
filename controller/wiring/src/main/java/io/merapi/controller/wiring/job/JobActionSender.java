package io.merapi.controller.wiring.job;

import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plugins.SshKeyPair;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.WriteOutcome;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.merapi.controller.wiring.runtime.Debouncer;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.write.PlanLog;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Sends a job's planned writes, and handles each reply: it updates the job's cache, and reports in events, metrics and
 * the log.
 */
final class JobActionSender {
    private final JobCaches caches;
    private final PrimaryCache<Job> jobs;
    private final Debouncer<ReconcileKey> debouncer;
    private final WriteSender writes;
    private final ControllerClock tasks;
    private final ControllerObserver observer;
    private final Supplier<SshKeyPair> sshKeys;

    JobActionSender(
            JobCaches caches,
            PrimaryCache<Job> jobs,
            Debouncer<ReconcileKey> debouncer,
            WriteSender writes,
            ControllerClock tasks,
            ControllerObserver observer,
            Supplier<SshKeyPair> sshKeys) {
        this.caches = caches;
        this.jobs = jobs;
        this.debouncer = debouncer;
        this.writes = writes;
        this.tasks = tasks;
        this.observer = observer;
        this.sshKeys = sshKeys;
    }

    void send(Job job, ObjectRef ref, JobAction action) {
        PlanLog.debug(JobLog.LOG, ref, action);
        Supplier<Request> request = () -> JobRequests.request(ref, action, sshKeys);
        Consumer<Reply> onReply = reply -> onReply(job, ref, action, JobRequests.outcome(ref, action, reply));
        if (JobRequests.isSlowToBuild(action)) {
            writes.sendSlow(JobRequests.lane(action), ref.uid(), action, request, onReply);
        } else {
            writes.send(JobRequests.lane(action), ref.uid(), action, request, onReply);
        }
    }

    /** Force-deletes a lost pod of a job that has been deleted. If that fails, the next sweep plans it again. */
    void sendForDeletedJob(ReconcileKey key, JobAction.ForceDeletePod deletion) {
        var job = new ObjectRef(key.namespace(), key.name(), "");
        writes.send(
                JobRequests.lane(deletion),
                job.key(),
                deletion,
                () -> JobRequests.request(job, deletion, sshKeys),
                reply -> {
                    if (reply.ok()) {
                        JobLog.forceDeleted(job, deletion);
                    } else if (!reply.notFound() && !reply.conflict()) {
                        JobLog.LOG.warn(
                                job,
                                "the job is deleted, and its lost pod " + deletion.name() + " cannot be force-deleted: "
                                        + reply);
                    }
                });
    }

    private void onReply(Job job, ObjectRef ref, JobAction action, WriteOutcome outcome) {
        var key = ReconcileKey.of(ref);
        caches.withLock(key, cache -> {
            cache.onReply(ref.uid(), action, outcome, tasks.now())
                    .ifPresent(failure -> reportFailure(ref, action, failure));
            switch (outcome.kind()) {
                case ACCEPTED -> {
                    if (cache.isUnblockedBy(action)) {
                        jobs.enqueue(key);
                    }
                }
                case EXISTS, FAILED, REFUSED -> debouncer.schedule(key, cache.podCount());
                // The watch event of the newer version enqueues the job.
                case STALE -> {}
            }
        });
        if (outcome.kind() == WriteOutcome.Kind.ACCEPTED) {
            reportSuccess(job, ref, action);
        }
    }

    private void reportFailure(ObjectRef job, JobAction action, String failure) {
        JobLog.LOG.warn(job, "the write of its " + action.key() + " failed, and will be retried: " + failure);
        JobRequests.failureEventReason(action)
                .ifPresent(reason -> writes.recordEvent(Job.class, job, EventContent.warning(reason, failure)));
    }

    private void reportSuccess(Job job, ObjectRef ref, JobAction action) {
        if (action instanceof JobAction.CreatePod) {
            observer.podCreated(
                    Duration.between(WireValues.timeOrEpoch(job.getMetadata().getCreationTimestamp()), tasks.now()));
        } else if (action instanceof JobAction.ForceDeletePod deletion) {
            JobLog.forceDeleted(ref, deletion);
            writes.recordEvent(Job.class, ref, deletion.event());
        } else if (action instanceof JobAction.WriteStatus write) {
            JobLog.statusWritten(ref, write);
            write.events().forEach(event -> writes.recordEvent(Job.class, ref, event));
            if (write.enteredPhase() != null && job.getSpec() != null) {
                observer.jobEnteredPhase(job.getSpec().queueOrDefault(), write.enteredPhase());
            }
        }
    }
}
