package io.merapi.scheduler.binding;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Backoff;
import io.merapi.api.GoDurations;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangPods;
import io.merapi.scheduler.cache.PodCache;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.Progress;
import io.merapi.scheduler.feature.CycleState;
import io.merapi.scheduler.framework.Framework;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Follows whether a gang is whole, and releases one that a refused bind or a crash left partial for too long. */
public final class PartialGangTimeout {
    /** Keeps a gang that is refused every time from taking its room straight back. */
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(10));

    private final Framework framework;

    private final PodCache podCache;

    public PartialGangTimeout(Framework framework, PodCache podCache) {
        this.podCache = podCache;
        this.framework = framework;
    }

    public void reconcile(Gang gang, CycleState cycle) {
        Progress progress = gang.progress();
        GangPods gangPods = gang.pods();
        finishEviction(gang, cycle);
        gang.startedMinimum().onPodsChanged();
        boolean growing = gang.startedMinimum().isGrowing() && gangPods.count(PodStage.ASSUMED) == 0;
        boolean placed = gangPods.count(PodStage.PLACED) > 0;
        // A pod may fail before the last of its gang is seen bound.
        boolean allStarted = placed
                && gangPods.withBindFailure().isEmpty()
                && gang.startedPods() >= gang.minimum().total()
                && gangPods.count(PodStage.FAILED) > 0;
        if (gang.facts() != null
                && (allStarted || growing || gang.missing(PodStage.CONFIRMED).isMet())) {
            progress.whole = true;
            progress.hasRun = progress.hasRun
                    || gang.missing(Set.of(PodStage.RUNNING)).isMet()
                    || (growing && gangPods.count(PodStage.BOUND) == 0);
            progress.releases = 0;
        } else if (!placed) {
            progress.whole = false;
            progress.hasRun = false;
            progress.startedAt = null;
        }
        if (progress.whole || !placed) {
            progress.strandedSince = null;
        } else if (gang.isPartial()) {
            progress.strandedSince = requireNonNullElse(progress.strandedSince, cycle.now());
            if (cycle.isDue(progress.strandedSince.plus(framework.partialGangTimeout()), gang)
                    && gangPods.count(PodStage.ASSUMED) == 0) {
                release(gang, cycle);
            }
        }
    }

    /** A crash or a failed write may have come between the marks and the deletions. What was begun is finished, and whole. */
    private void finishEviction(Gang gang, CycleState cycle) {
        if (gang.pods().markedForEviction().isEmpty()
                || gang.pods().in(PodStage.CONFIRMED).stream()
                        .flatMap(pod -> Stream.ofNullable(pod.evictionFailure()))
                        .anyMatch(failed -> !cycle.isDue(failed.retryAt(), gang))) {
            return;
        }
        List<PodInfo> victims = new ArrayList<>(gang.pods().markedForEviction());
        boolean wasPartial = gang.isPartial();
        victims.forEach(podCache::markVictim);
        List<PodInfo> rest = gang.pods().in(PodStage.CONFIRMED);
        if (!wasPartial
                && gang.isPartial()
                && rest.stream().allMatch(pod -> framework.protections().unconditional(pod.facts()) == null)) {
            rest.forEach(podCache::markVictim);
            victims.addAll(rest);
        }
        cycle.evict(gang, victims, "its eviction had begun, and is now finished", false);
    }

    private void release(Gang gang, CycleState cycle) {
        List<PodInfo> victims = gang.pods().in(PodStage.CONFIRMED);
        if (victims.stream().anyMatch(pod -> framework.protections().unconditional(pod.facts()) != null)) {
            return;
        }
        gang.hold().release();
        victims.forEach(podCache::markVictim);
        cycle.evict(gang, victims, explanation(), false);
        Progress progress = gang.progress();
        progress.strandedSince = null;
        progress.restUntil = cycle.now().plus(BACKOFF.after(++progress.releases));
    }

    public String explanation() {
        return "only part of the gang could be bound within " + GoDurations.format(framework.partialGangTimeout())
                + ", so that part was released";
    }
}
