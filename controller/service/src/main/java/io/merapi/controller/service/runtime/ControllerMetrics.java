package io.merapi.controller.service.runtime;

import io.merapi.api.WireEnum;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.scheduling.PodGroupPhase;
import io.merapi.controller.wiring.runtime.ControllerObserver;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.DoubleStream;

/**
 * Publishes Volcano's controller metrics. Each queue has its series for as long as it exists, and no job has a series
 * of its own.
 */
public final class ControllerMetrics implements ControllerObserver {
    private record QueueSeries(List<Meter> meters, Map<JobPhase, AtomicLong> finishedJobs) {}

    private final MeterRegistry registry;
    private final DistributionSummary podCreationLatency;
    private final Map<String, QueueSeries> queues = new ConcurrentHashMap<>();

    public ControllerMetrics(MeterRegistry registry) {
        this.registry = registry;
        this.podCreationLatency = DistributionSummary.builder(
                        "volcano_controller_job_to_pod_creation_latency_milliseconds")
                .description("Time from a job's creation to that of each of its pods")
                .serviceLevelObjectives(
                        DoubleStream.iterate(125, bound -> bound * 2).limit(15).toArray())
                .register(registry);
    }

    @Override
    public void queueAdded(String queue, ToIntFunction<PodGroupPhase> podGroupCounts) {
        var meters = new ArrayList<Meter>();
        for (PodGroupPhase phase : PodGroupPhase.values()) {
            meters.add(gauge("volcano_queue_pod_group_%s_count", phase, queue, () -> podGroupCounts.applyAsInt(phase))
                    .description("PodGroups of the queue in phase " + phase.wire())
                    .register(registry));
        }
        // These only rise, but are gauges because Micrometer would add _total to the name of a counter.
        var finishedJobs = Map.of(JobPhase.COMPLETED, new AtomicLong(), JobPhase.FAILED, new AtomicLong());
        finishedJobs.forEach((phase, count) -> meters.add(gauge("volcano_job_%s_phase_count", phase, queue, count::get)
                .description("Jobs of the queue that entered phase " + phase.wire() + " since the controller started")
                .register(registry)));
        queues.put(queue, new QueueSeries(meters, finishedJobs));
    }

    private static Gauge.Builder<Supplier<Number>> gauge(
            String name, WireEnum phase, String queue, Supplier<Number> value) {
        return Gauge.builder(name.replace("%s", phase.wire().toLowerCase(Locale.ROOT)), value)
                .tag("queue_name", queue);
    }

    @Override
    public void queueDeleted(String queue) {
        Optional.ofNullable(queues.remove(queue))
                .ifPresent(series -> series.meters().forEach(registry::remove));
    }

    @Override
    public void jobEnteredPhase(String queue, JobPhase phase) {
        Optional.ofNullable(queues.get(queue))
                .map(series -> series.finishedJobs().get(phase))
                .ifPresent(AtomicLong::incrementAndGet);
    }

    @Override
    public void podCreated(Duration sinceJobCreation) {
        podCreationLatency.record((double) Math.max(0, sinceJobCreation.toMillis()));
    }
}
