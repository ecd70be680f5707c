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
import io.merapi.scheduler.framework.EvictionProtections.Protection;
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

/** Divides a preemptor's candidate gangs into {@link VictimBundle}s. */
record VictimBundler(
        ClusterCache cache,
        Framework framework,
        Preemptor preemptor,
        OwnerProtections ownerProtections,
        Consumer<Instant> retryTimes) {
    /**
     * The bundles, cheapest first. A gang is left alone while its binds are in flight, and while its own victims
     * have yet to be evicted. Its wait for them to leave does not protect it, since a grace period can be of any length.
     */
    List<VictimBundle> of(List<VictimCandidate> candidates) {
        List<VictimBundle> bundles = new ArrayList<>();
        Set<Pool> pools = new HashSet<>(preemptor.reclaim().pools());
        Set<QueueInfo> limits = preemptor.queue().pathToRoot().stream()
                .filter(queue -> !queue.capability().isEmpty())
                .collect(Collectors.toSet());
        for (VictimCandidate candidate : candidates) {
            Gang gang = candidate.gang();
            PendingPreemption own = PreemptionState.of(gang).pending;
            if (gang.pods().count(PodStage.ASSUMED) == 0 && (own == null || own.unsent.isEmpty())) {
                boolean sharesLimit = !limits.isEmpty()
                        && candidate.queue().pathToRoot().stream().anyMatch(limits::contains);
                Predicate<PodInfo> ofUse = pod -> candidate.includes(pod)
                        && (candidate.reason() != PreemptionReason.NODE_RESERVATION
                                || new BookedNodes(cache, preemptor).isOutsider(pod))
                        && (sharesLimit
                                || pools.contains(
                                        VictimBundle.assignmentOf(pod).node().pool()));
                GangException.run(gang, () -> divide(candidate, ofUse, bundles));
            }
        }
        bundles.sort(VictimBundle.CHEAPEST_FIRST);
        return bundles;
    }

    private void divide(VictimCandidate candidate, Predicate<PodInfo> ofUse, List<VictimBundle> into) {
        Gang gang = candidate.gang();
        // Among equal pods, the one with the highest index is evicted first.
        List<PodInfo> pods = gang.pods().in(PodStage.CONFIRMED).stream()
                .sorted(PodInfo.ORDER.reversed())
                .toList();
        if (pods.stream().noneMatch(ofUse)) {
            return;
        }
        if (gang.extraPods() > 0) {
            pods.stream()
                    .filter(pod -> ofUse.test(pod) && gang.canSpare(pod))
                    .forEach(pod -> into.add(bundle(candidate, List.of(pod), false)));
        }
        if (candidate.reason() != PreemptionReason.JOB_SHARE) {
            into.add(bundle(candidate, pods, true));
        }
    }

    private VictimBundle bundle(VictimCandidate candidate, List<PodInfo> pods, boolean whole) {
        QueueInfo queue = candidate.queue();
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
                pods.stream().anyMatch(pod -> ownerProtections.areOverridden(pod, candidate)),
                whole,
                candidate.reason(),
                preemptor.queue().parent() == null
                        ? 0
                        : preemptor.queue().pathToCommonAncestor(queue).size(),
                queue.spec().priority(),
                cache.gangs().priority(candidate.gang()),
                whole ? 0 : pods.getFirst().facts().priority());
        return new VictimBundle(candidate, pods, severity, work, protectedBy(candidate, pods, whole));
    }

    private @Nullable Protection protectedBy(VictimCandidate candidate, List<PodInfo> pods, boolean whole) {
        PreemptionReason reason = candidate.reason();
        boolean overstays =
                reason == PreemptionReason.NODE_RESERVATION && new BookedNodes(cache, preemptor).cameAfterBooking(pods);
        Protection longest = null;
        for (PodInfo pod : pods) {
            longest = Protection.longer(
                    longest,
                    overstays
                            ? framework.protections().fromNodeReservation(pod, cache.now())
                            : protectedBy(candidate, pod));
        }
        ActionSettings settings = framework.config().actionSettings();
        boolean wholeGangs = reason == PreemptionReason.OVERRUN
                || reason == PreemptionReason.NODE_RESERVATION
                || (reason == PreemptionReason.QUEUE_SHARE ? settings.reclaim() : settings.preempt()).wholeGangs();
        if (whole && !wholeGangs) {
            longest = Protection.longer(
                    longest, new Protection("their gangs' minimums, under allowWholeBundle: false", null, false));
        }
        Optional.ofNullable(longest).map(Protection::until).ifPresent(retryTimes);
        return longest;
    }

    private @Nullable Protection protectedBy(VictimCandidate candidate, PodInfo pod) {
        boolean overran = candidate.reason() == PreemptionReason.OVERRUN;
        QueueInfo queue = VictimBundle.assignmentOf(pod).queue();
        if (!overran
                && queue != null
                && !queue.equals(preemptor.queue())
                && !queue.spec().options().reclaimable()) {
            return new Protection("reclaimable: false on queue \"" + queue.name() + "\"", null, false);
        }
        EvictionProtections protections = framework.protections();
        Protection byOwner = ownerProtections.areOverridden(pod, candidate)
                ? null
                : protections.byOwner(pod, candidate.gang(), cache.now());
        // A backfilled job has had all the time that it asked for. Otherwise a false estimate would buy it more.
        Protection minimumRun = overran ? null : protections.minimumRun(pod, candidate.gang(), cache.now());
        return Protection.longer(Protection.longer(protections.byCluster(pod, cache.now()), byOwner), minimumRun);
    }
}
