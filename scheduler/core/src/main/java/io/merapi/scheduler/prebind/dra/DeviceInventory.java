package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Answers what the nodes have, and what a claim would take of it, whoever uses the devices now. */
public final class DeviceInventory {
    /** A node's offer, and the devices that it was worked out from. */
    private record KnownOffer(ResourceSliceCache.NodeDevices devices, DeviceOffer offer) {}

    private final ResourceSliceCache sliceCache;
    private final DeviceMatcher matcher;
    private final DeviceAccounting accounting;
    private final Map<String, KnownOffer> offers = new HashMap<>();
    private long version;

    DeviceInventory(ResourceSliceCache sliceCache, DeviceMatcher matcher, DeviceAccounting accounting) {
        this.sliceCache = sliceCache;
        this.matcher = matcher;
        this.accounting = accounting;
    }

    /** Rises whenever an answer may have changed for a node that has not. */
    public long version() {
        return version;
    }

    /** {@code everywhere} is false if only slices or taints have changed, which leaves the other nodes' offers valid. */
    void changed(boolean everywhere) {
        version++;
        if (everywhere) {
            offers.clear();
        }
    }

    /** Whether any device may be reached from several nodes, as one on the network is. */
    public boolean hasSharedSlices() {
        return sliceCache.hasSharedSlices();
    }

    /**
     * A device that several nodes can reach counts on only one of them, so that the sum over the cluster is right.
     *
     * @param countedElsewhere the devices of that sort which other nodes have counted. This node's are added
     */
    public DeviceOffer offerOf(NodeFacts node, Set<DeviceId> countedElsewhere) {
        ResourceSliceCache.NodeDevices devices = sliceCache.devicesOf(node);
        if (devices.devices().isEmpty()) {
            forget(node.name());
            return DeviceOffer.NONE;
        }
        KnownOffer known = offers.get(node.name());
        if (known != null && known.devices().equals(devices)) {
            return known.offer();
        }
        DeviceOffer offer = accounting.offerOf(
                devices.devices(),
                devices.devices().stream()
                        .filter(device -> !device.slice.node().isEmpty() || countedElsewhere.add(device.facts.id()))
                        .toList());
        if (devices.devices().stream().noneMatch(device -> device.slice.node().isEmpty())) {
            offers.put(node.name(), new KnownOffer(devices, offer));
        }
        return offer;
    }

    /** Called when a node is deleted. */
    public void forget(String node) {
        offers.remove(node);
    }

    /** Null if the node lacks the devices for some request. The claim's DeviceClasses must exist. */
    public @Nullable DeviceDemand demandOn(NodeFacts node, ResourceClaimFacts claim) {
        List<DeviceWithSelectorCache> devices = sliceCache.devicesOf(node).devices();
        int positions = claim.spec().requests().stream()
                .mapToInt(request -> request.subRequests().size())
                .max()
                .orElse(0);
        var alternatives = new TreeMap<Integer, ResourceVector>();
        IntStream.range(0, positions).forEach(position -> alternatives.put(position, ResourceVector.NONE));
        ResourceVector least = ResourceVector.NONE;
        for (DeviceRequestFacts request : claim.spec().requests()) {
            List<Optional<ResourceVector>> charges = request.subRequests().stream()
                    .map(subRequest -> leastCharge(claim, request, subRequest, devices))
                    .toList();
            Optional<ResourceVector> cheapest =
                    charges.stream().flatMap(Optional::stream).reduce(ResourceVector::min);
            if (cheapest.isEmpty()) {
                return null;
            }
            least = least.plus(cheapest.get());
            for (int position = 0; position < positions; position++) {
                Optional<ResourceVector> charge = charges.get(Math.min(position, charges.size() - 1));
                alternatives.computeIfPresent(
                        position, (_, sum) -> charge.map(sum::plus).orElse(null));
            }
        }
        return new DeviceDemand(least, alternatives);
    }

    private Optional<ResourceVector> leastCharge(
            ResourceClaimFacts claim,
            DeviceRequestFacts request,
            DeviceRequestFacts.SubRequest subRequest,
            List<DeviceWithSelectorCache> devices) {
        List<ResourceVector> each = devices.stream()
                .filter(device -> matcher.evaluate(claim, subRequest, device).matches())
                .map(device -> new ChosenDevice(claim, request, subRequest, device))
                .filter(choice -> matcher.obstacle(choice) == null)
                .map(choice -> accounting.chargeOf(subRequest.deviceClass(), choice.result()))
                .toList();
        if (subRequest.all()) {
            return each.stream().reduce(ResourceVector::plus);
        }
        return each.stream()
                .reduce(ResourceVector::min)
                .filter(_ -> each.size() >= subRequest.count())
                .map(cheapest -> ResourceVector.NONE.plus(cheapest, subRequest.count()));
    }
}
