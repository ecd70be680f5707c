package io.merapi.cli.reference;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the generated pages of docs/reference current. {@code ./dev docs} runs it to rewrite them. */
class GeneratedPagesTest {
    /** Tests run in their module's folder. */
    private static final Path PROJECT = Path.of("..");

    private static final Path CHART = PROJECT.resolve("charts/merapi");
    private static final Path REFERENCE = PROJECT.resolve("docs/reference");
    private static final Path KINDS = REFERENCE.resolve("kinds");
    private static final List<GeneratedPage> PAGES = new ArrayList<>();

    @BeforeAll
    static void generate() throws IOException {
        PAGES.addAll(KindPages.generate(CHART));
        PAGES.add(ChartValuesPage.generate(CHART));
        PAGES.add(CommandLinePage.generate());
        if (Boolean.getBoolean("merapi.rewritePages")) {
            Files.createDirectories(KINDS);
            for (GeneratedPage page : PAGES) {
                Files.writeString(REFERENCE.resolve(page.file()), page.text());
            }
        }
    }

    static Stream<Named<GeneratedPage>> pages() {
        return PAGES.stream().map(page -> Named.of(page.file(), page));
    }

    @ParameterizedTest
    @MethodSource("pages")
    void thePageIsCurrent(GeneratedPage page) {
        assertThat(REFERENCE.resolve(page.file()))
                .as("docs/reference/%s is stale; run ./dev docs", page.file())
                .hasContent(page.text());
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyEntryHasADescription(GeneratedPage page) {
        assertThat(page.undescribed())
                .as("these entries of docs/reference/%s need a description at their source", page.file())
                .isEmpty();
    }

    @Test
    void noPageIsLeftOfAKindThatIsGone() throws IOException {
        try (Stream<Path> files = Files.list(KINDS)) {
            assertThat(files.map(file -> REFERENCE.relativize(file).toString()))
                    .as("delete the pages in docs/reference/kinds that are no longer generated")
                    .isSubsetOf(PAGES.stream().map(GeneratedPage::file).toList());
        }
    }
}
