package io.merapi.scheduler.cache;

import static java.util.Objects.requireNonNull;

import io.merapi.api.gpu.GpuKindSpec;
import io.merapi.api.resources.DeviceResources;
import io.merapi.scheduler.config.DeviceCounting;
import io.merapi.scheduler.facts.dra.DeviceId;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.prebind.dra.ClaimName;
import io.merapi.scheduler.prebind.dra.DeviceDemand;
import io.merapi.scheduler.prebind.dra.DeviceInventory;
import io.merapi.scheduler.prebind.dra.DeviceLedger;
import io.merapi.scheduler.prebind.dra.DeviceOffer;
import io.merapi.scheduler.resources.ResourceIndex;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins the devices of Dynamic Resource Allocation with the nodes. It keeps each node's allocatable resources up to date
 * with its devices, and says what a waiting pod's claims would take in each pool.
 */
public final class DeviceSupply {
    private static final int MAX_CACHED_DEMANDS = 1_000;

    /** Devices that several nodes reach count on the first of them. */
    private static final Comparator<NodeInfo> IN_SERVICE_FIRST = Comparator.<NodeInfo, Boolean>comparing(
                    node -> !requireNonNull(node.pool()).inService())
            .thenComparing(NodeInfo::name);

    /**
     * One claim of a waiting pod that no queue is charged for yet.
     *
     * @param name null for a claim that is still to be made from a template, once for each pod
     * @param byPool leaves out the pools that lack the devices
     */
    public record WantedClaim(@Nullable ClaimName name, Map<Pool, DeviceDemand> byPool) {
        /** Null if none of these pools has the devices. */
        public @Nullable DeviceDemand in(Collection<Pool> pools) {
            return pools.stream()
                    .flatMap(pool -> Stream.ofNullable(byPool.get(pool)))
                    .reduce(DeviceDemand::orElsewhere)
                    .orElse(null);
        }
    }

    private final NodeCache nodes;
    private final ResourceIndex resources;
    private final DeviceLedger ledger;
    private final DeviceInventory inventory;
    private final ClusterEventCounters events;
    private final Map<List<DeviceRequestFacts>, Map<Pool, DeviceDemand>> demands = new HashMap<>();
    private long inventoryVersion;
    private long nodesVersion;
    private long demandsVersion;

    DeviceSupply(NodeCache nodes, ResourceIndex resources, DeviceLedger ledger, ClusterEventCounters events) {
        this.events = events;
        this.nodes = nodes;
        this.resources = resources;
        this.ledger = ledger;
        this.inventory = ledger.inventory();
    }

    /** {@link #refresh} must follow. */
    void configure(DeviceCounting counting, Collection<QueueInfo> queues) {
        ledger.configure(
                counting,
                queues.stream()
                        .map(QueueInfo::spec)
                        .flatMap(spec -> Stream.of(spec.capability(), spec.guarantee(), spec.deserved()))
                        .flatMap(amounts -> amounts.keySet().stream())
                        .filter(DeviceResources::isCapacity)
                        .collect(Collectors.toSet()));
    }

    /** Applies the changes of devices and of these nodes. Returns the gangs that hold capacity where the offer changed. */
    List<Gang> refresh(Set<String> changedNodes) {
        boolean devicesChanged = inventoryVersion != inventory.version();
        if (inventory.version() == 0 || (!devicesChanged && nodesVersion == nodes.version())) {
            return List.of();
        }
        changedNodes.forEach(inventory::forget);
        Stream<NodeInfo> affected = inventory.hasSharedSlices()
                ? nodes.all().sorted(IN_SERVICE_FIRST)
                : devicesChanged
                        ? nodes.all()
                        : changedNodes.stream().sorted().flatMap(name -> nodes.find(name).stream());
        var counted = new HashSet<DeviceId>();
        var holders = new ArrayList<Gang>();
        affected.toList()
                .forEach(node -> holders.addAll(nodes.setDevices(node, inventory.offerOf(node.facts(), counted))));
        resources.setGpuDeviceClasses(nodes.pools().stream()
                .flatMap(pool -> pool.key().devices().gpuClasses().stream())
                .collect(Collectors.toSet()));
        if (devicesChanged) {
            ledger.users().rechargeAll();
            events.record(ClusterEvent.NODE_CHANGED);
        }
        inventoryVersion = inventory.version();
        nodesVersion = nodes.version();
        return holders;
    }

    /** What the pod's claims would add to its queue. It leaves out those that cannot be allocated anywhere. */
    public List<WantedClaim> wantedBy(PodSetKey pod) {
        PodResourceClaims podClaims = pod.constraints().own().devices();
        if (podClaims.claims().isEmpty()) {
            return List.of();
        }
        return ledger.unchargedClaims(podClaims).stream()
                .map(claim -> new WantedClaim(
                        claim.standsForTemplate()
                                ? null
                                : new ClaimName(
                                        claim.ref().namespace(), claim.ref().name()),
                        demandOf(claim)))
                .filter(claim -> !claim.byPool().isEmpty())
                .toList();
    }

    /** The pools that have devices for all of the pod's unallocated claims. Null if that rules out none. */
    public @Nullable Set<Pool> poolsFor(PodSetKey pod) {
        Set<Pool> pools = null;
        for (ResourceClaimFacts claim : unallocatedClaims(pod)) {
            Set<Pool> own = demandOf(claim).keySet();
            pools = pools == null ? own : pools.stream().filter(own::contains).collect(Collectors.toSet());
        }
        return pools;
    }

    /** Whether the node has devices for each of the pod's unallocated claims, whoever uses them now. */
    public boolean hasDevicesFor(PodSetKey pod, NodeInfo node) {
        return !pod.constraints().own().hasDeviceClaims()
                || unallocatedClaims(pod).stream().allMatch(claim -> inventory.demandOn(node.facts(), claim) != null);
    }

    private List<ResourceClaimFacts> unallocatedClaims(PodSetKey pod) {
        return ledger.unchargedClaims(pod.constraints().own().devices()).stream()
                .filter(claim -> claim.allocation() == null)
                .toList();
    }

    /** The pools on which the devices that these pools can use are counted. */
    public Collection<Pool> countingPools(Collection<Pool> pools) {
        return inventory.hasSharedSlices() ? nodes.pools() : pools;
    }

    private Map<Pool, DeviceDemand> demandOf(ResourceClaimFacts claim) {
        if (demands.size() == MAX_CACHED_DEMANDS || demandsVersion != nodes.version()) {
            demandsVersion = nodes.version();
            demands.clear();
        }
        return demands.computeIfAbsent(claim.spec().requests(), _ -> {
            Map<Pool, DeviceDemand> byPool = new LinkedHashMap<>();
            nodes.all().filter(node -> !node.devices().equals(DeviceOffer.NONE)).forEach(node -> {
                DeviceDemand demand = inventory.demandOn(node.facts(), claim);
                if (demand != null) {
                    byPool.merge(requireNonNull(node.pool()), demand, DeviceDemand::orElsewhere);
                }
            });
            return byPool;
        });
    }

    /**
     * How much of a device resource the pools have left. Unlike {@link Pool#free}, it is right for devices that are used
     * from another node than the one that they count on. It ignores reservations.
     */
    public static long unused(int resource, Collection<Pool> pools, QueueCache queues) {
        long used = queues.all().stream()
                .mapToLong(queue -> Pool.sum(pools, queue::usedIn).get(resource))
                .reduce(0, ResourceVector::sum);
        return Math.max(0, Pool.sum(pools, Pool::shareable).get(resource) - used);
    }

    /** Where a node's device plugin and its DRA driver offer GPUs of the same vendor, they are taken to be the same cards. */
    static long gpusOfferedTwice(
            DeviceOffer devices,
            ResourceVector ofPlugins,
            Pool pool,
            ResourceIndex resources,
            Map<String, GpuKindSpec> kinds) {
        if (devices.gpusByVendor().isEmpty()) {
            return 0;
        }
        Map<String, Long> byVendor = new HashMap<>();
        for (int resource : pool.rates().offered()) {
            String name = resources.name(resource);
            String vendor = pool.gpus().stream()
                    .filter(gpu -> gpu.resource().equals(name))
                    .flatMap(gpu -> Stream.ofNullable(kinds.get(gpu.kind())))
                    .map(GpuKindSpec::vendor)
                    .findFirst()
                    .orElse(resources.isVgpuNumber(resource) ? "nvidia" : GpuKindSpec.vendorOf(name));
            byVendor.merge(vendor, pool.rates().gpusOf(resource, ofPlugins), Long::sum);
        }
        return devices.gpusByVendor().entrySet().stream()
                .mapToLong(ofDriver -> Math.min(ofDriver.getValue(), byVendor.getOrDefault(ofDriver.getKey(), 0L)))
                .sum();
    }
}
