package io.merapi.controller.core.write;

/** What the API server made of a change. */
public record WriteOutcome(Kind kind, String message) {
    public static final WriteOutcome ACCEPTED = new WriteOutcome(Kind.ACCEPTED, "");

    public enum Kind {
        ACCEPTED,
        /** The object has changed or gone since it was observed, which the watch is about to show. */
        STALE,
        /** The name to create is in use, perhaps by an earlier try whose reply was lost. */
        EXISTS,
        /** No verdict, as when the server is overloaded or a webhook is down. */
        FAILED,
        REFUSED
    }
}
