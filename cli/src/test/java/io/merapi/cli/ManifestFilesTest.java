package io.merapi.cli;

import static io.merapi.cli.CliRun.job;
import static io.merapi.cli.CliRun.node;
import static io.merapi.cli.CliRun.simulate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.cli.manifests.ManifestDocument;
import io.merapi.cli.manifests.ManifestReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Files are read in every encoding and layout that kubectl accepts, and a mistake is reported with its line. */
class ManifestFilesTest {
    private static final String PLAIN = node("one", 4) + job("a", 3, "", "") + job("b", 3, "", "");

    static Stream<byte[]> spellings() {
        List<ObjectNode> objects = ManifestReader.read("plain", PLAIN).stream()
                .map(ManifestDocument::json)
                .toList();
        String list = Json.MAPPER
                .valueToTree(Map.of("apiVersion", "v1", "kind", "List", "items", objects))
                .toPrettyString();
        String anchored = node("one", 4) + """
                ---
                apiVersion: v1
                kind: List
                items:
                  - &job {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: a}, spec: %s}
                  - {<<: *job, metadata: {name: b}}
                """.formatted(objects.getLast().get("spec"));
        return Stream.concat(
                Stream.of(
                                PLAIN.replace("\n", "\r\n"),
                                "\uFEFF" + PLAIN,
                                "# note\n---\n" + PLAIN.replace("---", "--- # empty\n---") + "---\n",
                                list,
                                "\uFEFF" + list.replace("  ", "\t"),
                                objects.stream().map(ObjectNode::toString).collect(Collectors.joining("\n")),
                                anchored,
                                PLAIN.substring(4))
                        .map(text -> text.getBytes(UTF_8)),
                Stream.of(PLAIN.getBytes(StandardCharsets.UTF_16)));
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void everySpellingGivesTheSameAnswer(byte[] file) {
        assertThat(simulate(PLAIN).out()).contains("one x3", "NotEnoughResources");
        assertThat(CliRun.of("kubectl-merapi", file, "simulate", "--local", "-f", "-"))
                .isEqualTo(simulate(PLAIN));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            replicas: 3           | replica: 3               | -:7: spec.tasks[0].replica: unknown field
            replicas: 3           | replicas: many           | -:7: spec.tasks[0].replicas: "many" is not a whole number
            {cpu: 1}              | {cpu: lots}              | -:8: spec.tasks[0].template.spec.containers[0].resources.requests.cpu:
            image: c              | imag: c                  | -:8: spec.tasks[0].template.spec.containers[0].imag: unknown field
            name: a               | name: no                 | -:6: metadata.name: false is not text
            spec: { tasks         | spec: {queue: tem, tasks | -:7: spec.queue:
            kind: Job             | kind: Jobs               | -:5: there is no kind
            kind: Job             | kid: Job                 | -:4: kind is missing
            kind: Job             | apiVersion: v2           | -:5: the key "apiVersion" is there twice
            kind: Job             | kind: Job: x             | -:5: it is not valid YAML
            , memory: 16Gi        | ''                       | -:2: status.allocatable: memory is missing
            memory: 16Gi          | 'memory: '               | -:2: status.allocatable: memory is missing
            name: a               | name: b                  | -:12: metadata.name: vcjob "b" exists already
            { name: a}            | &m {name: a, x: *m}      | -:6: its aliases
            """)
    void aWrongFileGetsItsLineAndCause(String right, String wrong, String message) {
        CliRun run = simulate(PLAIN.replace(right, wrong));
        assertThat(run.err()).startsWith("error: " + message).hasLineCount(1);
        assertThat(List.of(run.code(), run.out())).containsExactly(1, "");
    }

    @Test
    void soDoesAnItemOfAListInJson() {
        assertThat(simulate("""
                {"apiVersion": "v1", "kind": "List", "items": [
                  {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "one"},
                   "status": {"allocatable": {"cpu": "four"}}}]}
                """).err()).startsWith("error: -:3: status.allocatable.cpu: ");
    }

    @Test
    void anAliasBombIsRefused() {
        String bomb = "a0: &a0 [x]\n"
                + IntStream.range(1, 40)
                        .mapToObj(level -> "a%d: &a%<d [*a%d, *a%<d]\n".formatted(level, level - 1))
                        .collect(Collectors.joining());
        assertThat(simulate(bomb).err()).contains("aliases repeat too much");
    }
}
