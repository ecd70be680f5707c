package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.GangMinimum;
import java.util.HashMap;
import java.util.Map;

/** Counts a minimum down as pods are chosen for it, and up again as choices are taken back. */
final class MinMemberCountdown {
    private final GangMinimum gangMinimum;
    private final Map<String, Integer> chosen = new HashMap<>();
    private int anyRole;
    private int total;

    MinMemberCountdown(GangMinimum gangMinimum) {
        this.gangMinimum = gangMinimum;
        this.anyRole = gangMinimum.anyRole();
        this.total = gangMinimum.total();
    }

    int total() {
        return total;
    }

    /** How many more pods of the role there must be. */
    int required(String role) {
        return Math.max(0, gangMinimum.of(role) - chosen.getOrDefault(role, 0));
    }

    /** How many more pods of the role would count. */
    int countable(String role) {
        return required(role) + anyRole;
    }

    void add(String role, int pods) {
        int owedBefore = required(role);
        chosen.merge(role, pods, Integer::sum);
        anyRole -= pods - (owedBefore - required(role));
        total -= pods;
    }
}
