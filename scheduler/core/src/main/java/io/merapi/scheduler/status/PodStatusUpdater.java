package io.merapi.scheduler.status;

import static java.util.Objects.requireNonNull;

import io.merapi.api.WireValues;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.scheduler.cache.AvoidedNodeCache;
import io.merapi.scheduler.cache.FeatureStates;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodQueueCharges;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.StatusWriteCache;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.pod.UnschedulableCondition;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import io.merapi.scheduler.queueing.GangQueueingState;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Writes to pods: the condition PodScheduled=False while they wait, warning events, and a queue charge that no Binding
 * has recorded.
 */
public final class PodStatusUpdater {
    /** A bound pod that is older than this got its warning from an earlier scheduler process. */
    private static final Duration NEW = Duration.ofMinutes(1);

    /** The wait reason that a gang's pods were last given. They are all looked at again only when it changes. */
    private static final class LastReported implements FeatureStates.State {
        @Nullable
        WaitReason reason;
    }

    private PodStatusUpdater() {}

    public static void report(Gang gang, CurrentCycle cycle) {
        WaitReason reason = GangQueueingState.of(gang).waitReason();
        LastReported last = gang.featureStates().get(LastReported.class, LastReported::new);
        Set<PodInfo> unreported = gang.pods().unreported();
        if (reason != null && !reason.equals(last.reason)) {
            unreported.addAll(gang.pods().in(PodStage.UNPLACED));
        }
        last.reason = reason;
        unreported.removeIf(pod -> report(pod, gang, cycle));
        if (gang.facts() != null && !gang.expectedPods().isVcjob()) {
            gang.pods().takeOfOtherSchedulers().forEach(pod -> warnOfOtherScheduler(pod, gang, cycle));
        }
    }

    /** Writes its queue and group on each pod for which a new scheduler would otherwise find others. */
    public static void recordCharges(PodQueueCharges podQueueCharges, CurrentCycle cycle) {
        for (PodInfo pod : podQueueCharges.takeUnrecorded(cycle.now())) {
            Gang gang = requireNonNull(pod.gang());
            cycle.add(new Effect.AnnotateBoundPod(pod.ref(), gang.key(), pod.boundQueue(), gang.name()));
        }
        podQueueCharges.nextDue().ifPresent(cycle::wakeBy);
    }

    /**
     * Most replacements start elsewhere without waiting, and so get no condition. An event says why their node is
     * avoided.
     */
    public static void reportRejections(AvoidedNodeCache avoidedNodeCache, CurrentCycle cycle) {
        avoidedNodeCache
                .takeUnreported()
                .forEach((pod, node) -> cycle.add(new Effect.RecordPodWarning(
                        pod,
                        WaitReason.Code.REJECTED_BY_NODE.wire(),
                        "its kubelet rejected the pod, so pods with the same requests and constraints avoid "
                                + node.describe())));
        avoidedNodeCache.nextEnd().ifPresent(cycle::wakeBy);
    }

    /** The pod's condition is the other scheduler's to write, so it gets an event. */
    private static void warnOfOtherScheduler(PodInfo pod, Gang gang, CurrentCycle cycle) {
        if (pod.stage() == PodStage.OTHER_SCHEDULER
                || pod.facts().created().plus(NEW).isAfter(cycle.now())) {
            cycle.add(new Effect.RecordPodWarning(
                    pod.ref(),
                    WaitReason.Code.OTHER_SCHEDULER.wire(),
                    "the pod names PodGroup " + WireValues.quote(gang.name()) + " but the scheduler "
                            + WireValues.quote(pod.facts().otherScheduler())
                            + ", which does not heed its gang or its queue; set its schedulerName"));
        }
    }

    /** Returns false if the write has to wait for a back-off. */
    private static boolean report(PodInfo pod, Gang gang, CurrentCycle cycle) {
        PodGroupRefusal refusal = gang.facts() == null ? pod.facts().groupRefusal() : null;
        UnschedulableCondition report = refusal != null
                ? reportOf(refusal)
                : reportOf(pod, GangQueueingState.of(gang).waitReason());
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
            case OTHER -> WaitReason.Code.POD_GROUP_REFUSED;
        };
        return new UnschedulableCondition(code.forPods(), refusal.message());
    }
}
