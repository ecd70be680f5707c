package io.merapi.scheduler.facts.parsing;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Times;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Parses the labels and annotations that affect scheduling. A malformed value counts as absent, unless a method says
 * otherwise.
 */
public final class AnnotationParser {
    private static final Set<String> TRUE = Set.of("1", "t", "T", "true", "True", "TRUE");

    private AnnotationParser() {}

    /** The annotation with this key, or else the label. */
    public static @Nullable String annotationOrLabel(
            Map<String, String> annotations, Map<String, String> labels, String key) {
        String annotation = annotations.get(key);
        return annotation != null ? annotation : labels.get(key);
    }

    public static boolean isTrue(@Nullable String text) {
        return text != null && TRUE.contains(text);
    }

    /** A malformed value counts as false, so that a typing mistake never gets a pod evicted. */
    public static boolean isPreemptable(Map<String, String> annotations, Map<String, String> labels) {
        String value = annotationOrLabel(annotations, labels, Keys.PREEMPTABLE);
        return value == null || isTrue(value);
    }

    /** Whether the pod or group may run in a revocable zone of the tdm plugin, and be evicted when the zone closes. */
    public static boolean isRevocable(Map<String, String> annotations, Map<String, String> labels) {
        String zone = annotations.get(Keys.REVOCABLE_ZONE);
        return zone != null ? zone.equals("*") : isTrue(annotationOrLabel(annotations, labels, Keys.PREEMPTABLE));
    }

    public static @Nullable Duration duration(@Nullable String text) {
        return parsed(
                text,
                value -> Optional.of(GoDurations.parse(value))
                        .filter(Duration::isPositive)
                        .orElse(null));
    }

    public static @Nullable Integer count(@Nullable String text) {
        return parsed(
                text,
                value -> Optional.of(Integer.parseInt(value))
                        .filter(count -> count >= 0)
                        .orElse(null));
    }

    public static @Nullable Instant time(@Nullable String text) {
        return parsed(text, Times::parse);
    }

    public static JsonNode json(@Nullable String text) {
        try {
            return text == null ? Json.object() : Json.MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            return Json.object();
        }
    }

    public static Map<String, Integer> weights(@Nullable String json) {
        var weights = new TreeMap<String, Integer>();
        json(json).forEachEntry((resource, weight) -> weights.put(resource, Math.max(0, weight.asInt())));
        return weights;
    }

    private static <T> @Nullable T parsed(@Nullable String text, Function<String, @Nullable T> parser) {
        try {
            return text == null ? null : parser.apply(text.strip());
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    /** Parses a weight, which is at least 1. */
    public static double weight(String text) {
        Double weight = parsed(text, Double::valueOf);
        return weight != null && Double.isFinite(weight) ? Math.max(1, weight) : 1;
    }
}
