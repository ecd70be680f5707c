package io.merapi.controller.wiring.queue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.client.runtime.ObjectLog;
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
import io.merapi.controller.core.write.WriteOutcome;
import io.merapi.controller.wiring.command.CommandReceiver;
import io.merapi.controller.wiring.runtime.ControllerClock;
import io.merapi.controller.wiring.runtime.PrimaryCache;
import io.merapi.controller.wiring.runtime.ReconcileKey;
import io.merapi.controller.wiring.runtime.ResourceController;
import io.merapi.controller.wiring.runtime.UnreadableResources;
import io.merapi.controller.wiring.write.ObjectRequests;
import io.merapi.controller.wiring.write.WriteOutcomes;
import io.merapi.controller.wiring.write.WriteSender;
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

/**
 * Reconciles Queues: sets each one's parent and state, one write at a time, and keeps the PodGroup counters in its
 * status.
 */
public final class QueueController implements ResourceController<Queue>, CommandReceiver {
    private static final ObjectLog LOG = ObjectLog.of(QueueController.class, "Queue");

    /**
     * Thousands of PodGroups can change phase in a second, so the counters are written only once they have been wrong
     * for this long.
     */
    private static final Duration COUNTER_DELAY = Duration.ofSeconds(1);

    /**
     * A Command that opens a queue under a closed parent is refused only this long after the latest Command, because
     * another Command may be about to open the parent.
     */
    private static final Duration WAIT_FOR_PARENT = Duration.ofSeconds(10);

    private final PrimaryCache<Queue> queues;
    private final Map<String, QueueStateFacts> factsByName;
    private final WriteSender writes;
    private final ControllerClock tasks;
    private final Expectations<QueueWrite> expectations = new Expectations<>();
    private final PodGroupCounts podGroups = new PodGroupCounts();
    private final Map<String, List<CommandFacts>> commands = new HashMap<>();
    private final Map<String, Instant> countersDueAt = new HashMap<>();
    private Instant waitForParentUntil = Instant.EPOCH;

    /** {@code factsByName} is kept up to date by the caller's watch of queues. */
    public QueueController(
            PrimaryCache<Queue> queues,
            Map<String, QueueStateFacts> factsByName,
            WriteSender writes,
            ControllerClock tasks) {
        this.queues = queues;
        this.factsByName = factsByName;
        this.writes = writes;
        this.tasks = tasks;
    }

    @Override
    public Class<Queue> kind() {
        return Queue.class;
    }

    @Override
    public synchronized Optional<Instant> reconcile(Queue queue) {
        var ref = ObjectRef.of(queue.getMetadata());
        String version = queue.getMetadata().getResourceVersion();
        QueueWrite earlier = expectations.pending(ref.uid());
        if (earlier != null && !earlier.version().equals(version)) {
            expectations.clear(ref.uid());
        }
        if (UnreadableResources.warnIfUnreadable(queue, LOG)) {
            return Optional.empty();
        }
        Instant now = tasks.now();
        if (expectations.pending(ref.uid()) == null && !expectations.isBackingOff(ref.uid(), now)) {
            nextAction(QueueStateFacts.of(queue), ref.uid(), now)
                    .ifPresent(action -> send(new QueueWrite(ref, version, action), now));
        }
        return Stream.of(
                        expectations.nextRetry(now),
                        updateCounters(queue, ref, now),
                        Optional.of(waitForParentUntil)
                                .filter(end -> end.isAfter(now) && commands.containsKey(ref.name())))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder());
    }

    private Optional<QueueAction> nextAction(QueueStateFacts queue, String uid, Instant now) {
        QueueStateFacts parent = factsByName.get(queue.parentOrRoot());
        boolean empty = podGroups.isEmpty(queue.name());
        return commands.getOrDefault(queue.name(), List.of()).stream()
                .filter(command -> command.isFor(uid))
                .findFirst()
                .filter(command -> !now.isBefore(waitForParentUntil) || !QueuePlanner.waitsForParent(command, parent))
                .map(command -> QueuePlanner.planCommand(command, queue, parent, empty))
                .or(() -> QueuePlanner.plan(queue, parent, empty));
    }

    /** Returns when to check the counters again. Nobody else writes them, so the patch needs no resourceVersion. */
    private Optional<Instant> updateCounters(Queue queue, ObjectRef ref, Instant now) {
        ObjectNode counters = podGroups.statusPatch(ref.name(), queue.getStatus());
        if (counters.isEmpty()) {
            countersDueAt.remove(ref.name());
            return Optional.empty();
        }
        if (!countersDueAt
                .computeIfAbsent(ref.name(), _ -> now.plus(COUNTER_DELAY))
                .isAfter(now)) {
            countersDueAt.put(ref.name(), now.plus(COUNTER_DELAY));
            var patch = Map.of("metadata", Map.of("uid", ref.uid()), "status", counters);
            writes.send(
                    Lane.PROGRESS,
                    "counters",
                    ref::uid,
                    () -> Request.mergePatch(ObjectRequests.path(Queue.class, ref) + "/status", patch),
                    _ -> {});
        }
        return Optional.ofNullable(countersDueAt.get(ref.name()));
    }

    private void send(QueueWrite write, Instant now) {
        if (expectations.allows(write, now)) {
            LOG.debug(write.ref(), "planned " + write.action().getClass().getSimpleName());
            expectations.expect(write);
            writes.send(Lane.DECISIONS, "queues", write, write::request, reply -> onReply(write, reply));
        }
    }

    private synchronized void onReply(QueueWrite write, Reply reply) {
        WriteOutcome outcome = WriteOutcomes.ofPatch(reply, write.version());
        if (reply.ok() && write.action() instanceof QueueAction.DeleteCommand deletion) {
            LOG.info(write.ref(), deletion.event().message());
            writes.recordEvent(Queue.class, write.ref(), deletion.event());
        } else if (outcome.kind() == WriteOutcome.Kind.ACCEPTED
                && write.action() instanceof QueueAction.SetState(QueueState state)) {
            LOG.info(write.ref(), "entered state " + state.wire());
        }
        expectations.onReply(write, outcome, tasks.now()).ifPresent(failure -> {
            LOG.warn(write.ref(), "it could not be updated, which will be retried: " + failure);
            writes.recordEvent(Queue.class, write.ref(), EventContent.warning("FailedUpdate", failure));
        });
        enqueue(write.ref().name());
    }

    public synchronized void podGroupChanged(@Nullable PodGroupStateFacts before, @Nullable PodGroupStateFacts after) {
        if (before != null
                && after != null
                && before.phase() == after.phase()
                && Objects.equals(before.spec().queue(), after.spec().queue())) {
            return;
        }
        Optional.ofNullable(after).ifPresent(podGroups::add);
        Optional.ofNullable(before).ifPresent(podGroups::remove);
        Stream.concat(Stream.ofNullable(before), Stream.ofNullable(after))
                .map(group -> group.spec().queueOrDefault())
                // A queue with stale counters is already scheduled. An empty one may have to go from Closing to Closed
                // at once.
                .filter(queue -> !countersDueAt.containsKey(queue) || podGroups.isEmpty(queue))
                .forEach(this::enqueue);
    }

    @Override
    public synchronized void commandsChanged(ReconcileKey queue, List<CommandFacts> all) {
        commands.getOrDefault(queue.name(), List.of()).stream()
                .filter(before -> !all.contains(before))
                .forEach(deleted -> expectations.clear(deleted.ref().uid()));
        commands.compute(queue.name(), (_, _) -> all.isEmpty() ? null : all);
        waitForParentUntil = tasks.now().plus(WAIT_FOR_PARENT);
        queues.enqueue(queue);
    }

    @Override
    public Optional<String> uidOf(ReconcileKey queue) {
        return queues.uidOf(queue);
    }

    public synchronized int podGroupCount(String queue, PodGroupPhase phase) {
        return podGroups.count(queue, phase);
    }

    /** Children close and reopen with their parent. Each child's own change then enqueues the level below it. */
    public void enqueueWithChildren(String name) {
        enqueue(name);
        if (!name.equals(Keys.ROOT_QUEUE)) {
            factsByName.values().stream()
                    .filter(queue -> queue.parent().equals(name))
                    .forEach(child -> enqueue(child.name()));
        }
    }

    /** Reconciles again the queues whose last write was not seen back in time. */
    public synchronized void sweep(Instant now) {
        expectations.expire(now).forEach(write -> enqueue(write.ref().name()));
    }

    @Override
    public void onChanged(@Nullable Queue before, Queue after) {
        if (after.isMarkedForDeletion()) {
            onDeleted(after);
        }
    }

    @Override
    public synchronized void onDeleted(Queue last) {
        expectations.clear(last.getMetadata().getUid());
        countersDueAt.remove(last.getMetadata().getName());
    }

    private void enqueue(String queue) {
        queues.enqueue(ReconcileKey.clusterScoped(queue));
    }
}
