package io.merapi.controller.core.hypernode;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.BoundedYaml;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The settings for HyperNode discovery in volcano-controller.conf.
 *
 * @param enabled whether the source "label" is enabled, which is the only one that we support
 * @param topologies by each topology's name, its label keys from tier 1 upwards
 * @param warnings the settings that were accepted but have no effect
 */
public record DiscoveryConfig(boolean enabled, SortedMap<String, List<String>> topologies, List<String> warnings) {
    public static final String FILE = "volcano-controller.conf";
    public static final DiscoveryConfig OFF = new DiscoveryConfig(false, Collections.emptySortedMap(), List.of());

    static final String SOURCE = "label";

    private static final String SOURCES = "networkTopologyDiscovery";
    private static final String TYPES = "networkTopologyTypes";
    private static final String HOSTNAME = "kubernetes.io/hostname";
    private static final int MAX_LABELS = 100;
    private static final int MAX_WARNINGS = 100;
    private static final String LABEL_NAME = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";

    /** Throws an IllegalArgumentException that says where the error is. */
    public static DiscoveryConfig parse(String text) {
        var warnings = new ArrayList<String>();
        Map<?, ?> root = map("the file", BoundedYaml.load(text, 50), List.of(SOURCES), warnings);
        List<?> sources = list(SOURCES, root.get(SOURCES));
        SortedMap<String, List<String>> topologies = null;
        for (int i = 0; i < sources.size(); i++) {
            String path = SOURCES + "[" + i + "]";
            Map<?, ?> entry = map(
                    path, sources.get(i), List.of("source", "enabled", "interval", "credentials", "config"), warnings);
            String source = scalar(path + ".source", entry.get("source"));
            if (!isOn(path + ".enabled", entry.get("enabled"))) {
                continue;
            }
            if (!source.equals(SOURCE)) {
                warnings.add(path + ": the source " + WireValues.quote(source)
                        + " is not supported, and discovers nothing; only \"label\" is");
            } else if (topologies != null) {
                warnings.add(path + ": is ignored, because an earlier entry enables the same source");
            } else {
                topologies = topologies(path + ".config", entry.get("config"), warnings);
            }
        }
        return new DiscoveryConfig(
                topologies != null,
                requireNonNullElse(topologies, OFF.topologies()),
                warnings.stream().limit(MAX_WARNINGS).toList());
    }

    private static SortedMap<String, List<String>> topologies(
            String path, @Nullable Object config, List<String> warnings) {
        // A missing key is an error and not an empty list. Otherwise a misspelling would delete every discovered
        // HyperNode.
        if (!(config instanceof Map<?, ?> fields && fields.get(TYPES) instanceof Map<?, ?> types)) {
            throw new IllegalArgumentException(
                    path + "." + TYPES + " must map the name of each topology to its labels");
        }
        var topologies = new TreeMap<String, List<String>>();
        types.forEach((key, levels) -> {
            String name = scalar("a key of " + path + "." + TYPES, key);
            topologies.put(name, tiers(path + "." + TYPES + "." + WireValues.truncate(name, 100), levels, warnings));
        });
        return Collections.unmodifiableSortedMap(topologies);
    }

    private static List<String> tiers(String path, @Nullable Object value, List<String> warnings) {
        var keys = new ArrayList<String>();
        for (Object level : list(path, value)) {
            if (keys.size() == MAX_LABELS) {
                throw new IllegalArgumentException(path + " has more than " + MAX_LABELS + " labels");
            }
            String place = path + "[" + keys.size() + "]";
            String key = scalar(
                    place + ".nodeLabel",
                    map(place, level, List.of("nodeLabel"), warnings).get("nodeLabel"));
            if (!isLabelKey(key)) {
                throw new IllegalArgumentException(
                        place + ".nodeLabel: " + WireValues.quote(key) + " is not the key of a label");
            }
            if (keys.contains(key)) {
                throw new IllegalArgumentException(place + ".nodeLabel: " + WireValues.quote(key) + " is listed twice");
            }
            keys.add(key);
        }
        if (!keys.isEmpty()) {
            String last = keys.removeLast();
            if (!last.equals(HOSTNAME)) {
                warnings.add(path + ": the last label stands for the node itself, so " + WireValues.quote(last)
                        + " makes no tier; end the list with " + HOSTNAME);
            }
        }
        return List.copyOf(keys.reversed());
    }

    private static boolean isLabelKey(String key) {
        int slash = key.indexOf('/');
        return (slash < 0 || Names.isSubdomain(key.substring(0, slash)))
                && key.substring(slash + 1).matches(LABEL_NAME);
    }

    /** Volcano reads YAML 1.1, in which yes, no, on and off are booleans too. */
    private static boolean isOn(String path, @Nullable Object value) {
        String word = scalar(path, value);
        return switch (word.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "y", "on" -> true;
            case "false", "no", "n", "off", "" -> false;
            default ->
                throw new IllegalArgumentException(path + ": " + WireValues.quote(word) + " is neither true nor false");
        };
    }

    private static Map<?, ?> map(String path, @Nullable Object value, List<String> known, List<String> warnings) {
        if (!(requireNonNullElse(value, Map.of()) instanceof Map<?, ?> fields)) {
            throw new IllegalArgumentException(path + " must be a map with " + String.join(", ", known));
        }
        fields.keySet().stream()
                .map(key -> scalar("a key of " + path, key))
                .filter(key -> !known.contains(key))
                .forEach(key -> warnings.add(
                        path + ": the key " + WireValues.quote(key) + " is unknown" + Names.didYouMean(key, known)));
        return fields;
    }

    private static List<?> list(String path, @Nullable Object value) {
        if (requireNonNullElse(value, List.of()) instanceof List<?> items) {
            return items;
        }
        throw new IllegalArgumentException(path + " must be a list");
    }

    private static String scalar(String path, @Nullable Object value) {
        if (value instanceof Map || value instanceof Collection) {
            throw new IllegalArgumentException(path + " must be a single value");
        }
        return Objects.toString(value, "");
    }
}
