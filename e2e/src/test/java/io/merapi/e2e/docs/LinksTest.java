package io.merapi.e2e.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.e2e.docs.MarkdownPage.Reference;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Every link within the checkout leads to a file, and every anchor to a heading. Links to other sites are not followed.
 */
class LinksTest {
    private static final Pattern URL = Pattern.compile("https?://\\S+");
    private static final Pattern PATH_IN_THE_MANUAL = Pattern.compile("(?<![\\w-])docs/[\\w./-]*\\w(#[\\w-]+)?");

    private final Map<Path, Set<String>> anchorsByPage = new HashMap<>();

    @Test
    void everyLinkInAMarkdownFileHasATarget() {
        List<Path> pages = Checkout.filesUnder(Checkout.ROOT)
                .filter(MarkdownPage::isMarkdown)
                .toList();

        assertThat(pages).contains(Checkout.ROOT.resolve("README.md"));
        assertThat(pages.stream().flatMap(this::brokenLinksIn)).isEmpty();
    }

    @Test
    void everyPageThatAScriptOrASourceFileNamesExists() {
        List<Reference> mentions = Checkout.filesUnder(Checkout.ROOT)
                .filter(file -> !MarkdownPage.isMarkdown(file))
                .flatMap(LinksTest::mentionsIn)
                .toList();

        assertThat(mentions).isNotEmpty();
        assertThat(mentions.stream().flatMap(mention -> fault(Checkout.ROOT, mention).stream()))
                .isEmpty();
    }

    @Test
    void theCheckFindsMissingFilesAndHeadings(@TempDir Path folder) throws IOException {
        Path page = Files.writeString(folder.resolve("page.md"), """
                # The `a.b` field: why?
                # Twice
                # Twice

                [good](#the-ab-field-why) [good](page.md#twice-1) `[code](code.md)` ![bad](gone.png)

                | A |
                |---|
                | [bad](page.md#twice-2) |
                """);

        assertThat(brokenLinksIn(page))
                .satisfiesExactly(
                        fault -> assertThat(fault).endsWith("page.md:5: gone.png: no such file"),
                        fault -> assertThat(fault).endsWith("page.md:9: page.md#twice-2: no such heading"));
    }

    private Stream<String> brokenLinksIn(Path page) {
        return new MarkdownPage(page).references().stream().flatMap(link -> fault(page, link).stream());
    }

    private static Stream<Reference> mentionsIn(Path file) {
        List<String> lines = Checkout.read(file).lines().toList();
        return IntStream.range(0, lines.size())
                .boxed()
                .flatMap(index -> PATH_IN_THE_MANUAL
                        .matcher(URL.matcher(lines.get(index)).replaceAll(""))
                        .results()
                        .map(path -> new Reference(Checkout.location(file, index + 1), path.group())));
    }

    /** What is wrong with the reference, if it is resolved against this file or folder. */
    private Optional<String> fault(Path base, Reference reference) {
        URI uri = URI.create(reference.destination());
        if (uri.isAbsolute()) {
            return Optional.empty();
        }
        Path target = uri.getPath().isEmpty() ? base : Path.of(base.toUri().resolve(uri.getRawPath()));
        String prefix = reference.location() + ": " + reference.destination();
        if (!Files.exists(target)) {
            return Optional.of(prefix + ": no such file");
        }
        if (uri.getFragment() != null && !anchorsOf(target).contains(uri.getFragment())) {
            return Optional.of(prefix + ": no such heading");
        }
        return Optional.empty();
    }

    private Set<String> anchorsOf(Path file) {
        return MarkdownPage.isMarkdown(file)
                ? anchorsByPage.computeIfAbsent(file, page -> new MarkdownPage(page).anchors())
                : Set.of();
    }
}
