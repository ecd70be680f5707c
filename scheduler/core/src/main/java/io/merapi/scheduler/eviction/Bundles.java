package io.merapi.scheduler.eviction;

import io.merapi.scheduler.config.ActionSettings;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.GangFailure;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Pool;
import io.merapi.scheduler.model.QueueAccount;
import io.merapi.scheduler.model.Stage;
import io.merapi.scheduler.plugins.Policy;
import io.merapi.scheduler.plugins.Protections;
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
record Bundles(Cluster cluster, Policy policy, Claimant claimant, Consumer<Instant> reminders) {
    /** Cheapest first. A gang is left alone while its binds are on the way, and while others are being evicted for it. */
    List<Bundle> of(List<Candidate> candidates) {
        List<Bundle> bundles = new ArrayList<>();
        Set<Pool> pools = new HashSet<>(claimant.contest().pools());
        Set<QueueAccount> limits = claimant.queue().lineage().stream()
                .filter(queue -> !queue.capability().isEmpty())
                .collect(Collectors.toSet());
        for (Candidate candidate : candidates) {
            Gang gang = candidate.gang();
            if (gang.roster().count(Stage.ASSUMED) == 0 && gang.progress().takeover == null) {
                boolean sharesLimit = !limits.isEmpty()
                        && candidate.queue().lineage().stream().anyMatch(limits::contains);
                Predicate<Member> ofUse = pod -> candidate.includes(pod)
                        && (sharesLimit
                                || pools.contains(Bundle.seat(pod).node().pool()));
                GangFailure.handle(gang, () -> divide(candidate, ofUse, bundles));
            }
        }
        bundles.sort(Bundle.CHEAPEST_FIRST);
        return bundles;
    }

    private void divide(Candidate candidate, Predicate<Member> ofUse, List<Bundle> into) {
        Gang gang = candidate.gang();
        // Of like pods, the one with the highest index goes first.
        List<Member> pods = gang.roster().in(Stage.CONFIRMED).stream()
                .sorted(Member.ORDER.reversed())
                .toList();
        if (pods.stream().noneMatch(ofUse)) {
            return;
        }
        if (gang.surplus() > 0) {
            pods.stream()
                    .filter(pod -> ofUse.test(pod) && gang.canSpare(pod))
                    .forEach(pod -> into.add(bundle(candidate, List.of(pod), false)));
        }
        if (candidate.ground() != Ground.JOB_SHARE) {
            into.add(bundle(candidate, pods, true));
        }
    }

    private Bundle bundle(Candidate candidate, List<Member> pods, boolean whole) {
        QueueAccount queue = candidate.queue();
        double work = 0;
        for (Member pod : pods) {
            work += (1
                            + Math.max(
                                    0,
                                    cluster.now().getEpochSecond() - pod.since().getEpochSecond()))
                    * Bundle.seat(pod).request().dominantShare(cluster.nodes().allocatable(), _ -> true);
        }
        var level = new Bundle.Level(
                whole,
                candidate.ground(),
                claimant.queue().parent() == null
                        ? 0
                        : claimant.queue().lineageApartFrom(queue).size(),
                queue.terms().priority(),
                cluster.gangs().priority(candidate.gang()),
                whole ? 0 : pods.getFirst().facts().priority());
        return new Bundle(candidate, pods, level, work, shield(candidate.gang(), candidate.ground(), pods, whole));
    }

    private @Nullable String shield(Gang gang, Ground ground, List<Member> pods, boolean whole) {
        for (Member pod : pods) {
            QueueAccount queue = Bundle.seat(pod).queue();
            if (ground != Ground.OVERRUN
                    && queue != null
                    && !queue.equals(claimant.queue())
                    && !queue.terms().manners().reclaimable()) {
                return "reclaimable: false on queue \"" + queue.name() + "\"";
            }
            Protections.Shield shield = policy.protections().of(pod, gang, cluster.now());
            if (shield != null) {
                Optional.ofNullable(shield.until()).ifPresent(reminders);
                return shield.setting();
            }
        }
        ActionSettings settings = policy.config().settings();
        boolean wholeGangs = ground == Ground.OVERRUN
                || (ground == Ground.QUEUE_SHARE ? settings.reclaim() : settings.preempt()).wholeGangs();
        return whole && !wholeGangs ? "their gangs' minimums, under allowWholeBundle: false" : null;
    }
}
