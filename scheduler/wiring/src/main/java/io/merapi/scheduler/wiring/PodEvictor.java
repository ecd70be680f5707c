package io.merapi.scheduler.wiring;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Backoff;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Write;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Evicts the victims of one gang. It gives all of them the DisruptionTarget condition, and deletes them only once every
 * one of those writes has succeeded.
 */
final class PodEvictor {
    private static final Logger LOG = LoggerFactory.getLogger(PodEvictor.class);
    private static final int MAX_ATTEMPTS = 5;
    private static final Backoff RETRY = new Backoff(Duration.ofMillis(100), Duration.ofSeconds(5));

    private final Writer writer;

    private final ChangeQueue changeQueue;
    private final SchedulerMetrics metrics;
    private final InstantSource clock;

    PodEvictor(Writer writer, ChangeQueue changeQueue, SchedulerMetrics metrics, InstantSource clock) {
        this.writer = writer;

        this.changeQueue = changeQueue;
        this.metrics = metrics;
        this.clock = clock;
    }

    Stream<Write> evict(Effect.Evict evict) {
        metrics.evicting(evict);
        var unanswered = new AtomicInteger(evict.pods().size());
        var anyFailed = new AtomicBoolean();
        return evict.pods().stream()
                .map(pod -> writeWithRetries(
                        evict,
                        pod,
                        () -> EffectRequests.disruptionTarget(pod, evict.message(), clock.instant()),
                        1,
                        marked -> {
                            anyFailed.compareAndSet(false, !marked);
                            if (unanswered.decrementAndGet() > 0) {
                                return;
                            }
                            if (!anyFailed.get()) {
                                delete(evict);
                            } else if (evict.preemption()) {
                                unmark(evict);
                            } else {
                                evict.pods().forEach(this::failed);
                            }
                        }));
    }

    /**
     * Clears the condition after a partial failure. The preemptor will choose other victims, and a condition that
     * stayed would get this gang evicted as well.
     */
    private void unmark(Effect.Evict evict) {
        var unanswered = new AtomicInteger(evict.pods().size());
        writer.submit(evict.pods().stream()
                .map(pod -> writeWithRetries(
                        evict, pod, () -> EffectRequests.clearDisruptionTarget(pod, clock.instant()), 1, _ -> {
                            if (unanswered.decrementAndGet() == 0) {
                                evict.pods().forEach(this::failed);
                            }
                        }))
                .toList());
    }

    private void delete(Effect.Evict evict) {
        writer.submit(evict.pods().stream()
                .map(pod -> writeWithRetries(
                        evict, pod, () -> Request.delete(EffectRequests.podPath(pod), pod.uid()), 1, deleted -> {
                            if (deleted) {
                                writer.submit(EffectExecutor.EVENTS.event(
                                        Pod.class, pod, true, "Evict", evict.message(), clock.instant()));
                            } else {
                                failed(pod);
                            }
                        }))
                .toList());
        Optional.ofNullable(evict.group())
                .ifPresent(group -> writer.submit(EffectExecutor.EVENTS.event(
                        PodGroup.class, group, false, "Evict", evict.message(), clock.instant())));
    }

    private void failed(ObjectRef pod) {
        changeQueue.add(new Change.EvictionFailed(pod.uid()));
    }

    /**
     * A pod that was deleted or replaced counts as a success. The write has a key of its own, so that the pod's
     * deletion does not cancel it and leave {@code outcome} uncalled.
     */
    private Write writeWithRetries(
            Effect.Evict evict, ObjectRef pod, Supplier<Request> request, int attempt, Consumer<Boolean> outcome) {
        return new Write(Lane.DECISIONS, evict.gang(), "evict/" + pod.uid(), request, reply -> {
            if (reply.ok()
                    || reply.notFound()
                    || reply.conflict()
                    || reply.message().contains("metadata.uid")) {
                outcome.accept(true);
            } else if (reply.transientFailure() && attempt < MAX_ATTEMPTS) {
                writer.submitAfter(RETRY.after(attempt), writeWithRetries(evict, pod, request, attempt + 1, outcome));
            } else {
                LOG.warn("Pod {} could not be evicted: {}", pod, ObjectLog.oneLine(reply.message()));
                outcome.accept(false);
            }
        });
    }
}
