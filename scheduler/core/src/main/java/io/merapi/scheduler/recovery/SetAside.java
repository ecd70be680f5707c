package io.merapi.scheduler.recovery;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.QueueFacts;
import io.merapi.scheduler.plan.Effect;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the facts of whatever is set aside from the model, and gives it {@link StandIns} instead. A <i>subject</i> is what is set aside as
 * one: a gang with its PodGroup and all its pods, a pod that is in no gang, or any other object.
 */
final class SetAside {
    /** {@code bare} is for a subject that failed even while it was set aside. */
    private record Verdict(String message, boolean bare) {}

    private final InFlight inFlight;
    private final Retries retries;
    private final AsideReports reports;
    private final Map<ObjectKey, Verdict> subjects = new HashMap<>();
    private final Map<ObjectKey, Change> withheld = new LinkedHashMap<>();

    SetAside(InFlight inFlight, Retries retries, AsideReports reports) {
        this.inFlight = inFlight;
        this.retries = retries;
        this.reports = reports;
    }

    ObjectKey subjectOf(ObjectKey key, Change facts) {
        if (!(facts instanceof PodFacts pod)) {
            return key;
        }
        Effect.Bind bind = inFlight.bindOf(pod);
        String group = bind == null ? pod.group() : bind.group();
        return group.isEmpty() ? key : ObjectKey.ofGang(pod.ref().namespace() + "/" + group);
    }

    /** The real facts, by object. */
    Map<ObjectKey, Change> withheld() {
        return withheld;
    }

    /** Whether any more of it could be kept from the model. */
    boolean canHide(ObjectKey subject) {
        Verdict verdict = subjects.get(subject);
        return verdict == null || !verdict.bare();
    }

    /** {@code objects} are all that there are. It takes effect in the next model that is built. */
    void add(ObjectKey subject, String message, Map<ObjectKey, Change> objects, Instant now) {
        subjects.put(subject, new Verdict(message, subjects.containsKey(subject)));
        retries.failed(subject, now);
        objects.forEach((key, facts) -> {
            if (subjectOf(key, facts).equals(subject)) {
                withheld.put(key, facts);
                reports.follow(key, facts, message);
            }
        });
    }

    /** Returns the real facts of its objects. */
    List<Change> release(ObjectKey subject) {
        subjects.remove(subject);
        List<Change> released = new ArrayList<>();
        withheld.entrySet().removeIf(object -> {
            boolean own = subjectOf(object.getKey(), object.getValue()).equals(subject);
            if (own) {
                released.add(object.getValue());
                reports.forget(object.getKey());
            }
            return own;
        });
        return released;
    }

    /** All that a new model is to hear, with the {@code suspects} hidden too. */
    List<Change> shown(Map<ObjectKey, Change> objects, Set<ObjectKey> suspects) {
        List<Change> changes = new ArrayList<>();
        objects.forEach((key, facts) -> {
            ObjectKey subject = subjectOf(key, facts);
            boolean bare = suspects.contains(subject) || !canHide(subject);
            (bare || subjects.containsKey(subject)
                            ? Stream.ofNullable(standIn(facts, objects.get(subject), bare))
                            : inFlight.introduce(facts))
                    .forEach(changes::add);
        });
        return changes;
    }

    /** What the present model is to hear of these changes. */
    List<? extends Change> filter(List<? extends Change> changes) {
        return subjects.isEmpty()
                ? changes
                : changes.stream()
                        .flatMap(change -> Stream.ofNullable(filter(change)))
                        .toList();
    }

    private @Nullable Change filter(Change change) {
        if (change instanceof Change.Configured) {
            subjects.keySet().forEach(retries::changed);
        }
        ObjectUpdate update = ObjectUpdate.of(
                // The pod is still unbound, so its stand-in must give the room back.
                change instanceof Change.BindRefused refusal
                        ? withheld.getOrDefault(ObjectKey.ofPod(refusal.podUid()), change)
                        : change);
        if (update == null) {
            return change;
        }
        ObjectKey key = update.key();
        Change facts = update.facts();
        ObjectKey subject = facts == null ? key : subjectOf(key, facts);
        Verdict verdict = subjects.get(subject);
        Change before = withheld.remove(key);
        if (!Objects.equals(terms(before), terms(facts))) {
            retries.changed(subject);
            if (before != null) {
                retries.changed(subjectOf(key, before));
            }
        }
        if (verdict == null || facts == null) {
            reports.forget(key);
            return facts != null && change instanceof Change.BindRefused && before != null ? facts : change;
        }
        withheld.put(key, facts);
        reports.follow(key, facts, verdict.message());
        Change standIn = standIn(facts, withheld.get(subject), verdict.bare());
        return standIn == null && facts instanceof PodFacts ? new Change.PodGone(key.name()) : standIn;
    }

    /** The part of an object's facts that our own reports do not change. */
    private static @Nullable Object terms(@Nullable Change facts) {
        return switch (facts) {
            case GroupFacts group -> group.terms();
            case QueueFacts queue -> queue.terms();
            case PodFacts pod ->
                Arrays.asList(pod.group(), pod.role(), pod.needs(), pod.labels(), pod.ties(), pod.tenure());
            case null, default -> facts;
        };
    }

    private @Nullable Change standIn(Change facts, @Nullable Change ofSubject, boolean bare) {
        if (facts instanceof PodFacts pod) {
            String queue = ofSubject instanceof GroupFacts group ? group.terms().queue() : "";
            return StandIns.ofPod(pod, inFlight.bindOf(pod), queue, bare);
        }
        return bare ? null : StandIns.of(facts);
    }
}
