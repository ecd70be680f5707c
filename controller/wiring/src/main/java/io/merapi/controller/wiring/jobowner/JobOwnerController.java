package io.merapi.controller.wiring.jobowner;

import com.fasterxml.jackson.databind.node.TextNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import io.merapi.api.Owners;
import io.merapi.api.VolcanoResource;
import io.merapi.api.batch.Job;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.jobowner.JobOwnerAction;
import io.merapi.controller.core.jobowner.JobOwnerExpectations;
import io.merapi.controller.core.jobowner.JobOwnerIndexKeys;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.WriteOutcome;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.Debouncer;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileErrorHandler;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.runtime.ResourceController;
import io.merapi.controller.wiring.runtime.UnreadableResources;
import io.merapi.controller.wiring.write.ObjectRequests;
import io.merapi.controller.wiring.write.PlanLog;
import io.merapi.controller.wiring.write.WriteOutcomes;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reconciles the objects of one kind that jobs come from. A subclass gives the planner; this class finds the jobs and
 * sends the writes.
 */
public abstract class JobOwnerController<P extends VolcanoResource<?, ?>> implements ResourceController<P> {
    /**
     * Timers do not follow changes of the wall clock, so a sweep enqueues again each owner that is due within this
     * time.
     */
    private static final Duration SWEEP_LOOKAHEAD = Duration.ofSeconds(30);

    /**
     * The least time between an owner's status write and its next plan. A flow's status changes with every pod of every
     * step.
     */
    private static final Duration DELAY_AFTER_STATUS = Duration.ofMillis(500);

    /** What is remembered of one owner between reconciliations. */
    private static final class OwnerState {
        final ObjectRef ref;
        final JobOwnerExpectations expectations = new JobOwnerExpectations();

        @Nullable
        Long generation;

        Instant notBefore = Instant.EPOCH;

        @Nullable
        Instant requeueAt;

        OwnerState(ObjectRef ref) {
            this.ref = ref;
        }
    }

    private final Class<P> kind;
    private final PrimaryCache<P> owners;
    private final JobsByOwnerIndex jobs;
    private final WriteSender writes;
    private final ControllerClock tasks;
    private final ObjectLog log;
    private final Debouncer<ReconcileKey> debouncer;
    private final ReconcileErrorHandler<ReconcileKey> errors;

    /** By the keys of {@link JobOwnerIndexKeys}. The informer's thread reads it without the lock. */
    private final Map<String, OwnerState> states = new ConcurrentHashMap<>();

    private boolean jobsSynced;
    private volatile boolean ownersSynced;

    protected JobOwnerController(
            Class<P> kind, PrimaryCache<P> owners, JobsByOwnerIndex jobs, WriteSender writes, ControllerClock tasks) {
        this.kind = kind;
        this.owners = owners;
        this.jobs = jobs;
        this.writes = writes;
        this.tasks = tasks;
        this.log = ObjectLog.of(getClass(), HasMetadata.getKind(kind));
        this.debouncer = new Debouncer<>(tasks, owners::enqueue);
        this.errors = new ReconcileErrorHandler<>(tasks, owners::enqueue);
    }

    /** Runs the kind's planner on one owner and the jobs that came from it. */
    protected abstract JobOwnerPlan plan(P owner, List<Job> ownedJobs, Instant now);

    @Override
    public final Class<P> kind() {
        return kind;
    }

    @Override
    public final synchronized Optional<Instant> reconcile(P resource) {
        var key = ReconcileKey.of(resource);
        // The owner is read again under the lock, so that one whose deletion was just handled creates no job.
        P owner = owners.get(key).orElse(null);
        if (owner == null || UnreadableResources.warnIfUnreadable(owner, log)) {
            return Optional.empty();
        }
        OwnerState state = stateOf(owner);
        if (!jobsSynced) {
            return Optional.empty();
        }
        Instant now = tasks.now();
        Optional<Instant> requeueAt = now.isBefore(state.notBefore)
                ? Optional.of(state.notBefore)
                : errors.run(
                        key,
                        state.ref,
                        () -> planAndSend(owner, state, now),
                        event -> writes.recordEvent(kind, state.ref, event));
        state.requeueAt = requeueAt.orElse(null);
        return requeueAt;
    }

    private OwnerState stateOf(P owner) {
        var ref = ObjectRef.of(owner.getMetadata());
        OwnerState state = states.compute(
                JobOwnerIndexKeys.ofOwner(owner),
                (_, known) -> known != null && known.ref.equals(ref) ? known : new OwnerState(ref));
        if (!Objects.equals(state.generation, owner.getMetadata().getGeneration())) {
            state.generation = owner.getMetadata().getGeneration();
            state.expectations.resetBackoff();
        }
        return state;
    }

    private Optional<Instant> planAndSend(P owner, OwnerState state, Instant now) {
        List<Job> ownedJobs = jobs.jobsOf(JobOwnerIndexKeys.ofOwner(owner));
        JobOwnerPlan plan = state.expectations.plan(owner, ownedJobs, () -> plan(owner, ownedJobs, now), now);
        plan.blockers().forEach(event -> report(state.ref, event));
        for (JobOwnerAction action : plan.actions()) {
            PlanLog.debug(log, state.ref, action);
            boolean isStatus = action instanceof JobOwnerAction.WriteStatus;
            if (isStatus) {
                state.notBefore = now.plus(DELAY_AFTER_STATUS);
            }
            writes.send(
                    isStatus ? Lane.STATUS : Lane.DECISIONS,
                    state.ref.uid(),
                    action,
                    () -> request(state.ref, action),
                    reply -> onReply(state, action, reply));
        }
        return Optional.ofNullable(plan.requeueAt());
    }

    private Request request(ObjectRef owner, JobOwnerAction action) {
        return switch (action) {
            case JobOwnerAction.CreateJob create ->
                Request.post(ApiPath.of(Job.class, owner.namespace()), create.manifest());
            case JobOwnerAction.DeleteJob delete -> ObjectRequests.delete(Job.class, delete.job());
            case JobOwnerAction.Annotate annotate ->
                ObjectRequests.annotate(annotate.kind(), annotate.object(), annotate.version(), annotate.annotations());
            case JobOwnerAction.WriteStatus write ->
                ObjectRequests.patchStatus(kind, owner, write.version(), write.patch());
        };
    }

    private synchronized void onReply(OwnerState state, JobOwnerAction action, Reply reply) {
        WriteOutcome outcome = switch (action) {
            case JobOwnerAction.CreateJob _ -> WriteOutcomes.ofCreation(reply);
            case JobOwnerAction.DeleteJob _ -> WriteOutcomes.ofChange(reply);
            case JobOwnerAction.Annotate annotate -> WriteOutcomes.ofPatch(reply, annotate.version());
            case JobOwnerAction.WriteStatus write -> WriteOutcomes.ofPatch(reply, write.version());
        };
        state.expectations.onReply(action, outcome, tasks.now()).forEach(event -> report(state.ref, event));
        // Of the three kinds, only a JobFlow has a phase.
        if (outcome.kind() == WriteOutcome.Kind.ACCEPTED
                && action instanceof JobOwnerAction.WriteStatus write
                && write.patch().at("/state/phase") instanceof TextNode phase) {
            log.info(state.ref, "entered phase " + phase.textValue());
        }
        enqueue(state);
    }

    private void report(ObjectRef owner, EventContent event) {
        if (event.warning()) {
            log.warn(owner, event.message());
        } else {
            log.info(owner, event.message());
        }
        writes.recordEvent(kind, owner, event);
    }

    @Override
    public final void onChanged(@Nullable P before, P after) {
        if (after.isMarkedForDeletion()) {
            onDeleted(after);
        }
    }

    @Override
    public final synchronized void onDeleted(P last) {
        var ref = ObjectRef.of(last.getMetadata());
        states.computeIfPresent(JobOwnerIndexKeys.ofOwner(last), (_, state) -> state.ref.equals(ref) ? null : state);
    }

    @Override
    public final void onCacheSynced(boolean synced) {
        ownersSynced = synced;
    }

    /**
     * Nothing is planned while the cache of jobs is incomplete, because a JobFlow would take a missing job for a
     * deleted step.
     */
    final synchronized void setJobsSynced(boolean synced) {
        jobsSynced = synced;
        if (synced) {
            states.values().forEach(this::enqueue);
        }
    }

    /** Does nothing for the key of another kind's owner, or of one that has not been reconciled yet. Takes no lock. */
    final void enqueueOwner(String ownerKey) {
        Optional.ofNullable(states.get(ownerKey)).ifPresent(this::enqueue);
    }

    protected final void enqueueAllIn(String namespace) {
        states.values().stream()
                .filter(state -> state.ref.namespace().equals(namespace))
                .forEach(this::enqueue);
    }

    private void enqueue(OwnerState state) {
        debouncer.schedule(ReconcileKey.of(state.ref), 0);
    }

    /**
     * Whether the job has an owner of this kind that passes the test. An owner that cannot be checked, because it is
     * unreadable or not listed yet, counts as passing. Takes no lock.
     */
    protected final boolean ownerMayMatch(Job job, Predicate<P> test) {
        return Owners.controllerOf(job.getMetadata(), kind)
                .filter(ref -> !ownersSynced
                        || owners.get(ReconcileKey.of(ref))
                                .filter(owner ->
                                        ref.uid().equals(owner.getMetadata().getUid()))
                                .filter(owner ->
                                        UnreadableResources.errorOf(owner).isPresent() || test.test(owner))
                                .isPresent()
                        // The informer may have been stopped while the cache was read.
                        || !ownersSynced)
                .isPresent();
    }

    /**
     * Returns true if a write was not seen back in time. Its owner is planned again only at the next sweep, so that the
     * watches reconnect first.
     */
    public final synchronized boolean sweep(Instant now) {
        if (ownersSynced) {
            // An informer that was replaced reports no deletion that happened in between.
            states.values()
                    .removeIf(state -> !owners.uidOf(ReconcileKey.of(state.ref)).equals(Optional.of(state.ref.uid())));
        }
        boolean overdue = false;
        for (OwnerState state : states.values()) {
            if (!state.expectations.expire(now).isEmpty()) {
                overdue = true;
                state.requeueAt = now;
            } else if (state.requeueAt != null && state.requeueAt.isBefore(now.plus(SWEEP_LOOKAHEAD))) {
                enqueue(state);
            }
        }
        return overdue;
    }
}
