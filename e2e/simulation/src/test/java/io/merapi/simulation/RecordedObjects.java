package io.merapi.simulation;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.WireValues;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.topology.HyperNode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The objects as they truly are, and every change to them. All live in one namespace. */
final class RecordedObjects {

    static final String NAMESPACE = "sim";

    private static final Set<Class<?>> CLUSTER_WIDE =
            Set.of(Node.class, Queue.class, PriorityClass.class, HyperNode.class, GpuKind.class);

    /** {@code before} is null for a creation. {@code object} is the last state of one that is {@code gone}. */
    record ObjectChange(Instant at, Actor actor, ObjectView before, ObjectView object, boolean gone) {
        @Override
        public String toString() {
            return "%s %s %s %s v%s %s"
                    .formatted(
                            at.toString().substring(8),
                            actor,
                            gone ? "deletes" : before == null ? "creates" : "writes",
                            object,
                            object.version(),
                            gone ? "" : MergePatch.between(before == null ? null : before.json, object.json));
        }
    }

    private final Timeline time;
    private final Map<Class<?>, Map<String, ObjectView>> objects = new LinkedHashMap<>();
    private final Map<String, Integer> leastMinMembers = new HashMap<>();
    private final List<ObjectChange> history = new ArrayList<>();
    private final List<Consumer<ObjectChange>> observers = new ArrayList<>();

    RecordedObjects(Timeline time) {
        this.time = time;
    }

    /** An observer must not write, except through the timeline. */
    void observe(Consumer<ObjectChange> observer) {
        observers.add(observer);
    }

    void stopObserving(Consumer<ObjectChange> observer) {
        observers.remove(observer);
    }

    List<ObjectChange> history() {
        return history;
    }

    /** Over all the versions of all the PodGroups that have had this name. */
    int lowestMinMember(String group) {
        return leastMinMembers.get(group);
    }

    List<ObjectView> all(Class<?> kind) {
        return List.copyOf(of(kind).values());
    }

    Map<String, ObjectView> byName(Class<?> kind) {
        return Collections.unmodifiableMap(of(kind));
    }

    Stream<ObjectView> everything() {
        return objects.values().stream().flatMap(named -> named.values().stream());
    }

    Stream<ObjectView> pods() {
        return of(Pod.class).values().stream();
    }

    Optional<ObjectView> find(Class<?> kind, String name) {
        return Optional.ofNullable(of(kind).get(name));
    }

    /** The present version of that very object. */
    Optional<ObjectView> latest(ObjectView object) {
        return find(object.kind, object.name).filter(now -> now.uid.equals(object.uid));
    }

    ObjectView create(Actor actor, Class<? extends HasMetadata> kind, ObjectNode json) {
        ObjectNode metadata = json.withObjectProperty("metadata")
                .put("uid", "00000000-0000-0000-0000-%012d".formatted(history.size() + 1))
                .put("generation", 1)
                .put("creationTimestamp", WireValues.formatTime(time.instant()));
        if (!CLUSTER_WIDE.contains(kind)) {
            metadata.put("namespace", NAMESPACE);
        }
        if (kind == Pod.class) {
            json.putObject("status").put("phase", "Pending");
        }
        return put(actor, null, kind, json, false);
    }

    /** A merge patch, except that a pod's conditions merge by type. One that changes nothing makes no version. */
    ObjectView patch(Actor actor, ObjectView object, ObjectNode patch) {
        ObjectNode json = copy(object);
        patch.fieldNames()
                .forEachRemaining(field -> json.set(
                        field, object.json.has(field) ? object.json.get(field).deepCopy() : Json.object()));
        MergePatch.apply(json, patch);
        if (object.kind == Pod.class && patch.path("status").path("conditions") instanceof ArrayNode written) {
            List<String> types = written.findValuesAsText("type");
            object.status()
                    .path("conditions")
                    .valueStream()
                    .filter(kept -> !types.contains(kept.path("type").asText()))
                    .forEach(json.withArray("/status/conditions")::add);
        }
        if (json.equals(object.json)) {
            return object;
        }
        if (!json.path("spec").equals(object.spec())) {
            json.withObjectProperty("metadata")
                    .put("generation", object.metadata().path("generation").asInt() + 1);
        }
        return put(actor, object, object.kind, json, false);
    }

    ObjectView patch(Actor actor, ObjectView object, String patch) {
        return patch(actor, object, ManifestFactory.parse(patch));
    }

    void delete(Actor actor, ObjectView object) {
        delete(actor, object, object.graceSeconds());
    }

    /** A pod that takes room stays until its kubelet has stopped it, unless it gets no grace at all. */
    void delete(Actor actor, ObjectView object, long graceSeconds) {
        if (object.kind != Pod.class || !object.occupiesNode() || graceSeconds == 0) {
            remove(actor, object);
        } else if (!object.terminating()) {
            patch(
                    actor,
                    object,
                    "{'metadata': {'deletionTimestamp': '%s', 'deletionGracePeriodSeconds': %d}}"
                            .formatted(WireValues.formatTime(time.instant().plusSeconds(graceSeconds)), graceSeconds));
        }
    }

    void remove(Actor actor, ObjectView object) {
        put(actor, object, object.kind, copy(object), true);
    }

    private static ObjectNode copy(ObjectView object) {
        ObjectNode json = Json.object().setAll(object.json);
        return json.set("metadata", Json.object().setAll((ObjectNode) object.metadata()));
    }

    private ObjectView put(
            Actor actor, ObjectView before, Class<? extends HasMetadata> kind, ObjectNode json, boolean gone) {
        json.withObjectProperty("metadata").put("resourceVersion", Integer.toString(history.size() + 1));
        var object = new ObjectView(kind, json, before);
        of(kind).compute(object.name, (_, _) -> gone ? null : object);
        if (kind == PodGroup.class) {
            leastMinMembers.merge(object.name, object.minMember(), Math::min);
        }
        var objectChange = new ObjectChange(time.instant(), actor, before, object, gone);
        history.add(objectChange);
        List.copyOf(observers).forEach(observer -> observer.accept(objectChange));
        return object;
    }

    private Map<String, ObjectView> of(Class<?> kind) {
        return objects.computeIfAbsent(kind, _ -> new TreeMap<>());
    }
}
