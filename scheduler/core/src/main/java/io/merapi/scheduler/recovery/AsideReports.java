package io.merapi.scheduler.recovery;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.GroupReport;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodReport;
import io.merapi.scheduler.model.Reported;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells the groups and the unbound pods that are set aside why they wait. The model cannot, since it does not know them. */
final class AsideReports {
    private static final String REASON = Wait.Reason.SCHEDULER_ERROR.word();

    private static final class Listener {
        final Reported<PodReport> reported = new Reported<>();
        Change facts;
        String message;

        Listener(Change facts, String message) {
            this.facts = facts;
            this.message = message;
        }
    }

    private final InFlight inFlight;
    private final Map<ObjectKey, Listener> listeners = new HashMap<>();
    private final Set<Listener> due = new LinkedHashSet<>();

    AsideReports(InFlight inFlight) {
        this.inFlight = inFlight;
    }

    void follow(ObjectKey key, Change facts, String message) {
        Listener listener = listeners.computeIfAbsent(key, _ -> new Listener(facts, message));
        listener.facts = facts;
        listener.message = message;
        listener.reported.observe(told(facts));
        due.add(listener);
    }

    void forget(ObjectKey key) {
        due.remove(listeners.remove(key));
    }

    /** Hears of the reports that could not be written. */
    void observe(Change change, Instant now) {
        Listener listener = switch (change) {
            case Change.PodReportFailed pod -> listeners.get(ObjectKey.ofPod(pod.podUid()));
            case Change.GroupReportFailed group ->
                listeners.get(ObjectKey.ofGang(group.group().key()));
            default -> null;
        };
        if (listener != null) {
            listener.reported.failed(now);
            due.add(listener);
        }
    }

    List<Effect> take(Instant now) {
        List<Effect> effects = new ArrayList<>();
        due.removeIf(listener -> {
            var report = new PodReport(REASON, listener.message);
            Effect effect = report.equals(listener.reported.expected()) ? null : effect(listener.facts, report, now);
            if (effect != null && listener.reported.nextWrite(Duration.ZERO).isAfter(now)) {
                return false;
            }
            if (effect != null) {
                listener.reported.sent(report, now);
                effects.add(effect);
            }
            return true;
        });
        return effects;
    }

    Optional<Instant> next() {
        return due.stream()
                .map(listener -> listener.reported.nextWrite(Duration.ZERO))
                .min(Comparator.naturalOrder());
    }

    private static @Nullable PodReport told(Change facts) {
        return switch (facts) {
            case PodFacts pod -> pod.report();
            case GroupFacts group ->
                group.report().conditions().stream()
                        .findFirst()
                        .map(condition -> new PodReport(condition.reason(), condition.message()))
                        .orElse(null);
            default -> null;
        };
    }

    private @Nullable Effect effect(Change facts, PodReport report, Instant now) {
        return switch (facts) {
            case PodFacts pod
            when pod.ours()
                    && pod.node().isEmpty()
                    && pod.status() == PodFacts.Status.PENDING
                    && inFlight.bindOf(pod) == null ->
                new Effect.ReportPod(pod.ref(), pod.ref().namespace() + "/" + pod.group(), pod.version(), report);
            case GroupFacts group ->
                new Effect.ReportGroup(
                        group.ref(),
                        group.ref().key(),
                        withCondition(inFlight.reportOf(group), report, now),
                        false,
                        false,
                        null);
            default -> null;
        };
    }

    /** Its phase and its choice of GPUs stay, since its owner acts on them. Nothing is held for it any more. */
    private static GroupReport withCondition(GroupReport last, PodReport why, Instant now) {
        PodGroupPhase phase = requireNonNullElse(last.phase(), PodGroupPhase.PENDING);
        boolean placed = phase == PodGroupPhase.RUNNING || phase == PodGroupPhase.COMPLETED;
        var condition = new GroupReport.Condition(
                placed ? PodGroupCondition.SCHEDULED : PodGroupCondition.UNSCHEDULABLE,
                why.reason(),
                why.message(),
                now.truncatedTo(ChronoUnit.SECONDS));
        return new GroupReport(
                phase,
                last.running(),
                last.succeeded(),
                last.failed(),
                List.of(condition),
                null,
                null,
                last.gpus(),
                last.startedWith());
    }
}
