package io.merapi.scheduler.decide;

import static java.util.Objects.requireNonNull;

import io.merapi.api.GoDurations;
import io.merapi.scheduler.claims.ClaimWrite;
import io.merapi.scheduler.claims.Grant;
import io.merapi.scheduler.model.Cluster;
import io.merapi.scheduler.model.Gang;
import io.merapi.scheduler.model.Member;
import io.merapi.scheduler.model.Progress;
import io.merapi.scheduler.model.Wait;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Has the volumes and devices of a gang's seated pods written down, and waits for them without holding up any other gang. */
final class Preparations {
    /** Most claims are settled before anyone could read that they were waited for. */
    private static final Duration UNSAID = Duration.ofSeconds(1);

    /** {@code awaited} is null while there is nothing to tell. */
    record Outcome(List<Member> ready, @Nullable Wait awaited) {}

    private final Cluster cluster;

    Preparations(Cluster cluster) {
        this.cluster = cluster;
    }

    Outcome advance(Gang gang, List<Member> seated, Round round) {
        if (seated.stream().allMatch(pod -> requireNonNull(pod.seat()).grants().isEmpty())) {
            return new Outcome(seated, null);
        }
        Progress progress = gang.progress();
        Instant earliest = round.now();
        Duration timeout = cluster.config().volumes().timeout();
        Set<ClaimWrite> due = new HashSet<>();
        List<Member> ready = new ArrayList<>();
        var awaited = new TreeSet<String>();
        for (Member pod : seated) {
            Instant since = requireNonNull(pod.seat()).preparingSince(round.now());
            earliest = since.isBefore(earliest) ? since : earliest;
            switch (readiness(pod)) {
                case Grant.Ready _ -> ready.add(pod);
                case Grant.Lost(String cause) -> cluster.writeFailures().refuse(pod, cause, round.now());
                case Grant.Pending pending
                when round.isDue(since.plus(timeout), gang) ->
                    cluster.writeFailures()
                            .refuse(
                                    pod,
                                    "it waited " + GoDurations.format(timeout) + " for " + pending.awaited(),
                                    round.now());
                case Grant.Pending pending -> {
                    awaited.add(pending.awaited());
                    requireNonNull(pod.seat()).noteClaimsWritten();
                    pending.writes().stream()
                            .filter(write -> due.add(write) && !progress.claimWrites.contains(write))
                            .forEach(write -> round.add(new Effect.WriteClaim(
                                    write, gang.key(), pod.ref().uid())));
                }
            }
        }
        progress.claimWrites = due;
        return new Outcome(
                ready,
                awaited.isEmpty() || !round.isDue(earliest.plus(UNSAID), gang)
                        ? null
                        : new Wait(
                                Wait.Reason.WAITING_FOR_CLAIMS,
                                "it has its nodes, and is waiting for " + awaited.first()));
    }

    void forget(Gang gang) {

        gang.progress().claimWrites = Set.of();
    }

    private static Grant.Readiness readiness(Member pod) {
        List<Grant.Readiness> each = requireNonNull(pod.seat()).grants().stream()
                .map(grant -> grant.readiness(pod.ref()))
                .toList();
        List<Grant.Pending> pending = each.stream()
                .filter(Grant.Pending.class::isInstance)
                .map(Grant.Pending.class::cast)
                .toList();
        return each.stream()
                .filter(Grant.Lost.class::isInstance)
                .findFirst()
                .orElse(
                        pending.isEmpty()
                                ? new Grant.Ready()
                                : new Grant.Pending(
                                        pending.stream()
                                                .flatMap(one -> one.writes().stream())
                                                .toList(),
                                        pending.getFirst().awaited()));
    }
}
