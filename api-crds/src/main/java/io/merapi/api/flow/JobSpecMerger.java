package io.merapi.api.flow;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/** Merges the patch of a JobFlow step into a job's spec, in linear time. An instance serves one merge. */
final class JobSpecMerger {
    private static final Set<String> MERGED_BY_NAME = Set.of("tasks", "containers", "initContainers", "env", "volumes");

    /** A variable or a volume has one source, so it is replaced whole. */
    private static final Set<String> REPLACED_WHOLE = Set.of("env", "volumes");

    /** For each list that was merged into, the first item of each name. */
    private final IdentityHashMap<ArrayNode, Map<String, ObjectNode>> indexes = new IdentityHashMap<>();

    void merge(ObjectNode base, JsonNode changes) {
        changes.forEachEntry((name, value) -> {
            JsonNode old = base.path(name);
            if (value.isObject() && old instanceof ObjectNode fields) {
                merge(fields, value);
            } else if (MERGED_BY_NAME.contains(name) && old instanceof ArrayNode items && allNamed(value)) {
                value.forEach(item -> mergeItem(items, (ObjectNode) item, REPLACED_WHOLE.contains(name)));
            } else {
                base.set(name, value);
            }
        });
    }

    private static boolean allNamed(JsonNode items) {
        return items.isArray() && items.valueStream().allMatch(item -> item.hasNonNull("name"));
    }

    private void mergeItem(ArrayNode items, ObjectNode item, boolean whole) {
        ObjectNode old = indexes.computeIfAbsent(items, JobSpecMerger::byName).putIfAbsent(name(item), item);
        if (old == null) {
            items.add(item);
        } else {
            merge(whole ? old.removeAll() : old, item);
        }
    }

    private static Map<String, ObjectNode> byName(ArrayNode items) {
        var byName = new HashMap<String, ObjectNode>();
        for (JsonNode item : items) {
            if (item instanceof ObjectNode fields) {
                byName.putIfAbsent(name(fields), fields);
            }
        }
        return byName;
    }

    private static String name(ObjectNode item) {
        return item.path("name").toString();
    }
}
