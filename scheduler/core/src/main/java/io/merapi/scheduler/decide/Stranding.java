package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Backoff;
import io.merapi.api.GoDurations;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Pods;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.Roster;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.plugins.Policy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Follows whether a gang is whole, and releases one that a refused bind or a crash left partial for too long. */
final class Stranding {
    /** Keeps a gang that is refused every time from taking its room straight back. */
    private static final Backoff REST = new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(10));

    private final Policy policy;

    private final Pods pods;

    Stranding(Policy policy, Pods pods) {
        this.pods = pods;
        this.policy = policy;
    }

    void update(Gang gang, Round round) {
        Progress progress = gang.progress();
        Roster roster = gang.roster();
        finishEviction(gang, round);
        gang.startedMinimum().follow();
        boolean growing = gang.startedMinimum().isGrowing() && roster.count(Stage.ASSUMED) == 0;
        boolean placed = roster.count(Stage.PLACED) > 0;
        // A pod may fail before the last of its gang is seen bound.
        boolean allStarted = placed
                && roster.refused().isEmpty()
                && gang.started() >= gang.minimum().total()
                && roster.count(Stage.FAILED) > 0;
        if (gang.facts() != null
                && (allStarted || growing || gang.missing(Stage.CONFIRMED).isMet())) {
            progress.whole = true;
            progress.hasRun = progress.hasRun
                    || gang.missing(Set.of(Stage.RUNNING)).isMet()
                    || (growing && roster.count(Stage.BOUND) == 0);
            progress.releases = 0;
        } else if (!placed) {
            progress.whole = false;
            progress.hasRun = false;
            progress.startedAt = null;
        }
        if (progress.whole || !placed) {
            progress.strandedSince = null;
        } else if (gang.isPartial()) {
            progress.strandedSince = requireNonNullElse(progress.strandedSince, round.now());
            if (round.isDue(progress.strandedSince.plus(policy.releaseAfter()), gang)
                    && roster.count(Stage.ASSUMED) == 0) {
                release(gang, round);
            }
        }
    }

    /** A crash or a failed write may have come between the marks and the deletions. What was begun is finished, and whole. */
    private void finishEviction(Gang gang, Round round) {
        if (gang.roster().condemned().isEmpty()
                || gang.roster().in(Stage.CONFIRMED).stream()
                        .flatMap(pod -> Stream.ofNullable(pod.failedEviction()))
                        .anyMatch(failed -> !round.isDue(failed.retryAt(), gang))) {
            return;
        }
        List<Member> victims = new ArrayList<>(gang.roster().condemned());
        boolean wasPartial = gang.isPartial();
        victims.forEach(pods::evict);
        List<Member> rest = gang.roster().in(Stage.CONFIRMED);
        if (!wasPartial
                && gang.isPartial()
                && rest.stream().allMatch(pod -> policy.protections().absolute(pod.facts()) == null)) {
            rest.forEach(pods::evict);
            victims.addAll(rest);
        }
        round.evict(gang, victims, "its eviction had begun, and is now finished", false);
    }

    private void release(Gang gang, Round round) {
        List<Member> victims = gang.roster().in(Stage.CONFIRMED);
        if (victims.stream().anyMatch(pod -> policy.protections().absolute(pod.facts()) != null)) {
            return;
        }
        gang.hold().release();
        victims.forEach(pods::evict);
        round.evict(gang, victims, explanation(), false);
        Progress progress = gang.progress();
        progress.strandedSince = null;
        progress.restUntil = round.now().plus(REST.after(++progress.releases));
    }

    String explanation() {
        return "only part of the gang could be bound within " + GoDurations.format(policy.releaseAfter())
                + ", so that part was released";
    }
}
