package io.merapi.bench.endurance;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.merapi.api.batch.Job;
import io.merapi.bench.metering.ProcessStats;
import io.merapi.bench.results.WorkloadResult;
import io.merapi.client.watch.Watch;
import io.merapi.client.watch.WatchListener;
import io.merapi.client.watch.WatchSpec;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.Await;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * {@code ./dev finished}, which measures what finished pods cost. It restarts the services and times small gangs, first
 * in an empty cluster and then in one with many finished pods.
 */
@Command(name = "finished")
public final class FinishedPodsCommand implements Callable<Integer> {

    private static final int GANG_SIZE = 8;
    private static final int RUNS = 15;

    private static final List<Component> RESTARTED = List.of(Component.CONTROLLER, Component.SCHEDULER);

    @Option(names = "--native")
    private boolean nativeServices;

    @Option(names = "--pods", paramLabel = "N")
    private int pods = 200_000;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (pods < 1) {
            throw new SandboxException("--pods takes 1 or more, not " + pods);
        }
        try (var environment = new EnduranceSandbox("finished", Set.of(), nativeServices)) {
            IntStream.range(EnduranceSandbox.NODES, EnduranceSandbox.NODES + RUNS * GANG_SIZE / 2)
                    .forEach(node -> environment.addNode("node-" + node));
            EnduranceSandbox.requireOk(environment
                    .create(ServiceAccount.class, EnduranceSandbox.NAMESPACE, "{'metadata': {'name': 'default'}}")
                    .join());
            System.out.println(
                    "| Finished pods | Controller: ready after s, MiB, peak MiB | Scheduler: the same | An 8-pod gang, ms |\n|---|---|---|---|");
            measure(environment, 0);
            for (Component service : RESTARTED) {
                environment.sandbox.stop(service);
            }
            new CompletedJobsWriter(environment).write(pods);
            measure(environment, pods);
        }
        return 0;
    }

    private static void measure(EnduranceSandbox environment, int finished) throws IOException, InterruptedException {
        Map<Component, Double> ready = new LinkedHashMap<>();
        for (Component service : RESTARTED) {
            environment.sandbox.stop(service);
            long launched = System.nanoTime();
            environment.sandbox.start(service);
            ready.put(service, (System.nanoTime() - launched) / 1e9);
        }
        double latency = latency(environment, "beside-" + finished);
        var row = new StringBuilder(String.format(Locale.ROOT, "| %,d |", finished));
        for (var service : ready.entrySet()) {
            ProcessStats process = ProcessStats.of(environment.sandbox.dir(), service.getKey());
            row.append(String.format(
                    Locale.ROOT, " %.1f, %.0f, %.0f |", service.getValue(), process.residentMib(), process.peakMib()));
        }
        System.out.println(row + " " + Math.round(latency) + " |");
    }

    /** The median, in milliseconds, from a job's submission until its last pod is bound. */
    private static double latency(EnduranceSandbox environment, String prefix) throws InterruptedException {
        var bound = new Semaphore(0);
        Set<String> seen = new HashSet<>();
        var times = new ArrayList<Double>();
        try (var watch = Watch.start(
                environment.server,
                WatchSpec.of(
                                Pod.class,
                                WatchListener.of(
                                        pod -> {
                                            if (pod.getMetadata().getName().startsWith(prefix)
                                                    && seen.add(
                                                            pod.getMetadata().getUid())) {
                                                bound.release();
                                            }
                                        },
                                        _ -> {}))
                        .withSelectors("", "status.phase=Pending,spec.nodeName!="))) {
            watch.awaitSynced();
            for (int run = 0; run < RUNS; run++) {
                long submitted = System.nanoTime();
                EnduranceSandbox.requireOk(environment
                        .create(
                                Job.class,
                                EnduranceSandbox.NAMESPACE,
                                EnduranceSandbox.jobJson(prefix + "-" + run, GANG_SIZE, "1h", 0, ""))
                        .join());
                if (!bound.tryAcquire(GANG_SIZE, Await.STARTUP_TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
                    throw new SandboxException("a gang was not bound; the logs are in "
                            + environment.sandbox.dir().path());
                }
                times.add((System.nanoTime() - submitted) / 1e6);
            }
        }
        return WorkloadResult.median(times);
    }
}
