package io.merapi.scheduler.usage;

import io.merapi.api.usage.HalfLife;
import io.merapi.api.usage.UsageKey;
import io.merapi.scheduler.resources.ResourceIndex;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** The use since this scheduler began to lead, for Prometheus. */
public final class UsageCounters {
    /** Bounds the series. Later pairs of queue and user count among their queue's others. */
    private static final int MAX_NAMED = 500;

    /** {@code seconds} is in cores, GPUs, GiB or devices, multiplied by seconds. */
    public record Counter(UsageKey key, String resource, double seconds) {}

    private final UsageTable table = new UsageTable(HalfLife.NONE);
    private final Set<UsageKey> named = new HashSet<>();

    UsageCounters() {}

    void add(UsageKey key, UseRate rate, Instant from, Instant to) {
        if (named.size() < MAX_NAMED) {
            named.add(key);
        }
        table.add(named.contains(key) ? key : UsageKey.othersIn(key.queue()), rate, from, to);
    }

    /** Also drops the counters of queues that have been deleted. */
    List<Counter> read(UsageRecordFormat format, Predicate<String> queueExists, Instant now) {
        table.keys().removeIf(key -> !queueExists.test(key.queue()));
        named.retainAll(table.keys());
        List<Counter> counters = new ArrayList<>();
        table.at(now)
                .forEach((key, amounts) -> amounts.positiveResources()
                        .filter(resource -> resource != ResourceIndex.PODS)
                        .forEach(resource -> counters.add(new Counter(
                                key, format.name(resource), amounts.get(resource) / format.unit(resource)))));
        return counters;
    }
}
