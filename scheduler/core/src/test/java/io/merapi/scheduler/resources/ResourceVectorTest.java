package io.merapi.scheduler.resources;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ResourceVectorTest {
    private static ResourceVector of(long... values) {
        return ResourceVector.of(values.length, resource -> values[resource]);
    }

    @Test
    void arithmeticSaturates() {
        assertThat(of(Long.MAX_VALUE - 1, -5).plus(of(2, 1L << 62), 4))
                .isEqualTo(of(Long.MAX_VALUE, Long.MAX_VALUE - 5));
        assertThat(of(-2).minus(of(Long.MAX_VALUE))).isEqualTo(of(-Long.MAX_VALUE));
    }

    @Test
    void anOverbookedResourceStopsOnlyThoseWhoAskForIt() {
        assertThat(of(2, 0).copiesIn(of(7, -1))).isEqualTo(3);
        assertThat(of(2, 1).fitsIn(of(7, -1))).isFalse();
    }

    @Test
    void lengthDoesNotAffectEquality() {
        assertThat(of(1, 2).minus(of(0, 2))).isEqualTo(of(1)).hasSameHashCodeAs(of(1));
    }
}
