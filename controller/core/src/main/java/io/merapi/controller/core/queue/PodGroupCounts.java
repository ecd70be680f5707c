package io.merapi.controller.core.queue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.api.scheduling.QueueStatus;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How many PodGroups each queue has in each phase. Not safe for concurrent use. */
public final class PodGroupCounts {
    private record QueueAndPhase(String queue, PodGroupPhase phase) {}

    private final Map<QueueAndPhase, Integer> counts = new HashMap<>();

    public void add(PodGroupStateFacts group) {
        change(group, 1);
    }

    public void remove(PodGroupStateFacts group) {
        change(group, -1);
    }

    private void change(PodGroupStateFacts group, int by) {
        counts.merge(
                new QueueAndPhase(group.spec().queueOrDefault(), group.phase()),
                by,
                (a, b) -> a + b == 0 ? null : a + b);
    }

    public int count(String queue, PodGroupPhase phase) {
        return counts.getOrDefault(new QueueAndPhase(queue, phase), 0);
    }

    public boolean isEmpty(String queue) {
        return Arrays.stream(PodGroupPhase.values()).allMatch(phase -> count(queue, phase) == 0);
    }

    /** The merge patch that corrects the counters in a queue's status. It is empty if they are correct. */
    public ObjectNode statusPatch(String queue, @Nullable QueueStatus status) {
        ObjectNode patch = Json.object();
        for (PodGroupPhase phase : PodGroupPhase.values()) {
            int stored = status == null
                    ? 0
                    : switch (phase) {
                        case PENDING -> status.pending();
                        case INQUEUE -> status.inqueue();
                        case RUNNING -> status.running();
                        case UNKNOWN -> status.unknown();
                        case COMPLETED -> status.completed();
                    };
            int count = count(queue, phase);
            if (count != stored) {
                patch.put(phase.wire().toLowerCase(Locale.ROOT), count == 0 ? null : Integer.valueOf(count));
            }
        }
        return patch;
    }
}
