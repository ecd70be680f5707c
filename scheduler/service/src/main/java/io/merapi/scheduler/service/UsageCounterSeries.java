package io.merapi.scheduler.service;

import io.merapi.api.usage.UsageKey;
import io.merapi.scheduler.usage.UsageCounters;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The Prometheus counters of what each queue and user has used. A series is removed with its queue. */
final class UsageCounterSeries {
    private record Series(UsageKey key, String resource) {}

    private final MeterRegistry registry;
    private final Map<Series, FunctionCounter> counters = new HashMap<>();
    private volatile Map<Series, Double> values = Map.of();

    UsageCounterSeries(MeterRegistry registry) {
        this.registry = registry;
    }

    void update(List<UsageCounters.Counter> read) {
        Map<Series, Double> next = new HashMap<>();
        read.forEach(counter -> next.put(new Series(counter.key(), counter.resource()), counter.seconds()));
        counters.forEach((series, counter) -> {
            if (!next.containsKey(series)) {
                registry.remove(counter);
            }
        });
        counters.keySet().retainAll(next.keySet());
        values = next;
        next.keySet().forEach(series -> counters.computeIfAbsent(series, this::register));
    }

    private FunctionCounter register(Series series) {
        return FunctionCounter.builder("merapi_usage_seconds", this, all -> all.values.getOrDefault(series, 0.0))
                .description("The cores, GPUs, GiB or devices that pods have had, multiplied by seconds")
                .tags("queue", series.key().queue(), "user", series.key().user(), "resource", series.resource())
                .register(registry);
    }
}
