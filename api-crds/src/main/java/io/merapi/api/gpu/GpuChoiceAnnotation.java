package io.merapi.api.gpu;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.IndexRanges;
import io.merapi.api.Json;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The value of the annotation merapi.io/gpu-choice, such as <code>{"worker":{"arc":"0-1","rtx-2070":"*"}}</code>: for
 * each task, the indexes of the pods that get each kind. A star stands for all the others, so also for those that
 * scaling adds.
 */
public record GpuChoiceAnnotation(Map<String, Map<String, String>> tasks) {
    public static final GpuChoiceAnnotation NONE = new GpuChoiceAnnotation(Map.of());

    private static final String OTHERS = "*";

    /** Bounds memory, because each kind takes a bit set over all pods of the task. */
    private static final int MAX_KINDS_PER_TASK = 100;

    /** A task whose entry is malformed is treated as having no choice yet. */
    public static GpuChoiceAnnotation fromAnnotation(@Nullable String text) {
        if (text == null) {
            return NONE;
        }
        var tasks = new TreeMap<String, Map<String, String>>();
        Json.parseAnnotation(text).forEachEntry((task, kinds) -> {
            var indexes = new TreeMap<String, String>();
            kinds.forEachEntry((kind, ranges) -> indexes.put(kind, ranges.asText("")));
            if (indexes.containsValue(OTHERS) && indexes.size() <= MAX_KINDS_PER_TASK) {
                tasks.put(task, indexes);
            }
        });
        return new GpuChoiceAnnotation(tasks);
    }

    /** Null if nothing is chosen. */
    public @Nullable String toAnnotation() {
        return tasks.isEmpty() ? null : Json.text(tasks);
    }

    public Set<String> kinds(String task) {
        return tasks.getOrDefault(task, Map.of()).keySet();
    }

    /** Null if nothing is chosen for the task. */
    public @Nullable String kindOf(String task, int index) {
        String others = null;
        for (var kind : tasks.getOrDefault(task, Map.of()).entrySet()) {
            if (kind.getValue().equals(OTHERS)) {
                others = requireNonNullElse(others, kind.getKey());
            } else if (IndexRanges.contains(kind.getValue(), index)) {
                return kind.getKey();
            }
        }
        return others;
    }

    /** The indexes below {@code replicas} that each kind has. */
    public Map<String, BitSet> indexes(String task, int replicas) {
        var byKind = new TreeMap<String, BitSet>();
        var rest = new BitSet();
        rest.set(0, replicas);
        tasks.getOrDefault(task, Map.of()).entrySet().stream()
                .sorted(Comparator.comparing(kind -> kind.getValue().equals(OTHERS)))
                .forEach(kind -> {
                    BitSet own = kind.getValue().equals(OTHERS)
                            ? (BitSet) rest.clone()
                            : IndexRanges.parse(kind.getValue(), replicas);
                    own.and(rest);
                    rest.andNot(own);
                    byKind.put(kind.getKey(), own);
                });
        return byKind;
    }

    public GpuChoiceAnnotation with(String task, String kind) {
        return replacing(task, Map.of(kind, OTHERS));
    }

    /** At least one kind must have an index. The kind with the highest index also gets all higher ones. */
    public GpuChoiceAnnotation with(String task, Map<String, BitSet> indexes) {
        int end = indexes.values().stream().mapToInt(BitSet::length).max().orElseThrow();
        var kinds = new TreeMap<String, String>();
        indexes.forEach((kind, own) -> {
            if (!own.isEmpty()) {
                kinds.put(kind, own.length() == end ? OTHERS : IndexRanges.format(own));
            }
        });
        return replacing(task, kinds);
    }

    public GpuChoiceAnnotation without(String task) {
        return replacing(task, null);
    }

    private GpuChoiceAnnotation replacing(String task, @Nullable Map<String, String> kinds) {
        var next = new TreeMap<>(tasks);
        next.compute(task, (_, _) -> kinds);
        return new GpuChoiceAnnotation(next);
    }
}
