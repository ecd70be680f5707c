package io.merapi.controller.wiring.autogroup;

import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.client.runtime.ObjectLog;
import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.wiring.write.WriteSender;

/** Reports why a pod has no PodGroup, or why a PodGroup is out of date, in the log and as a Warning event. */
record AutoGroupWarnings(WriteSender writes) {
    private static final ObjectLog POD_LOG = ObjectLog.of(AutoGroupWarnings.class, "Pod");
    private static final ObjectLog POD_GROUP_LOG = ObjectLog.of(AutoGroupWarnings.class, "PodGroup");
    private static final String REASON = "PodGroupError";

    void writeFailed(AutoGroupAction action, String failure) {
        switch (action) {
            case AutoGroupAction.Create create -> onPod(create.sample(), "cannot create its PodGroup: " + failure);
            case AutoGroupAction.AddPodToGroup add -> onPod(add.pod(), "cannot add it to its PodGroup: " + failure);
            case AutoGroupAction.AnnotateRefusal note ->
                onPod(note.pod(), "cannot note on it why its PodGroup is refused: " + failure);
            case AutoGroupAction.Update update ->
                onPodGroup(update.group(), "cannot bring it up to date with its owner: " + failure);
            case AutoGroupAction.Delete delete -> onPodGroup(delete.group(), "cannot delete it: " + failure);
        }
    }

    void onPod(ObjectRef pod, String message) {
        POD_LOG.warn(pod, message);
        writes.recordEvent(Pod.class, pod, EventContent.warning(REASON, message));
    }

    private void onPodGroup(ObjectRef group, String message) {
        POD_GROUP_LOG.warn(group, message);
        writes.recordEvent(PodGroup.class, group, EventContent.warning(REASON, message));
    }
}
