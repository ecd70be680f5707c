package io.merapi.scheduler.recovery;

import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodFacts;
import io.merapi.scheduler.facts.PodGroupFacts;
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
 * Hides from the cache the objects that made a cycle throw, and gives it {@link QuarantineStubs} instead. Messages to
 * users call such an object "set aside".
 *
 * <p>A <i>subject</i> is what is quarantined as a unit: a gang with its PodGroup and all its pods, a pod that is in no
 * gang, or any other single object.
 */
final class Quarantine {
    /** One quarantined subject. {@code minimalStub} is set if the cycle failed on its stubs too. */
    private record Entry(String message, boolean minimalStub) {}

    private final InFlightWrites inFlight;
    private final QuarantineBackoff backoff;
    private final QuarantineStatusReporter statusReporter;
    private final Map<ObjectIdentity, Entry> subjects = new HashMap<>();
    private final Map<ObjectIdentity, Change> withheld = new LinkedHashMap<>();

    Quarantine(InFlightWrites inFlight, QuarantineBackoff backoff, QuarantineStatusReporter statusReporter) {
        this.inFlight = inFlight;
        this.backoff = backoff;
        this.statusReporter = statusReporter;
    }

    ObjectIdentity subjectOf(ObjectIdentity key, Change facts) {
        if (!(facts instanceof PodFacts pod)) {
            return key;
        }
        Effect.Bind bind = inFlight.bindOf(pod);
        String group = bind == null ? pod.group() : bind.group();
        return group.isEmpty() ? key : ObjectIdentity.ofGang(pod.ref().namespace() + "/" + group);
    }

    /** The real facts of the quarantined objects. */
    Map<ObjectIdentity, Change> withheld() {
        return withheld;
    }

    /** False if the subject already has minimal stubs, so that nothing more of it can be hidden. */
    boolean canHide(ObjectIdentity subject) {
        Entry entry = subjects.get(subject);
        return entry == null || !entry.minimalStub();
    }

    /**
     * Quarantines a subject, from the next cache that is built. {@code objects} are all the objects of the cluster.
     */
    void add(ObjectIdentity subject, String message, Map<ObjectIdentity, Change> objects, Instant now) {
        subjects.put(subject, new Entry(message, subjects.containsKey(subject)));
        backoff.failed(subject, now);
        objects.forEach((key, facts) -> {
            if (subjectOf(key, facts).equals(subject)) {
                withheld.put(key, facts);
                statusReporter.track(key, facts, message);
            }
        });
    }

    /** Ends a subject's quarantine, and returns the real facts of its objects. */
    List<Change> release(ObjectIdentity subject) {
        subjects.remove(subject);
        List<Change> released = new ArrayList<>();
        withheld.entrySet().removeIf(object -> {
            boolean own = subjectOf(object.getKey(), object.getValue()).equals(subject);
            if (own) {
                released.add(object.getValue());
                statusReporter.forget(object.getKey());
            }
            return own;
        });
        return released;
    }

    /**
     * The changes that fill a new cache. The {@code suspects} are hidden too, as if they were quarantined with minimal
     * stubs.
     */
    List<Change> changesForNewCache(Map<ObjectIdentity, Change> objects, Set<ObjectIdentity> suspects) {
        List<Change> changes = new ArrayList<>();
        objects.forEach((key, facts) -> {
            ObjectIdentity subject = subjectOf(key, facts);
            boolean minimalStub = suspects.contains(subject) || !canHide(subject);
            (minimalStub || subjects.containsKey(subject)
                            ? Stream.ofNullable(stubFor(facts, objects.get(subject), minimalStub))
                            : inFlight.changesForNewCache(facts))
                    .forEach(changes::add);
        });
        return changes;
    }

    /** Replaces the changes to quarantined objects with stubs, for the current cache. */
    List<? extends Change> filter(List<? extends Change> changes) {
        return subjects.isEmpty()
                ? changes
                : changes.stream()
                        .flatMap(change -> Stream.ofNullable(filter(change)))
                        .toList();
    }

    private @Nullable Change filter(Change change) {
        if (change instanceof Change.ConfigLoaded) {
            subjects.keySet().forEach(backoff::changed);
        }
        ObjectUpdate update = ObjectUpdate.of(
                // The pod is still unbound, so its stub must stop taking capacity on the node.
                change instanceof Change.BindFailed failed
                        ? withheld.getOrDefault(ObjectIdentity.ofPod(failed.podUid()), change)
                        : change);
        if (update == null) {
            return change;
        }
        ObjectIdentity key = update.key();
        Change facts = update.facts();
        ObjectIdentity subject = facts == null ? key : subjectOf(key, facts);
        Entry entry = subjects.get(subject);
        Change before = withheld.remove(key);
        if (!Objects.equals(withoutStatus(before), withoutStatus(facts))) {
            backoff.changed(subject);
            if (before != null) {
                backoff.changed(subjectOf(key, before));
            }
        }
        if (entry == null || facts == null) {
            statusReporter.forget(key);
            return facts != null && change instanceof Change.BindFailed && before != null ? facts : change;
        }
        withheld.put(key, facts);
        statusReporter.track(key, facts, entry.message());
        Change stub = stubFor(facts, withheld.get(subject), entry.minimalStub());
        return stub == null && facts instanceof PodFacts ? new Change.PodDeleted(key.name()) : stub;
    }

    /**
     * The part of an object's facts that the scheduler's own status writes do not change. Only a change here earns an
     * early retry.
     */
    private static @Nullable Object withoutStatus(@Nullable Change facts) {
        return switch (facts) {
            case PodGroupFacts group -> group.spec();
            case QueueFacts queue -> queue.spec();
            case PodFacts pod ->
                Arrays.asList(
                        pod.group(), pod.role(), pod.requirements(), pod.labels(), pod.constraints(), pod.preemption());
            case null, default -> facts;
        };
    }

    private @Nullable Change stubFor(Change facts, @Nullable Change ofSubject, boolean minimalStub) {
        if (facts instanceof PodFacts pod) {
            String queue =
                    ofSubject instanceof PodGroupFacts group ? group.spec().queue() : "";
            String user =
                    ofSubject instanceof PodGroupFacts group ? group.spec().user() : "";
            return QuarantineStubs.ofPod(pod, inFlight.bindOf(pod), queue, user, minimalStub);
        }
        return minimalStub ? null : QuarantineStubs.of(facts);
    }
}
