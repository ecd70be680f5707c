package io.merapi.simulation;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import java.io.UncheckedIOException;
import java.util.Optional;

/** One version of an object. Its JSON is never changed. */
final class Stored {

    final Class<? extends HasMetadata> kind;
    final ObjectNode json;
    final String name;
    final String uid;
    private HasMetadata typed;

    Stored(Class<? extends HasMetadata> kind, ObjectNode json) {
        this.kind = kind;
        this.json = json;
        this.name = metadata().path("name").asText();
        this.uid = metadata().path("uid").asText();
    }

    <T extends HasMetadata> T as(Class<T> type) {
        if (!type.isInstance(typed)) {
            try {
                typed = Json.MAPPER.treeToValue(json, type);
            } catch (JsonProcessingException e) {
                throw new UncheckedIOException(e);
            }
        }
        return type.cast(typed);
    }

    ObjectRef ref() {
        return new ObjectRef(metadata().path("namespace").asText(), name, uid);
    }

    JsonNode metadata() {
        return json.path("metadata");
    }

    JsonNode spec() {
        return json.path("spec");
    }

    JsonNode status() {
        return json.path("status");
    }

    String version() {
        return metadata().path("resourceVersion").asText();
    }

    String owner() {
        return metadata().path("ownerReferences").path(0).path("uid").asText();
    }

    String annotation(String key) {
        return metadata().path("annotations").path(key).asText();
    }

    String phase() {
        return (kind == Job.class ? status().path("state") : status())
                .path("phase")
                .asText();
    }

    boolean terminating() {
        return metadata().has("deletionTimestamp");
    }

    long graceSeconds() {
        return spec().path("terminationGracePeriodSeconds").asLong(30);
    }

    /** Of the condition of this type, if it holds. */
    Optional<String> reason(String type) {
        return status().path("conditions")
                .valueStream()
                .filter(condition -> condition.path("type").asText().equals(type)
                        && condition.path("status").asText().equals("True"))
                .map(condition -> condition.path("reason").asText())
                .findFirst();
    }

    String queue() {
        return spec().path("queue").asText("default");
    }

    int minMember() {
        return spec().path("minMember").asInt();
    }

    Room allocatable() {
        return Room.of(status().path("allocatable"), 0);
    }

    Room capability() {
        return Room.of(spec().path("capability"), Room.UNLIMITED);
    }

    Room request() {
        return Room.of(spec().path("containers").path(0).path("resources").path("requests"), 0);
    }

    String node() {
        return spec().path("nodeName").asText();
    }

    String group() {
        return annotation("scheduling.k8s.io/group-name");
    }

    boolean ours() {
        return spec().path("schedulerName").asText().equals("volcano");
    }

    boolean finished() {
        return phase().equals("Succeeded") || phase().equals("Failed");
    }

    boolean takesRoom() {
        return !node().isEmpty() && !finished();
    }

    boolean turnedAway() {
        return status().path("reason").asText().startsWith("OutOf");
    }

    /** Whether the pod ran to its own end. */
    boolean hasResult() {
        return finished() && !terminating() && (!turnedAway() || owner().isEmpty());
    }

    @Override
    public String toString() {
        return kind.getSimpleName() + " " + name + " (" + uid + ")";
    }
}
