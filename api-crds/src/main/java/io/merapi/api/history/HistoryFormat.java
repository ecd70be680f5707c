package io.merapi.api.history;

import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Stores a {@link JobHistory} as numbered {@linkplain HistoryLines lines}, in places that Volcano's CRDs also have. A
 * vcjob has one entry of status.controlledResources for each line, and a PodGroup has all lines in the annotation {@link
 * Keys#HISTORY}. Reading never fails: a line that cannot be parsed is left out.
 */
public final class HistoryFormat {
    /** Starts each key in status.controlledResources, as in merapi.io/history.run-0001. */
    private static final String KEY_PREFIX = Keys.HISTORY + ".";

    private static final String RUN = "run-";
    private static final String POD_EVENT = "pod-";
    private static final String SEPARATOR = ": ";
    private static final int MAX_LINES = 200;
    private static final Pattern NUMBER = Pattern.compile("\\d{1,9}");

    /** The line before the first run, which sums up the dropped runs. */
    private static final String DROPPED_RUNS = RUN + "0000";

    private static final Pattern DROPPED = Pattern.compile("(\\d{1,9}) earlier runs? \\((\\S{1,40})\\)");

    private HistoryFormat() {}

    /** The history of a vcjob. */
    public static JobHistory fromControlledResources(Map<String, String> controlledResources) {
        var lines = new LinkedHashMap<String, String>();
        controlledResources.forEach((key, line) -> {
            if (key.startsWith(KEY_PREFIX) && lines.size() < MAX_LINES) {
                lines.put(key.substring(KEY_PREFIX.length()), line);
            }
        });
        return parse(lines);
    }

    /** Replaces the history in a vcjob's status.controlledResources. */
    public static void writeTo(Map<String, String> controlledResources, JobHistory history) {
        controlledResources.keySet().removeIf(key -> key.startsWith(KEY_PREFIX));
        lines(history).forEach((label, line) -> controlledResources.put(KEY_PREFIX + label, line));
    }

    /** The history of a PodGroup. */
    public static JobHistory fromAnnotation(@Nullable String text) {
        if (text == null) {
            return JobHistory.EMPTY;
        }
        return parse(text.lines()
                .limit(MAX_LINES)
                .map(line -> line.split(SEPARATOR, 2))
                .filter(parts -> parts.length == 2)
                .collect(Collectors.toMap(parts -> parts[0], parts -> parts[1], (first, _) -> first)));
    }

    /** Null for an empty history. */
    public static @Nullable String toAnnotation(JobHistory history) {
        return history.isEmpty()
                ? null
                : lines(history).entrySet().stream()
                        .map(line -> line.getKey() + SEPARATOR + line.getValue())
                        .collect(Collectors.joining("\n"));
    }

    private static Map<String, String> lines(JobHistory history) {
        var lines = new LinkedHashMap<String, String>();
        int number = history.droppedRuns();
        if (number > 0) {
            lines.put(
                    DROPPED_RUNS,
                    number + (number == 1 ? " earlier run (" : " earlier runs (")
                            + GoDurations.format(history.droppedTime()) + ")");
        }
        for (Run run : history.runs()) {
            lines.put(label(RUN, ++number), HistoryLines.format(run));
        }
        number = history.droppedPodEvents();
        for (PodEvent event : history.podEvents()) {
            lines.put(label(POD_EVENT, ++number), HistoryLines.format(event));
        }
        return lines;
    }

    /** The number is padded, because kubectl sorts the keys as text. */
    private static String label(String prefix, int number) {
        return String.format(Locale.ROOT, "%s%04d", prefix, number);
    }

    private static JobHistory parse(Map<String, String> lines) {
        if (lines.isEmpty()) {
            return JobHistory.EMPTY;
        }
        Matcher dropped = DROPPED.matcher(lines.getOrDefault(DROPPED_RUNS, ""));
        boolean anyDropped = dropped.matches();
        NavigableMap<Integer, PodEvent> events = numbered(lines, POD_EVENT, HistoryLines::parsePodEvent);
        return new JobHistory(
                inSequence(numbered(lines, RUN, HistoryLines::parseRun).values()),
                anyDropped ? Integer.parseInt(dropped.group(1)) : 0,
                GoDurations.positive(anyDropped ? dropped.group(2) : null).orElse(Duration.ZERO),
                List.copyOf(events.values()),
                events.isEmpty() ? 0 : Math.max(0, events.lastKey() - events.size()));
    }

    private static <T> NavigableMap<Integer, T> numbered(
            Map<String, String> lines, String prefix, Function<String, Optional<T>> parser) {
        var parsed = new TreeMap<Integer, T>();
        lines.forEach((label, line) -> {
            String number = label.startsWith(prefix) ? label.substring(prefix.length()) : "";
            if (NUMBER.matcher(number).matches()) {
                parser.apply(line).ifPresent(value -> parsed.put(Integer.valueOf(number), value));
            }
        });
        return parsed;
    }

    /** Leaves out a run that has not ended by the start of the next one, which only an edit by hand can cause. */
    private static List<Run> inSequence(Iterable<Run> runs) {
        var kept = new ArrayList<Run>();
        for (Run run : runs) {
            kept.removeIf(earlier -> earlier.end() == null || earlier.end().isAfter(run.start()));
            kept.add(run);
        }
        return kept;
    }
}
