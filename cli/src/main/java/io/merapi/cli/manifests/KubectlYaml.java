package io.merapi.cli.manifests;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.merapi.api.Json;
import io.merapi.api.WireValues;
import io.merapi.cli.error.CommandException;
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
public final class KubectlYaml {
    /** How many values YAML aliases may add to a file, which stops an alias bomb. */
    private static final int MAX_VALUES_FROM_ALIASES = 250_000;

    /** Toward that limit, a string counts as one more value for each 64 characters. */
    private static final int CHARACTERS_PER_VALUE = 64;

    /** Parsing a number takes time quadratic in its length. */
    private static final int MAX_NUMBER_LENGTH = 1_024;

    /** Also reads y and n as booleans, as kubectl does. */
    private static final class KubectlResolver extends Resolver {
        KubectlResolver() {
            addImplicitResolver(Tag.BOOL, Pattern.compile("[yYnN]"), "yYnN");
        }
    }

    /** Converts a YAML scalar to the JSON value that kubectl would send. */
    private static final class ScalarConverter extends SafeConstructor {
        ScalarConverter() {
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
            // YAML 1.1 reads 1:30 as a base-60 number, but kubectl reads it as a string.
            boolean number = (tag.equals(Tag.INT) || tag.equals(Tag.FLOAT))
                    && !node.getValue().contains(":");
            if (number && node.getValue().length() > MAX_NUMBER_LENGTH) {
                throw new NumberFormatException();
            }
            return number
                    ? Json.MAPPER.valueToTree(getConstructor(node).construct(node))
                    : TextNode.valueOf(node.getValue());
        }
    }

    private final String file;
    private final ScalarConverter scalarConverter = new ScalarConverter();
    private long remainingValues;

    private KubectlYaml(String file, long remainingValues) {
        this.file = file;
        this.remainingValues = remainingValues;
    }

    private static Yaml yaml() {
        var loading = new LoaderOptions();
        loading.setCodePointLimit(Integer.MAX_VALUE);
        loading.setMaxAliasesForCollections(Integer.MAX_VALUE);
        loading.setNestingDepthLimit(Json.MAX_DEPTH);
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

    static List<ManifestDocument> read(String file, String text) {
        var reader = new KubectlYaml(file, (long) text.length() + MAX_VALUES_FROM_ALIASES);
        var documents = new ArrayList<ManifestDocument>();
        try {
            for (Node root : yaml().composeAll(new StringReader(text))) {
                JsonNode value = reader.value(root, 0);
                if (value instanceof ObjectNode object) {
                    documents.add(
                            new ManifestDocument(file, object, pointer -> line(root, JsonPointer.compile(pointer))));
                } else if (!value.isNull()) {
                    throw reader.errorAt(root, "expected an object with an apiVersion and a kind");
                }
            }
        } catch (MarkedYAMLException e) {
            throw new CommandException(
                    file + ":" + (e.getProblemMark().getLine() + 1) + ": it is not valid YAML: " + e.getProblem(), e);
        } catch (ReaderException e) {
            throw new CommandException(
                    file + ":"
                            + (text.substring(0, Math.max(0, text.indexOf(e.getCodePoint())))
                                            .chars()
                                            .filter(each -> each == '\n')
                                            .count()
                                    + 1)
                            + ": YAML may not hold the character U+%04X".formatted(e.getCodePoint()),
                    e);
        } catch (YAMLException | IllegalArgumentException | IndexOutOfBoundsException e) {
            // SnakeYAML lets JDK exceptions through, for example for an escape sequence that is out of range.
            throw new CommandException(file + ": it is not valid YAML: " + e.getMessage(), e);
        }
        return documents;
    }

    private JsonNode value(Node node, int depth) {
        countValue(node, depth);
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

    private void countValue(Node node, int depth) {
        remainingValues -=
                1 + (node instanceof ScalarNode scalar ? scalar.getValue().length() / CHARACTERS_PER_VALUE : 0);
        if (depth > Json.MAX_DEPTH || remainingValues < 0) {
            throw errorAt(node, "its aliases repeat too much, or lead back to themselves");
        }
    }

    private JsonNode scalar(ScalarNode node) {
        try {
            return scalarConverter.of(node);
        } catch (NumberFormatException | IndexOutOfBoundsException | YAMLException e) {
            throw errorAt(node, WireValues.quote(node.getValue()) + " is not a number");
        }
    }

    private ObjectNode object(MappingNode mapping, int depth) {
        ObjectNode object = Json.object();
        var merged = new ArrayList<JsonNode>();
        for (NodeTuple field : mapping.getValue()) {
            countValue(field.getKeyNode(), depth);
            JsonNode value = value(field.getValueNode(), depth + 1);
            if (!(field.getKeyNode() instanceof ScalarNode key)) {
                throw errorAt(
                        field.getKeyNode(), "a key must be plain text; is this a template that was not rendered?");
            } else if (key.getTag().equals(Tag.MERGE)) {
                (value.isArray() ? value.valueStream() : Stream.of(value)).forEach(merged::add);
            } else if (object.replace(key.getValue(), value) != null) {
                throw errorAt(
                        key, "the key " + WireValues.quote(key.getValue()) + " is there twice; is a --- missing?");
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

    private CommandException errorAt(Node node, String cause) {
        return new CommandException(file + ":" + (node.getStartMark().getLine() + 1) + ": " + cause);
    }
}
