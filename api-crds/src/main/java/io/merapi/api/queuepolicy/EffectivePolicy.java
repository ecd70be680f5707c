package io.merapi.api.queuepolicy;

import static io.merapi.api.WireValues.quote;

import io.merapi.api.Keys;
import io.merapi.api.labels.Selector;
import io.merapi.api.queuepolicy.PolicyRules.RunTimeRules;
import io.merapi.api.queuepolicy.PolicyRules.UserLimits;
import io.merapi.api.queuetree.QueueTree;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the policies on a queue's path to root add up to. Admission, the scheduler and the command line all ask this
 * class, so that they agree. It is immutable, and every answer about run time is computed once.
 */
public final class EffectivePolicy {
    public static final EffectivePolicy NONE = new EffectivePolicy(List.of());

    /** The value of a rule, with the name and the creation time of the policy that it comes from. */
    public record Rule<T>(T value, String policy, Instant created) {
        /** The policy as messages name it. */
        public String title() {
            return PolicyRules.title(policy);
        }
    }

    private final List<PolicyRules> policies;
    private final List<UserLimits> userLimits;
    private final Optional<Rule<Duration>> maxRunTime;
    private final Optional<Rule<Duration>> defaultRunTime;
    private final Optional<Rule<Duration>> protectedRunTime;
    private final Optional<Rule<Duration>> warnBefore;
    private final boolean includesServices;
    private final Optional<Instant> withinShareSince;

    private EffectivePolicy(List<PolicyRules> policies) {
        this.policies = policies;
        Comparator<Rule<Duration>> shortest = Comparator.comparing(Rule::value);
        userLimits = policies.stream()
                .flatMap(policy -> Stream.ofNullable(policy.perUser()))
                .toList();
        maxRunTime = runTimeRules(policies, RunTimeRules::max).min(shortest);
        defaultRunTime = runTimeRules(policies, RunTimeRules::defaultLimit)
                .findFirst()
                .flatMap(nearest ->
                        Stream.concat(Stream.of(nearest), maxRunTime.stream()).min(shortest));
        protectedRunTime = runTimeRules(policies, RunTimeRules::protectedFor).min(shortest);
        warnBefore = runTimeRules(policies, RunTimeRules::warnBefore).findFirst();
        includesServices = runTimeRules(policies, RunTimeRules::includeServices)
                .findFirst()
                .map(Rule::value)
                .orElse(false);
        withinShareSince = policies.stream()
                .flatMap(policy -> Stream.ofNullable(policy.withinShareSince()))
                .min(Comparator.naturalOrder());
    }

    /**
     * Follows the names from the queue up to root. A policy applies even if its own queue is missing, so that deleting
     * a parent does not open its children.
     *
     * @param specParentOf gives a queue's spec.parent, or null if it has none or does not exist
     * @param policyOf gives the policy of that name, or null
     */
    public static EffectivePolicy of(
            String queue,
            Function<String, @Nullable String> specParentOf,
            Function<String, @Nullable PolicyRules> policyOf) {
        var path = new LinkedHashSet<String>();
        String next = queue;
        while (!QueueTree.isRoot(next) && path.add(next)) {
            next = QueueTree.parentOrRoot(specParentOf.apply(next));
        }
        path.add(Keys.ROOT_QUEUE);
        List<PolicyRules> policies = path.stream()
                .flatMap(name -> Stream.ofNullable(policyOf.apply(name)))
                .toList();
        return policies.isEmpty() ? NONE : new EffectivePolicy(policies);
    }

    private static <T> Stream<Rule<T>> runTimeRules(
            List<PolicyRules> policies, Function<RunTimeRules, @Nullable T> field) {
        var rules = new ArrayList<Rule<T>>();
        for (PolicyRules policy : policies) {
            T value = field.apply(policy.runTime());
            if (value != null) {
                rules.add(new Rule<>(value, policy.name(), policy.created()));
            }
        }
        return rules.stream();
    }

    /** The policies that apply, nearest first. */
    public List<PolicyRules> policies() {
        return policies;
    }

    public boolean isNone() {
        return policies.isEmpty();
    }

    /** Each holds by itself, over its own policy's queue and the queues below that. */
    public List<UserLimits> userLimits() {
        return userLimits;
    }

    /** The smallest runTime.max. */
    public Optional<Rule<Duration>> maxRunTime() {
        return maxRunTime;
    }

    /** The nearest runTime.default, or the max if that is smaller. Empty if no policy sets a default. */
    public Optional<Rule<Duration>> defaultRunTime() {
        return defaultRunTime;
    }

    /** The smallest runTime.protected, since a queue may shorten its ancestors' but not lengthen it. */
    public Optional<Rule<Duration>> protectedRunTime() {
        return protectedRunTime;
    }

    /** The nearest runTime.warnBefore. */
    public Optional<Rule<Duration>> warnBefore() {
        return warnBefore;
    }

    /** The nearest runTime.includeServices, or false. */
    public boolean includesServices() {
        return includesServices;
    }

    /** Since when some policy has had nonPreemptable: WithinShare. Empty if none has it. */
    public Optional<Instant> withinShareSince() {
        return withinShareSince;
    }

    /** Says which policy cannot be read, if there is one. No job may start under it. */
    public Optional<String> fault() {
        for (PolicyRules policy : policies) {
            if (!policy.faults().isEmpty()) {
                return Optional.of(
                        policy.title() + " cannot be read: " + policy.faults().getFirst());
            }
        }
        return Optional.empty();
    }

    /** What the labels of a namespace must match for it to use the queue. Empty if every namespace may. */
    public Selector namespaces() {
        return new Selector(policies.stream()
                .flatMap(policy -> Stream.ofNullable(policy.namespaces()))
                .flatMap(selector -> selector.requirements().stream())
                .distinct()
                .toList());
    }

    /** Whether jobs of a namespace with these labels may start in the queue. */
    public boolean admits(Map<String, String> namespaceLabels) {
        return fault().isEmpty() && namespaces().matches(namespaceLabels);
    }

    /** Says why the namespace may not use the queue, if that is so. */
    public Optional<String> namespaceRefusal(String queue, String namespace, Map<String, String> labels) {
        for (PolicyRules policy : policies) {
            if (policy.namespaces() != null && !policy.selects(labels)) {
                return Optional.of("namespace " + quote(namespace) + " may not use queue " + quote(queue) + ": "
                        + policy.title() + " admits only namespaces with " + policy.namespaces());
            }
        }
        return Optional.empty();
    }

    /** The classes that every policy lists. Empty if no policy has a list, so that any class is allowed. */
    public Optional<List<String>> priorityClasses() {
        return policies.stream()
                .flatMap(policy -> Stream.ofNullable(policy.priorityClasses()))
                .reduce((nearer, further) ->
                        nearer.stream().filter(further::contains).toList());
    }

    /**
     * Says why the priority class is not allowed, if that is so. The API server gives a pod that names no class the
     * name of the default class, so that one is always allowed.
     *
     * @param defaultClass the cluster's default PriorityClass, or empty
     */
    public Optional<String> priorityClassRefusal(String queue, String priorityClass, String defaultClass) {
        if (priorityClass.isEmpty() || priorityClass.equals(defaultClass)) {
            return Optional.empty();
        }
        for (PolicyRules policy : policies) {
            if (policy.priorityClasses() != null && !policy.priorityClasses().contains(priorityClass)) {
                List<String> allowed = priorityClasses().orElseThrow();
                return Optional.of(policy.title() + " does not allow priority class " + quote(priorityClass)
                        + " in queue " + quote(queue) + "; "
                        + (allowed.isEmpty()
                                ? "name no class"
                                : "name " + String.join(", ", allowed) + " or no class"));
            }
        }
        return Optional.empty();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof EffectivePolicy that && policies.equals(that.policies);
    }

    @Override
    public int hashCode() {
        return policies.hashCode();
    }

    @Override
    public String toString() {
        return policies.toString();
    }
}
