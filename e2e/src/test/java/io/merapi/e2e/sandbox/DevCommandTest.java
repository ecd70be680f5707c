package io.merapi.e2e.sandbox;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The ./dev commands that must leave no process running: the demo, and commands that fail. */
@Tag("e2e")
class DevCommandTest {
    private final Path folder;
    private final DevRunner dev;

    DevCommandTest(@TempDir Path folder) {
        this.folder = folder;
        this.dev = new DevRunner(folder);
    }

    @AfterEach
    void leavesNoProcess() {
        assertThat(dev.endLeftovers()).isEmpty();
    }

    @Test
    void theDemoPassesAndShowsDeploymentsGivingWayToTraining() {
        String output = dev.run("demo").orThrow().stdout();
        assertThat(output).contains("did you mean \"ml-training\"", "both-amd-worker-1", "The demo passed.");

        String[] steps = output.split("\n== ", -1);
        String chat = "chat-\\S+ +Running +khelben +rocm/vllm +" + (24L << 30);
        for (String sharing : List.of(steps[8], steps[10])) {
            assertThat(sharing)
                    .containsPattern(chat)
                    .containsPattern("summarizer-\\S+ +Running +khelben +rocm/vllm +" + (20L << 30))
                    .containsPattern("notebook-\\S+ +Running +khelben +rocm/pytorch +" + (20L << 30));
        }
        assertThat(steps[9])
                .containsPattern(chat)
                .containsPattern("finetune-worker-0 +Running +khelben +rocm/pytorch +" + (28L << 30))
                .containsPattern("summarizer-\\S+ +Pending")
                .containsPattern("notebook-\\S+ +Pending")
                .contains("queue \"ml-training\" takes back its share");
    }

    @Test
    void aFailedUpShowsTheCauseAndKeepsTheLogs() throws IOException {
        Path nodes = Files.writeString(folder.resolve("nodes.yaml"), """
                apiVersion: v1
                kind: Node
                metadata: {name: a}
                spec: {tiants: []}
                status: {allocatable: {cpu: 1, memory: 1Gi}}
                """);

        CommandResult up = dev.run("up", "--nodes", nodes.toString());

        assertThat(up.exitCode()).isEqualTo(1);
        assertThat(up.stderr()).contains("Node \"a\" was refused", "spec.tiants");
        assertThat(folder.resolve("logs/apiserver.log")).isNotEmptyFile();
        assertThat(folder.resolve("kubeconfig")).doesNotExist();
    }

    @Test
    void somebodysFilesAreNeitherOverwrittenNorRemoved() throws IOException {
        Path theirs = Files.writeString(folder.resolve("kubeconfig"), "precious");

        assertThat(dev.run("up").stderr()).contains("was not made by a sandbox");
        dev.run("down").orThrow();

        assertThat(theirs).hasContent("precious");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            up --node none              | 2 | --nodes
            up --nodes homlab           | 1 | "homlab" does not exist
            up --scheduler-conf /       | 1 | "/" is not a readable file
            stop sheduler               | 1 | did you mean "scheduler"?
            start scheduler             | 1 | no sandbox is up
            """)
    void aMistakeIsNamed(String command, int exitCode, String message) {
        CommandResult result = dev.run(command.split(" ", -1));

        assertThat(result.exitCode()).isEqualTo(exitCode);
        assertThat(result.stderr()).contains(message).doesNotContain("\tat ");
    }
}
