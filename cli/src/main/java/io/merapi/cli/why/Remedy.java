package io.merapi.cli.why;

import io.merapi.cli.simulate.Simulation;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A change that might start a waiting job, both as commands for the real cluster and as an edit of a simulated one.
 */
record Remedy(String description, List<String> commands, Consumer<Simulation> edit) {
    static Remedy combine(String change, List<Remedy> parts) {
        return new Remedy(
                change,
                parts.stream().flatMap(part -> part.commands.stream()).toList(),
                simulation -> parts.forEach(part -> part.edit.accept(simulation)));
    }

    static String joinDescriptions(List<Remedy> parts) {
        return parts.stream().map(Remedy::description).collect(Collectors.joining(" and "));
    }
}
