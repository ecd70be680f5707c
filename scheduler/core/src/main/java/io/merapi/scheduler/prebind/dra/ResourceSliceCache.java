package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.ResourceSliceFacts;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All ResourceSlices, and for each node the devices that they give it. */
final class ResourceSliceCache {
    /** This class is not told when a node is deleted, so the cache of nodes is cleared when it reaches this size. */
    private static final int MAX_CACHED_NODES = 20_000;

    /**
     * The devices that one node can use, ordered by pool, slice and position.
     *
     * @param pools the pools that have a slice for the node, by name. They include the devices of other nodes
     */
    record NodeDevices(List<DeviceWithSelectorCache> devices, Map<String, DevicePool> pools) {
        static final NodeDevices EMPTY = new NodeDevices(List.of(), Map.of());

        /** A pool that lacks slices or names a device twice, or null. */
        @Nullable
        String incompletePool() {
            return pools.values().stream()
                    .filter(pool -> !pool.isComplete() || pool.namesADeviceTwice())
                    .map(DevicePool::name)
                    .findFirst()
                    .orElse(null);
        }
    }

    /** A node's devices, and the labels that the node had when they were collected. */
    private record CachedNodeDevices(Map<String, String> labels, NodeDevices devices) {}

    private final Map<String, ResourceSliceFacts> slices = new HashMap<>();

    /** By node name and then by slice name. Slices that are shared between nodes are under the empty node name. */
    private final Map<String, Map<String, DevicePool.Slice>> slicesByNode = new HashMap<>();

    private final Map<String, Map<String, DevicePool.Slice>> slicesByPool = new HashMap<>();
    private final Map<String, CachedNodeDevices> devicesByNode = new HashMap<>();

    /** Each is built from all slices of its pool, when it is first needed. */
    private final Map<String, DevicePool> wholePools = new HashMap<>();

    boolean put(ResourceSliceFacts slice) {
        String name = slice.ref().name();
        ResourceSliceFacts old = slices.get(name);
        if (slice.equals(old)) {
            return false;
        }
        if (old != null) {
            remove(old.ref());
        }
        slices.put(name, slice);
        var entry = new DevicePool.Slice(
                slice,
                slice.devices().stream()
                        .map(device -> new DeviceWithSelectorCache(slice, device))
                        .toList());
        slicesByNode.computeIfAbsent(slice.node(), _ -> new TreeMap<>()).put(name, entry);
        slicesByPool.computeIfAbsent(slice.pool(), _ -> new TreeMap<>()).put(name, entry);
        invalidate(slice);
        return true;
    }

    boolean remove(ObjectRef ref) {
        ResourceSliceFacts slice = slices.get(ref.name());
        if (slice == null || !slice.ref().equals(ref)) {
            return false;
        }
        slices.remove(ref.name());
        removeFrom(slicesByNode, slice.node(), ref.name());
        removeFrom(slicesByPool, slice.pool(), ref.name());
        invalidate(slice);
        return true;
    }

    private static void removeFrom(Map<String, Map<String, DevicePool.Slice>> index, String key, String slice) {
        index.computeIfPresent(
                key, (_, entries) -> entries.remove(slice) != null && entries.isEmpty() ? null : entries);
    }

    NodeDevices devicesOf(NodeFacts node) {
        boolean anyShared = hasSharedSlices();
        if (!anyShared && !slicesByNode.containsKey(node.name())) {
            return NodeDevices.EMPTY;
        }
        CachedNodeDevices known = devicesByNode.get(node.name());
        if (known == null || (anyShared && !known.labels().equals(node.labels()))) {
            if (devicesByNode.size() == MAX_CACHED_NODES) {
                devicesByNode.clear();
            }
            known = new CachedNodeDevices(node.labels(), collectDevices(node));
            devicesByNode.put(node.name(), known);
        }
        return known.devices();
    }

    boolean hasSharedSlices() {
        return slicesByNode.containsKey("");
    }

    /** The device as it is published now, or null. */
    @Nullable
    DeviceWithSelectorCache device(DeviceId id) {
        DevicePool pool = wholePool(id.qualifiedPool());
        return pool == null ? null : pool.device(id);
    }

    /** How much of a physical device the result takes. See {@link DeviceFractions}. */
    double fractionOf(AllocatedDevice result) {
        return DeviceFractions.of(result, wholePool(result.id().qualifiedPool()));
    }

    /** How many physical devices these add up to. See {@link DeviceFractions}. */
    double physicalDevices(List<DeviceWithSelectorCache> devices) {
        return DeviceFractions.total(devices, this::wholePool);
    }

    private @Nullable DevicePool wholePool(String name) {
        Map<String, DevicePool.Slice> ofPool = slicesByPool.get(name);
        return ofPool == null ? null : wholePools.computeIfAbsent(name, _ -> new DevicePool(ofPool.values()));
    }

    private void invalidate(ResourceSliceFacts changed) {
        if (wholePools.remove(changed.pool()) != null) {
            slicesByPool
                    .getOrDefault(changed.pool(), Map.of())
                    .values()
                    .forEach(slice -> invalidate(slice.facts().node()));
        }
        invalidate(changed.node());
    }

    private void invalidate(String node) {
        if (node.isEmpty()) {
            devicesByNode.clear();
        } else {
            devicesByNode.remove(node);
        }
    }

    private NodeDevices collectDevices(NodeFacts node) {
        var pools = new TreeMap<String, DevicePool>();
        Stream.of(node.name(), "")
                .flatMap(key -> slicesByNode.getOrDefault(key, Map.of()).values().stream())
                .filter(slice -> slice.facts().reaches(node.labels()))
                .collect(Collectors.groupingBy(slice -> slice.facts().pool()))
                .forEach((name, ofNode) -> pools.put(name, poolAsSeenFrom(name, ofNode)));
        return new NodeDevices(
                pools.values().stream()
                        .filter(pool -> !pool.namesADeviceTwice())
                        .flatMap(pool -> pool.devices().stream())
                        .filter(device -> device.facts.nodes().matches(node.labels()))
                        .toList(),
                pools);
    }

    /**
     * As in kube-scheduler, a node's slices are taken for the pool if there are as many as they say, so a driver may give
     * the pools of all nodes one name. Counters always need the whole pool, since other nodes' devices may consume them.
     */
    private DevicePool poolAsSeenFrom(String name, List<DevicePool.Slice> ofNode) {
        if (ofNode.size() < requireNonNull(slicesByPool.get(name)).size()) {
            var own = new DevicePool(ofNode);
            if (own.isComplete() && !own.hasCounters()) {
                return own;
            }
        }
        return requireNonNull(wholePool(name));
    }
}
