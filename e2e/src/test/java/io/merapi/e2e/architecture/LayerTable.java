package io.merapi.e2e.architecture;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The layers of one module's packages. The top of layers.txt explains the format. */
final class LayerTable {
    static final String FILE = "e2e/src/test/resources/layers.txt";

    private static final String WILDCARD = ".*";

    private record AllowedUse(String from, String to) {}

    private final String basePackage;
    private final Map<String, Integer> layerByEntry = new HashMap<>();
    private final Set<AllowedUse> allowedUses = new HashSet<>();

    LayerTable(String basePackage, List<String> rows) {
        this.basePackage = basePackage;
        for (int layer = 0; layer < rows.size(); layer++) {
            List<String> words = List.of(rows.get(layer).split("\\s+", -1));
            if (words.size() > 2 && words.get(1).equals("uses")) {
                words.stream()
                        .skip(2)
                        .forEach(to -> allowedUses.add(new AllowedUse(qualify(words.getFirst()), qualify(to))));
            } else {
                for (String word : words) {
                    layerByEntry.put(qualify(word), layer);
                }
            }
        }
    }

    /** Reads the module's table from layers.txt. */
    static LayerTable of(MavenModule module) {
        String heading = "[" + module + "]";
        List<String> fromHeading = readLines().stream()
                .dropWhile(line -> !line.startsWith(heading))
                .toList();
        if (fromHeading.isEmpty()) {
            throw new AssertionError("The module %s has no layers. Add a table with the heading %s to %s."
                    .formatted(module, heading, FILE));
        }
        return new LayerTable(
                fromHeading.getFirst().substring(heading.length()).strip(),
                fromHeading.stream()
                        .skip(1)
                        .takeWhile(line -> !line.startsWith("["))
                        .toList());
    }

    private static List<String> readLines() {
        try (InputStream file = LayerTable.class.getResourceAsStream("/layers.txt")) {
            return new String(file.readAllBytes(), UTF_8)
                    .lines()
                    .map(line -> line.replaceFirst("#.*", "").strip())
                    .filter(line -> !line.isEmpty())
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    boolean hasLayerFor(String packageName) {
        return entryFor(packageName).isPresent();
    }

    /** The entries that match none of these packages. */
    List<String> unusedEntries(Set<String> packageNames) {
        var unused = new ArrayList<>(layerByEntry.keySet());
        packageNames.forEach(name -> entryFor(name).ifPresent(unused::remove));
        return unused;
    }

    /** Whether the first package may depend on the second. Both must have a layer. */
    boolean allows(String from, String to) {
        return layerOf(to) < layerOf(from)
                || unitOf(from).equals(unitOf(to))
                || allowedUses.contains(new AllowedUse(unitOf(from), unitOf(to)));
    }

    private int layerOf(String packageName) {
        return layerByEntry.get(entryFor(packageName).orElseThrow());
    }

    /** The package itself or, below a wildcard, the direct child that contains it: one plugin with its subpackages. */
    private String unitOf(String packageName) {
        String entry = entryFor(packageName).orElseThrow();
        int nextDot = entry.endsWith(WILDCARD) ? packageName.indexOf('.', entry.length() - 1) : -1;
        return nextDot < 0 ? packageName : packageName.substring(0, nextDot);
    }

    /** The entry with the package's own name, or else the wildcard of its nearest parent. */
    private Optional<String> entryFor(String packageName) {
        if (layerByEntry.containsKey(packageName)) {
            return Optional.of(packageName);
        }
        for (int dot = packageName.lastIndexOf('.'); dot > 0; dot = packageName.lastIndexOf('.', dot - 1)) {
            String wildcard = packageName.substring(0, dot) + WILDCARD;
            if (layerByEntry.containsKey(wildcard)) {
                return Optional.of(wildcard);
            }
        }
        return Optional.empty();
    }

    private String qualify(String word) {
        return word.equals(".") ? basePackage : basePackage + "." + word;
    }
}
