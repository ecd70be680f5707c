package io.merapi.controller.core.autogroup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.controller.core.write.EventContent;
import io.merapi.controller.core.write.PlannedWrite;
import org.jspecify.annotations.Nullable;

/** A write that maintains an automatic PodGroup, or the copy of another scheduler's PodGroup. */
public sealed interface AutoGroupAction extends PlannedWrite {
    String GROUP = "group";

    /**
     * {@code sample} is the pod that the PodGroup was derived from. It gets the event {@code warning} once the PodGroup
     * exists.
     */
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

    /** Annotates a pod with why the API server refuses its PodGroup. An empty message removes the annotation. */
    record AnnotateRefusal(ObjectRef pod, String message) implements AutoGroupAction {
        public static String keyOf(ObjectRef pod) {
            return "refusal/" + pod.uid();
        }

        @Override
        public String key() {
            return keyOf(pod);
        }
    }

    /** Annotates a pod with the name of its PodGroup, and removes the annotation of an earlier refusal. */
    record AddPodToGroup(ObjectRef pod, String group) implements AutoGroupAction {
        @Override
        public String key() {
            return pod.uid();
        }
    }
}
