package io.merapi.simulation.random;

import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The only source of randomness in a run. It also picks the faults and features of the seed. Each seed has only some of
 * the faults, since all at once would mask each other.
 */
public final class SimulationRandom {

    private final SplittableRandom random;
    private final Map<Fault, Double> faultRates = new EnumMap<>(Fault.class);
    private final Map<Fault, Double> seedsFaultRates;
    private final Map<String, Long> faultCounts = new TreeMap<>();
    private final Set<ScenarioFeature> features = EnumSet.noneOf(ScenarioFeature.class);

    public SimulationRandom(long seed) {
        random = new SplittableRandom(seed);
        double variety = random.nextDouble(0.1, 0.9);
        for (Fault fault : Fault.values()) {
            faultRates.put(fault, chance(variety) ? random.nextDouble(fault.maxRate) : 0);
        }
        seedsFaultRates = Map.copyOf(faultRates);
        Stream.of(ScenarioFeature.values())
                .filter(feature -> chance(feature.shareOfSeeds))
                .forEach(features::add);
        if (has(ScenarioFeature.BACKLOG)) {
            features.addAll(List.of(ScenarioFeature.LONG_JOBS, ScenarioFeature.QUEUE_TREE));
        }
        if (has(ScenarioFeature.VGPU)) {
            // The checkers do not count vGPUs in the total of all GPUs, which these features limit.
            features.removeAll(List.of(
                    ScenarioFeature.GPU_KINDS,
                    ScenarioFeature.SHARED_CARDS,
                    ScenarioFeature.DERIVED_KINDS,
                    ScenarioFeature.ANY_GPU_IN_ANY_POD));
        }
        if (has(ScenarioFeature.SHARED_CARDS)
                || has(ScenarioFeature.DERIVED_KINDS)
                || has(ScenarioFeature.ANY_GPU_IN_ANY_POD)) {
            features.add(ScenarioFeature.GPU_KINDS);
        }
        if (has(ScenarioFeature.WAIT_OF_DAYS)
                || has(ScenarioFeature.PROTECTED_PODS)
                || has(ScenarioFeature.MANY_VICTIMS)
                || has(ScenarioFeature.BACKLOG)) {
            features.remove(ScenarioFeature.LARGE_CLUSTER);
        }
    }

    public boolean has(ScenarioFeature feature) {
        return features.contains(feature);
    }

    public List<String> features() {
        return features.stream().map(ScenarioFeature::name).toList();
    }

    /** How many times the usual number of nodes and jobs there are. */
    public int scale() {
        return has(ScenarioFeature.LARGE_CLUSTER) ? 4 : 1;
    }

    public boolean injects(Fault fault) {
        boolean injected = chance(faultRates.getOrDefault(fault, 0.0));
        if (injected) {
            faultCounts.merge(fault.name(), 1L, Long::sum);
        }
        return injected;
    }

    public void stopFaults() {
        faultRates.clear();
    }

    /** Injects these faults again, each as often as at the start of the seed. */
    public void resumeFaults(Set<Fault> faults) {
        faults.forEach(fault -> faultRates.put(fault, seedsFaultRates.get(fault)));
    }

    public boolean haveFaultsStopped() {
        return faultRates.isEmpty();
    }

    public Map<String, Long> faultCounts() {
        return faultCounts;
    }

    public boolean chance(double odds) {
        return odds > 0 && random.nextDouble() < odds;
    }

    /** A number from {@code least} to {@code most}, both included. */
    public int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    public Duration millis(int least, int most) {
        return Duration.ofMillis(between(least, most));
    }

    public Duration seconds(int least, int most) {
        return millis(least * 1000, most * 1000);
    }

    public <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    public <T> Optional<T> anyOf(Collection<T> choices) {
        return choices.isEmpty() ? Optional.empty() : Optional.of(oneOf(List.copyOf(choices)));
    }
}
