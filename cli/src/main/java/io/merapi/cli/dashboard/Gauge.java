package io.merapi.cli.dashboard;

import io.merapi.cli.output.ResourceUtilization;
import java.util.List;

/**
 * A bar that shows how much of a resource is used, and by which queues.
 *
 * @param of the total, in the unit of the parts
 * @param hidden whether the user cannot know what the {@code parts} leave. The page must not draw that as free
 */
public record Gauge(String label, String text, long of, List<Part> parts, boolean hidden) {
    /** How well the use of a resource is known. */
    enum Certainty {
        EXACT,
        ESTIMATED,
        HIDDEN
    }

    /** {@code queue} is empty if there is none, or if it is not known. A part is {@code muted} if the filters exclude it. */
    public record Part(String queue, long amount, boolean muted) {}

    static Gauge of(String label, ResourceUtilization use, List<Part> parts, Certainty certainty) {
        String text = switch (certainty) {
            case EXACT -> use.text();
            case ESTIMATED -> "about " + use.text();
            case HIDDEN -> "hidden/" + use.text().split("/", 2)[1];
        };
        return new Gauge(
                label,
                text,
                use.of(),
                parts.stream().filter(part -> part.amount > 0).toList(),
                certainty == Certainty.HIDDEN);
    }

    /** For a resource whose use is not known by queue. */
    static Gauge undivided(String label, ResourceUtilization use, Certainty certainty) {
        return of(
                label,
                use,
                certainty == Certainty.HIDDEN ? List.of() : List.of(new Part("", use.used(), false)),
                certainty);
    }
}
