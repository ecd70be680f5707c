package io.merapi.inmemory.replica;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.transport.Transport;
import io.merapi.client.write.Writer;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.faults.ApiCall;
import io.merapi.inmemory.store.Author;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * One process of a service, with its watches and its connection to the API server. It is a standby until {@link #lead},
 * and a crash is final.
 */
public abstract sealed class Replica permits SchedulerReplica, ControllerReplica {
    final ControlPlane cluster;
    private final Author author;
    private final List<InMemoryWatch> watches = new ArrayList<>();
    private Runnable onCrash = () -> {};
    private boolean alive = true;
    private boolean leading;

    Replica(ControlPlane cluster, Author author) {
        this.cluster = cluster;
        this.author = author;
    }

    /** Called once, when the replica has become the leader. */
    abstract void startLeading();

    /** Called just before the wiring gets a reply. */
    void replyArrived() {}

    /** As a real replica does, it first catches up with all that has been written. */
    public final void lead() {
        catchUp();
        leading = true;
        startLeading();
    }

    /** Whether it has become the leader. A crash does not change this. */
    public final boolean isLeader() {
        return leading;
    }

    public final boolean isAlive() {
        return alive;
    }

    public final void onCrash(Runnable listener) {
        onCrash = listener;
    }

    /** Stops the replica as if its process had been killed: nothing that it has scheduled will run. */
    public final void crash() {
        if (alive) {
            alive = false;
            watches.forEach(InMemoryWatch::close);
            onCrash.run();
        }
    }

    /**
     * The replica's watches of a kind. There can be several, since the controller watches some kinds with two
     * selectors.
     */
    public final List<InMemoryWatch> watches(Class<? extends HasMetadata> kind) {
        return watches.stream().filter(watch -> watch.kind() == kind).toList();
    }

    final InMemoryWatch watch(
            Class<? extends HasMetadata> kind, Predicate<StoredObject> listed, InMemoryWatch.Handler handler) {
        var watch = new InMemoryWatch(cluster, kind, handler);
        watches.add(watch);
        watch.start(listed);
        return watch;
    }

    final void catchUp() {
        List.copyOf(watches).forEach(InMemoryWatch::catchUp);
    }

    final void schedule(TaskKind taskKind, Runnable task) {
        schedule(taskKind, cluster.faults().delay(taskKind), task);
    }

    final void schedule(TaskKind taskKind, Duration delay, Runnable task) {
        cluster.clock().after(taskKind, delay, () -> {
            if (alive) {
                task.run();
            }
        });
    }

    /** The production write lanes on this replica's connection. They send only while it leads. */
    final Writer newWriter() {
        return new Writer(new InMemoryTransport(), () -> leading && alive ? Transport.DEADLINE : Duration.ZERO);
    }

    /** Hands each request to the cluster's {@link Faults}. */
    private final class InMemoryTransport implements Transport {
        @Override
        public CompletableFuture<Reply> send(Request request, Duration deadline) {
            var call = new PendingCall(request, deadline);
            cluster.faults().transmit(call);
            return call.result;
        }

        @Override
        public void after(Duration delay, Runnable task) {
            schedule(TaskKind.TIMER, delay, task);
        }

        @Override
        public long nanoTime() {
            return cluster.clock().nanoTime();
        }
    }

    /** A request of this replica that has no reply yet. */
    private final class PendingCall implements ApiCall {
        private final Request request;
        private final Duration deadline;
        private final CompletableFuture<Reply> result = new CompletableFuture<>();

        PendingCall(Request request, Duration deadline) {
            this.request = request;
            this.deadline = deadline;
        }

        @Override
        public Request request() {
            return request;
        }

        @Override
        public Author author() {
            return author;
        }

        @Override
        public Duration deadline() {
            return deadline;
        }

        @Override
        public void proceed() {
            schedule(TaskKind.NETWORK, () -> {
                Reply reply = cluster.faults().intercept(this);
                replyAfter(cluster.faults().delay(TaskKind.NETWORK), reply);
            });
        }

        @Override
        public Reply serve() {
            return cluster.apiServer().handle(author, request);
        }

        @Override
        public void replyAfter(Duration delay, Reply reply) {
            schedule(TaskKind.NETWORK, delay, () -> {
                replyArrived();
                result.complete(reply);
            });
        }

        @Override
        public void crashCaller() {
            crash();
        }
    }
}
