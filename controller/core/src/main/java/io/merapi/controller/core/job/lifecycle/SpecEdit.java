package io.merapi.controller.core.job.lifecycle;

import io.merapi.api.Keys;
import io.merapi.api.WireValues;
import io.merapi.api.batch.JobPhase;
import io.merapi.api.batch.JobProgress;
import io.merapi.controller.core.facts.PodGroupStateFacts;
import io.merapi.controller.core.job.state.JobPhases;
import io.merapi.controller.core.job.state.JobPods;
import io.merapi.controller.core.job.state.JobSnapshot;
import io.merapi.controller.core.job.state.StatusReason;
import io.merapi.controller.core.job.state.TaskPods;
import java.util.Map;

/**
 * Carries out an edit of the queue, resources or placement of a job that has never run. All its pods and its PodGroup
 * are deleted before any new one is created. So no gang has pods of both specs, and the new group is enqueued like any
 * other. Only the age passes from the old group to the new one.
 *
 * <p>The scheduler may bind the old pods in the moment of the edit. They are replaced all the same, and use no retry.
 */
public final class SpecEdit {
    /** In status.controlledResources, until the pods and the PodGroup from before the edit are gone. */
    static final String REPLACING = "merapi.io/replacing";

    static final StatusReason REASON = StatusReason.of(
            "Edited", "its queue, resources or placement were edited, so its PodGroup and pods are being replaced");

    private SpecEdit() {}

    /** Whether the stored status says that the job's PodGroup and pods are being replaced. */
    public static boolean isUnderWay(JobSnapshot snapshot) {
        return snapshot.status().controlledResources().containsKey(REPLACING);
    }

    /** The same for the status that is about to be stored. */
    public static boolean isUnderWay(PhaseTransition transition) {
        return transition.controlledResources().containsKey(REPLACING);
    }

    /** Marks all pods for removal, and returns true, for as long as anything from before an edit is left. */
    static boolean replaceOutdated(JobSnapshot snapshot, JobPods jobPods, Map<String, String> controlledResources) {
        PodGroupStateFacts group = snapshot.group();
        boolean replacing = isUnderWay(snapshot)
                ? group != null || jobPods.tasks().stream().anyMatch(TaskPods::hasPods)
                : !JobProgress.hasStarted(snapshot.status()) && hasOutdatedObjects(snapshot);
        if (!replacing) {
            controlledResources.remove(REPLACING);
            return false;
        }
        controlledResources.put(REPLACING, "true");
        if (group != null && JobPhases.isActive(snapshot.phase())) {
            controlledResources.putIfAbsent(Keys.QUEUED_AT, WireValues.formatTime(group.queuedAt()));
        }
        jobPods.tasks().forEach(TaskPods::startOver);
        return true;
    }

    /** A job that is resumed joins the end of its queue, whether or not it was edited before. */
    static void forgetAgeIfStopped(JobPhase phase, Map<String, String> controlledResources) {
        if (!JobPhases.isActive(phase)) {
            controlledResources.remove(Keys.QUEUED_AT);
        }
    }

    private static boolean hasOutdatedObjects(JobSnapshot snapshot) {
        String revision = snapshot.resolved().revision();
        PodGroupStateFacts group = snapshot.group();
        if (group != null
                && !group.syncedAnnotations()
                        .getOrDefault(Keys.SPEC_REVISION, revision)
                        .equals(revision)) {
            return true;
        }
        String uid = snapshot.ref().uid();
        return snapshot.pods().values().stream()
                .anyMatch(pod -> pod.predatesEdit(revision) && pod.jobUid().equals(uid));
    }
}
