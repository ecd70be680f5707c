package io.merapi.bench.workloads;

import static java.util.Objects.requireNonNull;

import io.merapi.bench.metering.ProcessStats;
import io.merapi.bench.results.MeasuredSystem;
import io.merapi.bench.results.StartupResult;
import io.merapi.bench.results.WorkloadResult;
import io.merapi.sandbox.ExtraReplica;
import io.merapi.sandbox.InitialObjects;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.config.Component;
import io.merapi.sandbox.config.SandboxDir;
import io.merapi.sandbox.config.SandboxSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The {@code start} workload: restarts each service several times in the homelab cluster to time its startup, and then
 * reads its idle memory.
 */
public final class StartupBenchmark {
    private StartupBenchmark() {}

    public static List<StartupResult> measure(BenchmarkOptions options, MeasuredSystem build)
            throws IOException, InterruptedException {
        var settings =
                new SandboxSettings(options.project(), Component.SERVICES, build == MeasuredSystem.MERAPI_NATIVE, null);
        Sandbox sandbox = Sandbox.up(
                SandboxDir.at(options.out().resolve("sandbox")),
                settings,
                _ -> {},
                InitialObjects.homelab(options.project())::install);
        Runtime.getRuntime().addShutdownHook(new Thread(sandbox::destroy));
        var replicas = new EnumMap<Component, ExtraReplica>(Component.class);
        try (sandbox) {
            var times = new EnumMap<Component, List<Double>>(Component.class);
            for (Component service : Component.SERVICES) {
                sandbox.stop(service);
                for (int run = 0; run < options.runs(); run++) {
                    Optional.ofNullable(replicas.get(service)).ifPresent(ExtraReplica::close);
                    ExtraReplica replica =
                            ExtraReplica.start(sandbox, service, "timed", Map.of("QUARKUS_SHUTDOWN_DELAY", "0s"));
                    replicas.put(service, replica);
                    times.computeIfAbsent(service, _ -> new ArrayList<>())
                            .add(replica.startupTime().toNanos() / 1e9);
                }
            }
            Thread.sleep(options.sizes().idleWindow());
            var results = new ArrayList<StartupResult>();
            for (var service : replicas.entrySet()) {
                results.add(new StartupResult(
                        build,
                        service.getKey().toString(),
                        WorkloadResult.median(requireNonNull(times.get(service.getKey()))),
                        new ProcessStats(service.getValue().process().pid()).residentMib()));
            }
            return results;
        } finally {
            replicas.values()
                    .forEach(replica ->
                            replica.process().destroyForcibly().onExit().join());
            sandbox.destroy();
        }
    }
}
