package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.dra.AllocatedDevice;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.resources.ResourceVector;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the devices for all of a pod's claims on one node, within what its queue may still be charged. */
record DeviceSearch(
        ResourceClaimCache claimCache,
        ResourceSliceCache sliceCache,
        DeviceMatcher matcher,
        ResourceClaimValidator validator,
        DeviceAccounting accounting,
        DeviceUsers users) {
    /**
     * Whether a pod's claims can be satisfied on one node.
     *
     * @param toAllocate the claims that must be allocated there, including those that stand for templates
     * @param allocated the claims whose present allocation the pod would use
     */
    record Fit(
            List<ResourceClaimFacts> toAllocate,
            List<ResourceClaimState> allocated,
            DeviceAllocator.AllocationOutcome outcome) {
        static Fit notAllocatable(String cause) {
            return new Fit(List.of(), List.of(), new DeviceAllocator.NotAllocatable(cause));
        }

        List<ChosenDevice> chosen() {
            return outcome instanceof DeviceAllocator.Allocated(List<ChosenDevice> devices) ? devices : List.of();
        }

        /** The rest of a sentence that starts with "nodes", or null if the claims fit. */
        @Nullable
        String failure() {
            return outcome instanceof DeviceAllocator.NotAllocatable(String cause) ? cause : null;
        }
    }

    /** The pod must have no claim problem. */
    Fit fit(PodResourceClaims podClaims, NodeFacts node) {
        String pod = podClaims.pod().uid();
        var toAllocate = new ArrayList<ResourceClaimFacts>();
        var allocated = new ArrayList<ResourceClaimState>();
        for (ResourceClaimFacts facts : claimCache.claimsOf(podClaims)) {
            if (facts.standsForTemplate()) {
                toAllocate.add(facts);
                continue;
            }
            ResourceClaimState claim = requireNonNull(claimCache.find(ClaimName.of(facts.ref())));
            if (!claim.canAddConsumer(pod)) {
                return Fit.notAllocatable("cannot share " + facts.displayName() + " among more pods");
            }
            DeviceAllocation allocation = claim.allocation();
            if (allocation == null) {
                toAllocate.add(facts);
                continue;
            }
            String obstacle = obstacleTo(facts, allocation, node);
            if (obstacle == null) {
                if (isKeptForAnother(claim, node)) {
                    return Fit.notAllocatable("keep the devices of " + facts.displayName()
                            + " for another pod, which gets them when the claim's pods have gone");
                }
                allocated.add(claim);
            } else if (claim.canReallocateFor(pod) && validator.findProblem(facts) == null) {
                toAllocate.add(facts);
            } else {
                return Fit.notAllocatable(obstacle);
            }
        }
        return new Fit(toAllocate, allocated, allocate(toAllocate, node));
    }

    /** Why a pod on this node cannot use the claim's present allocation, or null. */
    private @Nullable String obstacleTo(ResourceClaimFacts claim, DeviceAllocation allocation, NodeFacts node) {
        if (!allocation.nodes().matches(node.labels())) {
            return "cannot reach the devices of " + claim.displayName();
        }
        String taint = matcher.evictingTaint(claim, allocation, sliceCache);
        return taint == null
                ? null
                : "would have the pod evicted, because a device of " + claim.displayName() + " has the taint " + taint;
    }

    /**
     * Whether a preemptor or a reservation counts on the claim being deallocated. No further pod may use it then, or the replacement of an evicted pod would keep it allocated for ever.
     */
    private boolean isKeptForAnother(ResourceClaimState claim, NodeFacts node) {
        ResourceClaimFacts facts = claim.facts();
        DeviceAllocation allocation = facts.allocation();
        if (allocation == null || !allocation.equals(claim.allocation())) {
            return false;
        }
        // A device can also be overbooked by what is written, as when its driver shrinks it. That keeps nobody out.
        return isTakenByOthers(facts, allocation, claimCache.allocatedOrHeld(), node)
                && !isTakenByOthers(facts, allocation, claimCache.written(), node);
    }

    private boolean isTakenByOthers(
            ResourceClaimFacts facts, DeviceAllocation allocation, AllocatedDevices taken, NodeFacts node) {
        var availability = new DeviceAvailability(taken, sliceCache.devicesOf(node));
        for (DeviceRequestFacts request : facts.spec().requests()) {
            for (DeviceRequestFacts.SubRequest subRequest : request.subRequests()) {
                for (AllocatedDevice result : allocation.results()) {
                    DeviceWithSelectorCache device =
                            result.request().equals(subRequest.name()) ? sliceCache.device(result.id()) : null;
                    ChosenDevice choice = device == null ? null : new ChosenDevice(facts, request, subRequest, device);
                    DeviceObstacle obstacle = choice == null || choice.insufficientCapacity() != null
                            ? null
                            : availability.obstacle(choice);
                    if (obstacle != null && obstacle.isUseByOthers()) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    /**
     * Like {@link #fit}, but it moves on to later subrequests of {@code firstAvailable} while the charge is not allowed.
     * Null if the claims fit on the node, and no allocation that was tried is allowed.
     */
    @Nullable
    Fit fitWithin(PodResourceClaims podClaims, NodeFacts node, Predicate<ResourceVector> allowed) {
        Fit fit = fit(podClaims, node);
        while (fit.failure() == null && !allowed.test(chargeOf(fit))) {
            ChosenDevice refused = toGiveUp(fit, allowed);
            if (refused == null) {
                return null;
            }
            List<ResourceClaimFacts> narrowed = fit.toAllocate().stream()
                    .map(claim -> refused.isFor(claim) ? claim.without(refused.subRequest()) : claim)
                    .toList();
            fit = new Fit(narrowed, fit.allocated(), allocate(narrowed, node));
            if (fit.failure() != null) {
                return null;
            }
        }
        return fit;
    }

    /** A choice whose request has another subrequest: one that is too much by itself if there is any, else the first. */
    private @Nullable ChosenDevice toGiveUp(Fit fit, Predicate<ResourceVector> allowed) {
        return fit.chosen().stream()
                .filter(choice -> choice.request().subRequests().size() > 1)
                .min(Comparator.comparing(choice -> allowed.test(chargeOf(fit.chosen().stream()
                        .filter(other -> other.isFor(choice.claim())
                                && other.subRequest().equals(choice.subRequest()))
                        .toList()))))
                .orElse(null);
    }

    /** What the pod would add to its queue. A claim that another pod is charged for adds nothing. */
    ResourceVector chargeOf(Fit fit) {
        return fit.allocated().stream()
                .filter(claim -> !users.isCharged(ClaimName.of(claim.facts().ref())))
                .map(claim -> accounting.chargeOf(
                        claim.facts().spec(), requireNonNull(claim.allocation()).results()))
                .reduce(chargeOf(fit.chosen()), ResourceVector::plus);
    }

    private ResourceVector chargeOf(List<ChosenDevice> chosen) {
        return chosen.stream()
                .map(choice -> accounting.chargeOf(choice.subRequest().deviceClass(), choice.result()))
                .reduce(ResourceVector.NONE, ResourceVector::plus);
    }

    private DeviceAllocator.AllocationOutcome allocate(List<ResourceClaimFacts> claims, NodeFacts node) {
        return claims.isEmpty()
                ? new DeviceAllocator.Allocated(List.of())
                : new DeviceAllocator(matcher, claimCache.allocatedOrHeld(), sliceCache.devicesOf(node))
                        .allocate(claims);
    }
}
