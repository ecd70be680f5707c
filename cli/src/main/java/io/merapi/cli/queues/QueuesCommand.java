package io.merapi.cli.queues;

import io.merapi.api.WireValues;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.usage.UsageRecord;
import io.merapi.cli.apiserver.ClusterLister;
import io.merapi.cli.error.CommandException;
import io.merapi.cli.estimate.EstimatedCluster;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.output.OutputFormat;
import io.merapi.cli.output.ResourceUtilization;
import io.merapi.cli.output.Terminal;
import io.merapi.scheduler.Scheduler;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** kubectl merapi queues: prints the queue tree, with each queue's usage and deserved share. */
@Command(name = "queues", description = "Show the queue tree, with what each queue uses and deserves, and its policy.")
public final class QueuesCommand implements Runnable {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Mixin
    final OutputFormat format = new OutputFormat();

    public QueuesCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public void run() {
        ClusterLister listing = clusterOptions.listCluster(
                Stream.concat(SchedulingKinds.FOR_USAGE.stream(), Stream.of(UsageRecord.class))
                        .toList());
        listing.require(Queue.class);
        ClusterSnapshot cluster = listing.snapshot();
        var notes = new ArrayList<>(listing.notes());
        if (listing.showsAllGroups() && !listing.isComplete()) {
            EstimatedCluster estimate = EstimatedCluster.of(cluster, listing::showsPodsOf);
            cluster = estimate.snapshot();
            notes = new ArrayList<>(listing.missingRoles());
            notes.addAll(estimate.notesOnShares());
        }
        Scheduler scheduler = listing.showsAllGroups() ? cluster.scheduler() : null;
        List<QueueSummary> queues = QueueSummary.allIn(cluster, scheduler);
        if (queues.isEmpty()) {
            throw new CommandException(
                    "the cluster has no queues; Merapi's scheduler creates root and default when it starts");
        }
        List<PolicySummary> policies = PolicySummary.allIn(cluster, queues, clusterOptions.namespace());
        Optional<FairShareStanding> standing = Optional.ofNullable(scheduler)
                .filter(_ -> listing.shows(UsageRecord.class, ""))
                .flatMap(Scheduler::pastUse)
                .map(FairShareStanding::of);
        var output = new TreeMap<String, Object>(Map.of("queues", queues, "queuePolicies", policies));
        standing.ifPresent(known -> output.put("fairShare", known));
        format.print(terminal, output, () -> {
            show(queues, listing.showsAllGroups());
            standing.ifPresent(known -> known.showTables(terminal, format.isWide()));
            PolicySummary.show(terminal, policies, clusterOptions.namespace());
        });
        notes.forEach(terminal::errorLine);
    }

    private void show(List<QueueSummary> queues, boolean withShares) {
        Function<ResourceUtilization, String> cell =
                gauge -> withShares ? gauge.bar() : gauge.text().replaceFirst("/.*", "");
        terminal.table(
                "",
                "NAME STATE WEIGHT RUNNING WAITING CPU MEMORY GPU" + (format.isWide() ? " CAPABILITY" : ""),
                queues.stream().map(queue -> row(queue, cell)).toList());
        terminal.section(
                "Devices:",
                "QUEUE RESOURCE USED",
                queues.stream()
                        .flatMap(queue -> queue.devices().stream()
                                .map(device -> List.of(queue.name(), device.resource(), cell.apply(device))))
                        .toList());
    }

    private List<Object> row(QueueSummary queue, Function<ResourceUtilization, String> cell) {
        var row = new ArrayList<Object>(List.of(
                "  ".repeat(queue.depth()) + queue.name(),
                queue.state(),
                queue.weight(),
                queue.running(),
                queue.waiting()));
        queue.gauges().forEach(gauge -> row.add(cell.apply(gauge)));
        if (format.isWide()) {
            row.add(WireValues.textOr(
                    queue.capability().entrySet().stream().map(String::valueOf).collect(Collectors.joining(",")), "-"));
        }
        return row;
    }
}
