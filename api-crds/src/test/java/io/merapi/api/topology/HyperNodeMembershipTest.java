package io.merapi.api.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HyperNodeMembershipTest {
    private static HyperNodeMembership of(String members) throws IOException {
        return HyperNodeMembership.of(
                new YAMLMapper().readValue("{tier: 1, members: [" + members + "]}", HyperNodeSpec.class));
    }

    @Test
    void aNameNeedsNoScan() throws IOException {
        HyperNodeMembership members = of(
                "{type: Node, selector: {exactMatch: {name: a}}}, {type: HyperNode, selector: {exactMatch: {name: b}}}");
        assertThat(members.namedNodes()).containsExactly("a");
        assertThat(members.hasPatterns()).isFalse();
        assertThat(List.of("a", "b", "aa"))
                .filteredOn(name -> members.hasNode(name, Map.of()))
                .containsExactly("a");
        assertThat(List.of("a", "b")).filteredOn(members::hasHyperNode).containsExactly("b");
    }

    @Test
    void patternsAreUnanchoredAndEqualByValue() throws IOException {
        String text =
                "{type: Node, selector: {regexMatch: {pattern: 'gpu-[0-3]'}}}, {type: Node, selector: {labelMatch: {matchLabels: {rack: r1}}}}";
        HyperNodeMembership members = of(text);
        assertThat(members).isEqualTo(of(text)).hasSameHashCodeAs(of(text)).isNotEqualTo(of(text.replace('3', '4')));
        assertThat(members.hasPatterns()).isTrue();
        assertThat(members.hasNode("big-gpu-31", Map.of())).isTrue();
        assertThat(members.hasNode("gpu-4", Map.of("rack", "r1"))).isTrue();
        assertThat(members.hasNode("gpu-4", Map.of("rack", "r2"))).isFalse();
        assertThat(members.hasHyperNode("gpu-1")).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{type: Node}",
                "{type: Node, selector: {labelMatch: {}}}",
                "{type: HyperNode, selector: {labelMatch: {matchLabels: {a: b}}}}",
                "{type: Node, selector: {regexMatch: {pattern: '(?=a)'}}}",
                "{type: Node, selector: {regexMatch: {pattern: ''}}}"
            })
    void aSelectorThatCannotBeUsedPicksNothing(String member) throws IOException {
        assertThat(of(member)).isEqualTo(HyperNodeMembership.of(null));
    }

    @ParameterizedTest
    @ValueSource(strings = {"((a{1000}){1000}){1000}", "(a{1,40}b){26,}", "(a{40}[)]){40}", "a{40}(?i){40}"})
    void repeatsThatMultiplyAreRefused(String pattern) {
        assertThatThrownBy(() -> NamePattern.of(pattern)).hasMessage("it repeats or nests more than 1000 times");
    }

    @Test
    void repeatsInARowDoNotMultiply() {
        assertThat(NamePattern.of("^(a{40})(b{40})[{]{40}\\x{41}{40}$")
                        .matches("a".repeat(40) + "b".repeat(40) + "{".repeat(40) + "A".repeat(40)))
                .isTrue();
    }
}
