package io.merapi.cli.why;

import java.util.List;

/**
 * The answer to "why is it waiting?".
 *
 * @param subject its kind and name
 * @param place its turn among the {@code inLine} that wait in its queue, or 0 if it is in no line
 * @param resource the one of which the holders have their amounts
 * @param notes what could not be seen or tried
 */
public record WaitExplanation(
        String namespace,
        String subject,
        String queue,
        String phase,
        boolean waiting,
        String reason,
        String message,
        int place,
        int inLine,
        List<String> ahead,
        String resource,
        List<ResourceHolder> holders,
        String expectedStart,
        List<Suggestion> suggestions,
        List<String> notes) {
    /**
     * One who has some of the resource.
     *
     * @param kept whether the room is only reserved or held for it
     * @param hold why some or all of its amount is kept without being used, or empty
     * @param holdEnd when that ends unless it makes progress, or empty
     */
    public record ResourceHolder(
            String namespace,
            String name,
            String queue,
            String amount,
            boolean kept,
            String expectedEnd,
            String hold,
            String holdEnd) {}

    /** A change with which the simulated cluster started it. {@code commands} make the change, where a command can. */
    public record Suggestion(String change, List<String> evicts, List<String> commands) {}
}
