package io.merapi.scheduler.resourcequota;

import static java.util.Objects.requireNonNull;

import io.merapi.api.resources.Quantities;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangMinimum;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.PriorityClassCache;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.facts.PodGroupFacts.TaskTemplate;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.quota.ResourceQuotaUsage;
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
record GangQuotaDemand(
        Map<ResourceQuotaUsage, Long> existing,
        Map<ResourceQuotaUsage, Long> minimum,
        Map<ResourceQuotaUsage, Long> extra,
        Map<ResourceQuotaUsage, Long> later) {
    /**
     * The stages of pods that exist. One that is being deleted counts, because it uses quota until its replacement can
     * be created.
     */
    private static final Set<PodStage> PRESENT = EnumSet.complementOf(EnumSet.of(PodStage.SUCCEEDED, PodStage.FAILED));

    private static final Set<PodStage> ALL = EnumSet.allOf(PodStage.class);

    /**
     * {@code seen} has the usage of a real pod for some of the roles. A LimitRange or a webhook may have added to its
     * template.
     */
    static GangQuotaDemand of(
            Gang gang,
            Map<String, ResourceQuotaUsage> seen,
            Collection<ResourceQuotaFacts> quotas,
            PriorityClassCache classes) {
        PodGroupFacts.Spec spec = requireNonNull(gang.facts()).spec();
        Map<String, ResourceQuotaUsage> byRole = new HashMap<>(seen);
        spec.tasks()
                .forEach(task -> byRole.computeIfAbsent(
                        task.role(),
                        _ -> ResourceQuotaUsage.ofPod(
                                task.requirements().requests(),
                                task.quotaAttributes(),
                                classes.orDefault(task.priorityClass()),
                                true)));
        Map<ResourceQuotaUsage, Long> existing = new HashMap<>();
        byRole.forEach((role, usage) -> add(existing, usage, gang.pods().count(role, PodStage.UNFINISHED)));
        if (spec.tasks().isEmpty()) {
            return new GangQuotaDemand(existing, withoutTasks(gang, spec, seen), Map.of(), Map.of());
        }
        Function<TaskTemplate, ResourceQuotaUsage> usageOf = task -> requireNonNull(byRole.get(task.role()));
        // The job controller creates the tasks' pods in priority order, and turns to other tasks if the pods of one are
        // refused.
        GangQuotaDemand demand = ofTasks(gang, existing, usageOf, Comparator.comparingLong(task ->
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
    private static GangQuotaDemand ofTasks(
            Gang gang,
            Map<ResourceQuotaUsage, Long> existing,
            Function<TaskTemplate, ResourceQuotaUsage> usageOf,
            Comparator<TaskTemplate> order) {
        PodGroupFacts.Spec spec = requireNonNull(gang.facts()).spec();
        GangMinimum missing = gang.missing(PRESENT);
        boolean coming = !gang.expectedPods().outstanding().isEmpty();
        Map<ResourceQuotaUsage, Long> minimum = new HashMap<>();
        Map<ResourceQuotaUsage, Long> extra = new HashMap<>();
        int anyRole = missing.anyRole();
        for (TaskTemplate task : spec.tasks().stream().sorted(order).toList()) {
            int absent = Math.max(0, task.replicas() - gang.pods().count(task.role(), ALL));
            int own = Math.min(absent, missing.of(task.role()));
            int more = Math.min(absent - own, anyRole);
            anyRole -= more;
            add(minimum, usageOf.apply(task), own + more);
            add(extra, usageOf.apply(task), coming ? absent - own - more : 0);
        }
        return new GangQuotaDemand(existing, minimum, extra, later(spec, minimum));
    }

    /**
     * What the tasks that wait for other tasks will need. A vcjob's minResources cover all of its tasks, but its
     * minMember only those that may have pods already.
     */
    private static Map<ResourceQuotaUsage, Long> later(PodGroupFacts.Spec spec, Map<ResourceQuotaUsage, Long> minimum) {
        if (spec.quotaUsage().getOrDefault(Quantities.PODS, 0L) <= spec.minMember()
                || minimum.values().stream().mapToLong(pods -> pods).sum() < spec.minMember()) {
            return Map.of();
        }
        Map<String, Long> rest = new HashMap<>(spec.quotaUsage());
        minimum.forEach((usage, pods) -> rest.replaceAll(
                (key, amount) -> usage.amountOf(key) > amount / pods ? 0 : amount - usage.amountOf(key) * pods));
        return Map.of(new ResourceQuotaUsage(rest, null), 1L);
    }

    /** For a group that is not a vcjob's. Only its minResources and the pods that it has so far are known. */
    private static Map<ResourceQuotaUsage, Long> withoutTasks(
            Gang gang, PodGroupFacts.Spec spec, Map<String, ResourceQuotaUsage> seen) {
        long missing = gang.missing(PRESENT).total();
        if (gang.pods().isEmpty()) {
            Map<String, Long> whole = new HashMap<>(spec.quotaUsage());
            whole.merge(Quantities.PODS, missing, Math::max);
            return Map.of(new ResourceQuotaUsage(whole, null), 1L);
        }
        List<ResourceQuotaUsage> samples = List.copyOf(seen.values());
        return missing == 0
                ? Map.of()
                : Map.of(
                        samples.size() == 1
                                ? samples.getFirst()
                                : new ResourceQuotaUsage(Map.of(Quantities.PODS, 1L), null),
                        missing);
    }

    /** The largest fraction of any quota that one such pod takes. */
    private static double share(ResourceQuotaUsage pod, Collection<ResourceQuotaFacts> quotas) {
        return quotas.stream()
                .filter(quota -> quota.covers(pod))
                .flatMap(quota -> quota.hard().entrySet().stream())
                .mapToDouble(limit -> pod.amountOf(limit.getKey()) / (limit.getValue() + 0.5))
                .max()
                .orElse(0);
    }

    static void add(Map<ResourceQuotaUsage, Long> pods, ResourceQuotaUsage usage, long count) {
        if (count != 0) {
            pods.merge(usage, count, (a, b) -> a + b == 0 ? null : a + b);
        }
    }

    static Map<ResourceQuotaUsage, Long> sum(Map<ResourceQuotaUsage, Long> some, Map<ResourceQuotaUsage, Long> others) {
        Map<ResourceQuotaUsage, Long> sum = new HashMap<>(some);
        others.forEach((usage, count) -> add(sum, usage, count));
        return sum;
    }
}
