package io.merapi.controller.core;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.Keys;
import io.merapi.api.Wire;
import java.util.Map;
import java.util.TreeMap;

/** The labels and annotations that pass from a job to its pods, and from a pod to its automatic group. */
public record SchedulingHints(Map<String, String> labels, Map<String, String> annotations) {
    public static final SchedulingHints NONE = new SchedulingHints(Map.of(), Map.of());

    public static SchedulingHints of(ObjectMeta source) {
        return among(Wire.map(source.getLabels()), Wire.map(source.getAnnotations()));
    }

    public static SchedulingHints among(Map<String, String> labels, Map<String, String> annotations) {
        String budget =
                annotations.containsKey(Keys.JDB_MIN_AVAILABLE) ? Keys.JDB_MIN_AVAILABLE : Keys.JDB_MAX_UNAVAILABLE;
        return new SchedulingHints(
                pick(labels, Keys.PREEMPTABLE, Keys.COOLDOWN_TIME),
                pick(annotations, Keys.PREEMPTABLE, Keys.COOLDOWN_TIME, Keys.REVOCABLE_ZONE, budget));
    }

    private static Map<String, String> pick(Map<String, String> source, String... keys) {
        var picked = new TreeMap<String, String>();
        for (String key : keys) {
            String value = source.get(key);
            if (value != null) {
                picked.put(key, value);
            }
        }
        return Wire.map(picked);
    }
}
