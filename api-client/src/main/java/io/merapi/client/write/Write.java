package io.merapi.client.write;

import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A request that waits in a {@link Lane} to be sent.
 *
 * @param owner whose write it is, such as a job's UID. Within a lane, owners are served round-robin
 * @param key what it writes. A later write replaces a waiting one with the same key, and two are never in flight
 *     together
 * @param request called just before the write is sent
 * @param onReply called on an event loop, unless the write was replaced, cancelled or dropped
 */
public record Write(Lane lane, String owner, String key, Supplier<Request> request, Consumer<Reply> onReply) {}
