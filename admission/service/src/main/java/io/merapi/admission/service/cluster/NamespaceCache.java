package io.merapi.admission.service.cluster;

import io.fabric8.kubernetes.api.model.Namespace;
import io.merapi.admission.core.queue.QueueReferenceRules;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Watches the namespaces for their labels, and for the annotation that sets their default queue. */
@Singleton
public final class NamespaceCache {
    private record NamespaceFacts(Map<String, String> labels, Optional<String> defaultQueue) {
        static NamespaceFacts of(Namespace namespace) {
            return new NamespaceFacts(
                    Map.copyOf(WireValues.mapOrEmpty(namespace.getMetadata().getLabels())), defaultQueueOf(namespace));
        }
    }

    private final ApiServerClient server;
    private final Counter liveReads;
    private final Map<String, NamespaceFacts> byName = new ConcurrentHashMap<>();
    private final Watch<Namespace> watch;

    NamespaceCache(ApiServerClient server, MeterRegistry metrics) {
        this.server = server;
        this.liveReads = metrics.counter("merapi.admission.live.reads", "resource", "namespaces");
        this.watch = Watch.start(server, Namespace.class, new WatchListener<>() {
            @Override
            public void changed(Namespace namespace) {
                byName.put(namespace.getMetadata().getName(), NamespaceFacts.of(namespace));
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable Namespace last) {
                byName.remove(ref.name());
            }
        });
    }

    public boolean synced() {
        return watch.synced();
    }

    /**
     * A namespace that the watch has not delivered yet is read from the API server. If that fails, it has no default.
     */
    Optional<String> queueFor(AdmissionRequest request, ReviewDeadline deadline) {
        return QueueReferenceRules.usesNamespaceDefault(request)
                ? queueOf(request.namespace(), deadline)
                : Optional.empty();
    }

    Optional<String> queueOf(String name, ReviewDeadline deadline) {
        return find(name, false, deadline).flatMap(NamespaceFacts::defaultQueue);
    }

    /** With {@code fresh}, they are read from the API server. Empty if that fails. */
    Optional<Map<String, String>> labelsOf(String name, boolean fresh, ReviewDeadline deadline) {
        return find(name, fresh, deadline).map(NamespaceFacts::labels);
    }

    private Optional<NamespaceFacts> find(String name, boolean fresh, ReviewDeadline deadline) {
        NamespaceFacts known = byName.get(name);
        if (known != null && !fresh) {
            return Optional.of(known);
        }
        if (!Names.isLabel(name)) {
            return Optional.empty();
        }
        liveReads.increment();
        Reply reply = server.send(Request.get(ApiPath.of(Namespace.class, null, name)), deadline.remaining())
                .join();
        return reply.ok() ? Optional.of(NamespaceFacts.of(reply.as(Namespace.class))) : Optional.empty();
    }

    private static Optional<String> defaultQueueOf(Namespace namespace) {
        return Optional.ofNullable(WireValues.mapOrEmpty(namespace.getMetadata().getAnnotations())
                        .get(Keys.QUEUE_CHOICE))
                .filter(queue -> !queue.isEmpty());
    }

    @PreDestroy
    void close() {
        watch.close();
    }
}
