package io.merapi.cli.simulate;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.KubeObject;
import io.merapi.scheduler.Scheduler;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.EffectPatches;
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
    private final ResultRecorder resultRecorder;
    private final Scheduler core = new Scheduler();
    private final Map<String, UnschedulableCondition> podReports = new HashMap<>();
    private List<Change> changes;
    private @Nullable Instant wakeAt;

    Scheduling(ClusterSnapshot start, Store store, ResultRecorder resultRecorder) {
        this.store = store;
        this.resultRecorder = resultRecorder;
        this.changes = new ArrayList<>(start.changes());
    }

    Scheduler core() {
        return core;
    }

    Optional<UnschedulableCondition> reportOn(KubeObject pod) {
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
            case Effect.AnnotateBoundPod charge ->
                store.find(Pod.class, charge.pod())
                        .ifPresent(pod -> store.patch(
                                pod, EffectPatches.boundAnnotations(charge.pod(), charge.queue(), charge.group())));
            case Effect.Evict evict -> {
                List<KubeObject> victims = evict.pods().stream()
                        .flatMap(pod -> store.find(Pod.class, pod).stream())
                        .toList();
                resultRecorder.recordEviction(victims, evict.message());
                for (KubeObject pod : victims) {
                    store.terminate(
                            store.patch(pod, EffectPatches.disruptionTarget(pod.ref(), evict.message(), store.now())));
                }
            }
            case Effect.ReadPodGroup read ->
                changes.add(new Change.PodGroupRead(
                        read.group(),
                        read.podsSeen(),
                        store.find(PodGroup.class, read.group())
                                .flatMap(store::fact)
                                .map(group -> ((PodGroupFacts) group).spec())
                                .orElse(null)));
            case Effect.WriteClaim claim ->
                store.find(claim.write().kind(), claim.write().object())
                        .ifPresent(object -> store.patch(object, claim.write().patch()));
            case Effect.UpdatePodGroupStatus report ->
                store.find(PodGroup.class, report.group())
                        .ifPresent(group -> store.patch(group, EffectPatches.of(report)));
            case Effect.MarkPodUnschedulable report ->
                podReports.put(report.pod().uid(), report.condition());
            case Effect.ReportFailure failure -> {
                // A gang that is set aside says so as it waits. Any other failure would make the prediction wrong
                // without a trace.
                if (failure.target() == null || failure.target().kind() != PodGroup.class) {
                    throw new IllegalStateException(failure.message(), failure.cause());
                }
            }
            case Effect.UpdateQueueStatus _,
                    Effect.UpdateGpuKindStatus _,
                    Effect.RecordPodWarning _,
                    Effect.RecordPodGroupWarning _,
                    Effect.RecordQueueWarning _ -> {}
        }
    }
}
