package io.merapi.simulation;

import io.merapi.simulation.random.Fault;
import io.merapi.simulation.random.ScenarioFeature;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The result of one seed. It passes between class loaders, so it holds only types of the JDK.
 *
 * @param digest a hash of the history, which is equal for equal runs
 * @param history every stored change, each of which prints itself
 * @param faults how often each {@link Fault} was injected, by its name
 * @param features the names of the seed's {@link ScenarioFeature}s
 */
public record SeedResult(
        Optional<AssertionError> failure,
        long digest,
        List<?> history,
        Map<String, Long> faults,
        List<String> features) {}
