package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A bounded backtracking search for devices for all of a pod's unallocated claims on one node. It takes the requests in
 * order, and tries each request's subrequests in order. The devices of one request are all different.
 */
final class DeviceAllocator {
    private static final int MAX_STEPS = 20_000;
    private static final int MAX_AMOUNT_CHECKS = 100_000;

    /** The result of the search. */
    sealed interface AllocationOutcome {}

    /** The devices that satisfy all the claims. */
    record Allocated(List<ChosenDevice> devices) implements AllocationOutcome {}

    /** The node cannot satisfy the claims. The cause is the rest of a sentence that starts with "nodes". */
    record NotAllocatable(String cause) implements AllocationOutcome {}

    private final DeviceMatcher matcher;
    private final ResourceSliceCache.NodeDevices nodeDevices;
    private final DeviceAvailability availability;
    private final DeviceCandidates candidates;
    private final List<ClaimRequest> requests = new ArrayList<>();
    private int steps;

    /** The last request that the search has failed at, and what stood in its way the first time. */
    private int furthestRequest = -1;

    private String shortageReason = "";

    /** Set by an error that ends the search at once instead of backtracking, as it does in kube-scheduler. */
    private @Nullable String fatalReason;

    DeviceAllocator(DeviceMatcher matcher, AllocatedDevices allocated, ResourceSliceCache.NodeDevices nodeDevices) {
        this.matcher = matcher;
        this.nodeDevices = nodeDevices;
        this.availability = new DeviceAvailability(allocated, nodeDevices);
        this.candidates = new DeviceCandidates(matcher, availability, nodeDevices.devices());
    }

    AllocationOutcome allocate(List<ResourceClaimFacts> wanted) {
        wanted.forEach(
                claim -> claim.spec().requests().forEach(request -> requests.add(new ClaimRequest(claim, request))));
        requests.forEach(this::checkAllModeRequests);
        if (fatalReason == null && allocateFrom(0)) {
            return new Allocated(availability.chosen());
        }
        return new NotAllocatable(fatalReason != null ? fatalReason : shortageReason);
    }

    /**
     * Allocation mode All is an error if a pool is incomplete or a selector fails, even in a subrequest that would not
     * be used.
     */
    private void checkAllModeRequests(ClaimRequest request) {
        for (DeviceRequestFacts.SubRequest subRequest : request.request().subRequests()) {
            if (!subRequest.all()) {
                continue;
            }
            if (nodeDevices.incompletePool() != null) {
                fatalReason = "have an incomplete or invalid pool of devices, while "
                        + ResourceClaimValidator.requestName(request.claim(), subRequest.name())
                        + " asks for all devices";
            }
            for (DeviceWithSelectorCache device : nodeDevices.devices()) {
                if (fatalReason == null && !device.facts.hasBindingConditions()) {
                    fatalReason =
                            matcher.evaluate(request.choice(subRequest, device)).failure();
                }
            }
        }
    }

    private boolean allocateFrom(int index) {
        if (index == requests.size()) {
            return true;
        }
        for (DeviceRequestFacts.SubRequest subRequest :
                requests.get(index).request().subRequests()) {
            if (fatalReason == null
                    && (subRequest.all() ? allocateAll(index, subRequest) : allocateCount(index, subRequest))) {
                return true;
            }
        }
        noteShortage(index);
        return false;
    }

    private void noteShortage(int index) {
        if (fatalReason == null && index > furthestRequest) {
            furthestRequest = index;
            shortageReason = candidates.shortageReason(requests.get(index));
        }
    }

    private boolean allocateAll(int index, DeviceRequestFacts.SubRequest subRequest) {
        ClaimRequest request = requests.get(index);
        List<ChosenDevice> all = candidates.allFor(request, subRequest);
        if (all.isEmpty() || all.size() > devicesStillAllowed(request) || !takeStep(request)) {
            return false;
        }
        int taken = 0;
        for (; taken < all.size() && candidates.obstacle(all.get(taken)) == null; taken++) {
            if (!all.get(taken).meetsConstraints(availability.chosen())) {
                fatalReason = DeviceCandidates.constraintReason(request.claim());
                break;
            }
            availability.choose(all.get(taken));
        }
        if (taken == all.size() && allocateFrom(index + 1)) {
            return true;
        }
        IntStream.range(0, taken).forEach(_ -> availability.undoLastChoice());
        return false;
    }

    private boolean allocateCount(int index, DeviceRequestFacts.SubRequest subRequest) {
        ClaimRequest request = requests.get(index);
        if (subRequest.count() > devicesStillAllowed(request)) {
            return false;
        }
        DeviceCandidates.Available available = candidates.availableFor(request, subRequest);
        if (choose(index, available.choices(), (int) subRequest.count())) {
            return true;
        }
        // A selector's error on a device counts only if the devices before it are not enough.
        fatalReason = fatalReason != null ? fatalReason : available.failure();
        return false;
    }

    private boolean choose(int index, List<ChosenDevice> choices, int count) {
        if (count == 0) {
            return allocateFrom(index + 1);
        }
        var tried = new HashSet<List<Object>>();
        for (int i = 0; i + count <= choices.size() && takeStep(requests.get(index)); i++) {
            ChosenDevice choice = choices.get(i);
            if (!choice.meetsConstraints(availability.chosen())
                    || availability.obstacle(choice) != null
                    || (!tried.isEmpty() && tried.contains(signature(choice)))) {
                continue;
            }
            List<ChosenDevice> rest = choices.subList(i + 1, choices.size());
            availability.choose(choice);
            if (choose(index, rest, count - 1)) {
                return true;
            }
            availability.undoLastChoice();
            // The check is costly, so it is left until a choice has led to a dead end.
            if (fatalReason != null || (tried.isEmpty() && isDeadEnd(index, rest, count))) {
                return false;
            }
            tried.add(signature(choice));
        }
        return false;
    }

    /** Whether the devices chosen so far already leave too little for this request or for a later one. */
    private boolean isDeadEnd(int index, List<ChosenDevice> choices, int count) {
        if (!candidates.mayGive(choices, count)) {
            return true;
        }
        for (int later = index + 1; later < requests.size() && takeStep(requests.get(later)); later++) {
            if (!candidates.mayBeMet(requests.get(later))) {
                noteShortage(later);
                return true;
            }
        }
        return false;
    }

    /**
     * Everything about a device that affects the search. If one device led to a dead end, another with the same
     * signature is skipped.
     */
    private List<Object> signature(ChosenDevice choice) {
        var signature = new ArrayList<Object>();
        for (ClaimRequest request : requests) {
            for (DeviceRequestFacts.SubRequest subRequest : request.request().subRequests()) {
                ChosenDevice other = request.choice(subRequest, choice.device());
                signature.add(matcher.evaluate(other));
                signature.add(candidates.obstacle(other) == null);
                signature.add(other.insufficientCapacity() == null);
                signature.add(availability.stateOf(other));
            }
            request.claim()
                    .spec()
                    .constraints()
                    .forEach(constraint -> signature.add(Optional.ofNullable(choice.attribute(constraint))));
        }
        return signature;
    }

    private boolean takeStep(ClaimRequest request) {
        if (fatalReason == null && (++steps > MAX_STEPS || availability.amountChecks() > MAX_AMOUNT_CHECKS)) {
            fatalReason = "have too many combinations of devices to search for "
                    + request.claim().displayName();
        }
        return fatalReason == null;
    }

    private long devicesStillAllowed(ClaimRequest request) {
        return DeviceAllocation.MAX_DEVICES
                - availability.chosen().stream()
                        .filter(choice -> choice.isFor(request.claim()))
                        .count();
    }
}
