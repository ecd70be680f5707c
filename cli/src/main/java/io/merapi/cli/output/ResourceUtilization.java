package io.merapi.cli.output;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.resources.ResourceVector;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The used amount of one resource against a total, such as a node's allocatable or a queue's deserved share.
 *
 * @param used in the scheduler's units, like {@code of}
 * @param of the total
 * @param text both amounts for people, such as 1.5Gi/16Gi
 */
public record ResourceUtilization(String resource, long used, long of, String text) {
    public static final List<String> RESOURCES = List.of(Quantities.CPU, Quantities.MEMORY, Keys.ANY_GPU);

    private static final String GPU = "gpu";
    private static final int WIDTH = 10;

    public static ResourceUtilization of(String resource, long used, long of) {
        return new ResourceUtilization(
                resource.equals(Keys.ANY_GPU) ? GPU : resource,
                used,
                of,
                rounded(resource, used) + "/" + rounded(resource, of));
    }

    /** The sum for each resource, in the order of their first appearance. */
    public static List<ResourceUtilization> sums(Stream<ResourceUtilization> gauges) {
        return List.copyOf(gauges.collect(Collectors.toMap(
                        ResourceUtilization::resource, gauge -> gauge, ResourceUtilization::plus, LinkedHashMap::new))
                .values());
    }

    private ResourceUtilization plus(ResourceUtilization other) {
        return of(
                resource.equals(GPU) ? Keys.ANY_GPU : resource,
                ResourceVector.sum(used, other.used),
                ResourceVector.sum(of, other.of));
    }

    /** An amount in the scheduler's units, for people. A part of a GPU that is not 0 never shows as 0. */
    public static String rounded(String resource, long amount) {
        if (Quantities.countsGpus(resource)) {
            return BigDecimal.valueOf(amount == 0 ? 0 : Math.max(10, amount), 3)
                    .setScale(2, RoundingMode.HALF_UP)
                    .stripTrailingZeros()
                    .toPlainString();
        }
        if (Quantities.countsBytes(resource) && amount > 0) {
            return amount < 1L << 30 ? Math.ceilDiv(amount, 1 << 20) + "Mi" : decimal(amount, 1L << 30) + "Gi";
        }
        return decimal(amount, Quantities.amount(resource, new Quantity("1")));
    }

    private static String decimal(long amount, long unit) {
        return BigDecimal.valueOf(amount)
                .divide(BigDecimal.valueOf(unit), amount < unit ? 2 : 1, RoundingMode.HALF_UP)
                .stripTrailingZeros()
                .toPlainString();
    }

    /** A text bar such as [###.......]. It ends in a plus if more than the total is used. */
    public String bar() {
        int filled = used == 0 ? 0 : (int) Math.clamp(Math.round((double) WIDTH * used / Math.max(1, of)), 1, WIDTH);
        return used == 0 && of == 0
                ? "-"
                : "[" + "#".repeat(filled) + ".".repeat(WIDTH - filled) + (used > of ? "+ " : "] ") + text;
    }
}
