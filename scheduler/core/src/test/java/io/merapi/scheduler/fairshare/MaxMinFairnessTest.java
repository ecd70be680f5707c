package io.merapi.scheduler.fairshare;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.fairshare.MaxMinFairness.WeightedDemand;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Dividing one resource by weight, in whole units. */
class MaxMinFairnessTest {
    private static final long ALL = Long.MAX_VALUE;

    @Test
    void dividesByWeightWithoutLosingAUnit() {
        assertThat(MaxMinFairness.divide(
                        20_000,
                        List.of(
                                new WeightedDemand(4, 0, ALL),
                                new WeightedDemand(3, 0, ALL),
                                new WeightedDemand(2, 0, ALL),
                                new WeightedDemand(1, 0, ALL))))
                .containsExactly(8000, 6000, 4000, 2000);
    }

    @Test
    void aTieGoesToTheEarlierDemand() {
        assertThat(MaxMinFairness.divide(1, List.of(new WeightedDemand(1, 0, 1), new WeightedDemand(1, 0, 1))))
                .containsExactly(1, 0);
    }

    @Test
    void sharesStayBetweenMinAndMax() {
        assertThat(MaxMinFairness.divide(
                        20,
                        List.of(
                                new WeightedDemand(1, 10, ALL),
                                new WeightedDemand(9, 0, 2),
                                new WeightedDemand(1, 0, ALL))))
                .containsExactly(10, 2, 8);
    }

    @Test
    void minimumsAboveTheCapacityAreScaledDown() {
        assertThat(MaxMinFairness.divide(4, List.of(new WeightedDemand(1, 6, ALL), new WeightedDemand(1, 2, ALL))))
                .containsExactly(3, 1);
    }
}
