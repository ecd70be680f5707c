package io.merapi.scheduler.service;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.Backoff;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Request;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates the queues {@code root} and {@code default} unless they exist. It retries for ever, because the webhook may
 * not be up yet.
 */
final class DefaultQueueCreator {
    private static final Logger LOG = LoggerFactory.getLogger(DefaultQueueCreator.class);
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(200), Duration.ofSeconds(3));

    private final ApiServerClient server;
    private final Vertx vertx;
    private final Set<String> existing = ConcurrentHashMap.newKeySet();

    DefaultQueueCreator(ApiServerClient server, Vertx vertx) {
        this.server = server;
        this.vertx = vertx;
    }

    void create() {
        create(Keys.ROOT_QUEUE, false, 1);
        create(Keys.DEFAULT_QUEUE, true, 1);
    }

    boolean queuesExist() {
        return existing.containsAll(List.of(Keys.ROOT_QUEUE, Keys.DEFAULT_QUEUE));
    }

    private void create(String name, boolean reclaimable, int attempt) {
        ObjectNode queue = Json.object()
                .put("apiVersion", HasMetadata.getApiVersion(Queue.class))
                .put("kind", HasMetadata.getKind(Queue.class));
        queue.putObject("metadata").put("name", name);
        queue.putObject("spec").put("weight", 1).put("reclaimable", reclaimable);
        var _ = server.send(Request.get(ApiPath.of(Queue.class, null, name)))
                .thenCompose(found -> found.notFound()
                        ? server.send(Request.post(ApiPath.of(Queue.class, null), queue))
                        : CompletableFuture.completedFuture(found))
                .thenAccept(reply -> {
                    if (reply.ok() || reply.conflict()) {
                        existing.add(name);
                    } else {
                        if (Integer.bitCount(attempt) == 1) {
                            LOG.warn("Queue {} cannot be created yet: {}", name, reply.message());
                        }
                        vertx.setTimer(RETRY.after(attempt).toMillis(), _ -> create(name, reclaimable, attempt + 1));
                    }
                });
    }
}
