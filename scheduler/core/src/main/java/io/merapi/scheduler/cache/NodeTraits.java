package io.merapi.scheduler.cache;

import io.merapi.api.placement.NodeTaint;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.List;
import java.util.Map;

/** All that distinguishes one empty node from another. Labels that no pod refers to are left out. */
public record NodeTraits(Map<String, String> labels, List<NodeTaint> taints, ResourceVector allocatable) {
    /** The fraction of a resource that would be in use with the pod added. */
    public double fullness(int resource, ResourceVector used, Shape pod) {
        long size = allocatable.get(resource);
        return size == 0
                ? 0
                : Math.min(1, (double) (used.get(resource) + pod.request().get(resource)) / size);
    }
}
