package io.merapi.scheduler.status;

import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.StatusWriteCache;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes the condition PodScheduled=False, with the wait reason, on the pods that wait. */
public final class PodConditionUpdater {

    /** The wait reason that a gang's pods were last given. They are all looked at again only when it changes. */
    private static final class LastReported implements FeatureStates.State {
        @Nullable
        WaitReason reason;
    }

    private PodConditionUpdater() {}

    public static void report(Gang gang, @Nullable WaitReason reason, CurrentCycle cycle) {
        LastReported last = gang.featureStates().get(LastReported.class, LastReported::new);
        Set<PodInfo> unreported = gang.pods().unreported();
        if (reason != null && !reason.equals(last.reason)) {
            unreported.addAll(gang.pods().in(PodStage.UNPLACED));
        }
        last.reason = reason;
        unreported.removeIf(pod -> report(pod, gang, reason, cycle));
    }

    /** Returns false if the write has to wait for a back-off. */
    private static boolean report(PodInfo pod, Gang gang, @Nullable WaitReason reason, CurrentCycle cycle) {
        PodGroupRefusal refusal = gang.facts() == null ? pod.facts().groupRefusal() : null;
        UnschedulableCondition report = refusal != null ? reportOf(refusal) : reportOf(pod, reason);
        if (report == null) {
            return true;
        }
        StatusWriteCache<UnschedulableCondition> writes = pod.statusWrites();
        writes.observe(pod.facts().unschedulableCondition());
        if (report.equals(writes.expected())) {
            return true;
        }
        if (!cycle.isDue(writes.nextWrite(Duration.ZERO), gang)) {
            return false;
        }
        writes.sent(report, cycle.now());
        cycle.add(new Effect.MarkPodUnschedulable(
                pod.ref(), gang.key(), pod.facts().resourceVersion(), report));
        return true;
    }

    private static @Nullable UnschedulableCondition reportOf(PodInfo pod, @Nullable WaitReason ofGang) {
        PodInfo.WriteFailure writeFailure = pod.bindFailure();
        if (writeFailure != null && pod.stage() != PodStage.WAITING) {
            return new UnschedulableCondition(
                    WaitReason.Code.BIND_REFUSED.forPods(), "the pod could not be bound: " + writeFailure.cause());
        }
        if (ofGang == null
                || (pod.stage() == PodStage.ASSIGNED && !ofGang.code().appliesToAssignedPods())) {
            return null;
        }
        WaitReason reason = ofGang.of(pod.podSetKey());
        return new UnschedulableCondition(reason.code().forPods(), reason.text());
    }

    private static UnschedulableCondition reportOf(PodGroupRefusal refusal) {
        WaitReason.Code code = switch (refusal.cause()) {
            case QUEUE_NOT_FOUND -> WaitReason.Code.QUEUE_NOT_FOUND;
            case QUEUE_NOT_OPEN -> WaitReason.Code.QUEUE_NOT_OPEN;
            case NAMESPACE_NOT_ALLOWED -> WaitReason.Code.NAMESPACE_NOT_ALLOWED;
            case PRIORITY_CLASS_NOT_ALLOWED -> WaitReason.Code.PRIORITY_CLASS_NOT_ALLOWED;
            case OTHER -> WaitReason.Code.POD_GROUP_REFUSED;
        };
        return new UnschedulableCondition(code.forPods(), refusal.message());
    }
}
