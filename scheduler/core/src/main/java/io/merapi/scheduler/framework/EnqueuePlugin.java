package io.merapi.scheduler.framework;

import io.merapi.scheduler.resources.ResourceVector;

/**
 * Decides whether a gang that cannot start yet may still be enqueued, so that its pods are created.
 *
 * <p>Every plugin must allow it. Switch: {@code enableJobEnqueued}.
 */
public non-sealed interface EnqueuePlugin extends Plugin {
    /**
     * If it rejects a request, it must reject every larger one too, because rejections are cached.
     *
     * @param enqueued what the gangs that are already enqueued have asked for and do not use yet
     * @param capacity the capacity of the pools that the gang may use
     * @param free the unused part of that capacity
     */
    boolean allowsEnqueue(
            ResourceVector requested, ResourceVector enqueued, ResourceVector capacity, ResourceVector free);
}
