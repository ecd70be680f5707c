package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.resources.ResourceIndex;
import java.util.Comparator;
import java.util.List;

/**
 * Splits a placement attempt into one for each CPU architecture, for a gang whose pods must all run on the same one.
 */
final class PerArchitecturePlacer {
    private PerArchitecturePlacer() {}

    /**
     * For a gang that must stay on one CPU architecture, one attempt for each architecture that it may use. Those that
     * its queue prefers go first, then those with the most free CPU. Empty if there is nothing to choose.
     */
    static List<PlacementAttempt> of(PlacementAttempt attempt, Gang gang) {
        if (!gang.architectures().isSingle() || attempt.request.podSets().isEmpty()) {
            return List.of();
        }
        String inUse = gang.architectureInUse();
        List<String> usable =
                attempt.pools().stream().map(Pool::architecture).distinct().toList();
        List<String> names = inUse.isEmpty() ? usable : List.of(inUse);
        if (usable.size() <= 1 && names.containsAll(usable)) {
            return List.of();
        }
        return names.stream()
                .map(attempt::onArchitecture)
                .sorted(Comparator.<PlacementAttempt>comparingDouble(one -> -one.pools().stream()
                                .mapToDouble(pool -> attempt.framework.poolScore(attempt.queue, pool))
                                .max()
                                .orElse(0))
                        .thenComparingLong(
                                one -> -Pool.sum(one.pools(), Pool::free).get(ResourceIndex.CPU)))
                .toList();
    }
}
