package io.merapi.sandbox;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.Quantity;
import io.merapi.api.Keys;
import io.merapi.sandbox.config.ProjectPaths;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Parsing the file of {@code ./dev up --nodes}. */
class InitialObjectsTest {
    private static final String NODE = """
            apiVersion: v1
            kind: Node
            metadata: {name: a}
            status:
              allocatable: {cpu: 4, memory: 8Gi}
            """;

    @TempDir
    Path folder;

    @Test
    void theHomelabHasFourGpuNodesAndFourteenCpuWorkers() {
        assertThat(InitialObjects.homelab(ProjectPaths.current()).nodes().stream()
                        .collect(Collectors.groupingBy(
                                node -> node.getMetadata().getLabels().get(Keys.NODE_GROUP), Collectors.counting())))
                .isEqualTo(Map.of("gpu", 4L, "cpu-amd64", 9L, "cpu-arm64", 5L));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE"})
    void readsWhatWindowsSaves(String charset) throws IOException {
        Path file = Files.writeString(
                folder.resolve("nodes.yaml"), "\uFEFF" + NODE.replace("\n", "\r\n"), Charset.forName(charset));

        assertThat(InitialObjects.read(file).nodes().getFirst().getStatus().getAllocatable())
                .containsEntry("memory", new Quantity("8Gi"));
    }

    @Test
    void readsAListWithAnchorsAndOtherKinds() throws IOException {
        InitialObjects initialObjects = read("""
                apiVersion: v1
                kind: List
                items:
                  - {apiVersion: v1, kind: Node, metadata: {name: a}, status: &size {capacity: {cpu: 2, memory: 1Gi}}}
                  - {apiVersion: v1, kind: Node, metadata: {name: b}, status: *size}
                  - {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: q}}
                """);

        assertThat(initialObjects.nodes())
                .extracting(node -> node.getStatus().getCapacity().get("cpu"))
                .containsExactly(new Quantity("2"), new Quantity("2"));
        assertThat(initialObjects.others()).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            8Gi        | 8GB                           | Node "a": status.allocatable.memory: "8GB" is not a quantity
            cpu: 4     | cpus: 4                       | status.allocatable.cpu is missing
            name: a    | nome: a                       | metadata.name is missing
            name: a    | name: a, labels: {gpu: yes}   | metadata.labels
            kind: Node | kind: Nodes                   | has no object of kind Node
            8Gi}       | 8Gi                           | line 5
            """)
    void aMistakeIsNamed(String right, String wrong, String message) {
        assertThatThrownBy(() -> read(NODE.replace(right, wrong)))
                .isInstanceOf(SandboxException.class)
                .hasMessageContainingAll("nodes.yaml", message);
    }

    @Test
    void refusesTwoNodesOfOneName() {
        assertThatThrownBy(() -> read(NODE + "---\n" + NODE)).hasMessageContaining("Node \"a\": it is there twice");
    }

    @Test
    void refusesLineEndsThatWouldHideNodes() {
        assertThatThrownBy(() -> read(NODE.replace('\n', '\r'))).hasMessageContaining("CR alone");
    }

    private InitialObjects read(String yaml) throws IOException {
        return InitialObjects.read(Files.writeString(folder.resolve("nodes.yaml"), yaml));
    }
}
