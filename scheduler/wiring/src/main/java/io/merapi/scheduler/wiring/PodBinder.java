package io.merapi.scheduler.wiring;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Backoff;
import io.merapi.api.ObjectRef;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Write;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Sees a bind through to a certain outcome. A bind whose reply was lost may have succeeded, so the core hears of a refusal, and
 * gives up the room, only once the pod is known to be unbound.
 */
final class PodBinder {
    private static final int MAX_ATTEMPTS = 3;
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5));

    private final Writer writer;

    private final ChangeQueue changeQueue;
    private final SchedulerMetrics metrics;
    private final InstantSource clock;

    PodBinder(Writer writer, ChangeQueue changeQueue, SchedulerMetrics metrics, InstantSource clock) {
        this.writer = writer;

        this.changeQueue = changeQueue;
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

    private Write attempt(Effect.Bind bind, int attempt) {
        var sent = new AtomicLong();
        return new Write(
                Lane.DECISIONS,
                bind.gang(),
                key(bind.pod()),
                () -> {
                    sent.set(System.nanoTime());
                    return EffectRequests.bind(bind);
                },
                reply -> {
                    if (reply.ok()) {
                        metrics.bound(bind, Duration.ofNanos(System.nanoTime() - sent.get()));
                        writer.submit(EffectExecutor.EVENTS.event(
                                Pod.class,
                                bind.pod(),
                                false,
                                "Scheduled",
                                "Bound " + bind.pod() + " to " + bind.node(),
                                clock.instant()));
                    } else if (reply.status() == 429 || (reply.transientFailure() && attempt < MAX_ATTEMPTS)) {
                        retryLater(attempt, attempt(bind, attempt + 1));
                    } else {
                        writer.submit(verify(bind, reply.message(), 1));
                    }
                });
    }

    /** If the pod turns out bound or gone, the watch will say so. */
    private Write verify(Effect.Bind bind, String cause, int attempt) {
        return new Write(
                Lane.DECISIONS,
                bind.gang(),
                key(bind.pod()),
                () -> Request.get(EffectRequests.podPath(bind.pod())),
                reply -> {
                    if (reply.ok()
                            && reply.as(JsonNode.class)
                                    .path("spec")
                                    .path("nodeName")
                                    .asText()
                                    .isEmpty()) {
                        metrics.bindFailed();
                        changeQueue.add(new Change.BindFailed(bind.pod().uid(), cause));
                    } else if (!reply.ok() && !reply.notFound()) {
                        retryLater(attempt, verify(bind, cause, attempt + 1));
                    }
                });
    }

    private void retryLater(int failures, Write write) {
        writer.submitAfter(RETRY.after(failures), write);
    }
}
