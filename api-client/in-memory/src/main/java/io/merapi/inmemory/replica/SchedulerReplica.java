package io.merapi.inmemory.replica;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.pod.PartialPod;
import io.merapi.client.watch.ReducingListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoredObject;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.WatchedKinds;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.plan.Plan;
import io.merapi.scheduler.wiring.SchedulerWiring;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The scheduler's production wiring, with tasks on the virtual clock in place of its scheduling thread. */
public final class SchedulerReplica extends Replica {
    /** Facts depend on the scheduler's names, since those say which pods are its own. */
    private record FactsKey(Set<String> schedulerNames) {}

    private final SchedulerWiring wiring;
    private final SchedulerObserver observer;
    private final FactsKey factsKey;
    private boolean cycleScheduled;
    private boolean cycleForced;
    private boolean recordsUsage;
    private @Nullable Instant usageTimer;

    public SchedulerReplica(
            ControlPlane cluster, Set<String> schedulerNames, SchedulerConfig config, SchedulerObserver observer) {
        super(cluster, Author.SCHEDULER);
        this.observer = observer;
        this.factsKey = new FactsKey(schedulerNames);
        this.wiring = new SchedulerWiring(newWriter(), schedulerNames, cluster.clock());
        configure(config);
        wiring.watches().forEach(this::startWatch);
    }

    /**
     * What the scheduler learns from an object. It is computed once, however many clusters and replicas share the
     * object.
     */
    public static Optional<Change> factsOf(StoredObject object, Set<String> schedulerNames) {
        return object.derived(
                new FactsKey(schedulerNames),
                _ -> object.kind() == Pod.class
                        ? object.as(PartialPod.class).map(pod -> PodFacts.of(pod, schedulerNames))
                        : WatchedKinds.all()
                                .filter(watchedKind -> watchedKind.kind() == object.kind())
                                .findFirst()
                                .flatMap(watchedKind -> reduce(object, watchedKind)));
    }

    private static <T extends HasMetadata> Optional<Change> reduce(
            StoredObject object, WatchedKind<T, Change> watchedKind) {
        return object.as(watchedKind.kind()).map(watchedKind.onChange());
    }

    @SuppressWarnings("unchecked")
    private <T> void startWatch(WatchSpec<T> spec) {
        var listener = (ReducingListener<T, Change>) spec.listener();
        watch(spec.kind(), _ -> true, new InMemoryWatch.Handler() {
            @Override
            public void changed(StoredObject object) {
                observer.watched(object, false);
                Optional<Change> facts = object.derived(
                        factsKey, _ -> object.as(spec.objectType()).map(listener::reduce));
                facts.ifPresent(change -> listener.changed(object.uid(), change));
                scheduleCycle();
            }

            @Override
            public void deleted(StoredObject object, boolean isFinalState) {
                observer.watched(object, true);
                listener.deleted(object.ref(), null);
                scheduleCycle();
            }
        });
    }

    public Scheduler core() {
        return wiring.scheduler();
    }

    /** When the last plan asked for the next cycle. */
    public Optional<Instant> wakeAt() {
        return Optional.ofNullable(wiring.wakeAt());
    }

    public void configure(SchedulerConfig config) {
        submit(new Change.ConfigLoaded(config));
    }

    /** For input that no watch brings, such as the load of nodes. */
    public void submit(Change change) {
        wiring.submit(change);
        scheduleCycle();
    }

    /**
     * From now on it writes UsageRecords, as the service does. That is not the default, because its timer runs for as
     * long as any pod does, and would keep a simulation from coming to rest.
     */
    public void startRecordingUsage() {
        recordsUsage = true;
    }

    /** Schedules a cycle that runs even if nothing has changed. */
    public void forceCycle() {
        cycleForced = true;
        scheduleCycle();
    }

    @Override
    void startLeading() {
        wiring.startLeading();
        scheduleCycle();
    }

    /** The handler of any reply may submit a change. */
    @Override
    void replyArrived() {
        scheduleCycle();
    }

    private void scheduleCycle() {
        if (isLeader() && !cycleScheduled) {
            cycleScheduled = true;
            schedule(TaskKind.SCHEDULING_CYCLE, () -> {
                cycleScheduled = false;
                runCycle();
            });
        }
    }

    private void runCycle() {
        Instant now = cluster.clock().instant();
        List<Change> taken = wiring.takeChanges();
        if (taken.isEmpty() && !wiring.isDue(now) && !cycleForced) {
            return;
        }
        cycleForced = false;
        Instant earlierWakeAt = wiring.wakeAt();
        List<Change> changes = observer.beforeCycle(taken);
        Plan plan = wiring.decide(changes, now);
        observer.planned(changes, plan, now);
        wiring.dispatch(plan);
        scheduleUsageWrites();
        Instant wakeAt = plan.wakeAt();
        if (wakeAt != null && (!wakeAt.equals(earlierWakeAt) || !wakeAt.isAfter(now))) {
            schedule(TaskKind.SCHEDULING_CYCLE, now.until(wakeAt), this::runCycle);
        }
    }

    private void scheduleUsageWrites() {
        Instant dueAt = recordsUsage ? core().usageDueAt() : null;
        if (dueAt != null && (usageTimer == null || dueAt.isBefore(usageTimer))) {
            usageTimer = dueAt;
            schedule(TaskKind.SCHEDULING_CYCLE, cluster.clock().instant().until(dueAt), () -> {
                if (dueAt.equals(usageTimer)) {
                    usageTimer = null;
                    wiring.recordUsage(cluster.clock().instant());
                    scheduleUsageWrites();
                }
            });
        }
    }
}
