package io.merapi.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WireTest {
    @Test
    void aCutStaysWithinItsLengthAndSplitsNoCharacter() {
        assertThat(Wire.cut("abcdef", 6)).isEqualTo("abcdef");
        assertThat(Wire.cut("abcdefg", 6)).isEqualTo("abc...");
        assertThat(Wire.cut("ab🌋efg", 6)).isEqualTo("ab...");
    }
}
