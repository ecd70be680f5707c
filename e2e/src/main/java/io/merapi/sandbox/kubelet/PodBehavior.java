package io.merapi.sandbox.kubelet;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.GoDurations;
import io.merapi.api.WireValues;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How a simulated pod's containers behave, as set by its annotations. Without a duration they run forever. */
public record PodBehavior(@Nullable Duration duration, int exitCode) {
    public static final String DURATION = "sandbox.merapi.io/duration";
    /** With "true", a deleted pod keeps running until its grace period ends. */
    public static final String IGNORES_SIGTERM = "sandbox.merapi.io/ignores-sigterm";

    public static final String EXIT_CODE = "sandbox.merapi.io/exit-code";

    /** Throws an {@link IllegalArgumentException} that names the annotation if its value is invalid. */
    static PodBehavior of(Pod pod) {
        Map<String, String> annotations =
                WireValues.mapOrEmpty(pod.getMetadata().getAnnotations());
        String duration = annotations.get(DURATION);
        return new PodBehavior(
                duration == null ? null : duration(duration), exitCode(annotations.getOrDefault(EXIT_CODE, "0")));
    }

    private static Duration duration(String text) {
        try {
            return GoDurations.parse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("annotation " + DURATION + ": " + e.getMessage(), e);
        }
    }

    private static int exitCode(String text) {
        if (!text.matches("\\d{1,3}") || Integer.parseInt(text) > 255) {
            throw new IllegalArgumentException(
                    "annotation " + EXIT_CODE + ": \"" + text + "\" is not a number from 0 to 255");
        }
        return Integer.parseInt(text);
    }
}
