package io.merapi.bench.fairness;

import static java.util.Objects.requireNonNull;

import io.merapi.bench.fairness.PhillyTrace.TraceJob;
import io.merapi.bench.fairness.SubmittedJob.Owner;
import io.merapi.bench.results.FairnessResult;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Submits the trace's jobs at their own times, and runs until all have ended. */
final class PhillyReplay {
    /** As in the script of the trace's authors. */
    private static final int NODES = 120;

    /** Days 6 to 9 of the trace, on which more work waits or runs than the cluster has GPUs for. */
    private static final Instant SATURATED_FROM = TenantCluster.START.plus(Duration.ofDays(5));

    private static final Instant SATURATED_TO = TenantCluster.START.plus(Duration.ofDays(9));

    /** Far beyond the end of the last job of the trace. */
    private static final Instant HORIZON = TenantCluster.START.plus(Duration.ofDays(60));

    private PhillyReplay() {}

    /**
     * @param asQueues whether each tenant has its own queue, or all are users of one
     * @param shrink keeps one job and one node in so many
     */
    static FairnessResult.Replay run(PhillyTrace trace, boolean asQueues, int shrink, SchedulerConfig config) {
        Map<String, Owner> owners = new LinkedHashMap<>();
        Map<String, Integer> weights = new LinkedHashMap<>();
        for (String tenant : trace.tenants()) {
            var owner = new Owner(asQueues ? "queue-" + owners.size() : "queue", tenant);
            owners.put(tenant, owner);
            weights.put(owner.queue(), 1);
        }
        int gpus = Math.max(4, NODES / shrink) * TenantCluster.GPUS_PER_NODE;
        var cluster = new TenantCluster(gpus, weights, config);
        for (int index = 0; index < trace.jobs().size(); index += shrink) {
            TraceJob job = trace.jobs().get(index);
            cluster.clock().runUntil(TenantCluster.START.plus(job.submitted()));
            cluster.submit(requireNonNull(owners.get(job.tenant())), job.gpus(), job.runTime());
        }
        while (cluster.hasUnfinishedJobs()) {
            if (cluster.clock().instant().isAfter(HORIZON)) {
                throw new IllegalStateException("a job of the trace never ended");
            }
            cluster.clock().runFor(Duration.ofHours(1));
        }
        SortedMap<String, FairnessResult.Waits> waits = cluster.jobs().stream()
                .collect(Collectors.groupingBy(
                        job -> job.owner.user(),
                        TreeMap::new,
                        Collectors.mapping(
                                SubmittedJob::waited,
                                Collectors.collectingAndThen(Collectors.toList(), FairnessResult.Waits::of))));
        return new FairnessResult.Replay(
                cluster.gpuHours(SATURATED_FROM, SATURATED_TO)
                        / gpus
                        / (double) SATURATED_FROM.until(SATURATED_TO).toHours(),
                waits,
                UsageCheck.worstError(cluster),
                cluster.kills());
    }
}
