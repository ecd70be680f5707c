package io.merapi.scheduler.binding;

import static java.util.Objects.requireNonNull;

import io.merapi.api.GoDurations;
import io.merapi.scheduler.cache.ClusterCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.prebind.AssumedClaims;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Writes the volume and device claims of a gang's assigned pods, like kube-scheduler's PreBind, and waits for them
 * without holding up any other gang.
 */
final class ClaimPreBinder {
    /** A wait for claims is reported only after this long. Most are settled sooner, which saves a write. */
    private static final Duration REPORT_DELAY = Duration.ofSeconds(1);

    /**
     * The pods that can be bound, and the wait reason of the others. The reason is null while there is nothing to
     * report.
     */
    record Outcome(List<PodInfo> ready, @Nullable WaitReason awaited) {}

    private final ClusterCache cache;

    ClaimPreBinder(ClusterCache cache) {
        this.cache = cache;
    }

    Outcome preBind(Gang gang, List<PodInfo> assigned, CurrentCycle cycle) {
        if (assigned.stream()
                .allMatch(
                        pod -> requireNonNull(pod.assignment()).assumedClaims().isEmpty())) {
            return new Outcome(assigned, null);
        }
        BindingState state = BindingState.of(gang);
        Instant earliest = cycle.now();
        Duration timeout = cache.config().volumes().timeout();
        Set<ClaimWrite> due = new HashSet<>();
        List<PodInfo> ready = new ArrayList<>();
        var awaited = new TreeSet<String>();
        for (PodInfo pod : assigned) {
            Instant since = requireNonNull(pod.assignment()).preBindSince(cycle.now());
            earliest = since.isBefore(earliest) ? since : earliest;
            switch (readiness(pod)) {
                case AssumedClaims.Ready _ -> ready.add(pod);
                case AssumedClaims.Lost(String cause) -> cache.writeFailures().backOff(pod, cause, cycle.now());
                case AssumedClaims.Pending pending
                when cycle.isDue(since.plus(timeout), gang) ->
                    cache.writeFailures()
                            .backOff(
                                    pod,
                                    "it waited " + GoDurations.format(timeout) + " for " + pending.awaited(),
                                    cycle.now());
                case AssumedClaims.Pending pending -> {
                    awaited.add(pending.awaited());
                    requireNonNull(pod.assignment()).markClaimsWritten();
                    pending.writes().stream()
                            .filter(write -> due.add(write) && !state.claimWrites.contains(write))
                            .forEach(write -> cycle.add(new Effect.WriteClaim(
                                    write, gang.key(), pod.ref().uid())));
                }
            }
        }
        state.claimWrites = due;
        return new Outcome(
                ready,
                awaited.isEmpty() || !cycle.isDue(earliest.plus(REPORT_DELAY), gang)
                        ? null
                        : new WaitReason(
                                WaitReason.Code.WAITING_FOR_CLAIMS,
                                "it has its nodes, and is waiting for " + awaited.first()));
    }

    void forget(Gang gang) {

        BindingState.of(gang).claimWrites = Set.of();
    }

    private static AssumedClaims.PreBindStatus readiness(PodInfo pod) {
        List<AssumedClaims.PreBindStatus> each = requireNonNull(pod.assignment()).assumedClaims().stream()
                .map(assumedClaims -> assumedClaims.preBindStatus(pod.ref()))
                .toList();
        List<AssumedClaims.Pending> pending = each.stream()
                .filter(AssumedClaims.Pending.class::isInstance)
                .map(AssumedClaims.Pending.class::cast)
                .toList();
        return each.stream()
                .filter(AssumedClaims.Lost.class::isInstance)
                .findFirst()
                .orElse(
                        pending.isEmpty()
                                ? new AssumedClaims.Ready()
                                : new AssumedClaims.Pending(
                                        pending.stream()
                                                .flatMap(one -> one.writes().stream())
                                                .toList(),
                                        pending.getFirst().awaited()));
    }
}
