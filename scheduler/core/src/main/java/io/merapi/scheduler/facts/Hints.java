package io.merapi.scheduler.facts;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.merapi.api.GoDurations;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.Times;
import io.merapi.api.Wire;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the labels and annotations that steer scheduling. One that cannot be read counts as absent, unless said otherwise. */
final class Hints {
    private static final Set<String> TRUE = Set.of("1", "t", "T", "true", "True", "TRUE");

    private Hints() {}

    /** The annotation, or failing that the label. */
    static @Nullable String of(ObjectMeta object, String key) {
        String annotation = Wire.map(object.getAnnotations()).get(key);
        return annotation != null ? annotation : Wire.map(object.getLabels()).get(key);
    }

    static boolean isTrue(@Nullable String text) {
        return text != null && TRUE.contains(text);
    }

    /** A value that cannot be read protects. */
    static boolean isPreemptable(ObjectMeta object) {
        String value = of(object, Keys.PREEMPTABLE);
        return value == null || isTrue(value);
    }

    /** Whether it has volunteered to give way. */
    static boolean isRevocable(ObjectMeta object) {
        String zone = Wire.map(object.getAnnotations()).get(Keys.REVOCABLE_ZONE);
        return zone != null ? zone.equals("*") : isTrue(of(object, Keys.PREEMPTABLE));
    }

    static @Nullable Duration duration(@Nullable String text) {
        return parsed(
                text,
                value -> Optional.of(GoDurations.parse(value))
                        .filter(Duration::isPositive)
                        .orElse(null));
    }

    static @Nullable Integer count(@Nullable String text) {
        return parsed(
                text,
                value -> Optional.of(Integer.parseInt(value))
                        .filter(count -> count >= 0)
                        .orElse(null));
    }

    static @Nullable Instant time(@Nullable String text) {
        return parsed(text, Times::parse);
    }

    static JsonNode json(@Nullable String text) {
        try {
            return text == null ? Json.object() : Json.MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            return Json.object();
        }
    }

    static Map<String, Integer> weights(@Nullable String json) {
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

    /** At least 1. */
    static double weight(String text) {
        Double weight = parsed(text, Double::valueOf);
        return weight != null && Double.isFinite(weight) ? Math.max(1, weight) : 1;
    }
}
