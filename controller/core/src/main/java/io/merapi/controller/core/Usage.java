package io.merapi.controller.core;

import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.PodResources;
import io.merapi.api.Quantities;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** What pods take, in amounts, and its spelling in minResources, which is that of a ResourceQuota. */
public record Usage(long pods, Map<String, Long> requests, Map<String, Long> limits) {
    public static final Usage NONE = new Usage(0, Map.of(), Map.of());

    /** A quota counts the limits of these alone. */
    private static final Set<String> LIMITED = Set.of(Quantities.CPU, Quantities.MEMORY, "ephemeral-storage");

    public static Usage of(PodSpec pod) {
        return new Usage(1, Map.copyOf(PodResources.requests(pod)), Map.copyOf(PodResources.limits(pod)));
    }

    /** One pod's part of the minResources of so many like pods. Throws {@link IllegalArgumentException} if they are malformed. */
    public static Usage ofEach(Map<String, Quantity> minResources, int pods) {
        return new Usage(1, part(minResources, "requests.", pods), part(minResources, "limits.", pods));
    }

    private static Map<String, Long> part(Map<String, Quantity> quota, String prefix, int pods) {
        var each = new HashMap<String, Long>();
        quota.forEach((key, quantity) -> {
            if (key.startsWith(prefix)) {
                String resource = key.substring(prefix.length());
                each.put(resource, Quantities.amount(resource, quantity) / pods);
            }
        });
        return each;
    }

    public Usage plus(Usage each, long count) {
        return count == 0
                ? this
                : new Usage(
                        pods + each.pods * count, sum(requests, each.requests, count), sum(limits, each.limits, count));
    }

    /** Saturates: an amount beyond counting fits nowhere either way. */
    private static Map<String, Long> sum(Map<String, Long> base, Map<String, Long> each, long count) {
        var total = new HashMap<>(base);
        each.forEach((resource, amount) -> {
            try {
                total.merge(resource, Math.multiplyExact(amount, count), Math::addExact);
            } catch (ArithmeticException e) {
                total.put(resource, Long.MAX_VALUE);
            }
        });
        return total;
    }

    public Map<String, Quantity> asMinResources() {
        var quota = new TreeMap<String, Quantity>();
        if (pods > 0) {
            var count = new Quantity(Long.toString(pods));
            quota.put(Quantities.PODS, count);
            quota.put("count/pods", count);
        }
        Quantities.quantities(requests).forEach((resource, quantity) -> {
            quota.put(resource, quantity);
            quota.put("requests." + resource, quantity);
        });
        Quantities.quantities(limits).forEach((resource, quantity) -> {
            if (LIMITED.contains(resource)) {
                quota.put("limits." + resource, quantity);
            }
        });
        return quota;
    }
}
