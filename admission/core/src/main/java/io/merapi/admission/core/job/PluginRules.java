package io.merapi.admission.core.job;

import static java.util.Objects.requireNonNullElse;

import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Names;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The job plugins: which exist, which bring others along, and which need a particular task. */
final class PluginRules {
    static final Field PLUGINS = Field.SPEC.at("plugins");

    private static final List<String> KNOWN =
            List.of("env", "hcclrank", "mpi", "pytorch", "ray", "ssh", "svc", "tensorflow");
    private static final List<String> NEED_SVC = List.of("mpi", "pytorch", "ray", "tensorflow");

    private PluginRules() {}

    /** The plugins that the job needs and does not list. */
    static List<String> implied(JobSpec spec) {
        var implied = new ArrayList<String>();
        if (makesService(spec)) {
            implied.add("svc");
        }
        if (spec.plugins().containsKey("mpi")) {
            implied.add("ssh");
        }
        implied.removeIf(spec.plugins()::containsKey);
        return implied;
    }

    static boolean makesService(JobSpec spec) {
        return spec.plugins().containsKey("svc") || NEED_SVC.stream().anyMatch(spec.plugins()::containsKey);
    }

    static void check(JobSpec spec, Findings findings) {
        for (String plugin : spec.plugins().keySet()) {
            if (!KNOWN.contains(plugin)) {
                findings.refuseUnlisted(PLUGINS.key(plugin), plugin, KNOWN);
            }
        }
        requireTask(spec, "mpi", "master", findings);
        requireTask(spec, "ray", "head", findings);
    }

    private static void requireTask(JobSpec spec, String plugin, String role, Findings findings) {
        if (!spec.plugins().containsKey(plugin) || spec.tasks().isEmpty()) {
            return;
        }
        String task = flag(spec.plugins().get(plugin), role).orElse(role);
        List<String> tasks =
                IntStream.range(0, spec.tasks().size()).mapToObj(spec::taskName).toList();
        if (!tasks.contains(task)) {
            findings.refuse(
                    PLUGINS.key(plugin),
                    "the %s task %s does not exist; add it, or set --%s to one of %s%s"
                            .formatted(
                                    role, Words.quote(task), role, Words.list(tasks), Names.didYouMean(task, tasks)));
        }
    }

    /** The last value of a Go-style flag: one dash or two, with the value after "=" or in the next item. */
    private static Optional<String> flag(@Nullable List<String> arguments, String name) {
        String value = null;
        String previous = "";
        for (String item : requireNonNullElse(arguments, List.<String>of())) {
            String argument = Wire.text(item, "").replaceFirst("^--", "-");
            if (previous.equals("-" + name)) {
                value = item;
            } else if (argument.startsWith("-" + name + "=")) {
                value = argument.substring(argument.indexOf('=') + 1);
            }
            previous = argument;
        }
        return Optional.ofNullable(value);
    }
}
