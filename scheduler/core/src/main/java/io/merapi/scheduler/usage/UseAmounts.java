package io.merapi.scheduler.usage;

import java.util.Arrays;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/**
 * An immutable amount of each resource, multiplied by seconds. Resources have their positions and units in a
 * ResourceVector, and the first is {@link DecayedUse#CPU_WITHOUT_GPUS}.
 */
final class UseAmounts {
    static final UseAmounts NONE = new UseAmounts(new double[0]);

    private static final int FIRST = DecayedUse.CPU_WITHOUT_GPUS;

    private final double[] values;

    private UseAmounts(double[] values) {
        this.values = values;
    }

    /** Every resource from {@code end} on is zero. */
    static UseAmounts of(int end, IntToDoubleFunction amount) {
        double[] values = new double[end - FIRST];
        Arrays.setAll(values, index -> amount.applyAsDouble(index + FIRST));
        return new UseAmounts(values);
    }

    static UseAmounts of(UseRate rate, double seconds) {
        return of(rate.request().size(), resource -> rate.get(resource) * seconds);
    }

    double get(int resource) {
        return resource < end() ? values[resource - FIRST] : 0;
    }

    int end() {
        return values.length + FIRST;
    }

    IntStream positiveResources() {
        return IntStream.range(FIRST, end()).filter(resource -> get(resource) > 0);
    }

    UseAmounts plus(UseAmounts other) {
        return of(Math.max(end(), other.end()), resource -> get(resource) + other.get(resource));
    }

    UseAmounts times(double factor) {
        return factor == 1 ? this : of(end(), resource -> get(resource) * factor);
    }

    /** By how much this exceeds the other in each resource, or zero where it does not. */
    UseAmounts excessOver(UseAmounts other) {
        return of(end(), resource -> Math.max(0, get(resource) - other.get(resource)));
    }
}
