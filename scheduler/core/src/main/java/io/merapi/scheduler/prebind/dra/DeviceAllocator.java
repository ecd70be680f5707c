package io.merapi.scheduler.prebind.dra;

import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A bounded backtracking search for devices for all of a pod's unallocated claims on one node. It takes the requests in
 * order, and tries each request's subrequests in order.
 */
final class DeviceAllocator {
    private static final int MAX_STEPS = 20_000;

    /** The result of the search. */
    sealed interface AllocationOutcome {}

    /** The devices that satisfy all the claims. */
    record Allocated(List<ChosenDevice> devices) implements AllocationOutcome {}

    /** The node cannot satisfy the claims. The cause is the rest of a sentence that starts with "nodes". */
    record NotAllocatable(String cause) implements AllocationOutcome {}

    /** One device request, and the claim that it belongs to. */
    private record ClaimRequest(ResourceClaimFacts claim, DeviceRequestFacts request) {}

    private final DeviceMatcher matcher;
    private final ResourceClaimCache claimCache;
    private final ResourceSliceCache.NodeDevices nodeDevices;
    private final List<ClaimRequest> requests = new ArrayList<>();
    private final List<ChosenDevice> chosen = new ArrayList<>();
    private int steps;
    private int furthestRequest;

    /** Set by an error that ends the search at once instead of backtracking, as it does in kube-scheduler. */
    private @Nullable String fatalReason;

    DeviceAllocator(DeviceMatcher matcher, ResourceClaimCache claimCache, ResourceSliceCache.NodeDevices nodeDevices) {
        this.matcher = matcher;
        this.claimCache = claimCache;
        this.nodeDevices = nodeDevices;
    }

    AllocationOutcome allocate(List<ResourceClaimFacts> wanted) {
        wanted.forEach(claim ->
                claim.spec().requests().forEach(deviceRequest -> requests.add(new ClaimRequest(claim, deviceRequest))));
        requests.forEach(this::checkAllModeRequests);
        if (fatalReason == null && allocateFrom(0)) {
            return new Allocated(chosen);
        }
        return new NotAllocatable(fatalReason != null ? fatalReason : shortageReason(requests.get(furthestRequest)));
    }

    /**
     * Allocation mode All is an error if a pool is incomplete or a selector fails, even in a subrequest that would not
     * be used.
     */
    private void checkAllModeRequests(ClaimRequest claimRequest) {
        for (DeviceRequestFacts.SubRequest subRequest : claimRequest.request().subRequests()) {
            if (!subRequest.all()) {
                continue;
            }
            if (nodeDevices.incompletePool() != null) {
                fatalReason = "have an incomplete or invalid pool of devices, while "
                        + ResourceClaimValidator.requestName(claimRequest.claim(), subRequest.name())
                        + " asks for all devices";
            }
            for (DeviceWithSelectorCache published : nodeDevices.devices()) {
                fatalReason = fatalReason != null
                        ? fatalReason
                        : matcher.evaluate(claimRequest.claim(), subRequest, published)
                                .failure();
            }
        }
    }

    private boolean allocateFrom(int index) {
        if (index == requests.size()) {
            return true;
        }
        furthestRequest = Math.max(furthestRequest, index);
        ClaimRequest claimRequest = requests.get(index);
        for (DeviceRequestFacts.SubRequest subRequest : claimRequest.request().subRequests()) {
            if (fatalReason == null
                    && (subRequest.all() ? allocateAll(index, subRequest) : allocateCount(index, subRequest))) {
                return true;
            }
        }
        return false;
    }

    private boolean allocateAll(int index, DeviceRequestFacts.SubRequest subRequest) {
        ClaimRequest claimRequest = requests.get(index);
        List<DeviceWithSelectorCache> all = matching(claimRequest, subRequest);
        if (all.isEmpty() || all.size() > devicesStillAllowed(claimRequest) || !takeStep(claimRequest)) {
            return false;
        }
        int before = chosen.size();
        for (DeviceWithSelectorCache published : all) {
            var choice = new ChosenDevice(claimRequest.claim(), claimRequest.request(), subRequest, published);
            if (!isFree(claimRequest, subRequest, published)) {
                break;
            }
            if (!meetsConstraints(choice)) {
                fatalReason = constraintReason(claimRequest);
                break;
            }
            chosen.add(choice);
        }
        if (chosen.size() == before + all.size() && allocateFrom(index + 1)) {
            return true;
        }
        chosen.subList(before, chosen.size()).clear();
        return false;
    }

    private boolean allocateCount(int index, DeviceRequestFacts.SubRequest subRequest) {
        ClaimRequest claimRequest = requests.get(index);
        if (subRequest.count() > devicesStillAllowed(claimRequest)) {
            return false;
        }
        var candidates = new ArrayList<ChosenDevice>();
        String failure = null;
        for (DeviceWithSelectorCache published : nodeDevices.devices()) {
            if (isFree(claimRequest, subRequest, published)) {
                SelectorResult result = matcher.evaluate(claimRequest.claim(), subRequest, published);
                if (result.matches()) {
                    candidates.add(
                            new ChosenDevice(claimRequest.claim(), claimRequest.request(), subRequest, published));
                } else if (result.failure() != null) {
                    failure = result.failure();
                    break;
                }
            }
        }
        if (choose(index, candidates, (int) subRequest.count())) {
            return true;
        }
        // A selector's error on a device counts only if the devices before it are not enough.
        fatalReason = fatalReason != null ? fatalReason : failure;
        return false;
    }

    private boolean choose(int index, List<ChosenDevice> candidates, int count) {
        if (count == 0) {
            return allocateFrom(index + 1);
        }
        var tried = new HashSet<List<Object>>();
        for (int i = 0; i + count <= candidates.size() && takeStep(requests.get(index)); i++) {
            ChosenDevice choice = candidates.get(i);
            if (!meetsConstraints(choice) || (!tried.isEmpty() && tried.contains(signature(choice)))) {
                continue;
            }
            chosen.add(choice);
            if (choose(index, candidates.subList(i + 1, candidates.size()), count - 1)) {
                return true;
            }
            chosen.removeLast();
            tried.add(signature(choice));
        }
        return false;
    }

    /**
     * Everything about a device that affects the search. If one device led to a dead end, another with the same
     * signature is skipped.
     */
    private List<Object> signature(ChosenDevice choice) {
        DeviceWithSelectorCache published = choice.device();
        var signature = new ArrayList<Object>();
        for (ClaimRequest claimRequest : requests) {
            for (DeviceRequestFacts.SubRequest subRequest :
                    claimRequest.request().subRequests()) {
                signature.add(isFree(claimRequest, subRequest, published));
                signature.add(matcher.evaluate(claimRequest.claim(), subRequest, published));
            }
            claimRequest
                    .claim()
                    .spec()
                    .constraints()
                    .forEach(constraint -> signature.add(Optional.ofNullable(choice.attribute(constraint))));
        }
        return signature;
    }

    private boolean takeStep(ClaimRequest claimRequest) {
        if (fatalReason == null && ++steps > MAX_STEPS) {
            fatalReason = "have too many combinations of devices to search for "
                    + claimRequest.claim().displayName();
        }
        return fatalReason == null;
    }

    private long devicesStillAllowed(ClaimRequest claimRequest) {
        return DeviceAllocation.MAX_DEVICES
                - chosen.stream()
                        .filter(choice -> choice.isFor(claimRequest.claim()))
                        .count();
    }

    private boolean isFree(
            ClaimRequest claimRequest, DeviceRequestFacts.SubRequest subRequest, DeviceWithSelectorCache published) {
        for (ChosenDevice choice : chosen) {
            if (choice.device().equals(published)
                    && (!subRequest.adminAccess() || choice.isFor(claimRequest.claim()))) {
                return false;
            }
        }
        return published.facts.supported()
                && (subRequest.adminAccess()
                        || !claimCache.isTakenByOtherClaim(claimRequest.claim().ref(), published.facts.id()));
    }

    private boolean meetsConstraints(ChosenDevice choice) {
        for (ResourceClaimFacts.MatchAttributeConstraint constraint :
                choice.claim().spec().constraints()) {
            if (!choice.isConstrainedBy(constraint)) {
                continue;
            }
            Object value = choice.attribute(constraint);
            if (value == null
                    || chosen.stream()
                            .anyMatch(other -> other.isFor(choice.claim())
                                    && other.isConstrainedBy(constraint)
                                    && !value.equals(other.attribute(constraint)))) {
                return false;
            }
        }
        return true;
    }

    private List<DeviceWithSelectorCache> matching(
            ClaimRequest claimRequest, DeviceRequestFacts.SubRequest subRequest) {
        return nodeDevices.devices().stream()
                .filter(published -> matcher.evaluate(claimRequest.claim(), subRequest, published)
                        .matches())
                .toList();
    }

    private String shortageReason(ClaimRequest claimRequest) {
        String request = ResourceClaimValidator.requestName(
                claimRequest.claim(), claimRequest.request().name());
        String cause = "lack the devices for " + request;
        for (DeviceRequestFacts.SubRequest subRequest : claimRequest.request().subRequests()) {
            List<DeviceWithSelectorCache> matching = matching(claimRequest, subRequest);
            long wanted = subRequest.all() ? Math.max(1, matching.size()) : subRequest.count();
            if (matching.size() < wanted) {
                continue;
            }
            if (wanted > DeviceAllocation.MAX_DEVICES) {
                cause = "have more devices for " + request + " than a claim can hold";
            } else if (matching.stream()
                            .filter(published -> published.facts.supported())
                            .count()
                    < wanted) {
                cause = "have tainted, partitioned or shared devices for " + request
                        + ", which this scheduler does not support";
            } else if (!claimRequest.claim().spec().constraints().isEmpty()
                    && matching.stream()
                                    .filter(published -> isFree(claimRequest, subRequest, published))
                                    .count()
                            >= wanted) {
                return constraintReason(claimRequest);
            } else {
                cause = "have too few free devices for " + request;
            }
        }
        return cause;
    }

    private static String constraintReason(ClaimRequest claimRequest) {
        return "have too few free devices that agree in "
                + claimRequest.claim().spec().constraints().stream()
                        .map(ResourceClaimFacts.MatchAttributeConstraint::attribute)
                        .distinct()
                        .collect(Collectors.joining(" and "))
                + " for " + claimRequest.claim().displayName();
    }
}
