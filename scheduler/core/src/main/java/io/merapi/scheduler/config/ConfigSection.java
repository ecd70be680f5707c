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

/**
 * A YAML mapping in the configuration file, such as a plugin's {@code arguments}. It remembers which keys were read, so
 * that it can warn of the others.
 *
 * <p>The public getters never throw. They return empty for a missing key, and also, with a warning, for a bad value.
 */
public final class ConfigSection {
    private static final int MAX_MERGE_DEPTH = 4;

    /**
     * Bounds the work: each unknown key is compared with every known key to suggest a spelling, and a list of resources
     * can add any number of known keys.
     */
    private static final int MAX_UNKNOWN_KEYS = 20;

    private static final Set<String> TRUE = Set.of("true", "yes", "on", "y", "t", "1");
    private static final Set<String> FALSE = Set.of("false", "no", "off", "n", "f", "0");

    /** A setting that was accepted but is probably a mistake, and its line in the file. */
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

    /** Reads a switch. A value that is not a boolean makes the file invalid, as in Volcano. */
    boolean isOn(String key, boolean otherwise) {
        return text(key)
                .map(text -> parseBoolean(text)
                        .orElseThrow(() -> error(key, key + " must be true or false, not \"" + text + "\"")))
                .orElse(otherwise);
    }

    /**
     * Reads an argument with a custom parser, which returns empty or throws {@link IllegalArgumentException} for a bad
     * value. That only adds the warning "KEY must be {@code expected}", because Volcano loads such a file.
     */
    public <T> Optional<T> argument(String key, String expected, Function<String, Optional<T>> parser) {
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

    public Optional<Boolean> flag(String key) {
        return argument(key, "true or false", ConfigSection::parseBoolean);
    }

    public Optional<Integer> nonNegativeInt(String key) {
        return argument(
                key,
                "a whole number, 0 or more",
                text -> Optional.of(Integer.parseInt(text)).filter(number -> number >= 0));
    }

    /** Returns an empty section that shares this one's warnings. */
    public ConfigSection empty() {
        return new ConfigSection(line, warnings);
    }

    /** An argument that is a mapping. */
    public ConfigSection nested(String key) {
        if (value(key).filter(node -> !(node instanceof MappingNode)).isPresent()) {
            warn(key, key + " must be a mapping of keys to values; its default is used");
            return empty();
        }
        return section(key);
    }

    /** An argument that is a list of mappings. */
    public List<ConfigSection> nestedList(String key) {
        if (value(key)
                .filter(node -> !(node instanceof SequenceNode list
                        && list.getValue().stream().allMatch(MappingNode.class::isInstance)))
                .isPresent()) {
            warn(key, key + " must be a list of mappings; its default is used");
            return List.of();
        }
        return sections(key);
    }

    public Optional<String> string(String key) {
        return argument(key, "plain text", Optional::of);
    }

    public List<String> commaSeparated(String key) {
        return argument(key, "a comma-separated list", Optional::of).stream()
                .flatMap(list -> Arrays.stream(list.split(",", -1)))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList();
    }

    public Optional<Double> nonNegativeNumber(String key) {
        return argument(
                key,
                "a number, 0 or more",
                text -> Optional.of(Double.parseDouble(text)).filter(number -> number >= 0 && Double.isFinite(number)));
    }

    public Optional<Duration> positiveDuration(String key) {
        return argument(key, "a positive duration such as 90s", GoDurations::positive);
    }

    public Optional<Duration> nonNegativeDuration(String key) {
        return argument(
                key,
                "a duration such as 90s",
                text -> Optional.of(GoDurations.parse(text)).filter(time -> !time.isNegative()));
    }

    /**
     * Warns of each of these keys that is present. They are for settings that Volcano has and that do nothing here.
     */
    public void warnIfPresent(Collection<String> keys) {
        keys.stream()
                .filter(key -> value(key).isPresent())
                .forEach(key -> warn(key, key + " is accepted but has no effect"));
    }

    /**
     * Warns of the keys that nobody has read, so call it after all the getters. A plugin need only call it on the
     * sections that it opened with {@link #nested} or {@link #nestedList}.
     */
    public void warnOfUnknownKeys() {
        entries.keySet().stream()
                .filter(key -> !known.contains(key))
                .limit(MAX_UNKNOWN_KEYS)
                .forEach(key -> warn(key, "unknown key \"" + key + "\"" + Names.didYouMean(key, known)));
    }

    public Set<String> keys() {
        return entries.keySet();
    }

    public void warn(String key, String text) {
        warnings.add(new Warning(lineOf(key), text));
    }

    /** For arguments that Volcano refuses too. */
    public ConfigException error(String key, String problem) {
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
