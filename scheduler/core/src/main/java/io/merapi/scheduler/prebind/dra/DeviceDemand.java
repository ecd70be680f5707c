package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.resources.ResourceVector;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a claim would be charged, before its devices are chosen.
 *
 * @param least of each resource, the least that any allocation would be charged
 * @param alternatives the same if each request took its first subrequest, its second, and so on. A position that no
 *     node could meet is left out
 */
public record DeviceDemand(ResourceVector least, Map<Integer, ResourceVector> alternatives) {
    /** The demand of a claim that could go to the nodes of either. */
    public DeviceDemand orElsewhere(DeviceDemand other) {
        if (equals(other)) {
            return this;
        }
        var both = new TreeMap<>(alternatives);
        other.alternatives.forEach((position, charge) -> both.merge(position, charge, ResourceVector::min));
        return new DeviceDemand(least.min(other.least), both);
    }

    public ResourceVector alternative(int position) {
        return alternatives.getOrDefault(position, least);
    }

    /** Of each resource, the most that any one alternative needs. */
    public ResourceVector ofAnyAlternative() {
        return alternatives.values().stream().reduce(least, ResourceVector::max);
    }
}
