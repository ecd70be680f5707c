package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.Pod;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.job.JobCache;
import io.merapi.controller.core.job.plan.JobAction;
import io.merapi.controller.core.job.plan.JobPlan;
import io.merapi.controller.core.job.plugins.DependentResourceFacts;
import io.merapi.controller.core.job.pod.JobPodFacts;
import io.merapi.controller.core.job.state.JobSnapshot;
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
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Feeds each job's memory, asks it for a plan and hands the actions to the outbox. It never waits for the API server. */
public final class JobDesk implements Commands.Audience {
    private static final Logger LOG = LoggerFactory.getLogger(JobDesk.class);

    private record Placement(ResourceID job, String pod) {}

    private record Termination(ResourceID job, String node) {}

    private final Outbox outbox;
    private final ControllerMetrics metrics;
    private final JobSnapshot.ClusterLookups clusterLookups;
    private final Primaries<Job> primaries;
    private final Pacer<ResourceID> pacer;
    private final Failures<ResourceID> failures;
    private final ConcurrentHashMap<ResourceID, JobCache> memories = new ConcurrentHashMap<>();
    /** By pod UID, and for the pod watch's thread alone: a deletion may come with nothing else. */
    private final Map<String, Placement> placements = new HashMap<>();
    /** The pods that are being deleted from a node, by UID. Only their jobs care when a node dies or comes back. */
    private final Map<String, Termination> terminations = new ConcurrentHashMap<>();

    JobDesk(
            Outbox outbox,
            ControllerMetrics metrics,
            JobSnapshot.ClusterLookups clusterLookups,
            Primaries<Job> primaries) {
        this.primaries = primaries;
        this.outbox = outbox;
        this.failures = new Failures<>(outbox, primaries::wake);
        this.metrics = metrics;
        this.clusterLookups = clusterLookups;
        this.pacer = new Pacer<>(outbox, primaries::wake);
    }

    /** Returns when to plan again if nothing happens meanwhile. */
    public Optional<Instant> plan(ResourceID id) {
        var wakeAt = new AtomicReference<Instant>();
        // Read under the lock, so that a job whose deletion has been handled is not brought back.
        with(
                id,
                memory -> primaries.primary(id).ifPresent(latest -> {
                    var ref = ObjectRef.of(latest.getMetadata());
                    failures.confine(
                            id,
                            ref,
                            () -> carryOut(memory, latest).ifPresent(wakeAt::set),
                            eventContent -> outbox.record(Job.class, ref, eventContent));
                }));
        return Optional.ofNullable(wakeAt.get());
    }

    /** The job is deleted, being deleted or replaced. */
    public void gone(Job job) {
        with(
                ResourceID.fromResource(job),
                memory -> forget(memory, job.getMetadata().getUid()));
    }

    private Optional<Instant> carryOut(JobCache memory, Job job) {
        var ref = ObjectRef.of(job.getMetadata());
        Optional<String> complaint = LenientReader.complaint(job);
        if (complaint.isPresent()) {
            LOG.warn("Job {} is set aside until it changes: {}", ref, complaint.get());
            outbox.record(Job.class, ref, EventContent.warning("Unreadable", complaint.get()));
            return Optional.empty();
        }
        JobPlan plan = memory.plan(job, clusterLookups, outbox.now());
        for (JobAction action : plan.cancelled()) {
            if (outbox.withdraw(ref.uid(), action)) {
                memory.onCancelled(action);
            }
        }
        for (JobAction action : plan.actions()) {
            Supplier<Request> request = () -> JobRequests.request(ref, action);
            Consumer<Reply> onReply = reply -> answered(job, action, JobRequests.outcome(ref, action, reply));
            if (JobRequests.isSlow(action)) {
                outbox.sendSlow(JobRequests.lane(action), ref.uid(), action, request, onReply);
            } else {
                outbox.send(JobRequests.lane(action), ref.uid(), action, request, onReply);
            }
        }
        return Optional.ofNullable(plan.requeueAt());
    }

    private void answered(Job job, JobAction action, WriteOutcome writeOutcome) {
        var ref = ObjectRef.of(job.getMetadata());
        ResourceID id = ResourceID.fromResource(job);
        with(id, memory -> {
            memory.onReply(ref.uid(), action, writeOutcome, outbox.now()).ifPresent(trouble -> {
                LOG.warn("Job {}: the write of its {} failed, and will be retried: {}", ref, action.key(), trouble);
                JobRequests.troubleEvent(action)
                        .ifPresent(reason -> outbox.record(Job.class, ref, EventContent.warning(reason, trouble)));
            });
            switch (writeOutcome.kind()) {
                case ACCEPTED -> {
                    if (memory.isUnblockedBy(action)) {
                        primaries.wake(id);
                    }
                }
                case EXISTS, FAILED, REFUSED -> pacer.soon(id, memory.podCount());
                case STALE -> {}
            }
        });
        if (writeOutcome.kind() == WriteOutcome.Kind.ACCEPTED) {
            report(job, action);
        }
    }

    private void report(Job job, JobAction action) {
        if (action instanceof JobAction.CreatePod) {
            metrics.podCreated(
                    Duration.between(WireValues.timeOrEpoch(job.getMetadata().getCreationTimestamp()), outbox.now()));
        } else if (action instanceof JobAction.ForceDeletePod deletion) {
            outbox.record(Job.class, ObjectRef.of(job.getMetadata()), deletion.event());
        } else if (action instanceof JobAction.WriteStatus write) {
            write.events()
                    .forEach(eventContent -> outbox.record(Job.class, ObjectRef.of(job.getMetadata()), eventContent));
            if (write.enteredPhase() != null && job.getSpec() != null) {
                metrics.jobEntered(job.getSpec().queueOrDefault(), write.enteredPhase());
            }
        }
    }

    void podChanged(Pod pod) {
        var ref = ObjectRef.of(pod.getMetadata());
        JobPodFacts fact = JobPodFacts.of(pod).orElse(null);
        Placement placement = fact == null
                ? null
                : new Placement(new ResourceID(fact.jobName(), ref.namespace().intern()), fact.name());
        if (!Objects.equals(placement, placements.get(ref.uid()))) {
            podDeleted(ref);
        }
        if (fact != null && placement != null) {
            placements.putIfAbsent(ref.uid(), placement);
            if (fact.termination() != null) {
                terminations.put(
                        ref.uid(),
                        new Termination(placement.job(), fact.termination().node()));
            }
            with(placement.job(), memory -> {
                if (memory.podChanged(fact)) {
                    planSoon(placement.job(), memory);
                }
            });
        }
    }

    void podDeleted(ObjectRef pod) {
        Placement placement = placements.remove(pod.uid());
        if (placement != null) {
            terminations.remove(pod.uid());
            with(placement.job(), memory -> {
                memory.podDeleted(placement.pod());
                planSoon(placement.job(), memory);
            });
        }
    }

    void nodeChanged(String node) {
        terminations.values().stream()
                .filter(termination -> termination.node().equals(node))
                .map(Termination::job)
                .distinct()
                .forEach(primaries::wake);
    }

    void groupChanged(@Nullable PodGroupStateFacts before, @Nullable PodGroupStateFacts after) {
        if (before != null
                && before.job() != null
                && (after == null || !before.job().equals(after.job()))) {
            tell(before.job(), memory -> memory.groupDeleted(before));
        }
        if (after != null && after.job() != null) {
            tell(after.job(), memory -> memory.groupChanged(after));
        }
    }

    private void tell(ObjectRef job, Consumer<JobCache> news) {
        var id = new ResourceID(job.name(), job.namespace());
        with(id, news);
        primaries.wake(id);
    }

    void companionChanged(@Nullable DependentResourceFacts before, @Nullable DependentResourceFacts after) {
        if (before != null && (after == null || !before.job().equals(after.job()))) {
            tell(before.job(), memory -> memory.dependentDeleted(before));
        }
        if (after != null) {
            tell(after.job(), memory -> memory.dependentChanged(after));
        }
    }

    @Override
    public void commandsChanged(ResourceID job, List<CommandFacts> commands) {
        with(job, memory -> memory.commandsChanged(commands));
        primaries.wake(job);
    }

    @Override
    public Optional<String> uidOf(ResourceID job) {
        return primaries.uidOf(job);
    }

    void queueChanged(String queue) {
        wakeIf(memories.keySet().stream(), memory -> memory.queueChanged(queue));
    }

    void gpuKindChanged() {
        wakeIf(memories.keySet().stream(), JobCache::gpuKindChanged);
    }

    void claimChanged(ObjectRef claim, boolean gone) {
        Optional<String> namespace = Optional.of(claim.namespace());
        wakeIf(
                memories.keySet().stream().filter(id -> id.getNamespace().equals(namespace)),
                memory -> memory.claimChanged(claim.name(), gone));
    }

    private void wakeIf(Stream<ResourceID> jobs, Predicate<JobCache> concerned) {
        jobs.forEach(id -> with(id, memory -> {
            if (concerned.test(memory)) {
                primaries.wake(id);
            }
        }));
    }

    /** Says whether a write was not shown in time. It also forgets the jobs whose deletion was missed, and removes their lost pods. */
    boolean sweep(Instant now) {
        var overdue = new ArrayList<JobAction>();
        for (ResourceID id : memories.keySet()) {
            with(id, memory -> {
                if (primaries.primary(id).isEmpty()) {
                    memory.jobUid().ifPresent(uid -> forget(memory, uid));
                    memory.planWithoutJob(clusterLookups, now).forEach(deletion -> forceDelete(id, deletion));
                }
                if (overdue.addAll(memory.expire(now))) {
                    primaries.wake(id);
                }
            });
        }
        return !overdue.isEmpty();
    }

    /** For a pod whose job has gone. If it fails, the next sweep tries again. */
    private void forceDelete(ResourceID id, JobAction.ForceDeletePod deletion) {
        var job = new ObjectRef(id.getNamespace().orElseThrow(), id.getName(), "");
        outbox.send(
                JobRequests.lane(deletion), job.key(), deletion, () -> JobRequests.request(job, deletion), reply -> {
                    if (reply.ok()) {
                        LOG.info("Deleted job {}: {}", job, deletion.event().message());
                    } else if (!reply.notFound() && !reply.conflict()) {
                        LOG.warn(
                                "Deleted job {}: cannot force-delete its lost pod {}: {}", job, deletion.name(), reply);
                    }
                });
    }

    private void planSoon(ResourceID id, JobCache memory) {
        if (memory.jobUid().isPresent()) {
            pacer.soon(id, memory.podCount());
        }
    }

    private void forget(JobCache memory, String uid) {
        memory.jobDeleted(uid).forEach(action -> outbox.withdraw(uid, action));
    }

    /** Uses one job's memory under its lock, and keeps the memory only while there is something in it. */
    private void with(ResourceID id, Consumer<JobCache> use) {
        memories.compute(id, (_, known) -> {
            JobCache memory = known == null ? new JobCache() : known;
            use.accept(memory);
            return memory.isEmpty() ? null : memory;
        });
    }
}
