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
        GpuChoiceAnnotation choice = GpuChoiceAnnotation.fromAnnotation(stored);

        assertThat(IntStream.of(0, 1, 2, 3, 4, 99).mapToObj(index -> choice.kindOf("worker", index)))
                .containsExactly("rtx", "rtx", "arc", "rtx", "arc", "arc");
        assertThat(choice.kindOf("other", 0)).isNull();
        assertThat(GpuChoiceAnnotation.NONE
                        .with("worker", choice.indexes("worker", 5))
                        .with("chief", "arc")
                        .toAnnotation())
                .isEqualTo(stored);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "{", "[1]", "null", "{\"w\":\"arc\"}", "{\"w\":{\"arc\":\"0\"}}"})
    void aChoiceThatLeavesAPodWithoutAKindIsIgnored(String text) {
        assertThat(GpuChoiceAnnotation.fromAnnotation(text)).isEqualTo(GpuChoiceAnnotation.NONE);
    }
}
