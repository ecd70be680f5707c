package io.merapi.scheduler.service;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Backoff;
import io.merapi.api.ObjectRef;
import io.merapi.client.Lane;
import io.merapi.client.Request;
import io.merapi.client.Write;
import io.merapi.client.Writer;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Sees a bind through to a certain outcome. A bind whose reply was lost may have succeeded, so the core hears of a refusal, and
 * gives up the room, only once the pod is known to be unbound.
 */
final class Binder {
    private static final int TRIES = 3;
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5));

    private final Writer writer;

    private final Inbox inbox;
    private final Metrics metrics;
    private final InstantSource clock;

    Binder(Writer writer, Inbox inbox, Metrics metrics, InstantSource clock) {
        this.writer = writer;

        this.inbox = inbox;
        this.metrics = metrics;
        this.clock = clock;
    }

    /** Not the key of the pod's condition, or a condition that hangs would hold up the bind. */
    static String key(ObjectRef pod) {
        return "bind/" + pod.uid();
    }

    Write bind(Effect.Bind bind) {
        writer.cancel(bind.pod().uid());
        return attempt(bind, 1);
    }

    private Write attempt(Effect.Bind bind, int tries) {
        var sent = new AtomicLong();
        return new Write(
                Lane.DECISIONS,
                bind.gang(),
                key(bind.pod()),
                () -> {
                    sent.set(System.nanoTime());
                    return Requests.bind(bind);
                },
                reply -> {
                    if (reply.ok()) {
                        metrics.bound(bind, Duration.ofNanos(System.nanoTime() - sent.get()));
                        writer.submit(Dispatcher.EVENTS.event(
                                Pod.class,
                                bind.pod(),
                                false,
                                "Scheduled",
                                "Bound " + bind.pod() + " to " + bind.node(),
                                clock.instant()));
                    } else if (reply.status() == 429 || (reply.transientFailure() && tries < TRIES)) {
                        later(tries, attempt(bind, tries + 1));
                    } else {
                        writer.submit(check(bind, reply.message(), 1));
                    }
                });
    }

    /** If the pod turns out bound or gone, the watch will say so. */
    private Write check(Effect.Bind bind, String cause, int tries) {
        return new Write(
                Lane.DECISIONS, bind.gang(), key(bind.pod()), () -> Request.get(Requests.path(bind.pod())), reply -> {
                    if (reply.ok()
                            && reply.as(JsonNode.class)
                                    .path("spec")
                                    .path("nodeName")
                                    .asText()
                                    .isEmpty()) {
                        metrics.refused();
                        inbox.add(new Change.BindRefused(bind.pod().uid(), cause));
                    } else if (!reply.ok() && !reply.notFound()) {
                        later(tries, check(bind, cause, tries + 1));
                    }
                });
    }

    private void later(int failures, Write write) {
        writer.submitAfter(RETRY.after(failures), write);
    }
}
