package io.merapi.cli.sim;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.api.batch.Job;
import io.merapi.cli.state.Item;
import io.merapi.cli.state.Snapshot;
import io.merapi.scheduler.facts.Change;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Stands in for the API server: it keeps the objects, and tells of each change. */
final class Store {
    record Event(@Nullable Item before, @Nullable Item after) {
        Item latest() {
            return requireNonNullElse(after, before);
        }
    }

    private final Snapshot start;
    private final Map<Class<? extends HasMetadata>, Map<String, Item>> byKind = new HashMap<>();
    private final Map<String, Map<String, Item>> byJob = new HashMap<>();
    private final Deque<Event> events = new ArrayDeque<>();
    private Instant now;
    private long serial;

    Store(Snapshot start) {
        this.start = start;
        this.now = start.time();
        start.all().forEach(this::keep);
    }

    Instant now() {
        return now;
    }

    void advanceTo(Instant time) {
        now = time;
    }

    Snapshot snapshot() {
        return new Snapshot(
                now,
                start.setup(),
                byKind.values().stream()
                        .flatMap(items -> items.values().stream())
                        .toList());
    }

    Snapshot.Setup setup() {
        return start.setup();
    }

    Optional<Change> fact(Item item) {
        return start.fact(item);
    }

    private Map<String, Item> of(Class<? extends HasMetadata> kind) {
        return byKind.computeIfAbsent(kind, _ -> new LinkedHashMap<>());
    }

    List<Item> all(Class<? extends HasMetadata> kind) {
        return List.copyOf(of(kind).values());
    }

    Optional<Item> find(Class<? extends HasMetadata> kind, String key) {
        return Optional.ofNullable(of(kind).get(key));
    }

    Optional<Item> find(Class<? extends HasMetadata> kind, ObjectRef ref) {
        return find(kind, Item.key(ref.namespace(), ref.name()))
                .filter(item -> item.uid().equals(ref.uid()));
    }

    /** The pods, the group and the claims of a vcjob. */
    List<Item> ownedBy(String jobKey) {
        return List.copyOf(byJob.getOrDefault(jobKey, Map.of()).values());
    }

    /** Takes the manifest over. */
    Item create(Class<? extends HasMetadata> kind, ObjectNode manifest) {
        manifest.withObjectProperty("metadata")
                .put("uid", new UUID(start.time().getEpochSecond(), ++serial).toString())
                .put("creationTimestamp", Wire.time(now))
                .put("generation", 1);
        if (kind == Pod.class) {
            prioritise(manifest.withObjectProperty("spec"));
        }
        return put(new Item(kind, manifest));
    }

    void prioritise(ObjectNode pod) {
        find(PriorityClass.class, pod.path("priorityClassName").asText())
                .or(() -> all(PriorityClass.class).stream()
                        .filter(each -> each.json().path("globalDefault").asBoolean())
                        .findFirst())
                .ifPresent(priority -> {
                    pod.put("priorityClassName", priority.name())
                            .put("priority", priority.json().path("value").asInt());
                    pod.put("preemptionPolicy", Wire.text(priority.text("/preemptionPolicy"), "PreemptLowerPriority"));
                });
    }

    Item patch(Item item, JsonNode patch) {
        Item after = of(item.kind()).getOrDefault(item.key(), item).patched(patch);
        if (patch.has("spec")) {
            after.json()
                    .withObjectProperty("metadata")
                    .put("generation", after.json().at("/metadata/generation").asLong() + 1);
        }
        return put(after);
    }

    private Item put(Item item) {
        // Above any real one, since the ledgers of claims compare versions.
        item.json().withObjectProperty("metadata").put("resourceVersion", Long.toString(Long.MAX_VALUE / 2 + ++serial));
        events.add(new Event(keep(item), item));
        return item;
    }

    private @Nullable Item keep(Item item) {
        item.jobKey()
                .ifPresent(job ->
                        byJob.computeIfAbsent(job, _ -> new LinkedHashMap<>()).put(item.uid(), item));
        return of(item.kind()).put(item.key(), item);
    }

    /** A job takes what it owns with it. */
    void remove(Item item) {
        Item last = of(item.kind()).remove(item.key());
        if (last == null) {
            return;
        }
        last.jobKey().map(byJob::get).ifPresent(owned -> owned.remove(last.uid()));
        events.add(new Event(last, null));
        if (item.kind() == Job.class) {
            ownedBy(item.key()).forEach(this::remove);
        }
    }

    void terminate(Item pod) {
        patch(pod, Json.object().set("metadata", Json.object().put("deletionTimestamp", Wire.time(now))));
    }

    @Nullable
    Event nextEvent() {
        return events.poll();
    }

    boolean isQuiet() {
        return events.isEmpty();
    }
}
