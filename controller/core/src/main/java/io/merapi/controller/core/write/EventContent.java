package io.merapi.controller.core.write;

/** The content of a Kubernetes event. */
public record EventContent(boolean warning, String reason, String message) {
    public static EventContent normal(String reason, String message) {
        return new EventContent(false, reason, message);
    }

    public static EventContent warning(String reason, String message) {
        return new EventContent(true, reason, message);
    }
}
