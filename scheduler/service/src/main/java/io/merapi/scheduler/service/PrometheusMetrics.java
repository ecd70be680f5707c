package io.merapi.scheduler.service;

import io.merapi.client.write.Lane;
import io.merapi.client.write.Writer;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.status.MetricsSnapshot;
import io.merapi.scheduler.usage.UsageCounters;
import io.merapi.scheduler.wiring.SchedulerMetrics;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.DoubleStream;

/** Exports the scheduler's metrics, under Volcano's names where Volcano has the same metric. */
final class PrometheusMetrics implements SchedulerMetrics {
    private final MeterRegistry registry;
    private final QueueAndJobGauges gauges;
    private final UsageCounterSeries usage;
    private final DistributionSummary cycleLatency;
    private final DistributionSummary jobLatency;
    private final DistributionSummary podAssumed;
    private final DistributionSummary podBound;
    private final DistributionSummary bindCall;
    private final Counter scheduled;
    private final Counter unschedulable;
    private final Counter bindFailed;
    private final Counter preemptions;
    private final AtomicInteger lastVictims = new AtomicInteger();
    private final AtomicInteger configAccepted = new AtomicInteger(1);

    PrometheusMetrics(MeterRegistry registry) {
        this.registry = registry;
        gauges = new QueueAndJobGauges(registry);
        usage = new UsageCounterSeries(registry);
        cycleLatency = milliseconds("volcano_e2e_scheduling_latency", 0.25);
        jobLatency = milliseconds("volcano_e2e_job_scheduling_latency", 32);
        podAssumed = milliseconds("volcano_task_scheduling_latency", 5, "stage", "Assumed");
        podBound = milliseconds("volcano_task_scheduling_latency", 5, "stage", "Bound");
        bindCall = milliseconds("volcano_scheduling_stage_duration", 0.25, "stage", "Bind");
        scheduled = attempts("scheduled");
        unschedulable = attempts("unschedulable");
        bindFailed = attempts("error");
        preemptions = registry.counter("volcano_total_preemption_attempts");
        registry.gauge("volcano_pod_preemption_victims", lastVictims);
        registry.gauge("merapi_scheduler_config_accepted", configAccepted);
    }

    void observe(Writer writer) {
        for (Lane lane : Lane.values()) {
            Gauge.builder("merapi_scheduler_writes_waiting", () -> writer.waiting(lane))
                    .tag("lane", lane.name().toLowerCase(Locale.ROOT))
                    .register(registry);
        }
    }

    void publish(MetricsSnapshot snapshot) {
        gauges.update(snapshot);
    }

    void publishUsage(List<UsageCounters.Counter> counters) {
        usage.update(counters);
    }

    void configAccepted(boolean accepted) {
        configAccepted.set(accepted ? 1 : 0);
    }

    @Override
    public void recordCycle(Duration took) {
        record(cycleLatency, took);
    }

    @Override
    public void gangStarted(Duration waited) {
        record(jobLatency, waited);
    }

    @Override
    public void assumed(Effect.Bind bind) {
        record(podAssumed, Duration.between(bind.podCreated(), Instant.now()));
    }

    @Override
    public void bound(Effect.Bind bind, Duration call) {
        scheduled.increment();
        record(bindCall, call);
        record(podBound, Duration.between(bind.podCreated(), Instant.now()));
    }

    @Override
    public void evicting(Effect.Evict evict) {
        if (evict.preemption()) {
            preemptions.increment();
            lastVictims.set(evict.pods().size());
        }
    }

    @Override
    public void unschedulable() {
        unschedulable.increment();
    }

    @Override
    public void bindFailed() {
        bindFailed.increment();
    }

    private static void record(DistributionSummary histogram, Duration duration) {
        histogram.record(duration.toSeconds() * 1e3 + duration.toNanosPart() / 1e6);
    }

    private Counter attempts(String result) {
        return registry.counter("volcano_schedule_attempts", "result", result);
    }

    private DistributionSummary milliseconds(String name, double firstBucket, String... tags) {
        return DistributionSummary.builder(name + "_milliseconds")
                .tags(tags)
                .serviceLevelObjectives(DoubleStream.iterate(firstBucket, bound -> bound * 2)
                        .limit(18)
                        .toArray())
                .register(registry);
    }
}
