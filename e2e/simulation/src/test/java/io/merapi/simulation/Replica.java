package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.client.transport.ApiServerClient;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.transport.Transport;
import io.merapi.client.watch.WatchListener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One process of a service: its connection, its watches and its life. What it has sent may arrive after its death. */
abstract class Replica implements Transport {

    final SimulatedCluster world;
    private final Actor actor;
    private final List<Subscription> subscriptions = new ArrayList<>();
    private Runnable onCrash = () -> {};
    private boolean alive = true;
    private boolean leading;

    Replica(SimulatedCluster cluster, Actor actor) {
        this.world = cluster;
        this.actor = actor;
    }

    abstract void begin();

    /** As the real ones do, it first catches up with all that has been written. */
    final void lead(Runnable onCrash) {
        this.onCrash = onCrash;
        subscriptions.forEach(Subscription::catchUp);
        leading = true;
        begin();
    }

    final boolean leads() {
        return leading;
    }

    final Duration mandate() {
        return leading && alive ? ApiServerClient.DEADLINE : Duration.ZERO;
    }

    final void crash() {
        if (alive) {
            alive = false;
            subscriptions.forEach(Subscription::close);
            onCrash.run();
        }
    }

    final void reconnect() {
        subscriptions.forEach(Subscription::catchUp);
    }

    final void subscribe(Class<? extends HasMetadata> kind, Subscription.Listener listener) {
        subscriptions.add(new Subscription(world, kind, listener));
    }

    static <T> Subscription.Listener adapt(Class<T> type, WatchListener<T> listener) {
        return (object, news) -> {
            switch (news) {
                case CHANGED -> listener.changed(object.as(type));
                case DELETED -> listener.deleted(object.ref(), object.as(type));
                case MISSING -> listener.deleted(object.ref(), null);
            }
        };
    }

    @Override
    public final CompletableFuture<Reply> send(Request request, Duration deadline) {
        SeededRandom random = world.random();
        var reply = new CompletableFuture<Reply>();
        Runnable giveUp = () -> reply.complete(new Reply(0, "the API server did not answer"));
        if (random.injects(Fault.DROPPED_REQUEST)) {
            int status = random.oneOf(List.of(0, 429, 500, 503));
            after(latency(), () -> reply.complete(Server.failure(status, "Unavailable")));
        } else if (random.injects(Fault.LATE_REQUEST)) {
            world.clock().after(random.seconds(5, 45), () -> world.server().handle(actor, request));
            after(deadline, giveUp);
        } else {
            world.clock().after(latency(), () -> {
                Reply answer = world.server().handle(actor, request);
                after(latency(), random.injects(Fault.LOST_REPLY) ? giveUp : () -> reply.complete(answer));
            });
        }
        if (random.injects(Fault.CRASH)) {
            crash();
        }
        return reply;
    }

    private Duration latency() {
        return world.random().injects(Fault.SLOW_REQUEST)
                ? world.random().millis(100, 4000)
                : world.random().millis(1, 20);
    }

    @Override
    public final void after(Duration delay, Runnable task) {
        world.clock().after(delay, () -> {
            if (alive) {
                task.run();
            }
        });
    }

    @Override
    public final long nanoTime() {
        return world.clock().nanos();
    }
}
