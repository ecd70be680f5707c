package io.merapi.admission.core.sharedrules;

import io.merapi.admission.core.review.AdmissionRequest;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.GoDurations;
import io.merapi.api.Keys;
import io.merapi.api.Names;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Warns of scheduling annotations on a Job or PodGroup whose values the scheduler would ignore. */
public final class GangAnnotationWarnings {
    private static final Pattern SEPARATOR = Pattern.compile("[,;]");
    private static final int MAX_NAMES_REPORTED = 20;

    private GangAnnotationWarnings() {}

    public static void checkValues(AdmissionRequest request, ValidationResult result) {
        for (String key : List.of(Keys.RUNNING_ESTIMATE, Keys.SLA_WAITING_TIME, Keys.BARE_SLA_WAITING_TIME)) {
            newValue(request, key)
                    .filter(value -> GoDurations.positive(value).isEmpty())
                    .ifPresent(value -> result.warn(
                            FieldPath.ANNOTATIONS.key(key),
                            MessageText.quote(value)
                                    + " is not a duration above 0, such as 90s or 1h30m, and is ignored"));
        }
        for (String key : List.of(Keys.SINGLE_NODE, Keys.MIX_GPU_KINDS, Keys.MIX_GPU_VENDORS, Keys.SHARE_GPU_CARDS)) {
            newValue(request, key).ifPresent(value -> checkBoolean(key, value, result));
        }
        ArchitectureWarnings.check(request.object(), request::changes, result);
    }

    static void checkBoolean(String key, String value, ValidationResult result) {
        if (!value.equals("true") && !value.equals("false")) {
            result.warn(
                    FieldPath.ANNOTATIONS.key(key),
                    MessageText.quote(value) + " is neither \"true\" nor \"false\", and is ignored");
        }
    }

    /** Only for a Job. A PodGroup does not list its tasks, which are known only from its pods. */
    public static void checkTaskNames(AdmissionRequest request, List<String> tasks, ValidationResult result) {
        var known = new HashSet<>(tasks);
        for (String key :
                List.of(Keys.TASK_TOPOLOGY_AFFINITY, Keys.TASK_TOPOLOGY_ANTI_AFFINITY, Keys.TASK_TOPOLOGY_ORDER)) {
            newValue(request, key).stream()
                    .flatMap(SEPARATOR::splitAsStream)
                    .map(String::strip)
                    .filter(name -> !name.isEmpty() && !known.contains(name))
                    .distinct()
                    .limit(MAX_NAMES_REPORTED)
                    .forEach(name -> result.warn(
                            FieldPath.ANNOTATIONS.key(key),
                            MessageText.quote(name) + " is not one of the job's tasks (" + MessageText.list(tasks) + ")"
                                    + Names.didYouMean(name, tasks)));
        }
    }

    private static Optional<String> newValue(AdmissionRequest request, String key) {
        FieldPath field = FieldPath.ANNOTATIONS.key(key);
        return request.changes(field)
                ? Optional.ofNullable(field.valueIn(request.object()).textValue())
                : Optional.empty();
    }
}
