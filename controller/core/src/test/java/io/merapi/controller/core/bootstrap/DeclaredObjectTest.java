package io.merapi.controller.core.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The parsing of the queues in the controller's ConfigMap, and the order in which they are applied. */
class DeclaredObjectTest {
    private static List<String> due(String text, Map<String, String> applied) {
        return DeclaredObject.toApply(DeclaredObject.parse(DeclaredObject.DeclaredKind.QUEUES, text), applied).stream()
                .map(DeclaredObject::name)
                .toList();
    }

    @Test
    void aChildWaitsUntilItsDeclaredParentExists() {
        String text = "[{name: child, spec: {parent: team}}, {name: team}, {name: orphan, spec: {parent: absent}}]";

        assertThat(due(text, Map.of())).containsExactly("team", "orphan");
        assertThat(due(text, Map.of("team", ""))).containsExactly("child", "team", "orphan");
        assertThat(due("[{name: a, spec: {parent: b}}, {name: b, spec: {parent: a}}]", Map.of()))
                .containsExactly("a", "b");
    }

    @Test
    void onlyAChangedEntryIsAppliedAgain() {
        Map<String, String> applied =
                DeclaredObject.parse(DeclaredObject.DeclaredKind.QUEUES, "[{name: a}, {name: b}, {name: dropped}]")
                        .stream()
                        .collect(Collectors.toMap(DeclaredObject::name, DeclaredObject::digest));

        assertThat(due("[{name: b, spec: {weight: 2}}, {name: a}]", applied)).containsExactly("b");
        assertThat(due("", applied)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        {name: a}                      | it must be a list
        [a]                            | [0].name: "" is not
        [{name: a}, {name: ../b}]      | [1].name: "../b" is not
        [{name: a, sepc: {}}]          | the key "sepc" is unknown
        [{name: a, spec: 2}]           | [0].spec must be a map
        [{name: a}, {name: a}]         | "a" is listed twice
        [{name: a                      | line 1 is not valid YAML
        &loop [*loop]                  | aliases
        """)
    void aFaultIsNamed(String text, String message) {
        assertThatThrownBy(() -> DeclaredObject.parse(DeclaredObject.DeclaredKind.QUEUES, text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(message);
    }
}
