package io.merapi.inmemory.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The objects of a cluster. It gives out UIDs and versions, and reports each change to its observers. Its writes are
 * unconditional: preconditions and admission are the API server's. A write to an object that is already gone does
 * nothing.
 */
public final class ObjectStore {
    /**
     * Above any real resourceVersion, because the scheduler compares the versions of loaded objects with those of later
     * writes.
     */
    private static final long VERSION_ABOVE_LOADED = Long.MAX_VALUE / 2;

    private final InstantSource clock;
    private final boolean listsByKey;
    private final long firstVersion;
    private final Map<Class<? extends HasMetadata>, Map<String, StoredObject>> objectsByKind = new LinkedHashMap<>();
    private final List<Consumer<StoreEvent>> observers = new CopyOnWriteArrayList<>();

    /**
     * Objects by their owner's UID and then by their own. It is built at its first use, since many clusters never need
     * it.
     */
    private @Nullable Map<String, Map<String, StoredObject>> dependents;

    private long changeCount;

    /**
     * @param loaded objects that exist from the start, and are not copied
     * @param listsByKey whether lists are sorted by key, as etcd's are, or keep the order of creation
     */
    public ObjectStore(InstantSource clock, Collection<StoredObject> loaded, boolean listsByKey) {
        this.clock = clock;
        this.listsByKey = listsByKey;
        this.firstVersion = loaded.isEmpty() ? 0 : VERSION_ABOVE_LOADED;
        loaded.forEach(object -> byKey(object.kind()).put(object.key(), object));
    }

    /**
     * The observer is called during each write. To write itself, it must schedule a task, or others would see changes
     * out of order.
     */
    public void observe(Consumer<StoreEvent> observer) {
        observers.add(observer);
    }

    public void stopObserving(Consumer<StoreEvent> observer) {
        observers.remove(observer);
    }

    /** Every kind that has been written, read or watched. */
    public Set<Class<? extends HasMetadata>> kinds() {
        return Collections.unmodifiableSet(objectsByKind.keySet());
    }

    public List<StoredObject> all(Class<? extends HasMetadata> kind) {
        return List.copyOf(byKey(kind).values());
    }

    /** Like {@link #all} but without a copy, so nothing may be written until the stream ends. */
    public Stream<StoredObject> stream(Class<? extends HasMetadata> kind) {
        return byKey(kind).values().stream();
    }

    public List<StoredObject> everything() {
        var objects = new ArrayList<StoredObject>();
        objectsByKind.values().forEach(ofKind -> objects.addAll(ofKind.values()));
        return objects;
    }

    public Optional<StoredObject> find(Class<? extends HasMetadata> kind, String key) {
        return Optional.ofNullable(byKey(kind).get(key));
    }

    /** Empty also if another object has taken the name. */
    public Optional<StoredObject> find(Class<? extends HasMetadata> kind, ObjectRef ref) {
        return find(kind, ref.key()).filter(found -> found.uid().equals(ref.uid()));
    }

    /** The present version of the object, unless it has been deleted or replaced. */
    public Optional<StoredObject> latest(StoredObject object) {
        return find(object.kind(), object.key()).filter(found -> found.uid().equals(object.uid()));
    }

    /** The objects whose {@link StoredObject#ownerUid} this is. */
    public List<StoredObject> ownedBy(String uid) {
        if (dependents == null) {
            dependents = new HashMap<>();
            everything().forEach(object -> indexByOwner(null, object));
        }
        return List.copyOf(dependents.getOrDefault(uid, Map.of()).values());
    }

    /** Takes the JSON over, and fills in the UID, generation, creation time and pod phase that it lacks. */
    public StoredObject create(Author author, Class<? extends HasMetadata> kind, ObjectNode json) {
        ObjectNode metadata = json.withObjectProperty("metadata");
        metadata.putIfAbsent("uid", json.textNode(nextUid()));
        metadata.putIfAbsent("generation", json.numberNode(1));
        metadata.putIfAbsent("creationTimestamp", json.textNode(WireValues.formatTime(clock.instant())));
        if (kind == Pod.class && !json.has("status")) {
            json.putObject("status").put("phase", "Pending");
        }
        return commit(author, null, kind, json, false);
    }

    /** The loaded objects may come from a store that began empty, so the two give out different UIDs. */
    private String nextUid() {
        String number = Long.toString(changeCount + 1);
        return (firstVersion == 0 ? "00000000-0000-0000-0000-" : "00000000-0000-0000-0001-")
                + "0".repeat(12 - number.length())
                + number;
    }

    /**
     * Takes the JSON over, and creates the object or replaces all of it. With another UID, it first removes the old
     * object.
     */
    public StoredObject put(Author author, Class<? extends HasMetadata> kind, ObjectNode json) {
        var given = new StoredObject(kind, json);
        StoredObject before = byKey(kind).get(given.key());
        if (before == null) {
            return create(author, kind, json);
        }
        if (!given.uid().isEmpty() && !given.uid().equals(before.uid())) {
            remove(author, before);
            return create(author, kind, json);
        }
        ObjectNode metadata = json.withObjectProperty("metadata");
        for (String field : List.of("uid", "generation", "creationTimestamp")) {
            Optional.ofNullable(before.metadata().get(field)).ifPresent(value -> metadata.putIfAbsent(field, value));
        }
        return update(author, before, json);
    }

    /**
     * Applies a JSON merge patch, except that a pod's conditions merge by type. A patch that changes nothing makes no
     * new version.
     */
    public StoredObject patch(Author author, StoredObject object, JsonNode patch) {
        StoredObject before = latest(object).orElse(null);
        if (before == null) {
            return object;
        }
        // Only the top-level fields that the patch names are copied in depth.
        ObjectNode json = shallowCopy(before);
        patch.fieldNames()
                .forEachRemaining(field -> json.set(
                        field,
                        before.json().has(field) ? before.json().get(field).deepCopy() : Json.object()));
        MergePatch.apply(json, patch);
        if (before.kind() == Pod.class && patch.path("status").path("conditions") instanceof ArrayNode written) {
            List<String> types = written.findValuesAsText("type");
            before.status()
                    .path("conditions")
                    .valueStream()
                    .filter(kept -> !types.contains(kept.path("type").asText()))
                    .forEach(json.withArray("/status/conditions")::add);
        }
        return json.equals(before.json()) ? before : update(author, before, json);
    }

    private StoredObject update(Author author, StoredObject before, ObjectNode json) {
        if (!json.path("spec").equals(before.spec())) {
            json.withObjectProperty("metadata")
                    .put("generation", before.metadata().path("generation").asInt() + 1);
        }
        return commit(author, before, before.kind(), json, false);
    }

    public void delete(Author author, StoredObject object) {
        delete(author, object, object.graceSeconds());
    }

    /**
     * A pod that occupies a node is only marked, for its kubelet to stop, unless it gets no grace period. So is an
     * object with finalizers.
     */
    public void delete(Author author, StoredObject object, long graceSeconds) {
        boolean graceful = object.kind() == Pod.class && object.occupiesNode() && graceSeconds > 0;
        if (!graceful && object.metadata().path("finalizers").isEmpty()) {
            remove(author, object);
        } else if (graceful && object.isTerminating()) {
            shortenGracePeriod(author, object, graceSeconds);
        } else {
            long seconds = graceful ? graceSeconds : 0;
            ObjectNode patch = Json.object();
            ObjectNode metadata = patch.putObject("metadata").put("deletionGracePeriodSeconds", seconds);
            if (!object.isTerminating()) {
                metadata.put(
                        "deletionTimestamp",
                        WireValues.formatTime(clock.instant().plusSeconds(seconds)));
            }
            patch(author, object, patch);
        }
    }

    /** As in the API server, the new period counts from the first deletion, and does not end in the past. */
    private void shortenGracePeriod(Author author, StoredObject pod, long seconds) {
        long before = pod.metadata().path("deletionGracePeriodSeconds").asLong(pod.graceSeconds());
        if (seconds < before) {
            Instant end = WireValues.timeOrEpoch(
                            pod.metadata().path("deletionTimestamp").asText())
                    .minusSeconds(before - seconds);
            ObjectNode patch = Json.object();
            patch.putObject("metadata")
                    .put("deletionGracePeriodSeconds", seconds)
                    .put(
                            "deletionTimestamp",
                            WireValues.formatTime(end.isAfter(clock.instant()) ? end : clock.instant()));
            patch(author, pod, patch);
        }
    }

    /** Removes the object at once, whatever its grace period and finalizers. */
    public void remove(Author author, StoredObject object) {
        latest(object).ifPresent(last -> commit(author, last, last.kind(), shallowCopy(last), true));
    }

    private static ObjectNode shallowCopy(StoredObject object) {
        ObjectNode json = Json.object().setAll(object.json());
        return json.set("metadata", Json.object().setAll((ObjectNode) object.metadata()));
    }

    private StoredObject commit(
            Author author,
            @Nullable StoredObject before,
            Class<? extends HasMetadata> kind,
            ObjectNode json,
            boolean deleted) {
        json.withObjectProperty("metadata").put("resourceVersion", Long.toString(firstVersion + ++changeCount));
        var object = new StoredObject(kind, json);
        byKey(kind).compute(object.key(), (_, _) -> deleted ? null : object);
        indexByOwner(before, deleted ? null : object);
        var event = new StoreEvent(clock.instant(), author, before, object, deleted);
        observers.forEach(observer -> observer.accept(event));
        return object;
    }

    private void indexByOwner(@Nullable StoredObject before, @Nullable StoredObject after) {
        if (dependents == null) {
            return;
        }
        String owner = after == null ? "" : after.ownerUid();
        if (before != null && !before.ownerUid().equals(owner)) {
            dependents.computeIfPresent(before.ownerUid(), (_, owned) -> {
                owned.remove(before.uid());
                return owned.isEmpty() ? null : owned;
            });
        }
        if (after != null && !owner.isEmpty()) {
            dependents.computeIfAbsent(owner, _ -> new LinkedHashMap<>()).put(after.uid(), after);
        }
    }

    private Map<String, StoredObject> byKey(Class<? extends HasMetadata> kind) {
        return objectsByKind.computeIfAbsent(kind, _ -> listsByKey ? new TreeMap<>() : new LinkedHashMap<>());
    }
}
