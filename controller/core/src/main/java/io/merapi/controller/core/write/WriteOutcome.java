package io.merapi.controller.core.write;

/** The API server's reply to a write, reduced to what a planner needs. */
public record WriteOutcome(Kind kind, String message) {
    public static final WriteOutcome ACCEPTED = new WriteOutcome(Kind.ACCEPTED, "");

    public enum Kind {
        ACCEPTED,
        /** The object was changed or deleted since it was cached. A watch event will follow. */
        STALE,
        /** The name to create is in use, perhaps by an earlier try whose reply was lost. */
        EXISTS,
        /** A transient failure, as when the API server is overloaded or a webhook is down. */
        FAILED,
        REFUSED
    }
}
