package io.merapi.scheduler.shares;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.shares.FairDivision.Claim;
import java.util.List;
import org.junit.jupiter.api.Test;

class FairDivisionTest {
    private static final long ALL = Long.MAX_VALUE;

    @Test
    void dividesByWeightWithoutLosingAUnit() {
        assertThat(FairDivision.divide(
                        20_000,
                        List.of(
                                new Claim(4, 0, ALL),
                                new Claim(3, 0, ALL),
                                new Claim(2, 0, ALL),
                                new Claim(1, 0, ALL))))
                .containsExactly(8000, 6000, 4000, 2000);
    }

    @Test
    void aTieGoesToTheEarlierClaim() {
        assertThat(FairDivision.divide(1, List.of(new Claim(1, 0, 1), new Claim(1, 0, 1))))
                .containsExactly(1, 0);
    }

    @Test
    void floorsAndWantsBound() {
        assertThat(FairDivision.divide(20, List.of(new Claim(1, 10, ALL), new Claim(9, 0, 2), new Claim(1, 0, ALL))))
                .containsExactly(10, 2, 8);
    }

    @Test
    void floorsBeyondTheRoomShrink() {
        assertThat(FairDivision.divide(4, List.of(new Claim(1, 6, ALL), new Claim(1, 2, ALL))))
                .containsExactly(3, 1);
    }
}
