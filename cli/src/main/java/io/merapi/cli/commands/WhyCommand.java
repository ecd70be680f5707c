package io.merapi.cli.commands;

import io.merapi.api.Wire;
import io.merapi.cli.console.Format;
import io.merapi.cli.console.Session;
import io.merapi.cli.console.Terminal;
import io.merapi.cli.console.UserFiles;
import io.merapi.cli.kube.Survey;
import io.merapi.cli.sim.Scenario;
import io.merapi.cli.state.Failure;
import io.merapi.cli.state.Kinds;
import io.merapi.cli.state.Snapshot;
import io.merapi.cli.why.Explanation;
import io.merapi.cli.why.Kubectl;
import io.merapi.cli.why.Subject;
import io.merapi.cli.why.Why;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "why", description = "Say why a job waits, who is in its way, and what would start it now.")
final class WhyCommand implements Runnable {
    private final Session session;
    private final Terminal terminal;

    @Mixin
    final Format format = new Format();

    @Parameters(paramLabel = "JOB", description = "A name, or vcjob/NAME, podgroup/NAME or pod/NAME.")
    String name = "";

    @Option(
            names = "--search-for",
            paramLabel = "DURATION",
            description = "How long to try out changes. 10s unless given.")
    Duration search = Duration.ofSeconds(10);

    @Option(names = "--snapshot", paramLabel = "FILE", description = "Ask about a saved cluster.")
    @Nullable
    String snapshot;

    WhyCommand(Session session) {
        this.session = session;
        this.terminal = session.terminal();
    }

    @Override
    public void run() {
        Explanation answer = snapshot == null ? live() : saved(snapshot);
        format.print(terminal, answer, () -> show(answer));
    }

    private Explanation live() {
        Survey survey = session.survey(Kinds.ALL);
        Snapshot cluster = survey.snapshot();
        Subject subject;
        try {
            subject = Subject.find(cluster, session.namespace(), name);
        } catch (Failure e) {
            throw survey.isWhole() ? e : new Failure(e.getMessage() + ". " + String.join(" ", survey.notes()), e);
        }
        return survey.isWhole()
                ? explain(cluster, subject, survey.notes())
                : Why.stated(
                        subject,
                        List.of(
                                String.join(" ", survey.notes())
                                        + " So this is only what it says itself, without its place in line, who is in its way, or changes that would start it."));
    }

    private Explanation saved(String file) {
        String namespace = session.givenNamespace().orElse("default");
        var scenario = new Scenario(new UserFiles(terminal).documents(List.of(file)), namespace);
        Snapshot cluster = scenario.onto(
                scenario.saved().orElseThrow(() -> new Failure(file + " is not from kubectl merapi snapshot")));
        scenario.leftOut(cluster).forEach(terminal::warn);
        return explain(cluster, Subject.find(cluster, namespace, name), List.of());
    }

    private Explanation explain(Snapshot cluster, Subject subject, List<String> notes) {
        Instant end = Instant.now().plus(search);
        return Why.explain(
                cluster,
                subject,
                new Kubectl(session.flags()),
                () -> Instant.now().isAfter(end),
                notes);
    }

    private void show(Explanation answer) {
        String state = !answer.waiting()
                ? " is " + answer.phase()
                : answer.phase().equals("Running") ? " runs, and has pods that wait" : " is waiting";
        terminal.line(
                answer.waiting() ? Terminal.Tone.YELLOW : Terminal.Tone.BOLD,
                answer.subject() + state,
                answer.reason().isEmpty() ? "" : ": " + answer.reason());
        terminal.line("  " + Wire.text(answer.message(), "Nothing has been reported on it yet."));
        if (answer.place() > 0) {
            heading(
                    "Place in line:",
                    " " + answer.place() + " of " + answer.inLine() + " in queue " + answer.queue()
                            + (answer.ahead().isEmpty()
                                    ? ""
                                    : ", behind " + String.join(", ", answer.ahead())
                                            + (answer.ahead().size() < answer.place() - 1 ? " and more" : "")));
        }
        if (answer.place() > 0 || !answer.expectedStart().isEmpty()) {
            heading(
                    "Estimated start:",
                    " "
                            + Wire.text(
                                    answer.expectedStart(),
                                    "not known; that takes a runningEstimate on the jobs in its way"));
        }
        if (!answer.holders().isEmpty()) {
            heading("Who holds the " + answer.resource() + " that it could use:", "");
            terminal.table(
                    "  ",
                    "NAMESPACE NAME QUEUE AMOUNT UNTIL",
                    answer.holders().stream()
                            .map(holder -> List.of(
                                    holder.namespace(),
                                    holder.name(),
                                    Wire.text(holder.queue(), "-"),
                                    holder.amount() + hold(holder),
                                    Wire.text(holder.kept() ? holder.holdEnd() : holder.expectedEnd(), "-")))
                            .toList());
        }
        if (!answer.suggestions().isEmpty()) {
            heading("Any one of these would start it now:", "");
        }
        for (Explanation.Suggestion suggestion : answer.suggestions()) {
            terminal.line(
                    Terminal.Tone.GREEN,
                    "  - " + suggestion.change(),
                    suggestion.evicts().isEmpty() ? "" : ", which evicts " + String.join(", ", suggestion.evicts()));
            suggestion.commands().forEach(command -> terminal.line("      " + command));
        }
        answer.notes().forEach(note -> heading("Note:", " " + note));
    }

    private static String hold(Explanation.Holder holder) {
        if (holder.kept()) {
            return " (" + Wire.text(holder.hold(), "kept for it") + ")";
        }
        return holder.hold().isEmpty() ? "" : " (partly " + holder.hold() + ")";
    }

    private void heading(String start, String rest) {
        terminal.line("");
        terminal.line(Terminal.Tone.BOLD, start, rest);
    }
}
