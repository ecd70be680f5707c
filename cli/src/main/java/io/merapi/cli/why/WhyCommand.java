package io.merapi.cli.why;

import io.merapi.api.WireValues;
import io.merapi.api.workload.WorkloadRef;
import io.merapi.cli.apiserver.AccessReviewer;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.apiserver.LiveNamespaceReader;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.estimate.EstimatedCluster;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.NamedWorkload;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.options.FileArguments;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.Terminal;
import io.merapi.cli.simulate.SimulationInput;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** kubectl merapi why: reads the cluster or a snapshot, and prints the {@link WaitExplanation} of one job. */
@Command(
        name = "why",
        description =
                "Explain why a job waits and which changes would start it now, or why it ended, and show its earlier runs.")
public final class WhyCommand implements Runnable {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Mixin
    final OutputFormat format = new OutputFormat();

    @Parameters(
            paramLabel = "JOB",
            description =
                    "NAME, or KIND/NAME of a vcjob, a PodGroup, a pod or any of their owners, such as deployment/llm.")
    String name = "";

    @Option(
            names = "--search-for",
            paramLabel = "DURATION",
            description = "How long to search for changes that would start the job. Defaults to 10s.")
    Duration searchTime = Duration.ofSeconds(10);

    @Option(
            names = "--snapshot",
            paramLabel = "FILE",
            description = "Read a file from kubectl merapi snapshot, and not the cluster.")
    @Nullable
    String snapshot;

    public WhyCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        WhyAnswer answer = snapshot == null ? answerLive(clusterOptions.namespace()) : answerFromSnapshot(snapshot);
        format.print(terminal, answer.toJson(), () -> show(answer));
    }

    /** Explains a workload as this command does with no flags of its own. It lists every kind that the scheduler reads. */
    public static WhyAnswer answerLive(ClusterOptions clusterOptions, String namespace, String name) {
        var command = new WhyCommand(clusterOptions);
        command.name = name;
        return command.answerLive(namespace);
    }

    private WhyAnswer answerLive(String namespace) {
        ClusterLister listing = new ClusterLister(clusterOptions.api(), SchedulingKinds.ALL, namespace);
        ClusterSnapshot cluster = listing.snapshot();
        var owners = new OwnerExplainer(new LiveNamespaceReader(clusterOptions.api(), namespace), namespace, kubectl());
        Optional<NamedWorkload> named = NamedWorkload.search(cluster, namespace, name);
        Optional<WorkloadOverview> overview = owners.overview(name, named);
        if (named.isEmpty()) {
            CommandException absent = NamedWorkload.notFound(cluster, namespace, name);
            return overview.map(known -> new WhyAnswer(known, null, owners.notes(known.workload())))
                    .orElseThrow(() -> listing.isComplete()
                            ? absent
                            : new CommandException(absent.getMessage() + ". " + String.join(" ", listing.notes())));
        }
        ExplainedWorkload workload = ExplainedWorkload.of(cluster, named.get());
        WaitExplanation job = explainLive(listing, cluster, workload);
        return new WhyAnswer(
                overview.or(() -> WorkloadOverview.of(named.get())).orElse(null),
                job,
                Stream.concat(
                                ownerNotes(cluster, workload, job).stream(),
                                owners.notes(named.get().ref().toString()).stream())
                        .toList());
    }

    private WaitExplanation explainLive(ClusterLister listing, ClusterSnapshot cluster, ExplainedWorkload workload) {
        var rights = new AccessReviewer(clusterOptions.api());
        if (listing.isComplete()) {
            return explain(cluster, workload, listing.notes(), new Viewer(rights::allows, Viewer.Pods.LISTED));
        }
        if (listing.showsAllGroups()) {
            EstimatedCluster estimate = EstimatedCluster.of(cluster, listing::showsPodsOf);
            return explain(
                    estimate.snapshot(),
                    workload,
                    listing.missingRoles(),
                    new Viewer(
                            rights::allows,
                            estimate.plausible() ? Viewer.Pods.ESTIMATED : Viewer.Pods.PARTLY_ESTIMATED));
        }
        return WaitExplainer.fromStatus(
                workload,
                List.of(
                        String.join(" ", listing.notes())
                                + " So this is only what it says itself, without its place in line, who is in its way, or changes that would start it."));
    }

    private WhyAnswer answerFromSnapshot(String file) {
        String namespace = clusterOptions.explicitNamespace().orElse("default");
        ClusterSnapshot cluster = SimulationInput.readSnapshot(new FileArguments(terminal), file, namespace);
        NamedWorkload named = NamedWorkload.find(cluster, namespace, name);
        ExplainedWorkload workload = ExplainedWorkload.of(cluster, named);
        WaitExplanation job = explain(cluster, workload, List.of(), Viewer.UNRESTRICTED);
        return new WhyAnswer(
                WorkloadOverview.of(named).orElse(null),
                job,
                named.ref().equals(WorkloadRef.jobFlow(named.ref().name()))
                        ? List.of("A snapshot holds no JobFlows, so the steps that have no job are not shown.")
                        : ownerNotes(cluster, workload, job));
    }

    private List<String> ownerNotes(ClusterSnapshot cluster, ExplainedWorkload workload, WaitExplanation job) {
        return OwnerRemedies.of(cluster, workload, kubectl())
                .map(owner -> owner.notes(job))
                .orElse(List.of());
    }

    private KubectlRemedyFactory kubectl() {
        return new KubectlRemedyFactory(clusterOptions.clusterFlags());
    }

    private WaitExplanation explain(
            ClusterSnapshot cluster, ExplainedWorkload workload, List<String> notes, Viewer viewer) {
        Instant end = Instant.now().plus(searchTime);
        return WaitExplainer.explain(
                cluster, workload, kubectl(), () -> Instant.now().isAfter(end), notes, viewer);
    }

    private void show(WhyAnswer answer) {
        if (answer.overview() != null) {
            answer.overview().show(terminal);
        }
        if (answer.job() != null) {
            if (answer.overview() != null) {
                terminal.line("");
            }
            show(answer.job());
        }
        answer.ownerNotes().forEach(note -> heading("Note:", " " + note));
    }

    private void show(WaitExplanation explanation) {
        var history = new HistoryPrinter(terminal, explanation.history(), WireValues.timeOrEpoch(explanation.time()));
        String state = explanation.history().evicting() && (explanation.waiting() || !history.hasOpenRun())
                ? " is stopping"
                : !explanation.waiting()
                        ? " is " + explanation.phase()
                        : explanation.phase().equals("Running") ? " runs, and has pods that wait" : " is waiting";
        terminal.line(
                explanation.waiting() ? Terminal.TextStyle.YELLOW : Terminal.TextStyle.BOLD,
                explanation.workload() + state,
                explanation.reason().isEmpty() ? "" : ": " + explanation.reason());
        terminal.line("  " + WireValues.textOr(explanation.message(), "Nothing has been reported on it yet."));
        history.showPresentWait();
        ExplanationText text = ExplanationText.of(explanation);
        if (!text.place().isEmpty()) {
            heading("Place in line:", " " + text.place());
        }
        if (!text.estimatedStart().isEmpty()) {
            heading("Estimated start:", " " + text.estimatedStart());
        }
        Optional.ofNullable(explanation.fairShare()).ifPresent(standing -> standing.showSentences(terminal));

        if (!explanation.holders().isEmpty()) {
            WaitExplanation.Limit limit = explanation.limit();
            boolean onJobs = limit != null && limit.onJobs();
            heading(text.holdersHeading() + ":", "");
            terminal.table(
                    "  ",
                    "NAMESPACE NAME QUEUE " + (onJobs ? "PODS" : "AMOUNT") + " UNTIL",
                    text.holders().stream()
                            .map(holder -> List.of(
                                    holder.namespace(),
                                    holder.workload(),
                                    WireValues.textOr(holder.queue(), "-"),
                                    holder.amount(),
                                    WireValues.textOr(holder.until(), "-")))
                            .toList());
        }
        if (!explanation.suggestions().isEmpty()) {
            heading("Any one of these would start it now:", "");
        }
        for (WaitExplanation.Suggestion suggestion : explanation.suggestions()) {
            terminal.line(
                    Terminal.TextStyle.GREEN,
                    "  - " + suggestion.change(),
                    suggestion.evicts().isEmpty() ? "" : ", which evicts " + String.join(", ", suggestion.evicts()));
            suggestion.commands().forEach(command -> terminal.line("      " + command));
        }
        history.showRuns();
        explanation.notes().forEach(note -> heading("Note:", " " + note));
    }

    private void heading(String start, String rest) {
        terminal.line("");
        terminal.line(Terminal.TextStyle.BOLD, start, rest);
    }
}
