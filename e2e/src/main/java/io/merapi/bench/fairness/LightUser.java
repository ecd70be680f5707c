package io.merapi.bench.fairness;

import static java.util.Objects.requireNonNullElse;

import io.merapi.bench.fairness.PhillyTrace.TraceJob;
import io.merapi.bench.fairness.SubmittedJob.Owner;
import io.merapi.bench.results.FairnessResult;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A heavy user queues the trace's first jobs all at once, and a light user of the same queue then submits a job now and then. */
final class LightUser {
    private static final int GPUS = 64;
    private static final int HEAVY_JOBS = 2000;
    private static final int LIGHT_JOBS = 20;
    private static final Duration INTERVAL = Duration.ofMinutes(127);
    private static final Owner HEAVY = new Owner("queue", "heavy");
    private static final Owner LIGHT = new Owner("queue", "light");

    private LightUser() {}

    static FairnessResult.LightUser run(PhillyTrace trace, SchedulerConfig config) {
        var cluster = new TenantCluster(GPUS, Map.of("queue", 1), config);
        List<TraceJob> queued = trace.jobs().stream().limit(HEAVY_JOBS).toList();
        queued.forEach(job -> cluster.submit(HEAVY, job.gpus(), job.runTime()));
        List<SubmittedJob> light = new ArrayList<>();
        for (int count = 0; count < LIGHT_JOBS; count++) {
            cluster.clock().runFor(INTERVAL);
            light.add(cluster.submit(LIGHT, 1, Duration.ofHours(1)));
        }
        while (light.stream().anyMatch(job -> job.started() == null)) {
            cluster.clock().runFor(INTERVAL);
            if (cluster.clock().instant().isAfter(TenantCluster.START.plus(Duration.ofDays(90)))) {
                throw new IllegalStateException("a job of the light user never started");
            }
        }
        return new FairnessResult.LightUser(
                queued.size(),
                light.stream()
                        .mapToLong(job -> heavyStartsDuringWait(cluster, job))
                        .max()
                        .orElseThrow(),
                FairnessResult.Waits.of(light.stream().map(SubmittedJob::waited).toList()));
    }

    private static long heavyStartsDuringWait(TenantCluster cluster, SubmittedJob light) {
        Instant lightStart = light.submitted.plus(light.waited());
        return cluster.jobs().stream()
                .filter(job -> job.owner.equals(HEAVY))
                .map(job -> requireNonNullElse(job.started(), Instant.MAX))
                .filter(start -> start.isAfter(light.submitted) && start.isBefore(lightStart))
                .count();
    }
}
