package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Backoff;
import io.merapi.api.GoDurations;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.Roster;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.plugins.Policy;
import java.time.Duration;
import java.util.List;

/** Follows whether a gang is whole, and releases one that a refused bind or a crash left partial for too long. */
final class Stranding {
    /** Keeps a gang that is refused every time from taking its room straight back. */
    private static final Backoff REST = new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(10));

    private final Policy policy;

    Stranding(Policy policy) {
        this.policy = policy;
    }

    void update(Gang gang, Round round) {
        Progress progress = gang.progress();
        Roster roster = gang.roster();
        boolean placed = roster.count(Stage.PLACED) > 0;
        // A pod may fail before the last of its gang is seen bound.
        boolean allStarted = placed
                && roster.refused().isEmpty()
                && gang.started() >= gang.minimum().total()
                && roster.count(Stage.FAILED) > 0;
        if (gang.facts() != null && (allStarted || gang.missing(Stage.CONFIRMED).isMet())) {
            progress.whole = true;
            progress.releases = 0;
        } else if (!placed) {
            progress.whole = false;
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

    private void release(Gang gang, Round round) {
        List<Member> victims = gang.roster().in(Stage.CONFIRMED);
        if (victims.stream().anyMatch(pod -> !pod.facts().ours() || policy.protects(pod.facts()))) {
            return;
        }
        gang.hold().release();
        for (Member pod : victims) {
            gang.evict(pod);
            round.add(new Effect.Evict(pod.ref(), gang.key(), explanation()));
        }
        Progress progress = gang.progress();
        progress.strandedSince = null;
        progress.restUntil = round.now().plus(REST.after(++progress.releases));
    }

    String explanation() {
        return "only part of the gang could be bound within " + GoDurations.format(policy.releaseAfter())
                + ", so that part was released";
    }
}
