package io.merapi.admission.core.job;

import io.merapi.admission.core.review.Field;
import io.merapi.admission.core.review.Findings;
import io.merapi.admission.core.review.Words;
import io.merapi.api.GoDurations;
import io.merapi.api.Wire;
import io.merapi.api.batch.JobEvent;
import io.merapi.api.batch.Policy;
import io.merapi.api.batch.Task;
import io.merapi.api.bus.Action;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One list of policies, the job's or a task's. */
final class PolicyRules {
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

    private final Findings findings;
    private final Map<String, Field> eventOwners = new LinkedHashMap<>();
    private final Map<Integer, Field> exitCodeOwners = new HashMap<>();

    private PolicyRules(Findings findings) {
        this.findings = findings;
    }

    static void check(Field owner, List<Policy> policies, Findings findings) {
        var rules = new PolicyRules(findings);
        for (int i = 0; i < policies.size(); i++) {
            rules.check(owner.at("policies").at(i), policies.get(i));
        }
        Field any = rules.eventOwners.remove(JobEvent.ANY.wire());
        if (any != null && !rules.eventOwners.isEmpty()) {
            findings.refuse(
                    any,
                    "\"*\" covers every event, so it cannot be listed with " + Words.list(rules.eventOwners.keySet()));
        }
    }

    static void warnOfMissingPartitions(Field field, Task task, Findings findings) {
        for (int i = 0; i < task.policies().size() && task.partitionPolicy() == null; i++) {
            if (Action.RESTART_PARTITION.wire().equals(task.policies().get(i).action())) {
                findings.warn(
                        field.at("policies").at(i).at("action"),
                        "RestartPartition does nothing in a task without a partitionPolicy");
            }
        }
    }

    private void check(Field field, Policy policy) {
        Map<String, Field> events = events(field, policy);
        Integer exitCode = policy.exitCode();
        if (events.isEmpty() && exitCode == null) {
            findings.refuse(field, "has neither an event nor an exitCode; give one of the two");
        } else if (!events.isEmpty() && exitCode != null) {
            findings.refuse(
                    field,
                    "has both the event %s and exitCode %d; give only one"
                            .formatted(Words.list(events.keySet()), exitCode));
        }
        events.forEach((event, place) -> checkEvent(field, place, event));
        if (exitCode != null) {
            checkExitCode(field, exitCode);
        }
        String action = Wire.text(policy.action(), "");
        if (!ACTIONS.contains(action)) {
            findings.refuseUnlisted(field.at("action"), action, ACTIONS);
        }
        duration(field.at("timeout"), policy.timeout(), findings);
        if (events.containsKey(JobEvent.POD_PENDING.wire()) && policy.timeout() == null) {
            findings.warn(field.at("timeout"), "is not set, and without it a PodPending policy never fires");
        }
    }

    private static Map<String, Field> events(Field field, Policy policy) {
        var events = new LinkedHashMap<String, Field>();
        String single = Wire.text(policy.event(), "");
        if (!single.isEmpty()) {
            events.put(single, field.at("event"));
        }
        for (int i = 0; i < policy.events().size(); i++) {
            events.putIfAbsent(policy.events().get(i), field.at("events").at(i));
        }
        return events;
    }

    private void checkEvent(Field policy, Field field, String event) {
        if (!EVENTS.contains(event)) {
            findings.refuseUnlisted(field, event, EVENTS);
            return;
        }
        Field owner = eventOwners.putIfAbsent(event, policy);
        if (owner != null) {
            findings.refuse(
                    field, Words.quote(event) + " is already handled by " + owner + "; an event may have one policy");
        }
        if (event.equals(JobEvent.JOB_UPDATED.wire())) {
            findings.warn(field, "JobUpdated is never raised");
        }
    }

    private void checkExitCode(Field policy, int exitCode) {
        Field owner = exitCodeOwners.putIfAbsent(exitCode, policy);
        if (exitCode == 0) {
            findings.refuse(policy.at("exitCode"), "0 means success; give another code, or the event TaskCompleted");
        } else if (owner != null) {
            findings.refuse(
                    policy.at("exitCode"),
                    exitCode + " is already handled by " + owner + "; a code may have one policy");
        }
    }

    static void duration(Field field, @Nullable String text, Findings findings) {
        try {
            if (text != null && GoDurations.parse(text).isNegative()) {
                findings.warn(field, Words.quote(text) + " is negative, which means no time at all");
            }
        } catch (IllegalArgumentException e) {
            findings.refuse(field, Words.reason(e));
        }
    }
}
