package io.merapi.admission.core.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.GoDurations;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobProgress;
import io.merapi.api.batch.SchedulingFields;
import io.merapi.api.resources.Quantities;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Denies an update that changes an immutable field of a job's spec. Values are compared semantically (1000m equals 1),
 * because a client may serialize the same job differently when it writes it back.
 */
final class ImmutableFieldRules {
    private static final String MUTABLE_FIELDS_HINT =
            "only minAvailable, priorityClassName, runningEstimate, ttlSecondsAfterFinished and a task's replicas,"
                    + " minAvailable, totalPartitions and minPartitions can";
    private static final String BEFORE_START_HINT =
            MUTABLE_FIELDS_HINT + ", and until the job starts, its queue, resources and placement";
    private static final String AFTER_START_HINT = "the job has started or ended, so " + MUTABLE_FIELDS_HINT;
    private static final Set<String> QUANTITY_MAPS = Set.of("requests", "limits", "overhead");
    private static final Set<String> QUANTITIES = Set.of("sizeLimit", "divisor");
    /** Maps in which an entry means something even when its value is empty. */
    private static final Set<String> MAPS_WITH_SIGNIFICANT_KEYS =
            Set.of("plugins", "labels", "annotations", "nodeSelector");

    /** Fields of a pod that Go clients leave out when false or 0. Elsewhere, as in runAsUser, 0 has a meaning. */
    private static final Set<String> OMITTED_WHEN_ZERO = Set.of(
            "hostNetwork",
            "hostPID",
            "hostIPC",
            "hostPort",
            "readOnly",
            "stdin",
            "stdinOnce",
            "tty",
            "initialDelaySeconds",
            "timeoutSeconds",
            "periodSeconds",
            "successThreshold",
            "failureThreshold");

    private final ValidationResult result;
    private final String hint;

    private ImmutableFieldRules(ValidationResult result, String hint) {
        this.result = result;
        this.hint = hint;
    }

    /** Modifies both arguments, so the caller must pass copies. */
    static void check(ObjectNode old, ObjectNode job, ValidationResult result) {
        boolean started = JobProgress.hasStarted(old);
        for (JsonNode spec : List.of(old.path("spec"), job.path("spec"))) {
            removeMutableFields(spec);
            if (!started && spec instanceof ObjectNode fields) {
                SchedulingFields.removeFrom(fields);
            }
        }
        new ImmutableFieldRules(result, started ? AFTER_START_HINT : BEFORE_START_HINT)
                .compare(FieldPath.SPEC, old.path("spec"), job.path("spec"));
    }

    private static void removeMutableFields(JsonNode spec) {
        remove(spec, "minAvailable", "priorityClassName", "runningEstimate", "ttlSecondsAfterFinished");
        for (JsonNode task : spec.path("tasks")) {
            remove(task, "replicas", "minAvailable");
            remove(task.path("partitionPolicy"), "totalPartitions", "minPartitions");
        }
        removeGeneratedClaimNames(spec);
    }

    static void removeGeneratedClaimNames(JsonNode spec) {
        for (JsonNode volume : spec.path("volumes")) {
            if (volume.hasNonNull("volumeClaim")) {
                remove(volume, "volumeClaimName");
            }
        }
    }

    private static void remove(JsonNode node, String... names) {
        if (node instanceof ObjectNode fields) {
            fields.remove(List.of(names));
        }
    }

    private void compare(FieldPath field, JsonNode old, JsonNode now) {
        if (old.equals(now)) {
            return;
        }
        if (bothMatchOrAreAbsent(old, now, JsonNode::isObject)) {
            var names = new TreeSet<String>();
            old.fieldNames().forEachRemaining(names::add);
            now.fieldNames().forEachRemaining(names::add);
            for (String name : names) {
                if (MAPS_WITH_SIGNIFICANT_KEYS.contains(field.name()) && old.has(name) != now.has(name)) {
                    denyChange(
                            field.at(name), MessageText.describe(old.path(name)), MessageText.describe(now.path(name)));
                } else {
                    compare(field.at(name), old.path(name), now.path(name));
                }
            }
        } else if (bothMatchOrAreAbsent(old, now, JsonNode::isArray)) {
            if (old.size() != now.size()) {
                denyChange(field, old.size() + " item(s)", Integer.toString(now.size()));
                return;
            }
            for (int i = 0; i < old.size(); i++) {
                compare(field.at(i), old.path(i), now.path(i));
            }
        } else if (!canonicalValue(field, old).equals(canonicalValue(field, now))) {
            denyChange(field, MessageText.describe(old), MessageText.describe(now));
        }
    }

    /** Whether both values pass the type test. An absent or null value always passes. */
    private static boolean bothMatchOrAreAbsent(JsonNode old, JsonNode now, Predicate<JsonNode> sort) {
        return Stream.of(old, now).allMatch(value -> sort.test(value) || value.isMissingNode() || value.isNull());
    }

    private static String canonicalValue(FieldPath field, JsonNode value) {
        String name = field.name();
        String parent = field.parent().name();
        String text = value.asText("");
        try {
            if (QUANTITY_MAPS.contains(parent) || QUANTITIES.contains(name)) {
                // Go clients write an unset divisor as 0.
                return Quantities.parse(name.equals("divisor") ? WireValues.textOr(text, "0") : text)
                        .stripTrailingZeros()
                        .toString();
            }
            if (name.equals("timeout") && !field.names().contains("template")) {
                return GoDurations.parse(text).toString();
            }
        } catch (IllegalArgumentException e) {
            return value.toString();
        }
        boolean zero = OMITTED_WHEN_ZERO.contains(name) && List.of("0", "false").contains(value.toString());
        return zero || (text.isEmpty() && !value.isContainerNode()) ? "" : value.toString();
    }

    private void denyChange(FieldPath field, String from, String to) {
        result.deny(field, "cannot change from " + from + " to " + to + "; " + hint);
    }
}
