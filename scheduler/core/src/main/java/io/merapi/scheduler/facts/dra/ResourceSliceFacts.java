package io.merapi.scheduler.facts.dra;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.resource.v1.ResourcePool;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.util.List;

/**
 * A ResourceSlice.
 *
 * @param node the one node that has its devices, or empty
 * @param sliceCount how many slices make up this generation of its pool
 */
public record ResourceSliceFacts(
        ObjectRef ref,
        String pool,
        long generation,
        long sliceCount,
        String node,
        DeviceNodeSelector nodes,
        List<DeviceFacts> devices)
        implements DraFacts {
    public static ResourceSliceFacts of(ResourceSlice slice) {
        ResourceSliceSpec spec = requireNonNullElse(slice.getSpec(), new ResourceSliceSpec());
        ResourcePool pool = requireNonNullElse(spec.getPool(), new ResourcePool());
        String driver = WireValues.textOr(spec.getDriver(), "");
        String poolName = WireValues.textOr(pool.getName(), "");
        String node = WireValues.textOr(spec.getNodeName(), "");
        return new ResourceSliceFacts(
                ObjectRef.of(slice.getMetadata()),
                driver + "/" + poolName,
                requireNonNullElse(pool.getGeneration(), 0L),
                requireNonNullElse(pool.getResourceSliceCount(), 0L),
                node,
                node.isEmpty() ? nodesOfSharedSlice(spec) : DeviceNodeSelector.node(node),
                WireValues.listOrEmpty(spec.getDevices()).stream()
                        // This scheduler does not wait for binding conditions, so it never allocates a device that has
                        // any.
                        .filter(device -> WireValues.listOrEmpty(device.getBindingConditions())
                                .isEmpty())
                        .map(device -> DeviceFacts.of(driver, poolName, device))
                        .toList());
    }

    /** A slice that selects nodes in an unsupported way, such as for each device, matches no node. */
    private static DeviceNodeSelector nodesOfSharedSlice(ResourceSliceSpec spec) {
        if (Boolean.TRUE.equals(spec.getAllNodes())) {
            return DeviceNodeSelector.EVERYWHERE;
        }
        DeviceNodeSelector selected = DeviceNodeSelector.of(spec.getNodeSelector());
        return selected.terms().size() == 1 ? selected : DeviceNodeSelector.NOWHERE;
    }
}
