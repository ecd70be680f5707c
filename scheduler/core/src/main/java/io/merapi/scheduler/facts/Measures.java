package io.merapi.scheduler.facts;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Quantities;
import io.merapi.api.Wire;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads quantities so that no object's numbers can spoil the sums that others depend on. */
final class Measures {
    /** More than any machine has, yet tens of thousands of them sum exactly. */
    private static final long LARGEST_NODE = 1L << 48;

    private Measures() {}

    /** An amount that cannot be read is not offered. */
    static Map<String, Long> offered(@Nullable Map<String, Quantity> quantities) {
        return upTo(LARGEST_NODE, quantities);
    }

    /** The amounts of a ResourceQuota, which may be larger than any node. */
    static Map<String, Long> limiting(@Nullable Map<String, Quantity> quantities) {
        return upTo(Long.MAX_VALUE, quantities);
    }

    private static Map<String, Long> upTo(long most, @Nullable Map<String, Quantity> quantities) {
        var amounts = new HashMap<String, Long>();
        Wire.map(quantities).forEach((resource, quantity) -> {
            try {
                amounts.put(resource, Math.min(saturated(resource, quantity), most));
            } catch (IllegalArgumentException e) {
                amounts.put(resource, 0L);
            }
        });
        return Map.copyOf(amounts);
    }

    static Map<String, Long> requested(Map<String, Long> amounts) {
        var requests = new HashMap<String, Long>();
        amounts.forEach((resource, amount) -> {
            if (amount > 0) {
                requests.put(resource, Math.min(amount, 2 * LARGEST_NODE));
            }
        });
        return Map.copyOf(requests);
    }

    /** Throws {@link IllegalArgumentException} for what is no quantity. */
    static Map<String, Long> saturated(Map<String, Quantity> quantities) {
        return quantities.entrySet().stream()
                .collect(Collectors.toUnmodifiableMap(
                        Map.Entry::getKey, entry -> saturated(entry.getKey(), entry.getValue())));
    }

    private static long saturated(String resource, @Nullable Quantity quantity) {
        if (quantity == null || Quantities.parse(quantity).signum() < 0) {
            return 0;
        }
        try {
            return Quantities.amount(unit(resource), quantity);
        } catch (IllegalArgumentException tooLarge) {
            return Long.MAX_VALUE;
        }
    }

    /** The resource that a ResourceQuota's key counts. */
    static String unit(String key) {
        return key.startsWith("requests.") || key.startsWith("limits.") ? key.substring(key.indexOf('.') + 1) : key;
    }
}
