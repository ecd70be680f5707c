package io.merapi.scheduler.facts.parsing;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Converts quantities to longs, and caps them so that one object's absurd numbers cannot overflow the sums that others
 * depend on.
 *
 * <p>Converting once also avoids fabric8's {@code Quantity}, which parses its text again at every comparison.
 */
public final class QuantityParser {
    /** 256 TiB, for memory. That is more than any machine has, and 32,767 such amounts still add up in a long. */
    private static final long MAX_NODE_AMOUNT = 1L << 48;

    private QuantityParser() {}

    /** Parses a node's amounts. A malformed one counts as zero. */
    public static Map<String, Long> nodeAmounts(@Nullable Map<String, Quantity> quantities) {
        return parseUpTo(MAX_NODE_AMOUNT, quantities);
    }

    /** Parses the amounts of a ResourceQuota, which may be larger than any node. */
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

    /**
     * An amount that is too large becomes {@link Long#MAX_VALUE}. A malformed one throws {@link
     * IllegalArgumentException}.
     */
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

    /** For example, "cpu" for the key "requests.cpu". */
    public static String resourceOfQuotaKey(String key) {
        return key.startsWith("requests.") || key.startsWith("limits.") ? key.substring(key.indexOf('.') + 1) : key;
    }
}
