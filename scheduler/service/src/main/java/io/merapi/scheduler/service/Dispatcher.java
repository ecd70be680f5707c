package io.merapi.scheduler.service;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.ApiPath;
import io.merapi.client.EventRecorder;
import io.merapi.client.Lane;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.client.Write;
import io.merapi.client.Writer;
import io.merapi.scheduler.claims.ClaimWrite;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.plan.Effect;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts each effect of a plan in its lane, and tells the core of the writes that failed. */
final class Dispatcher {
    static final EventRecorder EVENTS = new EventRecorder(Keys.SCHEDULER_NAME);

    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);

    private final Writer writer;
    private final Binder binder;
    private final Evictor evictor;
    private final Inbox inbox;
    private final Metrics metrics;
    private final InstantSource clock;

    Dispatcher(Writer writer, Binder binder, Evictor evictor, Inbox inbox, Metrics metrics, InstantSource clock) {
        this.writer = writer;
        this.binder = binder;
        this.evictor = evictor;
        this.inbox = inbox;
        this.metrics = metrics;
        this.clock = clock;
    }

    void carryOut(List<Effect> effects) {
        if (!effects.isEmpty()) {
            writer.submit(effects.stream().flatMap(this::writes).toList());
        }
    }

    private Stream<Write> writes(Effect effect) {
        return switch (effect) {
            case Effect.Bind bind -> {
                metrics.assumed(bind);
                yield Stream.of(binder.bind(bind));
            }
            // The core asks again until the watch shows it, so the reply is of no interest.
            case Effect.RecordCharge charge ->
                Stream.of(new Write(
                        Lane.STATUS,
                        charge.gang(),
                        "charge/" + charge.pod().uid(),
                        () -> Requests.charge(charge),
                        _ -> {}));
            case Effect.Evict evict -> evictor.evict(evict);
            case Effect.WriteClaim claim -> Stream.of(claim(claim));
            case Effect.ReadGroup read -> Stream.of(read(read));
            case Effect.ReportGroup report -> Stream.of(group(report));
            case Effect.ReportPod report -> Stream.of(pod(report));
            case Effect.ReportQueue report ->
                Stream.of(new Write(
                        Lane.STATUS,
                        "queues",
                        report.queue().uid(),
                        () -> Requests.queueReport(report),
                        orElse(
                                report.queue(),
                                new Change.QueueReportFailed(report.queue().name()),
                                () -> {})));
            case Effect.ReportGpuKind report ->
                Stream.of(new Write(
                        Lane.STATUS,
                        "queues",
                        report.kind().uid(),
                        () -> Requests.gpuKindReport(report),
                        orElse(
                                report.kind(),
                                new Change.GpuKindReportFailed(report.kind().name()),
                                () -> {})));
            case Effect.WarnPod warning ->
                Stream.of(EVENTS.event(
                        Pod.class, warning.pod(), true, warning.reason(), warning.message(), clock.instant()));
            case Effect.ReportFailure failure -> failure(failure);
            case Effect.WarnGroup warning ->
                Stream.of(EVENTS.event(
                        PodGroup.class, warning.group(), true, warning.reason(), warning.message(), clock.instant()));
            case Effect.WarnQueue warning -> {
                LOG.warn("Queue {}: {}", warning.queue(), warning.message());
                yield Stream.of(EVENTS.event(
                        Queue.class, warning.queue(), true, warning.reason(), warning.message(), clock.instant()));
            }
        };
    }

    private Stream<Write> failure(Effect.ReportFailure failure) {
        Effect.ReportFailure.Target target = failure.target();
        LOG.error(
                "{}: {}",
                target == null ? "Scheduling" : target.kind().getSimpleName() + " " + target.ref(),
                failure.message(),
                failure.cause());
        return target == null
                ? Stream.empty()
                : Stream.of(EVENTS.event(
                        target.kind(),
                        target.ref(),
                        true,
                        Wait.Reason.SCHEDULER_ERROR.word(),
                        failure.message(),
                        clock.instant()));
    }

    private Write read(Effect.ReadGroup effect) {
        ObjectRef group = effect.group();
        return new Write(
                Lane.DECISIONS,
                effect.gang(),
                "read/" + group.uid(),
                () -> Request.get(ApiPath.of(PodGroup.class, group.namespace(), group.name())),
                reply -> inbox.add(new Change.GroupRead(group, effect.arrivals(), terms(reply))));
    }

    private static GroupFacts.@Nullable Terms terms(Reply reply) {
        try {
            return reply.ok() ? GroupFacts.of(reply.as(PodGroup.class)).terms() : null;
        } catch (RuntimeException unreadable) {
            return null;
        }
    }

    /** After a conflict the watch brings the newer object, and the core works out the write again. */
    private Write claim(Effect.WriteClaim effect) {
        ClaimWrite write = effect.write();
        return new Write(
                Lane.DECISIONS,
                effect.gang(),
                write.object().uid() + "/" + write.patch().hashCode(),
                () -> Requests.claim(write),
                reply -> {
                    if (!reply.ok() && !reply.conflict() && !reply.notFound()) {
                        String cause = write.kind().getSimpleName() + " " + write.object() + " could not be written: "
                                + reply.message();
                        LOG.warn("{}", cause);
                        inbox.add(new Change.ClaimRefused(effect.podUid(), cause));
                    }
                });
    }

    private Write group(Effect.ReportGroup effect) {
        Optional.ofNullable(effect.waited()).ifPresent(metrics::started);
        return new Write(
                effect.urgent() ? Lane.DECISIONS : Lane.STATUS,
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
                                        clock.instant())));
                    }
                }));
    }

    private Write pod(Effect.ReportPod effect) {
        return new Write(
                Lane.POD_CONDITIONS,
                effect.gang(),
                effect.pod().uid(),
                () -> Requests.podReport(effect, clock.instant()),
                orElse(effect.pod(), new Change.PodReportFailed(effect.pod().uid()), () -> {
                    metrics.unschedulable();
                    writer.submit(EVENTS.event(
                            Pod.class,
                            effect.pod(),
                            true,
                            "FailedScheduling",
                            effect.report().message(),
                            clock.instant()));
                }));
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
