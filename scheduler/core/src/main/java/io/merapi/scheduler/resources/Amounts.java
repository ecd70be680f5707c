package io.merapi.scheduler.resources;

import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An immutable vector of amounts, which may be negative. Arithmetic saturates rather than wraps. */
public final class Amounts implements Comparable<Amounts> {
    public static final Amounts NONE = new Amounts(new long[0]);

    private final long[] values;

    private Amounts(long[] values) {
        int size = values.length;
        while (size > 0 && values[size - 1] == 0) {
            size--;
        }
        this.values = size == values.length ? values : Arrays.copyOf(values, size);
    }

    public static Amounts of(int size, IntToLongFunction amount) {
        long[] values = new long[size];
        Arrays.setAll(values, amount);
        return new Amounts(values);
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

    /** The resources of which there is some. */
    public IntStream present() {
        return IntStream.range(0, values.length).filter(resource -> values[resource] > 0);
    }

    public Amounts plus(Amounts other) {
        return plus(other, 1);
    }

    public Amounts minus(Amounts other) {
        return plus(other, -1);
    }

    public Amounts plus(Amounts other, long times) {
        if (other.isZero()) {
            return this;
        }
        long[] result = Arrays.copyOf(values, Math.max(size(), other.size()));
        for (int resource = 0; resource < other.size(); resource++) {
            result[resource] = sum(result[resource], product(other.values[resource], times));
        }
        return new Amounts(result);
    }

    public Amounts max(Amounts other) {
        return of(Math.max(size(), other.size()), resource -> Math.max(get(resource), other.get(resource)));
    }

    public Amounts min(Amounts other) {
        return of(Math.max(size(), other.size()), resource -> Math.min(get(resource), other.get(resource)));
    }

    /** By how much this exceeds the other, resource by resource. */
    public Amounts beyond(Amounts other) {
        return of(size(), resource -> Math.max(0, sum(get(resource), -other.get(resource))));
    }

    /** This, in just the resources in which it exceeds the other. */
    public Amounts onlyBeyond(Amounts other) {
        return of(size(), resource -> get(resource) > other.get(resource) ? get(resource) : 0);
    }

    /** A resource that is not asked for does not matter, even where the room has less than none. */
    public boolean fitsIn(Amounts room) {
        for (int resource = 0; resource < values.length; resource++) {
            if (values[resource] > 0 && values[resource] > room.get(resource)) {
                return false;
            }
        }
        return true;
    }

    /** How many times this fits into the room. */
    public int copiesIn(Amounts room) {
        long copies = Integer.MAX_VALUE;
        for (int resource = 0; resource < values.length; resource++) {
            if (values[resource] > 0) {
                copies = Math.min(copies, room.get(resource) / values[resource]);
            }
        }
        return (int) Math.max(0, copies);
    }

    /** The largest fraction of the whole that this is, over the chosen resources. */
    public double dominantShare(Amounts whole, IntPredicate counted) {
        double share = 0;
        for (int resource = 0; resource < values.length; resource++) {
            if (whole.get(resource) > 0 && counted.test(resource)) {
                share = Math.max(share, (double) values[resource] / whole.get(resource));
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
    public int compareTo(Amounts other) {
        return Arrays.compare(values, other.values);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Amounts that && Arrays.equals(values, that.values);
    }

    @Override
    public int hashCode() {
        // Amounts of memory differ only in their high bits, and Arrays.hashCode makes sums of like pods collide.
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
