package io.merapi.bench;

import static java.util.Objects.requireNonNull;

import io.merapi.bench.results.Result;
import io.merapi.bench.results.StartResult;
import io.merapi.sandbox.Component;
import io.merapi.sandbox.Inventory;
import io.merapi.sandbox.Replica;
import io.merapi.sandbox.Sandbox;
import io.merapi.sandbox.SandboxDir;
import io.merapi.sandbox.Settings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Starts each service again and again in the homelab, and then leaves it idle. */
final class Starts {
    private Starts() {}

    static List<StartResult> measure(Benchmark.Options options, Contender build)
            throws IOException, InterruptedException {
        var settings = new Settings(options.project(), Component.SERVICES, build == Contender.MERAPI_NATIVE, null);
        Sandbox sandbox = Sandbox.up(
                SandboxDir.at(options.out().resolve("sandbox")),
                settings,
                _ -> {},
                Inventory.homelab(options.project())::install);
        Runtime.getRuntime().addShutdownHook(new Thread(sandbox::abandon));
        var replicas = new EnumMap<Component, Replica>(Component.class);
        try (sandbox) {
            var times = new EnumMap<Component, List<Double>>(Component.class);
            for (Component service : Component.SERVICES) {
                sandbox.stop(service);
                for (int run = 0; run < options.runs(); run++) {
                    Optional.ofNullable(replicas.get(service)).ifPresent(Replica::close);
                    Replica replica = Replica.start(sandbox, service, "timed", Map.of("QUARKUS_SHUTDOWN_DELAY", "0s"));
                    replicas.put(service, replica);
                    times.computeIfAbsent(service, _ -> new ArrayList<>())
                            .add(replica.startup().toNanos() / 1e9);
                }
            }
            Thread.sleep(options.sizes().idleWindow());
            var results = new ArrayList<StartResult>();
            for (var service : replicas.entrySet()) {
                results.add(new StartResult(
                        build,
                        service.getKey().toString(),
                        Result.median(requireNonNull(times.get(service.getKey()))),
                        new Proc(service.getValue().process().pid()).residentMib()));
            }
            return results;
        } finally {
            replicas.values()
                    .forEach(replica ->
                            replica.process().destroyForcibly().onExit().join());
            sandbox.abandon();
        }
    }
}
