package io.merapi.e2e.docs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.merapi.e2e.docs.MarkdownPage.CodeBlock;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One YAML document that has an apiVersion.
 *
 * @param text the document as written, which is what the API server is sent
 * @param meantToBeRefused whether it is an example of a mistake
 */
record Manifest(String location, String text, JsonNode object, boolean meantToBeRefused) {
    private static final YAMLMapper YAML = YAMLMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();

    /** kubectl splits a file at these lines too, before it parses anything. */
    private static final Pattern DOCUMENT_SEPARATOR = Pattern.compile("(?m)^---.*$");

    /** The manifests in a page's yaml blocks. The line {@code <!-- refused -->} marks the next block as a mistake. */
    static List<Manifest> inPage(Path page) {
        List<CodeBlock> blocks = new MarkdownPage(page).codeBlocks();
        assertThat(blocks)
                .filteredOn(block -> !Set.of("yaml", "text").contains(block.language()))
                .filteredOn(block -> block.text().lines().anyMatch(line -> line.startsWith("apiVersion:")))
                .extracting(CodeBlock::location)
                .as("manifests that would go untested, because they are not in a yaml block")
                .isEmpty();
        return blocks.stream()
                .filter(block -> block.language().equals("yaml"))
                .flatMap(block ->
                        parse(block.location(), block.text(), block.comment().equals("<!-- refused -->")))
                .toList();
    }

    /** The manifests in a YAML file. A first line that starts with {@code # Refused:} marks it as a mistake. */
    static List<Manifest> inFile(Path file) {
        String text = Checkout.read(file);
        return parse(Checkout.location(file, 1), text, text.startsWith("# Refused:"))
                .toList();
    }

    /** A document without an apiVersion is a fragment, such as Helm values, and only has to be valid YAML. */
    private static Stream<Manifest> parse(String location, String yaml, boolean meantToBeRefused) {
        return DOCUMENT_SEPARATOR
                .splitAsStream(yaml)
                .map(text -> {
                    try {
                        return new Manifest(location, text, YAML.readTree(text), meantToBeRefused);
                    } catch (JsonProcessingException e) {
                        throw new AssertionError(location + " is not YAML: " + e.getOriginalMessage(), e);
                    }
                })
                .filter(document -> document.object().has("apiVersion"));
    }

    String apiVersion() {
        return object.path("apiVersion").asText();
    }

    String kind() {
        return object.path("kind").asText();
    }

    String name() {
        return object.at("/metadata/name").asText();
    }

    String namespace() {
        return object.at("/metadata/namespace").asText("default");
    }

    /** Gives a name to a manifest that has no metadata. */
    Manifest named(String name) {
        return parse(location, text + "\nmetadata: {name: " + name + "}\n", meantToBeRefused)
                .findFirst()
                .orElseThrow();
    }

    @Override
    public String toString() {
        return location + " (" + kind() + " " + name() + ")";
    }
}
