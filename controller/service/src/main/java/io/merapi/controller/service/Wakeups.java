package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.Event;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.ResourceEventAware;
import io.merapi.api.ObjectRef;
import io.merapi.client.watch.WatchListener;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The event source by which our watches and replies reach a reconciler. It also keeps an eye on the Operator SDK, whose
 * informer can fall silent and whose processor can lose track of a resource, in both cases without an error.
 */
final class Wakeups<P extends HasMetadata> extends AbstractEventSource<Void, P>
        implements ResourceEventAware<P>, Primaries<P> {
    private static final Duration RECONCILE_DEADLINE = Duration.ofMinutes(2);

    /** How long the informer may show nothing while our own watch of the kind is ahead of it. */
    static final Duration SILENCE = Duration.ofSeconds(5);

    private volatile Consumer<P> onNews = _ -> {};
    private volatile Consumer<P> onGone = _ -> {};
    private final Map<ResourceID, Instant> unreconciledSince = new ConcurrentHashMap<>();
    private volatile Function<ResourceID, Optional<P>> cache = _ -> Optional.empty();

    // The highest versions of this kind that the informer and a watch of our own have shown.
    private final AtomicLong heard = new AtomicLong();
    private final AtomicLong witnessed = new AtomicLong();
    private long heardBefore;
    private @Nullable Instant silentSince;

    Wakeups() {
        super(Void.class, "wakeups");
    }

    /**
     * Both listeners are called on the informer's thread.
     *
     * @param onNews hears of every version of a resource, and again of one that is replaced or deleted
     * @param onGone hears of a resource that is deleted, being deleted or replaced; none of these is reconciled
     */
    void listen(Consumer<P> onNews, Consumer<P> onGone) {
        this.onNews = onNews;
        this.onGone = onGone;
    }

    List<EventSource<?, P>> attach(EventSourceContext<P> context) {
        follow(context.getPrimaryCache()::get);
        return List.of(this);
    }

    void follow(Function<ResourceID, Optional<P>> cache) {
        this.cache = cache;
        unreconciledSince.clear();
        // The first list has no trace of what was deleted before it.
        heard.set(witnessed.get());
    }

    @Override
    public Optional<P> primary(ResourceID id) {
        return cache.apply(id).filter(primary -> !primary.isMarkedForDeletion());
    }

    @Override
    public void wake(ResourceID id) {
        if (isRunning()) {
            unreconciledSince.putIfAbsent(id, Instant.now());
            getEventHandler().handleEvent(new Event(id));
        }
    }

    /** {@code plan} returns when it is to run again. */
    UpdateControl<P> reconcile(P resource, Supplier<Optional<Instant>> plan) {
        unreconciledSince.remove(ResourceID.fromResource(resource));
        UpdateControl<P> control = UpdateControl.noUpdate();
        plan.get()
                .ifPresent(at -> control.rescheduleAfter(
                        Math.max(0, Duration.between(Instant.now(), at).toMillis()) + 1));
        return control;
    }

    /** For a watch of our own on the same kind. Whatever that shows, the informer must show too. */
    <T extends HasMetadata> WatchListener<T> witness(WatchListener<T> listener) {
        return new WatchListener<>() {
            @Override
            public void changed(T resource) {
                raise(witnessed, resource.getMetadata());
                listener.changed(resource);
            }

            @Override
            public void deleted(ObjectRef ref, @Nullable T last) {
                if (last != null) {
                    raise(witnessed, last.getMetadata());
                }
                listener.deleted(ref, last);
            }
        };
    }

    private static void raise(AtomicLong highest, ObjectMeta resource) {
        highest.accumulateAndGet(Long.parseLong(resource.getResourceVersion()), Math::max);
    }

    /** Why the operator should be started afresh. To be asked often, by one thread. */
    Optional<String> stall(Instant now) {
        long version = heard.get();
        if (version >= witnessed.get()) {
            silentSince = null;
        } else if (silentSince == null || version != heardBefore) {
            silentSince = now;
        }
        heardBefore = version;
        if (silentSince != null && !now.isBefore(silentSince.plus(SILENCE))) {
            silentSince = null;
            return Optional.of("an informer has fallen silent");
        }
        unreconciledSince.keySet().removeIf(id -> primary(id).isEmpty());
        return unreconciledSince.entrySet().stream()
                .filter(waiting -> waiting.getValue().plus(RECONCILE_DEADLINE).isBefore(now))
                .findAny()
                .map(waiting -> waiting.getKey().getName() + " has not been reconciled since " + waiting.getValue());
    }

    @Override
    public void onResourceCreated(P resource) {
        raise(heard, resource.getMetadata());
        unreconciledSince.putIfAbsent(ResourceID.fromResource(resource), Instant.now());
        onNews.accept(resource);
    }

    @Override
    public void onResourceUpdated(P resource, P before) {
        onResourceCreated(resource);
        onNews.accept(before);
        // After a relist, a deletion and a creation arrive as one update.
        if (resource.isMarkedForDeletion()
                || !resource.getMetadata().getUid().equals(before.getMetadata().getUid())) {
            onGone.accept(before);
        }
    }

    @Override
    public void onResourceDeleted(P resource) {
        raise(heard, resource.getMetadata());
        onNews.accept(resource);
        onGone.accept(resource);
    }

    @Override
    public Set<Void> getSecondaryResources(P primary) {
        return Set.of();
    }
}
