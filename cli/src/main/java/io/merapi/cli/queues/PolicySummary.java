package io.merapi.cli.queues;

import io.merapi.api.GoDurations;
import io.merapi.api.WireValues;
import io.merapi.api.queuepolicy.EffectivePolicy;
import io.merapi.api.queuepolicy.PolicyRules;
import io.merapi.api.resources.Quantities;
import io.merapi.cli.objects.ClusterSnapshot;
import io.merapi.cli.objects.QueuePolicies;
import io.merapi.cli.output.Terminal;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the QueuePolicies of a queue and of its ancestors add up to. The components are the fields of the JSON output.
 *
 * @param from the names of the policies, nearest first
 * @param usable whether the user's namespace may use the queue
 * @param priorityClasses null if any class is allowed
 * @param perUser the lowest limit on a user's jobs, and on each resource
 * @param fault why a policy cannot be read, or empty
 */
public record PolicySummary(
        String queue,
        List<String> from,
        boolean usable,
        String namespaces,
        @Nullable List<String> priorityClasses,
        Map<String, String> perUser,
        Map<String, String> runTime,
        String nonPreemptable,
        String fault) {

    /** One for each of the queues that has a policy. */
    static List<PolicySummary> allIn(ClusterSnapshot cluster, List<QueueSummary> queues, String namespace) {
        var policies = new QueuePolicies(cluster);
        return queues.stream()
                .map(QueueSummary::name)
                .filter(queue -> !policies.of(queue).isNone())
                .map(queue -> of(queue, policies.of(queue), policies.mayUse(namespace, queue)))
                .toList();
    }

    private static PolicySummary of(String queue, EffectivePolicy policy, boolean usable) {
        var runTime = new LinkedHashMap<String, String>();
        policy.defaultRunTime().ifPresent(rule -> runTime.put("default", GoDurations.format(rule.value())));
        policy.maxRunTime().ifPresent(rule -> runTime.put("max", GoDurations.format(rule.value())));
        policy.protectedRunTime().ifPresent(rule -> runTime.put("protected", GoDurations.format(rule.value())));
        return new PolicySummary(
                queue,
                policy.policies().stream().map(PolicyRules::name).toList(),
                usable,
                policy.namespaces().isEmpty() ? "" : policy.namespaces().toString(),
                policy.priorityClasses().orElse(null),
                perUser(policy.userLimits()),
                runTime,
                policy.withinShareSince().isPresent() ? "WithinShare" : "Always",
                policy.fault().orElse(""));
    }

    private static Map<String, String> perUser(List<PolicyRules.UserLimits> limits) {
        var texts = new LinkedHashMap<String, String>();
        limits.stream()
                .flatMap(each -> Stream.ofNullable(each.maxRunningJobs()))
                .min(Integer::compare)
                .ifPresent(jobs -> texts.put("jobs", jobs.toString()));
        var amounts = new TreeMap<String, Long>();
        limits.forEach(each -> each.capability().forEach((resource, most) -> amounts.merge(resource, most, Math::min)));
        amounts.forEach((resource, most) -> texts.put(resource, Quantities.format(resource, most)));
        return texts;
    }

    static void show(Terminal terminal, List<PolicySummary> policies, String namespace) {
        terminal.section(
                "Policies (USABLE is for namespace " + namespace + "):",
                "QUEUE USABLE NAMESPACES CLASSES PER-USER RUN-TIME NON-PREEMPTABLE",
                policies.stream().map(PolicySummary::row).toList());
        policies.stream()
                .map(PolicySummary::fault)
                .filter(fault -> !fault.isEmpty())
                .distinct()
                .forEach(terminal::warn);
    }

    private List<String> row() {
        return List.of(
                queue,
                usable ? "yes" : "no",
                WireValues.textOr(namespaces, "all"),
                Optional.ofNullable(priorityClasses)
                        .map(names -> WireValues.textOr(String.join(",", names), "none"))
                        .orElse("all"),
                cell(perUser),
                cell(runTime),
                nonPreemptable);
    }

    private static String cell(Map<String, String> values) {
        return WireValues.textOr(values.entrySet().stream().map(String::valueOf).collect(Collectors.joining(",")), "-");
    }
}
