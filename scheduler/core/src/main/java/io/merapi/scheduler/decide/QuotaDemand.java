package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.api.Quantities;
import io.merapi.scheduler.facts.GroupFacts;
import io.merapi.scheduler.facts.GroupFacts.PlannedTask;
import io.merapi.scheduler.facts.QuotaFacts;
import io.merapi.scheduler.facts.QuotaUsage;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Minimum;
import io.merapi.scheduler.model.PriorityClasses;
import io.merapi.scheduler.model.Stage;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * A gang's pods as its namespace's ResourceQuotas count them. Each map holds the number of pods of each usage.
 *
 * @param existing the pods that exist and have not ended, as far as their usage is known
 * @param minimum the pods that must still be created for the gang to have its minimum
 * @param extra the other pods that the job controller will create right after those
 * @param later what the tasks of a vcjob that wait for other tasks will need
 */
record QuotaDemand(
        Map<QuotaUsage, Long> existing,
        Map<QuotaUsage, Long> minimum,
        Map<QuotaUsage, Long> extra,
        Map<QuotaUsage, Long> later) {
    /** A pod that is being deleted is among these: it has its part of the quota until its replacement can be created. */
    private static final Set<Stage> PRESENT = EnumSet.complementOf(EnumSet.of(Stage.SUCCEEDED, Stage.FAILED));

    private static final Set<Stage> ALL = EnumSet.allOf(Stage.class);

    /** {@code seen} has the usage of a real pod for some of the roles. A LimitRange or a webhook may have added to its template. */
    static QuotaDemand of(
            Gang gang, Map<String, QuotaUsage> seen, Collection<QuotaFacts> quotas, PriorityClasses classes) {
        GroupFacts.Terms terms = requireNonNull(gang.facts()).terms();
        Map<String, QuotaUsage> byRole = new HashMap<>(seen);
        terms.tasks()
                .forEach(task -> byRole.computeIfAbsent(
                        task.role(),
                        _ -> QuotaUsage.ofPod(
                                task.needs().requests(), task.quota(), classes.orDefault(task.priorityClass()), true)));
        Map<QuotaUsage, Long> existing = new HashMap<>();
        byRole.forEach((role, usage) -> add(existing, usage, gang.roster().count(role, Stage.UNFINISHED)));
        if (terms.tasks().isEmpty()) {
            return new QuotaDemand(existing, withoutTasks(gang, terms, seen), Map.of(), Map.of());
        }
        Function<PlannedTask, QuotaUsage> usageOf = task -> requireNonNull(byRole.get(task.role()));
        // The controller takes the tasks in this order, and turns to others if the pods of one are refused.
        QuotaDemand demand = ofTasks(gang, existing, usageOf, Comparator.comparingLong(task ->
                -(long) classes.valueOf(task.priorityClass())));
        return quotas.stream().noneMatch(quota -> quota.isExceededBy(demand.minimum))
                ? demand
                : ofTasks(
                        gang,
                        existing,
                        usageOf,
                        Comparator.comparingDouble(task -> share(usageOf.apply(task), quotas)));
    }

    /** {@code order} says which tasks make up the part of the minimum that may have any role. */
    private static QuotaDemand ofTasks(
            Gang gang,
            Map<QuotaUsage, Long> existing,
            Function<PlannedTask, QuotaUsage> usageOf,
            Comparator<PlannedTask> order) {
        GroupFacts.Terms terms = requireNonNull(gang.facts()).terms();
        Minimum missing = gang.missing(PRESENT);
        boolean coming = !gang.forecast().outstanding().isEmpty();
        Map<QuotaUsage, Long> minimum = new HashMap<>();
        Map<QuotaUsage, Long> extra = new HashMap<>();
        int anyRole = missing.anyRole();
        for (PlannedTask task : terms.tasks().stream().sorted(order).toList()) {
            int absent = Math.max(0, task.replicas() - gang.roster().count(task.role(), ALL));
            int own = Math.min(absent, missing.of(task.role()));
            int more = Math.min(absent - own, anyRole);
            anyRole -= more;
            add(minimum, usageOf.apply(task), own + more);
            add(extra, usageOf.apply(task), coming ? absent - own - more : 0);
        }
        return new QuotaDemand(existing, minimum, extra, later(terms, minimum));
    }

    /** A job's minResources cover all of its tasks, and its minMember only those that may have pods already. */
    private static Map<QuotaUsage, Long> later(GroupFacts.Terms terms, Map<QuotaUsage, Long> minimum) {
        if (terms.quotaUse().getOrDefault(Quantities.PODS, 0L) <= terms.minMember()
                || minimum.values().stream().mapToLong(pods -> pods).sum() < terms.minMember()) {
            return Map.of();
        }
        Map<String, Long> rest = new HashMap<>(terms.quotaUse());
        minimum.forEach((usage, pods) ->
                rest.replaceAll((key, amount) -> usage.of(key) > amount / pods ? 0 : amount - usage.of(key) * pods));
        return Map.of(new QuotaUsage(rest, null), 1L);
    }

    /** Of a group that is not a vcjob's, only minResources and the pods that it has so far are known. */
    private static Map<QuotaUsage, Long> withoutTasks(Gang gang, GroupFacts.Terms terms, Map<String, QuotaUsage> seen) {
        long missing = gang.missing(PRESENT).total();
        if (gang.roster().isEmpty()) {
            Map<String, Long> whole = new HashMap<>(terms.quotaUse());
            whole.merge(Quantities.PODS, missing, Math::max);
            return Map.of(new QuotaUsage(whole, null), 1L);
        }
        List<QuotaUsage> samples = List.copyOf(seen.values());
        return missing == 0
                ? Map.of()
                : Map.of(
                        samples.size() == 1 ? samples.getFirst() : new QuotaUsage(Map.of(Quantities.PODS, 1L), null),
                        missing);
    }

    /** The largest fraction of any quota that one such pod takes. */
    private static double share(QuotaUsage pod, Collection<QuotaFacts> quotas) {
        return quotas.stream()
                .filter(quota -> quota.covers(pod))
                .flatMap(quota -> quota.hard().entrySet().stream())
                .mapToDouble(limit -> pod.of(limit.getKey()) / (limit.getValue() + 0.5))
                .max()
                .orElse(0);
    }

    static void add(Map<QuotaUsage, Long> pods, QuotaUsage usage, long count) {
        if (count != 0) {
            pods.merge(usage, count, (a, b) -> a + b == 0 ? null : a + b);
        }
    }

    static Map<QuotaUsage, Long> sum(Map<QuotaUsage, Long> some, Map<QuotaUsage, Long> others) {
        Map<QuotaUsage, Long> sum = new HashMap<>(some);
        others.forEach((usage, count) -> add(sum, usage, count));
        return sum;
    }
}
