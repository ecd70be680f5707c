package io.merapi.admission.core.sharedrules;

import com.fasterxml.jackson.databind.JsonNode;
import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.Names;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Warns of a PriorityClass that does not exist. That is no error, since the class may be created after the job. */
public final class PriorityClassWarnings {
    private static final int MAX_TASKS_CHECKED = 100;

    private PriorityClassWarnings() {}

    /**
     * For a Job or a PodGroup.
     *
     * @param classes the names of the cluster's classes. It is given those that the object names, so that it can list
     *     the classes again if its cache lacks one
     */
    public static void check(
            AdmissionRequest request, Function<Set<String>, Set<String>> classes, ValidationResult result) {
        Map<FieldPath, String> named = new LinkedHashMap<>();
        addIfNew(FieldPath.SPEC, request, named);
        FieldPath tasks = FieldPath.SPEC.at("tasks");
        JsonNode list = tasks.valueIn(request.object());
        for (int i = 0; i < Math.min(list.size(), MAX_TASKS_CHECKED); i++) {
            addIfNew(tasks.at(i).at("template").at("spec"), request, named);
        }
        if (named.isEmpty()) {
            return;
        }
        Set<String> known = classes.apply(Set.copyOf(named.values()));
        String effect = list.isEmpty()
                ? "the group has the default priority until it does"
                : "pods that name it cannot be created until it does";
        named.forEach((field, name) -> {
            if (!known.contains(name)) {
                result.warn(
                        field,
                        "PriorityClass " + MessageText.quote(name) + " does not exist, and " + effect
                                + Names.didYouMean(name, known.stream().sorted().toList()));
            }
        });
    }

    private static void addIfNew(FieldPath spec, AdmissionRequest request, Map<FieldPath, String> named) {
        FieldPath field = spec.at("priorityClassName");
        String name = field.valueIn(request.object()).asText("");
        if (Names.isSubdomain(name) && request.changes(field)) {
            named.put(field, name);
        }
    }
}
