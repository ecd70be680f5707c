package io.merapi.scheduler.facts.dra;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.WireValues;
import io.merapi.api.resources.Quantities;
import java.math.BigDecimal;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the quantities of DRA objects. An amount is exact, lies between 0 and {@link #MAX}, and is equal to
 * the same amount in any other spelling.
 */
public final class DeviceAmounts {
    /** Kubernetes' own limit on a quantity. */
    static final BigDecimal MAX = BigDecimal.valueOf(Long.MAX_VALUE);

    private DeviceAmounts() {}

    /** A quantity outside the range counts as its nearer end, and a missing one as 0. */
    static BigDecimal of(@Nullable Quantity quantity) {
        return parse(quantity).max(BigDecimal.ZERO).min(MAX).stripTrailingZeros();
    }

    static Map<String, BigDecimal> of(@Nullable Map<String, Quantity> quantities) {
        var amounts = new TreeMap<String, BigDecimal>();
        WireValues.mapOrEmpty(quantities).forEach((name, quantity) -> amounts.put(name, of(quantity)));
        return WireValues.mapOrEmpty(amounts);
    }

    static boolean isInRange(@Nullable Quantity quantity) {
        BigDecimal amount = parse(quantity);
        return amount.signum() >= 0 && amount.compareTo(MAX) < 0;
    }

    private static BigDecimal parse(@Nullable Quantity quantity) {
        try {
            return quantity == null ? BigDecimal.ZERO : Quantities.parse(quantity);
        } catch (IllegalArgumentException e) {
            // The API server has checked the syntax, so the number has too many digits.
            return MAX;
        }
    }

    public static String format(BigDecimal amount) {
        BigDecimal exact = amount.stripTrailingZeros();
        return exact.scale() <= 0 && exact.compareTo(MAX) <= 0
                ? Quantities.format(Quantities.MEMORY, exact.longValueExact())
                : exact.toPlainString();
    }
}
