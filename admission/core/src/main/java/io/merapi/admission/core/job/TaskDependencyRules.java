package io.merapi.admission.core.job;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.admission.core.sharedrules.DependencyGraphRules;
import io.merapi.api.Names;
import io.merapi.api.WireValues;
import io.merapi.api.batch.DependsOn;
import io.merapi.api.batch.JobSpec;
import java.util.ArrayList;
import java.util.List;

/** Validates the dependsOn fields of a job's tasks. */
final class TaskDependencyRules {
    private static final List<String> ITERATIONS = List.of("all", "any");

    private TaskDependencyRules() {}

    static void check(JobSpec spec, ValidationResult result) {
        var entries = new ArrayList<DependencyGraphRules.Vertex>();
        for (int i = 0; i < spec.tasks().size(); i++) {
            FieldPath field = JobSizeLimits.TASKS.at(i).at("dependsOn");
            DependsOn dependsOn = spec.tasks().get(i).dependsOn();
            entries.add(new DependencyGraphRules.Vertex(
                    spec.taskName(i), field.at("name"), dependsOn == null ? List.of() : dependsOn.name()));
            String iteration = dependsOn == null ? "all" : WireValues.textOr(dependsOn.iteration(), "all");
            if (!ITERATIONS.contains(iteration)) {
                result.warn(
                        field.at("iteration"),
                        MessageText.quote(iteration) + " is neither all nor any, and counts as all"
                                + Names.didYouMean(iteration, ITERATIONS));
            }
        }
        DependencyGraphRules.check("task", entries, result);
    }
}
