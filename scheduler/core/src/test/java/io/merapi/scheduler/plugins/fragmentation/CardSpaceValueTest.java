package io.merapi.scheduler.plugins.fragmentation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What the free part of a card is worth to a mix of pod sizes. */
class CardSpaceValueTest {
    @Test
    void equalPodsDivideTheCardAmongAsManyAsFit() {
        var value = CardSpaceValue.of(new double[] {0.3}, new double[] {5});
        assertThat(DoubleStream.of(0, 0.29, 0.3, 0.59, 0.7, 1).map(value::of).toArray())
                .containsExactly(new double[] {0, 0, 1 / 3.0, 1 / 3.0, 2 / 3.0, 1}, within(1e-6));
    }

    @Test
    void threeThirdsFitAndTwoPodsJustOverAHalfDoNot() {
        assertThat(CardSpaceValue.of(new double[] {1 / 3.0}, new double[] {1}).of(1 - 1 / 3.0))
                .isCloseTo(2 / 3.0, within(1e-6));
        assertThat(CardSpaceValue.of(new double[] {12_288 / 24_564.0}, new double[] {1})
                        .of(0.51))
                .isCloseTo(1, within(1e-6));
    }

    @Test
    void aGapIsWorthSomethingOnlyIfThereAreMoreSmallPodsThanGaps() {
        double[] sizes = {0.8, 0.2};
        assertThat(CardSpaceValue.of(sizes, new double[] {10, 3}).of(0.2)).isZero();
        assertThat(CardSpaceValue.of(sizes, new double[] {10, 30}).of(0.2)).isCloseTo(0.2, within(1e-6));
    }

    @Test
    void withoutPodsNoPartIsWorthAnything() {
        assertThat(CardSpaceValue.of(new double[0], new double[0]).of(0.9)).isZero();
    }

    @Test
    void forAnyMixMoreSpaceIsWorthNoLessAndACardIsWorthOne() {
        var random = new Random(1);
        for (int mix = 0; mix < 200; mix++) {
            int count = 1 + random.nextInt(PodMix.MAX_KEPT);
            double largest = random.nextDouble(0.02, 1);
            var value = CardSpaceValue.of(
                    random.doubles(count, 0.01, largest).toArray(),
                    random.doubles(count, 1, 500).toArray());
            double[] values = IntStream.rangeClosed(0, 100)
                    .mapToDouble(free -> value.of(free / 100.0))
                    .toArray();
            assertThat(values).as("mix %d", mix).isSorted().startsWith(0);
            assertThat(values[100]).as("mix %d", mix).isBetween(0.98, 1.0);
        }
    }
}
