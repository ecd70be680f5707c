package io.merapi.api;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Compose;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.ReaderException;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.schema.JsonSchema;

/**
 * Parses the services' YAML configuration files within fixed limits. A first pass measures the text with its aliases
 * expanded, so callers can traverse the result without guarding against alias bombs or deep nesting.
 */
public final class BoundedYaml {
    private static final int MAX_VALUES = 100_000;
    private static final int MAX_CHARACTERS = 1024 * 1024;
    private static final int MAX_SCALAR_LENGTH = 64 * 1024;
    private static final int MAX_PROBLEM_LENGTH = 200;
    private static final Set<String> NULL = Set.of("", "~", "null", "Null", "NULL");

    /** The YAML is malformed or over a limit. The message never quotes the line, which may hold a password. */
    public static final class InvalidYamlException extends IllegalArgumentException {
        private final int line;
        private final String problem;

        private InvalidYamlException(int line, String problem) {
            super("line " + line + " is " + problem);
            this.line = line;
            this.problem = problem;
        }

        public int line() {
            return line;
        }

        public String problem() {
            return problem;
        }
    }

    /** The size of a value with its aliases expanded. A scalar has height 0. */
    private record ExpandedSize(long values, long characters, int height) {}

    /** A list or mapping whose end the parser has not reached. */
    private static final class OpenCollection {
        final CollectionStartEvent start;
        final ExpandedSize before;
        int height = 1;
        int parts;

        OpenCollection(CollectionStartEvent start, ExpandedSize before) {
            this.start = start;
            this.before = before;
        }
    }

    private final Deque<OpenCollection> open = new ArrayDeque<>();
    private final Map<Anchor, ExpandedSize> anchored = new HashMap<>();
    private long values;
    private long characters;

    private BoundedYaml() {}

    /**
     * The documents as nodes, which know their lines. Merge keys are left to the caller. Throws a {@link
     * InvalidYamlException}.
     */
    public static List<Node> compose(String text) {
        return measureThenRead(text, () -> {
            var documents = new ArrayList<Node>();
            new Compose(settings(Integer.MAX_VALUE)).composeAllFromString(text).forEach(documents::add);
            return documents;
        });
    }

    /** The one document, as maps, lists and scalars. Throws a {@link InvalidYamlException}. */
    public static @Nullable Object load(String text, int aliasLimit) {
        return measureThenRead(text, () -> Optional.ofNullable(new Load(settings(aliasLimit)).loadFromString(text)))
                .orElse(null);
    }

    /** Whether Go's YAML library would read the node as null. */
    public static boolean isNull(Node node) {
        return node instanceof ScalarNode scalar && scalar.isPlain() && NULL.contains(scalar.getValue());
    }

    public static int line(Node node) {
        return line(node.getStartMark());
    }

    private static int line(Optional<Mark> mark) {
        return mark.map(place -> place.getLine() + 1).orElse(1);
    }

    private static LoadSettings settings(int aliasLimit) {
        return LoadSettings.builder()
                .setSchema(new JsonSchema())
                .setMaxAliasesForCollections(aliasLimit)
                .build();
    }

    private static <T> T measureThenRead(String text, Supplier<T> reading) {
        if (text.length() > MAX_CHARACTERS) {
            throw new InvalidYamlException(1, "the start of more than 1 MiB");
        }
        try {
            new Parse(settings(0)).parseString(text).forEach(new BoundedYaml()::measure);
            return reading.get();
        } catch (InvalidYamlException e) {
            throw e;
        } catch (MarkedYamlEngineException e) {
            throw invalid(line(e.getProblemMark()), e.getProblem());
        } catch (ReaderException e) {
            long before = text.codePoints()
                    .limit(Math.max(0, e.getPosition()))
                    .filter(character -> character == '\n')
                    .count();
            throw invalid(1 + (int) before, "it holds the control character U+%04X".formatted(e.getCodePoint()));
        } catch (RuntimeException e) {
            // The library lets the JDK's own exceptions through, as for an escape that is out of range.
            throw invalid(1, e.getMessage());
        }
    }

    private static InvalidYamlException invalid(int line, @Nullable String why) {
        return new InvalidYamlException(
                line,
                "not valid YAML: "
                        + WireValues.truncate(WireValues.textOr(why, "it cannot be read"), MAX_PROBLEM_LENGTH));
    }

    private void measure(Event event) {
        switch (event) {
            case ScalarEvent scalar -> {
                require(scalar.getValue().length() <= MAX_SCALAR_LENGTH, event, "too long: a value may have 64 KiB");
                var size = new ExpandedSize(1, scalar.getValue().length(), 0);
                scalar.getAnchor().ifPresent(anchor -> anchored.put(anchor, size));
                addToTotals(size, event);
                addToParent(size, event);
            }
            case AliasEvent alias -> {
                ExpandedSize size = anchored.get(alias.getAlias());
                if (size == null) {
                    throw invalid(line(event.getStartMark()), "aliases must name a value that has ended before them");
                }
                addToTotals(size, event);
                addToParent(size, event);
            }
            case CollectionStartEvent start -> {
                start.getAnchor().ifPresent(anchored::remove);
                open.push(new OpenCollection(start, new ExpandedSize(values, characters, 0)));
                addToTotals(new ExpandedSize(1, 0, 0), event);
            }
            case CollectionEndEvent _ -> {
                OpenCollection ended = open.pop();
                var size = new ExpandedSize(
                        values - ended.before.values, characters - ended.before.characters, ended.height);
                // If a nested value redefined the anchor, later aliases refer to that one.
                ended.start.getAnchor().ifPresent(anchor -> anchored.putIfAbsent(anchor, size));
                addToParent(size, ended.start);
            }
            default -> {}
        }
    }

    private void addToTotals(ExpandedSize size, Event event) {
        values += size.values;
        characters += size.characters;
        require(open.size() + size.height <= Json.MAX_DEPTH, event, "nested too deeply");
        require(
                values <= MAX_VALUES && characters <= MAX_CHARACTERS,
                event,
                "past the limit of 100,000 values and 1 MiB, with aliases written out");
    }

    private void addToParent(ExpandedSize size, Event event) {
        OpenCollection parent = open.peek();
        if (parent != null) {
            boolean key = parent.start instanceof MappingStartEvent && parent.parts % 2 == 0;
            require(!key || size.height == 0, event, "not valid here: a key must be plain text");
            parent.parts++;
            parent.height = Math.max(parent.height, size.height + 1);
        }
    }

    private static void require(boolean holds, Event event, String problem) {
        if (!holds) {
            throw new InvalidYamlException(line(event.getStartMark()), problem);
        }
    }
}
