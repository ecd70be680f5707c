package io.merapi.simulation;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * How one seed went. It passes between class loaders, so it holds only types of the JDK.
 *
 * @param digest equal for equal runs
 * @param history every stored change, each of which prints itself
 * @param faults how often each {@link Fault} struck, by its name
 * @param features the names of the seed's {@link ScenarioFeature}s
 */
public record SimulationResult(
        Optional<AssertionError> failure,
        long digest,
        List<?> history,
        Map<String, Long> faults,
        List<String> features) {}
