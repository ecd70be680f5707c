package io.merapi.controller.wiring.queue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.merapi.api.Json;
import io.merapi.api.ObjectRef;
import io.merapi.api.bus.Command;
import io.merapi.api.scheduling.Queue;
import io.merapi.api.scheduling.QueueState;
import io.merapi.client.transport.Request;
import io.merapi.controller.core.facts.QueueStateFacts;
import io.merapi.controller.core.queue.QueueAction;
import io.merapi.controller.core.write.PlannedWrite;
import io.merapi.controller.wiring.write.ObjectRequests;

/**
 * A {@link QueueAction} with the queue and resourceVersion that it was planned from.
 *
 * @param ref the queue
 */
record QueueWrite(ObjectRef ref, String version, QueueAction action) implements PlannedWrite {
    /** The UID of the object that is written: the Command to delete, or else the queue. */
    @Override
    public String key() {
        return action instanceof QueueAction.DeleteCommand deletion
                ? deletion.command().ref().uid()
                : ref.uid();
    }

    @Override
    public String backoffKey() {
        return ref.uid();
    }

    Request request() {
        ObjectNode patch = Json.object();
        ObjectNode metadata = patch.putObject("metadata").put("resourceVersion", version);
        return switch (action) {
            case QueueAction.SetParent(String parent) -> {
                patch.putObject("spec").put("parent", parent);
                yield Request.mergePatch(ObjectRequests.path(Queue.class, ref), patch);
            }
            case QueueAction.MarkClosedByParent(boolean closed) -> {
                metadata.putObject("annotations").put(QueueStateFacts.CLOSED_BY_PARENT, Boolean.toString(closed));
                yield Request.mergePatch(ObjectRequests.path(Queue.class, ref), patch);
            }
            case QueueAction.SetState(QueueState state) ->
                ObjectRequests.patchStatus(
                        Queue.class, ref, version, Json.object().put("state", state.wire()));
            case QueueAction.DeleteCommand deletion ->
                ObjectRequests.delete(Command.class, deletion.command().ref());
        };
    }
}
