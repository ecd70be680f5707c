package io.merapi.scheduler.framework;

/**
 * Decides which queue is served next, like Volcano's QueueOrderFn.
 *
 * <p>The first plugin in file order that does not return 0 decides; then age, then name. Switch: {@code
 * enableQueueOrder}.
 */
public non-sealed interface QueueOrderPlugin extends Plugin {
    /** Negative if {@code a} goes first. */
    int compareQueues(QueueOrderKey a, QueueOrderKey b);

    /**
     * Whether serving one queue can change how two others compare, as when they share an ancestor with it. If not, the
     * queues can be kept in a heap.
     */
    boolean dependsOnOtherQueues();

    /** Whether this plugin is asked before the others, wherever the file lists it. */
    default boolean overridesFileOrder() {
        return false;
    }
}
