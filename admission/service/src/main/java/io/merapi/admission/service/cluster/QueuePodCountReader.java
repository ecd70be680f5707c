package io.merapi.admission.service.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.admission.core.queue.RunningPodCounter;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * Lists pods to count those that run in a queue. That is needed only when a queue is deleted or gets its first child,
 * which is too rare for a watch.
 */
@Singleton
final class QueuePodCountReader {
    static final int PAGE_SIZE = 500;
    static final String METADATA_LIST = Request.JSON + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

    private final ApiServerClient server;

    QueuePodCountReader(ApiServerClient server) {
        this.server = server;
    }

    /** Empty if a list fails or takes over half of the remaining time, since the review must still list the queues. */
    OptionalInt countIn(String queue, ReviewDeadline request) {
        ReviewDeadline deadline = ReviewDeadline.after(request.remaining().dividedBy(2));
        var pods = new RunningPodCounter(queue, Instant.now());
        String running = ApiPath.of(Pod.class, null) + "?fieldSelector="
                + ApiPath.escape(RunningPodCounter.FIELD_SELECTOR) + "&";
        boolean complete = list(running, METADATA_LIST, pods::addPod, deadline)
                && (!pods.needsGroups()
                        || list(ApiPath.of(PodGroup.class, null) + "?", Request.JSON, pods::addGroup, deadline));
        return complete ? OptionalInt.of(pods.count()) : OptionalInt.empty();
    }

    /** Returns whether every page was read. */
    private boolean list(String query, String mediaType, Consumer<JsonNode> each, ReviewDeadline deadline) {
        String next = "";
        do {
            String path = query + "limit=" + PAGE_SIZE + "&continue=" + ApiPath.escape(next);
            Optional<JsonNode> page = deadline.await(
                            server.send(new Request("GET", path, Request.JSON, "", mediaType), deadline.remaining()))
                    .filter(Reply::ok)
                    .map(reply -> reply.as(JsonNode.class));
            if (page.isEmpty()) {
                return false;
            }
            page.get().path("items").forEach(each);
            next = page.get().at("/metadata/continue").asText("");
        } while (!next.isEmpty());
        return true;
    }
}
