package io.merapi.api;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WireValuesTest {
    @Test
    void truncatedTextStaysWithinItsLengthAndSplitsNoCharacter() {
        assertThat(WireValues.truncate("abcdef", 6)).isEqualTo("abcdef");
        assertThat(WireValues.truncate("abcdefg", 6)).isEqualTo("abc...");
        assertThat(WireValues.truncate("ab🌋efg", 6)).isEqualTo("ab...");
    }
}
