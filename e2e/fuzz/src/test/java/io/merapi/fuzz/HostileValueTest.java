package io.merapi.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Json;
import io.merapi.api.batch.CronSchedule;
import io.merapi.api.gpu.GpuChoiceAnnotation;
import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.resources.Quantities;
import io.merapi.api.scheduling.TaskShapes;
import io.merapi.api.topology.HyperNodeMembership;
import io.merapi.api.topology.HyperNodeSpec;
import io.merapi.api.topology.NamePattern;
import io.merapi.fuzz.contract.HangTimeout;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Field and annotation values that are built to overflow, or to exhaust memory or time, must be handled safely. */
@HangTimeout
class HostileValueTest {
    @Test
    void theHeapIsSmall() {
        assertThat(Runtime.getRuntime().maxMemory()).isLessThanOrEqualTo(192L << 20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1e999999999", "1e-999999999", "1e999", "9223372036854775808", "8Ei", "1e1.5"})
    void aQuantityThatOverflowsIsRefused(String text) {
        assertThatThrownBy(() -> Quantities.amount(Quantities.MEMORY, new Quantity(text, "")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(text);
    }

    @ParameterizedTest
    @EnumSource(names = {"QUANTITY", "DURATION", "CRON", "INDEX_RANGES", "NAME_PATTERN", "ANNOTATION", "VGPU"})
    void aLongValueGetsAShortAnswer(FuzzTarget target) {
        for (String piece : List.of("9", "1h", "0-99999,", "[", "{\"a\":")) {
            assertThatCode(() -> target.check(
                            piece.repeat(256 * 1024 / piece.length()).getBytes(UTF_8)))
                    .as(piece)
                    .doesNotThrowAnyException();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"5-9/ * * * *", "- * * * *", "/ * * * *", ", * * * *"})
    void aScheduleThatStopsShortIsRefused(String text) {
        assertThatThrownBy(() -> CronSchedule.parse(text, CronSchedule.zone(null)))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("is not a schedule");
    }

    @Test
    void repeatsInARowAddUp() {
        assertThatThrownBy(() -> NamePattern.of("a{1000}".repeat(300))).hasMessageContaining("longer than 2500");
    }

    @Test
    void aLongOptionalRepeatIsRefused() {
        assertThatThrownBy(() -> NamePattern.of("a{0,1000}")).hasMessageContaining("longer than 2500");
    }

    @Test
    void aLongGroupCannotBeRepeated() {
        assertThatThrownBy(() -> NamePattern.of("(" + "a".repeat(2_000) + "){1000}"))
                .hasMessageContaining("longer than 2500");
    }

    @ParameterizedTest
    @ValueSource(strings = {"(?i)\\x{1c80}", "(?i)[\\x{1c00}-\\x{1d00}]", "(?si:\u1c80)"})
    void aCaseThatTheLibraryCannotFoldIsRefused(String pattern) {
        assertThatThrownBy(() -> NamePattern.of(pattern)).hasMessageContaining("only ASCII");
    }

    @Test
    void theLargestPatternsDoNotOverflowTheStack() {
        for (String pattern : List.of(
                "a?".repeat(1_250),
                "(?:a?){400}",
                "a{0,500}",
                "(".repeat(100) + "a" + ")*".repeat(100),
                "^".repeat(2_500))) {
            assertThat(NamePattern.of(pattern).matches("b")).isTrue();
        }
    }

    @Test
    void aHyperNodeKeepsOnlyThePatternsWithinItsLimit() throws IOException {
        String member = "{\"type\":\"Node\",\"selector\":{\"regexMatch\":{\"pattern\":\"a{1000}#\"}}}";
        var spec = Json.MAPPER.readValue(
                "{\"members\":[" + CostlyInputs.repeat(10_000, member) + "]}", HyperNodeSpec.class);
        assertThat(HyperNodeMembership.of(spec).nodePatterns()).hasSizeBetween(90, 100);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1e999999999", "1e1.5"})
    void aKindWhoseMemoryMakesNoSenseCanBeCompared(String memory) throws IOException {
        var kind = Json.MAPPER.readValue("{\"memory\":\"" + memory + "\"}", GpuKindSpec.class);
        var unstated = Json.MAPPER.readValue("{}", GpuKindSpec.class);
        assertThat(kind).isEqualTo(unstated).hasSameHashCodeAs(unstated);
    }

    @Test
    void taskShapesWithBillionsOfPodsAreIgnored() {
        assertThat(TaskShapes.fromAnnotation("{\"tasks\":[{\"replicas\":2147483647,\"alternatives\":[{}]}]}"))
                .isEmpty();
    }

    @Test
    void aNullInTheTaskShapesLeavesTheGroupReadable() {
        String summary = """
                {"tasks": [{"replicas": 1, "alternatives": [{"nodeAffinity":
                 {"preferredDuringSchedulingIgnoredDuringExecution": [null]}}]}]}""";
        assertThat(ValueTargets.factsWith(summary).spec().tasks()).hasSize(1);
    }

    @Test
    void aGpuChoiceWithThousandsOfKindsIsIgnored() {
        String choice = "{\"t\":{\"rest\":\"*\"," + CostlyInputs.repeat(15_000, "\"#\":\"99999\"") + "}}";
        assertThat(GpuChoiceAnnotation.fromAnnotation(choice).indexes("t", 100_000))
                .isEmpty();
    }
}
