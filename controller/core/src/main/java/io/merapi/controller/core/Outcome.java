package io.merapi.controller.core;

/** What the API server made of a change. */
public record Outcome(Kind kind, String message) {
    public static final Outcome ACCEPTED = new Outcome(Kind.ACCEPTED, "");

    public enum Kind {
        ACCEPTED,
        /** The object has changed or gone since it was observed, which the watch is about to show. */
        OVERTAKEN,
        /** The name to create is in use, perhaps by an earlier try whose reply was lost. */
        EXISTS,
        /** No verdict, as when the server is overloaded or a webhook is down. */
        FAILED,
        REFUSED
    }
}
