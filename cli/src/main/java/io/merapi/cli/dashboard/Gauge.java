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
    /** {@code queue} is empty if there is none, or if it is not known. A part is {@code muted} if the filters exclude it. */
    public record Part(String queue, long amount, boolean muted) {}

    static Gauge of(String label, ResourceUtilization use, List<Part> parts, boolean hidden) {
        return new Gauge(
                label,
                hidden ? "hidden/" + use.text().split("/", 2)[1] : use.text(),
                use.of(),
                parts.stream().filter(part -> part.amount > 0).toList(),
                hidden);
    }

    /** For a resource whose use is not known by queue. */
    static Gauge undivided(String label, ResourceUtilization use, boolean hidden) {
        return of(label, use, hidden ? List.of() : List.of(new Part("", use.used(), false)), hidden);
    }
}
