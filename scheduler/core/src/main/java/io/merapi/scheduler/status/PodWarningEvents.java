package io.merapi.scheduler.status;

import io.merapi.api.WireValues;
import io.merapi.scheduler.cache.AvoidedNodeCache;
import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodInfo;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.feature.CurrentCycle;
import io.merapi.scheduler.plan.Effect;
import java.time.Duration;

/** Records warning events on pods: for one that names another scheduler, and for one that its kubelet rejected. */
final class PodWarningEvents {
    /** A bound pod that is older than this got its warning from an earlier scheduler process. */
    private static final Duration NEW = Duration.ofMinutes(1);

    private PodWarningEvents() {}

    static void reportOtherSchedulers(Gang gang, CurrentCycle cycle) {
        if (gang.facts() != null && !gang.expectedPods().isVcjob()) {
            gang.pods().takeOfOtherSchedulers().forEach(pod -> warnOfOtherScheduler(pod, gang, cycle));
        }
    }

    /**
     * Most replacements start elsewhere without waiting, and so get no condition. An event says why their node is
     * avoided.
     */
    static void reportRejections(AvoidedNodeCache avoided, CurrentCycle cycle) {
        avoided.takeUnreported()
                .forEach((pod, node) -> cycle.add(new Effect.RecordPodWarning(
                        pod,
                        WaitReason.Code.REJECTED_BY_NODE.wire(),
                        "its kubelet rejected the pod, so pods with the same requests and constraints avoid "
                                + node.describe())));
        avoided.nextEnd().ifPresent(cycle::wakeBy);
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
}
