package io.merapi.controller.service;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.client.ApiPath;
import io.merapi.client.Lane;
import io.merapi.client.Reply;
import io.merapi.client.Request;
import io.merapi.controller.core.Attempts;
import io.merapi.controller.core.Change;
import io.merapi.controller.core.GroupFact;
import io.merapi.controller.core.Notice;
import io.merapi.controller.core.QueueFact;
import io.merapi.controller.core.queue.GroupTally;
import io.merapi.controller.core.queue.QueueAction;
import io.merapi.controller.core.queue.QueuePlanner;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps each queue's parent and state, one write at a time. */
@ControllerConfiguration(name = "queues")
final class QueueReconciler implements Reconciler<Queue> {
    private static final Logger LOG = LoggerFactory.getLogger(QueueReconciler.class);

    /** Its key is the queue's UID. */
    private record QueueWrite(String key, ObjectRef queue, String version) implements Change {}

    private final Outbox outbox;
    private final Map<String, QueueFact> queues;
    private final Wakeups<Queue> wakeups = new Wakeups<>(this::forget);
    private final Attempts<QueueWrite> attempts = new Attempts<>();
    private final GroupTally groups = new GroupTally();

    QueueReconciler(Outbox outbox, Map<String, QueueFact> queues) {
        this.outbox = outbox;
        this.queues = queues;
    }

    @Override
    public List<EventSource<?, Queue>> prepareEventSources(EventSourceContext<Queue> context) {
        return wakeups.attach(context);
    }

    @Override
    public synchronized UpdateControl<Queue> reconcile(Queue queue, Context<Queue> context) {
        wakeups.reconciling(ResourceID.fromResource(queue));
        var ref = ObjectRef.of(queue.getMetadata());
        var write = new QueueWrite(ref.uid(), ref, queue.getMetadata().getResourceVersion());
        QueueWrite earlier = attempts.underWay(write.key());
        if (earlier != null && !earlier.version().equals(write.version())) {
            attempts.close(write.key());
        }
        Instant now = Instant.now();
        Optional<String> complaint = LenientReader.complaint(queue);
        if (complaint.isPresent()) {
            LOG.warn("Queue {} is set aside until it changes: {}", ref, complaint.get());
        } else if (attempts.allows(write, now)) {
            QueueFact fact = QueueFact.of(queue);
            QueuePlanner.plan(fact, queues.get(fact.parentOrRoot()), groups.isEmpty(fact.name()))
                    .ifPresent(action -> send(write, action));
        }
        UpdateControl<Queue> control = UpdateControl.noUpdate();
        attempts.retryAt(write.key())
                .filter(now::isBefore)
                .ifPresent(
                        at -> control.rescheduleAfter(Duration.between(now, at).toMillis() + 1));
        return control;
    }

    private void send(QueueWrite write, QueueAction action) {
        attempts.begin(write);
        outbox.send(Lane.DECISIONS, "queues", write, () -> request(write, action), reply -> answered(write, reply));
    }

    private static Request request(QueueWrite write, QueueAction action) {
        String path = ApiPath.of(Queue.class, null, write.queue().name());
        ObjectNode patch = Json.object();
        ObjectNode metadata = patch.putObject("metadata").put("resourceVersion", write.version());
        switch (action) {
            case QueueAction.SetParent(String parent) -> patch.putObject("spec").put("parent", parent);
            case QueueAction.SetState(QueueState state) ->
                patch.putObject("status").put("state", state.wire());
            case QueueAction.MarkClosedByParent(boolean closed) ->
                metadata.putObject("annotations").put(QueueFact.CLOSED_BY_PARENT, Boolean.toString(closed));
        }
        return Request.mergePatch(patch.has("status") ? path + "/status" : path, patch);
    }

    private synchronized void answered(QueueWrite write, Reply reply) {
        attempts.answered(write, Outcomes.ofPatch(reply, write.version()), Instant.now())
                .ifPresent(trouble -> {
                    LOG.warn("Queue {} could not be updated, which will be retried: {}", write.queue(), trouble);
                    outbox.record(Queue.class, write.queue(), Notice.warning("FailedUpdate", trouble));
                });
        wake(write.queue().name());
    }

    synchronized void groupChanged(@Nullable GroupFact before, @Nullable GroupFact after) {
        if (after != null) {
            groups.add(after);
        }
        if (before != null) {
            groups.remove(before);
            if (groups.isEmpty(before.spec().queueOrDefault())) {
                wake(before.spec().queueOrDefault());
            }
        }
    }

    synchronized int groupCount(String queue, PodGroupPhase phase) {
        return groups.count(queue, phase);
    }

    /** Wakes the queues below it. A child whose own change is seen later is woken then, as its own news. */
    void queueChanged(String name) {
        wake(name);
        if (!name.equals(Keys.ROOT_QUEUE)) {
            queues.values().stream()
                    .filter(queue -> queue.parent().equals(name))
                    .forEach(child -> wake(child.name()));
        }
    }

    synchronized Optional<String> stall(Instant now) {
        List<QueueWrite> overdue = attempts.expire(now);
        overdue.forEach(write -> wake(write.queue().name()));
        return wakeups.stall(!overdue.isEmpty(), now);
    }

    private synchronized void forget(Queue queue) {
        attempts.close(queue.getMetadata().getUid());
    }

    private void wake(String queue) {
        wakeups.wake(new ResourceID(queue));
    }
}
