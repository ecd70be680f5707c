package io.merapi.scheduler.wiring;

import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.plan.Effect;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/**
 * Logs the effects of each plan, so that an operator can follow one job. At info level a PodGroup gets one line when it
 * is enqueued, one for the pods that a plan binds, one for each eviction, and one for each new phase. At debug level
 * every effect gets a line. The lines say what was decided: a write that then fails is logged or retried separately.
 */
final class EffectLog {
    private static final int MAX_NODES_NAMED = 8;

    /** A PodGroup's queue, and the phase that was last logged or, before that, the phase that it was first seen in. */
    private record LoggedGroup(String queue, @Nullable PodGroupPhase phase) {}

    private final Logger logger;
    private final ObjectLog groupLog;
    private final ObjectLog podLog;
    private final Map<ObjectRef, LoggedGroup> groups = new HashMap<>();

    EffectLog(Logger logger) {
        this.logger = logger;
        this.groupLog = ObjectLog.of(logger, "PodGroup");
        this.podLog = ObjectLog.of(logger, "Pod");
    }

    /**
     * Takes each group's first phase from the watch, so that a restart does not log the phases of running jobs again.
     */
    void observe(List<Change> changes) {
        if (!logger.isInfoEnabled()) {
            return;
        }
        for (Change change : changes) {
            if (change instanceof PodGroupFacts group) {
                groups.merge(
                        group.ref(),
                        new LoggedGroup(group.spec().queue(), group.status().phase()),
                        (logged, seen) -> new LoggedGroup(seen.queue(), logged.phase()));
            } else if (change instanceof Change.PodGroupDeleted deleted) {
                groups.remove(deleted.group());
            }
        }
    }

    /** One plan may enqueue a group, bind its pods and set its phase. The lines come in that order. */
    void log(List<Effect> effects) {
        if (!logger.isInfoEnabled()) {
            return;
        }
        var bindsByGang = new LinkedHashMap<String, List<Effect.Bind>>();
        var statuses = new ArrayList<Effect.UpdatePodGroupStatus>();
        for (Effect effect : effects) {
            switch (effect) {
                case Effect.Bind bind ->
                    bindsByGang
                            .computeIfAbsent(bind.gang(), _ -> new ArrayList<>())
                            .add(bind);
                case Effect.Evict evict -> logEviction(evict);
                case Effect.EndGracePeriod end ->
                    podLog.info(
                            end.pod(),
                            "ending its grace period, which outlasts its job's time limit or delays a preemptor");
                case Effect.ReplacePods replace ->
                    groupLog.info(
                            replace.group(),
                            "replacing "
                                    + describe(
                                            replace.pods().getFirst(),
                                            replace.pods().size()) + ": " + replace.message());
                case Effect.WithdrawVgpus withdraw ->
                    podLog.info(
                            withdraw.pod(),
                            withdraw.failure() == null
                                    ? "withdrawing vGPU cards that the device plugin could give to another pod"
                                    : "failing it: " + withdraw.failure());
                case Effect.UpdatePodGroupStatus status -> statuses.add(status);
                default -> {}
            }
        }
        statuses.forEach(this::logIfEnqueued);
        bindsByGang.values().forEach(this::logBinds);
        statuses.forEach(this::logIfNewPhase);
        if (logger.isDebugEnabled()) {
            effects.forEach(this::logAtDebug);
        }
    }

    /** A group whose pods already exist can go from Pending to Running without ever showing Inqueue. */
    private void logIfEnqueued(Effect.UpdatePodGroupStatus update) {
        LoggedGroup logged = groups.get(update.group());
        PodGroupPhase phase = update.status().phase();
        if (logged != null
                && (logged.phase() == null || logged.phase() == PodGroupPhase.PENDING)
                && (phase == PodGroupPhase.INQUEUE || phase == PodGroupPhase.RUNNING)) {
            groupLog.info(update.group(), "enqueued in queue " + logged.queue());
        }
    }

    private void logIfNewPhase(Effect.UpdatePodGroupStatus update) {
        LoggedGroup logged = groups.get(update.group());
        PodGroupPhase phase = update.status().phase();
        if (logged == null || phase == null || phase == logged.phase()) {
            return;
        }
        groups.put(update.group(), new LoggedGroup(logged.queue(), phase));
        String why = update.status().conditions().stream()
                .filter(condition -> condition.type().equals(PodGroupCondition.UNSCHEDULABLE))
                .findFirst()
                .map(condition -> " (" + condition.reason() + ": " + condition.message() + ")")
                .orElse("");
        groupLog.info(update.group(), "phase is " + phase.wire() + why);
    }

    private void logBinds(List<Effect.Bind> binds) {
        Effect.Bind first = binds.getFirst();
        List<String> nodes = binds.stream().map(Effect.Bind::node).distinct().toList();
        int named = Math.min(nodes.size(), MAX_NODES_NAMED);
        groupLog.info(
                new ObjectRef(first.pod().namespace(), first.group(), ""),
                "binding " + describe(first.pod(), binds.size()) + " to " + String.join(", ", nodes.subList(0, named))
                        + (named < nodes.size() ? " and " + (nodes.size() - named) + " more" : ""));
    }

    private void logEviction(Effect.Evict evict) {
        ObjectRef pod = evict.pods().getFirst();
        String text = "evicting " + describe(pod, evict.pods().size()) + ": " + evict.message();
        if (evict.group() == null) {
            podLog.info(pod, text);
        } else {
            groupLog.info(evict.group(), text);
        }
    }

    private static String describe(ObjectRef firstPod, int pods) {
        return pods == 1 ? "pod " + firstPod.name() : pods + " pods";
    }

    private void logAtDebug(Effect effect) {
        String text = effect.toString();
        switch (effect) {
            case Effect.Bind bind -> podLog.debug(bind.pod(), text);
            case Effect.AnnotateBoundPod annotate -> podLog.debug(annotate.pod(), text);
            case Effect.WithdrawVgpus withdraw -> podLog.debug(withdraw.pod(), text);
            case Effect.EndGracePeriod end -> podLog.debug(end.pod(), text);
            case Effect.MarkPodUnschedulable mark -> podLog.debug(mark.pod(), text);
            case Effect.RecordPodWarning warning -> podLog.debug(warning.pod(), text);
            case Effect.Evict evict -> podLog.debug(evict.pods().getFirst(), text);
            case Effect.ReplacePods replace -> groupLog.debug(replace.group(), text);
            case Effect.ReadPodGroup read -> groupLog.debug(read.group(), text);
            case Effect.UpdatePodGroupStatus update -> groupLog.debug(update.group(), text);
            case Effect.RecordPodGroupWarning warning -> groupLog.debug(warning.group(), text);
            case Effect.WriteClaim claim ->
                ObjectLog.of(logger, claim.write().kind().getSimpleName())
                        .debug(claim.write().object(), text);
            case Effect.UpdateQueueStatus update ->
                ObjectLog.of(logger, "Queue").debug(update.queue(), text);
            case Effect.RecordQueueWarning warning ->
                ObjectLog.of(logger, "Queue").debug(warning.queue(), text);
            case Effect.UpdateNodeReservationStatus update ->
                ObjectLog.of(logger, "NodeReservation").debug(update.reservation(), text);
            case Effect.RecordNodeReservationWarning warning ->
                ObjectLog.of(logger, "NodeReservation").debug(warning.reservation(), text);
            case Effect.UpdateGpuKindStatus update ->
                ObjectLog.of(logger, "GpuKind").debug(update.kind(), text);
            // EffectExecutor logs it as an error, with the stack trace.
            case Effect.ReportFailure _ -> {}
        }
    }
}
