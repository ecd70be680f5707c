package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.controller.wiring.runtime.ObjectKey;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** Does what the Operator SDK does for the controller: it caches one kind, and plans each resource after news and when asked. */
final class Informer<P extends HasMetadata> implements PrimaryCache<P> {

    private final Replica replica;
    private final Class<P> kind;
    private final Map<String, ObjectView> cache = new HashMap<>();
    private final Set<String> woken = new HashSet<>();
    private final Map<String, Instant> timers = new HashMap<>();
    private Function<P, Optional<Instant>> planner;

    Informer(Replica replica, Class<P> kind) {
        this.replica = replica;
        this.kind = kind;
    }

    void start(Function<P, Optional<Instant>> planner, Consumer<P> onGone) {
        this.planner = planner;
        replica.subscribe(kind, (object, news) -> {
            if (news == Subscription.News.CHANGED) {
                cache.put(object.name, object);
                enqueue(new ObjectKey("", object.name));
            } else {
                cache.remove(object.name);
                onGone.accept(object.as(kind));
            }
        });
    }

    @Override
    public Optional<P> getEvenIfTerminating(ObjectKey id) {
        return Optional.ofNullable(cache.get(id.name())).map(object -> object.as(kind));
    }

    @Override
    public void enqueue(ObjectKey id) {
        if (planner != null && woken.add(id.name())) {
            replica.after(replica.world.random().millis(0, 10), () -> plan(id));
        }
    }

    private void plan(ObjectKey id) {
        woken.remove(id.name());
        Instant at = getEvenIfTerminating(id).flatMap(planner).orElse(null);
        if (at != null && !at.equals(timers.get(id.name()))) {
            replica.after(Duration.between(replica.world.clock().instant(), at).plusMillis(1), () -> {
                if (timers.remove(id.name(), at)) {
                    enqueue(id);
                }
            });
        }
        timers.compute(id.name(), (_, _) -> at);
    }
}
