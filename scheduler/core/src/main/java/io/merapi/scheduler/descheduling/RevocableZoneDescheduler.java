package io.merapi.scheduler.descheduling;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.ClusterEvent;
import io.merapi.scheduler.cache.ClusterEventCounters;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.facts.podgroup.TimingAndEvictionAnnotations;
import io.merapi.scheduler.feature.ClusterScanRateLimiter;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import io.merapi.scheduler.plugins.tdm.TdmPlugin;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Evicts revocable pods from the zones whose time window has closed, a few of each gang in each period. This belongs to
 * Volcano's tdm plugin.
 */
final class RevocableZoneDescheduler {
    private static final String MESSAGE = "evicted because the revocable zone of its gang's node has closed";

    private final ClusterCache cache;
    private final Framework framework;
    private final TdmPlugin zones;
    private final ClusterScanRateLimiter limiter = new ClusterScanRateLimiter();
    private Instant nextAt = Instant.MIN;

    /**
     * Whether the last scan found no revocable pod in a closed zone. It holds until pods change, or a zone opens or
     * closes.
     */
    private boolean clear;

    private final ClusterEventCounters.Subscription podEvents;
    private Set<String> openZones = Set.of();

    RevocableZoneDescheduler(ClusterCache cache, Framework framework, TdmPlugin zones) {
        this.cache = cache;
        this.podEvents = cache.events().subscribe(ClusterEvent.PODS_OR_LAYOUT);
        this.framework = framework;
        this.zones = zones;
    }

    void run(CurrentCycle cycle) {
        Set<String> open = zones.openZones();
        clear &= !podEvents.hasNew() && open.equals(openZones);
        if (clear || nextAt.isAfter(cycle.now())) {
            cycle.wakeBy(clear ? Instant.MIN : nextAt);
            return;
        }
        if (open.size() == zones.settings().zones().size() || !limiter.isAvailable(cycle)) {
            return;
        }
        limiter.spend((cache.nodes().count() + cache.pods().all().size()) / 16, cycle);
        Map<Gang, List<PodInfo>> overstaying = cache.nodes()
                .all()
                .filter(node -> zones.settings().zones().containsKey(TdmPlugin.zoneOf(node))
                        && !open.contains(TdmPlugin.zoneOf(node)))
                .flatMap(DeschedulingEvictor::evictablePods)
                .filter(pod -> pod.facts().preemption().revocable())
                .collect(Collectors.groupingBy(
                        pod -> requireNonNull(pod.gang()), LinkedHashMap::new, Collectors.toList()));
        var evictor = new DeschedulingEvictor(cache, framework, cycle);
        overstaying.forEach((gang, pods) -> evictSome(gang, pods, evictor));
        clear = overstaying.isEmpty();
        podEvents.markHandled();
        openZones = open;
        if (!clear) {
            nextAt = cycle.now().plus(zones.settings().evictPeriod());
            cycle.wakeBy(nextAt);
        }
    }

    private static void evictSome(Gang gang, List<PodInfo> overstaying, DeschedulingEvictor evictor) {
        int allowed = disruptionsAllowed(gang);
        for (Iterator<PodInfo> each = overstaying.iterator(); allowed > 0 && each.hasNext(); ) {
            PodInfo pod = each.next();
            List<PodInfo> going = gang.canSpare(pod)
                    ? List.of(pod)
                    : mayEndWhole(gang) ? gang.pods().in(PodStage.CONFIRMED) : List.of();
            if (pod.stage() != PodStage.LEAVING && evictor.evict(gang, going, MESSAGE)) {
                allowed--;
            }
        }
    }

    private static int disruptionsAllowed(Gang gang) {
        TimingAndEvictionAnnotations hints = gang.annotations();
        int all = gang.pods().unfinished() + gang.pods().count(PodStage.LEAVING);
        int available = gang.pods().count(PodStage.RUNNING);
        if (!hints.minAvailable().isEmpty()) {
            return available - pods(hints.minAvailable(), all);
        }
        return hints.maxUnavailable().isEmpty() ? 1 : pods(hints.maxUnavailable(), all) - (all - available);
    }

    private static boolean mayEndWhole(Gang gang) {
        return gang.annotations().minAvailable().isEmpty()
                || pods(gang.annotations().minAvailable(), 1) == 0;
    }

    /**
     * Reads a number or a percentage of {@code all}. A percentage is rounded up, and text that cannot be read gives 1.
     */
    private static int pods(String amount, int all) {
        try {
            return amount.endsWith("%")
                    ? (int) Math.ceilDiv((long) Integer.parseInt(amount.substring(0, amount.length() - 1)) * all, 100)
                    : Integer.parseInt(amount);
        } catch (NumberFormatException e) {
            return 1;
        }
    }
}
