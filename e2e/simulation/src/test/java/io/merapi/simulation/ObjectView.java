package io.merapi.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.batch.Job;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** One version of an object, read straight from its JSON so that the checkers share no parsing with the services. */
final class ObjectView {
    private final StoredObject stored;
    private final String group;
    private final String node;
    private final String phase;
    private CpusAndGpus request;

    private ObjectView(StoredObject stored, ObjectView before) {
        this.stored = stored;
        this.node = stored.nodeName();
        this.phase = stored.kind() == Job.class ? stored.text("/status/state/phase") : stored.phase();
        this.group =
                before == null || before.node.isEmpty() ? annotation("scheduling.k8s.io/group-name") : before.group;
    }

    /** Makes the view of a new version. {@code before} is the view of the previous one, or null. */
    static ObjectView of(StoredObject stored, ObjectView before) {
        return stored.derived(ObjectView.class, _ -> new ObjectView(stored, before));
    }

    /** The view that {@link RecordedObjects} made when the version was written. */
    static ObjectView of(StoredObject stored) {
        return stored.derived(ObjectView.class, _ -> {
            throw new IllegalStateException(stored + " is not in the history");
        });
    }

    StoredObject stored() {
        return stored;
    }

    Class<? extends HasMetadata> kind() {
        return stored.kind();
    }

    ObjectNode json() {
        return stored.json();
    }

    String name() {
        return stored.name();
    }

    String uid() {
        return stored.uid();
    }

    JsonNode metadata() {
        return stored.metadata();
    }

    JsonNode spec() {
        return stored.spec();
    }

    JsonNode status() {
        return stored.status();
    }

    Instant created() {
        return stored.created();
    }

    String owner() {
        return stored.ownerUid();
    }

    String annotation(String key) {
        return stored.annotation(key);
    }

    String label(String key) {
        return stored.label(key);
    }

    String phase() {
        return phase;
    }

    boolean terminating() {
        return stored.isTerminating();
    }

    long graceSeconds() {
        return stored.graceSeconds();
    }

    /** The reason of the condition of this type, if its status is True. */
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

    /** For how many pods the minResources are, in a group that is not a vcjob's. */
    int minResourcesPods() {
        return metadata()
                .path("annotations")
                .path(ManifestFactory.MIN_RESOURCES_PODS)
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
            request = CpusAndGpus.requestOf(json());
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

    /** Whether the pod finished by itself, and was not deleted or rejected by its kubelet. */
    boolean hasResult() {
        return finished() && !terminating() && (!rejectedByKubelet() || owner().isEmpty());
    }

    @Override
    public String toString() {
        return kind().getSimpleName() + " " + name() + " (" + uid() + ")";
    }
}
