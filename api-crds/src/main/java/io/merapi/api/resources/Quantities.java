package io.merapi.api.resources;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Kubernetes quantities, read exactly. An <em>amount</em> is a long: thousandths for cpu and for the GPUs that queues
 * count, and whole units for every other resource, rounded up as the kubelet does. Text that is malformed or too large
 * throws {@link IllegalArgumentException}.
 */
public final class Quantities {
    public static final String CPU = "cpu";
    public static final String MEMORY = "memory";
    public static final String PODS = "pods";

    private static final Pattern SYNTAX =
            Pattern.compile("([+-]?(?:\\d+\\.?\\d*|\\.\\d+))(?:([KMGTPE])i|([numkMGTPE])|[eE]([+-]?\\d{1,3}))?");
    private static final int MAX_LENGTH = 64;
    private static final String BINARY_PREFIXES = "KMGTPE";
    /** A space stands for no prefix, so that the position gives the power of 1,000. */
    private static final String DECIMAL_PREFIXES = "num kMGTPE";

    private Quantities() {}

    public static BigDecimal parse(String text) {
        if (text.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "a quantity has at most " + MAX_LENGTH + " characters, not " + text.length());
        }
        Matcher parts = SYNTAX.matcher(text.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException(WireValues.quote(text) + " is not a quantity such as 2, 500m or 4Gi");
        }
        var number = new BigDecimal(parts.group(1));
        if (parts.group(2) != null) {
            return number.multiply(BigDecimal.valueOf(1024).pow(BINARY_PREFIXES.indexOf(parts.group(2)) + 1));
        }
        if (parts.group(3) != null) {
            return number.scaleByPowerOfTen(3 * (DECIMAL_PREFIXES.indexOf(parts.group(3)) - 3));
        }
        return parts.group(4) == null ? number : number.scaleByPowerOfTen(Integer.parseInt(parts.group(4)));
    }

    public static BigDecimal parse(Quantity quantity) {
        return parse(quantity.toString());
    }

    public static long amount(String resource, Quantity quantity) {
        try {
            return parse(quantity)
                    .movePointRight(countsThousandths(resource) ? 3 : 0)
                    .setScale(0, RoundingMode.UP)
                    .longValueExact();
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    WireValues.truncate(resource, 100) + " " + quantity + " is too large to count", e);
        }
    }

    public static NavigableMap<String, Long> amounts(@Nullable Map<String, Quantity> quantities) {
        var amounts = new TreeMap<String, Long>();
        if (quantities != null) {
            quantities.forEach(
                    (resource, quantity) -> amounts.put(resource, quantity == null ? 0 : amount(resource, quantity)));
        }
        return amounts;
    }

    public static NavigableMap<String, Quantity> quantities(Map<String, Long> amounts) {
        var quantities = new TreeMap<String, Quantity>();
        amounts.forEach((resource, amount) -> quantities.put(resource, new Quantity(format(resource, amount))));
        return quantities;
    }

    /** The shortest exact spelling of an amount. */
    public static String format(String resource, long amount) {
        if (countsThousandths(resource)) {
            return amount % 1000 == 0 ? Long.toString(amount / 1000) : amount + "m";
        }
        if (!countsBytes(resource)) {
            return Long.toString(amount);
        }
        String binary = scaled(amount, 1024, BINARY_PREFIXES, "i");
        String decimal = scaled(amount, 1000, "kMGTPE", "");
        return binary.length() <= decimal.length() ? binary : decimal;
    }

    public static boolean countsThousandths(String resource) {
        return resource.equals(CPU)
                || countsGpus(resource)
                || (DeviceResources.isCapacity(resource) && !DeviceResources.isMemory(resource));
    }

    /**
     * Whether it stands for GPUs of any vendor or of one kind. No node offers these, and a shared device is a fraction.
     */
    public static boolean countsGpus(String resource) {
        return resource.equals(Keys.ANY_GPU) || resource.startsWith(Keys.GPU_OF_KIND);
    }

    public static boolean countsBytes(String resource) {
        return resource.equals(MEMORY)
                || resource.equals(Keys.GPU_MEMORY)
                || DeviceResources.isMemory(resource)
                || (resource.endsWith("storage") && !DeviceResources.isDevice(resource))
                || resource.startsWith("hugepages-");
    }

    private static String scaled(long amount, int base, String prefixes, String ending) {
        int power = 0;
        while (amount != 0 && amount % base == 0 && power < prefixes.length()) {
            amount /= base;
            power++;
        }
        return power == 0 ? Long.toString(amount) : amount + prefixes.substring(power - 1, power) + ending;
    }
}
