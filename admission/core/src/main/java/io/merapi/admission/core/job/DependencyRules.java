package io.merapi.admission.core.job;

import io.merapi.admission.core.Precedence;
import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.Names;
import io.merapi.api.Wire;
import io.merapi.api.batch.DependsOn;
import io.merapi.api.batch.JobSpec;
import java.util.ArrayList;
import java.util.List;

/** The order among tasks. */
final class DependencyRules {
    private static final List<String> ITERATIONS = List.of("all", "any");

    private DependencyRules() {}

    static void check(JobSpec spec, Findings findings) {
        var entries = new ArrayList<Precedence.Entry>();
        for (int i = 0; i < spec.tasks().size(); i++) {
            Field field = JobLimits.TASKS.at(i).at("dependsOn");
            DependsOn dependsOn = spec.tasks().get(i).dependsOn();
            entries.add(new Precedence.Entry(
                    spec.taskName(i), field.at("name"), dependsOn == null ? List.of() : dependsOn.name()));
            String iteration = dependsOn == null ? "all" : Wire.text(dependsOn.iteration(), "all");
            if (!ITERATIONS.contains(iteration)) {
                findings.warn(
                        field.at("iteration"),
                        Words.quote(iteration) + " is neither all nor any, and counts as all"
                                + Names.didYouMean(iteration, ITERATIONS));
            }
        }
        Precedence.check("task", entries, findings);
    }
}
