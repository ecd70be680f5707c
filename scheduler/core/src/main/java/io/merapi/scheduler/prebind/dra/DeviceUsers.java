package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.resources.ResourceVector;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which assignments use each ResourceClaim. It charges a claim's devices to one of them, however many share it.
 * While a simulation has removed them all, the devices count as free, which is how eviction and reservation can plan
 * with them.
 */
public final class DeviceUsers {
    /** How long kube-controller-manager is expected to take, at most, to deallocate a claim whose pods have gone. */
    private static final Duration DEALLOCATION_TIMEOUT = Duration.ofMinutes(2);

    /** Closing it ends {@link #simulateDeallocation}. */
    public interface Undo extends AutoCloseable {
        @Override
        void close();
    }

    /** The assignments that use one claim. */
    private static final class Users {
        final Set<PodDevices> all = new LinkedHashSet<>(2);

        @Nullable
        PodDevices charged;

        /** The allocation that {@link #charge} is for. */
        @Nullable
        DeviceAllocation allocation;

        ResourceVector charge = ResourceVector.NONE;
    }

    private final ResourceClaimCache claimCache;
    private final DeviceAccounting accounting;
    private final Predicate<String> isUnfinishedPod;
    private final Supplier<Instant> clock;
    private final Map<ClaimName, Users> byClaim = new HashMap<>();
    private final Set<PodDevices> tracked = new LinkedHashSet<>();

    /** The claims that are still allocated although their last bound pod has gone, and since when. */
    private final Map<ClaimName, Instant> unusedSince = new LinkedHashMap<>();

    private boolean simulatesDeallocation;
    private Set<ClaimName> keptInSimulation = Set.of();
    private long lastSerial;

    DeviceUsers(
            ResourceClaimCache claimCache,
            DeviceAccounting accounting,
            Predicate<String> isUnfinishedPod,
            Supplier<Instant> clock) {
        this.claimCache = claimCache;
        this.accounting = accounting;
        this.isUnfinishedPod = isUnfinishedPod;
        this.clock = clock;
    }

    /**
     * Begins to track an assignment's devices. They count once {@link #setCounted} says so.
     *
     * @param assumed what was assumed for the pod, which is nothing if it is bound already
     */
    public PodDevices track(PodResourceClaims podClaims, List<AssumedClaims> assumed, PodDevices.Account account) {
        List<PodDevices.Held> held = assumed.stream()
                .flatMap(each ->
                        each instanceof AssumedDevices devices ? devices.forTemplates().stream() : Stream.empty())
                .toList();
        return track(new PodDevices(podClaims.pod(), ClaimName.of(podClaims), held, account, ++lastSerial));
    }

    /** Holds the devices that only a pod which has gone was using, for the pod that will replace it. */
    public PodDevices trackReplacementOf(PodDevices lost, PodDevices.Account account) {
        List<PodDevices.Held> held = lost.claims.stream()
                .filter(name -> !byClaim.containsKey(name))
                .flatMap(name -> Stream.ofNullable(claimCache.find(name)))
                .flatMap(claim -> heldFor(claim, claim.allocation()))
                .toList();
        return track(new PodDevices(lost.pod, List.of(), held, account, ++lastSerial));
    }

    private PodDevices track(PodDevices devices) {
        tracked.add(devices);
        devices.claims.forEach(
                name -> byClaim.computeIfAbsent(name, _ -> new Users()).all.add(devices));
        return devices;
    }

    private static Stream<PodDevices.Held> heldFor(ResourceClaimState claim, @Nullable DeviceAllocation allocation) {
        return Stream.ofNullable(allocation)
                .map(each -> new PodDevices.Held(claim.facts().spec(), each.results()));
    }

    /** Called when the assignment is put on its node or taken off it, and when its pod has been bound. */
    public void setCounted(PodDevices devices, boolean counted) {
        devices.counted = counted;
        claimCache.hold(
                devices.heldKey(),
                counted
                        ? devices.held.stream()
                                .flatMap(held -> held.results().stream())
                                .toList()
                        : List.of());
        devices.claims.forEach(this::refresh);
        recharge(devices);
    }

    /**
     * Keeps the devices that were chosen for the pod, and lets go of its claims, so that they can be allocated anywhere.
     * Call it while the assignment is not counted, before its assumed claims are released.
     */
    public void keepWithoutClaims(PodDevices devices) {
        devices.held = Stream.concat(
                        devices.held.stream(),
                        devices.claims.stream()
                                .flatMap(name -> Stream.ofNullable(claimCache.find(name)))
                                .flatMap(claim -> heldFor(claim, claim.allocationAssumedForOnePod())))
                .toList();
        leaveClaims(devices);
        devices.claims = List.of();
    }

    /** Ends the tracking of an assignment that is not counted. */
    public void forget(PodDevices devices) {
        tracked.remove(devices);
        leaveClaims(devices);
    }

    private void leaveClaims(PodDevices devices) {
        for (ClaimName name : devices.claims) {
            byClaim.computeIfPresent(
                    name, (_, users) -> users.all.remove(devices) && users.all.isEmpty() ? null : users);
            if (devices.account.boundAt() != null && !byClaim.containsKey(name)) {
                unusedSince.put(name, clock.get());
            }
            refresh(name);
        }
    }

    /** After a restart, any allocated claim that has no pod may have lost its last one a moment ago. */
    public void resume() {
        claimCache.names().stream().filter(name -> !byClaim.containsKey(name)).forEach(name -> {
            unusedSince.put(name, clock.get());
            refresh(name);
        });
    }

    /** All that the pod uses, including the shared claims that another pod is charged for. */
    public ResourceVector usedBy(PodDevices devices) {
        return chargeOf(devices, _ -> true);
    }

    /** Whether some assignment is charged for the claim, so that a further pod would add nothing. */
    boolean isCharged(ClaimName name) {
        Users users = byClaim.get(name);
        return users != null && users.charged != null;
    }

    /**
     * Until the result is closed, the claims whose pods have just gone count as deallocated.
     *
     * @param wanted the claims of the pods to be placed. They stay allocated, whichever pods are removed
     */
    public Undo simulateDeallocation(Stream<PodResourceClaims> wanted) {
        boolean simulatedBefore = simulatesDeallocation;
        if (!simulatedBefore) {
            unusedSince
                    .values()
                    .removeIf(since -> !since.plus(DEALLOCATION_TIMEOUT).isAfter(clock.get()));
        }
        Set<ClaimName> keptBefore = keptInSimulation;
        simulate(true, wanted.flatMap(each -> ClaimName.of(each).stream()).collect(Collectors.toSet()));
        return () -> simulate(simulatedBefore, keptBefore);
    }

    private void simulate(boolean deallocation, Set<ClaimName> kept) {
        List<ClaimName> affected = Stream.of(unusedSince.keySet(), keptInSimulation, kept)
                .flatMap(Set::stream)
                .toList();
        simulatesDeallocation = deallocation;
        keptInSimulation = kept;
        affected.forEach(this::refresh);
    }

    /** Called when the way in which devices are counted has changed, or the devices have. */
    public void rechargeAll() {
        byClaim.forEach((name, users) -> updateCharge(users, claimCache.find(name)));
        tracked.forEach(this::recharge);
    }

    /** Brings one claim's charge, and whether its devices count as free, up to date with the claim and its users. */
    void refresh(ClaimName name) {
        ResourceClaimState claim = claimCache.find(name);
        Users users = byClaim.get(name);
        if (claim == null || claim.facts().allocation() == null) {
            unusedSince.remove(name);
        }
        if (users != null) {
            PodDevices before = users.charged;
            users.charged = users.all.stream()
                    .filter(devices -> devices.counted)
                    .min(PodDevices.FIRST_BOUND_FIRST)
                    .orElse(null);
            if (!Objects.equals(users.allocation, claim == null ? null : claim.allocation())) {
                updateCharge(users, claim);
            }
            Stream.of(before, users.charged).filter(Objects::nonNull).forEach(this::recharge);
        }
        if (claim != null) {
            claim.setSimulatedFree(!keptInSimulation.contains(name) && isFree(name, claim, users));
        }
    }

    private boolean isFree(ClaimName name, ResourceClaimState claim, @Nullable Users users) {
        if (users == null) {
            return simulatesDeallocation
                    && unusedSince.containsKey(name)
                    && claim.facts().isDeallocatedWithout(isUnfinishedPod.negate());
        }
        if (users.charged != null) {
            return false;
        }
        Set<String> removed =
                users.all.stream().map(devices -> devices.pod.uid()).collect(Collectors.toSet());
        return claim.facts().isDeallocatedWithout(pod -> removed.contains(pod) || !isUnfinishedPod.test(pod));
    }

    private void updateCharge(Users users, @Nullable ResourceClaimState claim) {
        DeviceAllocation allocation = claim == null ? null : claim.allocation();
        users.allocation = allocation;
        users.charge = claim == null || allocation == null
                ? ResourceVector.NONE
                : accounting.chargeOf(claim.facts().spec(), allocation.results());
    }

    /** An assignment that is not counted keeps its last charge, so that a trial can give back what it took. */
    private void recharge(PodDevices devices) {
        if (devices.counted) {
            devices.account.setDeviceCharge(chargeOf(devices, users -> devices.equals(users.charged)));
        }
    }

    private ResourceVector chargeOf(PodDevices devices, Predicate<Users> which) {
        ResourceVector charge = ResourceVector.NONE;
        for (PodDevices.Held held : devices.held) {
            charge = charge.plus(accounting.chargeOf(held.spec(), held.results()));
        }
        for (ClaimName name : devices.claims) {
            Users users = byClaim.get(name);
            charge = users != null && which.test(users) ? charge.plus(users.charge) : charge;
        }
        return charge;
    }
}
