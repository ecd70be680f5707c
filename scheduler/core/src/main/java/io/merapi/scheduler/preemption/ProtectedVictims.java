package io.merapi.scheduler.preemption;

import io.merapi.api.WireValues;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.framework.EvictionProtections.Protection;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The victims that a failed plan needed and could not have, with what protects each.
 *
 * @param sparedTurn whether some gang was no candidate at all, because past use gave it its turn
 */
record ProtectedVictims(Map<VictimBundle, Protection> protections, boolean sparedTurn) {
    static final ProtectedVictims NONE = new ProtectedVictims(Map.of(), false);

    private static final int MAX_SETTINGS = 3;

    /** For the wait reason: the settings in the way, and when the last of them ends if all do. Empty if there are none. */
    String note() {
        if (protections.isEmpty()) {
            return sparedTurn ? "it may not reclaim from jobs whose turn it is by past use" : "";
        }
        return "the pods that it could evict are protected by "
                + protections.values().stream()
                        .map(Protection::protectedBy)
                        .distinct()
                        .sorted()
                        .limit(MAX_SETTINGS)
                        .collect(Collectors.joining(" and "))
                + (end().equals(Instant.MAX) ? "" : " until " + WireValues.formatTime(end()));
    }

    /** If the preemptor only has to wait for protections that no owner can extend: when it can evict each gang. */
    Map<Gang, Instant> evictableAt() {
        if (end().equals(Instant.MAX) || protections.values().stream().anyMatch(Protection::ownersChoice)) {
            return Map.of();
        }
        return protections.keySet().stream().collect(Collectors.toMap(bundle -> bundle.gang, _ -> end(), (a, _) -> a));
    }

    private Instant end() {
        return protections.values().stream()
                .map(Protection::end)
                .max(Comparator.naturalOrder())
                .orElse(Instant.MAX);
    }
}
