package io.merapi.scheduler.binding;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.merapi.api.Backoff;
import io.merapi.api.GoDurations;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.GangPods;
import io.merapi.scheduler.cache.PodCache;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.framework.Framework;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Evicts the bound pods of a gang that a failed bind or a crash has left partial for too long, so that half a gang
 * never keeps capacity.
 */
public final class PartialGangTimeout {
    /** Keeps a gang whose binds fail every time from taking its capacity straight back. */
    private static final Backoff BACKOFF = new Backoff(Duration.ofSeconds(10), Duration.ofMinutes(10));

    private final Framework framework;

    private final PodCache pods;

    public PartialGangTimeout(Framework framework, PodCache pods) {
        this.pods = pods;
        this.framework = framework;
    }

    public void reconcile(Gang gang, CurrentCycle cycle) {
        BindingState state = BindingState.of(gang);
        GangPods gangPods = gang.pods();
        finishEviction(gang, cycle);
        if (gang.lifecycle().update()) {
            state.releases = 0;
        }
        // A gang whose vGPU pods are bound in turn has the rest of its capacity, and that wait has its own bound.
        if (state.awaitsDevicePlugin || gang.lifecycle().wasFullyBound() || gangPods.count(PodStage.PLACED) == 0) {
            state.partialSince = null;
        } else if (gang.isPartial()) {
            state.partialSince = requireNonNullElse(state.partialSince, cycle.now());
            if (cycle.isDue(state.partialSince.plus(framework.partialGangTimeout()), gang)
                    && gangPods.count(PodStage.ASSUMED) == 0) {
                release(gang, cycle);
            }
        }
    }

    /**
     * An eviction first marks its pods and then deletes them. If a crash or a failed write came in between, this
     * finishes it, and takes the rest of the gang if that would be left partial.
     */
    private void finishEviction(Gang gang, CurrentCycle cycle) {
        if (gang.pods().markedForEviction().isEmpty()
                || gang.pods().in(PodStage.CONFIRMED).stream()
                        .flatMap(pod -> Stream.ofNullable(pod.evictionFailure()))
                        .anyMatch(failed -> !cycle.isDue(failed.retryAt(), gang))) {
            return;
        }
        List<PodInfo> victims = new ArrayList<>(gang.pods().markedForEviction());
        String message = requireNonNull(victims.getFirst().facts().preemption().eviction())
                .text();
        boolean wasPartial = gang.isPartial();
        victims.forEach(pods::markVictim);
        List<PodInfo> rest = gang.pods().in(PodStage.CONFIRMED);
        if (!wasPartial
                && gang.isPartial()
                && rest.stream().allMatch(pod -> framework.protections().unconditional(pod.facts()) == null)) {
            rest.forEach(pods::markVictim);
            victims.addAll(rest);
        }
        cycle.evict(gang, victims, message);
    }

    private void release(Gang gang, CurrentCycle cycle) {
        List<PodInfo> victims = gang.pods().in(PodStage.CONFIRMED);
        if (victims.stream().anyMatch(pod -> framework.protections().unconditional(pod.facts()) != null)) {
            return;
        }
        gang.hold().release();
        victims.forEach(pods::markVictim);
        cycle.evict(gang, victims, explanation());
        BindingState state = BindingState.of(gang);
        state.partialSince = null;
        state.backoffUntil = cycle.now().plus(BACKOFF.after(++state.releases));
    }

    /** Null unless the gang was released and must still wait. */
    public @Nullable WaitReason backoff(Gang gang, CurrentCycle cycle) {
        return cycle.isDue(BindingState.of(gang).backoffUntil, gang)
                ? null
                : new WaitReason(WaitReason.Code.GANG_RELEASED, explanation() + "; it will be tried again");
    }

    private String explanation() {
        return "only part of the gang could be bound within " + GoDurations.format(framework.partialGangTimeout())
                + ", so that part was released";
    }
}
