package io.merapi.scheduler.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.api.gpu.GpuKind;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupReport;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Carries out plans on the {@link Store}, with the faults that a test sets, and checks binds and evictions against the {@link Promises}. */
final class Writes {
    /** Those so far, in order. */
    final List<Effect> effects = new ArrayList<>();

    Predicate<SimPod> unbindable = _ -> false;
    Predicate<SimPod> undeletable = _ -> false;
    boolean holdsWritten = true;
    boolean lingers;
    boolean expectsFailures;
    int bindsUntilCrash = -1;
    int deletionsUntilCrash = -1;

    /** The minMember of each job when it was last given that many. */
    private final Map<SimJob, Integer> startedWith = new HashMap<>();

    private final Store store;
    private final Watches watches;
    private final Promises promises;

    Writes(Store store, Watches watches, Promises promises) {
        this.store = store;
        this.watches = watches;
        this.promises = promises;
    }

    /** False if the scheduler crashes on the way. */
    boolean carryOut(List<Effect> plan, Instant now) {
        plan.stream()
                .filter(Effect.Bind.class::isInstance)
                .map(effect -> store.pods.get(((Effect.Bind) effect).pod().name()))
                .collect(Collectors.groupingBy(pod -> pod.job))
                .forEach(this::checkAllOrNothing);
        for (Effect effect : plan) {
            if (effect instanceof Effect.Bind && bindsUntilCrash >= 0 && bindsUntilCrash-- == 0) {
                return false;
            }
            effects.add(effect);
            switch (effect) {
                case Effect.Bind bind -> bind(store.pods.get(bind.pod().name()), bind, now);
                case Effect.RecordCharge charge -> {
                    SimPod pod = store.pods.get(charge.pod().name());
                    if (pod != null && pod.uid.equals(charge.pod().uid())) {
                        pod.annotations.putAll(
                                Map.of(Keys.BOUND_QUEUE, charge.queue(), Keys.BOUND_GROUP, charge.group()));
                        store.put(pod);
                    }
                }
                case Effect.Evict evict -> {
                    if (!evict(evict, now)) {
                        return false;
                    }
                }
                case Effect.ReportGroup report ->
                    report(store.jobs.get(report.group().name()), report.report());
                case Effect.ReportPod report -> report(report);
                case Effect.ReportQueue report -> {
                    SimQueue queue = store.queues.get(report.queue().name());
                    queue.allocated = report.allocated();
                    store.put(queue);
                }
                case Effect.ReadGroup read -> {
                    SimJob job = store.jobs.get(read.group().name());
                    watches.others.add(new Change.GroupRead(
                            read.group(),
                            read.arrivals(),
                            job == null ? null : Store.facts(job).terms()));
                }
                case Effect.ReportGpuKind report -> {
                    GpuKind kind = store.gpuKinds.get(report.kind().name());
                    kind.setStatus(report.status());
                    store.put(kind);
                }
                case Effect.ReportFailure failure -> {
                    if (!expectsFailures) {
                        throw new AssertionError(failure.message(), failure.cause());
                    }
                }
                case Effect.WarnGroup _, Effect.WarnQueue _, Effect.WarnPod _, Effect.WriteClaim _ -> {}
            }
        }
        return true;
    }

    /** A gang whose minimum has been raised may also be brought back to the minimum that it started with. */
    private void checkAllOrNothing(SimJob job, List<SimPod> given) {
        long running = store.pods.values().stream()
                .filter(pod -> job.equals(pod.job) && pod.takesRoom() && !pod.terminating)
                .count();
        int before = startedWith.getOrDefault(job, 0);
        if (running == 0 || before >= job.minMember || running + given.size() != before) {
            assertThat(promises.allOrNothing(job, given)).isEmpty();
            startedWith.put(job, job.minMember);
        }
    }

    /** False if the scheduler crashes on the way. */
    private boolean evict(Effect.Evict evict, Instant now) {
        List<SimPod> victims = evict.pods().stream()
                .map(ref -> store.pods.get(ref.name()))
                .filter(pod -> pod != null
                        && evict.pods().stream().anyMatch(ref -> ref.uid().equals(pod.uid)))
                .toList();
        if (evict.forAnother()) {
            assertThat(store.jobs.values())
                    .as("the groups, before an eviction")
                    .anyMatch(job -> job.annotations.getOrDefault(Keys.HOLD, "").contains("eviction"));
        }
        if (victims.stream().anyMatch(undeletable)) {
            victims.forEach(pod -> watches.others.add(new Change.EvictionFailed(pod.uid)));
            return true;
        }
        assertThat(promises.neverHalfEvicted(victims)).isEmpty();
        for (SimPod pod : victims) {
            pod.marked = true;
            store.put(pod);
        }
        for (SimPod pod : victims) {
            if (deletionsUntilCrash >= 0 && deletionsUntilCrash-- == 0) {
                return false;
            }
            store.terminate(pod, now);
            if (!lingers) {
                store.delete(pod);
            }
        }
        return true;
    }

    private void bind(SimPod pod, Effect.Bind bind, Instant now) {
        assertThat(pod.node).as("the node of %s before its bind", pod.name).isNull();
        if (unbindable.test(pod)) {
            watches.others.add(new Change.BindRefused(pod.uid, "denied by policy"));
            return;
        }
        pod.node = bind.node();
        pod.queue = pod.job.queue;
        pod.annotations.putAll(Map.of(Keys.BOUND_QUEUE, bind.queue(), Keys.BOUND_GROUP, bind.group()));
        pod.reason = null;
        pod.boundAt = now;
        pod.phase = "Running";
        assertThat(promises.neverOverbooked(pod)).isEmpty();
        SimNode node = store.nodes.get(pod.node);
        pod.rejection = node == null ? null : node.rejects.apply(pod);
        pod.phase = pod.rejection == null ? "Running" : "Failed";
        store.put(pod);
        if (pod.rejection != null && pod.job.owner != SimJob.Owner.CREATES_NO_PODS) {
            store.delete(pod);
        }
    }

    private void report(SimJob job, GroupReport report) {
        if (!holdsWritten && report.hold() != null) {
            watches.others.add(new Change.GroupReportFailed(new ObjectRef(Manifests.NAMESPACE, job.name, job.name)));
            return;
        }
        job.annotations.compute(
                Keys.STARTED_WITH,
                (_, _) -> report.startedWith() == null
                        ? null
                        : report.startedWith().toAnnotation());
        job.annotations.compute(Keys.GPU_CHOICE, (_, _) -> report.gpus().toAnnotation());
        job.annotations.compute(
                Keys.HOLD,
                (_, _) -> report.hold() == null ? null : report.hold().toAnnotation());
        job.annotations.compute(
                Keys.ESTIMATED_START,
                (_, _) -> report.expectedStart() == null ? null : Wire.time(report.expectedStart()));
        job.status = Json.object()
                .put("phase", report.phase().wire())
                .put("running", report.running())
                .put("succeeded", report.succeeded())
                .put("failed", report.failed());
        report.conditions()
                .forEach(condition -> job.status
                        .withArrayProperty("conditions")
                        .addObject()
                        .put("type", condition.type())
                        .put("reason", condition.reason())
                        .put("message", condition.message())
                        .put("lastTransitionTime", Wire.time(condition.since())));
        store.put(job);
    }

    private void report(Effect.ReportPod effect) {
        SimPod pod = store.pods.get(effect.pod().name());
        if (pod == null || !effect.version().equals(Integer.toString(pod.version))) {
            watches.others.add(new Change.PodReportFailed(effect.pod().uid()));
            return;
        }
        pod.reason = effect.report().reason();
        pod.message = effect.report().message();
        store.put(pod);
    }
}
