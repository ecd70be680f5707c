package io.merapi.controller.core.autogroup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.PlannedWrite;
import org.jspecify.annotations.Nullable;

/** The writes that keep an automatic group or a mirror. */
public sealed interface AutoGroupAction extends PlannedWrite {
    String GROUP = "group";

    /** {@code sample} is the pod that it was modelled on, and {@code warning} what that pod is told once it exists. */
    record Create(
            PodGroup group, ObjectRef sample, @Nullable EventContent warning) implements AutoGroupAction {
        @Override
        public String key() {
            return GROUP;
        }
    }

    record Update(ObjectRef group, ObjectNode patch) implements AutoGroupAction {
        @Override
        public String key() {
            return GROUP;
        }
    }

    record Delete(ObjectRef group) implements AutoGroupAction {
        @Override
        public String key() {
            return GROUP;
        }
    }

    /** Annotates a pod with why its group is refused, or with empty words removes that annotation. */
    record AnnotateRefusal(ObjectRef pod, String message) implements AutoGroupAction {
        public static String keyOf(ObjectRef pod) {
            return "refusal/" + pod.uid();
        }

        @Override
        public String key() {
            return keyOf(pod);
        }
    }

    /** Annotates a pod with its group, and removes the note of a refusal. */
    record AddPodToGroup(ObjectRef pod, String group) implements AutoGroupAction {
        @Override
        public String key() {
            return pod.uid();
        }
    }
}
