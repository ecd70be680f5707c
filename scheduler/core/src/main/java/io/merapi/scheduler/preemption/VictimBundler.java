package io.merapi.scheduler.preemption;

import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangException;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.QueueInfo;
import io.merapi.scheduler.config.ActionSettings;
import io.merapi.scheduler.framework.EvictionProtections;
import io.merapi.scheduler.framework.Framework;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Divides the gangs that a claimant has a right against into what can be evicted. */
record VictimBundler(ClusterCache cache, Framework framework, Preemptor preemptor, Consumer<Instant> retryTimes) {
    /** Cheapest first. A gang is left alone while its binds are on the way, and while others are being evicted for it. */
    List<VictimBundle> of(List<VictimCandidate> candidates) {
        List<VictimBundle> bundles = new ArrayList<>();
        Set<Pool> pools = new HashSet<>(preemptor.reclaim().pools());
        Set<QueueInfo> limits = preemptor.queue().pathToRoot().stream()
                .filter(queue -> !queue.capability().isEmpty())
                .collect(Collectors.toSet());
        for (VictimCandidate victimCandidate : candidates) {
            Gang gang = victimCandidate.gang();
            if (gang.pods().count(PodStage.ASSUMED) == 0 && PreemptionState.of(gang).pending == null) {
                boolean sharesLimit = !limits.isEmpty()
                        && victimCandidate.queue().pathToRoot().stream().anyMatch(limits::contains);
                Predicate<PodInfo> ofUse = pod -> victimCandidate.includes(pod)
                        && (sharesLimit
                                || pools.contains(
                                        VictimBundle.assignmentOf(pod).node().pool()));
                GangException.run(gang, () -> divide(victimCandidate, ofUse, bundles));
            }
        }
        bundles.sort(VictimBundle.CHEAPEST_FIRST);
        return bundles;
    }

    private void divide(VictimCandidate victimCandidate, Predicate<PodInfo> ofUse, List<VictimBundle> into) {
        Gang gang = victimCandidate.gang();
        // Of like pods, the one with the highest index goes first.
        List<PodInfo> pods = gang.pods().in(PodStage.CONFIRMED).stream()
                .sorted(PodInfo.ORDER.reversed())
                .toList();
        if (pods.stream().noneMatch(ofUse)) {
            return;
        }
        if (gang.extraPods() > 0) {
            pods.stream()
                    .filter(pod -> ofUse.test(pod) && gang.canSpare(pod))
                    .forEach(pod -> into.add(bundle(victimCandidate, List.of(pod), false)));
        }
        if (victimCandidate.reason() != PreemptionReason.JOB_SHARE) {
            into.add(bundle(victimCandidate, pods, true));
        }
    }

    private VictimBundle bundle(VictimCandidate victimCandidate, List<PodInfo> pods, boolean whole) {
        QueueInfo queue = victimCandidate.queue();
        double work = 0;
        for (PodInfo pod : pods) {
            work += (1
                            + Math.max(
                                    0,
                                    cache.now().getEpochSecond() - pod.boundAt().getEpochSecond()))
                    * VictimBundle.assignmentOf(pod)
                            .request()
                            .dominantShare(cache.nodes().allocatable(), _ -> true);
        }
        var severity = new VictimBundle.Severity(
                whole,
                victimCandidate.reason(),
                preemptor.queue().parent() == null
                        ? 0
                        : preemptor.queue().pathToCommonAncestor(queue).size(),
                queue.spec().priority(),
                cache.gangs().priority(victimCandidate.gang()),
                whole ? 0 : pods.getFirst().facts().priority());
        return new VictimBundle(
                victimCandidate,
                pods,
                severity,
                work,
                protectedBy(victimCandidate.gang(), victimCandidate.reason(), pods, whole));
    }

    private @Nullable String protectedBy(Gang gang, PreemptionReason reason, List<PodInfo> pods, boolean whole) {
        for (PodInfo pod : pods) {
            QueueInfo queue = VictimBundle.assignmentOf(pod).queue();
            if (reason != PreemptionReason.OVERRUN
                    && queue != null
                    && !queue.equals(preemptor.queue())
                    && !queue.spec().options().reclaimable()) {
                return "reclaimable: false on queue \"" + queue.name() + "\"";
            }
            EvictionProtections.Protection protectedBy = framework.protections().of(pod, gang, cache.now());
            if (protectedBy != null) {
                Optional.ofNullable(protectedBy.until()).ifPresent(retryTimes);
                return protectedBy.protectedBy();
            }
        }
        ActionSettings settings = framework.config().actionSettings();
        boolean wholeGangs = reason == PreemptionReason.OVERRUN
                || (reason == PreemptionReason.QUEUE_SHARE ? settings.reclaim() : settings.preempt()).wholeGangs();
        return whole && !wholeGangs ? "their gangs' minimums, under allowWholeBundle: false" : null;
    }
}
