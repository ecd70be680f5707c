package io.merapi.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.api.WireValues;
import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.ScenarioFeature;
import io.merapi.simulation.random.SimulationRandom;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * {@code ./dev simulate} runs the first test with other seeds. With {@code -Dfeatures=A,B} it skips the seeds that lack
 * one of those {@link ScenarioFeature}s.
 */
class SimulationTest {
    static final int DEFAULT_SEEDS = 300;
    private static final InstrumentingClassLoader SERVICES = new InstrumentingClassLoader();

    @Test
    void thePromisesHoldUnderFaults() {
        long first = Long.getLong("firstSeed", 0);
        long seeds = Long.getLong("seeds", DEFAULT_SEEDS);
        Map<String, Long> faults = new TreeMap<>();
        Map<String, Long> features = new TreeMap<>();
        Map<Long, AssertionError> failures = new TreeMap<>();
        List<String> wanted = WireValues.splitList(System.getProperty("features"), ",");
        long writes = 0;
        for (long seed = first; seed < first + seeds; seed++) {
            if (!new SimulationRandom(seed).features().containsAll(wanted)) {
                continue;
            }
            SeedResult result = SERVICES.run(seed);
            result.faults().forEach((fault, count) -> faults.merge(fault, count, Long::sum));
            result.features().forEach(feature -> features.merge(feature, 1L, Long::sum));
            writes += result.history().size();
            if (seeds == 1) {
                result.history().forEach(System.out::println);
            }
            if (result.failure().isPresent()) {
                System.out.println(result.failure().get().getMessage() + " " + result.features());
                failures.put(seed, result.failure().get());
            }
        }
        System.out.printf(
                "%,d seeds, %,d failed, %,d stored changes, %,d faults: %s%nSeeds by feature: %s%n",
                seeds,
                failures.size(),
                writes,
                faults.values().stream().mapToLong(count -> count).sum(),
                faults,
                features);
        if (!failures.isEmpty()) {
            throw new AssertionError(
                    "these seeds fail: " + failures.keySet() + ". Replay one with: ./dev simulate --seed N",
                    failures.values().iterator().next());
        }
        if (seeds >= DEFAULT_SEEDS && wanted.isEmpty()) {
            assertThat(faults).as("the faults that were injected").hasSize(Fault.values().length);
            assertThat(features).as("the features that came up").hasSize(ScenarioFeature.values().length);
        }
    }

    @Test
    void aSeedReplaysExactly() {
        for (long seed = 0; seed < 30; seed++) {
            assertThat(SERVICES.run(seed).digest())
                    .as("seed %d", seed)
                    .isEqualTo(SERVICES.run(seed).digest());
        }
    }
}
