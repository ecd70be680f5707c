package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.EventRecorder;
import io.merapi.client.Lane;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.client.Write;
import io.merapi.client.Writer;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import io.vertx.core.Vertx;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts each effect of a plan in its lane, and tells the core of the writes that failed. */
final class Dispatcher {
    static final EventRecorder EVENTS = new EventRecorder(Keys.SCHEDULER_NAME);

    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
    private static final Duration EVICTION_RETRY = Duration.ofSeconds(1);

    private final Writer writer;
    private final Binder binder;
    private final Vertx vertx;
    private final Inbox inbox;
    private final Metrics metrics;

    Dispatcher(Writer writer, Binder binder, Vertx vertx, Inbox inbox, Metrics metrics) {
        this.writer = writer;
        this.binder = binder;
        this.vertx = vertx;
        this.inbox = inbox;
        this.metrics = metrics;
    }

    void carryOut(List<Effect> effects) {
        if (!effects.isEmpty()) {
            writer.submit(effects.stream().map(this::write).toList());
        }
    }

    private Write write(Effect effect) {
        return switch (effect) {
            case Effect.Bind bind -> {
                metrics.assumed(bind);
                yield binder.bind(bind);
            }
            case Effect.Evict evict -> evict(evict);
            case Effect.ReportGroup report -> group(report);
            case Effect.ReportPod report -> pod(report);
            case Effect.ReportQueue report ->
                new Write(
                        Lane.STATUS,
                        "queues",
                        report.queue().uid(),
                        () -> Requests.queueReport(report),
                        orElse(
                                report.queue(),
                                new Change.QueueReportFailed(report.queue().name()),
                                () -> {}));
            case Effect.WarnQueue warning -> {
                LOG.warn("Queue {}: {}", warning.queue(), warning.message());
                yield EVENTS.event(
                        Queue.class, warning.queue(), true, warning.reason(), warning.message(), Instant.now());
            }
        };
    }

    private Write group(Effect.ReportGroup effect) {
        Optional.ofNullable(effect.waited()).ifPresent(metrics::started);
        return new Write(
                effect.admits() ? Lane.DECISIONS : Lane.STATUS,
                effect.gang(),
                effect.group().uid(),
                () -> Requests.groupReport(effect),
                orElse(effect.group(), new Change.GroupReportFailed(effect.group()), () -> {
                    if (effect.news()) {
                        effect.report()
                                .conditions()
                                .forEach(condition -> writer.submit(EVENTS.event(
                                        PodGroup.class,
                                        effect.group(),
                                        condition.type().equals(PodGroupCondition.UNSCHEDULABLE),
                                        condition.type(),
                                        condition.message(),
                                        Instant.now())));
                    }
                }));
    }

    private Write pod(Effect.ReportPod effect) {
        return new Write(
                Lane.POD_CONDITIONS,
                effect.gang(),
                effect.pod().uid(),
                () -> Requests.podReport(effect, Instant.now()),
                orElse(effect.pod(), new Change.PodReportFailed(effect.pod().uid()), () -> {
                    metrics.unschedulable();
                    writer.submit(EVENTS.event(
                            Pod.class,
                            effect.pod(),
                            true,
                            "FailedScheduling",
                            effect.report().message(),
                            Instant.now()));
                }));
    }

    private Write evict(Effect.Evict evict) {
        ObjectRef pod = evict.pod();
        LOG.info("Evicting pod {}: {}", pod, evict.message());
        var delete = new Write(
                Lane.DECISIONS,
                evict.gang(),
                pod.uid(),
                () -> Request.delete(Requests.path(pod), pod.uid()),
                evictionStep(pod, EVENTS.event(Pod.class, pod, true, "Evict", evict.message(), Instant.now())));
        return new Write(
                Lane.DECISIONS,
                evict.gang(),
                pod.uid(),
                () -> Requests.disruptionTarget(evict, Instant.now()),
                evictionStep(pod, delete));
    }

    private Consumer<Reply> evictionStep(ObjectRef pod, Write next) {
        return reply -> {
            if (reply.ok()) {
                writer.submit(next);
            } else if (!reply.notFound()) {
                LOG.warn("Pod {} could not be evicted: {}", pod, reply.message());
                vertx.setTimer(EVICTION_RETRY.toMillis(), _ -> inbox.add(new Change.EvictionFailed(pod.uid())));
            }
        };
    }

    private Consumer<Reply> orElse(ObjectRef object, Change failure, Runnable onSuccess) {
        return reply -> {
            if (reply.ok()) {
                onSuccess.run();
                return;
            }
            if (!reply.notFound() && !reply.conflict() && !reply.transientFailure()) {
                LOG.warn("The status of {} could not be written: {}", object, reply.message());
            }
            inbox.add(failure);
        };
    }
}
