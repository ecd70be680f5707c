package io.merapi.controller.service;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.client.write.Lane;
import io.merapi.controller.core.facts.CommandFacts;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.queue.PodGroupCounts;
import io.merapi.controller.core.queue.QueueAction;
import io.merapi.controller.core.queue.QueuePlanner;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.Expectations;
import io.merapi.controller.core.write.PlannedWrite;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps each queue's parent and state, one write at a time, and its counters. */
public final class QueueDesk implements Commands.Audience {
    private static final Logger LOG = LoggerFactory.getLogger(QueueDesk.class);

    /** Groups change phase by the thousand, so a counter is corrected only once it has been wrong for this long. */
    private static final Duration COUNTER_HOLD = Duration.ofSeconds(1);

    /** How long after the latest Command one that opens a child waits for its parent to open. */
    private static final Duration PARENT_PATIENCE = Duration.ofSeconds(10);

    /** Its key is the queue's UID, or that of the Command to delete. */
    private record QueueWrite(String key, ObjectRef queue, String version) implements PlannedWrite {
        @Override
        public String backoffKey() {
            return queue.uid();
        }
    }

    private final Outbox outbox;
    private final Map<String, QueueStateFacts> queues;
    private final Primaries<Queue> primaries;
    private final Expectations<QueueWrite> expectations = new Expectations<>();
    private final PodGroupCounts groups = new PodGroupCounts();
    private final Map<String, List<CommandFacts>> commands = new HashMap<>();
    private final Map<String, Instant> countersDue = new HashMap<>();
    private Instant patientUntil = Instant.EPOCH;

    QueueDesk(Outbox outbox, Map<String, QueueStateFacts> queues, Primaries<Queue> primaries) {
        this.primaries = primaries;
        this.outbox = outbox;
        this.queues = queues;
    }

    /** Returns when to plan again if nothing happens meanwhile. */
    public synchronized Optional<Instant> plan(Queue queue) {
        var ref = ObjectRef.of(queue.getMetadata());
        var write = new QueueWrite(ref.uid(), ref, queue.getMetadata().getResourceVersion());
        QueueWrite earlier = expectations.pending(write.key());
        if (earlier != null && !earlier.version().equals(write.version())) {
            expectations.clear(write.key());
        }
        Instant now = outbox.now();
        Optional<String> complaint = LenientReader.complaint(queue);
        if (complaint.isPresent()) {
            LOG.warn("Queue {} is set aside until it changes: {}", ref, complaint.get());
            return Optional.empty();
        }
        if (expectations.allows(write, now)) {
            nextAction(QueueStateFacts.of(queue), ref.uid(), now).ifPresent(action -> send(write, action, now));
        }
        return Stream.of(
                        expectations.nextRetry(now),
                        count(queue, ref, now),
                        Optional.of(patientUntil).filter(end -> end.isAfter(now) && commands.containsKey(ref.name())))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder());
    }

    private Optional<QueueAction> nextAction(QueueStateFacts queue, String uid, Instant now) {
        QueueStateFacts parent = queues.get(queue.parentOrRoot());
        boolean empty = groups.isEmpty(queue.name());
        return commands.getOrDefault(queue.name(), List.of()).stream()
                .filter(command -> command.isFor(uid))
                .findFirst()
                .filter(command -> !now.isBefore(patientUntil) || !QueuePlanner.waitsForParent(command, parent))
                .map(command -> QueuePlanner.planCommand(command, queue, parent, empty))
                .or(() -> QueuePlanner.plan(queue, parent, empty));
    }

    /** Returns when to look at the counters again. They are ours alone, so their write needs no version. */
    private Optional<Instant> count(Queue queue, ObjectRef ref, Instant now) {
        ObjectNode correction = groups.statusPatch(ref.name(), queue.getStatus());
        if (correction.isEmpty()) {
            countersDue.remove(ref.name());
            return Optional.empty();
        }
        if (!countersDue
                .computeIfAbsent(ref.name(), _ -> now.plus(COUNTER_HOLD))
                .isAfter(now)) {
            countersDue.put(ref.name(), now.plus(COUNTER_HOLD));
            var patch = Map.of("metadata", Map.of("uid", ref.uid()), "status", correction);
            outbox.send(
                    Lane.PROGRESS,
                    "counters",
                    ref::uid,
                    () -> Request.mergePatch(ObjectRequests.path(Queue.class, ref) + "/status", patch),
                    _ -> {});
        }
        return Optional.ofNullable(countersDue.get(ref.name()));
    }

    private void send(QueueWrite ofQueue, QueueAction action, Instant now) {
        QueueWrite write = action instanceof QueueAction.DeleteCommand deleteCommand
                ? new QueueWrite(deleteCommand.command().ref().uid(), ofQueue.queue(), ofQueue.version())
                : ofQueue;
        if (expectations.allows(write, now)) {
            expectations.expect(write);
            outbox.send(
                    Lane.DECISIONS,
                    "queues",
                    write,
                    () -> request(write, action),
                    reply -> answered(write, action, reply));
        }
    }

    private static Request request(QueueWrite write, QueueAction action) {
        ObjectNode patch = Json.object();
        ObjectNode metadata = patch.putObject("metadata").put("resourceVersion", write.version());
        switch (action) {
            case QueueAction.SetParent(String parent) -> patch.putObject("spec").put("parent", parent);
            case QueueAction.MarkClosedByParent(boolean closed) ->
                metadata.putObject("annotations").put(QueueStateFacts.CLOSED_BY_PARENT, Boolean.toString(closed));
            case QueueAction.SetState(QueueState state) -> {
                return ObjectRequests.patchStatus(
                        Queue.class,
                        write.queue(),
                        write.version(),
                        Json.object().put("state", state.wire()));
            }
            case QueueAction.DeleteCommand deleteCommand -> {
                return ObjectRequests.delete(
                        Command.class, deleteCommand.command().ref());
            }
        }
        return Request.mergePatch(ObjectRequests.path(Queue.class, write.queue()), patch);
    }

    private synchronized void answered(QueueWrite write, QueueAction action, Reply reply) {
        if (reply.ok() && action instanceof QueueAction.DeleteCommand deleteCommand) {
            outbox.record(Queue.class, write.queue(), deleteCommand.event());
        }
        expectations
                .onReply(write, Outcomes.ofPatch(reply, write.version()), outbox.now())
                .ifPresent(trouble -> {
                    LOG.warn("Queue {} could not be updated, which will be retried: {}", write.queue(), trouble);
                    outbox.record(Queue.class, write.queue(), EventContent.warning("FailedUpdate", trouble));
                });
        wake(write.queue().name());
    }

    synchronized void groupChanged(@Nullable PodGroupStateFacts before, @Nullable PodGroupStateFacts after) {
        if (before != null
                && after != null
                && before.phase() == after.phase()
                && Objects.equals(before.spec().queue(), after.spec().queue())) {
            return;
        }
        Optional.ofNullable(after).ifPresent(groups::add);
        Optional.ofNullable(before).ifPresent(groups::remove);
        Stream.concat(Stream.ofNullable(before), Stream.ofNullable(after))
                .map(group -> group.spec().queueOrDefault())
                // A queue whose counters are due has a wake-up coming.
                .filter(queue -> !countersDue.containsKey(queue) || groups.isEmpty(queue))
                .forEach(this::wake);
    }

    @Override
    public synchronized void commandsChanged(ResourceID queue, List<CommandFacts> all) {
        commands.getOrDefault(queue.getName(), List.of()).stream()
                .filter(before -> !all.contains(before))
                .forEach(gone -> expectations.clear(gone.ref().uid()));
        commands.compute(queue.getName(), (_, _) -> all.isEmpty() ? null : all);
        patientUntil = outbox.now().plus(PARENT_PATIENCE);
        primaries.wake(queue);
    }

    @Override
    public Optional<String> uidOf(ResourceID queue) {
        return primaries.uidOf(queue);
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

    synchronized void sweep(Instant now) {
        expectations.expire(now).forEach(write -> wake(write.queue().name()));
    }

    /** The queue is deleted, being deleted or replaced. */
    public synchronized void gone(Queue queue) {
        expectations.clear(queue.getMetadata().getUid());
        countersDue.remove(queue.getMetadata().getName());
    }

    private void wake(String queue) {
        primaries.wake(new ResourceID(queue));
    }
}
