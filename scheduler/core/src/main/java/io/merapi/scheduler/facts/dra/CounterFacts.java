package io.merapi.scheduler.facts.dra;

import io.fabric8.kubernetes.api.model.resource.v1.Counter;
import io.merapi.api.WireValues;
import java.math.BigDecimal;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An amount of one counter of a counter set: all that the set has, or what one device consumes of it. */
public record CounterFacts(String set, String name, BigDecimal amount) {
    static Stream<CounterFacts> of(@Nullable String set, @Nullable Map<String, Counter> counters) {
        return WireValues.mapOrEmpty(counters).entrySet().stream()
                .map(counter -> new CounterFacts(
                        WireValues.textOr(set, "").intern(),
                        counter.getKey().intern(),
                        DeviceAmounts.of(
                                counter.getValue() == null
                                        ? null
                                        : counter.getValue().getValue())));
    }
}
