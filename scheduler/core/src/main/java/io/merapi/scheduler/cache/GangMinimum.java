package io.merapi.scheduler.cache;

import io.merapi.scheduler.facts.PodGroupFacts;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;

/**
 * A number of pods, of which some must belong to certain tasks, as in minMember and minTaskMember. A role is a task's
 * name. The total is never below the sum for the roles.
 */
public record GangMinimum(int total, Map<String, Integer> roles) {
    public static final GangMinimum ONE = new GangMinimum(1, Map.of());

    /** As in Volcano, minTaskMember applies only if minMember is at least its sum. */
    static GangMinimum of(PodGroupFacts.Spec spec) {
        var roles = new TreeMap<>(spec.minTaskMember());
        roles.values().removeIf(count -> count == null || count <= 0);
        long sum = roles.values().stream().mapToLong(count -> count).sum();
        return new GangMinimum(Math.max(1, spec.minMember()), spec.minMember() >= sum ? roles : Map.of());
    }

    public boolean isMet() {
        return total == 0;
    }

    public int of(String role) {
        return roles.getOrDefault(role, 0);
    }

    /** How many of the pods may have any role. */
    public int anyRole() {
        return total - roles.values().stream().mapToInt(count -> count).sum();
    }

    /** What remains of the minimum once so many pods are there, in all and of each role. */
    public GangMinimum less(long pods, ToLongFunction<String> podsOfRole) {
        Map<String, Integer> remaining = new TreeMap<>();
        int sum = 0;
        for (var role : roles.entrySet()) {
            int missing = (int) Math.max(0, role.getValue() - podsOfRole.applyAsLong(role.getKey()));
            if (missing > 0) {
                remaining.put(role.getKey(), missing);
                sum += missing;
            }
        }
        return new GangMinimum((int) Math.max(sum, total - pods), remaining);
    }
}
