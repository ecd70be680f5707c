package io.merapi.scheduler.plugins;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.node;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;
import static io.merapi.scheduler.fixture.TaskWrapper.task;
import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.scheduler.config.KnownPlugins;
import io.merapi.scheduler.config.SchedulerConfig;
import io.merapi.scheduler.fixture.SchedulerFixture;
import io.merapi.scheduler.fixture.TestCompiler;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Follows "Adding a plugin" in docs/architecture.md literally: every line of the plugin comes from that page. */
class PluginRecipeTest {
    private static final Path PAGE = Path.of("../../docs/architecture.md");
    private static final Path REGISTRY =
            Path.of("../core/src/main/java/io/merapi/scheduler/plugins/PluginRegistry.java");
    private static final String LABEL = "example.com/draining";

    private static String recipe;
    private static URLClassLoader loader;
    private static KnownPlugins<?> plugins;

    @BeforeAll
    static void followTheRecipe(@TempDir Path directory) throws Exception {
        Matcher section =
                Pattern.compile("(?s)#+ Adding a plugin\n(.*?)(\n#+ |\\z)").matcher(Files.readString(PAGE));
        assertThat(section.find()).as("the page has the section").isTrue();
        recipe = section.group(1);
        var sources = new HashMap<String, String>();
        blocks("java").forEach(source -> sources.put(fileName(source), source));
        sources.put(
                "PluginRegistry.java",
                patched(Files.readString(REGISTRY), blocks("diff").getFirst()));
        assertThat(TestCompiler.compile(sources, directory)).isEmpty();
        loader = new RecompiledClassesFirst(directory);
        plugins = (KnownPlugins<?>)
                loader.loadClass(PluginRegistry.class.getName()).getField("ALL").get(null);
    }

    @AfterAll
    static void closeTheLoader() throws IOException {
        loader.close();
    }

    @Test
    void theFilterKeepsPodsOffTheLabeledNode() {
        SchedulerFixture cluster = configured()
                .add(node("n0", 8).label(LABEL, "true"), node("n1", 8))
                .add(job("train", pods(2)))
                .runUntilIdle();
        assertThat(cluster.nodesOf("train")).containsExactly("n1", "n1");
    }

    @Test
    void aGangThatNeedsTheLabeledNodeWaitsWithThePagesReasonUntilTheLabelIsRemoved() {
        SchedulerFixture cluster = configured()
                .add(node("n0", 1).label(LABEL, "true"), node("n1", 1))
                .add(job("train", task("worker", 2)))
                .advanceSeconds(1);
        assertThat(cluster.runningPods("train")).isEmpty();
        assertThat(cluster.job("train").reason()).isEqualTo("PlacementRules");
        assertThat(cluster.job("train").message())
                .isEqualTo(blocks("text").getFirst().strip());

        cluster.add(node("n0", 1)).runUntilIdle();
        assertThat(cluster.nodesOf("train")).containsExactlyInAnyOrder("n0", "n1");
    }

    @Test
    void warningsKnowTheNewPluginAndItsArgument() {
        String conf = blocks("yaml").getFirst();
        assertThat(SchedulerConfig.parse(conf, plugins).warnings()).isEmpty();
        assertThat(SchedulerConfig.parse(conf.replace("name: maintenance", "name: maintenace"), plugins)
                        .warnings())
                .singleElement()
                .asString()
                .endsWith("did you mean \"maintenance\"?");
        assertThat(SchedulerConfig.parse(conf.replace(".label:", ".lable:"), plugins)
                        .warnings())
                .singleElement()
                .asString()
                .endsWith("did you mean \"maintenance.label\"?");
    }

    private static SchedulerFixture configured() {
        return new SchedulerFixture()
                .configure(SchedulerConfig.parse(blocks("yaml").getFirst(), plugins));
    }

    /** The fenced code blocks in this language, without the indentation of their list item. */
    private static List<String> blocks(String language) {
        return Pattern.compile("(?ms)^( *)```" + language + "\n(.*?)^ *```")
                .matcher(recipe)
                .results()
                .map(block -> block.group(2).indent(-block.group(1).length()))
                .toList();
    }

    private static String fileName(String source) {
        Matcher type = Pattern.compile("(?m)^(?:public )?record (\\w+)").matcher(source);
        return (type.find() ? type.group(1) : "package-info") + ".java";
    }

    /** Inserts each line that starts with a plus after the line that the diff shows before it. */
    private static String patched(String source, String diff) {
        var lines = new ArrayList<>(source.lines().toList());
        int position = -1;
        for (String line : diff.lines().filter(text -> !text.isBlank()).toList()) {
            if (line.startsWith("+")) {
                lines.add(++position, line.substring(1));
            } else {
                assertThat(lines).contains(line.substring(1));
                position = lines.indexOf(line.substring(1));
            }
        }
        return String.join("\n", lines);
    }

    /** Loads the edited registry instead of the real one, and all other existing classes as they are. */
    private static final class RecompiledClassesFirst extends URLClassLoader {
        RecompiledClassesFirst(Path directory) throws IOException {
            super(new URL[] {directory.toUri().toURL()}, PluginRecipeTest.class.getClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            boolean recompiled = findResource(name.replace('.', '/') + ".class") != null;
            return recompiled && findLoadedClass(name) == null ? findClass(name) : super.loadClass(name, resolve);
        }
    }
}
