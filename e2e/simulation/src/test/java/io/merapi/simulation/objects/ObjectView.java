package io.merapi.simulation.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.batch.Job;
import io.merapi.inmemory.store.StoredObject;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** One version of an object, read straight from its JSON so that the checkers share no parsing with the services. */
public final class ObjectView {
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
    public static ObjectView of(StoredObject stored) {
        return stored.derived(ObjectView.class, _ -> {
            throw new IllegalStateException(stored + " is not in the history");
        });
    }

    public StoredObject stored() {
        return stored;
    }

    public Class<? extends HasMetadata> kind() {
        return stored.kind();
    }

    public ObjectNode json() {
        return stored.json();
    }

    public String name() {
        return stored.name();
    }

    public String uid() {
        return stored.uid();
    }

    public JsonNode metadata() {
        return stored.metadata();
    }

    public JsonNode spec() {
        return stored.spec();
    }

    public JsonNode status() {
        return stored.status();
    }

    public Instant created() {
        return stored.created();
    }

    public String ownerUid() {
        return stored.ownerUid();
    }

    public String annotation(String key) {
        return stored.annotation(key);
    }

    public String label(String key) {
        return stored.label(key);
    }

    public String phase() {
        return phase;
    }

    public boolean isTerminating() {
        return stored.isTerminating();
    }

    public long graceSeconds() {
        return stored.graceSeconds();
    }

    /** The reason of the condition of this type, if its status is True. */
    public Optional<String> conditionReason(String type) {
        return status().path("conditions")
                .valueStream()
                .filter(condition -> condition.path("type").asText().equals(type)
                        && condition.path("status").asText().equals("True"))
                .map(condition -> condition.path("reason").asText())
                .findFirst();
    }

    public String queue() {
        return spec().path("queue").asText("default");
    }

    public int minMember() {
        return spec().path("minMember").asInt();
    }

    public boolean isEnqueued() {
        return !phase.isEmpty() && !phase.equals("Pending");
    }

    /** For how many pods the minResources are, in a group that is not a vcjob's. */
    public int minResourcesPods() {
        return metadata()
                .path("annotations")
                .path(ManifestFactory.MIN_RESOURCES_PODS)
                .asInt(1);
    }

    public String priorityClass() {
        return spec().path("priorityClassName").asText();
    }

    public int priority() {
        return spec().path("priority").asInt();
    }

    public CpusAndGpus allocatable() {
        return CpusAndGpus.of(status().path("allocatable"));
    }

    public boolean isUnreachable() {
        return status().at("/conditions/0/status").asText().equals("Unknown");
    }

    public boolean isSchedulable() {
        return spec().path("taints").isEmpty() && !spec().path("unschedulable").asBoolean();
    }

    public CpusAndGpus capability() {
        return CpusAndGpus.limit(spec().path("capability"));
    }

    public CpusAndGpus guarantee() {
        return CpusAndGpus.of(spec().path("guarantee").path("resource"));
    }

    public CpusAndGpus request() {
        if (request == null) {
            request = CpusAndGpus.requestOf(json());
        }
        return request;
    }

    public String node() {
        return node;
    }

    /** A bound pod stays in the group that it had at its bind, whatever its annotation says now. */
    public String group() {
        return group;
    }

    public String taskName() {
        return annotation("volcano.sh/task-spec");
    }

    public boolean usesOurScheduler() {
        return spec().path("schedulerName").asText().equals("volcano");
    }

    public boolean isFinished() {
        return phase().equals("Succeeded") || phase().equals("Failed");
    }

    public boolean occupiesNode() {
        return !node().isEmpty() && !isFinished();
    }

    public boolean wasRejectedByKubelet() {
        String reason = status().path("reason").asText();
        return reason.startsWith("OutOf") || reason.equals("UnexpectedAdmissionError");
    }

    public boolean isDisruptionTarget() {
        return conditionReason("DisruptionTarget").isPresent();
    }

    public boolean isPastGracePeriod(Instant now) {
        return isTerminating()
                && !Instant.parse(metadata().path("deletionTimestamp").asText()).isAfter(now);
    }

    public boolean isLost(Map<String, ObjectView> nodes, Instant now) {
        return nodes.containsKey(node) && nodes.get(node).isUnreachable() && isPastGracePeriod(now);
    }

    /** Whether the pod no longer counts in its queue: its grace period has ended on a node that is unreachable or gone. */
    public boolean isUncharged(Map<String, ObjectView> nodes, Instant now) {
        return isLost(nodes, now) || (isPastGracePeriod(now) && !nodes.containsKey(node));
    }

    /** Whether the pod finished by itself, and was not deleted or rejected by its kubelet. */
    public boolean hasResult() {
        return isFinished()
                && !isTerminating()
                && (!wasRejectedByKubelet() || ownerUid().isEmpty());
    }

    @Override
    public String toString() {
        return kind().getSimpleName() + " " + name() + " (" + uid() + ")";
    }
}
