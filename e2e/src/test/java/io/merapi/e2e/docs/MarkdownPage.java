package io.merapi.e2e.docs;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.ext.heading.anchor.IdGenerator;
import org.commonmark.node.Code;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.Heading;
import org.commonmark.node.HtmlBlock;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.node.Text;
import org.commonmark.parser.IncludeSourceSpans;
import org.commonmark.parser.Parser;

/** A parsed Markdown file: its code blocks, its links and the anchors of its headings. */
public final class MarkdownPage {
    private static final Parser PARSER = Parser.builder()
            .extensions(List.of(TablesExtension.create()))
            .includeSourceSpans(IncludeSourceSpans.BLOCKS_AND_INLINES)
            .build();

    /**
     * A fenced block.
     *
     * @param comment the HTML comment just before the fence, or an empty string
     */
    record CodeBlock(String location, String language, String text, String comment) {}

    /** A link or an image. */
    record Reference(String location, String destination) {}

    private final Path file;
    private final Node document;

    MarkdownPage(Path file) {
        this.file = file;
        this.document = PARSER.parse(Checkout.read(file));
    }

    /** Reads the page at this path from the root of the checkout. */
    public static MarkdownPage at(String path) {
        return new MarkdownPage(Checkout.ROOT.resolve(path));
    }

    static boolean isMarkdown(Path file) {
        return file.toString().endsWith(".md");
    }

    /** The sh blocks of the section with this heading and of its subsections, as one script. */
    public String commandsUnder(String title) {
        Heading heading = all(Heading.class)
                .filter(each -> textOf(each).equals(title))
                .findFirst()
                .orElseThrow(() -> new AssertionError(file + " has no heading \"" + title + "\""));
        Stream<Node> section = siblingsFrom(heading.getNext())
                .takeWhile(node -> !(node instanceof Heading next && next.getLevel() <= heading.getLevel()));
        return codeBlocksAmong(section.flatMap(MarkdownPage::tree)).stream()
                .filter(block -> block.language().equals("sh"))
                .map(CodeBlock::text)
                .collect(Collectors.joining());
    }

    List<CodeBlock> codeBlocks() {
        return codeBlocksAmong(tree(document));
    }

    List<Reference> references() {
        return tree(document)
                .flatMap(node -> switch (node) {
                    case Link link -> Stream.of(new Reference(location(link), link.getDestination()));
                    case Image image -> Stream.of(new Reference(location(image), image.getDestination()));
                    default -> Stream.<Reference>empty();
                })
                .toList();
    }

    /** The anchors that GitHub gives the headings. */
    Set<String> anchors() {
        IdGenerator ids = IdGenerator.builder().build();
        return all(Heading.class).map(MarkdownPage::textOf).map(ids::generateId).collect(Collectors.toSet());
    }

    private List<CodeBlock> codeBlocksAmong(Stream<Node> nodes) {
        return nodes.filter(FencedCodeBlock.class::isInstance)
                .map(FencedCodeBlock.class::cast)
                .map(block -> new CodeBlock(
                        location(block),
                        block.getInfo(),
                        block.getLiteral(),
                        block.getPrevious() instanceof HtmlBlock html
                                ? html.getLiteral().strip()
                                : ""))
                .toList();
    }

    private String location(Node node) {
        return Checkout.location(file, node.getSourceSpans().getFirst().getLineIndex() + 1);
    }

    private <T extends Node> Stream<T> all(Class<T> type) {
        return tree(document).filter(type::isInstance).map(type::cast);
    }

    private static String textOf(Heading heading) {
        return tree(heading)
                .map(node -> switch (node) {
                    case Text text -> text.getLiteral();
                    case Code code -> code.getLiteral();
                    default -> "";
                })
                .collect(Collectors.joining());
    }

    /** The node and all below it, in the order of the page. */
    private static Stream<Node> tree(Node node) {
        return Stream.concat(Stream.of(node), siblingsFrom(node.getFirstChild()).flatMap(MarkdownPage::tree));
    }

    private static Stream<Node> siblingsFrom(Node first) {
        return Stream.iterate(first, Objects::nonNull, Node::getNext);
    }
}
