package io.merapi.inmemory.faults;

import io.merapi.client.transport.Reply;
import io.merapi.client.transport.Request;
import io.merapi.inmemory.store.Author;
import java.time.Duration;

/** One request that a service has sent, and the means to decide what becomes of it. */
public interface ApiCall {
    Request request();

    Author author();

    /** How long the caller waits for a reply. */
    Duration deadline();

    /**
     * Lets the call take its usual course: it reaches {@link FaultHooks#intercept}, unless the caller has crashed, and
     * the reply returns.
     */
    void proceed();

    /** Has the API server handle the request now. The caller does not get the reply until {@link #replyAfter}. */
    Reply serve();

    /** Delivers a reply, unless the caller has crashed by then. */
    void replyAfter(Duration delay, Reply reply);

    void crashCaller();
}
