package io.merapi.cli.simulate;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.batch.Job;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.cli.objects.JobSummary;
import io.merapi.cli.objects.JobTimeLimit;
import io.merapi.inmemory.InMemoryCluster;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.replica.ControllerReplica;
import io.merapi.inmemory.replica.ControllerReplicaOptions;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Starts the controller on a simulated cluster, but shows it a vcjob of the snapshot only once something happens to
 * that job. The real controller had already reconciled those jobs, and {@code why} starts up to hundreds of simulations
 * in each of which most jobs stay as they are.
 */
final class LazyControllerStarter {
    private final InMemoryCluster cluster;
    private final ObjectStore store;
    private final Set<String> shownJobUids = new HashSet<>();

    LazyControllerStarter(InMemoryCluster cluster) {
        this.cluster = cluster;
        this.store = cluster.store();
    }

    void start(Set<String> schedulerNames) {
        store.all(Job.class).stream().filter(this::mayNeedReconciling).forEach(job -> shownJobUids.add(job.uid()));
        ControllerReplica controller = cluster.newController(new ControllerReplicaOptions(schedulerNames)
                .reconciling(Set.of(Job.class))
                .withoutSweeps()
                .withoutDelays()
                .listingOnly(this::isShownAtStart)
                .wrappingWriteSink(queue -> new RetrySuppressingWriteSink(cluster, queue).start()));
        controller.lead();
        store.observe(event -> showJobOf(event.object(), controller));
        store.all(PodGroup.class).forEach(group -> showJobAtItsDeadline(group, controller));
    }

    /** In a queue with no limit on running time, only the controller ends a job at the deadline that the job states. */
    private void showJobAtItsDeadline(StoredObject group, ControllerReplica controller) {
        JobSummary.ownerJobKey(group)
                .flatMap(key -> store.find(Job.class, key))
                .filter(job -> !job.annotation(Keys.ACTIVE_DEADLINE).isEmpty())
                .flatMap(job -> JobTimeLimit.of(job, group, cluster.clock().instant()))
                .filter(JobTimeLimit::running)
                .map(limit -> limit.left().isPositive() ? limit.left() : Duration.ZERO)
                .ifPresent(left -> cluster.clock().after(TaskKind.TIMER, left, () -> showJobOf(group, controller)));
    }

    /** Whether the real controller may have had work left for this job when the snapshot was taken. */
    private boolean mayNeedReconciling(StoredObject job) {
        if (job.status().path("terminating").asInt() > 0) {
            return true;
        }
        return JobSummary.ofJob(job, null).waiting()
                && store.ownedBy(job.uid()).stream()
                        .noneMatch(owned -> owned.kind() == PodGroup.class && isInStep(job, owned));
    }

    /**
     * Whether a pending job's group has yet to be enqueued, or the job already reports the reason why the group waits.
     */
    private static boolean isInStep(StoredObject job, StoredObject group) {
        return group.phase().equals(PodGroupPhase.PENDING.wire())
                || group.text("/status/conditions/0/reason").equals(job.text("/status/state/reason"));
    }

    /** A bound pod that is not a vcjob's needs nothing from the controller. */
    private boolean isShownAtStart(StoredObject object) {
        if (object.kind() == Job.class) {
            return shownJobUids.contains(object.uid());
        }
        if (object.kind() != Pod.class && object.kind() != PodGroup.class) {
            return true;
        }
        return shownJobUids.contains(object.ownerUid())
                || (object.nodeName().isEmpty()
                        && JobSummary.ownerJobKey(object).isEmpty());
    }

    private void showJobOf(StoredObject changed, ControllerReplica controller) {
        Optional<StoredObject> job = changed.kind() == Job.class
                ? store.latest(changed)
                : JobSummary.ownerJobKey(changed).flatMap(key -> store.find(Job.class, key));
        if (job.isPresent() && shownJobUids.add(job.get().uid())) {
            controller.reveal(job.get());
            store.ownedBy(job.get().uid()).forEach(controller::reveal);
        }
    }
}
