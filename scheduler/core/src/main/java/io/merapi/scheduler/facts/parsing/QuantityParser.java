package io.merapi.scheduler.facts.parsing;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads quantities so that no object's numbers can spoil the sums that others depend on. */
public final class QuantityParser {
    /** More than any machine has, yet tens of thousands of them sum exactly. */
    private static final long MAX_NODE_AMOUNT = 1L << 48;

    private QuantityParser() {}

    /** An amount that cannot be read is not offered. */
    public static Map<String, Long> nodeAmounts(@Nullable Map<String, Quantity> quantities) {
        return parseUpTo(MAX_NODE_AMOUNT, quantities);
    }

    /** The amounts of a ResourceQuota, which may be larger than any node. */
    public static Map<String, Long> quotaAmounts(@Nullable Map<String, Quantity> quantities) {
        return parseUpTo(Long.MAX_VALUE, quantities);
    }

    private static Map<String, Long> parseUpTo(long most, @Nullable Map<String, Quantity> quantities) {
        var amounts = new HashMap<String, Long>();
        WireValues.mapOrEmpty(quantities).forEach((resource, quantity) -> {
            try {
                amounts.put(resource, Math.min(parseSaturating(resource, quantity), most));
            } catch (IllegalArgumentException e) {
                amounts.put(resource, 0L);
            }
        });
        return Map.copyOf(amounts);
    }

    public static Map<String, Long> clampRequests(Map<String, Long> amounts) {
        var requests = new HashMap<String, Long>();
        amounts.forEach((resource, amount) -> {
            if (amount > 0) {
                requests.put(resource, Math.min(amount, 2 * MAX_NODE_AMOUNT));
            }
        });
        return Map.copyOf(requests);
    }

    /** Throws {@link IllegalArgumentException} for what is no quantity. */
    public static Map<String, Long> parseSaturating(Map<String, Quantity> quantities) {
        return quantities.entrySet().stream()
                .collect(Collectors.toUnmodifiableMap(
                        Map.Entry::getKey, entry -> parseSaturating(entry.getKey(), entry.getValue())));
    }

    private static long parseSaturating(String resource, @Nullable Quantity quantity) {
        if (quantity == null || Quantities.parse(quantity).signum() < 0) {
            return 0;
        }
        try {
            return Quantities.amount(resourceOfQuotaKey(resource), quantity);
        } catch (IllegalArgumentException tooLarge) {
            return Long.MAX_VALUE;
        }
    }

    /** The resource that a ResourceQuota's key counts. */
    public static String resourceOfQuotaKey(String key) {
        return key.startsWith("requests.") || key.startsWith("limits.") ? key.substring(key.indexOf('.') + 1) : key;
    }
}
