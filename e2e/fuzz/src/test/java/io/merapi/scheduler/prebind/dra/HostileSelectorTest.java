package io.merapi.scheduler.prebind.dra;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.fuzz.contract.HangTimeout;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** CEL device selectors that are built to exhaust memory or time must be stopped. */
@HangTimeout
class HostileSelectorTest {
    private static final String TOO_COSTLY = "takes too many steps";

    private static String failure(String expression) {
        return SelectorTarget.verdict(expression).failure();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'ab'  | x + x
            b'ab' | x + x
            [1]   | x + x
            [1]   | [x, x]
            1     | dyn({1: x, 2: x})
            1     | optional.of([x, x])
            """)
    void aValueThatDoublesIsStopped(String start, String doubling) {
        String huge = "[" + start + "]" + (".map(x, " + doubling + ")").repeat(40);
        assertThat(failure(huge + " == " + huge)).isEqualTo(TOO_COSTLY);
    }

    @Test
    void oneStepCannotSquareALongText() {
        String text = "'" + "a".repeat(170) + "'";
        assertThat(failure("cel.bind(s, %s.replace('', %<s), s.replace('', s)) == ''".formatted(text)))
                .isEqualTo(TOO_COSTLY);
        assertThat(failure("cel.bind(s, '%s', s.replace('', s)) == ''".formatted("a".repeat(2_048))))
                .isEqualTo(TOO_COSTLY);
    }

    @Test
    void aHugePrecisionIsNotWrittenOut() {
        assertThat(failure("'%.999999999f'.format([1.0]) == ''")).isNotBlank();
    }

    @Test
    void aTypeThatDoublesIsNotChecked() {
        assertThat(failure("[1]" + ".map(x, {x: x})".repeat(40) + " == []")).contains("more than 8 maps");
    }

    @Test
    void regexMatchingCountsAgainstTheCostLimit() {
        assertThat(failure("'%s'.findAll('(a?){500}b|a') == []".formatted("a".repeat(2_000))))
                .isEqualTo(TOO_COSTLY);
    }

    @Test
    void aPatternCannotFillTheHeap() {
        assertThat(failure("'a'.matches('%s')".formatted("a{1000}".repeat(200))))
                .contains("repeats too much");
    }

    @ParameterizedTest
    @ValueSource(strings = {"(", "[", "!", "-", "1+", "a.", "a?b:", "{1:"})
    void deepNestingDoesNotCompile(String opening) {
        assertThat(failure(opening.repeat(2_500) + "x")).startsWith("does not compile");
    }

    @Test
    void aPracticalSelectorIsFarFromTheLimits() {
        String models =
                IntStream.range(0, 100).mapToObj(i -> "'H" + (i + 1) + "'").collect(Collectors.joining(","));
        assertThat(SelectorTarget.verdict(
                        "[" + models + "].exists(m, device.attributes['d'].model.matches('^' + m + '$'))"))
                .isEqualTo(SelectorResult.MATCH);
    }
}
