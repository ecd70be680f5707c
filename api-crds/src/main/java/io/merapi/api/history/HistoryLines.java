package io.merapi.api.history;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.GoDurations;
import io.merapi.api.Times;
import io.merapi.api.WireEnum;
import io.merapi.api.WireValues;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Writes a run or a pod event as one line that a person can read in {@code kubectl describe}, and parses it again.
 * Stored histories depend on this format.
 *
 * <pre>
 * 2026-03-01T10:00:00Z to 2026-03-01T10:00:33Z (33s) Preempted: preempted by vcjob/urgent in ml, which has ...
 * 2026-03-01T10:05:00Z to now
 * 2026-03-01T10:06:00Z Failed: pod train-0 on node n1 failed with exit code 1 in container main (and 2 more pods)
 * </pre>
 */
final class HistoryLines {
    /** No line that is written is this long. */
    private static final int MAX_LINE = 2048;

    private static final Pattern RUN = Pattern.compile("(\\S+) to (?:now|(\\S+) \\(\\S+\\) (\\w+):? ?(.*))");
    private static final Pattern POD_EVENT =
            Pattern.compile("(\\S+) (\\w+):? ?(.*?)(?: \\(and (\\d{1,9}) more pods?\\))?");
    private static final Pattern POD = Pattern.compile("pod ([\\w.-]+)(?: on node ([\\w.-]+))?"
            + "( failed(?: with exit code (-?\\d{1,10}))?(?: in container ([\\w.-]+))?(?: \\(([\\w.-]+)\\))?)?"
            + "(?:[:;] (.*))?");

    private HistoryLines() {}

    static String format(Run run) {
        String start = WireValues.formatTime(run.start());
        Instant end = run.end();
        Cause cause = run.cause();
        return end == null || cause == null
                ? start + " to now"
                : start + " to " + WireValues.formatTime(end) + " (" + GoDurations.format(run.length(end)) + ") "
                        + labeled(cause.kind(), cause.describe());
    }

    static String format(PodEvent event) {
        return WireValues.formatTime(event.at()) + " " + labeled(event.cause().kind(), event.describe());
    }

    private static String labeled(CauseKind kind, String words) {
        return words.isEmpty() ? kind.wire() : kind.wire() + ": " + words;
    }

    static Optional<Run> parseRun(String line) {
        Matcher parts = RUN.matcher(WireValues.truncate(line, MAX_LINE));
        Instant start = parts.matches() ? Times.parse(parts.group(1)) : null;
        if (start == null) {
            return Optional.empty();
        }
        return parts.group(2) == null
                ? Optional.of(new Run(start, null, null))
                : Optional.ofNullable(Times.parse(parts.group(2)))
                        .map(end -> new Run(start, end, cause(parts.group(3), parts.group(4))));
    }

    static Optional<PodEvent> parsePodEvent(String line) {
        Matcher parts = POD_EVENT.matcher(WireValues.truncate(line, MAX_LINE));
        return Optional.ofNullable(parts.matches() ? Times.parse(parts.group(1)) : null)
                .map(at -> new PodEvent(
                        at,
                        cause(parts.group(2), parts.group(3)),
                        Integer.parseInt(requireNonNullElse(parts.group(4), "0"))));
    }

    private static Cause cause(String word, String words) {
        CauseKind kind = WireEnum.find(CauseKind.values(), word).orElse(CauseKind.UNKNOWN);
        Matcher parts = POD.matcher(words);
        if (!parts.matches()) {
            return Cause.of(kind, words);
        }
        var pod = new StoppedPod(
                parts.group(1),
                requireNonNullElse(parts.group(2), ""),
                parts.group(3) != null,
                requireNonNullElse(parts.group(5), ""),
                parts.group(4) == null ? null : (int) Long.parseLong(parts.group(4)),
                requireNonNullElse(parts.group(6), ""));
        return new Cause(kind, pod, requireNonNullElse(parts.group(7), ""));
    }
}
