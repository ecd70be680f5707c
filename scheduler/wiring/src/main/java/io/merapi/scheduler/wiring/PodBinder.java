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
 * Sends a Binding, and retries until its outcome is certain. A Binding whose reply was lost may have succeeded. So the
 * core is told of a failure, and frees the pod's capacity, only after a read has shown the pod to be unbound.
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

    /**
     * The write key of a Binding. It differs from that of the pod's condition, so that a condition write that hangs
     * does not delay the Binding.
     */
    static String key(ObjectRef pod) {
        return "bind/" + pod.uid();
    }

    Write bind(Effect.Bind bind) {
        writer.cancel(bind.pod().uid());
        Write binding = sendBinding(bind, 1);
        return bind.vgpus() != null && bind.vgpus().locksNode()
                ? new VgpuNodeLocker(writer, clock).lockThen(binding, bind.node(), cause -> failed(bind, cause))
                : binding;
    }

    private Write sendBinding(Effect.Bind bind, int attempt) {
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
                        retryLater(attempt, sendBinding(bind, attempt + 1));
                    } else {
                        writer.submit(verify(bind, reply.message(), 1));
                    }
                });
    }

    /** Reads the pod after a failed Binding. If it is bound or deleted after all, the watch will tell the core. */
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
                        failed(bind, cause);
                    } else if (!reply.ok() && !reply.notFound()) {
                        retryLater(attempt, verify(bind, cause, attempt + 1));
                    }
                });
    }

    private void failed(Effect.Bind bind, String cause) {
        metrics.bindFailed();
        changeQueue.add(new Change.BindFailed(bind.pod().uid(), cause));
    }

    private void retryLater(int failures, Write write) {
        writer.submitAfter(RETRY.after(failures), write);
    }
}
