package io.merapi.cli.why;

import io.merapi.api.WireValues;
import io.merapi.cli.apiserver.ClusterListing;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.options.FileArguments;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.Terminal;
import io.merapi.cli.simulate.SimulationInput;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** kubectl merapi why: reads the cluster or a snapshot, and prints the {@link WaitExplanation} of one job. */
@Command(name = "why", description = "Say why a job waits, who is in its way, and what would start it now.")
public final class WhyCommand implements Runnable {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Mixin
    final OutputFormat format = new OutputFormat();

    @Parameters(paramLabel = "JOB", description = "A name, or vcjob/NAME, podgroup/NAME or pod/NAME.")
    String name = "";

    @Option(
            names = "--search-for",
            paramLabel = "DURATION",
            description = "How long to try out changes. 10s unless given.")
    Duration searchTime = Duration.ofSeconds(10);

    @Option(names = "--snapshot", paramLabel = "FILE", description = "Ask about a saved cluster.")
    @Nullable
    String snapshot;

    public WhyCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        WaitExplanation answer = snapshot == null ? explainLive() : explainFromSnapshot(snapshot);
        format.print(terminal, answer, () -> show(answer));
    }

    private WaitExplanation explainLive() {
        ClusterListing listing = clusterOptions.listCluster(SchedulingKinds.ALL);
        ClusterSnapshot cluster = listing.snapshot();
        ExplainedWorkload workload;
        try {
            workload = ExplainedWorkload.find(cluster, clusterOptions.namespace(), name);
        } catch (CommandException e) {
            throw listing.isComplete()
                    ? e
                    : new CommandException(e.getMessage() + ". " + String.join(" ", listing.notes()), e);
        }
        return listing.isComplete()
                ? explain(cluster, workload, listing.notes())
                : WaitExplainer.fromStatus(
                        workload,
                        List.of(
                                String.join(" ", listing.notes())
                                        + " So this is only what it says itself, without its place in line, who is in its way, or changes that would start it."));
    }

    private WaitExplanation explainFromSnapshot(String file) {
        String namespace = clusterOptions.explicitNamespace().orElse("default");
        var input = new SimulationInput(new FileArguments(terminal).documents(List.of(file)), namespace);
        ClusterSnapshot cluster = input.addStoredObjectsTo(input
                .snapshotHeader()
                .orElseThrow(() -> new CommandException(file + " is not from kubectl merapi snapshot")));
        input.warnings(cluster).forEach(terminal::warn);
        return explain(cluster, ExplainedWorkload.find(cluster, namespace, name), List.of());
    }

    private WaitExplanation explain(ClusterSnapshot cluster, ExplainedWorkload workload, List<String> notes) {
        Instant end = Instant.now().plus(searchTime);
        return WaitExplainer.explain(
                cluster,
                workload,
                new KubectlRemedyFactory(clusterOptions.clusterFlags()),
                () -> Instant.now().isAfter(end),
                notes);
    }

    private void show(WaitExplanation answer) {
        String state = !answer.waiting()
                ? " is " + answer.phase()
                : answer.phase().equals("Running") ? " runs, and has pods that wait" : " is waiting";
        terminal.line(
                answer.waiting() ? Terminal.TextStyle.YELLOW : Terminal.TextStyle.BOLD,
                answer.subject() + state,
                answer.reason().isEmpty() ? "" : ": " + answer.reason());
        terminal.line("  " + WireValues.textOr(answer.message(), "Nothing has been reported on it yet."));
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
                            + WireValues.textOr(
                                    answer.expectedStart(),
                                    "not known; that takes a runningEstimate on the jobs in its way"));
        }
        if (!answer.holders().isEmpty()) {
            heading("Who holds the " + answer.resource() + " that it could use:", "");
            terminal.table(
                    "  ",
                    "NAMESPACE NAME QUEUE AMOUNT UNTIL",
                    answer.holders().stream()
                            .map(resourceHolder -> List.of(
                                    resourceHolder.namespace(),
                                    resourceHolder.name(),
                                    WireValues.textOr(resourceHolder.queue(), "-"),
                                    resourceHolder.amount() + holdSuffix(resourceHolder),
                                    WireValues.textOr(
                                            resourceHolder.kept()
                                                    ? resourceHolder.holdEnd()
                                                    : resourceHolder.expectedEnd(),
                                            "-")))
                            .toList());
        }
        if (!answer.suggestions().isEmpty()) {
            heading("Any one of these would start it now:", "");
        }
        for (WaitExplanation.Suggestion suggestion : answer.suggestions()) {
            terminal.line(
                    Terminal.TextStyle.GREEN,
                    "  - " + suggestion.change(),
                    suggestion.evicts().isEmpty() ? "" : ", which evicts " + String.join(", ", suggestion.evicts()));
            suggestion.commands().forEach(command -> terminal.line("      " + command));
        }
        answer.notes().forEach(note -> heading("Note:", " " + note));
    }

    private static String holdSuffix(WaitExplanation.ResourceHolder resourceHolder) {
        if (resourceHolder.kept()) {
            return " (" + WireValues.textOr(resourceHolder.hold(), "kept for it") + ")";
        }
        return resourceHolder.hold().isEmpty() ? "" : " (partly " + resourceHolder.hold() + ")";
    }

    private void heading(String start, String rest) {
        terminal.line("");
        terminal.line(Terminal.TextStyle.BOLD, start, rest);
    }
}
