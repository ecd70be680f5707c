package io.merapi.scheduler.feature;

import io.merapi.scheduler.cache.Gang;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** When each gang must be reconciled again even if nothing happens to it, such as at the end of a back-off. */
public final class GangTimers {
    private final Map<Gang, Instant> times = new HashMap<>();
    private final NavigableMap<Instant, Set<Gang>> gangs = new TreeMap<>();

    public @Nullable Instant next() {
        return gangs.isEmpty() ? null : gangs.firstKey();
    }

    public List<Gang> due(Instant now) {
        return gangs.headMap(now, true).values().stream().flatMap(Set::stream).toList();
    }

    /** Only a gang's earliest time is kept. */
    void schedule(Gang gang, Instant time) {
        Instant earlier = times.get(gang);
        if (earlier == null || time.isBefore(earlier)) {
            cancel(gang);
            times.put(gang, time);
            gangs.computeIfAbsent(time, _ -> new LinkedHashSet<>()).add(gang);
        }
    }

    void cancel(Gang gang) {
        Instant time = times.remove(gang);
        if (time != null) {
            gangs.computeIfPresent(time, (_, due) -> due.remove(gang) && due.isEmpty() ? null : due);
        }
    }
}
