package io.merapi.cli.sim;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Snapshot;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.PodReport;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Patches;
import io.merapi.scheduler.plan.Plan;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The scheduler's core, with its plans carried out on the store. Every write succeeds. */
final class Scheduling implements Actor {
    private final Store store;
    private final Journal journal;
    private final Scheduler core = new Scheduler();
    private final Map<String, PodReport> podReports = new HashMap<>();
    private List<Change> changes;
    private @Nullable Instant wakeAt;

    Scheduling(Snapshot start, Store store, Journal journal) {
        this.store = store;
        this.journal = journal;
        this.changes = new ArrayList<>(start.changes());
    }

    Scheduler core() {
        return core;
    }

    Optional<PodReport> reportOn(Item pod) {
        return Optional.ofNullable(podReports.get(pod.uid()));
    }

    @Override
    public void saw(Store.Event event) {
        (event.after() == null ? event.latest().absence() : store.fact(event.latest())).ifPresent(changes::add);
    }

    @Override
    public void act() {
        while (store.isQuiet()
                && wakeAt().filter(time -> !time.isAfter(store.now())).isPresent()) {
            Plan plan = core.decide(changes, store.now());
            changes = new ArrayList<>();
            wakeAt = plan.wakeAt();
            plan.effects().forEach(this::carryOut);
        }
    }

    @Override
    public Optional<Instant> wakeAt() {
        return changes.isEmpty() ? Optional.ofNullable(wakeAt) : Optional.of(store.now());
    }

    private void carryOut(Effect effect) {
        switch (effect) {
            case Effect.Bind bind ->
                store.find(Pod.class, bind.pod())
                        .ifPresent(pod -> store.patch(pod, Kubelets.started(bind, store.now())));
            case Effect.RecordCharge charge ->
                store.find(Pod.class, charge.pod())
                        .ifPresent(
                                pod -> store.patch(pod, Patches.charge(charge.pod(), charge.queue(), charge.group())));
            case Effect.Evict evict -> {
                List<Item> victims = evict.pods().stream()
                        .flatMap(pod -> store.find(Pod.class, pod).stream())
                        .toList();
                journal.evicted(victims, evict.message());
                for (Item pod : victims) {
                    store.terminate(
                            store.patch(pod, Patches.disruptionTarget(pod.ref(), evict.message(), store.now())));
                }
            }
            case Effect.ReadGroup read ->
                changes.add(new Change.GroupRead(
                        read.group(),
                        read.arrivals(),
                        store.find(PodGroup.class, read.group())
                                .flatMap(store::fact)
                                .map(group -> ((GroupFacts) group).terms())
                                .orElse(null)));
            case Effect.WriteClaim claim ->
                store.find(claim.write().kind(), claim.write().object())
                        .ifPresent(object -> store.patch(object, claim.write().patch()));
            case Effect.ReportGroup report ->
                store.find(PodGroup.class, report.group()).ifPresent(group -> store.patch(group, Patches.of(report)));
            case Effect.ReportPod report -> podReports.put(report.pod().uid(), report.report());
            case Effect.ReportFailure failure -> {
                // A gang that is set aside says so as it waits. Any other failure would make the prediction wrong
                // without a trace.
                if (failure.target() == null || failure.target().kind() != PodGroup.class) {
                    throw new IllegalStateException(failure.message(), failure.cause());
                }
            }
            case Effect.ReportQueue _,
                    Effect.ReportGpuKind _,
                    Effect.WarnPod _,
                    Effect.WarnGroup _,
                    Effect.WarnQueue _ -> {}
        }
    }
}
