package io.merapi.scheduler.service;

import static java.util.Objects.requireNonNull;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.status.MetricsSnapshot;
import io.merapi.scheduler.status.VgpuFigures;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The Prometheus gauges of each queue, job and vGPU card. A series is removed when what it measures is. */
final class QueueAndJobGauges {
    /** Identifies one time series. */
    private record Series(String name, Tags tags) {}

    private final MeterRegistry registry;
    private final Map<Series, Gauge> gauges = new HashMap<>();
    private volatile Map<Series, Double> values = Map.of();

    QueueAndJobGauges(MeterRegistry registry) {
        this.registry = registry;
    }

    void update(MetricsSnapshot snapshot) {
        Map<Series, Double> next = new HashMap<>();
        put(next, "unschedule_job_count", Tags.empty(), snapshot.waitingJobs());
        snapshot.queues().forEach(queue -> put(next, queue));
        snapshot.jobs().forEach(job -> put(next, job));
        snapshot.vgpus().cards().forEach(card -> put(next, card));
        snapshot.vgpus().pods().forEach(pod -> add(next, pod));
        values = next;
        for (Series series : Set.copyOf(gauges.keySet())) {
            if (!next.containsKey(series)) {
                registry.remove(requireNonNull(gauges.remove(series)));
            }
        }
        next.keySet()
                .forEach(series -> gauges.computeIfAbsent(
                        series,
                        _ -> Gauge.builder(series.name(), () -> values.getOrDefault(series, 0.0))
                                .tags(series.tags())
                                .register(registry)));
    }

    private static void put(Map<Series, Double> into, MetricsSnapshot.QueueFigures queue) {
        Tags tags = Tags.of("queue_name", queue.name());
        put(into, "queue_weight", tags, queue.weight());
        put(into, "queue_share", tags, queue.share());
        put(into, "queue_overused", tags, queue.overused() ? 1 : 0);
        Map.of(
                        "allocated",
                        queue.allocated(),
                        "request",
                        queue.request(),
                        "deserved",
                        queue.deserved(),
                        "capacity",
                        queue.capacity(),
                        "real_capacity",
                        queue.realCapacity())
                .forEach((figure, amounts) -> {
                    put(
                            into,
                            "queue_" + figure + "_milli_cpu",
                            tags,
                            amounts.getOrDefault(Quantities.CPU, 0L).doubleValue());
                    put(
                            into,
                            "queue_" + figure + "_memory_bytes",
                            tags,
                            amounts.getOrDefault(Quantities.MEMORY, 0L).doubleValue());
                    amounts.forEach((resource, amount) -> {
                        if (!resource.equals(Quantities.CPU) && !resource.equals(Quantities.MEMORY)) {
                            // Volcano's gauges count every other resource except pods in thousandths.
                            put(
                                    into,
                                    "queue_" + figure + "_scalar_resources",
                                    tags.and("resource", resource),
                                    amount
                                            * (resource.equals(Quantities.PODS)
                                                            || Quantities.countsThousandths(resource)
                                                    ? 1.0
                                                    : 1000.0));
                        }
                    });
                });
    }

    private static void put(Map<Series, Double> into, MetricsSnapshot.JobFigures job) {
        Tags id = Tags.of("job_ns", job.namespace(), "job_id", job.name());
        put(into, "job_share", id, job.share());
        put(into, "unschedule_task_count", id, job.waitingPods());
        Tags tags = Tags.of("job_namespace", job.namespace(), "job_name", job.name(), "queue", job.queue());
        put(into, "e2e_job_scheduling_start_time", tags, (double) job.created().getEpochSecond());
        if (job.lastBoundAt() != null) {
            put(into, "e2e_job_scheduling_last_time", tags, (double)
                    job.lastBoundAt().getEpochSecond());
            put(into, "e2e_job_scheduling_duration", tags, (double)
                    Duration.between(job.created(), job.lastBoundAt()).toMillis());
        }
    }

    private static void put(Map<Series, Double> into, VgpuFigures.Card card) {
        Tags tags = Tags.of("devID", card.uuid(), "NodeName", card.node());
        put(into, "vgpu_device_shared_number", tags, card.users());
        put(into, "vgpu_device_allocated_memory", tags, (double) card.memory());
        put(into, "vgpu_device_allocated_cores", tags, card.cores());
        put(into, "vgpu_device_memory_limit", tags, (double) card.memoryLimit());
    }

    /** Volcano's labels name neither the container nor the namespace, so the parts with equal labels add up. */
    private static void add(Map<Series, Double> into, VgpuFigures.PodOnCard pod) {
        Tags tags = Tags.of("devID", pod.uuid(), "NodeName", pod.node(), "podName", pod.pod());
        into.merge(
                new Series("volcano_vgpu_device_memory_allocation_for_a_certain_pod", tags),
                (double) pod.memory(),
                Double::sum);
        into.merge(
                new Series("volcano_vgpu_device_core_allocation_for_a_certain_pod", tags),
                (double) pod.cores(),
                Double::sum);
    }

    private static void put(Map<Series, Double> into, String name, Tags tags, double value) {
        into.put(new Series("volcano_" + name, tags), value);
    }
}
