package io.merapi.scheduler.config;

import io.merapi.api.BoundedYaml;
import io.merapi.api.GoDurations;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;

/** A YAML mapping that remembers which keys were asked for, so that it can warn of the rest. */
final class ConfigSection {
    private static final int MAX_MERGE_DEPTH = 4;

    /** Each costs a search among the known ones, of which a list of resources can make any number. */
    private static final int MAX_UNKNOWN_KEYS = 20;

    private static final Set<String> TRUE = Set.of("true", "yes", "on", "y", "t", "1");
    private static final Set<String> FALSE = Set.of("false", "no", "off", "n", "f", "0");

    record Warning(int line, String text) {
        Warning {
            text = WireValues.truncate(text, ConfigException.MAX_MESSAGE_LENGTH);
        }
    }

    private final int line;
    private final Set<Warning> warnings;
    private final Map<String, NodeTuple> entries = new LinkedHashMap<>();
    private final Set<String> known = new HashSet<>();

    ConfigSection(Node node, String what, Set<Warning> warnings) {
        this(BoundedYaml.line(node), warnings);
        if (!BoundedYaml.isNull(node)) {
            collect(node, what, 0);
        }
    }

    private ConfigSection(int line, Set<Warning> warnings) {
        this.line = line;
        this.warnings = warnings;
    }

    private void collect(Node node, String what, int depth) {
        if (!(node instanceof MappingNode mapping) || depth > MAX_MERGE_DEPTH) {
            throw new ConfigException(BoundedYaml.line(node), what + " must be a mapping of keys to values");
        }
        List<Node> merged = new ArrayList<>();
        for (NodeTuple entry : mapping.getValue()) {
            String key = scalar(entry.getKeyNode(), "a key");
            if (key.equals("<<")) {
                merged.addAll(
                        entry.getValueNode() instanceof SequenceNode several
                                ? several.getValue()
                                : List.of(entry.getValueNode()));
            } else if (depth > 0) {
                entries.putIfAbsent(key, entry);
            } else if (entries.put(key, entry) != null) {
                warnings.add(new Warning(
                        BoundedYaml.line(entry.getKeyNode()), "\"" + key + "\" is given twice; this one counts"));
            }
        }
        merged.forEach(defaults -> collect(defaults, what, depth + 1));
    }

    Optional<String> text(String key) {
        return value(key).map(node -> scalar(node, key));
    }

    ConfigSection section(String key) {
        return value(key).map(node -> new ConfigSection(node, key, warnings)).orElseGet(this::empty);
    }

    List<ConfigSection> sections(String key) {
        return value(key)
                .map(node -> {
                    if (!(node instanceof SequenceNode list)) {
                        throw error(key, key + " must be a list");
                    }
                    return list.getValue().stream()
                            .map(item -> new ConfigSection(item, "each item of " + key, warnings))
                            .toList();
                })
                .orElse(List.of());
    }

    /** A wrong switch refuses the file, as it does in Volcano. */
    boolean isOn(String key, boolean otherwise) {
        return text(key)
                .map(text -> parseBoolean(text)
                        .orElseThrow(() -> error(key, key + " must be true or false, not \"" + text + "\"")))
                .orElse(otherwise);
    }

    /** A wrong argument only warns, because Volcano loads such a file. */
    <T> Optional<T> argument(String key, String expected, Function<String, Optional<T>> parser) {
        return value(key).flatMap(node -> {
            Optional<T> parsed;
            try {
                parsed = node instanceof ScalarNode scalar
                        ? parser.apply(scalar.getValue().strip())
                        : Optional.empty();
            } catch (IllegalArgumentException e) {
                parsed = Optional.empty();
            }
            if (parsed.isEmpty()) {
                warn(key, key + " must be " + expected + "; its default is used");
            }
            return parsed;
        });
    }

    Optional<Boolean> flag(String key) {
        return argument(key, "true or false", ConfigSection::parseBoolean);
    }

    Optional<Integer> nonNegativeInt(String key) {
        return argument(
                key,
                "a whole number, 0 or more",
                text -> Optional.of(Integer.parseInt(text)).filter(weight -> weight >= 0));
    }

    /** A section with nothing in it. */
    ConfigSection empty() {
        return new ConfigSection(line, warnings);
    }

    /** An argument that is a mapping. */
    ConfigSection nested(String key) {
        if (value(key).filter(node -> !(node instanceof MappingNode)).isPresent()) {
            warn(key, key + " must be a mapping of keys to values; its default is used");
            return empty();
        }
        return section(key);
    }

    /** An argument that is a list of mappings. */
    List<ConfigSection> nestedList(String key) {
        if (value(key)
                .filter(node -> !(node instanceof SequenceNode list
                        && list.getValue().stream().allMatch(MappingNode.class::isInstance)))
                .isPresent()) {
            warn(key, key + " must be a list of mappings; its default is used");
            return List.of();
        }
        return sections(key);
    }

    Optional<String> string(String key) {
        return argument(key, "plain text", Optional::of);
    }

    List<String> commaSeparated(String key) {
        return argument(key, "a comma-separated list", Optional::of).stream()
                .flatMap(list -> Arrays.stream(list.split(",", -1)))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }

    Optional<Double> nonNegativeNumber(String key) {
        return argument(
                key,
                "a number, 0 or more",
                text -> Optional.of(Double.parseDouble(text)).filter(number -> number >= 0 && Double.isFinite(number)));
    }

    Optional<Duration> positiveDuration(String key) {
        return argument(key, "a positive duration such as 90s", GoDurations::positive);
    }

    Optional<Duration> nonNegativeDuration(String key) {
        return argument(
                key,
                "a duration such as 90s",
                text -> Optional.of(GoDurations.parse(text)).filter(time -> !time.isNegative()));
    }

    /** Keys that Volcano knows and that do nothing here. */
    void warnIfPresent(Collection<String> keys) {
        keys.stream()
                .filter(key -> value(key).isPresent())
                .forEach(key -> warn(key, key + " is accepted but has no effect"));
    }

    /** To be called last. */
    void warnOfUnknownKeys() {
        entries.keySet().stream()
                .filter(key -> !known.contains(key))
                .limit(MAX_UNKNOWN_KEYS)
                .forEach(key -> warn(key, "unknown key \"" + key + "\"" + Names.didYouMean(key, known)));
    }

    Set<String> keys() {
        return entries.keySet();
    }

    void warn(String key, String text) {
        warnings.add(new Warning(lineOf(key), text));
    }

    ConfigException error(String key, String problem) {
        return new ConfigException(lineOf(key), problem);
    }

    private Optional<Node> value(String key) {
        known.add(key);
        return Optional.ofNullable(entries.get(key))
                .map(NodeTuple::getValueNode)
                .filter(node -> !BoundedYaml.isNull(node));
    }

    private int lineOf(String key) {
        NodeTuple entry = entries.get(key);
        return entry == null ? line : BoundedYaml.line(entry.getKeyNode());
    }

    private static Optional<Boolean> parseBoolean(String text) {
        String word = text.toLowerCase(Locale.ROOT);
        return TRUE.contains(word) ? Optional.of(true) : FALSE.contains(word) ? Optional.of(false) : Optional.empty();
    }

    private static String scalar(Node node, String what) {
        if (node instanceof ScalarNode scalar) {
            return scalar.getValue();
        }
        throw new ConfigException(BoundedYaml.line(node), what + " must be plain text, not a list or a mapping");
    }
}
