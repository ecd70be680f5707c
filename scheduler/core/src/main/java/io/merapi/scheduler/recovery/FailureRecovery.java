package io.merapi.scheduler.recovery;

import io.merapi.api.Backoff;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.placement.FewestRemovalsSearch;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plan.Plan;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs scheduling cycles so that an exception harms only the gang or object that caused it.
 *
 * <p>A cycle that throws may leave the cache half updated, so its plan and the cache are discarded. The culprit is put
 * in {@link Quarantine}, and the cycle runs again on a new cache. That is like a restart, except that the writes in
 * flight are remembered.
 */
public final class FailureRecovery<D extends RecoverableScheduler> {
    private static final Backoff STALLED_BACKOFF = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

    private sealed interface CycleResult<D> {}

    private record CycleSucceeded<D>(D scheduler, Plan plan) implements CycleResult<D> {}

    private record CycleFailed<D>(CycleFailure failure) implements CycleResult<D> {}

    /** Every rebuild has failed, and no culprit was found. The objects are kept here until the next attempt. */
    private record StalledRebuild(Map<ObjectIdentity, Change> objects, int count, Instant retryAt) {}

    private final Supplier<D> schedulerFactory;
    private final LastSeenObjects lastSeen = new LastSeenObjects();
    private final InFlightWrites inFlight = new InFlightWrites();
    private final QuarantineBackoff backoff = new QuarantineBackoff();
    private final QuarantineStatusReporter statusReporter = new QuarantineStatusReporter(inFlight);
    private final Quarantine quarantine = new Quarantine(inFlight, backoff, statusReporter);
    private D scheduler;
    private @Nullable StalledRebuild stalledRebuild;
    private long objectsBuilt;
    private boolean newestFirst;

    /** Each scheduler from the factory must start with an empty cache. */
    public FailureRecovery(Supplier<D> schedulerFactory) {
        this.schedulerFactory = schedulerFactory;
        this.scheduler = schedulerFactory.get();
    }

    public D scheduler() {
        return scheduler;
    }

    public Plan decide(List<? extends Change> changes, Instant now) {
        for (Change change : changes) {
            lastSeen.observe(change);
            inFlight.observe(change);
            statusReporter.observe(change, now);
        }
        List<? extends Change> filtered = quarantine.filter(changes);
        Plan plan = stalledRebuild == null
                ? decideOnCurrentCache(changes, filtered, now)
                : retryStalledRebuild(stalledRebuild, changes, now);
        // The statuses of quarantined objects come last, because they build on the statuses that the plan has sent.
        inFlight.sent(plan.effects());
        List<Effect> failureReports = statusReporter.takeDueWrites(now);
        inFlight.sent(failureReports);
        return new Plan(
                failureReports.isEmpty() ? plan.effects() : concat(plan.effects(), failureReports),
                Stream.of(
                                Optional.ofNullable(plan.wakeAt()),
                                statusReporter.nextWriteAt(),
                                backoff.nextRetryAt().filter(_ -> stalledRebuild == null))
                        .flatMap(Optional::stream)
                        .min(Comparator.naturalOrder())
                        .orElse(null));
    }

    private Plan decideOnCurrentCache(List<? extends Change> changes, List<? extends Change> filtered, Instant now) {
        ObjectIdentity retried = backoff.takeDue(now);
        List<Change> released = retried == null ? List.of() : quarantine.release(retried);
        return switch (tryCycle(
                scheduler,
                released.isEmpty()
                        ? filtered
                        : concat(
                                filtered,
                                released.stream()
                                        .flatMap(inFlight::changesForNewCache)
                                        .toList()),
                !released.isEmpty(),
                now)) {
            case CycleSucceeded<D> success -> success.plan();
            case CycleFailed<D>(CycleFailure failure) -> {
                Map<ObjectIdentity, Change> objects = lastSeen.snapshot(scheduler.cache());
                // The cache and the filtered changes hold stubs, so the real facts are applied after them.
                Stream.of(filtered, changes, released).forEach(each -> ObjectUpdate.applyAll(each, objects));
                objects.putAll(quarantine.withheld());
                yield rebuild(objects, failure, released.isEmpty() ? failure.gang() : retried, now);
            }
        };
    }

    private Plan retryStalledRebuild(StalledRebuild stalled, List<? extends Change> changes, Instant now) {
        ObjectUpdate.applyAll(changes, stalled.objects());
        if (stalled.retryAt().isAfter(now)) {
            return new Plan(List.of(), stalled.retryAt());
        }
        return switch (decideOnNewCache(stalled.objects(), Set.of(), now)) {
            case CycleSucceeded<D> success -> adopt(success, List.of());
            case CycleFailed<D>(CycleFailure failure) -> rebuild(stalled.objects(), failure, failure.gang(), now);
        };
    }

    /**
     * Builds new caches until a cycle succeeds. The loop ends, because each round quarantines a subject or reduces its
     * stubs.
     */
    private Plan rebuild(
            Map<ObjectIdentity, Change> objects,
            CycleFailure first,
            @Nullable ObjectIdentity firstSuspect,
            Instant now) {
        // Drop the old cache before building a new one, so that the heap never holds both.
        scheduler = schedulerFactory.get();
        objectsBuilt = 0;
        Map<ObjectIdentity, Change> subjects = subjectsOf(objects);
        List<Effect> failureReports = new ArrayList<>();
        CycleFailure failure = first;
        ObjectIdentity culprit = ifItCanBeHidden(firstSuspect, subjects);
        while (true) {
            if (culprit != null) {
                quarantine.add(culprit, failure.message(culprit), objects, now);
                failureReports.add(failure.reportQuarantined(
                        culprit, Optional.ofNullable(subjects.get(culprit)).orElseThrow()));
            }
            switch (decideOnNewCache(objects, Set.of(), now)) {
                case CycleSucceeded<D> success -> {
                    return adopt(
                            success,
                            failureReports.isEmpty()
                                    ? List.of(first.reportWithoutCulprit("succeeded on a new model"))
                                    : failureReports);
                }
                case CycleFailed<D>(CycleFailure next) -> failure = next;
            }
            culprit = ifItCanBeHidden(failure.gang(), subjects);
            culprit = culprit != null ? culprit : bisectForCulprit(objects, subjects.keySet(), now);
            if (culprit == null) {
                int count = stalledRebuild == null ? 1 : stalledRebuild.count() + 1;
                stalledRebuild = new StalledRebuild(objects, count, now.plus(STALLED_BACKOFF.after(count)));
                failureReports.add(failure.reportWithoutCulprit(
                        "no object is to blame; nothing is scheduled until a retry succeeds"));
                return new Plan(failureReports, stalledRebuild.retryAt());
            }
        }
    }

    private Plan adopt(CycleSucceeded<D> success, List<Effect> failureReports) {
        scheduler = success.scheduler();
        stalledRebuild = null;
        return new Plan(
                concat(failureReports, success.plan().effects()), success.plan().wakeAt());
    }

    private @Nullable ObjectIdentity ifItCanBeHidden(
            @Nullable ObjectIdentity subject, Map<ObjectIdentity, Change> subjects) {
        return subject != null && subjects.containsKey(subject) && quarantine.canHide(subject) ? subject : null;
    }

    /**
     * Maps each subject to the facts of its main object. The configuration is not a subject, because scheduling without
     * it could break the operator's rules.
     */
    private Map<ObjectIdentity, Change> subjectsOf(Map<ObjectIdentity, Change> objects) {
        Map<ObjectIdentity, Change> subjects = new LinkedHashMap<>();
        objects.forEach((key, facts) -> {
            if (!(facts instanceof Change.ConfigLoaded)) {
                ObjectIdentity subject = quarantine.subjectOf(key, facts);
                subjects.putIfAbsent(subject, objects.getOrDefault(subject, facts));
            }
        });
        return subjects;
    }

    /**
     * Finds a subject without which the cycle succeeds, preferring gangs. If it takes two subjects together to fail,
     * either may be found. The search alternates between oldest first and newest first, so that one bad gang cannot get
     * every new gang quarantined in turn.
     */
    private @Nullable ObjectIdentity bisectForCulprit(
            Map<ObjectIdentity, Change> objects, Set<ObjectIdentity> subjects, Instant now) {
        newestFirst = !newestFirst;
        List<ObjectIdentity> oldestFirst =
                subjects.stream().filter(quarantine::canHide).toList();
        List<ObjectIdentity> order = (newestFirst ? oldestFirst.reversed() : oldestFirst)
                .stream()
                        .sorted(Comparator.comparing(subject -> !subject.isPodOrGang()))
                        .toList();
        Set<ObjectIdentity> hidden = new HashSet<>();
        int count = FewestRemovalsSearch.find(
                wanted -> {
                    hidden.clear();
                    hidden.addAll(order.subList(0, Math.min(wanted, order.size())));
                    return hidden.size();
                },
                () -> !hidden.isEmpty() && decideOnNewCache(objects, hidden, now) instanceof CycleSucceeded);
        return count > 0 ? order.get(count - 1) : null;
    }

    private CycleResult<D> decideOnNewCache(
            Map<ObjectIdentity, Change> objects, Set<ObjectIdentity> suspects, Instant now) {
        objectsBuilt += objects.size();
        backoff.pauseAfterBuilding(objectsBuilt, now);
        return tryCycle(schedulerFactory.get(), quarantine.changesForNewCache(objects, suspects), true, now);
    }

    private CycleResult<D> tryCycle(D target, List<? extends Change> changes, boolean assumeInFlight, Instant now) {
        try {
            target.apply(changes, now);
            if (assumeInFlight) {
                inFlight.assumeIn(target.cache(), now);
            }
            return new CycleSucceeded<>(target, target.decide(now));
        } catch (RuntimeException | StackOverflowError thrown) {
            return new CycleFailed<>(CycleFailure.of(thrown));
        }
    }

    private static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }
}
