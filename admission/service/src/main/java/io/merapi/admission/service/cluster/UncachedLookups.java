package io.merapi.admission.service.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.api.model.scheduling.v1.PriorityClass;
import io.merapi.api.Json;
import io.merapi.api.Names;
import io.merapi.api.flow.JobTemplate;
import io.merapi.api.gpu.GpuKind;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** API calls that are too rare to be worth a watch or a cache. Each returns nothing if the call fails. */
@Singleton
final class UncachedLookups {
    private final ApiServerClient server;

    UncachedLookups(ApiServerClient server) {
        this.server = server;
    }

    /** Sends a SubjectAccessReview, and returns its status. */
    Optional<JsonNode> reviewAccess(ObjectNode accessReview, ReviewDeadline deadline) {
        return call(
                        Request.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", accessReview)
                                .withFullReply(),
                        deadline)
                .map(response -> response.path("status"));
    }

    /** The spec of each, by its name. */
    Optional<Map<String, JsonNode>> jobTemplates(String namespace, ReviewDeadline deadline) {
        if (!Names.isLabel(namespace)) {
            return Optional.empty();
        }
        return call(Request.get(ApiPath.of(JobTemplate.class, namespace)), deadline)
                .map(list -> list.path("items")
                        .valueStream()
                        .collect(Collectors.toMap(
                                template -> template.at("/metadata/name").asText(),
                                template -> template.path("spec"))));
    }

    /** The spec of each, by its name. */
    Optional<Map<String, GpuKindSpec>> gpuKinds(ReviewDeadline deadline) {
        return call(Request.get(ApiPath.of(GpuKind.class, null)), deadline)
                .map(list -> list.path("items")
                        .valueStream()
                        .collect(Collectors.toMap(
                                kind -> kind.at("/metadata/name").asText(),
                                kind -> Json.MAPPER.convertValue(kind.path("spec"), GpuKindSpec.class))));
    }

    Optional<Set<String>> priorityClasses(ReviewDeadline deadline) {
        return call(Request.get(ApiPath.of(PriorityClass.class, null)), deadline)
                .map(list -> list.path("items")
                        .valueStream()
                        .map(each -> each.at("/metadata/name").asText())
                        .collect(Collectors.toSet()));
    }

    /** The metadata of the first pods that match and have a node. */
    Optional<List<JsonNode>> boundPods(String namespace, String labelSelector, ReviewDeadline deadline) {
        if (!Names.isLabel(namespace)) {
            return Optional.empty();
        }
        String path = ApiPath.of(Pod.class, namespace) + "?limit=" + QueuePodCountReader.PAGE_SIZE + "&fieldSelector="
                + ApiPath.escape("spec.nodeName!=") + "&labelSelector=" + ApiPath.escape(labelSelector);
        return call(new Request("GET", path, Request.JSON, "", QueuePodCountReader.METADATA_LIST), deadline)
                .map(list -> list.path("items").valueStream().toList());
    }

    Optional<JsonNode> get(Class<? extends HasMetadata> kind, String namespace, String name, ReviewDeadline deadline) {
        return Names.isLabel(namespace)
                ? call(Request.get(ApiPath.of(kind, namespace, name)), deadline)
                : Optional.empty();
    }

    /** They may be slightly stale, because the API server answers from its cache. */
    List<JsonNode> resourceQuotas(String namespace, ReviewDeadline deadline) {
        if (!Names.isLabel(namespace)) {
            return List.of();
        }
        return call(Request.get(ApiPath.of(ResourceQuota.class, namespace) + "?resourceVersion=0"), deadline).stream()
                .flatMap(list -> list.path("items").valueStream())
                .toList();
    }

    private Optional<JsonNode> call(Request request, ReviewDeadline deadline) {
        return deadline.await(server.send(request, deadline.remaining()))
                .filter(Reply::ok)
                .map(reply -> reply.as(JsonNode.class));
    }
}
