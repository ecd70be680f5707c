package io.merapi.admission.service.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.queue.QueueSnapshot;
import io.merapi.admission.core.queue.QueueValidationFacts;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.queuepolicy.QueuePolicy;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Watches the queues and their QueuePolicies, and lists them from the API server when a decision must not depend on a
 * watch that may lag.
 */
@Singleton
public final class QueueSnapshotCache {
    private record ListResult(long startedAtNanos, QueueSnapshot queues) {}

    private final ApiServerClient server;
    private final Counter liveReads;
    private final WatchedQueues watched = new WatchedQueues();
    private final List<Watch<?>> watches;
    private final Semaphore listLock = new Semaphore(1, true);
    private volatile @Nullable ListResult latest;

    QueueSnapshotCache(ApiServerClient server, MeterRegistry metrics) {
        this.server = server;
        this.liveReads = metrics.counter("merapi.admission.live.reads", "resource", "queues");
        this.watches = List.of(
                Watch.start(server, Queue.class, watched),
                Watch.start(
                        server,
                        WatchSpec.optional(
                                QueuePolicy.class, WatchListener.of(watched::policyChanged, watched::policyDeleted))));
    }

    public boolean synced() {
        return watches.stream().allMatch(Watch::synced);
    }

    /** The watched queues, which may be stale. They are good enough for warnings. */
    QueueSnapshot cached() {
        return watched.snapshot();
    }

    ValidationResult validate(Function<QueueSnapshot, ValidationResult> rules, ReviewDeadline deadline) {
        boolean synced = synced();
        ValidationResult fromCache = rules.apply(watched.snapshot());
        if (synced && !fromCache.needsFreshQueues()) {
            return fromCache;
        }
        try {
            return rules.apply(listFresh(deadline));
        } catch (IOException e) {
            fromCache.warn("judged by the queues as last seen, since they could not be read: " + MessageText.reason(e));
            return fromCache;
        }
    }

    /** One list runs at a time, and serves every review that was waiting when it began, so a burst costs few calls. */
    private QueueSnapshot listFresh(ReviewDeadline deadline) throws IOException {
        long askedAt = System.nanoTime();
        if (!deadline.acquire(listLock)) {
            throw new IOException("time ran out");
        }
        try {
            ListResult listResult = latest;
            if (listResult == null || listResult.startedAtNanos() - askedAt < 0) {
                listResult = new ListResult(System.nanoTime(), list(deadline));
                latest = listResult;
            }
            return listResult.queues();
        } finally {
            listLock.release();
        }
    }

    private QueueSnapshot list(ReviewDeadline deadline) throws IOException {
        liveReads.increment();
        var policies = server.send(Request.get(ApiPath.of(QueuePolicy.class, null)), deadline.remaining());
        Reply reply = server.send(Request.get(ApiPath.of(Queue.class, null)), deadline.remaining())
                .join();
        return new QueueSnapshot(items(reply).map(QueueValidationFacts::of).toList(), policiesIn(policies.join()));
    }

    /** A cluster that lacks the CRD has no policies. */
    private static List<PolicyRules> policiesIn(Reply reply) throws IOException {
        return reply.notFound()
                ? List.of()
                : items(reply)
                        .map(policy -> PolicyRules.of(Json.MAPPER.convertValue(policy, QueuePolicy.class)))
                        .toList();
    }

    private static Stream<JsonNode> items(Reply reply) throws IOException {
        if (!reply.ok()) {
            throw new IOException(reply.message());
        }
        return Json.MAPPER.readTree(reply.body()).path("items").valueStream();
    }

    @PreDestroy
    void close() {
        watches.forEach(Watch::close);
    }

    /** Most watch events change only a queue's usage and not its facts, so the snapshot is kept. */
    private static final class WatchedQueues implements WatchListener<Queue> {
        private final Map<String, QueueValidationFacts> facts = new HashMap<>();
        private final Map<String, PolicyRules> policies = new HashMap<>();
        private @Nullable QueueSnapshot snapshot;

        synchronized QueueSnapshot snapshot() {
            if (snapshot == null) {
                snapshot = new QueueSnapshot(facts.values(), policies.values());
            }
            return snapshot;
        }

        @Override
        public synchronized void changed(Queue queue) {
            QueueValidationFacts now = QueueValidationFacts.of(Json.MAPPER.valueToTree(queue));
            if (!now.equals(facts.put(now.name(), now))) {
                snapshot = null;
            }
        }

        @Override
        public synchronized void deleted(ObjectRef ref, @Nullable Queue last) {
            facts.remove(ref.name());
            snapshot = null;
        }

        synchronized void policyChanged(QueuePolicy policy) {
            policies.put(policy.getMetadata().getName(), PolicyRules.of(policy));
            snapshot = null;
        }

        synchronized void policyDeleted(ObjectRef ref) {
            policies.remove(ref.name());
            snapshot = null;
        }
    }
}
