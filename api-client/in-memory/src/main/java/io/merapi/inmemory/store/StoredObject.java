package io.merapi.inmemory.store;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One version of an API object. Its JSON must never be changed, so that any number of clusters can share it and what is
 * derived from it.
 */
public final class StoredObject {
    private static final long DEFAULT_GRACE_SECONDS = 30;

    /** A list that is replaced and never changed, so that threads can share an object without a lock. */
    private record DerivedValue(
            Object key, Object value, @Nullable DerivedValue next) {}

    private final Class<? extends HasMetadata> kind;
    private final ObjectNode json;
    private final String namespace;
    private final String name;
    private final String key;
    private final String uid;
    private @Nullable DerivedValue derivedValues;

    public StoredObject(Class<? extends HasMetadata> kind, ObjectNode json) {
        JsonNode metadata = json.path("metadata");
        this.kind = kind;
        this.json = json;
        this.namespace = metadata.path("namespace").asText("");
        this.name = metadata.path("name").asText("");
        this.key = key(namespace, name);
        this.uid = metadata.path("uid").asText("");
    }

    /** {@code namespace/name}, or only the name if the namespace is empty. */
    public static String key(String namespace, String name) {
        return new ObjectRef(namespace, name, "").key();
    }

    public String key() {
        return key;
    }

    public Class<? extends HasMetadata> kind() {
        return kind;
    }

    public ObjectNode json() {
        return json;
    }

    public String namespace() {
        return namespace;
    }

    public String name() {
        return name;
    }

    public String uid() {
        return uid;
    }

    public ObjectRef ref() {
        return new ObjectRef(namespace, name, uid);
    }

    public JsonNode metadata() {
        return json.path("metadata");
    }

    public JsonNode spec() {
        return json.path("spec");
    }

    public JsonNode status() {
        return json.path("status");
    }

    /** The text at a JSON pointer, or the empty string. */
    public String text(String pointer) {
        return json.at(pointer).asText("");
    }

    public String version() {
        return metadata().path("resourceVersion").asText("");
    }

    public Instant created() {
        return WireValues.timeOrEpoch(metadata().path("creationTimestamp").asText(""));
    }

    public String annotation(String annotation) {
        return metadata().path("annotations").path(annotation).asText("");
    }

    public String label(String label) {
        return metadata().path("labels").path(label).asText("");
    }

    /** The owner reference that is marked as the controller, or a missing node. */
    public JsonNode controller() {
        for (JsonNode owner : metadata().path("ownerReferences")) {
            if (owner.path("controller").asBoolean()) {
                return owner;
            }
        }
        return MissingNode.getInstance();
    }

    /** The UID of its controller, or else of its first owner, or the empty string. */
    public String ownerUid() {
        JsonNode controller = controller();
        JsonNode owner =
                controller.isMissingNode() ? metadata().path("ownerReferences").path(0) : controller;
        return owner.path("uid").asText("");
    }

    public boolean isTerminating() {
        return metadata().hasNonNull("deletionTimestamp");
    }

    public String phase() {
        return status().path("phase").asText("");
    }

    /** The node of a pod, or the empty string. */
    public String nodeName() {
        return spec().path("nodeName").asText("");
    }

    /** Whether a pod has succeeded or failed. */
    public boolean isFinished() {
        String phase = phase();
        return phase.equals("Succeeded") || phase.equals("Failed");
    }

    /** Whether a pod is bound and has not finished. */
    public boolean occupiesNode() {
        return !nodeName().isEmpty() && !isFinished();
    }

    /** The termination grace period of a pod. */
    public long graceSeconds() {
        return spec().path("terminationGracePeriodSeconds").asLong(DEFAULT_GRACE_SECONDS);
    }

    /** A copy with a JSON merge patch applied. */
    public StoredObject patched(JsonNode patch) {
        return new StoredObject(kind, MergePatch.apply(json.deepCopy(), patch));
    }

    /** Like {@link #decode}, but the result is kept and shared, so it must not be modified. */
    public <T> Optional<T> as(Class<T> type) {
        return derived(type, _ -> decode(type));
    }

    /** Empty if the JSON does not fit the type. As in a real watch, such an object is skipped and harms no other. */
    public <T> Optional<T> decode(Class<T> type) {
        try {
            return Optional.of(Json.MAPPER.treeToValue(json, type));
        } catch (JsonProcessingException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** Computes a value once for this version. Callers that give equal keys must give equivalent functions. */
    @SuppressWarnings("unchecked")
    public <T> T derived(Object cacheKey, Function<StoredObject, T> compute) {
        for (DerivedValue known = derivedValues; known != null; known = known.next()) {
            if (known.key().equals(cacheKey)) {
                return (T) known.value();
            }
        }
        T value = compute.apply(this);
        derivedValues = new DerivedValue(cacheKey, value, derivedValues);
        return value;
    }

    @Override
    public String toString() {
        return kind.getSimpleName() + " " + key;
    }
}
