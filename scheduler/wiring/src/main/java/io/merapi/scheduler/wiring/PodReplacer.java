package io.merapi.scheduler.wiring;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Lane;
import io.merapi.client.write.Write;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.facts.Change;
import io.merapi.scheduler.plan.Effect;
import java.time.InstantSource;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes waiting pods so that their owner creates them again for another kind of GPU. The kinds are written on the
 * PodGroup first, where admission reads them. Each pod is then read, and deleted only in that version, so a pod that
 * has got a node is never deleted.
 */
final class PodReplacer {
    private static final Logger LOG = LoggerFactory.getLogger(PodReplacer.class);

    /** A write of the pod's condition may come between the read and the deletion. */
    private static final int MAX_ATTEMPTS = 3;

    private final Writer writer;
    private final ChangeQueue changeQueue;
    private final InstantSource clock;

    PodReplacer(Writer writer, ChangeQueue changeQueue, InstantSource clock) {
        this.writer = writer;
        this.changeQueue = changeQueue;
        this.clock = clock;
    }

    Write replace(Effect.ReplacePods effect) {
        return write(effect, effect.group(), () -> EffectRequests.gpuReplacement(effect), reply -> {
            if (reply.ok()) {
                writer.submit(
                        effect.pods().stream().map(pod -> read(effect, pod, 1)).toList());
            } else {
                effect.pods().forEach(pod -> failed(pod, reply.message()));
            }
        });
    }

    private Write read(Effect.ReplacePods effect, ObjectRef pod, int attempt) {
        return write(effect, pod, () -> Request.get(EffectRequests.podPath(pod)), reply -> {
            if (!reply.ok() && !reply.notFound()) {
                failed(pod, reply.message());
            } else if (reply.ok() && reply.showsLiveObject(pod.uid())) {
                if (reply.as(JsonNode.class).at("/spec/nodeName").asText().isEmpty()) {
                    writer.submit(delete(effect, pod, reply.version(), attempt));
                } else {
                    failed(pod, "it has a node");
                }
            }
        });
    }

    private Write delete(Effect.ReplacePods effect, ObjectRef pod, String version, int attempt) {
        return write(effect, pod, () -> Request.delete(EffectRequests.podPath(pod), pod.uid(), version), reply -> {
            if (reply.ok()) {
                writer.submit(EffectExecutor.EVENTS.event(
                        Pod.class, pod, false, "Replaced", effect.message(), clock.instant()));
            } else if ((reply.conflict() || reply.transientFailure()) && attempt < MAX_ATTEMPTS) {
                writer.submit(read(effect, pod, attempt + 1));
            } else if (!reply.notFound()) {
                failed(pod, reply.message());
            }
        });
    }

    private void failed(ObjectRef pod, String cause) {
        LOG.warn("Pod {} could not be replaced: {}", pod, ObjectLog.oneLine(cause));
        changeQueue.add(new Change.EvictionFailed(pod.uid()));
    }

    private static Write write(
            Effect.ReplacePods effect, ObjectRef object, Supplier<Request> request, Consumer<Reply> onReply) {
        return new Write(Lane.DECISIONS, effect.gang(), "replace/" + object.uid(), request, onReply);
    }
}
