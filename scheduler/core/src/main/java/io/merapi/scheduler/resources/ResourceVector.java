package io.merapi.scheduler.resources;

import io.merapi.api.placement.PodFitCount;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An immutable amount of each resource, by its position in a {@link ResourceIndex}. Amounts may be negative, and
 * arithmetic saturates instead of overflowing.
 */
public final class ResourceVector implements Comparable<ResourceVector> {
    public static final ResourceVector NONE = new ResourceVector(new long[0]);

    private final long[] values;

    private ResourceVector(long[] values) {
        int size = values.length;
        while (size > 0 && values[size - 1] == 0) {
            size--;
        }
        this.values = size == values.length ? values : Arrays.copyOf(values, size);
    }

    public static ResourceVector of(int size, IntToLongFunction amount) {
        long[] values = new long[size];
        Arrays.setAll(values, amount);
        return new ResourceVector(values);
    }

    /** Every position from this one on holds zero. */
    public int size() {
        return values.length;
    }

    public long get(int resource) {
        return resource < values.length ? values[resource] : 0;
    }

    public boolean isZero() {
        return values.length == 0;
    }

    /** The positions whose amount is above zero. */
    public IntStream positiveResources() {
        return IntStream.range(0, values.length).filter(resource -> values[resource] > 0);
    }

    public ResourceVector plus(ResourceVector other) {
        return plus(other, 1);
    }

    public ResourceVector minus(ResourceVector other) {
        return plus(other, -1);
    }

    public ResourceVector plus(ResourceVector other, long times) {
        if (other.isZero()) {
            return this;
        }
        long[] result = Arrays.copyOf(values, Math.max(size(), other.size()));
        for (int resource = 0; resource < other.size(); resource++) {
            result[resource] = sum(result[resource], product(other.values[resource], times));
        }
        return new ResourceVector(result);
    }

    public ResourceVector max(ResourceVector other) {
        return of(Math.max(size(), other.size()), resource -> Math.max(get(resource), other.get(resource)));
    }

    public ResourceVector min(ResourceVector other) {
        return of(Math.max(size(), other.size()), resource -> Math.min(get(resource), other.get(resource)));
    }

    /** By how much this exceeds the other in each resource, or zero where it does not. */
    public ResourceVector excessOver(ResourceVector other) {
        return of(size(), resource -> Math.max(0, sum(get(resource), -other.get(resource))));
    }

    /** Keeps this vector's amount where it exceeds the other's, and is zero elsewhere. */
    public ResourceVector whereExceeding(ResourceVector other) {
        return of(size(), resource -> get(resource) > other.get(resource) ? get(resource) : 0);
    }

    /** Ignores the resources that this does not request, even where the free amount is negative. */
    public boolean fitsIn(ResourceVector free) {
        for (int resource = 0; resource < values.length; resource++) {
            if (values[resource] > 0 && values[resource] > free.get(resource)) {
                return false;
            }
        }
        return true;
    }

    /** How many times this fits into the free capacity. */
    public int copiesIn(ResourceVector free) {
        return PodFitCount.podsThatFit(values, free.values);
    }

    /** The largest fraction of the total that this takes in any of the counted resources, as in DRF. */
    public double dominantShare(ResourceVector total, IntPredicate counted) {
        double share = 0;
        for (int resource = 0; resource < values.length; resource++) {
            if (total.get(resource) > 0 && counted.test(resource)) {
                share = Math.max(share, (double) values[resource] / total.get(resource));
            }
        }
        return share;
    }

    public static long sum(long a, long b) {
        long sum = a + b;
        return ((a ^ sum) & (b ^ sum)) >= 0 ? sum : a < 0 ? -Long.MAX_VALUE : Long.MAX_VALUE;
    }

    public static long product(long a, long b) {
        long high = Math.multiplyHigh(a, b);
        long low = a * b;
        return high == (low >> 63) ? low : high < 0 ? -Long.MAX_VALUE : Long.MAX_VALUE;
    }

    @Override
    public int compareTo(ResourceVector other) {
        return Arrays.compare(values, other.values);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ResourceVector that && Arrays.equals(values, that.values);
    }

    @Override
    public int hashCode() {
        // Amounts of memory differ only in their high bits, so Arrays.hashCode would give many multiples of one pod the
        // same hash.
        long hash = 0;
        for (long value : values) {
            hash = Long.rotateLeft((hash + value) * 0x9E3779B97F4A7C15L, 31);
        }
        return Long.hashCode(hash);
    }

    @Override
    public String toString() {
        return Arrays.toString(values);
    }
}
