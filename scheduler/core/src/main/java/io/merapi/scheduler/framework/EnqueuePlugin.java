package io.merapi.scheduler.framework;

import io.merapi.scheduler.resources.ResourceVector;

/** Says whether a gang that cannot start yet may have its pods created. Every vote must be yes. */
public interface EnqueuePlugin {
    /** {@code quota} is what has been admitted and is not in use yet. A no must stay a no when more is asked. */
    boolean allowsEnqueue(ResourceVector asked, ResourceVector quota, ResourceVector room, ResourceVector free);
}
