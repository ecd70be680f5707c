package io.merapi.cli.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.api.pod.PartialPod;
import io.merapi.scheduler.WatchedKinds;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.Feed;
import io.merapi.scheduler.facts.PodFacts;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One object. Its JSON is never changed, so any number of simulations can share it and its fact. */
public final class KubeObject {
    private final Class<? extends HasMetadata> kind;
    private final ObjectNode json;
    private @Nullable Change fact;

    public KubeObject(Class<? extends HasMetadata> kind, ObjectNode json) {
        this.kind = kind;
        this.json = json;
    }

    public Class<? extends HasMetadata> kind() {
        return kind;
    }

    public ObjectNode json() {
        return json;
    }

    public String name() {
        return json.path("metadata").path("name").asText();
    }

    public String namespace() {
        return json.path("metadata").path("namespace").asText();
    }

    public String uid() {
        return json.path("metadata").path("uid").asText();
    }

    public ObjectRef ref() {
        return new ObjectRef(namespace(), name(), uid());
    }

    /** Tells it from the others of its kind. */
    public String key() {
        return key(namespace(), name());
    }

    public static String key(String namespace, String name) {
        return new ObjectRef(namespace, name, "").key();
    }

    /** Empty if there is nothing at that JSON pointer. */
    public String textAt(String pointer) {
        return json.at(pointer).asText("");
    }

    public String annotation(String key) {
        return json.path("metadata").path("annotations").path(key).asText("");
    }

    public String label(String key) {
        return json.path("metadata").path("labels").path(key).asText("");
    }

    public Instant creationTime() {
        return WireValues.timeOrEpoch(textAt("/metadata/creationTimestamp"));
    }

    /** The reference to its controller, or a missing node. */
    public JsonNode controllerRef() {
        return json.path("metadata")
                .path("ownerReferences")
                .valueStream()
                .filter(owner -> owner.path("controller").asBoolean())
                .findFirst()
                .orElse(MissingNode.getInstance());
    }

    /** The key of the vcjob that controls it. */
    public Optional<String> ownerJobKey() {
        JsonNode owner = controllerRef();
        return owner.path("apiVersion").asText().startsWith("batch.volcano.sh/")
                        && owner.path("kind").asText().equals("Job")
                ? Optional.of(key(namespace(), owner.path("name").asText()))
                : Optional.empty();
    }

    /** Of a pod. */
    public boolean occupiesNode() {
        return !textAt("/spec/nodeName").isEmpty()
                && !Set.of("Succeeded", "Failed").contains(textAt("/status/phase"));
    }

    /** Empty if it does not parse: as in the services, such an object harms only itself. */
    public <T> Optional<T> as(Class<T> type) {
        try {
            return Optional.of(Json.MAPPER.convertValue(json, type));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** What the scheduler learns from it. The names must be the same at every call. */
    public Optional<Change> fact(Set<String> schedulerNames) {
        if (fact == null) {
            fact = (kind == Pod.class
                            ? as(PartialPod.class).map(pod -> PodFacts.of(pod, schedulerNames))
                            : feed().flatMap(this::read))
                    .orElse(null);
        }
        return Optional.ofNullable(fact);
    }

    /** What the scheduler learns from its deletion. */
    public Optional<Change> absence() {
        return kind == Pod.class
                ? Optional.of(new Change.PodDeleted(uid()))
                : feed().map(feed -> feed.gone().apply(ref()));
    }

    private Optional<Feed<?, Change>> feed() {
        return WatchedKinds.all().filter(feed -> feed.kind() == kind).findFirst();
    }

    private <T extends HasMetadata> Optional<Change> read(Feed<T, Change> feed) {
        return as(feed.kind()).map(feed.changed());
    }

    public KubeObject patched(JsonNode patch) {
        return new KubeObject(kind, MergePatch.apply(json.deepCopy(), patch));
    }
}
