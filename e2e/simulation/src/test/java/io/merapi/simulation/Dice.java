package io.merapi.simulation;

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

/** The one source of chance. Each seed has only some of the faults, since all of them at once would mask each other. */
final class Dice {

    private final SplittableRandom random;
    private final Map<Fault, Double> rates = new EnumMap<>(Fault.class);
    private final Map<String, Long> struck = new TreeMap<>();
    private final Set<Feature> features = EnumSet.noneOf(Feature.class);

    Dice(long seed) {
        random = new SplittableRandom(seed);
        double variety = random.nextDouble(0.1, 0.9);
        for (Fault fault : Fault.values()) {
            rates.put(fault, chance(variety) ? random.nextDouble(fault.most) : 0);
        }
        Stream.of(Feature.values()).filter(feature -> chance(feature.share)).forEach(features::add);
        if (has(Feature.BACKLOG)) {
            features.addAll(List.of(Feature.LONG_JOBS, Feature.QUEUE_TREE));
        }
        if (has(Feature.WAIT_OF_DAYS) || has(Feature.MANY_VICTIMS) || has(Feature.BACKLOG)) {
            features.remove(Feature.LARGE_CLUSTER);
        }
    }

    boolean has(Feature feature) {
        return features.contains(feature);
    }

    List<String> features() {
        return features.stream().map(Feature::name).toList();
    }

    /** How many times the usual number of nodes and jobs there are. */
    int scale() {
        return has(Feature.LARGE_CLUSTER) ? 4 : 1;
    }

    boolean strikes(Fault fault) {
        boolean strikes = chance(rates.getOrDefault(fault, 0.0));
        if (strikes) {
            struck.merge(fault.name(), 1L, Long::sum);
        }
        return strikes;
    }

    void heal() {
        rates.clear();
    }

    boolean isHealed() {
        return rates.isEmpty();
    }

    Map<String, Long> struck() {
        return struck;
    }

    boolean chance(double odds) {
        return odds > 0 && random.nextDouble() < odds;
    }

    /** Both ends included. */
    int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    Duration millis(int least, int most) {
        return Duration.ofMillis(between(least, most));
    }

    Duration seconds(int least, int most) {
        return millis(least * 1000, most * 1000);
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    <T> Optional<T> anyOf(Collection<T> choices) {
        return choices.isEmpty() ? Optional.empty() : Optional.of(oneOf(List.copyOf(choices)));
    }
}
