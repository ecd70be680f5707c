package io.merapi.scheduler.resourcequota;

import io.merapi.api.resources.QuotaScopes;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.quota.ResourceQuotaUsage;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is left of one namespace's ResourceQuotas, once the pods that enqueued gangs are about to create have been
 * subtracted.
 */
final class NamespaceQuotaUsage {
    /**
     * What one gang counts for.
     *
     * @param minimum the pods of its minimum that are expected
     * @param extra its other pods that are expected
     * @param recent whether it has gained a pod so recently that the quotas' status may not show it yet
     */
    record Entry(
            Instant created,
            Map<ResourceQuotaUsage, Long> existing,
            Map<ResourceQuotaUsage, Long> minimum,
            Map<ResourceQuotaUsage, Long> extra,
            boolean recent) {
        boolean isChanging() {
            return recent || !minimum.isEmpty() || !extra.isEmpty();
        }
    }

    private record Limit(String quota, String key) {}

    private final Map<Gang, Entry> entries = new HashMap<>();
    private final Map<ResourceQuotaUsage, Long> existing = new HashMap<>();
    private final Map<ResourceQuotaUsage, Long> minimums = new HashMap<>();
    private final Map<ResourceQuotaUsage, Long> extras = new HashMap<>();
    private final Set<Gang> expecting = new LinkedHashSet<>();
    private int changing;

    /**
     * The part of status.used that does not come from our gangs, as of the last time when none of them was gaining
     * pods.
     */
    private final Map<Limit, Long> usedByOthers = new HashMap<>();

    /** Sets the gang's entry, or with null removes it, and says whether that changed anything. */
    boolean put(Gang gang, @Nullable Entry counted) {
        // A gang that only waits uses nothing. It is left out, so that no pass over the entries grows with the backlog.
        Entry entry = counted == null || (counted.existing().isEmpty() && !counted.isChanging()) ? null : counted;
        Entry before = entry == null ? entries.remove(gang) : entries.put(gang, entry);
        if (before != null) {
            count(before, -1);
        }
        if (entry != null) {
            count(entry, 1);
        }
        if (entry == null || entry.minimum().isEmpty()) {
            expecting.remove(gang);
        } else {
            expecting.add(gang);
        }
        return before == null ? entry != null : !before.equals(entry);
    }

    private void count(Entry entry, int sign) {
        entry.existing().forEach((usage, pods) -> GangQuotaDemand.add(existing, usage, sign * pods));
        entry.minimum().forEach((usage, pods) -> GangQuotaDemand.add(minimums, usage, sign * pods));
        entry.extra().forEach((usage, pods) -> GangQuotaDemand.add(extras, usage, sign * pods));
        changing += entry.isChanging() ? sign : 0;
    }

    /** The gangs whose minimum is expected. */
    Set<Gang> expecting() {
        return expecting;
    }

    /**
     * Pods and quotas arrive by separate watches. So while pods are being created, those that have been seen count even
     * if the quota's status lacks them.
     */
    private long used(ResourceQuotaFacts quota, String key) {
        var limit = new Limit(quota.ref().name(), key);
        long own = quota.usageOf(existing, key);
        if (changing == 0 || !usedByOthers.containsKey(limit)) {
            usedByOthers.put(limit, Math.max(0, quota.used(key) - own));
        }
        return changing == 0
                ? quota.used(key)
                : Math.max(quota.used(key), ResourceVector.sum(own, usedByOthers.getOrDefault(limit, 0L)));
    }

    /** Why the pods do not fit beside those that exist, those that are expected, and {@code kept}. Null if they do. */
    @Nullable
    WaitReason shortage(
            Collection<ResourceQuotaFacts> quotas,
            Map<ResourceQuotaUsage, Long> pods,
            Map<ResourceQuotaUsage, Long> kept) {
        Map<ResourceQuotaUsage, Long> expected = GangQuotaDemand.sum(GangQuotaDemand.sum(minimums, extras), kept);
        for (ResourceQuotaFacts quota : quotas) {
            if (mayNotApply(quota, pods)) {
                continue;
            }
            for (var hard : quota.hard().entrySet()) {
                String key = hard.getKey();
                long asked = quota.usageOf(pods, key);
                long taken = ResourceVector.sum(used(quota, key), quota.usageOf(expected, key));
                if (asked > 0 && ResourceVector.sum(asked, taken) > hard.getValue()) {
                    return new WaitReason(
                            WaitReason.Code.RESOURCE_QUOTA,
                            "it needs " + quota.describe(key, asked) + ", more than "
                                    + (asked > hard.getValue() ? "all" : "is left") + " of ResourceQuota \""
                                    + quota.ref().name() + "\"");
                }
            }
        }
        return null;
    }

    /** Whether the API server would refuse some of the pods now, even if no other gang's were created first. */
    static boolean areRefused(Collection<ResourceQuotaFacts> quotas, Map<ResourceQuotaUsage, Long> pods) {
        return quotas.stream().anyMatch(quota -> !mayNotApply(quota, pods) && !fit(quota, pods, Map.of()));
    }

    /** Whether the pods could not be created even if nothing else used the quotas. */
    static boolean neverFit(Collection<ResourceQuotaFacts> quotas, Map<ResourceQuotaUsage, Long> pods) {
        return quotas.stream().anyMatch(quota -> !mayNotApply(quota, pods) && quota.isExceededBy(pods));
    }

    /** Whether the gang's pods would fit if the gangs that were created after it had ended. */
    boolean isOvertaken(
            Gang gang, Instant created, Collection<ResourceQuotaFacts> quotas, Map<ResourceQuotaUsage, Long> pods) {
        Map<ResourceQuotaUsage, Long> newer = new HashMap<>();
        entries.forEach((other, entry) -> {
            if (!other.equals(gang) && !entry.created().isBefore(created)) {
                entry.existing().forEach((usage, count) -> GangQuotaDemand.add(newer, usage, count));
            }
        });
        return quotas.stream().allMatch(quota -> fit(quota, pods, newer));
    }

    private static boolean fit(
            ResourceQuotaFacts quota, Map<ResourceQuotaUsage, Long> pods, Map<ResourceQuotaUsage, Long> without) {
        return quota.hard().entrySet().stream().allMatch(hard -> {
            String key = hard.getKey();
            long asked = quota.usageOf(pods, key);
            return asked == 0 || asked <= hard.getValue() - Math.max(0, quota.used(key) - quota.usageOf(without, key));
        });
    }

    /**
     * Whether to ignore a BestEffort quota. A namespace that forbids such pods often has a LimitRange that gives every
     * pod resources. So a template without any is not held back for ever, and the API server decides.
     */
    private static boolean mayNotApply(ResourceQuotaFacts quota, Map<ResourceQuotaUsage, Long> pods) {
        return quota.hasScope(QuotaScopes.BEST_EFFORT)
                && quota.isExceededBy(pods)
                && pods.keySet().stream()
                        .allMatch(usage ->
                                usage.scopes() == null || usage.scopes().ofTemplate());
    }
}
