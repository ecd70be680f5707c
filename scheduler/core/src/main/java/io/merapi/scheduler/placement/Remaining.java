package io.merapi.scheduler.placement;

import io.merapi.scheduler.model.Minimum;
import java.util.HashMap;
import java.util.Map;

/** Counts a minimum down as pods are chosen for it, and up again as choices are taken back. */
final class Remaining {
    private final Minimum minimum;
    private final Map<String, Integer> chosen = new HashMap<>();
    private int anyRole;
    private int total;

    Remaining(Minimum minimum) {
        this.minimum = minimum;
        this.anyRole = minimum.anyRole();
        this.total = minimum.total();
    }

    int total() {
        return total;
    }

    /** How many more pods of the role there must be. */
    int owed(String role) {
        return Math.max(0, minimum.of(role) - chosen.getOrDefault(role, 0));
    }

    /** How many more pods of the role would count. */
    int roomFor(String role) {
        return owed(role) + anyRole;
    }

    void add(String role, int pods) {
        int owedBefore = owed(role);
        chosen.merge(role, pods, Integer::sum);
        anyRole -= pods - (owedBefore - owed(role));
        total -= pods;
    }
}
