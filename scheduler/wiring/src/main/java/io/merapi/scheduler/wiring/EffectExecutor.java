package io.merapi.scheduler.wiring;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.nodereservation.NodeReservation;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupCondition;
import io.merapi.api.scheduling.Queue;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.EventRecorder;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Write;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.plan.Effect;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns each effect of a plan into writes in the right lane. When a write fails, it queues a change that tells the
 * core.
 */
final class EffectExecutor {
    static final EventRecorder EVENTS = new EventRecorder(Keys.SCHEDULER_NAME);

    private static final Logger LOG = LoggerFactory.getLogger(EffectExecutor.class);
    private static final ObjectLog QUEUE_LOG = ObjectLog.of(LOG, "Queue");

    private final Writer writer;
    private final PodBinder binder;
    private final PodEvictor evictor;
    private final PodReplacer replacer;
    private final ChangeQueue changeQueue;
    private final SchedulerMetrics metrics;
    private final InstantSource clock;

    EffectExecutor(Writer writer, ChangeQueue changeQueue, SchedulerMetrics metrics, InstantSource clock) {
        this.writer = writer;
        this.binder = new PodBinder(writer, changeQueue, metrics, clock);
        this.evictor = new PodEvictor(writer, changeQueue, metrics, clock);
        this.replacer = new PodReplacer(writer, changeQueue, clock);
        this.changeQueue = changeQueue;
        this.metrics = metrics;
        this.clock = clock;
    }

    void execute(List<Effect> effects) {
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
            // The core repeats this effect until the watch shows the annotations, so the reply can be ignored.
            case Effect.AnnotateBoundPod annotate ->
                Stream.of(new Write(
                        Lane.STATUS,
                        annotate.gang(),
                        "charge/" + annotate.pod().uid(),
                        () -> EffectRequests.annotateBoundPod(annotate),
                        _ -> {}));
            // This one is repeated in the same way.
            case Effect.WithdrawVgpus withdraw ->
                Stream.of(new Write(
                        Lane.DECISIONS,
                        withdraw.gang(),
                        "vgpus/" + withdraw.pod().uid(),
                        () -> EffectRequests.withdrawVgpus(withdraw),
                        _ -> {}));
            // So is this one. With no grace at all, the pod would be removed before its kubelet has stopped it.
            case Effect.EndGracePeriod end ->
                Stream.of(new Write(
                        Lane.DECISIONS,
                        end.gang(),
                        "grace/" + end.pod().uid(),
                        () -> Request.deleteWithin(
                                EffectRequests.podPath(end.pod()), end.pod().uid(), 1),
                        _ -> {}));
            case Effect.Evict evict -> evictor.evict(evict);
            case Effect.ReplacePods replace -> Stream.of(replacer.replace(replace));
            case Effect.WriteClaim claim -> Stream.of(writeClaim(claim));
            case Effect.ReadPodGroup read -> Stream.of(readPodGroup(read));
            case Effect.UpdatePodGroupStatus update -> Stream.of(updatePodGroupStatus(update));
            case Effect.MarkPodUnschedulable update -> Stream.of(markUnschedulable(update));
            case Effect.UpdateQueueStatus update ->
                Stream.of(new Write(
                        Lane.STATUS,
                        "queues",
                        update.queue().uid(),
                        () -> EffectRequests.queueStatus(update),
                        onStatusReply(
                                update.queue(),
                                new Change.QueueStatusWriteFailed(update.queue().name()),
                                () -> {})));
            case Effect.UpdateGpuKindStatus update ->
                Stream.of(new Write(
                        Lane.STATUS,
                        "queues",
                        update.kind().uid(),
                        () -> EffectRequests.gpuKindStatus(update),
                        onStatusReply(
                                update.kind(),
                                new Change.GpuKindStatusWriteFailed(
                                        update.kind().name()),
                                () -> {})));
            case Effect.UpdateNodeReservationStatus update ->
                Stream.of(new Write(
                        Lane.STATUS,
                        "queues",
                        update.reservation().uid(),
                        () -> EffectRequests.nodeReservationStatus(update),
                        onStatusReply(
                                update.reservation(),
                                new Change.NodeReservationStatusWriteFailed(
                                        update.reservation().name()),
                                () -> {})));
            case Effect.RecordNodeReservationWarning warning -> {
                ObjectLog.of(LOG, "NodeReservation").warn(warning.reservation(), warning.message());
                yield Stream.of(EVENTS.event(
                        NodeReservation.class,
                        warning.reservation(),
                        true,
                        warning.reason(),
                        warning.message(),
                        clock.instant()));
            }
            case Effect.RecordPodWarning warning ->
                Stream.of(EVENTS.event(
                        Pod.class, warning.pod(), true, warning.reason(), warning.message(), clock.instant()));
            case Effect.ReportFailure failure -> reportFailure(failure);
            case Effect.RecordPodGroupWarning warning ->
                Stream.of(EVENTS.event(
                        PodGroup.class, warning.group(), true, warning.reason(), warning.message(), clock.instant()));
            case Effect.RecordQueueWarning warning -> {
                QUEUE_LOG.warn(warning.queue(), warning.message());
                yield Stream.of(EVENTS.event(
                        Queue.class, warning.queue(), true, warning.reason(), warning.message(), clock.instant()));
            }
        };
    }

    private Stream<Write> reportFailure(Effect.ReportFailure failure) {
        Effect.ReportFailure.InvolvedObject target = failure.target();
        LOG.error(
                "{}: {}",
                target == null ? "Scheduling" : target.kind().getSimpleName() + " " + target.ref(),
                ObjectLog.oneLine(failure.message()),
                failure.cause());
        return target == null
                ? Stream.empty()
                : Stream.of(EVENTS.event(
                        target.kind(),
                        target.ref(),
                        true,
                        WaitReason.Code.SCHEDULER_ERROR.wire(),
                        failure.message(),
                        clock.instant()));
    }

    private Write readPodGroup(Effect.ReadPodGroup effect) {
        ObjectRef group = effect.group();
        return new Write(
                Lane.DECISIONS,
                effect.gang(),
                "read/" + group.uid(),
                () -> Request.get(ApiPath.of(PodGroup.class, group.namespace(), group.name())),
                reply -> changeQueue.add(new Change.PodGroupRead(group, effect.podsSeen(), specOf(reply))));
    }

    private static PodGroupFacts.@Nullable Spec specOf(Reply reply) {
        try {
            return reply.ok() ? PodGroupFacts.of(reply.as(PodGroup.class)).spec() : null;
        } catch (RuntimeException unreadable) {
            return null;
        }
    }

    /** A conflict is not a failure: the watch brings the newer object, and the core computes the write again. */
    private Write writeClaim(Effect.WriteClaim effect) {
        ClaimWrite write = effect.write();
        return new Write(
                Lane.DECISIONS,
                effect.gang(),
                write.object().uid() + "/" + write.patch().hashCode(),
                () -> EffectRequests.patchClaim(write),
                reply -> {
                    if (!reply.ok() && !reply.conflict() && !reply.notFound()) {
                        String cause = write.kind().getSimpleName() + " " + write.object() + " could not be written: "
                                + reply.message();
                        LOG.warn("{}", ObjectLog.oneLine(cause));
                        changeQueue.add(new Change.ClaimWriteFailed(effect.podUid(), cause));
                    }
                });
    }

    private Write updatePodGroupStatus(Effect.UpdatePodGroupStatus effect) {
        Optional.ofNullable(effect.waited()).ifPresent(metrics::gangStarted);
        return new Write(
                effect.urgent() ? Lane.DECISIONS : Lane.STATUS,
                effect.gang(),
                effect.group().uid(),
                () -> EffectRequests.podGroupStatus(effect),
                onStatusReply(effect.group(), new Change.PodGroupStatusWriteFailed(effect.group()), () -> {
                    if (effect.conditionChanged()) {
                        effect.status()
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

    private Write markUnschedulable(Effect.MarkPodUnschedulable effect) {
        return new Write(
                Lane.POD_CONDITIONS,
                effect.gang(),
                effect.pod().uid(),
                () -> EffectRequests.markUnschedulable(effect, clock.instant()),
                onStatusReply(
                        effect.pod(),
                        new Change.PodConditionWriteFailed(effect.pod().uid()),
                        () -> {
                            metrics.unschedulable();
                            writer.submit(EVENTS.event(
                                    Pod.class,
                                    effect.pod(),
                                    true,
                                    "FailedScheduling",
                                    effect.condition().message(),
                                    clock.instant()));
                        }));
    }

    private Consumer<Reply> onStatusReply(ObjectRef object, Change failure, Runnable onSuccess) {
        return reply -> {
            if (reply.ok()) {
                onSuccess.run();
                return;
            }
            if (!reply.notFound() && !reply.conflict() && !reply.transientFailure()) {
                LOG.warn("The status of {} could not be written: {}", object, ObjectLog.oneLine(reply.message()));
            }
            changeQueue.add(failure);
        };
    }
}
