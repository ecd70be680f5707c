package io.merapi.controller.wiring.autogroup;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.fabric8.kubernetes.api.model.Pod;
import io.merapi.api.Json;
import io.merapi.api.Keys;
import io.merapi.api.ObjectRef;
import io.merapi.api.scheduling.PodGroup;
import io.merapi.api.scheduling.PodGroupRefusal;
import io.merapi.client.transport.ApiPath;
import io.merapi.client.transport.Request;
import io.merapi.controller.core.autogroup.AutoGroupAction;
import io.merapi.controller.wiring.write.ObjectRequests;

/** Translates each {@link AutoGroupAction} into its request to the API server. */
final class AutoGroupRequests {
    private AutoGroupRequests() {}

    static Request request(AutoGroupAction action) {
        return switch (action) {
            case AutoGroupAction.Create(PodGroup group, ObjectRef sample, var _) ->
                Request.post(ApiPath.of(PodGroup.class, sample.namespace()), group);
            case AutoGroupAction.Update(ObjectRef group, ObjectNode patch) ->
                Request.mergePatch(ObjectRequests.path(PodGroup.class, group), patch);
            case AutoGroupAction.Delete(ObjectRef group) -> ObjectRequests.delete(PodGroup.class, group);
            case AutoGroupAction.AddPodToGroup(ObjectRef pod, String group) ->
                annotate(pod, Json.object().put(Keys.GROUP_NAME, group).putNull(PodGroupRefusal.ANNOTATION));
            case AutoGroupAction.AnnotateRefusal(ObjectRef pod, String message) ->
                annotate(pod, Json.object().put(PodGroupRefusal.ANNOTATION, message.isEmpty() ? null : message));
        };
    }

    private static Request annotate(ObjectRef pod, ObjectNode annotations) {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").put("uid", pod.uid()).set("annotations", annotations);
        return Request.mergePatch(ObjectRequests.path(Pod.class, pod), patch);
    }
}
