package io.merapi.admission.core.job;

import io.merapi.admission.core.review.FieldPath;
import io.merapi.admission.core.review.MessageText;
import io.merapi.admission.core.review.ValidationResult;
import io.merapi.api.GoDurations;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.LifecyclePolicy;
import io.merapi.api.batch.Task;
import io.merapi.api.bus.Action;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Validates one list of lifecycle policies: a job's or a task's. */
final class LifecyclePolicyRules {
    private static final List<String> EVENTS = Stream.of(
                    JobEvent.ANY,
                    JobEvent.POD_FAILED,
                    JobEvent.POD_EVICTED,
                    JobEvent.POD_PENDING,
                    JobEvent.UNKNOWN,
                    JobEvent.TASK_COMPLETED,
                    JobEvent.TASK_FAILED,
                    JobEvent.JOB_UPDATED)
            .map(JobEvent::wire)
            .toList();
    private static final List<String> ACTIONS = Stream.of(
                    Action.ABORT_JOB,
                    Action.RESTART_JOB,
                    Action.RESTART_TASK,
                    Action.RESTART_POD,
                    Action.RESTART_PARTITION,
                    Action.TERMINATE_JOB,
                    Action.COMPLETE_JOB,
                    Action.RESUME_JOB)
            .map(Action::wire)
            .toList();

    private final ValidationResult result;
    private final Map<String, FieldPath> eventOwners = new LinkedHashMap<>();
    private final Map<Integer, FieldPath> exitCodeOwners = new HashMap<>();

    private LifecyclePolicyRules(ValidationResult result) {
        this.result = result;
    }

    static void check(FieldPath owner, List<LifecyclePolicy> policies, ValidationResult result) {
        var rules = new LifecyclePolicyRules(result);
        for (int i = 0; i < policies.size(); i++) {
            rules.check(owner.at("policies").at(i), policies.get(i));
        }
        FieldPath any = rules.eventOwners.remove(JobEvent.ANY.wire());
        if (any != null && !rules.eventOwners.isEmpty()) {
            result.deny(
                    any,
                    "\"*\" covers every event, so it cannot be listed with "
                            + MessageText.list(rules.eventOwners.keySet()));
        }
    }

    static void warnOfMissingPartitions(FieldPath field, Task task, ValidationResult result) {
        for (int i = 0; i < task.policies().size() && task.partitionPolicy() == null; i++) {
            if (Action.RESTART_PARTITION.wire().equals(task.policies().get(i).action())) {
                result.warn(
                        field.at("policies").at(i).at("action"),
                        "RestartPartition does nothing in a task without a partitionPolicy");
            }
        }
    }

    private void check(FieldPath field, LifecyclePolicy policy) {
        Map<String, FieldPath> events = events(field, policy);
        Integer exitCode = policy.exitCode();
        if (events.isEmpty() && exitCode == null) {
            result.deny(field, "has neither an event nor an exitCode; give one of the two");
        } else if (!events.isEmpty() && exitCode != null) {
            result.deny(
                    field,
                    "has both the event %s and exitCode %d; give only one"
                            .formatted(MessageText.list(events.keySet()), exitCode));
        }
        events.forEach((event, place) -> checkEvent(field, place, event));
        if (exitCode != null) {
            checkExitCode(field, exitCode);
        }
        String action = WireValues.textOr(policy.action(), "");
        if (!ACTIONS.contains(action)) {
            result.denyUnsupportedValue(field.at("action"), action, ACTIONS);
        }
        checkDuration(field.at("timeout"), policy.timeout(), result);
        if (events.containsKey(JobEvent.POD_PENDING.wire()) && policy.timeout() == null) {
            result.warn(field.at("timeout"), "is not set, and without it a PodPending policy never fires");
        }
    }

    private static Map<String, FieldPath> events(FieldPath field, LifecyclePolicy policy) {
        var events = new LinkedHashMap<String, FieldPath>();
        String single = WireValues.textOr(policy.event(), "");
        if (!single.isEmpty()) {
            events.put(single, field.at("event"));
        }
        for (int i = 0; i < policy.events().size(); i++) {
            events.putIfAbsent(policy.events().get(i), field.at("events").at(i));
        }
        return events;
    }

    private void checkEvent(FieldPath policy, FieldPath field, String event) {
        if (!EVENTS.contains(event)) {
            result.denyUnsupportedValue(field, event, EVENTS);
            return;
        }
        FieldPath owner = eventOwners.putIfAbsent(event, policy);
        if (owner != null) {
            result.deny(
                    field,
                    MessageText.quote(event) + " is already handled by " + owner + "; an event may have one policy");
        }
        if (event.equals(JobEvent.JOB_UPDATED.wire())) {
            result.warn(field, "JobUpdated is never raised");
        }
    }

    private void checkExitCode(FieldPath policy, int exitCode) {
        FieldPath owner = exitCodeOwners.putIfAbsent(exitCode, policy);
        if (exitCode == 0) {
            result.deny(policy.at("exitCode"), "0 means success; give another code, or the event TaskCompleted");
        } else if (owner != null) {
            result.deny(
                    policy.at("exitCode"),
                    exitCode + " is already handled by " + owner + "; a code may have one policy");
        }
    }

    static void checkDuration(FieldPath field, @Nullable String text, ValidationResult result) {
        try {
            if (text != null && GoDurations.parse(text).isNegative()) {
                result.warn(field, MessageText.quote(text) + " is negative, which means no time at all");
            }
        } catch (IllegalArgumentException e) {
            result.deny(field, MessageText.reason(e));
        }
    }
}
