package io.merapi.simulation;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.merapi.api.Json;
import io.merapi.api.batch.Job;
import io.merapi.api.bus.Command;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.controller.core.job.plugins.DependentResource;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Answers requests as the API server does, with its preconditions. */
final class Server {

    private static final Map<String, Class<? extends HasMetadata>> KINDS = Stream.concat(
                    Stream.<Class<? extends HasMetadata>>of(
                            Pod.class,
                            PodGroup.class,
                            Job.class,
                            Queue.class,
                            Command.class,
                            Node.class,
                            GpuKind.class,
                            ResourceQuota.class),
                    Stream.of(DependentResource.Kind.values()).map(DependentResource.Kind::type))
            .collect(Collectors.toMap(HasMetadata::getPlural, kind -> kind));

    private final RecordedObjects recordedObjects;
    private final Timeline time;
    private final SeededRandom random;
    private final PodAdmission admission;
    private long writes;

    Server(RecordedObjects recordedObjects, Timeline time, SeededRandom random) {
        this.recordedObjects = recordedObjects;
        this.time = time;
        this.random = random;
        this.admission = new PodAdmission(recordedObjects, time, random);
    }

    /** Events and writes that change nothing included. */
    long writes() {
        return writes;
    }

    Reply handle(Actor actor, Request request) {
        writes += request.method().equals("GET") ? 0 : 1;
        List<String> path = List.of(request.path().split("/", -1));
        int from = path.get(1).equals("api") ? 3 : 4;
        path = path.subList(from + (path.get(from).equals("namespaces") ? 2 : 0), path.size());
        if (path.getFirst().equals("events")) {
            return new Reply(201, "{}");
        }
        Class<? extends HasMetadata> kind = KINDS.get(path.getFirst());
        InvariantViolation.throwUnless(kind != null, () -> "the simulated server does not serve " + request.path());
        ObjectNode body = ManifestFactory.read(request.body().isEmpty() ? "{}" : request.body());
        if (path.size() == 1) {
            return recordedObjects
                            .find(kind, body.at("/metadata/name").asText())
                            .isPresent()
                    ? failure(409, "AlreadyExists")
                    : kind == Pod.class ? createPod(actor, body) : written(recordedObjects.create(actor, kind, body));
        }
        String part = path.size() > 2 ? path.get(2) : "";
        return recordedObjects
                .find(kind, path.get(1))
                .map(object -> switch (request.method()) {
                    case "GET" -> new Reply(200, Json.text(object.json));
                    case "POST" -> bind(actor, object, body);
                    case "PATCH" -> patch(actor, meddle(object), part.equals("status"), body);
                    default -> delete(actor, object, body);
                })
                .orElseGet(() -> failure(404, "NotFound"));
    }

    Reply createPod(Actor actor, ObjectNode pod) {
        String forbidden =
                "pods \"%s\" is forbidden: ".formatted(pod.at("/metadata/name").asText());
        return admission
                .refusal(pod)
                .map(cause -> failure(403, "Forbidden", forbidden + cause))
                .orElseGet(() -> written(recordedObjects.create(actor, Pod.class, pod)));
    }

    private ObjectView meddle(ObjectView object) {
        return random.injects(Fault.CONFLICT)
                ? recordedObjects.patch(
                        Actor.USER, object, "{'metadata': {'annotations': {'touched': '%d'}}}".formatted(writes))
                : object;
    }

    private Reply bind(Actor actor, ObjectView pod, ObjectNode binding) {
        if (differs(binding.at("/metadata/uid"), pod.uid) || !pod.node().isEmpty()) {
            return failure(409, "Conflict");
        }
        if (random.injects(Fault.REFUSED_BIND)) {
            return failure(403, "Forbidden");
        }
        ObjectNode patch = ManifestFactory.binding(binding.at("/target/name").asText(), time.instant());
        if (binding.at("/metadata/annotations") instanceof ObjectNode annotations) {
            patch.putObject("metadata").set("annotations", annotations);
        }
        return written(recordedObjects.patch(actor, pod, patch));
    }

    /** PodGroups have no status subresource. That of the other custom resources ignores the patch's UID. */
    private Reply patch(Actor actor, ObjectView object, boolean ofStatus, ObjectNode patch) {
        if (differs(patch.at("/metadata/resourceVersion"), object.version())) {
            return failure(409, "Conflict");
        }
        if ((!ofStatus || object.kind == Pod.class) && differs(patch.at("/metadata/uid"), object.uid)) {
            return failure(422, "metadata.uid: field is immutable");
        }
        if (ofStatus) {
            patch.retain("status");
        } else if (object.kind != PodGroup.class) {
            patch.remove("status");
        }
        return written(recordedObjects.patch(actor, object, patch));
    }

    private Reply delete(Actor actor, ObjectView object, JsonNode options) {
        JsonNode preconditions = options.path("preconditions");
        if (differs(preconditions.path("uid"), object.uid)
                || differs(preconditions.path("resourceVersion"), object.version())) {
            return failure(409, "Conflict");
        }
        recordedObjects.delete(actor, object, options.path("gracePeriodSeconds").asLong(object.graceSeconds()));
        return written(object);
    }

    private static boolean differs(JsonNode asked, String actual) {
        return asked.isTextual() && !asked.asText().equals(actual);
    }

    private static Reply written(ObjectView object) {
        return new Reply(200, "{\"metadata\": {\"resourceVersion\": \"" + object.version() + "\"}}");
    }

    static Reply failure(int status, String reason) {
        return failure(status, reason, reason);
    }

    private static Reply failure(int status, String reason, String message) {
        return new Reply(status, Json.text(Json.object().put("reason", reason).put("message", message)));
    }
}
