package io.merapi.scheduler.resourcequota;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.facts.ResourceQuotaFacts;
import io.merapi.scheduler.facts.quota.ResourceQuotaUsage;
import io.merapi.scheduler.feature.CurrentCycle;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The gangs that wait for one namespace's ResourceQuotas, and which of them gets quota that becomes free. */
final class QuotaWaiters {
    /**
     * How long quota is first kept for a starving gang. After a pause it is kept again, each time for twice as long.
     */
    private static final Duration KEPT_FOR = Duration.ofHours(1);

    private static final int MAX_CONSIDERED = 16;

    record Waiter(Gang gang, int priority, Instant created, Map<ResourceQuotaUsage, Long> minimum) {
        static final Comparator<Waiter> ORDER = Comparator.<Waiter>comparingLong(waiter -> -(long) waiter.priority())
                .thenComparing(Waiter::created)
                .thenComparing(waiter -> waiter.gang().name());
    }

    private final NamespaceQuotaUsage usage;
    private final Map<Gang, Waiter> byGang = new HashMap<>();
    private final NavigableSet<Waiter> blocked = new TreeSet<>(Waiter.ORDER);
    private final NavigableSet<Waiter> starving = new TreeSet<>(Waiter.ORDER);
    private @Nullable Waiter keptFor;

    QuotaWaiters(NamespaceQuotaUsage usage) {
        this.usage = usage;
    }

    /**
     * Whether quota may be kept now for a gang that began to starve at {@code first}. There are pauses, because the
     * newer gangs may run for months while smaller ones could use the rest.
     */
    static boolean mayKeepQuota(Gang gang, Instant first, Duration pause, CurrentCycle cycle) {
        Instant start = first;
        for (Duration kept = KEPT_FOR; cycle.isDue(start, gang); kept = kept.multipliedBy(2)) {
            if (!cycle.isDue(start.plus(kept), gang)) {
                return true;
            }
            start = start.plus(kept).plus(pause);
        }
        return false;
    }

    /** Sets what the gang waits for, or with null removes it, and says whether that may change who gets quota. */
    boolean put(Gang gang, @Nullable Waiter waiter, boolean isBlocked, boolean isOverdue) {
        Waiter before = waiter == null ? byGang.remove(gang) : byGang.put(gang, waiter);
        boolean wasOverdue = before != null && starving.remove(before);
        boolean wasBlocked = before != null && blocked.remove(before);
        if (waiter != null && isOverdue) {
            starving.add(waiter);
        }
        if (waiter != null && isBlocked) {
            blocked.add(waiter);
        }
        return wasOverdue != isOverdue
                || wasBlocked != isBlocked
                || ((isOverdue || isBlocked) && !Objects.equals(before, waiter));
    }

    /** The starving gang that quota is kept for. */
    @Nullable
    Waiter keptFor() {
        return keptFor;
    }

    /**
     * Once a gang is chosen it stays so. The quota's status lags whenever a pod ends, which would make another gang
     * look better for a moment.
     */
    void chooseKeptFor(Collection<ResourceQuotaFacts> quotas) {
        keptFor = starving.stream()
                .limit(MAX_CONSIDERED)
                .filter(waiter -> waiter.equals(keptFor) || lacksWhatNewerGangsUse(waiter, quotas))
                .findFirst()
                .orElse(null);
    }

    /**
     * A gang that waits only because quota is kept for another does not count, or the two would take turns for ever.
     */
    private boolean lacksWhatNewerGangsUse(Waiter waiter, Collection<ResourceQuotaFacts> quotas) {
        return usage.shortage(quotas, waiter.minimum(), Map.of()) != null
                && usage.isOvertaken(waiter.gang(), waiter.created(), quotas, waiter.minimum());
    }

    /** The first blocked gang whose minimum fits again. */
    @Nullable
    Gang nextToUnblock(Collection<ResourceQuotaFacts> quotas) {
        for (Waiter waiter : blocked) {
            Map<ResourceQuotaUsage, Long> kept = keptFor != null
                            && Waiter.ORDER.compare(keptFor, waiter) < 0
                            && !waiter.gang().isPartial()
                    ? keptFor.minimum()
                    : Map.of();
            if (usage.shortage(quotas, waiter.minimum(), kept) == null) {
                return waiter.gang();
            }
        }
        return null;
    }
}
