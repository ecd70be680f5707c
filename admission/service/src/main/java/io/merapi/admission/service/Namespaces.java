package io.merapi.admission.service;

import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.admission.core.queue.QueueChoice;
import io.merapi.admission.core.review.Review;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.ObjectRef;
import io.merapi.api.Wire;
import io.merapi.client.ApiPath;
import io.merapi.client.ApiServer;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.client.Watch;
import io.merapi.client.WatchListener;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The queue that each namespace chooses for work that names none. */
@Singleton
final class Namespaces {
    private final ApiServer server;
    private final Counter liveReads;
    private final Map<String, Optional<String>> choices = new ConcurrentHashMap<>();
    private final Watch<Namespace> watch;

    Namespaces(ApiServer server, MeterRegistry metrics) {
        this.server = server;
        this.liveReads = metrics.counter("merapi.admission.live.reads", "resource", "namespaces");
        this.watch = Watch.start(server, Namespace.class, new WatchListener<>() {
            @Override
            public void changed(Namespace namespace) {
                choices.put(namespace.getMetadata().getName(), choice(namespace));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable Namespace last) {
                choices.remove(ref.name());
            }
        });
    }

    boolean synced() {
        return watch.synced();
    }

    /** A namespace that is too new for memory is read live. One that cannot be read chooses nothing. */
    Optional<String> queueFor(Review review, Deadline deadline) {
        String name = review.namespace();
        if (!QueueChoice.isLeftToNamespace(review)) {
            return Optional.empty();
        }
        Optional<String> known = choices.get(name);
        if (known != null) {
            return known;
        }
        if (!Names.isLabel(name)) {
            return Optional.empty();
        }
        liveReads.increment();
        Reply reply = server.send(Request.get(ApiPath.of(Namespace.class, null, name)), deadline.left())
                .join();
        return reply.ok() ? choice(reply.as(Namespace.class)) : Optional.empty();
    }

    private static Optional<String> choice(Namespace namespace) {
        return Optional.ofNullable(
                        Wire.map(namespace.getMetadata().getAnnotations()).get(Keys.QUEUE_CHOICE))
                .filter(queue -> !queue.isEmpty());
    }

    @PreDestroy
    void close() {
        watch.close();
    }
}
