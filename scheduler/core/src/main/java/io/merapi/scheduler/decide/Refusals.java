package io.merapi.scheduler.decide;

import io.merapi.scheduler.model.QueueAccount;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Spares a backlog its votes: once a line is refused admission, so is any that asks for as much of the same queue and pools. */
final class Refusals {
    private static final int MOST_KEPT = 16;

    private final Map<QueueAccount, List<Line>> least = new HashMap<>();

    boolean cover(Line line) {
        for (Line refused : least.getOrDefault(line.key.queue(), List.of())) {
            if (asksNoMore(refused, line)) {
                // A line that fits no node is judged more leniently.
                return !line.hopeless;
            }
        }
        return false;
    }

    void add(Line line) {
        List<Line> kept = least.computeIfAbsent(line.key.queue(), _ -> new ArrayList<>());
        kept.removeIf(other -> asksNoMore(line, other));
        if (kept.size() < MOST_KEPT) {
            kept.add(line);
        }
    }

    private static boolean asksNoMore(Line line, Line other) {
        return line.asked.fitsIn(other.asked) && line.pools.equals(other.pools);
    }
}
