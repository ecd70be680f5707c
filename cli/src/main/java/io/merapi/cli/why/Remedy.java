package io.merapi.cli.why;

import io.merapi.cli.objects.Access;
import io.merapi.cli.simulate.ClusterEdits;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A change that might start a waiting job, both as commands for the real cluster and as an edit of a simulated one.
 *
 * @param needs the rights without which it is not suggested
 */
record Remedy(String description, List<String> commands, Consumer<ClusterEdits> edit, List<Access> needs) {
    /** For a remedy whose commands change the same objects as its edit. */
    Remedy(String description, List<String> commands, Consumer<ClusterEdits> edit) {
        this(description, commands, edit, RequiredAccess.of(edit));
    }

    static Remedy combine(String change, List<Remedy> parts) {
        return new Remedy(
                change,
                parts.stream()
                        .flatMap(part -> part.commands.stream())
                        .distinct()
                        .toList(),
                simulation -> parts.forEach(part -> part.edit.accept(simulation)),
                parts.stream().flatMap(part -> part.needs.stream()).toList());
    }

    static String joinDescriptions(List<Remedy> parts) {
        return parts.stream().map(Remedy::description).distinct().collect(Collectors.joining(" and "));
    }
}
