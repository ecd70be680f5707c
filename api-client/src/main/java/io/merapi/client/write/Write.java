package io.merapi.client.write;

import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A request that waits its turn.
 *
 * @param owner whose write it is, such as a job's UID; within a lane, owners take turns
 * @param key what it writes; a later write replaces a waiting one of the same key, and two are never in flight together
 * @param request built when its turn comes
 * @param onReply called on an event loop; not called for a write that was replaced, cancelled or dropped
 */
public record Write(Lane lane, String owner, String key, Supplier<Request> request, Consumer<Reply> onReply) {}
