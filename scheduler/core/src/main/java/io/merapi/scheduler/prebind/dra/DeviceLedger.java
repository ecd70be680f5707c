package io.merapi.scheduler.prebind.dra;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.resource.v1.DeviceClass;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceClaim;
import io.fabric8.kubernetes.api.model.resource.v1.ResourceSlice;
import io.fabric8.kubernetes.api.model.resource.v1alpha3.DeviceTaintRule;
import io.merapi.api.ObjectRef;
import io.merapi.scheduler.facts.NodeFacts;
import io.merapi.scheduler.facts.WatchedKind;
import io.merapi.scheduler.facts.dra.DeletedDraObject;
import io.merapi.scheduler.facts.dra.DeviceAllocation;
import io.merapi.scheduler.facts.dra.DeviceClassFacts;
import io.merapi.scheduler.facts.dra.DeviceTaintRuleFacts;
import io.merapi.scheduler.facts.dra.DraApiFacts;
import io.merapi.scheduler.facts.dra.DraFacts;
import io.merapi.scheduler.facts.dra.PodResourceClaims;
import io.merapi.scheduler.facts.dra.ResourceClaimFacts;
import io.merapi.scheduler.facts.dra.ResourceSliceFacts;
import io.merapi.scheduler.plan.ClaimWrite;
import io.merapi.scheduler.prebind.AssumedClaims;
import io.merapi.scheduler.prebind.ClaimLedger;
import io.merapi.scheduler.prebind.ClaimUsage;
import io.merapi.scheduler.prebind.dra.cel.CompiledSelectorCache;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The entry point for Dynamic Resource Allocation. It finds devices for pods' ResourceClaims, and sets them aside until
 * the allocation is seen in the claim's status.
 */
public final class DeviceLedger implements ClaimLedger<DraFacts, PodResourceClaims> {
    public static final List<WatchedKind<?, DraFacts>> WATCHED_KINDS = List.of(
            new WatchedKind<DeviceClass, DraFacts>(
                    DeviceClass.class,
                    DeviceClassFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.CLASS, ref)),
            new WatchedKind<ResourceSlice, DraFacts>(
                    ResourceSlice.class,
                    ResourceSliceFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.SLICE, ref)),
            new WatchedKind<ResourceClaim, DraFacts>(
                    ResourceClaim.class,
                    ResourceClaimFacts::of,
                    ref -> new DeletedDraObject(DeletedDraObject.Kind.CLAIM, ref)),
            DeviceTaintRules.watched(DeviceTaintRule.class),
            DeviceTaintRules.watched(DeviceTaintRuleFacts.V1beta2.class),
            DeviceTaintRules.watched(DeviceTaintRuleFacts.V1.class));

    private final Map<String, DeviceClassFacts> classes = new HashMap<>();
    private final ResourceSliceCache sliceCache = new ResourceSliceCache();
    private final ResourceClaimCache claimCache = new ResourceClaimCache();
    private final CompiledSelectorCache selectors = new CompiledSelectorCache();
    private final DeviceTaintRules taintRules = new DeviceTaintRules();
    private final DeviceMatcher matcher = new DeviceMatcher(classes, selectors, taintRules);
    private final ResourceClaimValidator validator = new ResourceClaimValidator(classes, selectors);
    private boolean apiServed = true;

    @Override
    public boolean apply(DraFacts facts) {
        return switch (facts) {
            case DeviceClassFacts deviceClass ->
                !deviceClass.equals(classes.put(deviceClass.ref().name(), deviceClass));
            case ResourceSliceFacts slice -> sliceCache.put(slice);
            case ResourceClaimFacts claim -> claimCache.put(claim);
            case DeviceTaintRuleFacts rule -> taintRules.put(rule);
            case DraApiFacts(boolean served) -> {
                boolean changed = served != apiServed;
                apiServed = served;
                yield changed;
            }
            case DeletedDraObject(DeletedDraObject.Kind kind, ObjectRef object) ->
                switch (kind) {
                    case CLASS -> classes.values().removeIf(known -> known.ref().equals(object));
                    case SLICE -> sliceCache.remove(object);
                    case CLAIM -> claimCache.remove(object);
                    case TAINT_RULE -> taintRules.remove(object);
                };
        };
    }

    @Override
    public @Nullable ClaimProblem claimProblem(PodResourceClaims podClaims) {
        if (!apiServed && !podClaims.claims().isEmpty()) {
            return ResourceClaimValidator.API_NOT_SERVED;
        }
        for (PodResourceClaims.ResourceClaimReference reference : podClaims.claims()) {
            ClaimProblem problem = switch (reference.source()) {
                case UNKNOWN ->
                    ResourceClaimValidator.unsupported(
                            "entry " + reference.name() + " of resourceClaims",
                            "neither a claim's name nor a template's");
                case NOT_YET_GENERATED ->
                    new ClaimProblem(
                            "the ResourceClaim for " + reference.name() + " has not been made from its template yet",
                            false);
                case NAMED, GENERATED -> claimProblem(podClaims.pod(), reference);
            };
            if (problem != null) {
                return problem;
            }
        }
        return null;
    }

    private @Nullable ClaimProblem claimProblem(ObjectRef pod, PodResourceClaims.ResourceClaimReference wanted) {
        ResourceClaimState state = claimCache.find(pod.namespace(), wanted.name());
        if (state == null) {
            return new ClaimProblem("ResourceClaim " + wanted.name() + " does not exist", false);
        }
        ResourceClaimFacts claim = state.facts();
        if (claim.deleting()) {
            return new ClaimProblem(claim.displayName() + " is being deleted", false);
        }
        if (wanted.source() == PodResourceClaims.ClaimSource.GENERATED
                && !claim.owner().equals(pod.uid())) {
            return new ClaimProblem(claim.displayName() + " was not made for this pod", false);
        }
        if (state.isFullFor(pod.uid())) {
            return new ClaimProblem(claim.displayName() + " is reserved for as many pods as a claim can be", false);
        }
        DeviceAllocation allocation = state.allocation();
        if (allocation == null) {
            return validator.findProblem(claim);
        }
        return allocation.hasBindingConditions()
                ? ResourceClaimValidator.unsupported(claim.displayName(), "binding conditions")
                : null;
    }

    @Override
    public @Nullable String filterReason(PodResourceClaims podClaims, NodeFacts node) {
        return !podClaims.claims().isEmpty()
                        && fit(podClaims, node).outcome() instanceof DeviceAllocator.NotAllocatable(String cause)
                ? cause
                : null;
    }

    /**
     * The score is 1 if every request gets its first subrequest, and falls with each that is skipped. It is 0 if an
     * existing allocation would have to be redone.
     */
    @Override
    public double score(PodResourceClaims podClaims, NodeFacts node) {
        if (podClaims.claims().isEmpty()) {
            return 1;
        }
        ClaimsOnNode fit = fit(podClaims, node);
        if (!(fit.outcome() instanceof DeviceAllocator.Allocated(List<ChosenDevice> chosen))
                || fit.toAllocate().stream().anyMatch(claim -> claim.facts().allocation() != null)) {
            return 0;
        }
        int skipped = 0;
        int subRequests = 0;
        ChosenDevice last = null;
        for (ChosenDevice choice : chosen) {
            boolean repeated = last != null
                    && last.isFor(choice.claim())
                    && last.request().name().equals(choice.request().name());
            if (!repeated && choice.request().subRequests().size() > 1) {
                skipped += choice.request().subRequests().indexOf(choice.subRequest());
                subRequests += choice.request().subRequests().size();
            }
            last = choice;
        }
        return subRequests == 0 ? 1 : 1 - (double) skipped / subRequests;
    }

    @Override
    public AssumedClaims assume(PodResourceClaims podClaims, NodeFacts node) {
        ClaimsOnNode fit = fit(podClaims, node);
        List<ChosenDevice> chosen = switch (fit.outcome()) {
            case DeviceAllocator.Allocated allocated -> allocated.devices();
            case DeviceAllocator.NotAllocatable notAllocatable ->
                throw new IllegalStateException(node.name() + " is among the nodes that " + notAllocatable.cause());
        };
        String pod = podClaims.pod().uid();
        fit.toAllocate()
                .forEach(claim ->
                        claim.assumeAllocation(PendingAllocation.of(claim.facts(), chosen, matcher, pod, node.name())));
        List<ResourceClaimState> claims = podClaims.claims().stream()
                .map(reference -> stateOf(podClaims, reference))
                .toList();
        claims.forEach(claim -> claim.addAssumedPod(pod));
        return new AssumedDevices(pod, claims, node, sliceCache);
    }

    /**
     * Devices are counted through their claims, which outlive the pod. Counting the pod only keeps its reservations
     * from being rolled back.
     */
    @Override
    public ClaimUsage countBound(PodResourceClaims podClaims, String node) {
        return podClaims.claims().isEmpty()
                ? () -> {}
                : claimCache.countBound(podClaims.pod().uid());
    }

    /**
     * The writes that complete a rollback. Those of {@link AssumedClaims#rollbackWrites} may have failed with a
     * conflict, or lost the race with the write that they were to prevent. Call it outside trials, after facts were
     * applied or assumed claims released.
     */
    public List<ClaimWrite> cleanupWrites() {
        return claimCache.cleanupWrites();
    }

    /** Whether a pod's claims can be satisfied on one node, and which of them must be allocated there. */
    private record ClaimsOnNode(List<ResourceClaimState> toAllocate, DeviceAllocator.AllocationOutcome outcome) {
        static ClaimsOnNode notAllocatable(String cause) {
            return new ClaimsOnNode(List.of(), new DeviceAllocator.NotAllocatable(cause));
        }
    }

    private ClaimsOnNode fit(PodResourceClaims podClaims, NodeFacts node) {
        String pod = podClaims.pod().uid();
        var toAllocate = new ArrayList<ResourceClaimState>();
        for (PodResourceClaims.ResourceClaimReference wanted : podClaims.claims()) {
            ResourceClaimState claim = stateOf(podClaims, wanted);
            if (!claim.canAddConsumer(pod)) {
                return ClaimsOnNode.notAllocatable(
                        "cannot share " + claim.facts().displayName() + " among more pods");
            }
            DeviceAllocation allocation = claim.allocation();
            if (allocation != null && allocation.nodes().matches(node.labels())) {
                continue;
            }
            if (allocation != null && !(claim.canReallocateFor(pod) && validator.findProblem(claim.facts()) == null)) {
                return ClaimsOnNode.notAllocatable(
                        "cannot reach the devices of " + claim.facts().displayName());
            }
            toAllocate.add(claim);
        }
        if (toAllocate.isEmpty()) {
            return new ClaimsOnNode(toAllocate, new DeviceAllocator.Allocated(List.of()));
        }
        var allocator = new DeviceAllocator(matcher, claimCache.allocated(), sliceCache.devicesOf(node));
        return new ClaimsOnNode(
                toAllocate,
                allocator.allocate(
                        toAllocate.stream().map(ResourceClaimState::facts).toList()));
    }

    private ResourceClaimState stateOf(
            PodResourceClaims podClaims, PodResourceClaims.ResourceClaimReference reference) {
        return requireNonNull(claimCache.find(podClaims.pod().namespace(), reference.name()), reference.name());
    }
}
