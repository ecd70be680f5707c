package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.jobowner.JobOwnerAction;
import io.merapi.controller.core.jobowner.JobOwnerExpectations;
import io.merapi.controller.core.jobowner.JobOwnerKeys;
import io.merapi.controller.core.jobowner.JobOwnerPlan;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.WriteOutcome;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Plans every object of one kind that makes jobs, and hands the actions to the outbox. Keys are those of {@link JobOwnerKeys}. */
final class Parents<P extends HasMetadata> implements WatchListener<P> {
    private static final Logger LOG = LoggerFactory.getLogger(Parents.class);

    /** A later wake-up is left to the sweeps, which follow the wall clock. */
    private static final Duration TIMER_RANGE = Duration.ofSeconds(30);

    /** A flow's status changes with every pod of every step. */
    private static final Duration REST_AFTER_STATUS = Duration.ofMillis(500);

    interface Planner<P> {
        JobOwnerPlan plan(P parent, List<Job> jobs, Instant now);
    }

    private static final class Progress {
        final JobOwnerExpectations memory = new JobOwnerExpectations();
        Instant restsUntil = Instant.EPOCH;

        @Nullable
        Instant wakeAt;

        @Nullable
        Instant timerAt;
    }

    private final Class<P> kind;
    private final Outbox outbox;
    private final Function<String, List<Job>> jobs;
    private final Planner<P> planner;
    private final Pacer<String> pacer;
    private final Failures<String> failures;
    private final Map<String, P> parents = new ConcurrentHashMap<>();
    private final Map<String, String> keysByUid = new HashMap<>();
    private final Map<String, Progress> progress = new HashMap<>();
    private boolean running;

    Parents(Class<P> kind, Outbox outbox, Function<String, List<Job>> jobs, Planner<P> planner) {
        this.kind = kind;
        this.outbox = outbox;
        this.jobs = jobs;
        this.planner = planner;
        this.pacer = new Pacer<>(outbox, this::reconcile);
        this.failures = new Failures<>(outbox, this::wake);
    }

    /** Takes no lock. */
    Optional<P> find(String key) {
        return Optional.ofNullable(parents.get(key));
    }

    /** Takes no lock. */
    void wake(String key) {
        if (parents.containsKey(key)) {
            pacer.soon(key, 0);
        }
    }

    void wakeAll(Predicate<P> which) {
        parents.forEach((key, parent) -> {
            if (which.test(parent)) {
                wake(key);
            }
        });
    }

    /** Nothing may be planned while the jobs are not all known. */
    synchronized void setRunning(boolean running) {
        this.running = running;
        wakeAll(_ -> running);
    }

    @Override
    public synchronized void changed(P parent) {
        if (parent.isMarkedForDeletion()) {
            deleted(ObjectRef.of(parent.getMetadata()), parent);
            return;
        }
        String key = JobOwnerKeys.ofOwner(parent);
        keysByUid.put(parent.getMetadata().getUid(), key);
        P before = parents.put(key, parent);
        Progress known = progress.computeIfAbsent(key, _ -> new Progress());
        if (before != null
                && !Objects.equals(
                        before.getMetadata().getGeneration(),
                        parent.getMetadata().getGeneration())) {
            known.memory.resetBackoff();
        }
        wake(key);
    }

    @Override
    public synchronized void deleted(ObjectRef ref, @Nullable P last) {
        String key = keysByUid.remove(ref.uid());
        if (key != null) {
            parents.remove(key);
            progress.remove(key);
        }
    }

    /** Returns the actions that no watch showed in time. Their owners wait for the next sweep, so that the watch is mended first. */
    synchronized List<JobOwnerAction> sweep(Instant now) {
        var overdue = new ArrayList<JobOwnerAction>();
        progress.forEach((key, known) -> {
            if (overdue.addAll(known.memory.expire(now))) {
                known.wakeAt = now;
            } else if (known.wakeAt != null && known.wakeAt.isBefore(now.plus(TIMER_RANGE))) {
                wake(key);
            }
        });
        return overdue;
    }

    private synchronized void reconcile(String key) {
        P parent = parents.get(key);
        Progress known = progress.get(key);
        if (!running || parent == null || known == null) {
            return;
        }
        var ref = ObjectRef.of(parent.getMetadata());
        Instant now = outbox.now();
        if (now.isBefore(known.restsUntil)) {
            wakeAt(key, known, known.restsUntil, now);
            return;
        }
        failures.confine(
                key,
                ref,
                () -> carryOut(key, parent, known, now),
                eventContent -> outbox.record(kind, ref, eventContent));
    }

    private void carryOut(String key, P parent, Progress known, Instant now) {
        var ref = ObjectRef.of(parent.getMetadata());
        List<Job> children = jobs.apply(key);
        JobOwnerPlan plan = known.memory.plan(parent, children, () -> planner.plan(parent, children, now), now);
        plan.blockers().forEach(eventContent -> tell(ref, eventContent));
        for (JobOwnerAction action : plan.actions()) {
            boolean status = action instanceof JobOwnerAction.WriteStatus;
            known.restsUntil = status ? now.plus(REST_AFTER_STATUS) : known.restsUntil;
            outbox.send(
                    status ? Lane.STATUS : Lane.DECISIONS,
                    ref.uid(),
                    action,
                    () -> request(ref, action),
                    reply -> answered(key, ref, known, action, reply));
        }
        wakeAt(key, known, plan.requeueAt(), now);
    }

    private void wakeAt(String key, Progress known, @Nullable Instant at, Instant now) {
        known.wakeAt = at;
        if (at != null && at.isBefore(now.plus(TIMER_RANGE)) && !at.equals(known.timerAt)) {
            known.timerAt = at;
            outbox.after(Duration.between(now, at), () -> wake(key));
        }
    }

    private Request request(ObjectRef parent, JobOwnerAction action) {
        return switch (action) {
            case JobOwnerAction.CreateJob create ->
                Request.post(ApiPath.of(Job.class, parent.namespace()), create.manifest());
            case JobOwnerAction.DeleteJob delete -> ObjectRequests.delete(Job.class, delete.job());
            case JobOwnerAction.WriteStatus write ->
                ObjectRequests.patchStatus(kind, parent, write.version(), write.patch());
        };
    }

    private synchronized void answered(
            String key, ObjectRef parent, Progress known, JobOwnerAction action, Reply reply) {
        WriteOutcome writeOutcome = switch (action) {
            case JobOwnerAction.CreateJob _ -> Outcomes.ofCreation(reply);
            case JobOwnerAction.DeleteJob _ -> Outcomes.ofChange(reply);
            case JobOwnerAction.WriteStatus write -> Outcomes.ofPatch(reply, write.version());
        };
        known.memory.onReply(action, writeOutcome, outbox.now()).forEach(eventContent -> tell(parent, eventContent));
        wake(key);
    }

    private void tell(ObjectRef parent, EventContent eventContent) {
        if (eventContent.warning()) {
            LOG.warn("{} {}: {}", kind.getSimpleName(), parent, eventContent.message());
        }
        outbox.record(kind, parent, eventContent);
    }
}
