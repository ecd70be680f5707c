package io.merapi.cli.queues;

import io.merapi.cli.output.Terminal;
import io.merapi.scheduler.status.PastUseReport;
import io.merapi.scheduler.status.PastUseReport.Entry;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Where queues and users stand by past use, as {@code queues} and {@code why} show it. The components are the fields of
 * the JSON output.
 */
public record FairShareStanding(long halfLifeMinutes, List<Entry> queues, List<Entry> users) {
    public static FairShareStanding of(PastUseReport report) {
        return new FairShareStanding(report.halfLife().toMinutes(), report.queues(), report.users());
    }

    /** Without {@code idleUsers}, the users who neither run nor wait are left out. */
    public void showTables(Terminal terminal, boolean idleUsers) {
        terminal.section(
                "Queues by past use, " + halfLife() + ":",
                "QUEUE RESOURCE PLACE HOURS USED DUE",
                queues.stream().map(entry -> row(entry, entry.queue())).toList());
        terminal.section(
                "Users by past use:",
                "QUEUE USER RESOURCE PLACE HOURS USED DUE",
                users.stream()
                        .filter(entry -> idleUsers || entry.active())
                        .map(entry -> row(entry, entry.queue(), entry.user()))
                        .toList());
    }

    /** A sentence for each entry. One who is compared with nobody has no standing to speak of. */
    public List<String> sentences() {
        return Stream.concat(queues.stream(), users.stream())
                .filter(entry -> entry.among() > 1)
                .map(FairShareStanding::sentence)
                .toList();
    }

    public void showSentences(Terminal terminal) {
        List<String> sentences = sentences();
        if (!sentences.isEmpty()) {
            terminal.line("");
            terminal.line(Terminal.TextStyle.BOLD, "Standing by past use,", " " + halfLife() + ":");
            sentences.forEach(sentence -> terminal.line("  " + sentence));
        }
    }

    private static String sentence(Entry entry) {
        boolean queue = entry.user().isEmpty();
        return "%s is %d of %d%s: it has had %s hours of %s, %s of the total, and is due %s"
                .formatted(
                        queue ? "queue " + entry.queue() : "user " + entry.user(),
                        entry.place(),
                        entry.among(),
                        queue ? "" : " in the queue",
                        hours(entry),
                        entry.resource(),
                        percent(entry.partUsed()),
                        percent(entry.partDue()));
    }

    private static List<String> row(Entry entry, String... names) {
        return Stream.concat(
                        Stream.of(names),
                        Stream.of(
                                entry.resource(),
                                entry.place() + "/" + entry.among(),
                                hours(entry),
                                percent(entry.partUsed()),
                                percent(entry.partDue())))
                .toList();
    }

    private String halfLife() {
        long perDay = Duration.ofDays(1).toMinutes();
        long perHour = Duration.ofHours(1).toMinutes();
        return "with a half-life of "
                + (halfLifeMinutes % perDay == 0
                        ? halfLifeMinutes / perDay + "d"
                        : halfLifeMinutes % perHour == 0 ? halfLifeMinutes / perHour + "h" : halfLifeMinutes + "m");
    }

    private static String hours(Entry entry) {
        return String.format(Locale.ROOT, "%.1f", entry.hours());
    }

    private static String percent(double fraction) {
        return Math.round(fraction * 100) + "%";
    }
}
