package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.GangMinimum;
import java.util.HashMap;
import java.util.Map;

/**
 * Counts how many pods a gang's minimum still lacks, in total and for each task, as pods are placed and removed again.
 */
final class MinMemberCountdown {
    private final GangMinimum minimum;
    private final Map<String, Integer> chosen = new HashMap<>();
    private int anyRole;
    private int total;

    MinMemberCountdown(GangMinimum minimum) {
        this.minimum = minimum;
        this.anyRole = minimum.anyRole();
        this.total = minimum.total();
    }

    int total() {
        return total;
    }

    /** How many more pods of this task its own minimum requires. */
    int required(String role) {
        return Math.max(0, minimum.of(role) - chosen.getOrDefault(role, 0));
    }

    /** How many more pods of this task would count toward the minimum. */
    int countable(String role) {
        return required(role) + anyRole;
    }

    void add(String role, int pods) {
        int requiredBefore = required(role);
        chosen.merge(role, pods, Integer::sum);
        anyRole -= pods - (requiredBefore - required(role));
        total -= pods;
    }
}
