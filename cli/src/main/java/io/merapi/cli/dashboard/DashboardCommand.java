package io.merapi.cli.dashboard;

import io.merapi.cli.error.CommandException;
import io.merapi.cli.objects.SchedulingKinds;
import io.merapi.cli.options.ClusterOptions;
import io.merapi.cli.options.GoDurationConverter;
import io.merapi.cli.output.Terminal;
import io.merapi.cli.watch.WatchTiming;
import io.merapi.cli.why.WhyCommand;
import io.merapi.client.transport.ApiPath;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** kubectl merapi dashboard: serves the page, and watches the cluster until the user ends it. */
@Command(
        name = "dashboard",
        description = "Serve a live, read-only web page of queues, nodes and jobs on 127.0.0.1. It reads the"
                + " cluster with your credentials.")
public final class DashboardCommand implements Callable<Integer> {
    private final ClusterOptions clusterOptions;
    private final Terminal terminal;

    @Option(names = "--port", paramLabel = "PORT", description = "The port to listen on. Defaults to any free port.")
    int port;

    /** Tests shorten it, so that they need not wait for as long as a user does. */
    @Option(names = "--watch-lifetime", hidden = true, converter = GoDurationConverter.class)
    Duration watchLifetime = WatchTiming.DEFAULT_LIFETIME;

    public DashboardCommand(ClusterOptions clusterOptions) {
        this.clusterOptions = clusterOptions;
        this.terminal = clusterOptions.terminal();
    }

    @Override
    public Integer call() throws InterruptedException {
        if (port < 0 || port > 65_535) {
            throw new CommandException("--port must be from 0 to 65535, not " + port);
        }
        var cache = new ClusterWatchCache(
                clusterOptions.api(),
                clusterOptions.listCluster(SchedulingKinds.FOR_USAGE),
                clusterOptions.namespace(),
                WatchTiming.of(watchLifetime));
        WhyRoute.Explainer explainer = (namespace, name) -> WhyCommand.answerLive(clusterOptions, namespace, name);
        String filter = clusterOptions
                .explicitNamespace()
                .map(name -> "?namespace=" + ApiPath.escape(name))
                .orElse("");
        terminal.line(
                "The dashboard is at " + Dashboard.serve(port, cache, explainer).url() + filter);
        terminal.errorLine("Anyone on this machine who has that address sees what you see. Ctrl-C ends it.");
        cache.watch();
        return 0;
    }
}
