package io.merapi.cli.files;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.api.Json;
import io.merapi.api.Wire;
import io.merapi.cli.state.Failure;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/** YAML 1.1, as kubectl reads and writes it. */
public final class YamlText {
    /** How many values aliases may add to a file. */
    private static final int MOST_REPEATED = 250_000;

    /** Text counts as one more value for each so many characters. */
    private static final int CHARACTERS_PER_VALUE = 64;

    /** Reading a number takes time in the square of its length. */
    private static final int LONGEST_NUMBER = 1_024;

    private static final class KubectlResolver extends Resolver {
        KubectlResolver() {
            addImplicitResolver(Tag.BOOL, Pattern.compile("[yYnN]"), "yYnN");
        }
    }

    private static final class Scalars extends SafeConstructor {
        Scalars() {
            super(new LoaderOptions());
        }

        JsonNode of(ScalarNode node) {
            Tag tag = node.getTag();
            if (tag.equals(Tag.NULL)) {
                return NullNode.getInstance();
            }
            if (tag.equals(Tag.BOOL)) {
                return BooleanNode.valueOf(node.getValue().matches("(?i)y|yes|true|on"));
            }
            // To kubectl, 1:30 is text.
            boolean number = (tag.equals(Tag.INT) || tag.equals(Tag.FLOAT))
                    && !node.getValue().contains(":");
            if (number && node.getValue().length() > LONGEST_NUMBER) {
                throw new NumberFormatException();
            }
            return number
                    ? Json.MAPPER.valueToTree(getConstructor(node).construct(node))
                    : TextNode.valueOf(node.getValue());
        }
    }

    private final String file;
    private final Scalars scalars = new Scalars();
    private long budget;

    private YamlText(String file, long budget) {
        this.file = file;
        this.budget = budget;
    }

    private static Yaml yaml() {
        var loading = new LoaderOptions();
        loading.setCodePointLimit(Integer.MAX_VALUE);
        loading.setMaxAliasesForCollections(Integer.MAX_VALUE);
        loading.setNestingDepthLimit(Json.DEEPEST);
        var dumping = new DumperOptions();
        dumping.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
        dumping.setSplitLines(false);
        dumping.setNonPrintableStyle(DumperOptions.NonPrintableStyle.ESCAPE);
        return new Yaml(
                new SafeConstructor(loading), new Representer(dumping), dumping, loading, new KubectlResolver());
    }

    public static String write(JsonNode value) {
        return yaml().dump(Json.MAPPER.convertValue(value, Object.class));
    }

    static List<Document> read(String file, String text) {
        var reader = new YamlText(file, (long) text.length() + MOST_REPEATED);
        var documents = new ArrayList<Document>();
        try {
            for (Node root : yaml().composeAll(new StringReader(text))) {
                JsonNode value = reader.value(root, 0);
                if (value instanceof ObjectNode object) {
                    documents.add(new Document(file, object, pointer -> line(root, JsonPointer.compile(pointer))));
                } else if (!value.isNull()) {
                    throw reader.fault(root, "expected an object with an apiVersion and a kind");
                }
            }
        } catch (MarkedYAMLException e) {
            throw new Failure(
                    file + ":" + (e.getProblemMark().getLine() + 1) + ": it is not valid YAML: " + e.getProblem(), e);
        } catch (ReaderException e) {
            throw new Failure(
                    file + ":"
                            + (text.substring(0, Math.max(0, text.indexOf(e.getCodePoint())))
                                            .chars()
                                            .filter(each -> each == '\n')
                                            .count()
                                    + 1)
                            + ": YAML may not hold the character U+%04X".formatted(e.getCodePoint()),
                    e);
        } catch (YAMLException | IllegalArgumentException | IndexOutOfBoundsException e) {
            // The library lets the JDK's own exceptions through, as for an escape that is out of range.
            throw new Failure(file + ": it is not valid YAML: " + e.getMessage(), e);
        }
        return documents;
    }

    private JsonNode value(Node node, int depth) {
        spend(node, depth);
        return switch (node) {
            case MappingNode mapping -> object(mapping, depth);
            case SequenceNode list ->
                Json.MAPPER
                        .createArrayNode()
                        .addAll(list.getValue().stream()
                                .map(item -> value(item, depth + 1))
                                .toList());
            default -> scalar((ScalarNode) node);
        };
    }

    private void spend(Node node, int depth) {
        budget -= 1 + (node instanceof ScalarNode scalar ? scalar.getValue().length() / CHARACTERS_PER_VALUE : 0);
        if (depth > Json.DEEPEST || budget < 0) {
            throw fault(node, "its aliases repeat too much, or lead back to themselves");
        }
    }

    private JsonNode scalar(ScalarNode node) {
        try {
            return scalars.of(node);
        } catch (NumberFormatException | IndexOutOfBoundsException | YAMLException e) {
            throw fault(node, Wire.quote(node.getValue()) + " is not a number");
        }
    }

    private ObjectNode object(MappingNode mapping, int depth) {
        ObjectNode object = Json.object();
        var merged = new ArrayList<JsonNode>();
        for (NodeTuple field : mapping.getValue()) {
            spend(field.getKeyNode(), depth);
            JsonNode value = value(field.getValueNode(), depth + 1);
            if (!(field.getKeyNode() instanceof ScalarNode key)) {
                throw fault(field.getKeyNode(), "a key must be plain text; is this a template that was not rendered?");
            } else if (key.getTag().equals(Tag.MERGE)) {
                (value.isArray() ? value.valueStream() : Stream.of(value)).forEach(merged::add);
            } else if (object.replace(key.getValue(), value) != null) {
                throw fault(key, "the key " + Wire.quote(key.getValue()) + " is there twice; is a --- missing?");
            }
        }
        merged.forEach(other -> other.forEachEntry(object::putIfAbsent));
        return object;
    }

    private static int line(Node node, JsonPointer pointer) {
        if (node instanceof MappingNode mapping) {
            for (NodeTuple field : mapping.getValue()) {
                if (field.getKeyNode() instanceof ScalarNode key
                        && key.getValue().equals(pointer.getMatchingProperty())) {
                    return pointer.tail().matches() ? line(key, pointer) : line(field.getValueNode(), pointer.tail());
                }
            }
        }
        if (node instanceof SequenceNode list
                && pointer.mayMatchElement()
                && pointer.getMatchingIndex() < list.getValue().size()) {
            return line(list.getValue().get(pointer.getMatchingIndex()), pointer.tail());
        }
        return node.getStartMark().getLine() + 1;
    }

    private Failure fault(Node node, String cause) {
        return new Failure(file + ":" + (node.getStartMark().getLine() + 1) + ": " + cause);
    }
}
