package io.merapi.scheduler.plugins.overcommit;

import io.merapi.scheduler.framework.EnqueuePlugin;
import io.merapi.scheduler.resources.ResourceVector;

/** Bounds the pods that exist only to wait: use and quota together stay within a multiple of the cluster. */
public record OvercommitPlugin(double factor) implements EnqueuePlugin {
    @Override
    public boolean allowsEnqueue(ResourceVector asked, ResourceVector quota, ResourceVector room, ResourceVector free) {
        return asked.positiveResources()
                .allMatch(resource -> ResourceVector.sum(asked.get(resource), quota.get(resource))
                        <= ResourceVector.sum(free.get(resource), Math.round(room.get(resource) * (factor - 1))));
    }
}
