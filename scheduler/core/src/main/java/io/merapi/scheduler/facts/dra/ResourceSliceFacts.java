package io.merapi.scheduler.facts.dra;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.resource.v1.ResourcePool;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSliceSpec;
import io.merapi.api.ObjectRef;
import io.merapi.api.WireValues;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A ResourceSlice.
 *
 * @param pool as {@link DeviceId#qualifiedPool}
 * @param sliceCount how many slices make up this generation of its pool
 * @param node the one node that has its devices, or empty
 * @param nodes null if each device names its own nodes
 */
public record ResourceSliceFacts(
        ObjectRef ref,
        String pool,
        long generation,
        long sliceCount,
        String node,
        @Nullable DeviceNodeSelector nodes,
        List<CounterFacts> sharedCounters,
        List<DeviceFacts> devices)
        implements DraFacts {

    public static ResourceSliceFacts of(ResourceSlice slice) {
        ResourceSliceSpec spec = requireNonNullElse(slice.getSpec(), new ResourceSliceSpec());
        ResourcePool pool = requireNonNullElse(spec.getPool(), new ResourcePool());
        String driver = WireValues.textOr(spec.getDriver(), "");
        String poolName = WireValues.textOr(pool.getName(), "");
        DeviceNodeSelector nodes = Boolean.TRUE.equals(spec.getPerDeviceNodeSelection())
                ? null
                : DeviceNodeSelector.of(spec.getNodeName(), spec.getAllNodes(), spec.getNodeSelector());
        return new ResourceSliceFacts(
                ObjectRef.of(slice.getMetadata()),
                new DeviceId(driver, poolName, "").qualifiedPool(),
                requireNonNullElse(pool.getGeneration(), 0L),
                requireNonNullElse(pool.getResourceSliceCount(), 0L),
                WireValues.textOr(spec.getNodeName(), ""),
                nodes,
                WireValues.listOrEmpty(spec.getSharedCounters()).stream()
                        .flatMap(set -> CounterFacts.of(set.getName(), set.getCounters()))
                        .toList(),
                WireValues.listOrEmpty(spec.getDevices()).stream()
                        .map(device -> DeviceFacts.of(driver, poolName, device, nodes))
                        .toList());
    }

    /** Whether the slice, or any of its devices, is for the node with these labels. */
    public boolean reaches(Map<String, String> nodeLabels) {
        return nodes != null
                ? nodes.matches(nodeLabels)
                : devices.stream().anyMatch(device -> device.nodes().matches(nodeLabels));
    }
}
