package io.merapi.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.merapi.simulation.checkers.InvariantViolation;
import java.util.Optional;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Shows that the simulation can fail: its default seeds catch each {@link PlantedBug}. */
class PlantedBugTest {
    @ParameterizedTest
    @EnumSource
    void aPlantedBugIsCaught(PlantedBug bug) throws ClassNotFoundException {
        assertThat(bug.hasTarget()).as("the method that %s edits exists", bug).isTrue();
        var loader = new InstrumentingClassLoader(bug);
        Optional<String> failure = LongStream.range(0, SimulationTest.DEFAULT_SEEDS)
                .mapToObj(loader::run)
                .flatMap(result -> result.failure().stream())
                .map(AssertionError::getMessage)
                .filter(message -> message.contains(bug.symptom))
                .findFirst();
        System.out.println(bug + ": " + failure.orElse("missed"));
        assertThat(failure).get().asString().contains(InvariantViolation.class.getName());
    }
}
