package io.merapi.controller.core.queue;

import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.controller.core.GroupFact;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** How many PodGroups each queue has in each phase. Not safe for concurrent use. */
public final class GroupTally {
    private record Bucket(String queue, PodGroupPhase phase) {}

    private final Map<Bucket, Integer> counts = new HashMap<>();

    public void add(GroupFact group) {
        change(group, 1);
    }

    public void remove(GroupFact group) {
        change(group, -1);
    }

    private void change(GroupFact group, int by) {
        counts.merge(new Bucket(group.spec().queueOrDefault(), group.phase()), by, (a, b) -> a + b == 0 ? null : a + b);
    }

    public int count(String queue, PodGroupPhase phase) {
        return counts.getOrDefault(new Bucket(queue, phase), 0);
    }

    public boolean isEmpty(String queue) {
        return Arrays.stream(PodGroupPhase.values()).allMatch(phase -> count(queue, phase) == 0);
    }
}
