package io.merapi.inmemory.apiserver;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.zjsonpatch.JsonPatch;
import io.fabric8.zjsonpatch.JsonPatchException;
import io.merapi.api.Json;
import io.merapi.api.MergePatch;
import io.merapi.api.WireValues;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.inmemory.faults.FaultHooks;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.ObjectStore;
import io.merapi.inmemory.store.StoredObject;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Handles get, create, bind, patch and delete on an {@link ObjectStore}, with the preconditions of kube-apiserver. It
 * serves every kind that the store knows. Events are accepted and dropped.
 */
public final class InMemoryApiServer {
    private static final String EVENTS = "/api/v1/events";

    private final ObjectStore store;
    private final InstantSource clock;
    private final FaultHooks faultHooks;
    private final List<AdmissionPlugin> admissionPlugins = new ArrayList<>();
    private final Map<String, Class<? extends HasMetadata>> kindsByCollection = new HashMap<>();
    private long writeCount;

    public InMemoryApiServer(ObjectStore store, InstantSource clock, FaultHooks faultHooks) {
        this.store = store;
        this.clock = clock;
        this.faultHooks = faultHooks;
    }

    /** Plugins run in the order in which they were added. */
    public void addAdmissionPlugin(AdmissionPlugin plugin) {
        admissionPlugins.add(plugin);
    }

    /** How many requests other than reads have arrived, including events and writes that changed nothing. */
    public long writeCount() {
        return writeCount;
    }

    /** Whether the request is for a known kind. Any other gets a 404. */
    public boolean serves(Request request) {
        RequestPath path = RequestPath.parse(request.path());
        return path.collection().equals(EVENTS) || kindOf(path) != null;
    }

    public Reply handle(Author author, Request request) {
        writeCount += request.method().equals("GET") ? 0 : 1;
        RequestPath path = RequestPath.parse(request.path());
        if (path.collection().equals(EVENTS)) {
            return new Reply(201, "{}");
        }
        Class<? extends HasMetadata> kind = kindOf(path);
        if (kind != null && path.name().isEmpty() && request.method().equals("POST")) {
            var manifest = (ObjectNode) body(request);
            if (!path.namespace().isEmpty()) {
                manifest.withObjectProperty("metadata").put("namespace", path.namespace());
            }
            return create(author, kind, manifest);
        }
        StoredObject object = kind == null ? null : store.find(kind, path.key()).orElse(null);
        if (object == null) {
            return failure(404, "NotFound");
        }
        return switch (request.method()) {
            case "GET" -> new Reply(200, Json.text(object.json()));
            case "POST" -> bind(author, object, body(request));
            case "PATCH" -> handlePatch(author, object, path.subresource().equals("status"), body(request));
            case "DELETE" -> delete(author, object, body(request));
            default -> failure(405, "MethodNotAllowed");
        };
    }

    private @Nullable Class<? extends HasMetadata> kindOf(RequestPath path) {
        if (!kindsByCollection.containsKey(path.collection())) {
            store.kinds().forEach(kind -> kindsByCollection.put(ApiPath.of(kind, null), kind));
        }
        return kindsByCollection.get(path.collection());
    }

    private static JsonNode body(Request request) {
        try {
            return Json.MAPPER.readTree(request.body());
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Takes the manifest over, and stores it if its name is free and the admission plugins accept it. */
    public Reply create(Author author, Class<? extends HasMetadata> kind, ObjectNode manifest) {
        if (store.find(kind, new StoredObject(kind, manifest).key()).isPresent()) {
            return failure(409, "AlreadyExists");
        }
        return refusal(kind, manifest, null).orElseGet(() -> written(store.create(author, kind, manifest)));
    }

    /**
     * Applies a JSON merge patch if the admission plugins accept the result. Unlike a request, it may change spec and
     * status together.
     */
    public Reply patch(Author author, StoredObject object, JsonNode patch) {
        Optional<Reply> refusal = admissionPlugins.isEmpty()
                ? Optional.empty()
                : refusal(object.kind(), object.patched(patch).json(), object);
        if (refusal.isPresent()) {
            return refusal.get();
        }
        StoredObject patched = store.patch(author, object, patch);
        if (lostItsLastFinalizer(object, patched)) {
            store.remove(author, patched);
        }
        return written(patched);
    }

    private static boolean lostItsLastFinalizer(StoredObject before, StoredObject after) {
        return after.isTerminating()
                && after.metadata().path("deletionGracePeriodSeconds").asLong() == 0
                && after.metadata().path("finalizers").isEmpty()
                && !before.metadata().path("finalizers").isEmpty();
    }

    private Optional<Reply> refusal(
            Class<? extends HasMetadata> kind, ObjectNode object, @Nullable StoredObject before) {
        for (AdmissionPlugin plugin : admissionPlugins) {
            Optional<String> message = plugin.refusal(kind, object, before);
            if (message.isPresent()) {
                return Optional.of(failure(403, "Forbidden", message.get()));
            }
        }
        return Optional.empty();
    }

    private Reply bind(Author author, StoredObject pod, JsonNode binding) {
        if (differs(binding.at("/metadata/uid"), pod.uid()) || !pod.nodeName().isEmpty()) {
            return failure(409, "Conflict");
        }
        Optional<String> refusal = faultHooks.bindRefusal(pod);
        if (refusal.isPresent()) {
            return failure(403, "Forbidden", refusal.get());
        }
        ObjectNode patch = bindingPatch(binding.at("/target/name").asText(), clock.instant());
        if (binding.at("/metadata/annotations") instanceof ObjectNode annotations) {
            patch.putObject("metadata").set("annotations", annotations);
        }
        return written(store.patch(author, pod, patch));
    }

    /** What a binding changes in a pod. */
    public static ObjectNode bindingPatch(String node, Instant now) {
        ObjectNode patch = Json.object();
        patch.putObject("spec").put("nodeName", node);
        patch.putObject("status")
                .putArray("conditions")
                .addObject()
                .put("type", "PodScheduled")
                .put("status", "True")
                .put("lastTransitionTime", WireValues.formatTime(now));
        return patch;
    }

    private Reply handlePatch(Author author, StoredObject target, boolean ofStatus, JsonNode body) {
        faultHooks.beforePatch(target);
        StoredObject object = store.latest(target).orElse(target);
        ObjectNode patch;
        try {
            patch = body instanceof ObjectNode merge
                    ? merge
                    : MergePatch.between(object.json(), JsonPatch.apply(body, object.json()));
        } catch (JsonPatchException e) {
            return failure(422, "Invalid", String.valueOf(e.getMessage()));
        }
        if (differs(patch.at("/metadata/resourceVersion"), object.version())) {
            return failure(409, "Conflict");
        }
        // The status subresource of a custom resource ignores all metadata. That of a pod or a node checks the UID
        // and takes annotations.
        boolean takesMetadata = !ofStatus || object.kind() == Pod.class || object.kind() == Node.class;
        if (takesMetadata && differs(patch.at("/metadata/uid"), object.uid())) {
            return failure(422, "metadata.uid: field is immutable");
        }
        if (ofStatus) {
            return written(store.patch(
                    author, object, takesMetadata ? patch.retain("metadata", "status") : patch.retain("status")));
        }
        // PodGroups are the only kind here without a status subresource.
        return patch(author, object, object.kind() == PodGroup.class ? patch : patch.without("status"));
    }

    private Reply delete(Author author, StoredObject object, JsonNode options) {
        JsonNode preconditions = options.path("preconditions");
        if (differs(preconditions.path("uid"), object.uid())
                || differs(preconditions.path("resourceVersion"), object.version())) {
            return failure(409, "Conflict");
        }
        store.delete(author, object, options.path("gracePeriodSeconds").asLong(object.graceSeconds()));
        return written(object);
    }

    private static boolean differs(JsonNode precondition, String actual) {
        return precondition.isTextual() && !precondition.asText().equals(actual);
    }

    private static Reply written(StoredObject object) {
        return new Reply(200, "{\"metadata\": {\"resourceVersion\": \"" + object.version() + "\"}}");
    }

    public static Reply failure(int status, String reason) {
        return failure(status, reason, reason);
    }

    public static Reply failure(int status, String reason, String message) {
        return new Reply(status, Json.text(Json.object().put("reason", reason).put("message", message)));
    }
}
