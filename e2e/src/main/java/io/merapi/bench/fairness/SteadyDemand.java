package io.merapi.bench.fairness;

import static java.util.Objects.requireNonNull;

import io.merapi.bench.fairness.PhillyTrace.TraceJob;
import io.merapi.bench.fairness.SubmittedJob.Owner;
import io.merapi.bench.results.FairnessResult;
import io.merapi.scheduler.config.SchedulerConfig;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Tenants who always have more jobs waiting than their share could run, for one week.
 *
 * @param atFixedRate whether jobs also arrive at twice the rate that a tenant's share could run. Otherwise a tenant submits
 *     only to replace the jobs that have started, so the gangs that are hard to place come to fill its backlog.
 */
record SteadyDemand(String name, int gpus, List<Tenant> tenants, boolean atFixedRate) {
    static final Duration WEEK = Duration.ofDays(7);

    /** @param jobs submitted in this order, from the first again after the last */
    record Tenant(Owner owner, int weight, List<TraceJob> jobs) {}

    /** Each case is there twice: with the tenants as queues, and as the users of one queue, who have equal weights. */
    static List<SteadyDemand> cases(PhillyTrace trace, int shrink) {
        List<PhillyTrace> all = trace.tenants().stream()
                .map(tenant -> trace.where(job -> job.tenant().equals(tenant)))
                .toList();
        // Nothing is evicted, so one job of a day on the only GPU would be off by more than the target allows.
        List<PhillyTrace> oneGpu = all.stream()
                .limit(2)
                .map(jobs -> jobs.where(job -> job.gpus() == 1 && job.runTime().toMinutes() <= 120))
                .toList();
        PhillyTrace upToFourHours = trace.where(job -> job.runTime().toMinutes() <= 240);
        List<PhillyTrace> unlike = List.of(
                upToFourHours.where(job -> job.gpus() == 1),
                upToFourHours.where(job -> job.gpus() == 8),
                upToFourHours.where(job -> job.gpus() == 32));
        int gpus = Math.max(8, 64 / shrink) * TenantCluster.GPUS_PER_NODE;
        SteadyDemand allQueues = queues(all.size() + " queues, with weights of 1, 2 and 3", gpus, all, 1, 2, 3);
        SteadyDemand allUsers = users(all.size() + " users", gpus, all);
        return List.of(
                allQueues,
                allUsers,
                queues("2 queues, with weights of 3 and 1", 1, oneGpu, 3, 1),
                users("2 users", 1, oneGpu),
                queues("3 queues, with gangs of 1, 8 and 32 GPUs", 64, unlike, 1),
                users("3 users, with gangs of 1, 8 and 32 GPUs", 64, unlike),
                allQueues.withFixedRate(),
                allUsers.withFixedRate());
    }

    private SteadyDemand withFixedRate() {
        return new SteadyDemand(name + ", submitting at a fixed rate", gpus, tenants, true);
    }

    private static SteadyDemand queues(String name, int gpus, List<PhillyTrace> jobs, int... weights) {
        return new SteadyDemand(
                name,
                gpus,
                IntStream.range(0, jobs.size())
                        .mapToObj(index -> new Tenant(
                                new Owner("queue-" + index, "user"),
                                weights[index % weights.length],
                                jobs.get(index).jobs()))
                        .toList(),
                false);
    }

    private static SteadyDemand users(String name, int gpus, List<PhillyTrace> jobs) {
        return new SteadyDemand(
                name,
                gpus,
                IntStream.range(0, jobs.size())
                        .mapToObj(index -> new Tenant(
                                new Owner("queue", "user-" + index),
                                1,
                                jobs.get(index).jobs()))
                        .toList(),
                false);
    }

    FairnessResult.Shares run(SchedulerConfig config) {
        Map<String, Integer> weights = new LinkedHashMap<>();
        tenants.forEach(tenant -> weights.put(tenant.owner().queue(), tenant.weight()));
        var cluster = new TenantCluster(gpus, weights, config);
        Map<Owner, Submitter> submitters = new HashMap<>();
        for (Tenant tenant : tenants) {
            var submitter = new Submitter(cluster, tenant, 2 * gpus * share(tenant));
            submitters.put(tenant.owner(), submitter);
            submitter.fillBacklog();
        }
        if (atFixedRate) {
            tenants.forEach(
                    tenant -> requireNonNull(submitters.get(tenant.owner())).submitAtFixedRate());
        }
        cluster.onStart(job -> requireNonNull(submitters.get(job.owner)).replace(job));
        Instant end = TenantCluster.START.plus(WEEK);
        cluster.clock().runUntil(end);

        double total = cluster.gpuHours(TenantCluster.START, end);
        double worstError = 0;
        for (Tenant tenant : tenants) {
            double used = cluster.jobs().stream()
                    .filter(job -> job.owner.equals(tenant.owner()))
                    .mapToDouble(job -> job.gpuHours(TenantCluster.START, end))
                    .sum();
            worstError = Math.max(worstError, Math.abs(used / total / share(tenant) - 1));
        }
        return new FairnessResult.Shares(worstError, total / gpus / (double) WEEK.toHours());
    }

    private double share(Tenant tenant) {
        return (double) tenant.weight()
                / tenants.stream().mapToInt(Tenant::weight).sum();
    }

    /** Submits one tenant's jobs, so that they ask for a number of GPUs. */
    private static final class Submitter {
        /** So that a tenant is not without a waiting job at the instant when one of its jobs starts. */
        private static final int MIN_WAITING_JOBS = 3;

        private final TenantCluster cluster;
        private final Tenant tenant;
        private final double wantedGpus;
        private int submitted;
        private int waitingJobs;
        private int waitingGpus;

        Submitter(TenantCluster cluster, Tenant tenant, double wantedGpus) {
            this.cluster = cluster;
            this.tenant = tenant;
            this.wantedGpus = wantedGpus;
        }

        void replace(SubmittedJob started) {
            waitingJobs--;
            waitingGpus -= started.gpus;
            fillBacklog();
        }

        void fillBacklog() {
            while (waitingGpus < wantedGpus || waitingJobs < MIN_WAITING_JOBS) {
                submitNext();
            }
        }

        void submitAtFixedRate() {
            double meanGpuSeconds = tenant.jobs().stream()
                    .mapToDouble(job -> (double) job.gpus() * job.runTime().toSeconds())
                    .average()
                    .orElseThrow();
            submitEvery(Duration.ofSeconds(Math.max(1, Math.round(meanGpuSeconds / wantedGpus))));
        }

        private void submitEvery(Duration interval) {
            cluster.clock().after(interval, () -> {
                submitNext();
                submitEvery(interval);
            });
        }

        private void submitNext() {
            TraceJob next = tenant.jobs().get(submitted++ % tenant.jobs().size());
            cluster.submit(tenant.owner(), next.gpus(), next.runTime());
            waitingJobs++;
            waitingGpus += next.gpus();
        }
    }
}
