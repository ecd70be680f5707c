package io.merapi.cli.simulate;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.batch.Job;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.KubeObject;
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
    record Event(@Nullable KubeObject before, @Nullable KubeObject after) {
        KubeObject latest() {
            return requireNonNullElse(after, before);
        }
    }

    private final ClusterSnapshot start;
    private final Map<Class<? extends HasMetadata>, Map<String, KubeObject>> byKind = new HashMap<>();
    private final Map<String, Map<String, KubeObject>> byJob = new HashMap<>();
    private final Deque<Event> events = new ArrayDeque<>();
    private Instant now;
    private long serial;

    Store(ClusterSnapshot start) {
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

    ClusterSnapshot snapshot() {
        return new ClusterSnapshot(
                now,
                start.schedulerSettings(),
                byKind.values().stream()
                        .flatMap(items -> items.values().stream())
                        .toList());
    }

    ClusterSnapshot.SchedulerSettings setup() {
        return start.schedulerSettings();
    }

    Optional<Change> fact(KubeObject kubeObject) {
        return start.fact(kubeObject);
    }

    private Map<String, KubeObject> of(Class<? extends HasMetadata> kind) {
        return byKind.computeIfAbsent(kind, _ -> new LinkedHashMap<>());
    }

    List<KubeObject> all(Class<? extends HasMetadata> kind) {
        return List.copyOf(of(kind).values());
    }

    Optional<KubeObject> find(Class<? extends HasMetadata> kind, String key) {
        return Optional.ofNullable(of(kind).get(key));
    }

    Optional<KubeObject> find(Class<? extends HasMetadata> kind, ObjectRef ref) {
        return find(kind, KubeObject.key(ref.namespace(), ref.name()))
                .filter(kubeObject -> kubeObject.uid().equals(ref.uid()));
    }

    /** The pods, the group and the claims of a vcjob. */
    List<KubeObject> ownedBy(String jobKey) {
        return List.copyOf(byJob.getOrDefault(jobKey, Map.of()).values());
    }

    /** Takes the manifest over. */
    KubeObject create(Class<? extends HasMetadata> kind, ObjectNode manifest) {
        manifest.withObjectProperty("metadata")
                .put("uid", new UUID(start.time().getEpochSecond(), ++serial).toString())
                .put("creationTimestamp", WireValues.formatTime(now))
                .put("generation", 1);
        if (kind == Pod.class) {
            prioritise(manifest.withObjectProperty("spec"));
        }
        return put(new KubeObject(kind, manifest));
    }

    void prioritise(ObjectNode pod) {
        find(PriorityClass.class, pod.path("priorityClassName").asText())
                .or(() -> all(PriorityClass.class).stream()
                        .filter(each -> each.json().path("globalDefault").asBoolean())
                        .findFirst())
                .ifPresent(priority -> {
                    pod.put("priorityClassName", priority.name())
                            .put("priority", priority.json().path("value").asInt());
                    pod.put(
                            "preemptionPolicy",
                            WireValues.textOr(priority.textAt("/preemptionPolicy"), "PreemptLowerPriority"));
                });
    }

    KubeObject patch(KubeObject kubeObject, JsonNode patch) {
        KubeObject after =
                of(kubeObject.kind()).getOrDefault(kubeObject.key(), kubeObject).patched(patch);
        if (patch.has("spec")) {
            after.json()
                    .withObjectProperty("metadata")
                    .put("generation", after.json().at("/metadata/generation").asLong() + 1);
        }
        return put(after);
    }

    private KubeObject put(KubeObject kubeObject) {
        // Above any real one, since the ledgers of claims compare versions.
        kubeObject
                .json()
                .withObjectProperty("metadata")
                .put("resourceVersion", Long.toString(Long.MAX_VALUE / 2 + ++serial));
        events.add(new Event(keep(kubeObject), kubeObject));
        return kubeObject;
    }

    private @Nullable KubeObject keep(KubeObject kubeObject) {
        kubeObject
                .ownerJobKey()
                .ifPresent(job ->
                        byJob.computeIfAbsent(job, _ -> new LinkedHashMap<>()).put(kubeObject.uid(), kubeObject));
        return of(kubeObject.kind()).put(kubeObject.key(), kubeObject);
    }

    /** A job takes what it owns with it. */
    void remove(KubeObject kubeObject) {
        KubeObject last = of(kubeObject.kind()).remove(kubeObject.key());
        if (last == null) {
            return;
        }
        last.ownerJobKey().map(byJob::get).ifPresent(owned -> owned.remove(last.uid()));
        events.add(new Event(last, null));
        if (kubeObject.kind() == Job.class) {
            ownedBy(kubeObject.key()).forEach(this::remove);
        }
    }

    void terminate(KubeObject pod) {
        patch(pod, Json.object().set("metadata", Json.object().put("deletionTimestamp", WireValues.formatTime(now))));
    }

    @Nullable
    Event nextEvent() {
        return events.poll();
    }

    boolean isQuiet() {
        return events.isEmpty();
    }
}
