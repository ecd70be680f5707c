package io.merapi.controller.wiring.autogroup;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.apps.ReplicaSet;
import io.merapi.api.ObjectRef;
import io.merapi.api.pod.PartialPod;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.Reply;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.core.autogroup.ForeignPodGroupFacts;
import io.merapi.controller.core.autogroup.MemberPodFacts;
import io.merapi.controller.core.autogroup.RefusalAnnotationPlanner;
import io.merapi.controller.core.autogroup.WorkloadFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.core.write.WriteOutcome;
import io.merapi.controller.wiring.autogroup.AutoGroupMembership.GroupState;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.Debouncer;
import io.merapi.controller.wiring.runtime.ReconcileErrorHandler;
import io.merapi.controller.wiring.write.PlanLog;
import io.merapi.controller.wiring.write.WriteOutcomes;
import io.merapi.controller.wiring.write.WriteSender;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the automatic PodGroups, and the copies of other schedulers' PodGroups. It has no Operator SDK reconciler,
 * because there is no primary resource: it works by the name of a PodGroup that may not exist yet, for an owner that
 * may be of any kind.
 */
public final class AutoGroupController {
    private static final ObjectLog LOG = ObjectLog.of(AutoGroupController.class, "PodGroup");

    private final Set<String> schedulerNames;
    private final WriteSender writes;
    private final ControllerClock tasks;
    private final Debouncer<PodGroupKey> debouncer;
    private final ReconcileErrorHandler<PodGroupKey> errors;
    private final AutoGroupWarnings warnings;
    private final AutoGroupCache cache;
    private final AutoGroupMembership membership;
    private boolean started;

    public AutoGroupController(Set<String> schedulerNames, WriteSender writes, ControllerClock tasks) {
        this.schedulerNames = schedulerNames;
        this.writes = writes;
        this.tasks = tasks;
        this.debouncer = new Debouncer<>(tasks, this::reconcile);
        this.errors = new ReconcileErrorHandler<>(tasks, this::reconcile);
        this.warnings = new AutoGroupWarnings(writes);
        this.cache = new AutoGroupCache(schedulerNames, tasks.nanoTime());
        this.membership = new AutoGroupMembership(cache, debouncer, warnings, tasks);
    }

    /** To be called once every watch has its first list, and this replica leads. */
    public synchronized void start() {
        started = true;
        membership.retryUnassigned();
        Stream.concat(membership.groups.keySet().stream(), cache.podGroups.keySet().stream())
                .toList()
                .forEach(this::reconcile);
    }

    public synchronized void podChanged(PartialPod pod) {
        memberFacts(pod).ifPresentOrElse(membership::put, () -> membership.remove(pod.ref()));
        cache.succeededPods
                .podChanged(pod)
                .ifPresent(job -> succeededCountChanged(pod.metadata().namespace(), job));
    }

    public synchronized void podDeleted(ObjectRef pod) {
        membership.remove(pod);
        cache.succeededPods.podDeleted(pod.uid()).ifPresent(job -> succeededCountChanged(pod.namespace(), job));
    }

    private Optional<MemberPodFacts> memberFacts(PartialPod pod) {
        try {
            return MemberPodFacts.of(pod, schedulerNames);
        } catch (IllegalArgumentException e) {
            warnings.onPod(pod.ref(), "cannot make a PodGroup for the pod: " + e.getMessage());
            return Optional.empty();
        }
    }

    private void succeededCountChanged(String namespace, String batchJobUid) {
        PodGroupKey key = PodGroupKey.forOwner(namespace, batchJobUid);
        WorkloadFacts job = cache.workloads.get(key);
        if (job != null && job.podsLeft() != null) {
            debouncer.schedule(key, 0);
        }
    }

    public synchronized void workloadChanged(WorkloadFacts workload) {
        PodGroupKey key =
                PodGroupKey.forOwner(workload.ref().namespace(), workload.ref().uid());
        if (!workload.equals(cache.workloads.put(key, workload))) {
            if (started) {
                membership.retryUnassigned();
            }
            reconcile(key);
        }
    }

    synchronized void workloadDeleted(ObjectRef workload) {
        cache.workloads.remove(PodGroupKey.forOwner(workload.namespace(), workload.uid()));
        reconcileGroupsOf(cache.rollingUpdates.deleted(workload));
    }

    synchronized void replicaSetChanged(ReplicaSet set, WorkloadFacts facts) {
        List<ObjectRef> affected = cache.rollingUpdates.changed(set);
        workloadChanged(facts);
        reconcileGroupsOf(affected);
    }

    /** {@code queue} is empty if the CronJob names none, or was deleted. */
    synchronized void cronJobChanged(ObjectRef cronJob, String queue) {
        String before = queue.isEmpty()
                ? cache.cronJobQueues.remove(cronJob.uid())
                : cache.cronJobQueues.put(cronJob.uid(), queue);
        if (!queue.isEmpty() && !queue.equals(before) && started) {
            reconcileGroupsOf(cache.workloads.values().stream()
                    .filter(job -> job.ownerUid().equals(cronJob.uid()))
                    .map(WorkloadFacts::ref)
                    .toList());
        }
    }

    private void reconcileGroupsOf(List<ObjectRef> workloads) {
        workloads.forEach(workload -> reconcile(PodGroupKey.forOwner(workload.namespace(), workload.uid())));
    }

    synchronized void foreignGroupChanged(ForeignPodGroupFacts group) {
        PodGroupKey key = PodGroupKey.of(group.ref());
        if (!group.equals(cache.foreignGroups.put(key, group))) {
            reconcile(key);
            List.copyOf(membership.groups.keySet()).stream()
                    .filter(other -> key.equals(cache.sizeSourceOf(other)))
                    .forEach(this::reconcile);
        }
    }

    synchronized void foreignGroupDeleted(ObjectRef ref) {
        cache.foreignGroups.computeIfPresent(
                PodGroupKey.of(ref), (_, known) -> known.ref().equals(ref) ? null : known);
    }

    synchronized void coschedulingServed(boolean served, long checkedNanos) {
        cache.setCoschedulingServed(served, checkedNanos);
        membership.retryUnassigned();
    }

    /** {@code group} is null if it was deleted. */
    public synchronized void podGroupChanged(ObjectRef ref, @Nullable PodGroupStateFacts group) {
        if (group == null || group.job() == null) {
            PodGroupKey key = PodGroupKey.of(ref);
            cache.podGroups.compute(key, (_, _) -> group);
            membership.stateOf(key).expectations().clear(AutoGroupAction.GROUP);
            reconcile(key);
        }
    }

    /**
     * Retries each refused PodGroup without waiting for its back-off, since its queue may have been created or opened.
     */
    public synchronized void queueChanged() {
        membership.groups.forEach((key, group) -> {
            if (group.expectations().retryAt(AutoGroupAction.GROUP).isPresent()) {
                group.expectations().resetBackoff();
                debouncer.schedule(key, group.members().size());
            }
        });
    }

    /** Returns true if a write was not seen back in time. */
    public synchronized boolean sweep(Instant now) {
        List<PodGroupKey> overdue = membership.groups.keySet().stream()
                .filter(key ->
                        !membership.stateOf(key).expectations().expire(now).isEmpty())
                .toList();
        overdue.forEach(this::reconcile);
        return !overdue.isEmpty();
    }

    private synchronized void reconcile(PodGroupKey key) {
        if (!started) {
            // A standby replica writes nothing, and must not accumulate the states of groups that have no members.
            membership.groups.computeIfPresent(
                    key, (_, known) -> known.members().isEmpty() ? null : known);
            return;
        }
        GroupState group = membership.stateOf(key);
        errors.run(
                key,
                key.asRef(),
                () -> {
                    planAndSend(key, group);
                    return Optional.empty();
                },
                event -> group.members().values().stream()
                        .findAny()
                        .ifPresent(pod -> writes.recordEvent(Pod.class, pod.ref(), event)));
    }

    private void planAndSend(PodGroupKey key, GroupState group) {
        Expectations<AutoGroupAction> expectations = group.expectations();
        Instant now = tasks.now();
        Collection<MemberPodFacts> members = group.members().values();
        var actions = new ArrayList<>(cache.plan(key, members));
        actions.addAll(
                RefusalAnnotationPlanner.plan(members, actions, expectations.failureMessage(AutoGroupAction.GROUP)));
        for (AutoGroupAction action : actions) {
            if (expectations.allows(action, now)) {
                PlanLog.debug(LOG, key.asRef(), action);
                expectations.expect(action);
                writes.send(
                        Lane.DECISIONS,
                        key.asRef().key(),
                        action,
                        () -> AutoGroupRequests.request(action),
                        reply -> onReply(key, action, reply));
            }
        }
        if (actions.isEmpty() && members.isEmpty() && expectations.pending().isEmpty()) {
            membership.groups.remove(key);
        }
    }

    private synchronized void onReply(PodGroupKey key, AutoGroupAction action, Reply reply) {
        if (reply.ok()
                && action instanceof AutoGroupAction.Create(var _, ObjectRef sample, EventContent warning)
                && warning != null) {
            writes.recordEvent(Pod.class, sample, warning);
        }
        GroupState group = membership.groups.get(key);
        if (group == null) {
            return;
        }
        Instant now = tasks.now();
        WriteOutcome outcome = action instanceof AutoGroupAction.Create
                ? WriteOutcomes.ofCreation(reply)
                : WriteOutcomes.ofChange(reply);
        group.expectations().onReply(action, outcome, now).ifPresent(failure -> warnings.writeFailed(action, failure));
        group.expectations()
                .retryAt(action.key())
                .ifPresent(at -> tasks.after(Duration.between(now, at), () -> debouncer.schedule(key, 0)));
    }
}
