package io.merapi.api.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GpuChoiceTest {
    @Test
    void theStoredFormIsReadAndWrittenBack() {
        String stored = "{\"chief\":{\"arc\":\"*\"},\"worker\":{\"arc\":\"*\",\"rtx\":\"0-1,3\"}}";
        GpuChoice choice = GpuChoice.fromAnnotation(stored);

        assertThat(IntStream.of(0, 1, 2, 3, 4, 99).mapToObj(index -> choice.kindOf("worker", index)))
                .containsExactly("rtx", "rtx", "arc", "rtx", "arc", "arc");
        assertThat(choice.kindOf("other", 0)).isNull();
        assertThat(GpuChoice.NONE
                        .with("worker", choice.indexes("worker", 5))
                        .with("chief", "arc")
                        .toAnnotation())
                .isEqualTo(stored);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{", "[1]", "null", "{\"w\":\"arc\"}", "{\"w\":{\"arc\":\"0\"}}"})
    void aChoiceThatLeavesAPodWithoutAKindIsIgnored(String text) {
        assertThat(GpuChoice.fromAnnotation(text)).isEqualTo(GpuChoice.NONE);
    }
}
