package io.merapi.inmemory.faults;

import io.merapi.client.transport.Reply;
import io.merapi.inmemory.clock.TaskKind;
import io.merapi.inmemory.store.StoredObject;
import java.time.Duration;
import java.util.Optional;

/**
 * Everything that can be slow or go wrong in an in-memory cluster. By default, nothing takes time and nothing fails.
 */
public interface FaultHooks {
    FaultHooks NONE = new FaultHooks() {};

    /** How long after its cause one task of this activity runs. */
    default Duration delay(TaskKind taskKind) {
        return Duration.ZERO;
    }

    /** Called as a service sends a request. It may drop, delay or hold the call. */
    default void transmit(ApiCall call) {
        call.proceed();
    }

    /** Called as a request arrives. It may answer in the API server's place, or check what the request changed. */
    default Reply intercept(ApiCall call) {
        return call.serve();
    }

    /** Called before the API server checks a patch's preconditions. A write to the object here causes a conflict. */
    default void beforePatch(StoredObject object) {}

    /** The message with which the API server forbids a valid binding, as an admission policy might. */
    default Optional<String> bindRefusal(StoredObject pod) {
        return Optional.empty();
    }

    /** Whether a watch loses its pending events, and lists its kind again. Asked before each event is delivered. */
    default boolean relistsWatch() {
        return false;
    }

    /** Whether the watch event that was just delivered is delivered once more. */
    default boolean repeatsWatchEvent() {
        return false;
    }

    /**
     * Whether the garbage collector looks at every object after a change, and not only at the affected ones. It may
     * then delete twice.
     */
    default boolean resyncsGarbageCollector() {
        return false;
    }
}
