package io.merapi.controller.wiring.write;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.ObjectRef;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.EventRecorder;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Write;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.PlannedWrite;
import io.merapi.controller.wiring.runtime.ControllerClock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Queues planned writes and Kubernetes events for the API server, without waiting for replies. */
public final class WriteSender {
    private final WriteSink sink;
    private final BooleanSupplier leading;
    private final ControllerClock tasks;

    /** The component has Volcano's name, which existing dashboards and alerts filter by. */
    private final EventRecorder events = new EventRecorder("vc-controller-manager");

    public WriteSender(WriteSink sink, BooleanSupplier leading, ControllerClock tasks) {
        this.sink = sink;
        this.leading = leading;
        this.tasks = tasks;
    }

    /**
     * Queues one write.
     *
     * @param owner whose write it is; the owners in a lane take turns
     * @param onReply runs on the {@link ControllerClock} and not on the network's event loop, so it may take locks
     */
    public void send(Lane lane, String owner, PlannedWrite action, Supplier<Request> request, Consumer<Reply> onReply) {
        sink.submit(
                action,
                new Write(
                        lane,
                        owner,
                        key(owner, action),
                        request,
                        reply -> tasks.after(Duration.ZERO, () -> onReply.accept(reply))));
    }

    /** Like {@link #send}, for a request that is slow to build. It is built first, on {@link ControllerClock#slow}. */
    public void sendSlow(
            Lane lane, String owner, PlannedWrite action, Supplier<Request> request, Consumer<Reply> onReply) {
        CompletableFuture<Request> built = CompletableFuture.supplyAsync(request, tasks.slow());
        var _ = built.whenComplete((_, _) -> send(lane, owner, action, built::join, onReply));
    }

    /** Returns false if the write has been sent already. */
    public boolean cancel(String owner, PlannedWrite action) {
        return sink.cancel(key(owner, action));
    }

    private static String key(String owner, PlannedWrite action) {
        return owner + "/" + action.key();
    }

    /** A standby replica records nothing, because the leader sees the same objects and records the same events. */
    public void recordEvent(Class<? extends HasMetadata> kind, ObjectRef about, EventContent event) {
        if (leading.getAsBoolean()) {
            sink.submitEvent(events.event(kind, about, event.warning(), event.reason(), event.message(), tasks.now()));
        }
    }

    /** For an owner of any kind, including one that has no Java type here. */
    public void recordEvent(String namespace, OwnerReference about, EventContent event) {
        if (leading.getAsBoolean()) {
            var ref = new ObjectRef(namespace, about.getName(), about.getUid());
            sink.submitEvent(events.event(
                    about.getApiVersion(),
                    about.getKind(),
                    ref,
                    event.warning(),
                    event.reason(),
                    event.message(),
                    tasks.now()));
        }
    }
}
