package io.merapi.scheduler.status;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodStage;
import io.merapi.scheduler.cache.WaitReason;
import io.merapi.scheduler.facts.GangOwner;
import io.merapi.scheduler.facts.PodGroupFacts;
import io.merapi.scheduler.framework.Framework;
import org.jspecify.annotations.Nullable;

/** Adds to a wait reason the setting of the gang's Deployment or StatefulSet that keeps it waiting. */
final class OwnerAdvice {
    private OwnerAdvice() {}

    static @Nullable WaitReason addTo(@Nullable WaitReason reason, Gang gang, Framework framework) {
        PodGroupFacts group = gang.facts();
        if (reason == null || group == null) {
            return reason;
        }
        String advice = advice(reason, gang, group.spec().owner(), framework);
        return advice.isEmpty()
                ? reason
                : reason.withNote(reason.note().isEmpty() ? advice : advice + "; " + reason.note());
    }

    private static String advice(WaitReason reason, Gang gang, GangOwner owner, Framework framework) {
        // Without a pod that waits, the StatefulSet may be about to create the last one that the gang needs.
        if (owner.createsPodsInOrder()
                && reason.code() == WaitReason.Code.NOT_ENOUGH_TASKS
                && gang.pods().count(PodStage.UNPLACED) > 0) {
            return "the gang can never form, because an OrderedReady StatefulSet creates its next pod only when the last"
                    + " is ready; create " + owner.workload() + " again with podManagementPolicy: Parallel";
        }
        if (owner.surges() && OldPods.areInTheWay(gang, reason, framework)) {
            // The message gives no number, because each change of it would be written to every waiting pod.
            return "the rolling update of " + owner.workload() + " keeps its old pods, and their resources, until new"
                    + " ones are ready; to stop old pods first, set maxSurge: 0, and maxUnavailable to the number of"
                    + " new pods that wait";
        }
        return "";
    }
}
