package io.merapi.controller.service;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.merapi.api.ObjectRef;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.EventRecorder;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Write;
import io.merapi.client.write.Writer;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.PlannedWrite;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Sends writes and events, and hands what follows from replies and timers to the {@link Chores}. */
public final class Outbox {

    private final Chores chores;
    private final Writer writer;
    private final BooleanSupplier leading;
    /** Under the name that dashboards and alerts made for Volcano look for. */
    private final EventRecorder events = new EventRecorder("vc-controller-manager");

    public Outbox(Writer writer, BooleanSupplier leading, Chores chores) {
        this.chores = chores;
        this.writer = writer;
        this.leading = leading;
    }

    /** The reply leaves the event loop first, so its handler may take locks. */
    void send(Lane lane, String owner, PlannedWrite plannedWrite, Supplier<Request> request, Consumer<Reply> onReply) {
        writer.submit(new Write(
                lane,
                owner,
                key(owner, plannedWrite),
                request,
                reply -> after(Duration.ZERO, () -> onReply.accept(reply))));
    }

    /** Builds the request first, on a thread that nothing else waits for. */
    void sendSlow(
            Lane lane, String owner, PlannedWrite plannedWrite, Supplier<Request> request, Consumer<Reply> onReply) {
        CompletableFuture<Request> built = CompletableFuture.supplyAsync(request, chores.slow());
        var _ = built.whenComplete((_, _) -> send(lane, owner, plannedWrite, built::join, onReply));
    }

    /** Says whether the change was still unsent. */
    boolean withdraw(String owner, PlannedWrite plannedWrite) {
        return writer.cancel(key(owner, plannedWrite));
    }

    private static String key(String owner, PlannedWrite plannedWrite) {
        return owner + "/" + plannedWrite.key();
    }

    /** What a standby notices, the leader has already told. */
    void record(Class<? extends HasMetadata> kind, ObjectRef about, EventContent eventContent) {
        if (leading.getAsBoolean()) {
            writer.submit(events.event(
                    kind, about, eventContent.warning(), eventContent.reason(), eventContent.message(), now()));
        }
    }

    void record(String namespace, OwnerReference about, EventContent eventContent) {
        if (leading.getAsBoolean()) {
            writer.submit(events.event(
                    about.getApiVersion(),
                    about.getKind(),
                    new ObjectRef(namespace, about.getName(), about.getUid()),
                    eventContent.warning(),
                    eventContent.reason(),
                    eventContent.message(),
                    now()));
        }
    }

    void after(Duration delay, Runnable task) {
        chores.after(delay, task);
    }

    void logFailure(String message, Throwable cause) {
        chores.logFailure(message, cause);
    }

    Instant now() {
        return chores.now();
    }
}
