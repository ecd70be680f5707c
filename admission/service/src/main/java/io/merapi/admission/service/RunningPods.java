package io.merapi.admission.service;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.admission.core.queue.QueuePods;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.ApiPath;
import io.merapi.client.ApiServer;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** Lists the running pods when a queue is to be deleted or to get its first child. That is too rare to be worth a watch. */
@Singleton
final class RunningPods {
    private static final int PAGE_SIZE = 500;
    private static final String METADATA_LIST = Request.JSON + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";

    private final ApiServer server;

    RunningPods(ApiServer server) {
        this.server = server;
    }

    /** Empty if the lists fail, or take more than half of the time that is left: the review still has to read the queues. */
    OptionalInt in(String queue, Deadline review) {
        Deadline deadline = Deadline.after(review.left().dividedBy(2));
        var pods = new QueuePods(queue, Instant.now());
        String running = ApiPath.of(Pod.class, null) + "?fieldSelector=" + ApiPath.escape(QueuePods.RUNNING) + "&";
        boolean complete = list(running, METADATA_LIST, pods::addPod, deadline)
                && (!pods.needsGroups()
                        || list(ApiPath.of(PodGroup.class, null) + "?", Request.JSON, pods::addGroup, deadline));
        return complete ? OptionalInt.of(pods.count()) : OptionalInt.empty();
    }

    /** Says whether it reached the end of the list. */
    private boolean list(String query, String mediaType, Consumer<JsonNode> each, Deadline deadline) {
        String next = "";
        do {
            String path = query + "limit=" + PAGE_SIZE + "&continue=" + ApiPath.escape(next);
            Optional<JsonNode> page = deadline.await(
                            server.send(new Request("GET", path, Request.JSON, "", mediaType), deadline.left()))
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
