package io.merapi.scheduler.recovery;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.scheduler.cache.StatusWriteCache;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.facts.podgroup.PodGroupStatusFacts;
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

/**
 * Writes the condition that tells quarantined PodGroups and unbound pods why they wait. The cycle cannot do that,
 * because they are not in its cache.
 */
final class QuarantineStatusReporter {
    private static final String REASON = WaitReason.Code.SCHEDULER_ERROR.wire();

    private static final class QuarantinedObject {
        final StatusWriteCache<UnschedulableCondition> writeCache = new StatusWriteCache<>();
        Change facts;
        String message;

        QuarantinedObject(Change facts, String message) {
            this.facts = facts;
            this.message = message;
        }
    }

    private final InFlightWrites inFlight;
    private final Map<ObjectIdentity, QuarantinedObject> objects = new HashMap<>();
    private final Set<QuarantinedObject> due = new LinkedHashSet<>();

    QuarantineStatusReporter(InFlightWrites inFlight) {
        this.inFlight = inFlight;
    }

    void track(ObjectIdentity key, Change facts, String message) {
        QuarantinedObject object = objects.computeIfAbsent(key, _ -> new QuarantinedObject(facts, message));
        object.facts = facts;
        object.message = message;
        object.writeCache.observe(observedCondition(facts));
        due.add(object);
    }

    void forget(ObjectIdentity key) {
        due.remove(objects.remove(key));
    }

    /** Schedules a retry for a status write that failed. */
    void observe(Change change, Instant now) {
        QuarantinedObject object = switch (change) {
            case Change.PodConditionWriteFailed pod -> objects.get(ObjectIdentity.ofPod(pod.podUid()));
            case Change.PodGroupStatusWriteFailed group ->
                objects.get(ObjectIdentity.ofGang(group.group().key()));
            default -> null;
        };
        if (object != null) {
            object.writeCache.failed(now);
            due.add(object);
        }
    }

    List<Effect> takeDueWrites(Instant now) {
        List<Effect> effects = new ArrayList<>();
        due.removeIf(object -> {
            var condition = new UnschedulableCondition(REASON, object.message);
            Effect effect =
                    condition.equals(object.writeCache.expected()) ? null : effect(object.facts, condition, now);
            if (effect != null && object.writeCache.nextWrite(Duration.ZERO).isAfter(now)) {
                return false;
            }
            if (effect != null) {
                object.writeCache.sent(condition, now);
                effects.add(effect);
            }
            return true;
        });
        return effects;
    }

    Optional<Instant> nextWriteAt() {
        return due.stream()
                .map(object -> object.writeCache.nextWrite(Duration.ZERO))
                .min(Comparator.naturalOrder());
    }

    private static @Nullable UnschedulableCondition observedCondition(Change facts) {
        return switch (facts) {
            case PodFacts pod -> pod.unschedulableCondition();
            case PodGroupFacts group ->
                group.status().conditions().stream()
                        .findFirst()
                        .map(condition -> new UnschedulableCondition(condition.reason(), condition.message()))
                        .orElse(null);
            default -> null;
        };
    }

    private @Nullable Effect effect(Change facts, UnschedulableCondition condition, Instant now) {
        return switch (facts) {
            case PodFacts pod
            when pod.ours()
                    && pod.node().isEmpty()
                    && pod.status() == PodFacts.Status.PENDING
                    && inFlight.bindOf(pod) == null ->
                new Effect.MarkPodUnschedulable(
                        pod.ref(), pod.ref().namespace() + "/" + pod.group(), pod.resourceVersion(), condition);
            case PodGroupFacts group ->
                new Effect.UpdatePodGroupStatus(
                        group.ref(),
                        group.ref().key(),
                        withCondition(inFlight.statusOf(group), condition, now),
                        false,
                        false,
                        null);
            default -> null;
        };
    }

    /**
     * Keeps the group's phase and GPU kinds, because the controller acts on them. Drops its hold, because no capacity
     * is held for a quarantined gang.
     */
    private static PodGroupStatusFacts withCondition(
            PodGroupStatusFacts last, UnschedulableCondition why, Instant now) {
        PodGroupPhase phase = requireNonNullElse(last.phase(), PodGroupPhase.PENDING);
        boolean placed = phase == PodGroupPhase.RUNNING || phase == PodGroupPhase.COMPLETED;
        var condition = new PodGroupStatusFacts.Condition(
                placed ? PodGroupCondition.SCHEDULED : PodGroupCondition.UNSCHEDULABLE,
                why.reason(),
                why.message(),
                now.truncatedTo(ChronoUnit.SECONDS));
        return new PodGroupStatusFacts(
                phase,
                last.running(),
                last.succeeded(),
                last.failed(),
                List.of(condition),
                null,
                null,
                last.reclaimAfter(),
                last.gpus(),
                last.startedWith(),
                last.runTime(),
                last.history());
    }
}
