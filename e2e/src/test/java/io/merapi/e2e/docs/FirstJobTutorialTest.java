package io.merapi.e2e.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertLinesMatch;

import io.merapi.e2e.docs.MarkdownPage.CodeBlock;
import io.merapi.e2e.harness.Cluster;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.CommandResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Follows the first tutorial as a reader would, in a sandbox of its own. It saves each yaml block under the name in its
 * first line, runs each sh block, and compares the output with the text block that follows.
 */
@Tag("e2e")
class FirstJobTutorialTest {
    private static final String PAGE = "docs/getting-started/first-job.md";

    /** Commands that change nothing, and so can be repeated until the cluster has caught up with the page. */
    private static final Pattern READ_ONLY = Pattern.compile("kubectl (get|merapi (why|nodes))\\b.*");

    private static final Pattern TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ");
    private static final Pattern AGE = Pattern.compile("\\b(\\d+[hms])+\\b");

    private final TutorialShell shell;

    FirstJobTutorialTest(@TempDir Path folder) throws IOException {
        this.shell = TutorialShell.create(folder);
    }

    @AfterEach
    void endTheSandboxIfAStepFailed() {
        shell.run("./dev down").orThrow();
    }

    @Test
    void everyCommandPrintsWhatThePageShows() throws IOException {
        List<CodeBlock> blocks = MarkdownPage.at(PAGE).codeBlocks();
        assertThat(blocks).anyMatch(block -> block.language().equals("text"));

        for (int index = 0; index < blocks.size(); index++) {
            CodeBlock block = blocks.get(index);
            boolean showsOutput = index + 1 < blocks.size()
                    && blocks.get(index + 1).language().equals("text");
            switch (block.language()) {
                case "yaml" -> save(block);
                case "sh" -> {
                    if (showsOutput) {
                        runAndCompare(block, blocks.get(++index));
                    } else {
                        run(block);
                    }
                }
                default -> throw new AssertionError(block.location() + " is not a file, a command or its output");
            }
        }
    }

    private void save(CodeBlock file) throws IOException {
        String firstLine = file.text().lines().findFirst().orElse("");
        assertThat(firstLine).as("the first line of %s", file.location()).matches("# [\\w-]+\\.yaml");
        Files.writeString(shell.folder().resolve(firstLine.substring("# ".length())), file.text());
    }

    private void runAndCompare(CodeBlock commands, CodeBlock output) {
        List<String> shown = comparableLines(output.text()).map(Pattern::quote).toList();
        Runnable comparison = () ->
                assertLinesMatch(shown, comparableLines(run(commands)).toList(), "the output at " + output.location());
        if (commands.text().lines().allMatch(READ_ONLY.asMatchPredicate())) {
            Await.atMost(Cluster.TIMEOUT).untilAsserted(comparison::run);
        } else {
            comparison.run();
        }
    }

    private String run(CodeBlock commands) {
        CommandResult result = shell.run(commands.text());
        assertThat(result.ok())
                .withFailMessage("%s failed:%n%s", commands.location(), result)
                .isTrue();
        return result.stdout();
    }

    /** Hides what differs between runs. A longer age widens its column, so runs of spaces count as one. */
    private static Stream<String> comparableLines(String output) {
        return output.lines()
                .map(line -> TIME.matcher(line).replaceAll("TIME"))
                .map(line -> AGE.matcher(line).replaceAll("AGE"))
                .map(line -> line.replaceAll(" +", " ").strip());
    }
}
