package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.merapi.controller.service.Primaries;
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
final class Informer<P extends HasMetadata> implements Primaries<P> {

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
                wake(new ResourceID(object.name));
            } else {
                cache.remove(object.name);
                onGone.accept(object.as(kind));
            }
        });
    }

    @Override
    public Optional<P> primary(ResourceID id) {
        return Optional.ofNullable(cache.get(id.getName())).map(object -> object.as(kind));
    }

    @Override
    public void wake(ResourceID id) {
        if (planner != null && woken.add(id.getName())) {
            replica.after(replica.world.random().millis(0, 10), () -> plan(id));
        }
    }

    private void plan(ResourceID id) {
        woken.remove(id.getName());
        Instant at = primary(id).flatMap(planner).orElse(null);
        if (at != null && !at.equals(timers.get(id.getName()))) {
            replica.after(Duration.between(replica.world.clock().instant(), at).plusMillis(1), () -> {
                if (timers.remove(id.getName(), at)) {
                    wake(id);
                }
            });
        }
        timers.compute(id.getName(), (_, _) -> at);
    }
}
