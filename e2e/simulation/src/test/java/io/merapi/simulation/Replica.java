package io.merapi.simulation;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.client.ApiServer;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.client.Transport;
import io.merapi.client.WatchListener;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One process of a service: its connection, its watches and its life. What it has sent may arrive after its death. */
abstract class Replica implements Transport {

    final World world;
    private final Actor actor;
    private final List<Subscription> subscriptions = new ArrayList<>();
    private Runnable onCrash = () -> {};
    private boolean alive = true;
    private boolean leading;

    Replica(World world, Actor actor) {
        this.world = world;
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
        return leading && alive ? ApiServer.DEADLINE : Duration.ZERO;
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

    static <T extends HasMetadata> Subscription.Listener adapt(Class<T> type, WatchListener<T> listener) {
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
        Dice dice = world.dice();
        var reply = new CompletableFuture<Reply>();
        Runnable giveUp = () -> reply.complete(new Reply(0, "the API server did not answer"));
        if (dice.strikes(Fault.DROPPED_REQUEST)) {
            int status = dice.oneOf(List.of(0, 429, 500, 503));
            after(latency(), () -> reply.complete(Server.failure(status, "Unavailable")));
        } else if (dice.strikes(Fault.LATE_REQUEST)) {
            world.time().after(dice.seconds(5, 45), () -> world.server().handle(actor, request));
            after(deadline, giveUp);
        } else {
            world.time().after(latency(), () -> {
                Reply answer = world.server().handle(actor, request);
                after(latency(), dice.strikes(Fault.LOST_REPLY) ? giveUp : () -> reply.complete(answer));
            });
        }
        if (dice.strikes(Fault.CRASH)) {
            crash();
        }
        return reply;
    }

    private Duration latency() {
        return world.dice().strikes(Fault.SLOW_REQUEST)
                ? world.dice().millis(100, 4000)
                : world.dice().millis(1, 20);
    }

    @Override
    public final void after(Duration delay, Runnable task) {
        world.time().after(delay, () -> {
            if (alive) {
                task.run();
            }
        });
    }

    @Override
    public final long nanoTime() {
        return world.time().nanos();
    }
}
