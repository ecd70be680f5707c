package io.merapi.scheduler.placement;

import io.merapi.scheduler.cache.DeviceSupply;
import io.merapi.scheduler.cache.Pool;
import io.merapi.scheduler.cache.Shape;
import io.merapi.scheduler.placement.GangRequest.PodSet;
import io.merapi.scheduler.prebind.dra.ClaimName;
import io.merapi.scheduler.prebind.dra.DeviceDemand;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the minimum of a {@link GangRequest} would be charged for devices, before they are chosen. */
public final class GangDeviceDemand {
    /** A claim that several of the pods name, and the pod sets of those. */
    private record SharedClaim(DeviceSupply.WantedClaim claim, Set<PodSet> podSets) {}

    private static final GangDeviceDemand NONE = new GangDeviceDemand(GangRequest.NONE);

    private final GangRequest request;

    /** The claims that each pod of a pod set has to itself. */
    private final Map<PodSet, List<DeviceDemand>> perPod = new HashMap<>();

    /** The shared claims that the minimum cannot do without. */
    private final List<DeviceDemand> once = new ArrayList<>();

    private ResourceVector least = ResourceVector.NONE;

    private GangDeviceDemand(GangRequest request) {
        this.request = request;
    }

    public static boolean hasDeviceClaims(GangRequest request) {
        for (PodSet podSet : request.podSets()) {
            if (podSet.key().constraints().own().hasDeviceClaims()) {
                return true;
            }
        }
        return false;
    }

    /** The pools that have the devices for some of the request's pods of this shape. Null if that rules out none. */
    static @Nullable Set<Pool> poolsFor(Shape shape, GangRequest request, DeviceSupply supply) {
        if (!shape.requirements().claimsDevices()) {
            return null;
        }
        Set<Pool> pools = new HashSet<>();
        for (PodSet podSet : request.podSets()) {
            Set<Pool> own = podSet.shape().equals(shape) ? supply.poolsFor(podSet.key()) : Set.of();
            if (own == null) {
                return null;
            }
            pools.addAll(own);
        }
        return pools;
    }

    /** {@code pools} gives the pools that the pods of a pod set may use. */
    public static GangDeviceDemand of(GangRequest request, DeviceSupply supply, Function<PodSet, List<Pool>> pools) {
        if (!hasDeviceClaims(request)) {
            return NONE;
        }
        var demand = new GangDeviceDemand(request);
        Map<ClaimName, SharedClaim> named = new LinkedHashMap<>();
        for (PodSet podSet : request.podSets()) {
            for (DeviceSupply.WantedClaim claim : supply.wantedBy(podSet.key())) {
                if (claim.name() == null) {
                    demand.addPerPod(podSet, claim.in(pools.apply(podSet)));
                } else {
                    named.computeIfAbsent(claim.name(), _ -> new SharedClaim(claim, new LinkedHashSet<>()))
                            .podSets()
                            .add(podSet);
                }
            }
        }
        named.values().forEach(shared -> demand.addNamed(shared, pools));
        demand.least = demand.total(DeviceDemand::least);
        return demand;
    }

    private void addNamed(SharedClaim shared, Function<PodSet, List<Pool>> pools) {
        Set<PodSet> users = shared.podSets();
        DeviceDemand demand = shared.claim()
                .in(users.stream()
                        .flatMap(podSet -> pools.apply(podSet).stream())
                        .distinct()
                        .toList());
        PodSet first = users.iterator().next();
        if (users.size() == 1 && first.count() == 1) {
            addPerPod(first, demand);
        } else if (demand != null
                && !request.unmetMinimum(podSet -> users.contains(podSet) ? 0 : podSet.count())
                        .isMet()) {
            once.add(demand);
        }
    }

    private void addPerPod(PodSet podSet, @Nullable DeviceDemand demand) {
        if (demand != null) {
            perPod.computeIfAbsent(podSet, _ -> new ArrayList<>(1)).add(demand);
        }
    }

    /** Of each resource, the least that any placement would be charged. */
    public ResourceVector least() {
        return least;
    }

    /**
     * The same if every request with {@code firstAvailable} took its first subrequest, its second, and so on. It leaves
     * out those that are no more than {@link #least}.
     */
    public List<ResourceVector> alternatives() {

        return Stream.concat(perPod.values().stream().flatMap(List::stream), once.stream())
                .flatMap(demand -> demand.alternatives().keySet().stream())
                .distinct()
                .sorted()
                .map(position -> total(demand -> demand.alternative(position)))
                .filter(alternative -> !alternative.equals(least))
                .distinct()
                .toList();
    }

    /** The least that one pod of the set takes for the claims that it shares with no other. */
    public ResourceVector ofOnePod(PodSet podSet) {
        return sum(perPod.getOrDefault(podSet, List.of()), DeviceDemand::least);
    }

    private ResourceVector total(Function<DeviceDemand, ResourceVector> amount) {
        ResourceVector shared = sum(once, amount);
        return perPod.isEmpty()
                ? shared
                : shared.plus(request.minResources(podSet -> sum(perPod.getOrDefault(podSet, List.of()), amount)));
    }

    private static ResourceVector sum(List<DeviceDemand> claims, Function<DeviceDemand, ResourceVector> amount) {
        return claims.stream().map(amount).reduce(ResourceVector.NONE, ResourceVector::plus);
    }
}
