package io.merapi.cli.why;

import io.merapi.api.WireValues;
import io.merapi.cli.objects.CauseSummary;
import io.merapi.cli.objects.HistorySummary;
import io.merapi.cli.objects.RunSummary;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.Terminal;
import java.time.Instant;
import java.util.List;

/** Prints the parts of an explanation that come from the job's history. */
final class HistoryPrinter {
    private final Terminal terminal;
    private final HistorySummary history;
    private final Instant now;

    HistoryPrinter(Terminal terminal, HistorySummary history, Instant now) {
        this.terminal = terminal;
        this.history = history;
        this.now = now;
    }

    boolean hasOpenRun() {
        return history.runs().stream().anyMatch(run -> run.end().isEmpty());
    }

    void showPresentWait() {
        if (!history.waitingSince().isEmpty() && !history.evicting()) {
            terminal.line("");
            terminal.line(
                    Terminal.TextStyle.BOLD,
                    "Waiting for:",
                    " " + OutputFormat.age(history.waitingSince(), now) + ", since " + history.waitingSince());
        }
    }

    void showRuns() {
        int dropped = history.runs().isEmpty() ? 0 : history.runs().getFirst().number() - 1;
        terminal.section(
                dropped == 0 ? "Runs:" : "Runs, without the first " + dropped + ":",
                "RUN START END LENGTH CAUSE",
                history.runs().stream().map(this::row).toList());
        terminal.section(
                "Events that ended no run:",
                "TIME CAUSE",
                history.podEvents().stream()
                        .map(event -> List.of(event.at(), event.cause().describe()))
                        .toList());
    }

    private List<?> row(RunSummary run) {
        CauseSummary cause = run.cause();
        return List.of(
                run.number(),
                run.start(),
                WireValues.textOr(run.end(), "-"),
                OutputFormat.age(run.start(), run.end().isEmpty() ? now : WireValues.timeOrEpoch(run.end())),
                cause == null ? "-" : cause.describe());
    }
}
