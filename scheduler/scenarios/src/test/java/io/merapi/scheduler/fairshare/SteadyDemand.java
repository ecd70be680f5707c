package io.merapi.scheduler.fairshare;

import static io.merapi.scheduler.fixture.JobWrapper.job;
import static io.merapi.scheduler.fixture.NodeWrapper.GPU;
import static io.merapi.scheduler.fixture.TaskWrapper.pods;

import io.merapi.scheduler.fixture.JobWrapper;
import io.merapi.scheduler.fixture.SchedulerFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Keeps queues supplied with GPU jobs, and counts what they get from the pods on the nodes. */
final class SteadyDemand {
    /** Jobs are submitted, end and are counted at multiples of this, so the count is exact. */
    private static final Duration STEP = Duration.ofMinutes(10);

    private static final class Tenant {
        final int gpus;
        final int backlog;
        final Duration meanRun;
        final List<JobWrapper> jobs = new ArrayList<>();
        long gpuSteps;
        int completed;

        Tenant(int gpus, int backlog, Duration meanRun) {
            this.gpus = gpus;
            this.backlog = backlog;
            this.meanRun = meanRun;
        }
    }

    private final SchedulerFixture cluster;
    private final Map<String, Tenant> tenants = new LinkedHashMap<>();
    private final Random random = new Random(1);
    private int submitted;
    private long steps;

    SteadyDemand(SchedulerFixture cluster) {
        this.cluster = cluster;
    }

    /** The queue keeps {@code backlog} gangs of that many GPUs waiting. They run for 50% to 150% of the mean. */
    SteadyDemand add(String queue, int gpus, int backlog, Duration meanRun) {
        tenants.put(queue, new Tenant(gpus, backlog, meanRun));
        return this;
    }

    SteadyDemand run(Duration time) {
        for (long step = 0; step < time.dividedBy(STEP); step++) {
            tenants.forEach(this::submit);
            cluster.runUntilIdle();
            tenants.forEach(
                    (queue, tenant) -> tenant.gpuSteps += cluster.invariants().usedBy(cluster.queue(queue), GPU));
            steps++;
            cluster.advanceSeconds((int) STEP.toSeconds());
        }
        return this;
    }

    private void submit(String queue, Tenant tenant) {
        for (JobWrapper job : List.copyOf(tenant.jobs)) {
            if (job.phase().equals("Completed")) {
                cluster.deleteJob(job.name);
                tenant.jobs.remove(job);
                tenant.completed++;
            }
        }
        long waiting = tenant.jobs.stream()
                .filter(job -> !job.phase().equals("Running"))
                .count();
        for (; waiting < tenant.backlog; waiting++) {
            long length = Math.round(tenant.meanRun.dividedBy(STEP) * random.nextDouble(0.5, 1.5));
            JobWrapper job = job(queue + submitted++, pods(tenant.gpus).with(GPU, 1))
                    .inQueue(queue)
                    .runsFor((int) STEP.multipliedBy(length).toSeconds());
            tenant.jobs.add(job);
            cluster.add(job);
        }
    }

    /** The queue's part of the GPU-hours that all have had. */
    double partOf(String queue) {
        return (double) tenants.get(queue).gpuSteps / gpuSteps();
    }

    double utilisation(int gpus) {
        return (double) gpuSteps() / steps / gpus;
    }

    int completedBy(String queue) {
        return tenants.get(queue).completed;
    }

    private long gpuSteps() {
        return tenants.values().stream().mapToLong(tenant -> tenant.gpuSteps).sum();
    }
}
