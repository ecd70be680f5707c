package io.merapi.simulation;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.batch.Job;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** One version of an object. Its JSON is never changed. */
final class ObjectView {

    final Class<? extends HasMetadata> kind;
    final ObjectNode json;
    final String name;
    final String uid;
    private final String group;
    private final String node;
    private final String phase;
    private Object typed;
    private CpusAndGpus request;

    ObjectView(Class<? extends HasMetadata> kind, ObjectNode json, ObjectView before) {
        this.kind = kind;
        this.json = json;
        this.name = metadata().path("name").asText();
        this.uid = metadata().path("uid").asText();
        this.node = spec().path("nodeName").asText();
        this.phase = (kind == Job.class ? status().path("state") : status())
                .path("phase")
                .asText();
        this.group =
                before == null || before.node.isEmpty() ? annotation("scheduling.k8s.io/group-name") : before.group;
    }

    <T> T as(Class<T> type) {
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

    Instant created() {
        return Instant.parse(metadata().path("creationTimestamp").asText());
    }

    String owner() {
        return metadata().path("ownerReferences").path(0).path("uid").asText();
    }

    String annotation(String key) {
        return metadata().path("annotations").path(key).asText();
    }

    String label(String key) {
        return metadata().path("labels").path(key).asText();
    }

    String phase() {
        return phase;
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

    boolean enqueued() {
        return !phase.isEmpty() && !phase.equals("Pending");
    }

    /** For how many pods the minResources are of a group that is not a vcjob's. */
    int minResourcesPods() {
        return metadata()
                .path("annotations")
                .path(PodGroupOperator.MIN_RESOURCES_PODS)
                .asInt(1);
    }

    String priorityClass() {
        return spec().path("priorityClassName").asText();
    }

    int priority() {
        return spec().path("priority").asInt();
    }

    CpusAndGpus allocatable() {
        return CpusAndGpus.of(status().path("allocatable"));
    }

    boolean unreachable() {
        return status().at("/conditions/0/status").asText().equals("Unknown");
    }

    boolean schedulable() {
        return spec().path("taints").isEmpty() && !spec().path("unschedulable").asBoolean();
    }

    CpusAndGpus capability() {
        return CpusAndGpus.limit(spec().path("capability"));
    }

    CpusAndGpus guarantee() {
        return CpusAndGpus.of(spec().path("guarantee").path("resource"));
    }

    CpusAndGpus request() {
        if (request == null) {
            request = CpusAndGpus.requestOf(json);
        }
        return request;
    }

    String node() {
        return node;
    }

    /** A bound pod stays in the group that it had at its bind, whatever its annotation says now. */
    String group() {
        return group;
    }

    String taskName() {
        return annotation("volcano.sh/task-spec");
    }

    boolean usesOurScheduler() {
        return spec().path("schedulerName").asText().equals("volcano");
    }

    boolean finished() {
        return phase().equals("Succeeded") || phase().equals("Failed");
    }

    boolean occupiesNode() {
        return !node().isEmpty() && !finished();
    }

    boolean rejectedByKubelet() {
        String reason = status().path("reason").asText();
        return reason.startsWith("OutOf") || reason.equals("UnexpectedAdmissionError");
    }

    boolean disrupted() {
        return reason("DisruptionTarget").isPresent();
    }

    boolean isPastGracePeriod(Instant now) {
        return terminating()
                && !Instant.parse(metadata().path("deletionTimestamp").asText()).isAfter(now);
    }

    boolean isLost(Map<String, ObjectView> nodes, Instant now) {
        return nodes.containsKey(node) && nodes.get(node).unreachable() && isPastGracePeriod(now);
    }

    /** Whether the pod ran to its own end. */
    boolean hasResult() {
        return finished() && !terminating() && (!rejectedByKubelet() || owner().isEmpty());
    }

    @Override
    public String toString() {
        return kind.getSimpleName() + " " + name + " (" + uid + ")";
    }
}
