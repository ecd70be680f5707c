package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DeviceRequestFacts;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import io.merapi.scheduler.prebind.dra.cel.SelectorResult;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Looks for devices for all of a pod's unallocated claims on one node. Requests go in order, each trying its options in
 * order, and a dead end reopens earlier choices.
 */
final class DeviceAllocator {
    private static final int MAX_STEPS = 20_000;

    sealed interface Outcome {}

    record Allocated(List<ChosenDevice> devices) implements Outcome {}

    /** Worded to follow "nodes". */
    record NotAllocatable(String cause) implements Outcome {}

    private record ClaimRequest(ResourceClaimFacts claim, DeviceRequestFacts request) {}

    private final Map<String, DeviceClassFacts> classes;
    private final CompiledSelectorCache compiledSelectorCache;
    private final ResourceClaimCache resourceClaimCache;
    private final ResourceSliceCache.NodeDevices nodeDevices;
    private final List<ClaimRequest> requests = new ArrayList<>();
    private final List<ChosenDevice> chosen = new ArrayList<>();
    private int steps;
    private int furthest;

    /** Set by what ends the search at once, as it does in kube-scheduler, instead of leading to another try. */
    private @Nullable String fatal;

    DeviceAllocator(
            Map<String, DeviceClassFacts> classes,
            CompiledSelectorCache compiledSelectorCache,
            ResourceClaimCache resourceClaimCache,
            ResourceSliceCache.NodeDevices nodeDevices) {
        this.classes = classes;
        this.compiledSelectorCache = compiledSelectorCache;
        this.resourceClaimCache = resourceClaimCache;
        this.nodeDevices = nodeDevices;
    }

    Outcome allocate(List<ResourceClaimFacts> wanted) {
        wanted.forEach(claim ->
                claim.spec().requests().forEach(deviceRequest -> requests.add(new ClaimRequest(claim, deviceRequest))));
        requests.forEach(this::requireAllKnown);
        if (fatal == null && allocateFrom(0)) {
            return new Allocated(chosen);
        }
        return new NotAllocatable(fatal != null ? fatal : shortageReason(requests.get(furthest)));
    }

    /** "All" has no meaning while some devices are unknown or cannot be judged, even in an option that goes unused. */
    private void requireAllKnown(ClaimRequest claimRequest) {
        for (DeviceRequestFacts.SubRequest subRequest : claimRequest.request().subRequests()) {
            if (!subRequest.all()) {
                continue;
            }
            if (nodeDevices.incompletePool() != null) {
                fatal = "have an incomplete or invalid pool of devices, while "
                        + ResourceClaimValidator.requestName(claimRequest.claim(), subRequest.name())
                        + " asks for all devices";
            }
            for (PublishedDevice published : nodeDevices.devices()) {
                fatal = fatal != null
                        ? fatal
                        : evaluateSelectors(claimRequest, subRequest, published).failure();
            }
        }
    }

    private boolean allocateFrom(int index) {
        if (index == requests.size()) {
            return true;
        }
        furthest = Math.max(furthest, index);
        ClaimRequest claimRequest = requests.get(index);
        for (DeviceRequestFacts.SubRequest subRequest : claimRequest.request().subRequests()) {
            if (fatal == null
                    && (subRequest.all() ? allocateAll(index, subRequest) : allocateCount(index, subRequest))) {
                return true;
            }
        }
        return false;
    }

    private boolean allocateAll(int index, DeviceRequestFacts.SubRequest subRequest) {
        ClaimRequest claimRequest = requests.get(index);
        List<PublishedDevice> all = matching(claimRequest, subRequest);
        if (all.isEmpty() || all.size() > devicesStillAllowed(claimRequest) || !takeStep(claimRequest)) {
            return false;
        }
        int before = chosen.size();
        for (PublishedDevice published : all) {
            var choice = new ChosenDevice(claimRequest.claim(), claimRequest.request(), subRequest, published);
            if (!isFree(claimRequest, subRequest, published)) {
                break;
            }
            if (!meetsConstraints(choice)) {
                fatal = constraintReason(claimRequest);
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
        for (PublishedDevice published : nodeDevices.devices()) {
            if (isFree(claimRequest, subRequest, published)) {
                SelectorResult selectorResult = evaluateSelectors(claimRequest, subRequest, published);
                if (selectorResult.matches()) {
                    candidates.add(
                            new ChosenDevice(claimRequest.claim(), claimRequest.request(), subRequest, published));
                } else if (selectorResult.failure() != null) {
                    failure = selectorResult.failure();
                    break;
                }
            }
        }
        if (choose(index, candidates, (int) subRequest.count())) {
            return true;
        }
        // A selector's failure counts only when the devices before that one will not do.
        fatal = fatal != null ? fatal : failure;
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

    /** All that the search can tell of a device. Where one led nowhere, another with the same traits will too. */
    private List<Object> signature(ChosenDevice choice) {
        PublishedDevice published = choice.device();
        var traits = new ArrayList<Object>();
        for (ClaimRequest claimRequest : requests) {
            for (DeviceRequestFacts.SubRequest subRequest :
                    claimRequest.request().subRequests()) {
                traits.add(isFree(claimRequest, subRequest, published));
                traits.add(evaluateSelectors(claimRequest, subRequest, published));
            }
            claimRequest
                    .claim()
                    .spec()
                    .constraints()
                    .forEach(constraint -> traits.add(Optional.ofNullable(choice.attribute(constraint))));
        }
        return traits;
    }

    private boolean takeStep(ClaimRequest claimRequest) {
        if (fatal == null && ++steps > MAX_STEPS) {
            fatal = "have too many combinations of devices to search for "
                    + claimRequest.claim().displayName();
        }
        return fatal == null;
    }

    private long devicesStillAllowed(ClaimRequest claimRequest) {
        return DeviceAllocation.MAX_DEVICES
                - chosen.stream()
                        .filter(choice -> choice.isFor(claimRequest.claim()))
                        .count();
    }

    private boolean isFree(
            ClaimRequest claimRequest, DeviceRequestFacts.SubRequest subRequest, PublishedDevice published) {
        for (ChosenDevice choice : chosen) {
            if (choice.device().equals(published)
                    && (!subRequest.adminAccess() || choice.isFor(claimRequest.claim()))) {
                return false;
            }
        }
        return published.facts.supported()
                && (subRequest.adminAccess()
                        || !resourceClaimCache.isTakenByOtherClaim(
                                claimRequest.claim().ref(), published.facts.id()));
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

    private List<PublishedDevice> matching(ClaimRequest claimRequest, DeviceRequestFacts.SubRequest subRequest) {
        return nodeDevices.devices().stream()
                .filter(published ->
                        evaluateSelectors(claimRequest, subRequest, published).matches())
                .toList();
    }

    /** The class's selectors go first, so that the request's meet only devices of the class. */
    private SelectorResult evaluateSelectors(
            ClaimRequest claimRequest, DeviceRequestFacts.SubRequest subRequest, PublishedDevice published) {
        SelectorResult ofClass = evaluateSelectors(
                requireNonNull(classes.get(subRequest.deviceClass())).selectors(),
                published,
                () -> "DeviceClass " + subRequest.deviceClass());
        return ofClass.matches()
                ? evaluateSelectors(
                        subRequest.selectors(),
                        published,
                        () -> ResourceClaimValidator.requestName(claimRequest.claim(), subRequest.name()))
                : ofClass;
    }

    private SelectorResult evaluateSelectors(
            List<String> expressions, PublishedDevice published, Supplier<String> owner) {
        for (String expression : expressions) {
            SelectorResult selectorResult = published.evaluate(expression, compiledSelectorCache);
            if (selectorResult.failure() != null) {
                return SelectorResult.failed("have a device for which "
                        + ResourceClaimValidator.selectorError(expression, owner.get(), selectorResult.failure()));
            }
            if (!selectorResult.matches()) {
                return selectorResult;
            }
        }
        return SelectorResult.MATCH;
    }

    private String shortageReason(ClaimRequest claimRequest) {
        String request = ResourceClaimValidator.requestName(
                claimRequest.claim(), claimRequest.request().name());
        String cause = "lack the devices for " + request;
        for (DeviceRequestFacts.SubRequest subRequest : claimRequest.request().subRequests()) {
            List<PublishedDevice> matching = matching(claimRequest, subRequest);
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
