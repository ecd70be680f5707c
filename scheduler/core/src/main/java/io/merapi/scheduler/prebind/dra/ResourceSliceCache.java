package io.merapi.scheduler.prebind.dra;

import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.ResourceSliceFacts;
import java.util.ArrayList;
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
     * @param incompletePool a device pool that lacks slices or names a device twice, or null
     */
    record NodeDevices(
            List<DeviceWithSelectorCache> devices, @Nullable String incompletePool) {
        static final NodeDevices EMPTY = new NodeDevices(List.of(), null);
    }

    /** A ResourceSlice and its devices. */
    private record SliceDevices(ResourceSliceFacts slice, List<DeviceWithSelectorCache> devices) {}

    /** A node's devices, and the labels that the node had when they were collected. */
    private record CachedNodeDevices(Map<String, String> labels, NodeDevices devices) {}

    private final Map<String, ResourceSliceFacts> slices = new HashMap<>();

    /** By node name and then by slice name. Slices that are shared between nodes are under the empty node name. */
    private final Map<String, Map<String, SliceDevices>> slicesByNode = new HashMap<>();

    private final Map<String, CachedNodeDevices> devicesByNode = new HashMap<>();

    boolean put(ResourceSliceFacts slice) {
        ResourceSliceFacts old = slices.get(slice.ref().name());
        if (slice.equals(old)) {
            return false;
        }
        if (old != null) {
            remove(old.ref());
        }
        slices.put(slice.ref().name(), slice);
        List<DeviceWithSelectorCache> publishedDevices = slice.devices().stream()
                .map(device -> new DeviceWithSelectorCache(slice, device))
                .toList();
        slicesByNode
                .computeIfAbsent(slice.node(), _ -> new TreeMap<>())
                .put(slice.ref().name(), new SliceDevices(slice, publishedDevices));
        invalidate(slice.node());
        return true;
    }

    boolean remove(ObjectRef ref) {
        ResourceSliceFacts slice = slices.get(ref.name());
        if (slice == null || !slice.ref().equals(ref)) {
            return false;
        }
        slices.remove(ref.name());
        slicesByNode.computeIfPresent(slice.node(), (_, ofNode) -> {
            ofNode.remove(ref.name());
            return ofNode.isEmpty() ? null : ofNode;
        });
        invalidate(slice.node());
        return true;
    }

    NodeDevices devicesOf(NodeFacts node) {
        boolean anyShared = slicesByNode.containsKey("");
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

    private void invalidate(String node) {
        if (node.isEmpty()) {
            devicesByNode.clear();
        } else {
            devicesByNode.remove(node);
        }
    }

    /**
     * As in kube-scheduler 1.34, whether a pool is complete is decided from those of its slices that the node can use.
     */
    private NodeDevices collectDevices(NodeFacts node) {
        Map<String, List<SliceDevices>> pools = Stream.of(node.name(), "")
                .flatMap(key -> slicesByNode.getOrDefault(key, Map.of()).values().stream())
                .filter(entry -> entry.slice().nodes().matches(node.labels()))
                .collect(Collectors.groupingBy(entry -> entry.slice().pool(), TreeMap::new, Collectors.toList()));
        var publishedDevices = new ArrayList<DeviceWithSelectorCache>();
        String incompletePool = null;
        for (List<SliceDevices> pool : pools.values()) {
            long newest = pool.stream()
                    .mapToLong(entry -> entry.slice().generation())
                    .max()
                    .orElseThrow();
            List<SliceDevices> current = pool.stream()
                    .filter(entry -> entry.slice().generation() == newest)
                    .toList();
            List<DeviceWithSelectorCache> devices =
                    current.stream().flatMap(entry -> entry.devices().stream()).toList();
            boolean valid = devices.stream()
                            .map(published -> published.facts.id())
                            .distinct()
                            .count()
                    == devices.size();
            if (valid) {
                publishedDevices.addAll(devices);
            }
            ResourceSliceFacts first = current.getFirst().slice();
            if (!valid || first.sliceCount() != current.size()) {
                incompletePool = first.pool();
            }
        }
        return new NodeDevices(List.copyOf(publishedDevices), incompletePool);
    }
}
