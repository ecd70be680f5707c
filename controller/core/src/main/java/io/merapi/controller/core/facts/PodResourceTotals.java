package io.merapi.controller.core.facts;

import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.pod.PartialPodSpec;
import io.merapi.api.resources.PodResources;
import io.merapi.api.resources.Quantities;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The summed requests and limits of some pods. It converts to a PodGroup's minResources, which uses the keys of a
 * ResourceQuota.
 */
public record PodResourceTotals(long pods, Map<String, Long> requests, Map<String, Long> limits) {
    public static final PodResourceTotals NONE = new PodResourceTotals(0, Map.of(), Map.of());

    /** A ResourceQuota supports limits.* only for these resources. */
    private static final Set<String> RESOURCES_WITH_QUOTA_LIMITS =
            Set.of(Quantities.CPU, Quantities.MEMORY, "ephemeral-storage");

    public static PodResourceTotals of(PodSpec template) {
        return of(PartialPodSpec.of(template));
    }

    public static PodResourceTotals of(PartialPodSpec pod) {
        return new PodResourceTotals(1, Map.copyOf(PodResources.requests(pod)), Map.copyOf(PodResources.limits(pod)));
    }

    /**
     * Divides the minResources of this many equal pods by their number. Throws {@link IllegalArgumentException} for a
     * malformed quantity.
     */
    public static PodResourceTotals perPod(Map<String, Quantity> minResources, int pods) {
        return new PodResourceTotals(
                1, dividePrefixed(minResources, "requests.", pods), dividePrefixed(minResources, "limits.", pods));
    }

    private static Map<String, Long> dividePrefixed(Map<String, Quantity> quota, String prefix, int pods) {
        var each = new HashMap<String, Long>();
        quota.forEach((key, quantity) -> {
            if (key.startsWith(prefix)) {
                String resource = key.substring(prefix.length());
                each.put(resource, Quantities.amount(resource, quantity) / pods);
            }
        });
        return each;
    }

    public PodResourceTotals plus(PodResourceTotals each, long count) {
        return count == 0
                ? this
                : new PodResourceTotals(
                        pods + each.pods * count, sum(requests, each.requests, count), sum(limits, each.limits, count));
    }

    /** On overflow the sum becomes Long.MAX_VALUE, which fits in no cluster, just like the true sum. */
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
            if (RESOURCES_WITH_QUOTA_LIMITS.contains(resource)) {
                quota.put("limits." + resource, quantity);
            }
        });
        return quota;
    }
}
