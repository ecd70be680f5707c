package io.merapi.scheduler.framework;

import io.merapi.scheduler.cache.Gang;
import io.merapi.scheduler.cache.PodSetKey;

/**
 * Orders the pending pods of one gang, like Volcano's TaskOrderFn.
 *
 * <p>The first plugin in file order that does not return 0 decides; then the task's name. Switch: {@code
 * enableTaskOrder}.
 */
public non-sealed interface TaskOrderPlugin extends Plugin {
    /** Negative if {@code a} goes first. */
    int compareTasks(Gang gang, PodSetKey a, PodSetKey b);

    /** Whether this plugin is asked before the others, wherever the file lists it. */
    default boolean overridesFileOrder() {
        return false;
    }
}
