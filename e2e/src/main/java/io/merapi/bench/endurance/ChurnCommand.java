package io.merapi.bench.endurance;

import io.merapi.bench.results.WorkloadResult;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.host.SandboxException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * {@code ./dev churn}, which looks for leaks. It prints each service's memory, threads, open files and metric series
 * for each sixth of the run. The first sixth includes the warm-up.
 */
@Command(name = "churn")
public final class ChurnCommand implements Callable<Integer> {

    private static final int PERIODS = 6;
    private static final Duration STEP_INTERVAL = Duration.ofMillis(400);
    private static final int STEPS_PER_SAMPLE = 10;

    @Option(names = "--native")
    private boolean nativeServices;

    @Option(names = "--minutes", paramLabel = "N")
    private int minutes = 30;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (minutes < 1) {
            throw new SandboxException("--minutes takes 1 or more, not " + minutes);
        }
        try (var environment = new EnduranceSandbox(
                        "churn", Set.of(Component.CONTROLLER_MANAGER, Component.KUBELET), nativeServices);
                var churn = new ChurnGenerator(environment)) {
            System.out.println("| Minute | Jobs ended | "
                    + Component.SERVICES.stream()
                            .map(service -> service + ": MiB, threads, files, series")
                            .collect(Collectors.joining(" | "))
                    + " |");
            System.out.println("|---".repeat(2 + Component.SERVICES.size()) + "|");
            Instant start = Instant.now();
            for (int period = 1; period <= PERIODS; period++) {
                Duration elapsed =
                        Duration.ofMinutes(minutes).multipliedBy(period).dividedBy(PERIODS);
                int before = churn.endedJobs();
                String medians = runUntil(start.plus(elapsed), environment, churn);
                System.out.printf(
                        Locale.ROOT,
                        "| %.1f | %d | %s |%n",
                        elapsed.toSeconds() / 60.0,
                        churn.endedJobs() - before,
                        medians);
            }
        }
        return 0;
    }

    private static String runUntil(Instant end, EnduranceSandbox environment, ChurnGenerator churn)
            throws IOException, InterruptedException {
        Map<Component, List<EnduranceSandbox.ServiceFootprint>> samples = new EnumMap<>(Component.class);
        for (int step = 0; step == 0 || Instant.now().isBefore(end); step++) {
            churn.step();
            for (Component service : step % STEPS_PER_SAMPLE == 0 ? Component.SERVICES : Set.<Component>of()) {
                samples.computeIfAbsent(service, _ -> new ArrayList<>()).add(environment.footprint(service));
            }
            Thread.sleep(STEP_INTERVAL);
        }
        return samples.values().stream().map(ChurnCommand::medians).collect(Collectors.joining(" | "));
    }

    private static String medians(List<EnduranceSandbox.ServiceFootprint> samples) {
        return Stream.<Function<EnduranceSandbox.ServiceFootprint, Double>>of(
                        EnduranceSandbox.ServiceFootprint::mib,
                        EnduranceSandbox.ServiceFootprint::threads,
                        EnduranceSandbox.ServiceFootprint::files,
                        EnduranceSandbox.ServiceFootprint::series)
                .map(metric -> Long.toString(Math.round(
                        WorkloadResult.median(samples.stream().map(metric).toList()))))
                .collect(Collectors.joining(", "));
    }
}
