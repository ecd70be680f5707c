package io.merapi.scheduler.recovery;

import io.merapi.api.Backoff;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.placement.Bisection;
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
 * Runs decisions so that one which throws harms only the gang or object at fault. Nothing of a failed decision is sent. The culprit is set
 * aside, and the decision is made again on a new model, as after a restart but with the writes that are still in flight.
 */
public final class Recovery<D extends Decider> {
    private static final Backoff AFTER_STALL = new Backoff(Duration.ofSeconds(1), Duration.ofMinutes(1));

    private sealed interface Outcome<D> {}

    private record Decided<D>(D decider, Plan plan) implements Outcome<D> {}

    private record Failed<D>(Failure failure) implements Outcome<D> {}

    /** No model could be built, so the facts are kept here until one can. */
    private record Stall(Map<ObjectKey, Change> objects, int count, Instant retryAt) {}

    private final Supplier<D> deciders;
    private final LastSeen lastSeen = new LastSeen();
    private final InFlight inFlight = new InFlight();
    private final Retries retries = new Retries();
    private final AsideReports reports = new AsideReports(inFlight);
    private final SetAside aside = new SetAside(inFlight, retries, reports);
    private D decider;
    private @Nullable Stall stall;
    private long objectsBuilt;
    private boolean newestFirst;

    /** Each of the {@code deciders} starts with an empty model. */
    public Recovery(Supplier<D> deciders) {
        this.deciders = deciders;
        this.decider = deciders.get();
    }

    public D decider() {
        return decider;
    }

    public Plan decide(List<? extends Change> changes, Instant now) {
        for (Change change : changes) {
            lastSeen.note(change);
            inFlight.observe(change);
            reports.observe(change, now);
        }
        List<? extends Change> shown = aside.filter(changes);
        Plan plan = stall == null ? goOn(changes, shown, now) : resume(stall, changes, now);
        // The reports are worked out last, since they build on what has been sent.
        inFlight.sent(plan.effects());
        List<Effect> told = reports.take(now);
        inFlight.sent(told);
        return new Plan(
                told.isEmpty() ? plan.effects() : concat(plan.effects(), told),
                Stream.of(
                                Optional.ofNullable(plan.wakeAt()),
                                reports.next(),
                                retries.next().filter(_ -> stall == null))
                        .flatMap(Optional::stream)
                        .min(Comparator.naturalOrder())
                        .orElse(null));
    }

    private Plan goOn(List<? extends Change> changes, List<? extends Change> shown, Instant now) {
        ObjectKey retried = retries.takeDue(now);
        List<Change> released = retried == null ? List.of() : aside.release(retried);
        return switch (run(
                decider,
                released.isEmpty()
                        ? shown
                        : concat(
                                shown,
                                released.stream().flatMap(inFlight::introduce).toList()),
                !released.isEmpty(),
                now)) {
            case Decided<D> decided -> decided.plan();
            case Failed<D>(Failure failure) -> {
                Map<ObjectKey, Change> objects = lastSeen.with(decider.model());
                // Each is newer or truer than the one before: the model and what it was shown have stand-ins.
                Stream.of(shown, changes, released).forEach(each -> ObjectUpdate.applyAll(each, objects));
                objects.putAll(aside.withheld());
                yield rebuild(objects, failure, released.isEmpty() ? failure.gang() : retried, now);
            }
        };
    }

    private Plan resume(Stall stalled, List<? extends Change> changes, Instant now) {
        ObjectUpdate.applyAll(changes, stalled.objects());
        if (stalled.retryAt().isAfter(now)) {
            return new Plan(List.of(), stalled.retryAt());
        }
        return switch (build(stalled.objects(), Set.of(), now)) {
            case Decided<D> decided -> adopt(decided, List.of());
            case Failed<D>(Failure failure) -> rebuild(stalled.objects(), failure, failure.gang(), now);
        };
    }

    /** Each turn hides more of one subject, so the loop ends. */
    private Plan rebuild(Map<ObjectKey, Change> objects, Failure first, @Nullable ObjectKey firstSuspect, Instant now) {
        // The old model is let go before a new one is built, so that memory never holds both.
        decider = deciders.get();
        objectsBuilt = 0;
        Map<ObjectKey, Change> subjects = subjectsOf(objects);
        List<Effect> told = new ArrayList<>();
        Failure failure = first;
        ObjectKey culprit = ifItCanBeHidden(firstSuspect, subjects);
        while (true) {
            if (culprit != null) {
                aside.add(culprit, failure.message(culprit), objects, now);
                told.add(failure.setAside(
                        culprit, Optional.ofNullable(subjects.get(culprit)).orElseThrow()));
            }
            switch (build(objects, Set.of(), now)) {
                case Decided<D> decided -> {
                    return adopt(decided, told.isEmpty() ? List.of(first.unblamed("succeeded on a new model")) : told);
                }
                case Failed<D>(Failure next) -> failure = next;
            }
            culprit = ifItCanBeHidden(failure.gang(), subjects);
            culprit = culprit != null ? culprit : search(objects, subjects.keySet(), now);
            if (culprit == null) {
                int count = stall == null ? 1 : stall.count() + 1;
                stall = new Stall(objects, count, now.plus(AFTER_STALL.after(count)));
                told.add(failure.unblamed("no object is to blame; nothing is scheduled until a retry succeeds"));
                return new Plan(told, stall.retryAt());
            }
        }
    }

    private Plan adopt(Decided<D> decided, List<Effect> told) {
        decider = decided.decider();
        stall = null;
        return new Plan(concat(told, decided.plan().effects()), decided.plan().wakeAt());
    }

    private @Nullable ObjectKey ifItCanBeHidden(@Nullable ObjectKey subject, Map<ObjectKey, Change> subjects) {
        return subject != null && subjects.containsKey(subject) && aside.canHide(subject) ? subject : null;
    }

    /** Each subject with the facts of its first object. The configuration is none: scheduling without it could break its rules. */
    private Map<ObjectKey, Change> subjectsOf(Map<ObjectKey, Change> objects) {
        Map<ObjectKey, Change> subjects = new LinkedHashMap<>();
        objects.forEach((key, facts) -> {
            if (!(facts instanceof Change.Configured)) {
                ObjectKey subject = aside.subjectOf(key, facts);
                subjects.putIfAbsent(subject, objects.getOrDefault(subject, facts));
            }
        });
        return subjects;
    }

    /**
     * Finds by bisection a subject without which the decision succeeds, a gang if possible. Where it takes two to fail, either may be
     * found. So the direction alternates, or one bad gang could have each newcomer blamed in turn.
     */
    private @Nullable ObjectKey search(Map<ObjectKey, Change> objects, Set<ObjectKey> subjects, Instant now) {
        newestFirst = !newestFirst;
        List<ObjectKey> oldestFirst = subjects.stream().filter(aside::canHide).toList();
        List<ObjectKey> order = (newestFirst ? oldestFirst.reversed() : oldestFirst)
                .stream()
                        .sorted(Comparator.comparing(subject -> !subject.isPodOrGang()))
                        .toList();
        Set<ObjectKey> hidden = new HashSet<>();
        int count = Bisection.shortest(
                wanted -> {
                    hidden.clear();
                    hidden.addAll(order.subList(0, Math.min(wanted, order.size())));
                    return hidden.size();
                },
                () -> !hidden.isEmpty() && build(objects, hidden, now) instanceof Decided);
        return count > 0 ? order.get(count - 1) : null;
    }

    private Outcome<D> build(Map<ObjectKey, Change> objects, Set<ObjectKey> suspects, Instant now) {
        objectsBuilt += objects.size();
        retries.pauseAfterBuilding(objectsBuilt, now);
        return run(deciders.get(), aside.shown(objects, suspects), true, now);
    }

    private Outcome<D> run(D on, List<? extends Change> changes, boolean unaware, Instant now) {
        try {
            on.apply(changes, now);
            if (unaware) {
                inFlight.resume(on.model(), now);
            }
            return new Decided<>(on, on.decide(now));
        } catch (RuntimeException | StackOverflowError thrown) {
            return new Failed<>(Failure.of(thrown));
        }
    }

    private static <T> List<T> concat(List<? extends T> first, List<? extends T> second) {
        return Stream.<T>concat(first.stream(), second.stream()).toList();
    }
}
