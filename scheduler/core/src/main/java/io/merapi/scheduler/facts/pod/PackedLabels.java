package io.merapi.scheduler.facts.pod;

import io.merapi.api.labels.Selector;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pod's labels, packed into one string to save memory. The labels of every pod must be kept, because a pod that comes
 * later may select them.
 */
public record PackedLabels(String packed) {
    public static final PackedLabels NONE = new PackedLabels("");

    /** Packs the labels as {@code ,key=value,key=value}. A valid label contains neither separator. */
    public static PackedLabels of(Map<String, String> labels) {
        if (labels.isEmpty()) {
            return NONE;
        }
        var packed = new StringBuilder(256);
        labels.forEach(
                (key, value) -> packed.append(',').append(key).append('=').append(value));
        return new PackedLabels(packed.toString());
    }

    public @Nullable String get(String key) {
        int at = packed.indexOf("," + key + "=");
        if (at < 0) {
            return null;
        }
        int from = at + key.length() + 2;
        int to = packed.indexOf(',', from);
        return packed.substring(from, to < 0 ? packed.length() : to);
    }

    public boolean match(Selector selector) {
        return selector.matches(this::get);
    }
}
