package io.merapi.controller.service.operator;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.api.ObjectRef;
import io.merapi.client.watch.WatchListener;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Detects two failures of the Operator SDK that raise no error. The cure for both is a new Operator.
 *
 * <ul>
 *   <li>An informer stops receiving events: https://github.com/fabric8io/kubernetes-client/issues/4781 and
 *       https://github.com/operator-framework/java-operator-sdk/issues/3209. One of our own watches follows the same
 *       kind, and the informer must reach each resourceVersion that it sees. This check can go once fabric8's Vert.x
 *       client detects dead connections within seconds.
 *   <li>A resource is never reconciled again: https://github.com/operator-framework/java-operator-sdk/pull/3525. This
 *       check can go with SDK 5.5.1, which has the fix.
 * </ul>
 */
final class InformerWatchdog {
    /** How long the informer may deliver nothing while our own watch is ahead of it. */
    static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(5);

    private static final Duration RECONCILE_TIMEOUT = Duration.ofMinutes(2);

    /** Whether the API server has the kind's CRD, as our own watch last found. */
    enum CrdState {
        UNKNOWN,
        SERVED,
        NOT_SERVED
    }

    private final Predicate<ReconcileKey> isCached;
    private final Map<ReconcileKey, Instant> enqueuedSince = new ConcurrentHashMap<>();
    private final AtomicLong informerVersion = new AtomicLong();
    private final AtomicLong ownWatchVersion = new AtomicLong();
    private volatile CrdState crdState = CrdState.UNKNOWN;
    private long informerVersionAtLastCheck;
    private @Nullable Instant silentSince;

    InformerWatchdog(Predicate<ReconcileKey> isCached) {
        this.isCached = isCached;
    }

    /**
     * For a new informer. Its first list has no trace of earlier deletions, so it is not expected to reach their
     * versions.
     */
    void reset() {
        enqueuedSince.clear();
        informerVersion.set(ownWatchVersion.get());
    }

    void informerSaw(HasMetadata resource) {
        raise(informerVersion, resource);
    }

    void enqueued(ReconcileKey key) {
        enqueuedSince.putIfAbsent(key, Instant.now());
    }

    void reconciled(ReconcileKey key) {
        enqueuedSince.remove(key);
    }

    CrdState crdState() {
        return crdState;
    }

    /** Wraps the listener of our own watch of the same kind. */
    <T> WatchListener<T> observe(WatchListener<T> listener) {
        return new WatchListener<>() {
            @Override
            public void changed(T object) {
                ownWatchSaw(object);
                listener.changed(object);
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable T last) {
                ownWatchSaw(last);
                listener.deleted(ref, last);
            }

            @Override
            public void listed() {
                listener.listed();
            }

            @Override
            public void served(boolean served, long askedAtNanos) {
                crdState = served ? CrdState.SERVED : CrdState.NOT_SERVED;
                listener.served(served, askedAtNanos);
            }
        };
    }

    private void ownWatchSaw(@Nullable Object object) {
        if (object instanceof HasMetadata resource) {
            raise(ownWatchVersion, resource);
        }
    }

    private static void raise(AtomicLong highest, HasMetadata resource) {
        highest.accumulateAndGet(Long.parseLong(resource.getMetadata().getResourceVersion()), Math::max);
    }

    /** Returns why the Operator should be restarted, if it should. One thread calls it about once a second. */
    Optional<String> check(Instant now) {
        long version = informerVersion.get();
        if (version >= ownWatchVersion.get()) {
            silentSince = null;
        } else if (silentSince == null || version != informerVersionAtLastCheck) {
            silentSince = now;
        }
        informerVersionAtLastCheck = version;
        if (silentSince != null && !now.isBefore(silentSince.plus(SILENCE_TIMEOUT))) {
            silentSince = null;
            return Optional.of("an informer has fallen silent");
        }
        enqueuedSince.keySet().removeIf(isCached.negate());
        return enqueuedSince.entrySet().stream()
                .filter(waiting -> waiting.getValue().plus(RECONCILE_TIMEOUT).isBefore(now))
                .findAny()
                .map(waiting -> waiting.getKey().name() + " has not been reconciled since " + waiting.getValue());
    }
}
